"""`mete model fit` and `mete model generate`."""

import json
import random
import sys
from collections import Counter

import pytest

from harness import ROOT, mete, mete_json, shared_file
from replaying import instant, rows_of, write

sys.path.append(str(ROOT / "studies"))
from likeness import Jobs  # noqa: E402

HOUR, DAY = 3600, 86400
MONDAY = instant("2026-01-05T00:00:00Z")
HEADER = "user,submit,runtime,time_limit,cpus\n"
VERSION_1 = ROOT / "tests/models/version-1.model"


def fit(folder, jobs, *options):
    model = folder / "site.model"
    mete("model", "fit", write(folder, "jobs.csv", jobs), "-o", model, *options)
    return model


def generate(model, days, seed=1, *options, **more):
    return mete("model", "generate", model, "--days", days, "--seed", seed, *options, **more).stdout


def lines(jobs):
    return HEADER + "".join(",".join(map(str, job)) + "\n" for job in jobs)


def office_history(limit_of=lambda dice, runtime: dice.choice([HOUR, 8 * HOUR, 2 * DAY])):
    """Twenty weeks of office hours, with heavy tails and one flurry of tiny jobs."""
    dice, jobs = random.Random(3), []
    for day in (day for day in range(140) if day % 7 < 5):
        for _ in range(12):
            user, now = dice.randrange(9), MONDAY + day * DAY + dice.randrange(9 * HOUR, 16 * HOUR)
            for step in range(dice.choice([1, 1, 5])):
                runtime = 1 + int(dice.lognormvariate(7, 1.8)) % DAY
                limit = limit_of(dice, runtime)
                jobs.append((f"u{user}", now + 9 * step, min(runtime, limit), limit, 2**user))
    jobs += [("flurry", MONDAY + 10 * HOUR + n, 20, limit_of(dice, 20), 1) for n in range(900)]
    return lines(jobs)


def assert_alike(source, generated, days):
    source, generated = Jobs(source), Jobs(generated)
    assert generated.cpu_s / (days * DAY) == pytest.approx(source.cpu_s / source.span_s, rel=0.05)
    assert max(source.distances(generated)) <= 0.07


@pytest.mark.parametrize("days", [7, 30, 400])
def test_workloads_match_their_source_at_any_length(tmp_path, days):
    history = office_history()
    model = fit(tmp_path, history)
    for seed in range(3):
        generated = generate(model, days, seed)
        assert_alike(history, generated, days)
        submissions = [int(row["submit"]) for row in rows_of(generated)]
        assert submissions == sorted(submissions)
        assert 0 <= submissions[0] and (days - 4) * DAY < submissions[-1] < days * DAY


def test_an_accuracy_that_all_jobs_share_survives(tmp_path):
    history = office_history(lambda dice, runtime: 2 * runtime)
    assert_alike(history, generate(fit(tmp_path, history), 30), 30)


@pytest.mark.slow
@pytest.mark.parametrize("name", ["swf/KTH-SP2-1996-2.1-cln.swf.gz", "csv/alcf-mira.csv.gz"])
def test_real_histories_are_matched(tmp_path, name):
    mete("model", "fit", shared_file(f"data/{name}"), "-o", tmp_path / "model")
    history = mete("convert", shared_file(f"data/{name}")).stdout
    assert_alike(history, generate(tmp_path / "model", 60), 60)


def test_a_seed_fixes_the_bytes_and_no_seed_repeats_the_history(tmp_path):
    history = office_history()
    model = fit(tmp_path, history)
    options = "--from", "2026-01-05"
    first = generate(model, 140, 1, *options)
    assert first == generate(model, 140, 1, *options)

    def jobs(text):
        rows = (row for row in rows_of(text) if row["user"] != "flurry")
        return {(row["user"], row["submit"], row["runtime"]) for row in rows}

    for other in history, generate(model, 140, 2, *options):
        assert len(jobs(first) & jobs(other)) < 10


def test_other_commands_read_the_workload():
    generated = generate(VERSION_1, 14)
    count = len(rows_of(generated))
    assert mete_json("stats", "-", input=generated)["jobs"] == count
    for options in (), ("--feedback",):
        summary = mete_json("simulate", "--cpus", 64, *options, "-", input=generated)
        assert (summary["finished"], summary["skipped"]) == (count, 0)


