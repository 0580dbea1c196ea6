"""Slurm runs one job of each shape by its own rules, and mete replays what it recorded."""

import pytest
from converting import converted, pick, seconds_of
from harness import mete_json
from replaying import schedule, write
from testbed import until

NODES = """
NodeName=n[1-2] Sockets=2 CoresPerSocket=4 ThreadsPerCore=1 RealMemory=32000
NodeName=n3 Sockets=2 CoresPerSocket=4 ThreadsPerCore=1 RealMemory=32000 Features=big
NodeName=g1 Sockets=2 CoresPerSocket=4 ThreadsPerCore=1 RealMemory=64000 Gres=gpu:a100:1
NodeName=g2 Sockets=2 CoresPerSocket=4 ThreadsPerCore=1 RealMemory=64000 Gres=gpu:v100:1
"""
SETTINGS = """
AccountingStorageTRES=gres/gpu,gres/gpu:a100,gres/gpu:v100
SchedulerParameters=sched_interval=1,batch_sched_delay=0,bf_interval=1
JobCompType=jobcomp/filetxt
JobCompLoc={log}
PartitionName=batch Nodes=n[1-3] Default=YES
PartitionName=gpu Nodes=g[1-2]
"""
POLICY = """
extends: easy
nodes:
  - {names: "n[1-2]", cores: 8, memory: 32000M}
  - {names: n3, cores: 8, memory: 32000M, features: [big]}
  - {names: g1, cores: 8, memory: 64000M, gpus: 1, gpu_type: a100}
  - {names: g2, cores: 8, memory: 64000M, gpus: 1, gpu_type: v100}
partitions: {batch: {nodes: "n[1-3]", default: true}, gpu: {nodes: "g[1-2]"}}
"""
# Longer than any wait may be off by, so that a shape that is dropped shows.
RUN = "sleep 6"
SLACK_S = 4


def drain(cluster):
    until(lambda: not cluster.run("squeue", "-ah"))


def run_shapes(cluster):
    """In each group the last job waits only because of the shape."""

    def submit(*options, line=RUN):
        return cluster.submit("-t", 5, "-o", "/dev/null", *options, line=line)

    def running(*options, line=RUN):
        job = submit(*options, line=line)
        cluster.await_state(job, "RUNNING")
        return job

    requeued = running("--requeue", "-p", "gpu", line="sleep 4")
    until(lambda: cluster.field(requeued, "TimeUsed") != "0:00")
    cluster.run("scontrol", "requeue", requeued)
    cluster.await_state(requeued, "PENDING")
    cluster.run("scontrol", "update", f"JobId={requeued}", "StartTime=now+7")

    running("-n", 20)
    submit("-n", 5)
    for _ in range(2):
        submit("-p", "gpu", "--gres", "gpu:a100:1")
    submit("-p", "gpu", "-d", f"afterok:{submit('-p', 'gpu')}", line="sleep 1")
    submit("-p", "gpu", "--array", "1-2%1")
    submit("-p", "gpu", "--begin", "now+7", line="sleep 1")
    drain(cluster)

    for shape in ("--exclusive", "--mem=0"):
        running("-C", "big", shape)
        submit("-C", "big", line="sleep 1")
        drain(cluster)

    resized = running("-N", 2, "-n", 16)
    suspended = running(line="sleep 8")
    until(lambda: cluster.field(resized, "TimeUsed") not in ("0:00", "0:01"))
    cluster.run("scontrol", "update", f"JobId={resized}", "NumNodes=1")
    cluster.run("scontrol", "suspend", suspended)
    until(lambda: cluster.state(resized) != "RUNNING")
    cluster.run("scontrol", "resume", suspended)
    drain(cluster)


@pytest.fixture(scope="module")
def records(tmp_path_factory, empty_testbed):
    cluster = empty_testbed
    log = cluster.folder / "jobcomp.log"
    nodes = write(cluster.folder, "nodes.conf", NODES)
    cluster.up("--nodes", nodes, gate=False, lines=SETTINGS.format(log=log))
    run_shapes(cluster)
    command = ("sacct", "-aD", "-S", "now-1hour")
    until(lambda: "RUNNING" not in cluster.run(*command, "-nPo", "State"))
    folder = tmp_path_factory.mktemp("records")
    held = cluster.run(*command, "-XnPo", "CPUTimeRAW").split()
    return {
        "table": write(folder, "jobs.txt", cluster.run(*command, "-Po", "ALL") + "\n"),
        "jobcomp": write(folder, "jobcomp.log", log.read_text()),
        "cpu_s": sum(map(int, held)),
        "policy": write(folder, "policy.yaml", POLICY),
    }


def waits(rows):
    runs = sorted((row["id"], int(row["submit"]), int(row["start"])) for row in rows)
    return [(job, start - submit) for job, submit, start in runs]


def test_the_dump_replays_as_it_ran(records):
    arguments = ("--strict", "--policy", records["policy"], records["table"])
    summary = mete_json("simulate", *arguments)
    assert (summary["jobs"], summary["finished"], summary["refused"]) == (16, 16, 0)
    replayed = schedule(*arguments)
    assert seconds_of(replayed) == records["cpu_s"]
    recorded = waits(converted(records["table"]))
    assert sum(wait > SLACK_S for _, wait in recorded) >= 7
    assert waits(replayed) == [(job, pytest.approx(wait, abs=SLACK_S)) for job, wait in recorded]


def test_statistics_count_each_job_once(records):
    statistics = mete_json("stats", "--strict", records["table"])
    assert (statistics["jobs"], statistics["runs"]) == (16, 18)
    assert statistics["cpu_hours"] == pytest.approx(records["cpu_s"] / 3600)


def test_the_completion_log_has_the_same_runs(records):
    logged, dumped = (
        sorted(pick(converted("--strict", records[form]), "id", "end", "cpus", "state"))
        for form in ("jobcomp", "table")
    )
    assert logged == dumped
