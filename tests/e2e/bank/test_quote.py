"""What a job would cost."""

import pytest
from harness import mete, mete_json
from slurm import Slurm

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


STRICT = """
nodes: [{names: box, cores: 4}]
partitions:
  main: {payment: prepaid, rates: {cpu: 60}, default: true}
  pooled: {payment: prepaid, rates: {cpu: 60}, charge_to: pool}
limits: [{name: few, per: user, queued_jobs: 5}]
accounts: {lab: {users: "*", opening_balance: 77}, pool: {opening_balance: 88}}
"""


@pytest.fixture
def strict(idle_scheduler):
    """A CPU-minute costs a unit. Array 1 has two of the five places in the queue."""
    idle_scheduler.start(STRICT, "--record", idle_scheduler.work / "journal")
    idle_scheduler.submit("--hold", "-t1", "-a1-2", "--wrap", "true")
    return idle_scheduler


@pytest.mark.parametrize("options, cause", [
    ("-t78", "it has 77"), ("-t1 -a1-4", "limit `few`"), ("-t1 -d afterok:99", "no job 99"),
    ("-t1 -a1-3 -d aftercorr:1", "no task 3"), ("-t78 -d singleton", "it has 77")])
def test_a_test_is_refused_as_the_submission_is(strict, options, cause):
    for command in ("sbatch", "../mete submit"):
        test, real = [Slurm(strict).run(f"{command} {flag} {options} --wrap true", status=1)
                      for flag in ("--test-only", "")]
        assert cause in test.stderr and (test.stdout, test.stderr) == ("", real.stderr)
    quote = strict.json("quote", *options.split())
    assert cause in quote["refusal"]["message"]
    assert quote["charge"] > 0 and quote["estimated_start"] is None
    text = strict.run("quote", *options.split()).stdout
    assert "at the time limit" in text and cause in text and "would start" not in text


def test_a_test_that_passes_leaves_nothing_behind(strict):
    job = ["-t77", "-a1-3", "-d", "afterok:1,singleton", "--wrap", "true"]
    for _ in range(3):
        assert strict.json("submit", "--test-only", *job)["refusal"] is None
    assert strict.submit(*job) == 4
    assert strict.json("quote", "-t1")["refusal"]["reason"] == "Limit"
    strict.stop()
    strict.run("verify", "journal")


def test_a_refusal_shows_no_funds_of_a_stranger(strict, users):
    job = ["-p", "pooled", "-t", "100"]
    assert "it has 88" in strict.run("quote", *job).stdout
    for said in (strict.run("quote", *job, user=users[0]).stdout,
                 strict.refusal("submit", "--test-only", *job, "--wrap", "true", user=users[0])):
        assert "add funds" in said and "88" not in said
