"""What Slurm's releases say or do in different ways, and all of mete on any of them."""

from pathlib import Path

from testbed import needs_release, until

TESTBED = {
    "options": ["--nodes", Path(__file__).with_name("odd-nodes.conf")],
    "licenses": "a:1,b:1",
    "lines": "GresTypes=gpu,scratch\nJobAcctGatherFrequency=task=1\n"
    "PartitionName=whole Nodes=n2 OverSubscribe=EXCLUSIVE\n",
}
PAYING = "partitions: {batch: {payment: postpaid, rates: {cpu: 3600}}}\n"


def running(mete, job):
    return mete.await_json("show", job, state="RUNNING", reason=None)


def test_only_an_exclusive_job_gets_and_pays_for_a_node(cluster, mete, users):
    mete.serve(PAYING)
    ordinary = [cluster.submit("-w", "n1", user=users[0]) for _ in range(3)]
    assert [running(mete, job)["billing"] for job in ordinary] == [3600] * 3
    for options in ["--exclusive", "-w", "n2"], ["-p", "whole"]:
        job = cluster.submit("--hold", *options, user=users[0])
        assert mete.await_reason(job, "JobHeldUser") and mete.show(job)["cpus"] == 8
    assert running(mete, cluster.submit("--exclusive=user", user=users[1]))["cpus"] == 1


def test_exit_codes_and_signals(cluster, mete):
    mete.serve()
    lines = ["exit 3", "exit 128", "kill -9 $$"]
    ends = [mete.await_end(job, "FAILED") for job in [cluster.submit(line=x) for x in lines]]
    assert [(end["exit_code"], end["signal"] or 0) for end in ends] == [(3, 0), (128, 0), (137, 9)]


@needs_release(24.11)
def test_the_first_qos_that_admits_a_job_is_taken(cluster, mete, users):
    cluster.run("sacctmgr", "-i", "add", "qos", "high,low")
    mete.serve("qos: {high: {allow: {users: [%s]}}}\n" % users[1])
    job = cluster.submit("--qos", "high,low", user=users[0])
    assert running(mete, job)["qos"] == cluster.field(job, "QOS") == "low"


def test_a_preferred_feature_is_had_if_it_is_free(cluster, mete, users):
    mete.serve()
    first = cluster.submit("--prefer", "fast", "-c", 8, user=users[0])
    assert running(mete, first)["node_list"] == "n2"
    assert running(mete, cluster.submit("--prefer", "fast", user=users[0]))["node_list"] != "n2"
    assert mete.json("status")["failed_starts"] == 0


def test_a_choice_of_licences_gets_the_one_that_is_free(cluster, mete, users):
    def licence_of(job):
        return running(mete, job) and cluster.field(job, "Licenses").split(",")[0]

    mete.serve()
    first, second, third, edited = (cluster.submit("-L", "a|b", user=users[0]) for _ in range(4))
    assert [licence_of(job) for job in (first, second)] == ["a", "b"]
    assert cluster.await_comment(third, "Licenses").endswith("licences a|b")
    assert mete.refusal("update", edited, "-L", "b|a", user=users[0])
    mete.run("update", edited, "-L", "a", user=users[0])
    until(lambda: "a|b" not in cluster.field(edited, "admin_comment"))
    cluster.run("scancel", second)
    assert licence_of(third) == "b"
    cluster.run("scancel", third)
    mete.await_end(third, "CANCELLED")
    mete.await_reason(edited, "Licenses")


def test_cores_and_memory_of_the_system_are_not_handed_out(cluster, mete, users):
    mete.serve()
    node = mete.json("nodes")[2]
    assert (node["cpus"], node["memory_mib"]) == (6, 6000)
    jobs = [cluster.submit("-w", "n3", "-c", 2, user=users[0]) for _ in range(4)]
    running(mete, jobs[2])
    mete.await_reason(jobs[3], "Resources")


def test_other_gres_are_planned_and_billed(cluster, mete, users):
    mete.serve("partitions: {batch: {rates: {cpu: 1, scratch: 0.1}}}\n")
    first, second = (cluster.submit("--gres", "scratch:150", user=users[0]) for _ in range(2))
    assert running(mete, first)["billing"] == 16
    assert mete.await_reason(second, "Resources")["blocked_by"] == [first]
    cluster.run("scancel", first)
    assert running(mete, second)["node_list"] == "n1"
    assert mete.json("status")["failed_starts"] == 0


def test_a_run_has_its_cpu_time_and_peak_memory(cluster, mete, users):
    mete.serve()
    program = "import time\nkept = b'x' * (64 << 20)\nwhile time.process_time() < 1: pass\n"
    (cluster.work / "busy.py").write_text(program + "time.sleep(2)\n")
    job = cluster.submit("--mem", 500, user=users[0], line="/usr/bin/python3 busy.py")
    mete.await_end(job)
    run = until(lambda: (found := mete.show(job)["runs"][0])["cpu_time_s"] and found)
    assert 0.9 < run["cpu_time_s"] < 3 and 64 <= run["peak_memory_mib"] < 200


def test_hold_update_release_and_drain(cluster, mete, users):
    user = users[0]
    mete.serve()
    mete.run("drain", "n[1-3]", "--reason", "new disks")
    assert cluster.run("sinfo", "-h", "-p", "batch", "-o", "%T %E") == "drained new disks"
    job = cluster.submit(user=user)
    mete.await_reason(job, "ReqNodeNotAvail")
    mete.run("hold", job, user=user)
    mete.await_reason(job, "JobHeldUser")
    assert mete.refusal("release", job, user=users[1])
    assert mete.refusal("resume", "n1", user=user)
    cluster.run("scontrol", "update", f"JobId={job}", "CPUsPerTask=3", user=user)
    mete.await_json("show", job, cpus=3)
    mete.run("update", job, "-c", 4, user=user)
    mete.await_json("show", job, cpus=4)
    mete.run("update", job, "-c", 2, "--mem", "1G", "-t", "90s", "-J", "new name", user=user)
    mete.await_json("show", job, cpus=2, memory_mib=1024, time_limit_s=120, name="new name")
    assert "--signal" in mete.refusal("update", job, "--signal", "USR1@60", user=user, status=2)
    mete.run("resume", "n[1-3]")
    mete.run("release", job, user=user)
    assert running(mete, job)["cpus"] == 2 and cluster.field(job, "NumCPUs") == "2"
