"""What `stats` counts under filters, over periods, and for accounts with others below them."""

import csv
import io
from datetime import datetime, timezone

import pytest
from harness import mete, mete_json
from live import FOUR_CORES, eventually
from reporting import DAY_S, JANUARY_S, as_csv, lineage, site_jobs, write_site

JOBS = site_jobs()
SACCT = "JobID|User|Submit|Start|End|State|AllocCPUS"


def month_s(month):
    return int(datetime(2026, month, 1, tzinfo=timezone.utc).timestamp())


def seconds_in(job, month):
    return max(0, min(job["start"] + job["runtime"], month_s(month + 1))
               - max(job["start"], month_s(month)))


@pytest.fixture
def site(tmp_path):
    return write_site(tmp_path, JOBS)


@pytest.mark.parametrize("key, name", [("user", "u7"), ("account", "physics"), ("qos", "long"),
                                       ("partition", "gpu"), ("tag", "wrf")])
def test_a_filter_gives_what_a_file_of_just_those_jobs_would(site, key, name):
    kept = [job for job in JOBS if name in (lineage(job[key]) if key == "account" else [job[key]])]
    filtered = mete_json("stats", *site, f"--{key}", name)
    alone = mete_json("stats", "-", *site[1:], input=as_csv(kept))
    for figure in ["jobs", "users", "cpu_hours", "gpu_hours", "memory_gib_hours", "charge",
                   "peak_cpus", "peak_gpus", "peak_memory_gib", "mean_wait_s", "efficiency",
                   "idle_charge", "energy_kwh", "accuracy", "wasteful_jobs", "distributions"]:
        assert filtered[figure] == alone[figure], figure
    assert "for all jobs" not in mete("stats", *site, f"--{key}", name).stdout


def test_a_department_is_not_shown_with_the_figures_of_one_part(site):
    rows = mete_json("stats", *site, "--account", "physics")["by"]["account"]
    assert [(row["name"], row.get("parent")) for row in rows] == [
        ("physics", None), ("optics", "physics")]


def test_the_peak_is_that_of_the_period():
    jobs = "start,runtime,cpus\n0,100,50\n50,100,3\n120,100,4\n300,10,60\n"
    assert mete_json("stats", "-", "--from=100", "--until=300", input=jobs)["peak_cpus"] == 7


def test_accounts_cross_months_and_include_those_below(site):
    found = mete_json("stats", *site, "--by", "account,month")["by"]["account,month"]
    expected = {}
    for job in JOBS:
        for account in lineage(job["account"]):
            for month in range(1, 6):
                if hours := seconds_in(job, month) * job["cpus"] / 3600:
                    key = account, f"2026-{month:02}"
                    expected[key] = expected.get(key, 0) + hours
    assert {(row["account"], row["month"]): row["cpu_hours"] for row in found} == pytest.approx(
        expected)
    rows = csv.DictReader(io.StringIO(mete("stats", *site, "--by=month,account", "--csv").stdout))
    assert {(row["account"], row["month"]): float(row["cpu_hours"]) for row in rows} == (
        pytest.approx(expected))
    assert list(mete_json("stats", *site, "--by=account", "--by=month")["by"]) == [
        "account", "month"]


def test_every_dimension_adds_up_and_a_month_is_its_own_period(site):
    whole = mete_json("stats", *site)
    for name, rows in whole["by"].items():
        for key in "jobs", "cpu_hours", "memory_gib_hours", "gpu_hours", "charge":
            assert sum(row[key] for row in rows if "parent" not in row) == pytest.approx(
                whole[key]), (name, key)
    february = mete_json("stats", *site, "--from=2026-02", "--until=2026-03")
    for key, value in whole["by"]["month"][1].items():
        assert key == "name" or february[key] == value, key
    assert february["gpu_utilization"] == pytest.approx(
        sum(seconds_in(job, 2) * job["gpus"] for job in JOBS) / (8 * 28 * DAY_S))
    assert {by: [row["name"] for row in whole["by"][by]] for by in ("size", "node_type", "gpu_type")
            } == {"size": ["1", "2-4", "5-16"], "gpu_type": [None, "a100"],
                  "node_type": ["32 CPUs, 128G", "32 CPUs, 256G, 4 a100"]}


