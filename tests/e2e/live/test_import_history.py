"""`mete import-history`."""

import time

import pytest
from live import FOUR_CORES

POLICY = (
    FOUR_CORES
    + "fairshare: {half_life: 0}\n"
    + "partitions: {main: {payment: postpaid, rates: {cpu: 2}}}\n"
)


def write_history(scheduler, count=2):
    start = int(time.time()) - 5000
    rows = [f"{i + 1},{'ada' if i else 'bob'},{start + i},{start + i},100,3" for i in range(count)]
    rows.append(f"0,eve,{start},{start},9000,1")
    path = scheduler.work / "past.csv"
    path.write_text("\n".join(["id,user,submit,start,runtime,cpus", *rows]))
    return path


def usage(scheduler):
    return {row["user"]: row["usage"] for row in scheduler.json("shares") if row["usage"]}


def test_usage_and_history_are_seeded_once_and_nothing_is_charged(idle_scheduler):
    scheduler = idle_scheduler.start(POLICY)
    past = write_history(scheduler, 1200)
    totals = scheduler.json("import-history", past)
    assert totals == {"imported": 1200, "already_known": 0, "skipped": 1}
    assert scheduler.json("import-history", past)["already_known"] == 1200
    scheduler.stop()
    assert usage(scheduler.restart()) == pytest.approx({"bob": 600, "ada": 1199 * 600})
    assert scheduler.sql("SELECT count(*) FROM ledger_entries") == [(0,)]
    assert scheduler.json("bank", "audit")["ok"]

    job = scheduler.submit("--wrap", "true")
    assert (job, scheduler.wait(job)) == (1, 0)
    history = scheduler.json("history")
    assert len(history) == 1201 and history[-1]["id"] == job
    first = scheduler.show(history[0]["id"])
    assert (first["user"], first["runtime_s"], first["charge"]) == ("bob", 100, 0)


def test_it_works_before_the_first_start(idle_scheduler):
    idle_scheduler.policy.write_text(POLICY)
    past = write_history(idle_scheduler)
    idle_scheduler.run("import-history", "--policy", idle_scheduler.policy, past)
    assert usage(idle_scheduler.start(POLICY)) == pytest.approx({"ada": 600, "bob": 600})


def test_it_is_for_operators(scheduler, users):
    past = write_history(scheduler)
    assert "operator" in scheduler.refusal("import-history", past, user=users[0])
