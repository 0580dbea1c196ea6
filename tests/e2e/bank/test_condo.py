"""examples/condo.yaml, replayed and live."""

import csv

import pytest
from harness import ROOT, mete

CONDO = ROOT / "examples/condo.yaml"


def replay(policy, jobs, folder):
    mete("simulate", "--policy", policy, "--schedule", folder / "schedule.csv", jobs)
    with open(folder / "schedule.csv") as schedule:
        return {int(row["id"]): row for row in csv.DictReader(schedule)}


def test_payers_go_first_and_only_those_who_can_pay_get_in(tmp_path):
    runs = replay(CONDO, CONDO.with_suffix(".csv"), tmp_path)
    ran = {job: (int(run["start"]), float(run["charge"])) for job, run in runs.items()
           if run["state"] == "COMPLETED"}
    assert ran == {1: (0, 192), 4: (3600, 384), 3: (7200, 192), 2: (10800, 192), 6: (50, 0.333333)}
    assert (runs[5]["state"], runs[7]["state"]) == ("REFUSED", "REFUSED")


def test_a_node_is_three_years_of_two_cpus_out_of_the_pool(idle_scheduler):
    condo = idle_scheduler.start(CONDO.read_text())
    fast_job = ("-p", "fast", "-t", "1:00:00", "--wrap", "true")
    condo.run("submit", *fast_job, status=1)
    condo.run("bank", "purchase", "guests", "node", 2)
    [purchase] = condo.json("bank", "statement", "guests")["entries"]
    [deposit] = condo.json("bank", "balance", "guests")["deposits"]
    assert (deposit["amount"], purchase["money"]) == (2 * 52560, pytest.approx(5000))
    assert deposit["valid_until"] == purchase["time"] + 1095 * 86400
    assert condo.json("bank", "balance", "pool")["balance"] == 4750000 - 2 * 52560
    assert condo.wait(condo.submit(*fast_job)) == 0
