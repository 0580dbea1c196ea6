"""Each example site's policy makes its point on its own job file."""

import pytest
from harness import ROOT, mete_json
from replaying import instant, schedule

EXAMPLES = ROOT / "examples"
HOUR = 3600


def site(policy, jobs=None):
    return "--policy", EXAMPLES / f"{policy}.yaml", EXAMPLES / f"{jobs or policy}.csv"


def by_id(*arguments):
    return {int(row["id"]): row for row in schedule(*arguments)}


def wait(row):
    return int(row["start"]) - int(row["submit"])


def test_blocking_a_node_in_any_way_costs_the_whole_node():
    job = by_id(*site("cost-billing"))
    assert [float(job[i]["billing"]) for i in (1, 2, 5)] == [92000, 12000, 36000]
    assert [round(float(job[i]["money"]), 2) for i in (1, 5)] == [10.50, 4.11]


def test_the_gpu_user_went_first_before_and_goes_second_now():
    now = by_id(*site("cost-billing"))
    before = by_id(*site("cost-billing-before", "cost-billing"))
    assert float(before[1]["billing"]) == 2
    assert (int(before[3]["start"]), int(before[4]["start"])) == (HOUR, 2 * HOUR)
    assert (int(now[3]["start"]), int(now[4]["start"])) == (2 * HOUR, HOUR)


def test_an_untrained_user_is_capped_and_kept_off_the_dearest_nodes():
    job = by_id(*site("cost-billing"))
    assert (job[6]["qos"], wait(job[6]), wait(job[7])) == ("limited", 0, HOUR)
    assert job[8]["state"] == "REFUSED"


def test_campus_starts_new_work_at_once_though_one_account_is_far_over_its_goal():
    job = by_id(*site("campus"))
    assert sum(int(job[i]["cpus"]) for i in range(1, 13) if wait(job[i]) == 0) == 576
    assert wait(job[13]) == 0
    assert wait(by_id(*site("campus"), "--set", "limits=[]")[13]) == 9 * HOUR


def test_campus_caps_gpus_and_needs_an_account():
    job = by_id(*site("campus"))
    assert [wait(job[i]) for i in (14, 15, 16)] == [0, 0, 2 * HOUR]
    assert job[17]["state"] == "REFUSED"


@pytest.fixture(scope="module")
def capability():
    return by_id(*site("capability"))


def test_capability_routes_by_size_and_gives_whole_nodes(capability):
    partitions = [capability[i]["partition"] for i in (1, 2, 3, 4, 8)]
    assert partitions == ["small", "capability", "large", "dmover", "longsmall"]
    assert capability[1]["cpus"] == "504"
    assert (capability[4]["qos"], wait(capability[4])) == ("sizezero", 0)


def test_the_forecast_holds_whole_machine_jobs_to_16_hours_on_weekdays(capability):
    assert int(capability[3]["start"]) == instant("2026-04-20T22:30-04:00")
    assert int(capability[2]["start"]) == instant("2026-04-21T06:30-04:00")
    assert int(capability[7]["start"]) == instant("2026-04-25T06:30-04:00")


def test_an_overdrawn_project_goes_last_though_its_job_is_wider_and_older(capability):
    assert capability[5]["qos"] == "negbal"
    assert int(capability[5]["start"]) == int(capability[6]["end"])
    funded = by_id(*site("capability"), "--set", "accounts.materials.opening_balance=1000000")
    assert int(funded[6]["start"]) == int(funded[5]["end"])


def test_the_summary_shows_the_overdraft():
    accounts = mete_json("simulate", *site("capability"))["accounts"]
    (materials,) = (row for row in accounts if row["account"] == "materials")
    spent = 504 * 3 + 49008
    assert (materials["spent"], materials["balance"]) == (spent, 1000 - spent)


def test_a_bottom_feeder_breaks_a_chain_only_if_the_transfer_submits_the_next_link():
    job = by_id(*site("dedicated"))
    assert job[2]["start"] == job[1]["end"] and job[4]["start"] == job[2]["end"]
    assert job[8]["start"] == job[5]["end"] and job[6]["start"] == job[8]["end"]


def test_bypass_runs_next():
    job = by_id(*site("dedicated"))
    assert job[11]["start"] == job[9]["end"] and job[10]["start"] == job[11]["end"]
