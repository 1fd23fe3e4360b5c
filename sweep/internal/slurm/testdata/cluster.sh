#!/bin/bash
# Runs a command beside a two-node Slurm cluster. Start it as root under `unshare --net --uts`: the daemons then have
# a loopback interface and a host name of their own, and meet no Slurm that the machine may already have.
set -euo pipefail
export PATH="$PATH:/usr/sbin"

if [ "$(ip -o link show up | wc -l)" != 0 ]; then
	echo "$0: run this under unshare --net --uts" >&2
	exit 2
fi
ip link set lo up
ip address add 127.0.0.2/8 dev lo # getaddrinfo ignores a family that has only 127.0.0.1
hostname localhost

home=$(mktemp -d)
chmod 755 "$home"
mkdir "$home"/{state,n1,n2}
export SLURM_CONF="$home/slurm.conf"
node='NodeHostname=localhost NodeAddr=127.0.0.1 CPUs=2 Gres=gpu:1'
cat >"$SLURM_CONF" <<CONF
ClusterName=myriad
SlurmUser=root
SlurmctldHost=localhost(127.0.0.1)
SlurmctldPort=16817
CommunicationParameters=NoCtldInAddrAny,NoInAddrAny
AuthType=auth/munge
# A requeued task waits this long.
AuthInfo=socket=$home/munge.sock,cred_expire=5
StateSaveLocation=$home/state
SlurmdSpoolDir=$home/%n
SlurmctldPidFile=$home/controller.pid
SlurmdPidFile=$home/%n.pid
MailProg=/bin/true
ProctrackType=proctrack/linuxproc
KillWait=5
SchedulerParameters=batch_sched_delay=0,sched_interval=1
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU
# The nodes have two cores each, whatever the machine has.
SlurmdParameters=config_overrides
GresTypes=gpu
NodeName=n1 Port=16818 $node
NodeName=n2 Port=16819 $node
PartitionName=p Nodes=ALL Default=YES
PartitionName=short Nodes=ALL
MaxArraySize=30
CONF
echo 'Name=gpu File=/dev/null' >"$home/gres.conf"

daemons=()
start() {
	"$@" >>"$home/daemons.log" 2>&1 &
	daemons=($! "${daemons[@]}")
}
stop() {
	status=$?
	[ $status = 0 ] || tail -n 40 "$home/daemons.log" >&2
	timeout 10 scancel --user=root --quiet || true
	for daemon in "${daemons[@]}"; do # the last first, because all need munge
		kill "$daemon" && wait "$daemon" || true
	done
	rm -rf "$home"
	exit $status
}
await() {
	for _ in $(seq 150); do
		"$@" && return
		sleep 0.2
	done
	echo "$0: gave up waiting for: $*" >&2
	return 1
}
both_idle() { [ "$(sinfo --noheader --states=idle --format=%D 2>/dev/null)" = 2 ]; }
trap stop EXIT

mungekey --create --keyfile="$home/munge.key"
start munged --foreground --socket="$home/munge.sock" --key-file="$home/munge.key" --pid-file="$home/munge.pid" --seed-file="$home/munge.seed"
await test -S "$home/munge.sock"
start slurmctld -D -c
start slurmd -D -N n1
start slurmd -D -N n2
await both_idle
"$@"
