"""`mete import-history`."""

import time

import pytest
from converting import pick
from harness import mete_json
from live import FOUR_CORES
from replaying import rows_of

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


def test_what_a_run_used_is_kept_and_its_length_is_learned(scheduler):
    start = int(time.time()) - 5000
    measures = {"node_list": "n[1-2]", "reason": "Priority", "billing": "7.5", "cpu_time_s": "0",
                "peak_memory_mib": "1.5", "energy_j": "9", "gpu_util": "0.25", "exit_code": "3"}
    rows = [f"{i},ada,{start - i},{start - i},100,1," + ",".join(measures.values())
            for i in range(1, 21)]
    rows.append(f"21,bob,{start},{start},100,1" + "," * len(measures))
    header = "id,user,submit,start,runtime,cpus," + ",".join(measures)
    (scheduler.work / "past.csv").write_text("\n".join([header, *rows]))
    for _ in range(2):
        scheduler.run("import-history", "past.csv")
    kept = pick(rows_of(scheduler.run("convert").stdout), *measures)
    assert kept == [tuple(measures.values())] * 20 + [("",) * len(measures)]
    learned = scheduler.sql("SELECT end_s FROM lessons"
                            " WHERE user = 'ada' AND limit_s != 0 ORDER BY rowid")
    assert learned == [(start - i + 100,) for i in range(16, 0, -1)]


def test_a_replay_counts_the_usage_of_imported_jobs_that_it_refuses(idle_scheduler):
    scheduler = idle_scheduler.start(FOUR_CORES)
    start = int(time.time()) - 5000
    jobs = [("ada", 0, 1000, 64), ("eve", 1100, 500, 4), ("ada", 1200, 9, 4), ("bob", 1201, 9, 4)]
    (scheduler.work / "past.csv").write_text("user,submit,runtime,cpus\n" + "".join(
        f"{user},{start + at},{runtime},{cpus}\n" for user, at, runtime, cpus in jobs))
    scheduler.run("import-history", "past.csv")
    rows = rows_of(scheduler.run("simulate", "--policy", "fair", "--schedule", "-").stdout)
    assert rows[0]["state"] == "REFUSED" and int(rows[3]["start"]) < int(rows[2]["start"])


def test_statistics_of_its_own_history_count_near_misses(scheduler):
    scheduler.wait(scheduler.submit("--wrap", "exit 3"))
    assert scheduler.json("stats")["near_misses"] == 0
    assert pick(rows_of(scheduler.run("convert").stdout), "exit_code", "billing") == [("3", "1")]
    marked = "user,runtime,cpus,from_mete,is_near_miss\nada,5,1,yes,yes\nada,5,1,yes,\n"
    (scheduler.work / "own.csv").write_text(marked)
    assert mete_json("stats", scheduler.work / "own.csv")["near_misses"] == 1
