"""`mete stats`, against cases worked out by hand and a calculation of its own."""

import csv
import io
import random

import pytest
from harness import mete, mete_json

HEADER = "id,user,name,submit,start,runtime,time_limit,cpus,state"


def stats(rows, *options, header=HEADER):
    return mete_json("stats", "-", *options, input="\n".join([header, *rows, ""]))


@pytest.mark.parametrize(
    "runtime, limit, expected",
    [(60, 600, "no_stayer"), (61, 600, "understayer"), (60, 599, "understayer"),
     (399, 600, "understayer"), (400, 600, "normal"), (599, 600, "normal"),
     (600, 600, "overstayer")],
)
def test_accuracy_at_the_thresholds(runtime, limit, expected):
    classes = stats([f"1,a,x,0,0,{runtime},{limit},36,COMPLETED"])["accuracy"]
    assert classes[expected] == {"jobs": 1, "cpu_hours": pytest.approx(runtime / 100)}


def test_never_ran_unfinished_unlimited_and_requeued():
    found = stats(["1,a,x,0,,0,600,4,CANCELLED", "2,a,x,0,0,3600,unlimited,1,COMPLETED",
                   "3,a,x,0,0,3600,2h,2,RUNNING", "4,a,x,0,0,3600,2h,4,PREEMPTED",
                   "4,a,x,0,4000,5400,2h,4,COMPLETED"])
    keys = ["jobs", "runs", "never_ran", "unfinished", "judged_jobs", "cpu_hours", "max_wait_s"]
    assert [found[key] for key in keys] == [4, 4, 1, 1, 1, 13, 4000]


def test_a_chain_of_twelve_loses_six_thousand_cpu_hours():
    rows = [f"{i},a,md{i},0,{i * 90000},1d,1d,1000,TIMEOUT" for i in range(12)]
    found = stats([*rows, "99,b,md1,0,0,600,600,6,TIMEOUT"], "--checkpoint", "30m")
    assert found["lost_cpu_hours"] == 6001
    assert [(c["name"], c["jobs"], c["lost_cpu_hours"]) for c in found["chains"]] == [
        ("md#", 12, 6000)
    ]


def test_waits_and_load_agree_with_a_plain_calculation():
    dice = random.Random(7).randrange
    jobs = [(f"u{dice(4)}", (t := dice(90000)), t + dice(900), dice(600), dice(1, 9))
            for _ in range(500)]
    rows = [f"{i},{u},x,{t},{s},{r},1h,{c},COMPLETED" for i, (u, t, s, r, c) in enumerate(jobs)]
    found = stats(rows, "--cpus", "64")
    assert len(found["by"]["user"]) == 4
    for user in found["by"]["user"]:
        waits = sorted(s - t for u, t, s, _, _ in jobs if u == user["name"])
        assert user["p95_wait_s"] == waits[-(-len(waits) * 95 // 100) - 1]
        assert user["mean_wait_s"] == pytest.approx(sum(waits) / len(waits))
    new = [s - t for u, t, s, _, _ in jobs
           if not any(v == u and b < t < b + r for v, _, b, r, _ in jobs)]
    assert found["new_work_mean_wait_s"] == pytest.approx(sum(new) / len(new))
    span = max(s + r for _, _, s, r, _ in jobs) - min(job[1] for job in jobs)
    assert found["utilization"] == pytest.approx(sum(j[3] * j[4] for j in jobs) / span / 64)
    assert found["mean_queue_length"] == pytest.approx(sum(j[2] - j[1] for j in jobs) / span)


def test_filters_tags_leaders_and_advice():
    rows = ["1,a,VASP_1,0,0,3000,10h,1,COMPLETED", "2,b,other,0,86400,3000,1h,1,COMPLETED"]
    assert stats(rows, "--from", "1970-01-02")["by"]["user"][0]["name"] == "b"
    assert stats(rows, "--tag-pattern", "dft=^vasp", "--tag", "dft")["jobs"] == 1
    assert [u["name"] for u in stats(rows, "--min-jobs", "1")["most_accurate"]] == ["b"]
    assert stats(rows, "--user", "a")["limit_advice"] == []
    rows += [f"{i},a,VASP_{i},0,0,3000,10h,1,COMPLETED" for i in (3, 4)]
    assert stats(rows, "--user", "a")["limit_advice"][0]["suggested_limit_s"] == 3600
    rows.append("5,a,other,0,0,3000,1h,1,COMPLETED")
    assert [u["name"] for u in stats(rows, "--min-jobs", "1")["most_accurate"]] == ["b", "a"]


def test_two_cpus_for_half_an_hour_cost_one_unit():
    assert stats(["1,a,x,0,0,1800,1h,2,COMPLETED"], "--policy", "fair")["charge"] == 1


def test_money_follows_rates_and_only_production_counts_for_leaders(tmp_path):
    policy = tmp_path / "policy.yaml"
    policy.write_text("nodes: [{names: n1, cores: 4}]\n"
                      "partitions: {prod: {rates: {cpu: 3}}, debug: {}}\n"
                      "billing: {price: {currency: EUR, amount: 1, per: 10}}\n")
    rows = [f"a{i},ada,prod,0,{i * 9000},3600,4000,2" for i in range(10)]
    rows += [f"b{i},bob,debug,0,{i * 9000},1800,2000,1" for i in range(10)]
    found = stats(rows, "--policy", policy, "--production", "prod",
                  header="id,user,partition,submit,start,runtime,time_limit,cpus")
    assert (found["charge"], found["money"]) == (65, pytest.approx(6.5))
    assert [leader["name"] for leader in found["most_accurate"]] == ["ada"]


def test_a_rare_case_is_not_shown_as_none():
    rows = [f"{job},ada,x,0,0,{600 if job == 0 else 500},600,1," for job in range(3000)]
    jobs = "\n".join([HEADER, *rows, ""])
    assert "0% ended well short of it, and <0.1% ran" in mete("stats", "-", input=jobs).stdout
    page = mete("report", "-", input=jobs).stdout
    assert "&lt;0.1%" in page and "<0.1%" not in page


def test_formulas_stay_text_in_csv():
    text = mete("stats", "-", "--csv", "--by", "user", input="user,cpus,runtime\n=1+1,2,1h\n")
    (row,) = csv.DictReader(io.StringIO(text.stdout))
    assert (row["user"], row["cpu_hours"]) == ("'=1+1", "2")


@pytest.mark.parametrize("option", ["--by", "--from", "--checkpoint", "--understay-below"])
def test_a_wrong_value_names_its_option(option):
    assert option in mete("stats", "-", option, "what", status=2, input="").stderr


def test_the_schedulers_own_history(scheduler):
    scheduler.wait(scheduler.submit("--wrap", "true"), scheduler.submit("--wrap", "sleep 1"))
    found, history = scheduler.json("stats"), scheduler.json("history")
    assert (found["jobs"], found["cpus"]) == (2, 4)
    assert found["charge"] == pytest.approx(sum(job["charge"] for job in history))