def test_the_causes_are_those_of_mete_waits_under_any_filter(site):
    waits = mete_json("waits", *site, "--by=user")
    found = mete_json("stats", *site)
    assert found["causes"] == waits["causes"]
    by_user = {row["name"]: row["causes"] for row in waits["by"]["user"]}
    assert {row["name"]: row["causes"] for row in found["by"]["user"]} == by_user
    assert mete_json("stats", *site, "--user=u7")["causes"] == by_user["u7"]


def test_the_bottleneck_is_what_the_chosen_jobs_waited_for(tmp_path):
    (tmp_path / "p.yaml").write_text("nodes: [{names: n1, cores: 8, memory: 8G, gpus: 1}]\n")
    jobs = ("user,submit,start,runtime,cpus,memory,gpus\na,0,0,3600,1,7G,1\n"
            "b,0,3600,60,1,1G,1\nc,3000,3600,60,1,2G,0\nd,9000,9000,90000,8,1G,0\n")
    for only, bottleneck in ([], "gpu"), (["--user=c"], "memory"):
        found = mete_json("stats", "-", "--policy", tmp_path / "p.yaml", *only, input=jobs)
        assert found["bottleneck"] == bottleneck
    held_back = "submit,start,runtime,cpus\n0,0,10,8\n0,9000,10,1\n"
    assert "No resource is the bottleneck" in mete("stats", "-", "--cpus=8", input=held_back).stdout


def test_a_type_of_node_that_is_the_bottleneck_is_named(tmp_path):
    (tmp_path / "p.yaml").write_text("nodes: [{names: a1, cores: 4}, {names: b1, cores: 8}]\n"
                                     "partitions: {a: {nodes: a1}, b: {nodes: b1}}\n")
    jobs = "partition,submit,start,runtime,cpus,node_list\na,0,0,600,4,a1\na,0,600,600,4,a1\n"
    found = mete_json("stats", "-", "--policy", tmp_path / "p.yaml", "--by=user", input=jobs)
    assert (found["bottleneck"], found["bottleneck_node_type"]) == ("node_type", "4 CPUs")


def test_an_ordinary_user_gets_the_same_live_figures_but_no_charges(scheduler, users):
    scheduler.wait(*(scheduler.submit("-c", 4, "--wrap", "sleep 1.1") for _ in range(2)))
    done = scheduler.run("stats", "--by=user,month", "--csv", user=users[0])
    assert "charges are left out" in done.stderr and len(done.stdout.splitlines()) > 1
    theirs, whole = scheduler.json("stats", user=users[0]), scheduler.json("stats")
    assert theirs["cpu_hours"] == whole["cpu_hours"] > 0
    assert whole["charge"] > 0 and not theirs.get("charge")


def test_a_large_history_is_split_on_request():
    jobs = "submit,start,runtime,cpus\n" + "".join(
        f"{9 * i},{9 * i + 9},9,1\n" for i in range(100_001))
    assert "ask with --causes" in mete("stats", "-", input=jobs).stdout
    assert sum(mete_json("stats", "-", "--causes", input=jobs)["causes"].values()) == 900_009


def test_live_causes_are_the_engines(scheduler):
    jobs = [scheduler.submit("-c", 4, "--wrap", "sleep 1.1") for _ in range(2)]
    scheduler.wait(*jobs)
    causes = scheduler.json("stats")["causes"]
    assert causes == scheduler.json("waits")["causes"] and causes["cpus"] > 0


def test_a_run_that_ends_past_the_calendar_still_counts():
    found = mete_json("stats", "-", "--by=year", input="submit,start,runtime,cpus\n"
                      "9990-01-01,9990-01-02,9000d,1\n")
    assert (found["jobs"], found["cpu_hours"], found["max_wait_s"]) == (1, 9000 * 24, DAY_S)


