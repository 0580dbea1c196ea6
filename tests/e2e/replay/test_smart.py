"""Run-time prediction and the `smart` preset, in replay and live."""

import statistics

import pytest
from harness import mete, mete_json, shared_file
from live import FOUR_CORES
from replaying import busy_history, inputs, rows_of, schedule, starts, write

POOL = "nodes: [{names: box, cores: 16}]\n"
PREDICTING = ["extends: smart\n", "extends: easy\nscheduling: {estimates: predicted}\n"]
TARGET_TRACES = {"KTH-SP2-1996-2.1-cln": 100, "CTC-SP2-1996-3.1-cln": 338,
                 "HPC2N-2002-2.2-cln": 240, "SDSC-BLUE-2000-4.2-cln": 1152,
                 "LANL-CM5-1994-4.1-cln": 1024, "CEA-Curie-2011-2.1-cln": 80640}


@pytest.mark.parametrize("policy", PREDICTING)
def test_no_start_depends_on_a_run_time_that_is_not_yet_known(tmp_path, policy):
    jobs = rows_of(busy_history())
    before = schedule(*inputs(tmp_path, policy + POOL, busy_history()))
    assert [(row["state"], row["runtime"]) for row in before] == [
        ("COMPLETED", job["runtime"]) for job in jobs]

    now = 300 * 900
    for job, row in zip(jobs, before):
        if int(row["end"]) > now:
            job["runtime"] = job["time_limit"]
    text = "\n".join([",".join(jobs[0]), *(",".join(job.values()) for job in jobs)])
    after = schedule(*inputs(tmp_path, policy + POOL, text))
    assert starts(after) != starts(before)
    assert [min(start, now) for start in starts(after)] == [
        min(start, now) for start in starts(before)]


def test_short_jobs_do_not_starve_a_wide_one(tmp_path):
    stream = "".join(f"ada,{second},8,600,600\n" for second in range(0, 86400, 300))
    jobs = "user,submit,cpus,runtime,time_limit\nbob,1,16,7200,86400\n" + stream
    rows = schedule(*inputs(tmp_path, "extends: smart\n" + POOL, jobs))
    [start] = starts(row for row in rows if row["user"] == "bob")
    assert 3600 < start <= 6 * 3600 + 900


def test_shares_govern_even_when_every_job_is_overdue(tmp_path):
    policy = POOL + """extends: smart
priority: {weights: {fairshare: 10000}}
accounts: {big: {shares: 3, users: [ada]}, small: {shares: 1, users: [bob]}}
"""
    jobs = ("user,submit,cpus,runtime,time_limit\n" + "bob,0,2,1800,1800\n" * 1200
            + "ada,1,4,7200,14400\n" * 200)
    used = {"ada": 0, "bob": 0}
    for row in schedule(*inputs(tmp_path, policy, jobs)):
        if int(row["start"]) < 3 * 86400:
            used[row["user"]] += int(row["cpus"]) * int(row["runtime"])
    assert used["ada"] / used["bob"] == pytest.approx(3, rel=0.1)


def checking_estimates(tmp_path, *submits):
    jobs = "user,submit,cpus,runtime,time_limit\n" + "".join(
        f"ada,{second},16,100,1000\n" for second in submits)
    return "--check-estimates", "--cpus", 16, write(tmp_path, "jobs.csv", jobs)


def test_the_error_of_estimated_starts_is_measured(tmp_path):
    arguments = checking_estimates(tmp_path, 600, 610)
    by_limits = mete_json("simulate", "--policy", "easy", *arguments)["start_estimates"]
    assert by_limits == {"jobs": 1, "missing": 0, "median_wait_s": 90, "median_error_s": 900,
                         "mean_error_s": 900, "p95_error_s": 900, "late_fraction": 0,
                         "median_likely_error_s": 900, "range_coverage": 1, "median_range_s": 2580}
    assert "Median error of those" in mete("simulate", *arguments).stdout


@pytest.mark.parametrize("preset", ["smart", "fair", "easy", "conservative"])
def test_estimated_starts_go_by_past_runs_under_any_policy(tmp_path, preset):
    arguments = checking_estimates(tmp_path, 0, 200, 400, 600, 610)
    predicted = mete_json("simulate", "--policy", preset, *arguments)["start_estimates"]
    assert (predicted["jobs"], predicted["mean_error_s"]) == (1, 0)


@pytest.mark.parametrize("preset", ["smart", "easy"])
def test_asking_for_estimates_changes_no_start(tmp_path, preset):
    arguments = inputs(tmp_path, f"extends: {preset}\n" + POOL, busy_history())
    assert schedule("--check-estimates", *arguments) == schedule(*arguments)


