"""What a job would cost."""

import pytest
from harness import mete, mete_json

POLICY = """
nodes: [{names: gpu1, cores: 8, threads_per_core: 2, memory: 64G, gpus: 2}]
partitions: {main: {rates: {cpu: 10, memory: 2.5, gpu: 100}, charge_factor: 2}}
billing: {combine: max, price: {currency: EUR, amount: 1, per: 100}}
"""


@pytest.fixture
def policy(tmp_path):
    (tmp_path / "policy.yaml").write_text(POLICY)
    return tmp_path / "policy.yaml"


def test_the_largest_term_decides(policy):
    job = ["quote", "--policy", policy, "-c3", "--mem=32G", "-t", "90"]
    quote = mete_json(*job)
    assert quote["terms"] == {"cpu": 40, "memory": 80, "gpu": 0}
    assert (quote["decided_by"], quote["billing"], quote["charge"]) == ("memory", 80, 240)
    assert quote["money"] == pytest.approx(2.4)

    lines = mete(*job).stdout.splitlines()
    assert [line.split()[0] for line in lines if "decides" in line] == ["memory"]
    assert any("240 units (EUR 2.40) at the time limit of 1h30m" in line for line in lines)


def test_a_script_is_quoted_under_a_changed_policy(policy, tmp_path):
    script = tmp_path / "job.sh"
    script.write_text("#!/bin/sh\n#SBATCH --gres=gpu:1 --mem=4G\n")
    quote = mete_json("quote", script, "--policy", policy, "--set", "billing.combine=sum")
    assert (quote["billing"], quote["decided_by"], quote["charge"]) == (130, None, None)


def test_an_exclusive_job_pays_for_the_node():
    node = "nodes=[{names: n, cores: 8}]"
    quote = mete_json("quote", "--policy", "fair", "--set", node, "--exclusive", "-c1", "-t60")
    assert quote["charge"] == 8


def test_a_job_that_could_never_run_has_no_quote(policy):
    assert "GPU" in mete("quote", "--policy", policy, "--gpus=3", status=1).stderr


def without_start(quote):
    of_start = {"now", "timezone", "estimated_start", "likely_start", "start_range",
                "range_is_learnt"}
    return {key: value for key, value in quote.items() if key not in of_start}


def test_the_scheduler_quotes_what_the_policy_does(idle_scheduler):
    scheduler = idle_scheduler.start(POLICY)
    job = ["-c4", "--gpus=1", "-t", "2h"]
    quote = without_start(scheduler.json("quote", *job))
    assert quote == without_start(scheduler.json("quote", "--policy", scheduler.policy, *job))
    assert quote == without_start(scheduler.json("submit", "--test-only", "--wrap", "true", *job))
    assert scheduler.json("queue") == []
