"""A job gets what it asked Slurm for, in whatever way it asked."""

from testbed import until

TESTBED = {
    "options": ["--no-accounting"],
    "lines": "SchedulerParameters=batch_sched_delay=0,sched_interval=2,bf_interval=600\n"
    "PartitionName=short Nodes=n[1-2] MaxTime=30\n"
    "PartitionName=long Nodes=n[1-3] MaxTime=1-0 DefaultTime=60\n",
}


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


def test_a_heterogeneous_job_with_a_refused_part_is_cancelled_whole(cluster, mete, users):
    mete.serve("limits: [{per: job, cpus: 4}]\n")
    job = cluster.submit("-c", 2, ":", "-c", 6, user=users[0])
    assert [mete.await_end(part, "CANCELLED")["runs"] for part in (job, job + 1)] == [[], []]
    assert mete.json("why", f"{job}+1")["id"] == job + 1
    assert "refused" in cluster.field(job + 1, "admin_comment")
    assert mete.json("status")["failed_starts"] == 0


def test_a_heterogeneous_job_that_waits_for_backfill_holds_nobody_up(cluster, mete, users):
    mete.serve()
    job = cluster.submit("-c", 2, ":", "-c", 2, user=users[0])
    until(lambda: "started" in cluster.field(job, "admin_comment"))
    running(mete, cluster.submit(user=users[1]))
    assert mete.json("status")["failed_starts"] == 0


def place(cluster, mete, job):
    running(mete, job)
    return cluster.field(job, "Partition"), cluster.field(job, "TimeLimit")


def test_a_list_of_partitions_passes_over_one_that_is_down(cluster, mete, users):
    cluster.run("scontrol", "update", "PartitionName=short", "State=DOWN")
    try:
        mete.serve("partitions: {paid: {max_cpus: 2}}\n")
        either = cluster.submit("-p", "short,long", user=users[0])
        too_wide = cluster.submit("-p", "short,paid", "-c", 4, "-t", 5, user=users[0])
        assert place(cluster, mete, either) == ("long", "1:00:00")
        assert "`short` is down" in mete.await_reason(too_wide, "PartitionDown")["explanation"]
    finally:
        cluster.run("scontrol", "update", "PartitionName=short", "State=UP")
    cluster.submit("-p", "paid", "-c", 4)  # a refusal has the partitions read again at once
    assert place(cluster, mete, too_wide) == ("short", "5:00")


def test_a_list_of_partitions_with_and_without_a_time(cluster, mete, users):
    mete.serve()
    untimed, timed = (cluster.submit("-p", "short,long", *time) for time in ([], ["-t", "1-0"]))
    assert place(cluster, mete, untimed) == ("short", "30:00")
    assert place(cluster, mete, timed) == ("long", "1-00:00:00")
    cluster.run("scontrol", "requeuehold", untimed)
    until(lambda: cluster.field(untimed, "Partition") == "short,long")


def test_a_job_with_a_least_time_gets_the_most_that_is_allowed(cluster, mete, users):
    mete.serve("partitions: {long: {max_time: 20m}}\n")
    job = cluster.submit("-p", "short", "-t", 60, "--time-min", 10, user=users[0])
    hopeless = cluster.submit("-p", "long", "-t", 60, "--time-min", 40, user=users[0])
    assert place(cluster, mete, job) == ("short", "30:00")
    assert mete.await_end(hopeless, "CANCELLED")["reason"] == "PartitionTimeLimit"


def test_a_job_that_is_edited_to_outgrow_a_node_gets_two(cluster, mete, users):
    mete.serve()
    job = cluster.submit("--hold", "-n2", user=users[0])
    mete.await_reason(job, "JobHeldUser")
    cluster.run("scontrol", "update", f"JobId={job}", "NumCPUs=12", user=users[0])
    mete.await_json("show", job, cpus=12)
    cluster.run("scontrol", "release", job, user=users[0])
    assert running(mete, job) and cluster.field(job, "NumNodes") == "2"


