"""A job gets what it asked Slurm for, in whatever way it asked."""

from testbed import until

TESTBED = {"options": ["--no-accounting"]}


def running(mete, job):
    return mete.await_json("show", job, state="RUNNING", reason=None)


def test_a_range_gets_the_fewest_nodes_that_hold_the_job(cluster, mete, users):
    sizes = {"-N2-3": (2, 2), "-N2-3 -n6": (2, 6), "-N1-3 -c4": (1, 4), "-N1-3 -n10": (2, 10),
             "-N1-3 -n4 --ntasks-per-node=2": (2, 4)}
    mete.serve()
    jobs = [cluster.submit(*options.split(), user=users[0]) for options in sizes]
    for job, size in zip(jobs, sizes.values()):
        assert running(mete, job)["cpus"] == size[1]
        assert (int(cluster.field(job, "NumNodes")), int(cluster.field(job, "NumCPUs"))) == size


def test_only_a_job_without_a_maximum_spreads_further(cluster, mete, users):
    mete.serve()
    for job in [cluster.submit("-w", node, "-c", 5) for node in ("n1", "n2", "n3", "g1")]:
        running(mete, job)
    bounded = cluster.submit("-N1-2", "-n10", user=users[0])
    mete.await_reason(bounded, "Resources")
    assert running(mete, cluster.submit("-n10", user=users[0]))["node_list"].count(",") == 1
    assert cluster.is_gated(bounded)


def test_a_limit_does_not_take_a_job_below_its_fewest_nodes(cluster, mete, users):
    mete.serve("limits: [{per: job, nodes: 1}]\n")
    assert mete.await_end(cluster.submit("-N2-3", user=users[0]), "CANCELLED")["runs"] == []


def test_a_requeued_job_has_its_range_back(cluster, mete, users):
    mete.serve()
    job = cluster.submit("-N1-3", "-n10", user=users[0])
    running(mete, job)
    mete.stop()
    mete.serve(None)
    assert cluster.field(job, "NumNodes") == "2"
    cluster.run("scontrol", "requeuehold", job)
    until(lambda: "node=1" in cluster.field(job, "tres-alloc"))
    assert cluster.field(job, "ReqNodes") == ""
