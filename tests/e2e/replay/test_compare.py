"""`mete compare`."""

import math
import statistics

import pytest
from harness import mete, mete_json, shared_file
from replaying import busy_history, schedule, write

# On four CPUs, `fcfs` keeps cy behind bob, and `easy` lets cy pass. In fact all waited 50 s.
SMALL = """id,user,account,submit,start,cpus,runtime,time_limit
1,ada,a,0,50,3,100,100
2,bob,b,10,60,4,100,100
3,cy,b,20,70,1,50,50
"""
BOTH = ["--policy", "fcfs", "--policy", "easy"]


def compare(jobs, *arguments):
    return mete_json("compare", *arguments, "-", input=jobs)


def by_name(result, kind):
    return {group["name"]: group for group in result["by"][kind]}


def figure(holder, key):
    return [policy[key] for policy in holder["policies"]]


def test_a_small_history_worked_by_hand():
    result = compare(SMALL, *BOTH, "--cpus", 4)
    assert figure(result, "name") == ["fcfs", "easy"]
    assert figure(result, "mean_wait_s") == [90, 30]
    assert figure(result, "median_wait_s") == [90, 0]
    assert figure(result, "utilization") == [0.75, 0.9375]
    parts = [1, 100 / 190, 50 / 230]
    jain = sum(parts) ** 2 / (3 * sum(part * part for part in parts))
    assert result["policies"][0]["fairness"] == pytest.approx(jain)
    assert result["recorded"]["mean_wait_s"] == 50 and "charge" not in result["recorded"]
    assert result["fidelity"] == {
        "jobs": 3, "recorded_mean_wait_s": 50, "replayed_mean_wait_s": 90,
        "mean_error_s": pytest.approx(220 / 3), "median_error_s": 50, "p95_error_s": 130}
    assert figure(by_name(result, "account")["b"], "mean_wait_s") == [135, 45]
    assert [(size["name"], size["jobs"]) for size in result["by"]["size"]] == [("1", 1), ("2-4", 2)]
    users = {name: user["policies"][1]["change"]["mean_wait_s"]
             for name, user in by_name(result, "user").items()}
    assert users["bob"]["verdict"] == "same"
    assert users["cy"] == {"difference": -180, "low": None, "high": None, "verdict": "unclear"}


def test_each_policy_has_the_figures_of_simulate_whatever_the_workers(tmp_path):
    jobs = write(tmp_path, "jobs.csv", busy_history())
    common = ["--cpus", 16, "--load", 1.1, "--accuracy", 0.8, jobs]
    names = ["easy", "conservative", "fair"]
    results = [mete_json("compare", *(f"--policy={name}" for name in names), "-j", count, *common)
               for count in (1, 2, 7)]
    assert results[0] == results[1] == results[2]
    for name, policy in zip(names, results[0]["policies"]):
        assert mete_json("simulate", "--policy", name, *common).items() <= policy.items()
    for groups in [*results[0]["by"].values(), results[0]["periods"]]:
        assert sum(group["jobs"] for group in groups) == results[0]["jobs"]


def test_with_periods_of_equal_size_the_interval_is_the_paired_t_interval():
    jobs = "submit,cpus,runtime,time_limit\n" + "".join(
        f"{day * 86400},{cpus},{runtime},{runtime}\n"
        for day in range(5) for cpus, runtime in [(3, 900 + 100 * day), (4, 100), (1, 50)])
    result = compare(jobs, *BOTH, "--cpus", 4, "--period", "1d")
    waits = [figure(period, "mean_wait_s") for period in result["periods"]]
    gains = [after - before for before, after in waits]
    change = result["policies"][1]["change"]["mean_wait_s"]
    assert change["difference"] == pytest.approx(statistics.mean(gains))
    margin = 2.776 * statistics.stdev(gains) / math.sqrt(5)
    assert change["high"] - change["difference"] == pytest.approx(margin, rel=1e-3)
    assert change["verdict"] == "better" and result["recorded"] is None


def test_a_gain_in_one_period_alone_is_unclear():
    quiet = "".join(f"{day},ada,a,{day * 86400},,1,10,10\n" for day in range(4, 12))
    change = compare(SMALL + quiet, *BOTH, "--cpus", 4)["policies"][1]["change"]["mean_wait_s"]
    assert change["low"] < change["difference"] < 0 < change["high"]
    assert change["verdict"] == "unclear"


