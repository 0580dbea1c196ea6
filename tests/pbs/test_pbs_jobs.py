"""PBS's kinds of job, and what users and nodes do to them."""

import os
import signal
import subprocess
from pathlib import Path

from managed import until

PAYING = "partitions: {workq: {payment: postpaid, rates: {cpu: 3600}}}\n"


def states(mete, job):
    return [run["state"] for run in mete.show(job)["runs"]]


def test_the_first_job_and_exit_codes(cluster, mete):
    mete.serve()
    assert not cluster.schedules()
    lines = ["exit 3", "kill -9 $$"]
    ends = [mete.await_end(job, "FAILED") for job in [cluster.submit(line=x) for x in lines]]
    assert [(end["exit_code"], end["user"]) for end in ends] == [(3, "ada"), (137, "ada")]
    assert "qsub" in mete.refusal("submit", "--", "true")
    assert "on PBS" in mete.run("status").stdout


def test_chunks_are_placed_as_asked(cluster, mete):
    mete.serve()
    shapes = {
        "select=2:ncpus=2:mem=1gb": ("n1", 4, 0),
        "select=2:ncpus=1,place=scatter": ("n[1-2]", 2, 0),
        "select=1:ncpus=1+1:ncpus=2:ngpus=1,place=pack": ("n3", 3, 1),
        "select=6:ncpus=1": ("n[1-2]", 6, 0),
        "select=1:ncpus=1,place=excl": ("n1", 4, 0),
        "select=1:fast=true": ("n2", 1, 0),
        "select=1:host=n3:ncpus=2+1:host=n2:ncpus=1": ("n[2-3]", 3, 0),
        "nodes=3:ppn=2": ("n[1-3]", 6, 0),
    }
    for shape, held in shapes.items():
        job = cluster.submit("-l", shape)
        shown = mete.running(job)
        assert (shown["node_list"], shown["cpus"], shown["gpus"]) == held, shape
        mete.run("cancel", job, user="ada")
        mete.await_end(job, "CANCELLED")
    assert mete.json("status")["failed_starts"] == 0
    odd = cluster.submit("-l", "select=1,place=group=host")
    mete.await_reason(odd, "JobHeldAdmin")
    assert "place=group=host" in mete.run("status", status=1).stdout


def test_gpus_and_licences_are_counted(cluster, mete):
    mete.serve("extends: easy\n")  # under `fair`, a job with no GPU would take the one booking
    first, second = (cluster.submit("-l", "select=1:ngpus=2") for _ in range(2))
    licensed, waiting = (cluster.submit("-l", "solver=1") for _ in range(2))
    assert mete.running(first)["node_list"] == "n3" and mete.running(licensed)
    assert mete.await_reason(second, "Resources")["blocked_by"] == [first]
    cluster.await_comment(waiting, "mete: Licenses")
    cluster.run("qdel", first, user="ada")
    mete.running(second)
    mete.await_end(first, "CANCELLED")


def test_an_array_keeps_its_throttle_and_its_dependants(cluster, mete):
    mete.serve("partitions: {workq: {default_time: 1h}}\n")
    line = "until [ -e go ]; do sleep 0.2; done; exit $((PBS_ARRAY_INDEX == 3))"
    array = cluster.submit("-J", "1-4%2", line=line)
    after = cluster.submit("-W", f"depend=afterany:{array}[]", line="true")
    never = cluster.submit("-W", f"depend=afterok:{array}[]")
    mete.running(f"{array}_2")
    assert cluster.show(f"{array}[2]")["Resource_List"]["walltime"] == "01:00:00"
    mete.await_reason(f"{array}_3", "JobArrayTaskLimit")
    mete.await_reason(after, "Dependency")
    cluster.await_comment(f"{array}[4]", "JobArrayTaskLimit")
    cluster.run("qdel", f"{array}[4]")
    (cluster.work / "go").touch()
    mete.await_end(after)
    assert mete.await_end(never, "CANCELLED")["runs"] == []
    tasks = mete.show(array)["tasks"]
    assert [task["state"] for task in tasks] == ["COMPLETED", "COMPLETED", "FAILED", "CANCELLED"]


def test_holds_edits_and_odd_text(cluster, mete):
    mete.serve("limits: [{per: job, cpus: 3}]\n")
    job, greedy = (cluster.submit("-h", "-N", "1e5", "-v", "X=\udcff\1") for _ in range(2))
    later = cluster.submit("-a", "203001010000")
    assert "qrls" in mete.await_reason(job, "JobHeldUser")["explanation"]
    mete.await_reason(later, "BeginTime")
    cluster.run("qalter", "-l", "select=1:ncpus=3", job, user="ada")
    cluster.run("qalter", "-l", "select=1:ncpus=4", greedy, user="ada")
    mete.await_json("show", job, cpus=3)
    cluster.run("qrls", job, user="ada")
    assert mete.running(job)["cpus"] == 3
    mete.await_end(greedy, "CANCELLED")
    assert "refused" in cluster.show(greedy)["comment"]
    for change, state in ("suspend", "S"), ("resume", "R"):
        until(lambda: cluster.show(job)["substate"] in (42, 43))
        cluster.run("qsig", "-s", change, job)
        until(lambda: cluster.show(job)["job_state"] == state)
    assert states(mete, job) == ["RUNNING"]


def test_an_evicted_job_and_one_that_is_rerun_start_again(cluster, mete):
    mete.serve("qos: {urgent: {preempts: [normal]}, normal: {grace: 1s}}\n")
    victim = cluster.submit("-l", "select=3:ncpus=4")
    mete.running(victim)
    mete.await_end(cluster.submit("-l", "qos=urgent", user="bob", line="true"))
    until(lambda: states(mete, victim) == ["PREEMPTED", "RUNNING"])
    until(lambda: cluster.show(victim)["substate"] == 42)
    cluster.run("qrerun", victim)
    until(lambda: states(mete, victim) == ["PREEMPTED", "REQUEUED", "RUNNING"])


def test_nodes_that_are_offline_or_fail(cluster, mete):
    mete.serve(PAYING)
    cluster.run("qmgr", "-c", "set node n1 state=offline, comment=fan")
    until(lambda: "fan" in (mete.json("nodes")[0]["reason"] or ""))
    job = cluster.submit()
    assert mete.running(job)["node_list"] == "n2"
    until(lambda: cluster.show(job)["substate"] == 42)
    os.kill(int(Path("/var/spool/pbs-n2/mom_priv/mom.lock").read_text()), signal.SIGKILL)
    try:
        lost = mete.await_json("show", job, state="RUNNING", reason=None, node_list="n3")["runs"][0]
        assert (lost["state"], lost["charge"]) == ("NODE_FAIL", 0)
    finally:
        subprocess.run(["unshare", "--uts", "sh", "-c", "hostname n2 && exec pbs_mom -r"],
                       env={**os.environ, "PBS_CONF_FILE": "/etc/pbs-n2.conf"}, check=True)
        cluster.run("qmgr", "-c", "set node n1 state-=offline")
        until(lambda: not any(node["drained"] for node in mete.json("nodes")))
