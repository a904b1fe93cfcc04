#!/usr/bin/env bash
# Run a command beside a real single-node Slurm, and exit with the command's status.
#
#     sudo scripts/slurm-local.sh .venv/bin/fairgap run experiment=seeds --slurm
#
# Needs root, and Debian's slurm-wlm, munge and iproute2. The cluster lives in namespaces of its
# own: its network is loopback only, the machine's /etc/slurm and /run are covered and not changed,
# and the kernel ends every daemon and job when the command ends or this script is killed.
set -euo pipefail

fail() {
    echo "slurm-local: $*" >&2
    exit 2
}

enter_namespaces() {
    [ $# -gt 0 ] || fail "usage: $0 COMMAND [ARGUMENT ...]"
    [ "$(id -u)" = 0 ] || fail "only root can start the cluster."
    for program in slurmctld slurmd sbatch munged ip unshare; do
        command -v "$program" >/dev/null ||
            fail "$program is missing: apt-get install slurm-wlm munge iproute2"
    done
    # unshare ignores SIGTERM, so it is a child that is killed when this shell goes.
    setpriv --pdeathsig KILL unshare --net --mount --uts --pid --mount-proc --kill-child \
        bash "$0" --inside "$@"
}

configure() {
    hostname localhost
    ip link set lo up
    # With only 127.0.0.1, glibc takes the machine to have no IPv4 and fails every name look-up.
    ip address add 127.0.0.2/8 dev lo
    # All state is in memory, so nothing is left to clear. The plugin drops SLURM_CONF from a job's
    # environment, so the settings must be at Slurm's default place.
    mount -t tmpfs -o mode=755 tmpfs /run
    mount -t tmpfs -o mode=755 tmpfs /etc/slurm
    mkdir -m 755 /run/munge /run/slurm
    cat >/etc/slurm/slurm.conf <<CONF
ClusterName=local
SlurmctldHost=localhost(127.0.0.1)
CommunicationParameters=NoCtldInAddrAny,NoInAddrAny
SlurmUser=root
StateSaveLocation=/run/slurm/state
SlurmdSpoolDir=/run/slurm/spool
SlurmctldLogFile=/run/slurm/slurmctld.log
SlurmdLogFile=/run/slurm/slurmd.log
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
MpiDefault=none
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU_Memory
SchedulerParameters=batch_sched_delay=0
SlurmdParameters=config_overrides
# There is no accounting database, so squeue has to remember finished jobs.
MinJobAge=43200
NodeName=localhost NodeAddr=127.0.0.1 CPUs=$(getconf _NPROCESSORS_ONLN) RealMemory=$(awk '/^MemTotal/ {print int($2 / 1024)}' /proc/meminfo)
PartitionName=local Nodes=localhost Default=YES State=UP
CONF
}

start() {
    mungekey --create --keyfile /run/munge/key
    munged --key-file /run/munge/key --log-file /run/munge/log --seed-file /run/munge/seed
    slurmctld
    slurmd
    local deadline=$((SECONDS + 30))
    until [ "$(sinfo --noheader --format %t 2>/dev/null)" = idle ]; do
        if [ $SECONDS -ge $deadline ]; then
            tail /run/slurm/*.log >&2
            fail "the node did not come up."
        fi
        sleep 0.2
    done
}

PATH=$PATH:/usr/sbin:/sbin
if [ $$ = 1 ] && [ "${1-}" = --inside ]; then
    shift
    # Settings meant for another cluster must not reach this one.
    unset "${!SLURM_@}" "${!SBATCH_@}"
    configure
    start
    # Not exec: the first process of a namespace has to reap the daemons' orphans.
    "$@"
else
    enter_namespaces "$@"
fi
