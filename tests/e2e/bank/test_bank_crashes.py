"""The ledger under SIGKILL at random moments."""

import itertools
import random
import threading
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

import pytest
from live import eventually

POLICY = """
nodes: [{names: box, cores: 4, memory: 8G}]
partitions: {main: {payment: prepaid, rates: {cpu: 3600}, default_time: 10m}}
accounts: {lab: {users: "*", opening_balance: 100000}}
"""


def keep_depositing(scheduler, name, done):
    """Deposit one unit under each of a series of keys. Returns whether each was acknowledged."""
    acknowledged = {}
    for number in itertools.count():
        if done.is_set():
            return acknowledged
        key = f"{name}{number}"
        answer = scheduler.run("bank", "deposit", "lab", 1, "--id", key, status=None)
        if "no scheduler is running" not in answer.stderr:
            acknowledged[key] = answer.returncode == 0


@pytest.mark.parametrize("kill_count", [15, pytest.param(200, marks=pytest.mark.slow)])
def test_nothing_acknowledged_is_lost_and_nothing_counts_twice(idle_scheduler, kill_count):
    scheduler = idle_scheduler.start(POLICY)
    chance = random.Random(kill_count)
    done = threading.Event()
    jobs = []
    with ThreadPoolExecutor() as pool:
        depositors = [pool.submit(keep_depositing, scheduler, name, done) for name in "ab"]
        try:
            for _ in range(kill_count):
                for _ in range(3):
                    jobs.append(scheduler.submit("--wrap", f"sleep {chance.uniform(0, 0.3):.3f}"))
                time.sleep(chance.uniform(0, 0.2))
                scheduler.kill()
                scheduler.restart()
        finally:
            done.set()
    attempts = {key: taken for each in depositors for key, taken in each.result().items()}
    eventually(lambda: not scheduler.json("queue"))

    entries = scheduler.json("bank", "statement", "lab")["entries"]
    keys = Counter(entry["key"] for entry in entries if entry["kind"] == "deposit")
    assert set(keys.values()) == {1}
    assert {key for key, taken in attempts.items() if taken} <= set(keys) <= set(attempts)
    charges = [entry for entry in entries if entry["kind"] == "charge"]
    assert sorted(entry["job"] for entry in charges) == jobs

    for key, taken in attempts.items():
        if not taken:
            scheduler.run("bank", "deposit", "lab", 1, "--id", key)
    runs = [scheduler.show(job) for job in jobs]
    assert {run["state"] for run in runs} == {"COMPLETED"}
    used = sum(run["end"] - run["start"] for run in runs)
    funds = scheduler.json("bank", "balance", "lab")
    assert (funds["balance"], funds["held"]) == (100000 + len(attempts) - used, 0)
    assert scheduler.json("bank", "audit")["runs"] == len(jobs)


def test_a_job_that_ends_while_the_scheduler_is_away_is_charged_once(idle_scheduler):
    scheduler = idle_scheduler.start(POLICY)
    job = scheduler.submit_gated(then="sleep 1.1; touch ended; exit 3")
    scheduler.await_state(job, "RUNNING")
    scheduler.kill()
    scheduler.open_gate()
    eventually((scheduler.work / "ended").exists)
    scheduler.restart()
    assert scheduler.wait(job) == 3
    scheduler.kill()
    scheduler.restart()
    run = scheduler.show(job)
    entries = scheduler.json("bank", "statement", "lab")["entries"]
    assert [entry["units"] for entry in entries] == [100000, run["start"] - run["end"]]
    scheduler.run("bank", "audit")