def test_daily_and_weekly_cycles_follow_the_local_clock(tmp_path):
    model = fit(tmp_path, office_history())
    generated = generate(model, 70, 1, "--from", "2027-06-07", env={"TZ": "Etc/GMT-9"})
    local = [int(row["submit"]) + 9 * HOUR - MONDAY for row in rows_of(generated)]
    at_work = [time for time in local if time // DAY % 7 < 5 and 9 <= time % DAY // HOUR < 17]
    assert len(at_work) > 0.95 * len(local)


def gaps_after(rows, user):
    """From each of the user's jobs to the next: since its submission, and since its end."""
    own = [(int(row["submit"]), int(row["runtime"])) for row in rows if row["user"] == user]
    return [(b[0] - a[0], b[0] - a[0] - a[1]) for a, b in zip(own, own[1:])]


def test_bursts_think_times_and_chains_belong_to_their_users(tmp_path):
    jobs = []
    for morning in range(MONDAY + 9 * HOUR, MONDAY + 200 * DAY, 5 * DAY):
        jobs += [("burst", morning + 4 * step, HOUR, DAY, 1) for step in range(10)]
        jobs += [("thinker", morning + 700 * step, 100, 120, 2) for step in range(5)]
    for morning in range(MONDAY + 9 * HOUR, MONDAY + 200 * DAY, 20 * DAY):
        jobs += [("chain", morning + 36060 * step, 36000, 36000, 8) for step in range(6)]
    path = write(tmp_path, "jobs.csv", lines(jobs))
    described = mete_json("model", "fit", path, "-o", tmp_path / "m")
    users = {user["user"]: user for user in described["users"]}
    assert (users["burst"]["jobs_per_batch"], users["burst"]["accuracy"]) == (10, "understayer")
    assert (users["thinker"]["think_s"], users["thinker"]["accuracy"]) == (600, "normal")
    assert (users["chain"]["chained_jobs"], users["chain"]["accuracy"]) == (60, "overstayer")

    rows = rows_of(generate(tmp_path / "m", 700))
    habits = ("burst", 0, 3, 5), ("thinker", 1, 450, 750), ("chain", 1, 45, 75)
    for user, since_end, low, high in habits:
        gaps = [gap[since_end] for gap in gaps_after(rows, user)]
        assert sum(low <= gap <= high for gap in gaps) > 0.5 * len(gaps), user


def test_growth_brings_new_users():
    plain, grown = (rows_of(generate(VERSION_1, 56, 1, "--growth", n)) for n in (1, 2))
    assert len(grown) == pytest.approx(2 * len(plain), abs=1)
    assert {row["user"] for row in grown} == {"ada", "bob", "ada+1", "bob+1"}


def test_requests_and_odd_names_are_kept(tmp_path):
    jobs = "user,submit,start,runtime,cpus,gpus,memory,nodes,account,partition,qos,state\n"
    jobs += '"=a,""é",0,0,60,4,2,8G,1,lab,gpu,debt,FAILED\n'
    policy = write(tmp_path, "p.yaml", "qos: {debt: {auto: {balance: negative}}}")
    (row,) = rows_of(generate(fit(tmp_path, jobs, "--policy", policy), 1))
    wanted = dict(user="'=a,\"é", cpus="4", gpus="2", memory="8192", nodes="1", account="lab")
    wanted.update(partition="gpu", qos="", state="FAILED", time_limit="", start="")
    assert {key: row[key] for key in wanted} == wanted


def test_jobs_that_took_no_time_are_not_learnt(tmp_path):
    model = fit(tmp_path, "user,submit,start,runtime,cpus\nada,0,0,0,1\nbob,5,5,7,1\n")
    assert {row["user"] for row in rows_of(generate(model, 7))} == {"bob"}


def test_a_model_of_version_1_is_still_read():
    rows = rows_of(generate(VERSION_1, 28))
    assert Counter((row["user"], row["cpus"]) for row in rows) == {
        ("ada", "2"): pytest.approx(60, abs=2),
        ("bob", "16"): pytest.approx(20, abs=2),
    }
    assert {row["runtime"] for row in rows if row["user"] == "bob"} == {"28800"}


def changed(path, value):
    model = place = json.loads(VERSION_1.read_text())
    for step in path[:-1]:
        place = place[step]
    place[path[-1]] = value
    return json.dumps(model)


ROUTINE = "users", 0, "routines", 0


@pytest.mark.parametrize(
    "text, complaint",
    [
        ("", "bad.model:1: this is not a model, or it is damaged"),
        (VERSION_1.read_text()[:400], "bad.model:2: this is not a model, or it is damaged"),
        ("[]", "this is not a model"),
        (changed(["version"], 2), "format version 2, and this mete reads up to 1"),
        (changed(["version"], "1"), "`version` must be"),
        (changed(["span_s"], 0), "`span_s` must be"),
        (changed(["users"], []), "`users` must be"),
        (changed(["users", 1, "week"], [0] * 168), "user 2: `week` must"),
        (changed(["users", 0, "gap_s"], [1] * 9), "`gap_s` must"),
        (changed([*ROUTINE, "cpus"], -1), "user 1: routine 1: `cpus` must"),
        (changed([*ROUTINE, "cpsu"], 1), "`cpsu` is unknown"),
        (changed([*ROUTINE, "together"], 9999), "`together` must"),
        (changed([*ROUTINE, "bands", 0], [1, 5, 5]), "`bands: spread` must"),
        (changed([*ROUTINE, "bands", 0], [2**31 - 1, 5, 0]), "too many"),
    ],
    ids=lambda value: value[:24],
)
def test_a_bad_model_is_refused(tmp_path, text, complaint):
    done = mete("model", "generate", write(tmp_path, "bad.model", text), status=1)
    assert complaint in done.stderr and not done.stdout


def test_a_failed_fit_keeps_the_old_model(tmp_path):
    model = write(tmp_path, "site.model", "old")
    jobs = write(tmp_path, "jobs.csv", HEADER + "ada,0,,60,1\n")
    assert "nothing to learn" in mete("model", "fit", jobs, "-o", model, status=1).stderr
    assert "is an input" in mete("model", "fit", jobs, "-o", jobs, status=2).stderr
    assert model.read_text() == "old"


@pytest.mark.parametrize(
    "option", [("--days", 0), ("--seed", -1), ("--growth", "x"), ("--from", "soon")]
)
def test_a_bad_option_is_named(option):
    assert option[0] in mete("model", "generate", VERSION_1, *option, status=2).stderr


def test_a_workload_too_short_to_match_says_so(tmp_path):
    model = fit(tmp_path, HEADER + f"ada,0,60,90,1\nada,{90 * DAY},60,90,1\n")
    assert "cannot match" in mete("model", "generate", model, "--days", 1).stderr
