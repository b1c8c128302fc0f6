#!/usr/bin/env bash
# A real three-node SLURM on loopback, with all of its state in one folder.
#   slurm.sh start FOLDER    then: export SLURM_CONF=FOLDER/slurm.conf PATH=FOLDER/bin:$PATH
#   slurm.sh stop FOLDER
# Needs Debian's slurmctld, slurmd, slurm-client and munge.
set -euo pipefail

action=${1:?start or stop}
folder=$(realpath -m "${2:?a folder for the cluster}")
export SLURM_CONF=$folder/slurm.conf PATH=$PATH:/usr/sbin

if [[ $action == stop ]]; then
    scancel --user="$(id -un)" || true
    for file in "$folder"/*.pid; do
        kill "$(cat "$file")" || true
    done
    exit
fi

read -r controller_port port1 port2 port3 < <(python3 -c '
import socket
servers = [socket.create_server(("127.0.0.1", 0)) for _ in range(4)]
print(*(server.getsockname()[1] for server in servers))')

mkdir -p "$folder"/{bin,state,cgroup,spool-node{1,2,3}}
cat >"$SLURM_CONF" <<CONF
ClusterName=corpusmill
SlurmctldHost=$(hostname -s)(127.0.0.1)
SlurmctldPort=$controller_port
CommunicationParameters=NoInAddrAny,NoCtldInAddrAny
SlurmUser=$(id -un)
SlurmdUser=$(id -un)
AuthInfo=socket=$folder/munge.socket
StateSaveLocation=$folder/state
SlurmdSpoolDir=$folder/spool-%n
SlurmctldPidFile=$folder/slurmctld.pid
SlurmdPidFile=$folder/slurmd-%n.pid
SlurmctldLogFile=$folder/slurmctld.log
SlurmdLogFile=$folder/slurmd-%n.log
MailProg=/bin/true
MpiDefault=none
ReturnToService=2

# No cgroups: memory is polled every second, and a job over its request is killed.
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU_Memory
JobAcctGatherType=jobacct_gather/linux
JobAcctGatherFrequency=task=1
JobAcctGatherParams=OverMemoryKill
KillWait=2

SchedulerParameters=batch_sched_delay=0,sched_interval=1
SlurmdParameters=config_overrides
NodeName=node1 NodeHostname=$(hostname -s) NodeAddr=127.0.0.1 Port=$port1 CPUs=2 RealMemory=8000
NodeName=node2 NodeHostname=$(hostname -s) NodeAddr=127.0.0.1 Port=$port2 CPUs=2 RealMemory=8000
NodeName=node3 NodeHostname=$(hostname -s) NodeAddr=127.0.0.1 Port=$port3 CPUs=2 RealMemory=8000
PartitionName=main Nodes=node1,node2 Default=YES State=UP
PartitionName=second Nodes=node2 State=UP Hidden=YES MaxTime=15
# A job of the last partition ends the jobs on its node, or sends them back to the queue.
PreemptType=preempt/partition_prio
PreemptMode=CANCEL
PartitionName=cancelled Nodes=node3 State=UP PreemptMode=CANCEL
PartitionName=requeued Nodes=node3 State=UP PreemptMode=REQUEUE
PartitionName=urgent Nodes=node3 State=UP PriorityTier=2
CONF
printf '%s\n' CgroupPlugin=cgroup/v1 CgroupAutomount=no "CgroupMountpoint=$folder/cgroup" >"$folder/cgroup.conf"

# Snakemake's jobstep plugin drops SLURM_CONF before it calls srun.
printf '#!/bin/sh\nSLURM_CONF="%s" exec "%s" "$@"\n' "$SLURM_CONF" "$(command -v srun)" >"$folder/bin/srun"
# No partition is hidden from root.
if [[ $EUID == 0 ]]; then
    chmod a+rx "$folder"
    printf '#!/bin/sh\nexec setpriv --reuid=nobody --regid=nogroup --clear-groups "%s" "$@"\n' "$(command -v squeue)" >"$folder/bin/squeue"
fi
chmod +x "$folder"/bin/*

mungekey --create --force --keyfile="$folder/munge.key"
munged --force --key-file="$folder/munge.key" --socket="$folder/munge.socket" --pid-file="$folder/munged.pid" \
    --log-file="$folder/munged.log" --seed-file="$folder/munge.seed"
slurmctld -c
slurmd -N node1
slurmd -N node2
slurmd -N node3

for _ in {1..120}; do
    if [[ $(sinfo --noheader --partition=main,urgent --states=idle --format=%D) == 3 ]]; then
        exit
    fi
    sleep 0.5
done
tail "$folder"/*.log
echo "The nodes did not come up." >&2
exit 1