def reserve(cluster, name, *settings):
    cluster.run("scontrol", "create", "reservation", f"ReservationName={name}", "StartTime=now",
                "Duration=30", *settings)


def test_a_job_may_outlast_its_reservation(cluster, mete, users):
    reserve(cluster, "class", "Nodes=n1", f"Users={users[0]}")
    mete.serve()
    job = cluster.submit("-p", "long", "--reservation", "class", user=users[0])
    assert place(cluster, mete, job) == ("long", "1:00:00")


def test_a_magnetic_reservation_takes_only_its_own(cluster, mete, users):
    mete.serve()
    reserve(cluster, "magnet", "Nodes=n[1-2]", "Flags=MAGNETIC", f"Users={users[0]}")
    until(lambda: mete.json("reserve", "list"))
    stranger = cluster.submit("-p", "short", "-t", 5, user=users[1])
    for options in ["-p", "short"], ["-p", "short", "-N2"], ["-w", "n3"]:
        running(mete, job := cluster.submit(*options, "-t", 5, user=users[0]))
    assert cluster.field(job, "NodeList") == "n3"
    cluster.run("scontrol", "requeuehold", job)
    until(lambda: cluster.run("squeue", "-hj", job, "-o", "%n/%x") == "n3/")
    mete.await_reason(stranger, "Reservation")
    assert mete.json("status")["failed_starts"] == 0


def test_the_way_back_gives_jobs_their_nodes_and_priority_back(cluster, mete, users):
    mete.serve()
    early, late = (cluster.submit("-N1-2", "-n10", user=users[0]) for _ in range(2))
    assert running(mete, early) and running(mete, late)
    mete.stop()
    cluster.run("scontrol", "requeue", early)
    mete.serve(None, mode="observe")
    cluster.await_comment(late, "mete: handed back")
    assert cluster.state(late) == "RUNNING"
    cluster.run("scontrol", "requeue", late)
    for job in early, late:
        until(lambda: cluster.field(job, "ReqNodes") == "")
        cluster.await_comment(job, "mete: handed back")
        assert cluster.field(job, "PriorityLong") not in ("0", "3000000000", "4294960000")
        assert "node=1" in cluster.field(job, "tres-alloc")


def test_a_raised_throttle_reaches_the_last_task(cluster, mete, users):
    mete.serve()
    array = cluster.submit("--array", "1-2%1", user=users[0])
    running(mete, f"{array}_1")
    mete.await_reason(f"{array}_2", "JobArrayTaskLimit")
    cluster.run("scontrol", "update", f"JobId={array}", "ArrayTaskThrottle=2", check=False)
    running(mete, f"{array}_2")


def test_no_task_is_planned_across_two_nodes(cluster, mete, users):
    mete.serve()
    for job in [cluster.submit("-w", node, "-c", 2) for node in ("n1", "n2", "n3")]:
        running(mete, job)
    wide = cluster.submit("-p", "long", "-n3", "-c4", user=users[0])
    mete.await_reason(wide, "Resources")
    cluster.run("scancel", job - 1, job)
    assert running(mete, wide)["cpus"] == 12
    assert mete.json("status")["failed_starts"] == 0


def test_whole_tasks_do_not_take_a_job_past_a_limit(cluster, mete, users):
    mete.serve("limits: [{per: job, cpus: 12}]\n")
    for options in ["-n3"], ["-n3", "-N2"]:
        assert running(mete, job := cluster.submit(*options, "-c4", user=users[0]))["cpus"] == 12
        cluster.run("scancel", job)


def test_a_release_is_no_failed_start(cluster, mete, users):
    mete.serve()
    jobs = [cluster.submit("--hold", user=users[0]) for _ in range(3)]
    mete.await_reason(jobs[-1], "JobHeldUser")
    for job in jobs:
        cluster.run("scontrol", "release", job, user=users[0])
        assert [run["number"] for run in running(mete, job)["runs"]] == [1]
    assert mete.json("status")["failed_starts"] == 0
