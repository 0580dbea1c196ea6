"""A lab moves from one machine to a Slurm that mete has written, and back, with nothing lost."""

import shutil
import subprocess

import pytest
from testbed import SCRIPT, until

POLICY = """
extends: fair
fairshare: {every: 1s}
nodes:
  - {names: n1, cores: 2, memory: 2G}
  - {names: n2, cores: 2, threads_per_core: 2, memory: 4G, gpus: {a100: 1}, features: [fast],
     resources: {scratch: 100}}
licenses: {solver: 2}
partitions: {main: {payment: prepaid, rates: {cpu: 3600}, default_time: 1m, default: true}}
accounts: {lab: {users: ["*"], opening_balance: 1000}}
"""
# What needs machines of their own, or the system's users and folders, stays the testbed's.
NOT_HERE = ("ClusterName", "SlurmctldHost", "SlurmUser", "StateSave", "SlurmdSpool", "Proctrack",
            "TaskPlugin", "JobAcctGather", "AccountingStorageHost", "NodeName", "#")


@pytest.fixture
def cluster(empty_testbed):
    return empty_testbed


def install(cluster, written):
    lines = (written / "slurm.conf").read_text().splitlines(keepends=True)
    nodes, conf = cluster.folder / "nodes", cluster.folder / "conf"
    nodes.write_text("".join(line for line in lines if line.startswith("NodeName")))
    conf.write_text("".join(line for line in lines if not line.startswith(NOT_HERE)))
    shutil.copy(written / "job_submit.lua", cluster.folder)
    subprocess.run([SCRIPT, "up", cluster.bed, "--conf", conf, "--nodes", nodes], check=True)


def books(mete):
    used = [row["user"] for row in mete.json("shares") if row["user"] and row["usage"] > 0]
    return mete.json("history"), mete.json("bank", "balance", "lab")["balance"], used


def test_the_bank_shares_and_history_carry_on(cluster, mete, users):
    mete.start("extends: fair\n" + POLICY[POLICY.index("partitions"):] + "fairshare: {every: 1s}\n")
    local = mete.submit("--", "sleep", 2, user=users[0])
    assert mete.wait(local) == 0
    waiting = mete.submit("--hold", "--", "true", user=users[0])
    mete.stop()
    mete.policy.write_text(POLICY)
    written = mete.folder / "cluster"
    said = mete.run("slurm-setup", "--new-cluster", written, "--policy", mete.policy).stdout
    assert (written / "INSTALL").read_text() in said
    install(cluster, written)
    refusal = mete.refusal("serve", "--backend", "slurm", "--mode", "control")
    assert "unfinished" in refusal

    mete.start(None)
    mete.run("cancel", waiting)
    before = until(lambda: (found := books(mete))[2] and found)
    mete.stop()
    mete.run("slurm-setup", "--check", "--probe", "--policy", mete.policy)
    mete.serve(POLICY)
    assert books(mete) == before
    options = "--gres", "gpu:a100:1,scratch:60", "-L", "solver", "-C", "fast"
    job = cluster.submit(*options, user=users[0], line="sleep 1")
    shown = mete.await_end(job)
    assert job > waiting and shown["id"] == job and shown["node_list"] == "n2"
    assert books(mete)[1] == before[1] - shown["charge"] < before[1]

    array = cluster.submit("--array", "0", user=users[0], line="true")
    task = mete.await_end(f"{array}_0")["id"]
    mete.stop()
    mete.start("extends: fair\n" + POLICY[POLICY.index("partitions"):], "--backend", "local")
    back = mete.submit("--", "true", user=users[0])
    assert back > array and mete.wait(back) == 0
    assert [found["id"] for found in mete.json("history")] == [local, waiting, job, task, back]
