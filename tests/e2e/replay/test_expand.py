"""`mete expand`."""

import pytest
from harness import mete, mete_json
from replaying import busy_history, write

SITE = """
extends: easy
nodes: [{names: "c[1-2]", cores: 8}, {names: g1, cores: 4, gpus: 1}]
partitions: {cpu: {nodes: "c[1-2]"}, gpu: {nodes: g1}}
"""
OFFERS = """
- {name: plain, price: 5000, like: c1}
- {name: gpu, price: 10000, cores: 4, gpus: 1}
"""


def arguments(folder, offers=OFFERS, budget="20k", site=SITE):
    return ["expand", "--policy", write(folder, "site.yaml", site), "--budget", budget,
            "--offers", write(folder, "offers.yaml", offers), "-"]


def test_mixes_are_ranked_by_what_a_replay_of_each_saves(tmp_path):
    result = mete_json(*arguments(tmp_path), input=busy_history())
    assert [(mix["nodes"], mix["price"], mix["helps"]) for mix in result["mixes"]] == [
        ({"plain": 4, "gpu": 0}, 20000, True), ({"plain": 2, "gpu": 1}, 20000, True),
        ({"plain": 0, "gpu": 2}, 20000, False)]
    grown = mete_json("simulate", "--policy", tmp_path / "site.yaml", "--set",
                      "nodes+={names: 'n[1-4]', like: c1}", "-", input=busy_history())
    best = result["mixes"][0]
    assert best["mean_wait_s"] == grown["mean_wait_s"] and best["change"]["verdict"] == "better"
    assert best["saved_wait_s"] == pytest.approx(
        600 * (result["today"]["mean_wait_s"] - grown["mean_wait_s"]))


def test_gpu_nodes_join_the_partition_that_has_such(tmp_path):
    jobs = "partition,submit,cpus,gpus,runtime\n" + "gpu,0,1,1,600\n" * 3
    best = mete_json(*arguments(tmp_path), input=jobs)["mixes"][0]
    assert (best["name"], best["mean_wait_s"]) == ("2 gpu", 0)


def test_a_flat_pool_grows(tmp_path):
    offers = "offers: {big: {cost: 10, cores: 8, max: 1}}"
    result = mete_json(*arguments(tmp_path, offers, 100, "extends: easy"), "--cpus", 16,
                       input=busy_history())
    grown = mete_json("simulate", "--policy", "easy", "--cpus", 24, "-", input=busy_history())
    assert [mix["mean_wait_s"] for mix in result["mixes"]] == [grown["mean_wait_s"]]


def test_no_node_helps_jobs_that_wait_at_a_hidden_cap(tmp_path):
    jobs = "user,submit,start,cpus,runtime\n" + "".join(
        f"ada,0,{n // 2 * 3600},1,3600\n" for n in range(9))
    assert mete_json(*arguments(tmp_path), input=jobs)["helps"] is False
    assert mete(*arguments(tmp_path), input=jobs).stdout.startswith("No mix helps: none takes")
    assert "buys none" in mete(*arguments(tmp_path, budget="4,999"), input=jobs).stdout


@pytest.mark.parametrize("offers, budget, status, message", [
    (OFFERS, "lots", 2, "--budget: `lots`"),
    ("", 9, 1, "expected a list of 1 to 20 offers"),
    ("- {name: a, cores: 4}", 9, 1, "offers.yaml:1"),
    ("- {name: a, price: 0, cores: 4}", 9, 1, "above 0"),
    ("- {name: a, price: 1, cores: 4}\n" * 2, 9, 1, "already an offer `a`"),
    ("\n- {name: a, price: 1, coers: 4}", 9, 1, "offers.yaml:2"),
    ("\n- {name: a, price: 10, coers: 4}", 9, 1, "offers.yaml:2"),
])
def test_mistakes_are_named(tmp_path, offers, budget, status, message):
    done = mete(*arguments(tmp_path, offers, budget), input=busy_history(9), status=status)
    assert message in done.stderr
