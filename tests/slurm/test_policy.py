"""In control mode, the policy decides what Slurm runs."""

import time
import urllib.request

import pytest
from testbed import until

WHOLE = ("--nodes", 4, "--ntasks", 32)


def test_the_lighter_user_goes_first(cluster, mete, users):
    heavy, light, _ = users
    mete.serve("extends: fair\nfairshare: {every: 1s}\n")
    first = cluster.submit(*WHOLE, user=heavy)
    cluster.await_state(first, "RUNNING")
    earlier = cluster.submit(*WHOLE, user=heavy)
    later = cluster.submit(*WHOLE, user=light)
    mete.await_reason(later, "Resources")
    cluster.run("scancel", first)
    cluster.await_state(later, "RUNNING")
    assert cluster.is_gated(earlier)
    assert mete.await_reason(earlier, "Resources")["blocked_by"] == [later]


def test_a_short_job_backfills_and_a_long_one_does_not(cluster, mete, users):
    mete.serve("extends: easy\n")
    running = cluster.submit("-N", 3, "-n", 24, "-t", 30, user=users[0])
    wide = cluster.submit(*WHOLE, "-t", 30, user=users[1])
    long = cluster.submit("-t", 60, user=users[2])
    short = cluster.submit("-t", 10, user=users[2])
    cluster.await_state(short, "RUNNING")
    assert cluster.is_gated(wide) and cluster.is_gated(long)

    start = mete.await_json("show", running, state="RUNNING", reason=None)["start"]
    assert start == int(cluster.field(running, "StartTime"))
    assert mete.json("why", wide)["estimated_start"] == start + 1800
    estimate = time.strftime("%Y-%m-%dT%H:%M", time.gmtime(start + 1800))
    cluster.await_comment(wide, f"Resources; estimated start {estimate}")


def test_a_limit_holds_a_job_back_until_a_reload(cluster, mete, users):
    mete.serve("limits: [{name: few, per: user, cpus: 4}]\n")
    first, second = (cluster.submit("-n", 4, user=users[0]) for _ in range(2))
    other = cluster.submit("-n", 4, user=users[1])
    cluster.await_state(other, "RUNNING")
    assert mete.await_reason(second, "Limit")["blocked_by"] == [first]
    assert cluster.is_gated(second)
    mete.policy.write_text("partitions: {batch: {nodes: 'n[1-3]'}}\n")
    mete.run("reload")
    cluster.await_state(second, "RUNNING")


def test_reservations_of_the_policy_and_of_slurm(cluster, mete, users):
    guest, stranger, _ = users
    cluster.run(
        *("scontrol", "create", "reservation", "ReservationName=course", "Nodes=g1"),
        *("StartTime=now", "Duration=60", f"Users={guest}"),
    )
    mete.serve(
        "reservations: {talk: {start: 2020-01-01, nodes: 'n[1-3]', allow: {users: [%s]}}}" % guest
    )
    outside = cluster.submit("-t", 5, user=stranger)
    inside = cluster.submit("-t", 5, user=guest)
    named = cluster.submit("-t", 5, "--reservation", "course", user=guest)
    cluster.await_state(inside, "RUNNING")
    cluster.await_state(named, "RUNNING")
    assert cluster.field(inside, "NodeList").startswith("n")
    assert cluster.field(named, "NodeList") == "g1"
    mete.await_reason(outside, "Reservation")
    cluster.run("scancel", named)
    cluster.await_state(named, "CANCELLED")
    cluster.run("scontrol", "delete", "ReservationName=course")
    cluster.await_state(outside, "RUNNING")


def test_a_job_that_cannot_pay_is_cancelled_with_the_reason(cluster, mete, users):
    mete.serve(
        "partitions: {paid: {payment: prepaid}}\n"
        "accounts: {lab: {users: [%s], opening_balance: 10}}\n" % users[0]
    )
    dear = cluster.submit("-p", "paid", "-n", 8, "-t", 120, user=users[0])
    tasks = cluster.submit("-p", "paid", "-a", "1-3", "-n", 8, "-t", 120, user=users[0])
    cheap = cluster.submit("-p", "paid", "-n", 8, "-t", 60, user=users[0], line="sleep 2")
    shown = mete.await_end(dear, "CANCELLED")
    assert shown["reason"] == "Funds" and shown["charge"] == 0
    said = cluster.run("squeue", "-ht", "all", "-j", dear, "-O", "admin_comment:", user=users[0])
    assert "would cost 16 units" in said and cluster.state(dear) == "CANCELLED"
    assert mete.await_end(f"{tasks}_2", "CANCELLED")["reason"] == "Funds"

    charge = mete.await_end(cheap)["charge"]
    [(_, elapsed, cpus)] = until(lambda: cluster.runs(cheap))
    assert charge == pytest.approx(elapsed * cpus / 3600, abs=1e-6)
    funds = mete.json("bank", "balance", "lab")
    assert (funds["balance"], funds["held"]) == (pytest.approx(10 - charge), 0)


def test_an_urgent_job_evicts_one_that_then_runs_again(cluster, mete, users):
    cluster.run("sacctmgr", "-i", "add", "qos", "urgent")
    mete.serve("qos: {urgent: {preempts: [normal]}, normal: {grace: 30s}}\n")
    victim = cluster.submit(*WHOLE, user=users[0], line="echo >>runs; sleep 600")
    until((cluster.work / "runs").exists)
    urgent = cluster.submit("--qos", "urgent", user=users[1])
    cluster.await_state(urgent, "RUNNING")
    assert cluster.is_gated(victim)
    cluster.run("scancel", urgent)
    until(lambda: (cluster.work / "runs").read_text() == "\n\n")
    runs = mete.await_json("show", victim, state="RUNNING", reason=None)["runs"]
    assert [run["state"] for run in runs] == ["PREEMPTED", "RUNNING"]
    assert runs[0]["runtime_s"] == cluster.runs(victim)[0][1]


def test_the_dashboard_lists_slurms_jobs(cluster, mete, free_port):
    mete.serve("extends: fair\n", "--http", free_port)
    mete.await_reason(cluster.submit("--hold", "-J", "<b>sleeper"), "JobHeldUser")
    opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    with opener.open(f"http://127.0.0.1:{free_port}/") as page:
        assert ">Held<" in page.read().decode()


def test_a_kept_booking_that_names_no_nodes_outlasts_a_crash(cluster, mete, users):
    record = mete.folder / "record"
    mete.serve("extends: easy\npriority: {weights: {size: 100000}}\n"
               "scheduling: {bookings: all, keep_bookings: true}\n", "--record", record)
    running = cluster.submit("-N", 4, "--exclusive", "-t", 30, user=users[0])
    start = mete.await_json("show", running, state="RUNNING", reason=None)["start"]
    narrow = cluster.submit("-N", 2, "--exclusive", "-t", 30, user=users[1])
    mete.await_json("show", narrow, booked_start=start + 1800)
    mete.kill()
    assert mete.sql("SELECT booking FROM job_memories WHERE booked_s") == [("",)]

    wide = cluster.submit("-N", 4, "--exclusive", "-t", 30, user=users[2])
    mete.serve(None)
    mete.await_json("show", wide, booked_start=start + 3600)
    assert mete.show(narrow)["booked_start"] == start + 1800
    mete.run("verify", record)