@pytest.mark.slow
def test_smart_meets_its_target():
    easy = {(row["trace"], row["processors"]): row
            for row in rows_of(shared_file("replay/reference.tsv").read_text(), delimiter="\t")
            if row["policy"] == "easy"}
    gains = []
    for name, cpus in TARGET_TRACES.items():
        smart = mete_json("simulate", "--policy", "smart", "--cpus", cpus,
                          shared_file(f"data/swf/{name}.swf.gz"), timeout=900)
        base = easy[name, str(cpus)]
        assert smart["finished"] == int(base["jobs"]) and smart["preemptions"] == 0
        assert smart["max_wait_s"] <= 1.25 * int(base["max_wait"]), name
        gains.append(float(base["mean_bsld"]) / smart["mean_bounded_slowdown"])
    assert statistics.geometric_mean(gains) >= 2.5


def run_thrice(scheduler, *options):
    for _ in range(3):
        scheduler.wait(scheduler.submit(*options, "--wrap", "true"))


def test_a_hint_comes_from_the_users_like_jobs(scheduler):
    like = ("submit", "--hold", "-J", "fit9", "-t", 60, "--wrap", "true")
    assert scheduler.run(*like).stderr == ""
    run_thrice(scheduler, "-J", "fit1", "-t", 60)
    assert "your last 3 such jobs took at most " in scheduler.run(*like).stderr
    assert scheduler.json(*like)["hint"]["jobs"] == 3
    for options in (["--parsable"], ["--quiet"], ["-J", "other"], ["-c", 2], ["-t", 1]):
        assert scheduler.run(*like[:-2], *options, *like[-2:]).stderr == ""


def test_predictions_outlive_a_reload_and_a_crash(idle_scheduler):
    scheduler = idle_scheduler
    record = scheduler.folder / "record"
    scheduler.start(FOUR_CORES, "--record", record)
    alike = ("-J", "fit", "-c", 4, "-t", 600)
    run_thrice(scheduler, *alike)
    scheduler.sql("UPDATE lessons SET run_s = 1800")
    scheduler.kill()
    scheduler.restart("--record", record)
    scheduler.policy.write_text(FOUR_CORES + "scheduling: {estimates: predicted}\n")
    scheduler.run("reload")

    start = scheduler.await_state(scheduler.submit_gated(*alike), "RUNNING")["start"]
    waiting = scheduler.submit(*alike, "--wrap", "true")
    for _ in range(2):
        assert scheduler.json("why", waiting)["estimated_start"] == start + 1800
        scheduler.kill()
        scheduler.restart("--record", record)
    scheduler.open_gate()
    assert scheduler.wait(waiting) == 0
    scheduler.stop()
    assert scheduler.json("verify", record)["engines"] == 4
    steps = [line for line in record.read_text().splitlines() if '"event":"restore"' in line]
    assert sum('"predicted_s":1800' in step for step in steps) == 2


def test_stored_lessons_stay_few(scheduler):
    run_thrice(scheduler)
    scheduler.stop()
    for _ in range(9):
        scheduler.sql("INSERT INTO lessons SELECT * FROM lessons")
    run_thrice(scheduler.restart())
    assert scheduler.sql("SELECT count(*) FROM lessons WHERE limit_s != 0")[0][0] <= 16 + 3
    assert scheduler.json("submit", "--wrap", "true")["hint"]["jobs"] == 16


def test_a_database_from_before_prediction_opens(scheduler):
    job = scheduler.submit_gated()
    scheduler.await_state(job, "RUNNING")
    scheduler.stop()
    for kind, name in scheduler.sql("SELECT type, name FROM sqlite_master WHERE rowid >="
                                    " (SELECT rowid FROM sqlite_master WHERE name = 'lessons')"
                                    " AND name != 'sqlite_sequence'"):
        scheduler.sql(f"DROP {kind} IF EXISTS {name}")
    for column in ("predicted_s", "near_miss", "system_cpu_s", "imported", "generation",
                   "suspended_s", "suspended_at_s", "predicted_length", "is_scout"):
        scheduler.sql(f"ALTER TABLE runs DROP COLUMN {column}")
    scheduler.sql("ALTER TABLE jobs DROP COLUMN gres")
    scheduler.sql("ALTER TABLE usage DROP COLUMN is_sum")
    for column in ("boot_id", "uptime_us", "generation"):
        scheduler.sql(f"ALTER TABLE clock DROP COLUMN {column}")
    (scheduler.state / "witness").unlink()
    scheduler.sql("PRAGMA user_version = 1")
    scheduler.restart().open_gate()
    assert scheduler.wait(job) == 0
    assert scheduler.sql("SELECT state FROM lessons") == [("COMPLETED",)]
