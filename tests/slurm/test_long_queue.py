"""With a long queue, mete reads only the jobs that have changed."""

import re

from testbed import until

# A whole reading is made so slow that there is another only if a busy machine falls behind.
SLOW = "[[ $* != *states=all ]] || { echo >>%s; sleep 5; }"


def test_jobs_come_start_and_end_between_whole_readings(cluster, mete, users):
    user = users[0]
    cluster.submit("--hold", "--array", "0-1000", user=users[1])
    first = cluster.submit("--hold", user=user, line="until [ -e go ]; do sleep 0.2; done")
    mete.serve("limits: [{per: user, running_jobs: 1}, {per: job, cpus: 2}]\n")
    cluster.run("scontrol", "release", first)
    cluster.await_state(first, "RUNNING")
    edited, cancelled = (cluster.submit(user=user, line="touch ran") for _ in range(2))
    mete.stop()
    readings = mete.folder / "readings"
    mete.put_before("squeue", SLOW % readings)
    mete.serve(None)

    cluster.run("scontrol", "update", f"JobId={edited}", "NumCPUs=6", user=user)
    cluster.run("scancel", cancelled)
    cluster.run("sbatch", "--test-only", "--wrap", "true", check=False)  # it uses up a number
    tasks = cluster.submit("--array", "1-2", user=user, line="exit 3")
    mete.await_reason(f"{tasks}_2", "Limit")
    (cluster.work / "go").touch()
    for task in 1, 2:
        assert mete.await_end(f"{tasks}_{task}", "FAILED")["exit_code"] == 3
    assert cluster.run("srun", "echo", "hello", user=user) == "hello"
    assert mete.await_end(edited, "CANCELLED")["runs"] == []
    assert mete.await_end(cancelled, "CANCELLED")["runs"] == []

    again = cluster.submit(user=user)
    mete.await_json("show", again, state="RUNNING", reason=None)
    mete.run("requeue", again)
    until(lambda: [run["state"] for run in mete.show(again)["runs"]] == ["REQUEUED", "RUNNING"])
    mete.run("cancel", again)
    mete.await_end(again, "CANCELLED")
    assert not (cluster.work / "ran").exists()
    assert len(readings.read_text()) <= 3


def start_two_beside_a_long_queue(cluster, mete, user, *options):
    cluster.submit("--hold", "--array", "0-1000")
    mete.serve("extends: fair\n", *options)
    first = cluster.submit(user=user)
    until(lambda: cluster.state(first) == "RUNNING" and "gate" in cluster.field(first, "Licenses"))
    second = cluster.submit(user=user)
    mete.await_json("show", second, state="RUNNING", reason=None)
    return second


def test_a_run_that_is_yet_to_get_the_gate_back_cannot_pass_it(cluster, mete, users):
    job = start_two_beside_a_long_queue(cluster, mete, users[0])
    mete.kill()
    cluster.run("scontrol", "requeue", job, user=users[0])
    until(lambda: cluster.state(job) == "PENDING" and cluster.field(job, "NodeList") == "")
    lease_end = re.search(r"EndTime=(\S+)", cluster.run("scontrol", "show", "reservation", "gate"))
    assert cluster.is_gated(job) or cluster.field(job, "EligibleTime") >= lease_end[1]
    cluster.run("scontrol", "update", f"JobId={job}", "StartTime=now", user=users[0])
    assert cluster.is_gated(job)


def test_a_gate_that_stays_shut_is_given_back_before_the_next_run(cluster, mete, users):
    job = start_two_beside_a_long_queue(cluster, mete, users[0], "--on-failure", "closed")
    mete.await_end(cluster.submit(line="sleep 2"))
    assert "gate" in cluster.field(job, "Licenses")
