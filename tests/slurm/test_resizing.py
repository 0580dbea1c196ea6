"""A job that shrinks pays for each size that it had."""

from testbed import until

PAYING = "partitions: {batch: {payment: postpaid, rates: {cpu: 3600}}}\n"


def shrink(cluster, job, nodes, at_s):
    until(lambda: int(cluster.field(job, "TimeUsed").split(":")[1]) >= at_s)
    cluster.run("scontrol", "update", f"JobId={job}", f"NodeList={nodes}")


def assert_charged_as_accounted(cluster, mete, job, sizes):
    """By the ends of the runs, as 22.05 may give them all one start."""
    until(lambda: len(cluster.runs(job)) == len(sizes))
    rows = cluster.run("sacct", "-XDnPj", job, "-o", "End,AllocCPUS").splitlines()
    ends, cpus = zip(*sorted(tuple(map(int, row.split("|"))) for row in rows))
    assert list(cpus) == sizes
    starts = int(cluster.field(job, "StartTime")), *ends
    charges = [(end - start) * size for start, end, size in zip(starts, ends, sizes)]
    assert [run["charge"] for run in mete.await_end(job, "CANCELLED")["runs"]] == charges


def test_in_plain_sight(cluster, mete, users):
    mete.serve(PAYING)
    job = cluster.submit("-N2", "-n16", "-xg1,n3", "-J", "x ResizeTime=1", user=users[0])
    mete.await_json("show", job, state="RUNNING", reason=None)
    shrink(cluster, job, "n1", at_s=2)
    mete.await_json("show", job, state="RUNNING", cpus=8)
    assert sum(node["cpus_used"] for node in mete.json("nodes")) == 8
    mete.pass_cycles(2)
    cluster.run("scancel", job)
    assert_charged_as_accounted(cluster, mete, job, [16, 8])


def test_twice_while_mete_is_away(cluster, mete, users):
    mete.serve(PAYING)
    job = cluster.submit("-N3", "-n24", "-xg1", user=users[0])
    mete.await_json("show", job, state="RUNNING", reason=None)
    mete.stop()
    shrink(cluster, job, "n[1-2]", at_s=2)
    shrink(cluster, job, "n1", at_s=4)
    until(lambda: len(cluster.runs(job)) == 2 and cluster.field(job, "TimeUsed") > "0:05")
    mete.serve(None)
    mete.await_json("show", job, state="RUNNING", cpus=8)
    mete.pass_cycles(1)
    cluster.run("scancel", job)
    assert_charged_as_accounted(cluster, mete, job, [24, 16, 8])