def test_nodes_without_a_policy_go_by_their_names():
    jobs = 'runtime,cpus,node_list\n60,4,"gpu[01-02,7],gpu9"\n60,3,"c1,gpu1"\n60,2,c12-3\n'
    assert [row["name"] for row in mete_json("stats", "-", input=jobs)["by"]["node_type"]] == [
        "gpu#", "(several)", "c#-#"]


def dump_of(runs):
    """From (submit, start, end, CPUs), in hours."""
    rows = [f"{i}|ann|{JANUARY_S + 3600 * submit}|{JANUARY_S + 3600 * start}|"
            f"{JANUARY_S + 3600 * end}|COMPLETED|{cpus}"
            for i, (submit, start, end, cpus) in enumerate(runs, 1)]
    return "\n".join([SACCT, *rows, ""])


@pytest.mark.parametrize("runs, first_h, last_h, utilization", [
    ([(0, 216, 240, 10)], 216, 240, 1),
    ([(0, 0, 240, 1), (216, 216, 240, 9)], 216, 240, 1),
    ([(0, 0, 240, 1), *((h, h, h + 1, 9) for h in range(216, 240))], 216, 240, 1),
    ([(0, 0, 900, 1), *((h, h, h + 1, 9) for h in range(100, 300))], 100, 299, 1),
    # Whole histories, which only begin quietly.
    ([(0, 0, 10, 1), (5, 5, 6, 9), (6, 6, 7, 1)], 0, 10, 0.2),
    ([(0, 0, 20, 10), *((20, 20, 21, 1) for _ in range(5))], 0, 21, 205 / 210),
])
def test_a_dump_of_a_period_is_measured_over_that_period(runs, first_h, last_h, utilization):
    found = mete_json("stats", "-", "--cpus=10", input=dump_of(runs))
    assert [(found[key] - JANUARY_S) / 3600 for key in ("first", "last")] == [first_h, last_h]
    assert found["utilization"] == pytest.approx(utilization)
    assert found["cpu_hours"] == sum((end - start) * cpus for _, start, end, cpus in runs)
    text = mete("stats", "-", input=dump_of(runs)).stdout
    assert ("The input seems to begin" in text) == (first_h > 0)


def test_a_start_that_is_given_is_believed():
    found = mete_json("stats", "-", "--cpus=10", "--from=2026-01-06",
                      input=dump_of([(0, 216, 240, 10)]))
    assert found["utilization"] == pytest.approx(0.2)


def test_more_than_the_whole_machine_is_explained():
    text = mete("stats", "-", "--cpus=10", input=dump_of([(0, 0, 1, 14)])).stdout
    assert "140% of the cluster's 10 CPUs" in text and "more CPUs than the cluster" in text
    assert "from standard input · times in UTC" in text


@pytest.mark.parametrize("period", [[], ["--from", "2020"]])
def test_a_live_report_has_the_jobs_that_run_and_wait(idle_scheduler, period):
    accounts = 'accounts: {top: {}, lab: {parent: top, users: "*"}}\n'
    scheduler = idle_scheduler.start(FOUR_CORES + accounts)
    for _ in range(3):
        scheduler.submit_gated("-c", 4, "-t", 10)
    found = eventually(lambda: (now := scheduler.json("stats", *period))["charge"] > 0 and now)
    assert (found["jobs"], found["waiting"], found["unfinished"]) == (3, 2, 3)
    assert found["charge"] == pytest.approx(found["cpu_hours"], abs=1e-6)
    assert {row["name"]: row["jobs"] for row in found["by"]["account"]} == {"top": 3, "lab": 3}
    assert found["by"]["node_type"][0]["name"] == "4 CPUs, 8G"
    assert "2 jobs are still waiting" in scheduler.run("report", *period).stdout
