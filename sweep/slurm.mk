# A two-node Slurm cluster that exists only while the tests of `myriad submit` run.
# It needs Debian or Ubuntu, and root or sudo.

AS_ROOT := $(if $(filter 0,$(shell id -u)),,sudo)

.PHONY: test-slurm
test-slurm:
	@for program in slurmctld slurmd sbatch munged ip; do \
		PATH="$$PATH:/usr/sbin" command -v $$program >/dev/null || { \
			$(AS_ROOT) apt-get update -qq && \
			$(AS_ROOT) env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends \
				slurmctld slurmd slurm-client munge iproute2 >/dev/null || exit 1; }; \
	done
	mkdir -p .tools
	go test -c -tags slurm -o .tools/slurm.test ./cmd/myriad
	$(AS_ROOT) unshare --net --uts bash sweep/internal/slurm/testdata/cluster.sh .tools/slurm.test -test.run Slurm -test.v -test.timeout 5m
