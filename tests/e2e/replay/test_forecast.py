"""`mete forecast`."""

import shutil

import pytest

from harness import ROOT, mete, mete_json
from replaying import write

EXAMPLE = ROOT / "examples/scenarios/ai-joins.yaml"
SMALL = """
days: 14
seeds: 3
policy:
  nodes:
    - {names: "c[1-8]", cores: 8}
    - {names: "g[1-4]", cores: 8, gpus: 4}
  partitions: {batch: {max_time: 12h}, gpu: {nodes: "g[1-4]"}}
  qos: {quick: {boost: 100}}
communities:
  old: {model: classical, load: 60%, users: 5}
  new: {model: ai, load: 0.6, users: 5, partition: gpu}
"""


def forecast(folder, *changes, text=SMALL, options=()):
    settings = [word for change in changes for word in ("--set", change)]
    return mete_json("forecast", write(folder, "future.yaml", text), *settings, *options)


def community(figures, name):
    return next(entry for entry in figures["communities"] if entry["name"] == name)


def cost(figures, of, to):
    return next(entry for entry in figures["costs"] if (entry["of"], entry["to"]) == (of, to))


def test_the_example_runs_and_loses_no_job():
    done = mete("forecast", EXAMPLE, "--set", "days=7", "--set", "seeds=2")
    assert not done.stderr
    assert "classical" in done.stdout and "ADDED BY THEM" in done.stdout


def test_communities_bring_their_load_and_cost_each_other_time(tmp_path):
    figures = forecast(tmp_path)
    assert (figures["cpus"], figures["gpus"]) == (96, 16)
    old, new = community(figures, "old"), community(figures, "new")
    assert old["cpu_hours"]["mean"] == pytest.approx(0.6 * 96 * 14 * 24, rel=0.03)
    assert new["mean_gpus"] == pytest.approx(0.6 * 16)
    assert old["unfinished"]["max"] == new["unfinished"]["max"] == 0
    assert old["mean_wait_s"]["min"] < old["mean_wait_s"]["mean"] < old["mean_wait_s"]["max"]
    assert old["interactive_mean_wait_s"]["mean"] is None
    assert cost(figures, "new", "old")["added"]["mean_wait_s"]["mean"] > 0
    assert cost(figures, "old", "new")["added"]["mean_wait_s"]["mean"] > 0


def test_the_wait_without_a_community_is_that_of_a_scenario_without_it(tmp_path):
    alone = forecast(tmp_path, "communities.old=null")
    assert alone["costs"] == []
    without = cost(forecast(tmp_path), "old", "new")["without"]
    assert without["mean_wait_s"] == community(alone, "new")["mean_wait_s"]


def test_communities_on_separate_nodes_cost_each_other_nothing(tmp_path):
    figures = forecast(tmp_path, "policy.partitions.batch.nodes=c[1-8]")
    for entry in figures["costs"]:
        assert entry["added"]["mean_wait_s"] == {"mean": 0, "min": 0, "max": 0}


def test_figures_depend_on_the_seeds_and_not_on_the_workers(tmp_path):
    figures = forecast(tmp_path, options=("-j", 1))
    assert figures == forecast(tmp_path, options=("-j", 4))
    assert figures != forecast(tmp_path, "first_seed=9")


def test_growth_accuracy_priority_and_feedback_each_have_their_effect(tmp_path):
    def new(*changes):
        return community(forecast(tmp_path, *changes), "new")

    plain = new()
    grown = new("communities.new.growth=1.25")
    assert grown["cpu_hours"]["mean"] == pytest.approx(1.25 * plain["cpu_hours"]["mean"], rel=0.03)
    exact = new("communities.new.accuracy=90%")
    assert exact["cpu_hours"] == plain["cpu_hours"] and exact["mean_wait_s"] != plain["mean_wait_s"]
    first = new("communities.new.interactive.qos=quick")
    assert first["interactive_mean_wait_s"]["mean"] < plain["interactive_mean_wait_s"]["mean"]
    patient = new("feedback=true")
    assert patient["finished"] == plain["finished"]
    assert patient["mean_wait_s"]["mean"] < plain["mean_wait_s"]["mean"]


def test_files_are_found_beside_the_scenario(tmp_path):
    shutil.copy(ROOT / "tests/models/version-1.model", tmp_path / "today.model")
    write(tmp_path, "site.yaml", "extends: easy")
    text = "days: 28\ncpus: 100\npolicy: site.yaml\ncommunities:\n"
    text += "  a: {model: today.model}\n  b: {model: today.model, load: 30%}\n"
    text += "  c: {model: classical, load: 10%}\n"
    figures = forecast(tmp_path, text=text)
    assert community(figures, "a")["finished"]["mean"] == pytest.approx(80, abs=2)
    assert community(figures, "b")["mean_cpus"] == pytest.approx(30, rel=1e-3)
    assert len(figures["costs"]) == 6


def test_overload_and_refusals_are_told(tmp_path):
    path = write(tmp_path, "future.yaml", SMALL)
    changes = "days=3", "communities.new.growth=2", "policy.limits=[{per: job, cpus: 8}]"
    done = mete("forecast", path, *(f"--set={change}" for change in changes))
    assert "19 GPUs on average, and the machine has 16" in done.stderr
    assert "jobs of `old` never ran" in done.stderr and "refused" in done.stderr


@pytest.mark.parametrize(
    "right, wrong, complaint",
    [
        ("policy:", "polcy:", "future.yaml:4: polcy: unknown key `polcy`; did you mean `policy`?"),
        ("cores: 8}", "cors: 8}", "future.yaml:6: nodes.0.cors: unknown key"),
        ("days: 14", "days: 0", "future.yaml:2: days:"),
        ("load: 60%", "growth: 30%", ":11: communities.old.growth: `30%` is not a factor"),
        ("load: 60%", "accuracy: 90", "`90` is not a number from 0.001 to 1"),
        ("model: classical", "model: gone.model", "gone.model` is neither `classical`, `ai` nor"),
        ("model: classical,", "", "`model` is missing"),
        ("partition: gpu", "partition: gpus", "the policy has no partition `gpus`"),
        (", gpus: 4", "", "name a `partition` with GPUs"),
        (SMALL, "communities: {a: {model: ai}}", "there is no machine"),
        (SMALL, "cpus: 4\ncommunities: {}", "name from 1 to 32"),
        (SMALL, "", "`communities` is missing"),
    ],
    ids=lambda value: value[:16],
)
def test_a_mistake_is_shown_in_its_place(tmp_path, right, wrong, complaint):
    path = write(tmp_path, "future.yaml", SMALL.replace(right, wrong))
    assert complaint in mete("forecast", path, status=1).stderr
