"""mete or Slurm goes away, and nothing is lost."""

import os
import signal
import time

import pytest
from live import Clock
from testbed import until

TESTBED = {"lines": "MinJobAge=2\nSchedulerParameters=batch_sched_delay=0,sched_interval=2\n"}
PAYING = "partitions: {batch: {payment: postpaid, rates: {cpu: 3600}}}\n"


def lease_left_s(cluster):
    shown = cluster.run("scontrol", "-o", "show", "reservation", "gate")
    return int(shown.split("EndTime=")[1].split()[0]) - time.time()


def assert_charged_as_in_sacct(cluster, mete, user, jobs):
    runs = until(lambda: len(found := cluster.runs(*jobs)) >= len(jobs) and found)
    cost = sum(elapsed * cpus for _, elapsed, cpus in runs)
    assert cost > 0
    mete.await_json("bank", "balance", user, balance=-cost)
    assert sum(mete.show(job)["charge"] for job in jobs) == pytest.approx(cost)


def test_slurm_takes_over_from_a_killed_scheduler_which_then_charges_all(cluster, mete, users):
    user = users[0]
    mete.serve(PAYING + "limits: [{per: user, running_jobs: 1}]\n", "--lease", "10s")
    seen = cluster.submit("-n", 2, user=user, line="until [ -e go ]; do sleep 0.2; done")
    waiting = cluster.submit("-n", 3, user=user, line="sleep 2")
    mete.await_json("show", seen, state="RUNNING", reason=None)
    mete.await_reason(waiting, "Limit")
    mete.kill()
    assert mete.run("queue", status=None).returncode == 1
    unseen = cluster.submit("-J", "a|b", user=user, line="sleep 2")
    (cluster.work / "go").touch()
    survivor = cluster.submit(user=users[1])
    jobs = [seen, waiting, unseen]
    # Only the accounts are left to tell of them.
    until(lambda: cluster.run("squeue", "-ht", "all", "-o", "%i") == str(survivor), timeout=180)

    for _ in range(2):
        mete.serve(None, "--lease", "2m")
        assert_charged_as_in_sacct(cluster, mete, user, jobs)
        assert mete.show(unseen)["name"] == "a|b"
        assert mete.show(survivor)["state"] == "RUNNING"
        assert 60 < lease_left_s(cluster) <= 120
        mete.kill()


def test_a_closed_gate_outlives_the_scheduler(cluster, mete):
    mete.serve("extends: fair\n", "--on-failure", "closed")
    mete.kill()
    job = cluster.submit()
    assert lease_left_s(cluster) > 300 * 86400 and cluster.is_gated(job)
    mete.serve(None, "--on-failure", "open")
    cluster.await_state(job, "RUNNING")
    assert lease_left_s(cluster) <= 120
    cluster.run("scontrol", "delete", "ReservationName=gate")
    until(lambda: "gate" in cluster.run("scontrol", "show", "reservation"))


def test_a_controller_that_hangs_and_restarts(cluster, mete, users):
    user = users[1]
    mete.serve(PAYING + "limits: [{per: user, running_jobs: 1}]\n")
    first = cluster.submit(user=user, line="until [ -e on ]; do sleep 0.2; done")
    second = cluster.submit(user=user, line="sleep 1")
    mete.await_json("show", first, state="RUNNING", reason=None)
    mete.await_reason(second, "Limit")
    os.kill(cluster.pid("slurmctld"), signal.SIGSTOP)
    try:
        time.sleep(2)
        cycles = mete.cycles()
        mete.run("bank", "deposit", "spare", 5)
        assert sorted(mete.queue()) == [first, second] and mete.cycles() == cycles
    finally:
        os.kill(cluster.pid("slurmctld"), signal.SIGCONT)
    cluster.restart()
    assert cluster.is_gated(second)
    (cluster.work / "on").touch()
    mete.await_end(second)
    assert_charged_as_in_sacct(cluster, mete, user, [first, second])


def test_a_scheduler_behind_slurms_clock_charges_in_full_and_once(cluster, mete, users,
                                                                  clock_library):
    mete.env = dict(mete.env)
    Clock(mete, clock_library).jump(-5)
    mete.serve(PAYING)
    job = cluster.submit(user=users[2], line="sleep 2")
    shown = mete.await_end(job)
    ((start, elapsed, _),) = until(lambda: cluster.runs(job))
    assert (shown["start"], shown["runtime_s"]) == (start, elapsed)
    assert_charged_as_in_sacct(cluster, mete, users[2], [job])
