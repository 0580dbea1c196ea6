"""A cluster with no accounting, and with threads and GPUs of two types."""

from pathlib import Path

from testbed import until

TESTBED = {
    "options": ["--no-accounting", "--nodes", Path(__file__).with_name("small-site.conf")],
    "lines": "SchedulerParameters=batch_sched_delay=0,bf_interval=2\n",
}


def test_threads_and_types_of_gpu(cluster, mete, users):
    mete.serve()
    shapes = {("-c", 3): (4, 0), ("-c", 2, "--hint=nomultithread"): (4, 0)}
    shapes[("--gres", "gpu:v100:2")] = (2, 2)
    shapes[("--exclusive", "-C", "fast")] = (8, 0)
    for options, held in shapes.items():
        job = cluster.submit(*options, user=users[0])
        shown = mete.await_json("show", job, state="RUNNING", reason=None)
        assert (shown["cpus"], shown["gpus"]) == held
        assert shown["cpus"] == int(cluster.field(job, "NumCPUs"))
    assert "did not start" not in mete.log()


def test_a_route_srun_and_a_record_that_replays(cluster, mete, users):
    record = mete.folder / "record"
    policy = "partitions: {batch: {route: [transfer, paid]}, transfer: {max_cpus: 2}, odd: {}}\n"
    mete.serve(policy, "--record", record)
    assert "no partition `odd`" in mete.log()
    line = "echo $SLURM_JOB_PARTITION"
    assert cluster.run("srun", "-c", 2, "sh", "-c", line, user=users[0]) == "transfer"
    job = cluster.submit("-c", 4, user=users[0])
    mete.await_json("show", job, state="RUNNING", reason=None)
    assert cluster.field(job, "Partition") == "paid"
    mete.run("requeue", job, user=users[0])
    until(lambda: [run["state"] for run in mete.show(job)["runs"]] == ["REQUEUED", "RUNNING"])
    mete.run("verify", record)
    assert "did not start" not in mete.log()


def test_a_heterogeneous_job(cluster, mete, users):
    mete.serve()
    job = cluster.submit("-c", 2, ":", "-c", 4, user=users[0], line="sleep 1")
    assert [mete.await_end(part)["cpus"] for part in (job, job + 1)] == [2, 4]


def test_a_start_that_slurm_does_not_make_is_undone(cluster, mete, users):
    mete.serve("partitions: {paid: {payment: postpaid}}\n")
    cluster.run("scontrol", "update", "PartitionName=paid", "MaxNodes=1")
    job = cluster.submit("-p", "paid", "-N", 2, "-t", 1, user=users[0], line="true")
    assert "Slurm did not start it" in mete.await_reason(job, "StartFailed")["explanation"]
    until(lambda: cluster.is_gated(job))
    assert mete.show(job)["runs"] == []
    assert not any(node["cpus_used"] for node in mete.json("nodes"))
    cluster.run("scontrol", "update", "PartitionName=paid", "MaxNodes=UNLIMITED")
    assert len(mete.await_end(job)["runs"]) == 1
