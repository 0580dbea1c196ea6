"""A cluster with no gate, which mete may only watch or advise."""

import time

from testbed import until

TESTBED = {"gate": False, "lines": "SchedulerParameters=batch_sched_delay=0\n"}
WHOLE = ("--nodes", 4, "--ntasks", 32)


def test_control_will_not_start_without_a_gate(cluster, mete):
    assert "slurm-setup" in mete.refusal("serve", "--backend", "slurm", "--mode", "control")
    assert "gate" not in cluster.run("scontrol", "show", "reservation")


def test_observing_changes_nothing_and_keeps_the_books(cluster, mete, users):
    mete.start(
        "partitions: {batch: {payment: postpaid, rates: {cpu: 3600}, max_cpus: 8}}\n",
        *("--backend", "slurm"),
    )
    # Slurm keeps this one waiting, for a cause that mete does not know.
    cluster.run("scontrol", "update", "PartitionName=paid", "MaxNodes=1")
    idle = cluster.submit("-p", "paid", "-N", 2, user=users[0])
    wide = cluster.submit("-n", 9, user=users[0], line="sleep 2")
    held = cluster.submit("-n", 9, "--hold", user=users[0])
    mete.await_reason(idle, "WouldStart")
    assert "at most 8 CPUs" in mete.await_reason(held, "WouldRefuse")["explanation"]
    shown = mete.await_end(wide)
    [(_, elapsed, cpus)] = until(lambda: cluster.runs(wide))
    assert shown["charge"] == elapsed * cpus and "would have refused" in shown["detail"]
    assert "scancel" in mete.refusal("cancel", held)
    assert (cluster.state(held), cluster.field(held, "admin_comment")) == ("PENDING", "(null)")
    assert "gate" not in cluster.run("scontrol", "show", "reservation")
    assert f"would refuse job {held}" in mete.log() and f"would start job {idle}" in mete.log()
    cluster.run("scontrol", "update", "PartitionName=paid", "MaxNodes=UNLIMITED")


def test_advice_changes_slurms_order(cluster, mete, users):
    mete.serve("extends: fair\nfairshare: {every: 1s}\n", mode="advise")
    running = cluster.submit(*WHOLE, user=users[0])
    cluster.await_state(running, "RUNNING")
    heavy = cluster.submit(*WHOLE, user=users[0])
    light = cluster.submit(*WHOLE, user=users[1])
    # The two are tied until the running job has used its first second.
    until(lambda: 1000 < int(cluster.field(heavy, "PriorityLong"))
          < int(cluster.field(light, "PriorityLong")))
    cluster.run("scancel", running)
    cluster.await_state(light, "RUNNING")
    assert cluster.field(heavy, "admin_comment") == "(null)"


def test_the_cluster_is_followed_where_the_policy_is_silent(cluster, mete, users):
    mete.serve("nodes: [{names: 'n[1-2]', cores: 8}, {names: gone, cores: 1}]\n", mode="observe")
    assert [(node["name"], node["state"], node["partitions"]) for node in mete.json("nodes")] == [
        ("n1", "idle", ["batch", "paid"]),
        ("n2", "idle", ["batch", "paid"]),
        ("gone", "drained", []),
    ]
    cluster.run("sacctmgr", "-i", "add", "account", "physics", "fairshare=7")
    cluster.run("sacctmgr", "-i", "add", "user", users[2], "account=physics")
    cluster.run("scontrol", "create", "PartitionName=new", "Nodes=n2")
    job = cluster.submit("--hold", "-p", "new", user=users[2])
    mete.await_json("show", job, account="physics", partition="new", reason="JobHeldUser")
    rows = until(lambda: [r for r in mete.json("shares", "--tree") if r["shares"] == 7])
    assert rows[0]["account"] == "physics"
    cluster.run("scancel", job)


def test_slurms_history_is_imported_once_under_its_own_ids(cluster, mete, users):
    past = cluster.submit("-n", 2, user=users[0], line="sleep 2")
    until(lambda: cluster.runs(past))
    time.sleep(1.5)
    mete.serve("partitions: {batch: {payment: postpaid}}\n", mode="observe")
    watched = cluster.submit(user=users[0], line="sleep 1")
    charge = mete.await_end(watched)["charge"]
    until(lambda: cluster.runs(watched))
    dump = cluster.run("sacct", "-aXDP", "-o", "ALL", "-j", f"{past},{watched}")
    totals = mete.json("import-history", "-", input=dump)
    assert (totals["imported"], totals["already_known"]) == (1, 1)
    assert (mete.show(past)["cpus"], mete.show(past)["charge"]) == (2, 0)
    assert sum(job["charge"] for job in mete.json("history")) == charge