def test_a_replay_of_its_own_schedule_is_exact_and_load_leaves_the_record_alone(tmp_path):
    past = tmp_path / "past.csv"
    mete("simulate", "--policy", "easy", "--cpus", 16, "--schedule", past, "-",
         input=busy_history())
    result = mete_json("compare", "--policy", "easy", "--cpus", 16, past)
    assert result["fidelity"]["mean_error_s"] == 0
    for key, value in result["recorded"].items():
        assert result["policies"][0][key] == pytest.approx(value), key
    busier = mete_json("compare", "--policy", "easy", "--cpus", 16, "--load", 2, past)
    assert busier["recorded"] == result["recorded"]
    assert busier["policies"][0]["mean_wait_s"] > 2 * result["recorded"]["mean_wait_s"]


def test_a_preset_beside_a_site_borrows_its_size_and_leaves_it_the_hardware(tmp_path):
    site = write(tmp_path, "site.yaml", """
nodes: [{names: n, cores: 4, gpus: 1}]
partitions:
  all: {route: [narrow, wide]}
  narrow: {max_cpus: 1, rates: {gpu: 9}}
  wide: {max_cpus: 2}
""")
    jobs = write(tmp_path, "j.csv", "user,submit,cpus,gpus,runtime\n"
                 "a,0,1,1,3600\nb,0,2,1,3600\nc,9000,3,0,3600\n")
    result = mete_json("compare", "--policy", "easy", "--policy", site, jobs)
    assert figure(result, "cpus") == [4, 4] and figure(result, "max_wait_s") == [0, 3600]
    assert figure(result, "unfinished") == [0, 1]
    assert set(by_name(result, "partition")) == {None, "narrow", "wide"}
    charge = float(schedule("--policy", site, jobs)[0]["charge"])
    assert figure(by_name(result, "user")["a"], "charge") == [1, charge]
    done = mete("compare", "--policy", "easy", "--policy", site, jobs)
    assert "1 of the jobs never ran" in done.stdout and "COST SHARE" in done.stdout
    assert done.stderr.count("a flat pool") == 1
    assert figure(result, "flat_pool") == [True, False] and f"`extends` {site}" in done.stdout
    alike = mete("compare", "--policy", "easy", "--policy", site, "--cpus", 4, jobs)
    assert "clusters differ" not in alike.stdout


def test_a_policy_that_runs_nothing_shows_no_waits(tmp_path):
    shut = write(tmp_path, "shut.yaml", "accounts: {other: {}}")
    done = mete("compare", "--cpus", 4, "--policy", "easy", "--policy", shut, "-", input=SMALL)
    row = next(line for line in done.stdout.splitlines() if line.startswith(str(shut)))
    assert row.split()[1:] == ["-"] * 7


def test_an_evicted_job_counts_once_and_pays_for_every_run(tmp_path):
    policy = write(tmp_path, "p.yaml", "qos: {high: {preempts: [normal], boost: 1}}")
    jobs = "user,qos,submit,cpus,runtime\na,normal,0,1,7200\nb,high,3600,1,3600\n"
    result = compare(jobs, "--policy", policy, "--cpus", 1)
    evicted = by_name(result, "qos")["normal"]["policies"][0]
    assert (evicted["finished"], evicted["mean_wait_s"], evicted["charge"]) == (1, 7200, 3)


def test_the_table_shows_the_ends_and_by_lists_all():
    arguments = ["compare", *BOTH, "--cpus", 16, "-"]
    text = mete(*arguments, input=busy_history()).stdout
    assert "easy against fcfs, by job size" in text and "`--by user` lists" in text
    assert text.count("\nuser") == 10 and "by account" not in text
    text = mete(*arguments, "--by", "user", input=busy_history()).stdout
    assert text.count("\nuser") == 12 and "by job size" not in text


def test_names_stay_text(tmp_path):
    jobs = SMALL.replace("cy", "<b>\x1b[31m")
    text = mete("compare", *BOTH, "--cpus", 4, "-o", tmp_path / "out.html", "-", input=jobs).stdout
    page = (tmp_path / "out.html").read_text()
    assert "\x1b" not in text + page and "&lt;b&gt;" in page and "<b>" not in page
    assert page.count("<svg role") == 9


@pytest.mark.parametrize("arguments, status, message", [
    (["jobs.csv"], 2, "name the policies"),
    ([*BOTH, "--state", "."], 1, "with no job file named"),
    ([*BOTH, "jobs.csv"], 1, "give --cpus N"),
    ([*BOTH, "--policy", "eazy", "jobs.csv"], 1, "did you mean `easy`"),
    ([*BOTH, "--by", "colour", "jobs.csv"], 2, "--by: `colour`"),
    ([*BOTH, "--period", "0", "jobs.csv"], 2, "--period"),
    ([*BOTH, "-j", "0", "jobs.csv"], 2, "--jobs"),
    ([*BOTH, "-j0", "jobs.csv"], 2, "--jobs: `0`"),
    ([*BOTH, "--period", "-j2", "jobs.csv"], 2, "--period: `-j2`"),
    ([*BOTH, "--cpus", 4, "-output", "jobs.csv"], 2, "-output"),
    ([*BOTH, "-o", "jobs.csv", "jobs.csv"], 2, "is an input"),
    ([*BOTH, "-ojobs.csv", "jobs.csv"], 2, "is an input"),
    ([*BOTH, "--cpus", 4, "-o", "out.html", "none.csv"], 1, "no job can be replayed"),
])
def test_mistakes_are_named_and_leave_no_file(tmp_path, arguments, status, message):
    write(tmp_path, "jobs.csv", SMALL)
    write(tmp_path, "none.csv", "submit,cpus,runtime\n0,1,0\n")
    assert message in mete("compare", *arguments, status=status, cwd=tmp_path).stderr
    assert sorted(path.name for path in tmp_path.iterdir()) == ["jobs.csv", "none.csv"]


