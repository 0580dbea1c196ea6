"""`mete tune`."""

import pytest
from harness import mete, mete_json
from replaying import busy_history, schedule, write

AGE = "--vary=priority.weights.age=0..100000"
BACKFILL = "--vary=scheduling.backfill=none,priority,shortest_first"
HALF_LIFE = "--vary=fairshare.half_life=1h..30d"


@pytest.fixture
def jobs(tmp_path):
    return write(tmp_path, "jobs.csv", busy_history(300))


def tune(jobs, *arguments, **options):
    return mete_json("tune", "--cpus", 16, *arguments, jobs, **options)


def figures(result, key):
    return [trial["figures"][key] for trial in result["trials"]]


def test_the_written_policy_gives_the_figures_of_both_parts(jobs, tmp_path):
    out = tmp_path / "tuned.yaml"
    result = tune(jobs, "--policy", "fcfs", BACKFILL, "--fit", "60%", "-o", out)
    fit, test = result["fit"], result["test"]
    assert (fit["jobs"], test["jobs"], len(result["trials"])) == (180, 120, 3)
    assert result["values"]["scheduling.backfill"] != "none"
    assert fit["after"]["mean_bounded_slowdown"] == min(figures(result, "mean_bounded_slowdown"))
    earlier = "".join(jobs.read_text().splitlines(True)[:181])
    summary = mete_json("simulate", "--policy", out, "--cpus", 16, "-", input=earlier)
    assert summary["mean_wait_s"] == pytest.approx(fit["after"]["mean_wait_s"])
    later = schedule("--policy", out, "--cpus", 16, jobs)[180:]
    waits = [int(row["start"]) - int(row["submit"]) for row in later]
    assert max(waits) == test["after"]["max_wait_s"]
    mete("check", out)


def test_the_later_part_has_no_say(jobs, tmp_path):
    lines = jobs.read_text().splitlines(True)
    other = write(tmp_path, "other.csv", "".join(lines[:211]) + lines[-1] * 90)
    first, second = (tune(each, AGE, HALF_LIFE, "--trials", 12) for each in (jobs, other))
    assert first["trials"] == second["trials"] and first["test"] != second["test"]


def test_a_search_keeps_its_budget_and_ignores_the_number_of_workers(jobs):
    results = [tune(jobs, AGE, HALF_LIFE, BACKFILL, "--trials", 25, "-j", n) for n in (1, 5)]
    assert results[0] == results[1]
    assert len({str(trial["values"]) for trial in results[0]["trials"]}) == 25


def test_a_requirement_rules_out_the_otherwise_best(jobs):
    free = tune(jobs, AGE, BACKFILL)
    bound_s = int(free["fit"]["after"]["p95_wait_s"])
    bound = tune(jobs, AGE, BACKFILL, "--require", f"p95_wait < {bound_s}s")
    allowed = [trial["figures"]["mean_bounded_slowdown"] for trial in free["trials"]
               if trial["figures"]["p95_wait_s"] < bound_s]
    assert bound["values"] != free["values"]
    assert bound["fit"]["after"]["mean_bounded_slowdown"] == min(allowed)


def test_a_goal_may_be_high(jobs):
    result = tune(jobs, "--policy", "fcfs", BACKFILL, "--goal", "fairness")
    assert result["fit"]["after"]["fairness"] == max(figures(result, "fairness"))


def test_refusing_jobs_does_not_pay(jobs):
    result = tune(jobs, "--vary", "limits=[{per: job, cpus: 2}],[{per: job, cpus: 16}]")
    assert [trial["met"] for trial in result["trials"]] == [False, True]
    assert result["values"] == {}


def test_nothing_is_written_if_the_requirements_cannot_be_met(jobs, tmp_path):
    done = mete("tune", "--cpus", 16, BACKFILL, "--require", "utilization>=101%",
                "-o", tmp_path / "out.yaml", jobs, status=1)
    assert "no trial meets" in done.stderr and "later part" in done.stdout
    assert not (tmp_path / "out.yaml").exists()


@pytest.mark.parametrize("knob, values", [
    ("scheduling.bookings=1..4,all", ["1", "2", "3", "4", "all"]),
    ("priority.weights.age=0..160", [str(10 * n) for n in range(17)]),
    ("fairshare.half_life=1d..17d", [f"{n}d" for n in range(1, 18)]),
    ("priority.weights.size=0.1..1.7", [f"{n / 10:g}" for n in range(1, 18)]),
    ("priority.weights.age=1..65536",
     "1 2 4 8 16 32 64 130 260 510 1000 2000 4100 8200 16000 33000 65536".split()),
])
def test_a_range_stands_for_round_values(knob, values):
    result = tune("-", "--vary", knob, input=busy_history(4))
    assert [trial["values"][knob.split("=")[0]] for trial in result["trials"]] == values


@pytest.mark.parametrize("arguments, status, message", [
    ([], 2, "name a key"),
    (["--vary", "priority.max_age"], 2, "KEY=LOW..HIGH"),
    (["--vary", "priority.max_age=9d..1d"], 2, "KEY=LOW..HIGH"),
    (["--vary", "priority.max_age=1d,,2d"], 2, "KEY=A,B,C"),
    (["--vary", "priority.wieghts.age=1,2"], 1, "weights"),
    ([AGE, AGE], 2, "named twice"),
    ([AGE, "--goal", "joy"], 2, "`joy` is not one of slowdown"),
    ([AGE, "--require", "max_wait"], 2, "max_wait<=3d"),
    ([AGE, "--require", "max_wait<=soon"], 2, "`soon` is no bound"),
    ([AGE, "--fit", "1"], 2, "--fit"),
])
def test_mistakes_are_named(jobs, arguments, status, message):
    assert message in mete("tune", "--cpus", 16, *arguments, jobs, status=status).stderr


def test_a_goal_of_shares_turns_fair_share_on_and_no_other_turns_it_off_unnoticed(tmp_path):
    site = write(tmp_path, "site.yaml", """
priority: {weights: {fairshare: 1000}}
fairshare: {half_life: 2h}
accounts: {a: {shares: 3, users: ada}, b: {users: bob}}
""")
    jobs = "user,submit,cpus,runtime\n" + "".join(
        f"{user},{day * 86400},1,{runtime}\n"
        for day in range(10) for user, runtime in [("bob", 300)] * 20 + [("ada", 600)] * 20)
    arguments = ["tune", "--policy", site, "--cpus", 1, "--vary",
                 "priority.weights.fairshare=0,1000", "-"]
    result = mete_json(*arguments, "--set", "priority.weights.fairshare=0", "--goal", "shares",
                       input=jobs)
    assert result["values"] == {"priority.weights.fairshare": "1000"}
    assert result["test"]["after"]["share_gap"] < 0.2 < result["test"]["before"]["share_gap"]
    done = mete(*arguments, "--goal", "wait", "-o", tmp_path / "tuned.yaml", input=jobs)
    assert "fair-share is off" in done.stderr
    assert "fair-share is off" in (tmp_path / "tuned.yaml").read_text()
