"""Slurm's kinds of job, and what users and nodes do to them."""

from testbed import until


def test_an_array_keeps_its_throttle_and_its_place(cluster, mete, users):
    mete.serve("extends: fcfs\n")
    line = "until [ -e go ]; do sleep 0.2; done; exit $((SLURM_ARRAY_TASK_ID == 3))"
    array = cluster.submit("--array", "1-4%2", user=users[0], line=line)
    after = cluster.submit("--dependency", f"afterany:{array}", user=users[0], line="true")
    never = cluster.submit("--dependency", f"afterok:{array}_3", user=users[0])
    cluster.await_state(f"{array}_2", "RUNNING")
    mete.await_reason(f"{array}_3", "JobArrayTaskLimit")
    mete.await_reason(after, "Dependency")
    cluster.await_comment(f"{array}_4", "JobArrayTaskLimit")
    assert f"\n{array}[3] " in mete.run("showq", "-b").stdout
    assert "State: Running" in mete.run("checkjob", f"{array}[2]").stdout
    assert "Best Partition: batch" in mete.run("showstart", f"{array}_2").stdout
    assert cluster.field(f"{array}_3", "JobID") == cluster.field(f"{array}_4", "JobID")
    number = cluster.field(f"{array}_1", "JobID")
    mete.await_json("show", number, label=f"{array}_1")

    # An edit splits a task off, and squeue then shows no throttle.
    cluster.run("scontrol", "update", f"JobId={array}_3", "Comment=x", user=users[0])
    mete.pass_cycles(3)
    assert mete.show(f"{array}_3")["reason"] == "JobArrayTaskLimit"

    cluster.run("scancel", f"{array}_4")
    (cluster.work / "go").touch()
    mete.await_end(after)
    assert mete.await_end(never, "CANCELLED")["reason"] == "DependencyNeverSatisfied"
    cluster.await_state(never, "CANCELLED")
    tasks = mete.show(array)["tasks"]
    assert [task["state"] for task in tasks] == ["COMPLETED", "COMPLETED", "FAILED", "CANCELLED"]
    assert tasks[2]["exit_code"] == 1
    labels = [job["label"] for job in mete.json("history")]
    assert labels.index(f"{array}_4") < labels.index(str(after))


def test_gpus_several_nodes_and_no_cpus(cluster, mete, users):
    mete.serve(
        "partitions:\n"
        "  batch: {rates: {cpu: 1, gpu: 10}, default_time: 1h}\n"
        "  transfer: {max_cpus: 0}\n"
    )
    gpu = cluster.submit("--gres", "gpu:3", user=users[0])
    second_gpu = cluster.submit("--gpus", 2, user=users[0])
    pair = cluster.submit("-N", 2, "-n", 3, "-c", 2, "--mem", "1G", "-x", "g1,n3", user=users[1])
    copy = cluster.submit("-p", "transfer", user=users[2])

    def running(job):
        shown = mete.await_json("show", job, state="RUNNING", reason=None)
        assert shown["node_list"] == cluster.field(job, "NodeList")
        return [shown[key] for key in ("node_list", "cpus", "gpus", "billing")]

    assert running(gpu) == ["g1", 1, 3, 31]
    assert running(pair) == ["n[1-2]", 6, 0, 6]
    assert running(copy) == ["n3", 0, 0, 0]
    assert cluster.field(gpu, "TimeLimit") == "1:00:00"
    assert mete.await_reason(second_gpu, "Resources")["blocked_by"] == [gpu]
    used = {node["name"]: node["cpus_used"] for node in mete.json("nodes")}
    assert used["n1"] == int(cluster.run("sinfo", "-hn", "n1", "-o", "%C").split("/")[0]) == 4


def test_holds_edits_and_cancellations(cluster, mete, users):
    mete.serve("limits: [{per: job, time: 1h}]\n")
    job, greedy, unwanted = (cluster.submit("-H", "-t", 5, user=users[0]) for _ in range(3))
    mete.await_reason(unwanted, "JobHeldUser")
    cluster.run("scontrol", "update", f"JobId={job}", "NumCPUs=3", "NumTasks=3", user=users[0])
    cluster.run("scontrol", "update", f"JobId={greedy}", "TimeLimit=120")
    mete.run("cancel", unwanted, user=users[0])
    mete.await_json("show", job, cpus=3, state="PENDING")
    cluster.run("scontrol", "release", job, user=users[0])
    cluster.await_state(job, "RUNNING")
    cluster.await_state(unwanted, "CANCELLED")
    cluster.await_state(greedy, "CANCELLED")
    assert "refused" in cluster.field(greedy, "admin_comment")
    mete.run("cancel", job, user=users[0])
    cluster.await_state(job, "CANCELLED")
    assert mete.wait(job) != 0


