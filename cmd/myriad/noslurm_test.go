//go:build !slurm

package main

import "os"

// With an empty configuration, any Slurm commands on the machine fail at once and ask no real cluster.
func init() { _ = os.Setenv("SLURM_CONF", os.DevNull) }