def test_backfill_clearly_helps_a_real_history():
    trace = shared_file("data/swf/KTH-SP2-1996-2.1-cln.swf.gz")
    result = mete_json("compare", "--policy=easy", "--policy=fcfs", "--repeats=1", trace,
                       timeout=300)
    assert result["policies"][1]["change"]["mean_bounded_slowdown"]["verdict"] == "worse"
    assert result["fidelity"]["jobs"] == result["jobs"] and len(result["periods"]) == 12


def test_repeats_widen_the_interval_and_leave_the_figures():
    once, repeated = (compare(busy_history(), "--policy=easy", "--policy=fair", "--cpus", 16, *more)
                      for more in (["--repeats", 0], []))
    narrow, wide = (each["policies"][1]["change"]["mean_wait_s"] for each in (once, repeated))
    assert repeated["repeats"] == 4 and wide["difference"] == narrow["difference"]
    assert wide["low"] < narrow["low"] < narrow["high"] < wide["high"]


def test_from_and_until_judge_some_jobs_in_the_queue_of_all():
    result = compare(SMALL, *BOTH, "--cpus", 4, "--from", 10, "--until", 20)
    assert result["jobs"] == 1 and list(by_name(result, "user")) == ["bob"]
    assert figure(result, "jobs") == [1, 1] and figure(result, "mean_wait_s") == [90, 90]
    assert [sum(causes.values()) for causes in figure(result, "causes")] == [90, 90]


# Ann's second job is behind her first until 130.
BEHIND = """user,submit,start,runtime,time_limit,cpus
bob,0,0,130,130,4
ann,10,130,10,10,4
bob,20,140,10,10,4
ann,100,150,10,10,4
bob,110,160,40,40,2
"""


def test_the_jobs_outside_a_window_are_still_in_their_users_line_and_account():
    result = compare(BEHIND, "--policy", "easy", "--cpus", 4, "--from", 100)
    assert figure(result, "max_first_in_line_wait_s") == [20]
    assert figure(result, "new_work_jobs") == [1]
    result = compare(BEHIND, "--policy", "easy", "--cpus", 4, "--from", 110)
    assert result["recorded"]["new_work_mean_wait_s"] is None


def test_the_utilization_of_a_window_is_that_of_all_runs_in_its_time():
    for window, used in [(("--from", 100, "--until", 105), 1), (("--from", 100), 0.8),
                         (("--until", 180), 17 / 18)]:
        result = compare(BEHIND, "--policy", "easy", "--cpus", 4, *window)
        assert figure(result, "utilization") == [result["recorded"]["utilization"]]
        assert result["recorded"]["utilization"] == pytest.approx(used)
    faster = compare(BEHIND, "--policy", "easy", "--cpus", 4, "--from", 100, "--load", 2)
    assert figure(faster, "span_s") == [150] and faster["recorded"]["utilization"] == 0.8


def test_the_causes_of_a_window_are_those_of_its_own_jobs(tmp_path):
    capped = write(tmp_path, "capped.yaml", "limits: [{per: user, running_jobs: 1}]")
    jobs = "user,submit,runtime,cpus\nann,0,100,1\nann,0,100,1\nbob,10,10,4\n"
    (causes,) = figure(compare(jobs, "--policy", capped, "--cpus", 4, "--from", 10), "causes")
    assert causes["limit"] == 0 and causes["cpus"] == sum(causes.values()) > 0


def test_feedback_is_that_of_simulate_and_keeps_each_job_in_its_group():
    common = ["--cpus", 16, "--feedback", "-"]
    result = mete_json("compare", *BOTH, *common, input=busy_history())
    rows = schedule("--policy", "easy", *common, input=busy_history())
    for name, user in by_name(result, "user").items():
        waits = [int(row["start"]) - int(row["submit"]) for row in rows if row["user"] == name]
        assert user["policies"][1]["mean_wait_s"] == pytest.approx(statistics.mean(waits))