def test_no_way_past_the_gate(cluster, mete, users):
    user = users[0]
    mete.serve("limits: [{per: user, running_jobs: 1}]\n")
    allowed = cluster.submit("-w", "n2", user=user)
    cluster.await_state(allowed, "RUNNING")
    line = "touch escaped"
    jobs = [
        cluster.submit(*options, user=user, line=line)
        for options in ([], ["-L", "gate:0"], ["--hold"], ["--array", "0"])
    ]
    cluster.run("scontrol", "release", jobs[2], user=user)
    for setting in ("Licenses=", "Priority=4000000000", "Reservation=gate", "AdminComment=x"):
        cluster.run("scontrol", "update", f"JobId={jobs[0]}", setting, user=user, check=False)
    cluster.run("scontrol", "delete", "ReservationName=gate", user=user, check=False)
    cluster.run("srun", "--immediate=2", "touch", "escaped", user=user, check=False)
    mete.pass_cycles(3)
    assert all(map(cluster.is_gated, jobs)) and not (cluster.work / "escaped").exists()


def test_a_requeued_job_is_gated_again(cluster, mete, users):
    mete.serve("extends: fair\n")
    job = cluster.submit(user=users[0])
    mete.await_json("show", job, state="RUNNING", reason=None)
    mete.run("reserve", "add", "all", "--duration", "1h", "--users", users[1])
    cluster.run("scontrol", "requeue", job, user=users[0])
    mete.await_reason(job, "Reservation")
    assert cluster.is_gated(job) and cluster.field(job, "ReqNodes") == ""
    assert [run["state"] for run in mete.show(job)["runs"]] == ["REQUEUED"]


def test_no_name_forges_a_record(cluster, mete, users):
    mete.serve()
    names = ["a|b\n999|999|N/A|RUNNING|", "x Nodes=g1 CPU_IDs=0-7 Mem=9 GRES=", "$(touch no)\t'\""]
    jobs = [cluster.submit("-N", 2, "-x", "g1", "-J", name, user=users[0]) for name in names]
    for job, name in zip(jobs, names):
        mete.await_json("show", job, name=name, state="RUNNING", reason=None, cpus=2)
    assert sorted(mete.queue()) == jobs


def test_nodes_that_drain_or_fail(cluster, mete, users):
    mete.serve("partitions: {paid: {payment: postpaid}}\n")
    cluster.run("scontrol", "update", "NodeName=n1", "State=DRAIN", "Reason=fan")
    until(lambda: any("fan" in (node["reason"] or "") for node in mete.json("nodes")))
    pinned = cluster.submit("-w", "n1", user=users[0])
    job = cluster.submit("-p", "paid", user=users[0])
    mete.await_reason(pinned, "ReqNodeNotAvail")
    mete.await_json("show", job, state="RUNNING", reason=None, node_list="n2")
    mete.pass_cycles(2)
    for state in ("DRAIN", "DOWN"):
        cluster.run("scontrol", "update", "NodeName=n2", f"State={state}", "Reason=dead")
    lost = mete.await_json("show", job, state="RUNNING", reason=None, node_list="n3")["runs"][0]
    assert (lost["state"], lost["charge"]) == ("NODE_FAIL", 0)
    cluster.run("scontrol", "update", "NodeName=n[1-2]", "State=RESUME")
    cluster.await_state(pinned, "RUNNING")


def test_submit_hands_over_to_sbatch(cluster, mete, users):
    mete.serve()
    options = {"user": users[0], "env": {"SLURM_CONF": ""}}
    job = mete.submit("-t", "90s", "--tag", "lammps", "--", "echo", "a  'b'", **options)
    assert mete.wait(job) == 0
    shown = mete.show(job)
    assert (shown["name"], shown["tag"], shown["time_limit_s"]) == ("echo", "lammps", 120)
    assert mete.run("logs", job, user=users[0]).stdout == "a  'b'\n"
    piped = mete.json("submit", "--tmp=0", input="#!/bin/sh\nexit 3\n", **options)["id"]
    assert mete.await_end(piped, "FAILED")["exit_code"] == 3
