"""Clients that neither Debian nor conda-forge has, by the commands that they run."""

import re
import shlex

import pytest
from jobs import variables_in
from live import eventually
from slurm import Slurm

UNIT = "\x1f"
QUEUE_FIELDS = ("Account,JobID,BatchHost,MinCpus,NumCPUs,MinTmpDisk,NumNodes,EndTime,Dependency,"
                "Feature,ArrayJobID,GroupName,GroupID,OverSubscribe,Sockets,JobArrayID,Cores,Name,"
                "Threads,Comment,ArrayTaskID,TimeLimit,TimeLeft,MinMemory,TimeUsed,ReqNodes,"
                "NodeList,Command,Contiguous,QOS,Partition,PriorityLong,Reason,StartTime,"
                "StateCompact,State,UserName,UserID,Reservation,SubmitTime,WCKey,Licenses,ExcNodes,"
                "CoreSpec,Nice,SchedNodes,SCT,WorkDir,tres-alloc,tres-per-node").split(",")
HISTORY_FIELDS = ("User,Group,JobId,JobName,Elapsed,ReqMem,AllocCPUS,ReqCPUS,Timelimit,State,"
                  "TotalCPU,MaxRSS,Partition,Submit,Start,End,ReqTRES")


@pytest.fixture
def slurm(idle_scheduler):
    return Slurm(idle_scheduler.start("nodes: [{names: ws, cores: 8, memory: 8G, gpus: 4}]"))


def test_batchspawner_starts_finds_and_stops_a_server(slurm):
    (slurm.work / ".profile").write_text("export LOGIN=yes TOKEN=stale\n")
    script = (f"#!/bin/bash\n#SBATCH --output={slurm.work}/%j.log\n#SBATCH --chdir={slurm.work}\n"
              "#SBATCH --export=PATH,TOKEN\n#SBATCH --get-user-env=L\n#SBATCH --gres=gpu:1\n"
              "srun sh -c 'env > draft; mv draft seen; exec sleep 600'\n")
    env = {"HOME": str(slurm.work), "SHELL": "/bin/sh", "TOKEN": "fresh", "SECRET": "hub's"}
    assert slurm("sbatch --parsable", input=script, env=env) == "1\n"
    eventually((slurm.work / "seen").exists)
    assert slurm("squeue -h -j 1 -o '%T %B'") == "RUNNING ws\n"
    seen = variables_in((slurm.work / "seen").read_text())
    assert (seen["LOGIN"], seen["TOKEN"], seen.get("SECRET")) == ("yes", "fresh", None)
    slurm("scancel 1")
    eventually(lambda: not re.match("RUNNING|COMPLETING", slurm("squeue -h -j 1 -o '%T %B'")))


@pytest.fixture(params=["", "-M mete"])
def on_demand(slurm, request):
    """Open OnDemand's adapter names the cluster last, if its site has one."""
    return lambda line, **options: slurm(f"{line} {request.param}", **options)


def queued(on_demand, job):
    fields = shlex.quote("".join(f"{field}:{UNIT}," for field in QUEUE_FIELDS))
    text = on_demand(f"squeue --all --states=all --noconvert -O {fields} -j {job}")
    _, row = text.removesuffix(f"{UNIT}\n").split(f"{UNIT}\n")
    return dict(zip(QUEUE_FIELDS, row.split(UNIT), strict=True))


def test_on_demand_follows_a_job(on_demand):
    line = ("sbatch -H --no-requeue -D . --mail-type NONE -J sys/app -o log -t 01:00:00 "
            "--gpus-per-node 1 -n 2 --export NONE --parsable")
    assert on_demand(line, input="#!/bin/bash\nsleep 600\n").split(";")[0].strip() == "1"
    assert queued(on_demand, 1)["StateCompact"] == "PD"
    on_demand("scontrol release 1")
    eventually(lambda: queued(on_demand, 1)["StateCompact"] == "R")
    job = queued(on_demand, 1)
    assert (job["BatchHost"], job["NumCPUs"], job["TimeLimit"]) == ("ws", "2", "1:00:00")
    assert "mem=2048M" in job["tres-alloc"] and job["tres-per-node"].endswith("gpu:1")
    assert on_demand("sinfo '-aho %F/%C'").strip() == "1/0/0/1/2/6/0/8"
    assert on_demand("sinfo -ahNO nodehost:100,gres:512,gresused:512,statelong").split() == [
        "ws", "gpu:4", "gpu:1", "mixed"]
    on_demand("scancel 1")
    eventually(lambda: queued(on_demand, 1)["StateCompact"] == "CA")
    row = on_demand(f"sacct -P --delimiter '{UNIT}' -n --units G --allocations -o {HISTORY_FIELDS}")
    assert row.split(UNIT)[2:10:3] == ["1", "2G", "01:00:00"]


def test_on_demand_lists_the_site(slurm, on_demand):
    partition = dict(word.split("=", 1) for word in on_demand("scontrol show part -o").split())
    assert partition["TRES"] == "cpu=8,mem=8192M,node=1,gres/gpu=4" and all(partition.values())
    assert on_demand("sinfo -ho '%c %n %f'") == "8 ws (null)\n"
    assert slurm("sacctmgr -nP show users withassoc format=account,qos where user=$USER "
                 "cluster=mete") == f"{slurm.env['USER']}|normal\n"
