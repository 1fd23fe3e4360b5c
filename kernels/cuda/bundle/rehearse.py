"""Run compare.py on work small enough for the stand-in driver, with JAX on the CPU.

It shows that the script, the command and the backend fit together and reach the same loss. Its times mean nothing.
"""

import dataclasses

import compare
import jax_peer
import workloads

SIZE = workloads.Size(runs=64, epochs=20, goal=1e-9)
vars(compare)["STANDARD"] = (dataclasses.replace(workloads.STANDARD[0], cpu=SIZE, gpu=SIZE),)
measure = jax_peer.measure
jax_peer.measure = lambda work, x, y, on_gpu: measure(work, x, y, False)
compare.main()
