"""Whole policies on PBS, with every charge checked against PBS's own log."""

import os
import random
import time

import pytest
from harness import ROOT
from managed import until

PAYING = "partitions: {workq: {payment: postpaid, rates: {cpu: 3600}}}\n"
NODES = "nodes: [{names: 'n[1-3]', cores: 4, memory: 4G}]\n"


def assert_charged_as_logged(cluster, mete, jobs, per_cpu_hour=3600, cpus=None):
    for job in jobs:
        charge = mete.await_end(job)["charge"]
        entry = cluster.logged()[job]
        hours, minutes, seconds = map(int, entry["resources_used.walltime"].split(":"))
        held = cpus or int(entry["Resource_List.ncpus"])
        cpu_hours = held * (hours + minutes / 60 + seconds / 3600)
        assert charge == pytest.approx(cpu_hours * per_cpu_hour, abs=1e-6), entry
        assert entry["run_count"] == "1" and len(mete.show(job)["runs"]) == 1


def test_the_condo_refuses_a_job_that_cannot_pay(cluster, mete):
    shrunk = ", ".join(f"{name}: {{nodes: 'n[1-3]'}}"
                       for name in ("general", "fast", "express", "testing"))
    mete.serve(f"extends: {ROOT}/examples/condo.yaml\n{NODES}partitions: {{{shrunk}}}\n")
    guest = cluster.submit("-q", "fast", user="zoe")
    paid = cluster.submit("-q", "fast", "-l", "select=2:ncpus=2", line="sleep 3")
    free = cluster.submit("-q", "general", user="zoe", line="sleep 2")
    assert mete.await_end(guest, "CANCELLED")["reason"] == "Funds"
    assert "would cost 48 units" in cluster.show(guest)["comment"]
    assert_charged_as_logged(cluster, mete, [paid, free], per_cpu_hour=1)
    balance = mete.json("bank", "balance", "genomics")["balance"]
    assert balance == pytest.approx(52560 - mete.show(paid)["charge"]) and balance < 52560


def test_the_capability_machine_keeps_its_nightly_reservation(cluster, mete):
    begins, ends = (time.strftime("%H:%M", time.gmtime(time.time() + s)) for s in (1800, 9000))
    mete.serve(f"""extends: {ROOT}/examples/capability.yaml\ntimezone: UTC\n{NODES}reservations:
        forecast: {{days: [mon, tue, wed, thu, fri, sat, sun], from: "{begins}", until: "{ends}",
                   start: 2020-01-01, end: 2099-01-01, cpus: 12}}""")
    long = cluster.submit("-q", "batch", "-l", "walltime=1:00:00")
    short = cluster.submit("-q", "batch", "-l", "walltime=10:00", line="sleep 2")
    forecast = cluster.submit("-q", "batch", "-l", "walltime=1:00:00,qos=forecast", user="wes",
                              line="sleep 2")
    copy = cluster.submit("-q", "batch", "-l", "select=ncpus=0,walltime=1:00:00", line="true")
    assert_charged_as_logged(cluster, mete, [short, forecast], per_cpu_hour=1, cpus=4)
    assert (mete.await_end(copy)["partition"], mete.show(short)["partition"]) == ("dmover", "small")
    cluster.await_comment(long, "mete: Reservation")
    assert cluster.show(long)["job_state"] == "Q"


def test_kills_at_random_lose_and_double_nothing(cluster, mete):
    """METE_KILLS sets how many there are."""
    dice = random.Random(1)
    mete.serve(PAYING)
    jobs = []
    for _ in range(int(os.environ.get("METE_KILLS", 20))):
        jobs.append(cluster.submit("-l", f"select={dice.randint(1, 2)}:ncpus={dice.randint(1, 2)}",
                                   user=dice.choice(["ada", "bob"]),
                                   line=f"sleep {dice.randint(0, 3)}"))
        time.sleep(dice.uniform(0, 1))
        mete.kill()
        mete.serve(None)
    assert_charged_as_logged(cluster, mete, jobs)
    assert mete.json("bank", "audit")["runs"] == len(jobs)


def test_nothing_starts_without_mete_until_the_way_back(cluster, mete):
    for options in ["--on-failure", "open"], ["--mode", "advise"]:
        assert "--backend pbs" in mete.refusal("serve", "--backend", "pbs", *options, status=2)
    mete.serve(PAYING)
    cluster.run("qmgr", "-c", "set server scheduling = True")
    until(lambda: not cluster.schedules())
    mete.stop()
    job = cluster.submit("-l", "select=2:ncpus=3", line="sleep 2")
    assert not cluster.schedules() and cluster.show(job)["job_state"] == "Q"
    cluster.run("qmgr", "-c", "set server scheduling = True")
    until(lambda: cluster.show(job)["job_state"] == "F")

    mete.serve(PAYING + "limits: [{per: job, cpus: 6}]\n", mode="observe")
    watched = cluster.submit(line="sleep 2")
    mete.await_reason(held := cluster.submit("-h", "-l", "select=7"), "WouldRefuse")
    assert_charged_as_logged(cluster, mete, [job, watched])
    assert cluster.schedules() and "comment" not in cluster.show(held)
