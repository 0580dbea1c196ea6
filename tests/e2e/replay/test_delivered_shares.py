"""Promised shares beside delivered ones, in `mete compare` and `mete shares`."""

import json
import random
from collections import Counter

import pytest
from harness import mete, mete_json
from replaying import schedule, write

TREE = """extends: easy
nodes: [{names: n1, cores: 8}]
accounts:
  science: {shares: 3}
  physics: {parent: science, shares: 2, users: '*'}
  wing: {parent: science, shares: parent}
  biology: {parent: wing, shares: 1, users: '*'}
  arts: {shares: 1, users: '*'}
"""
HEADER = "user,account,submit,start,cpus,runtime,time_limit\n"
# Each holds the machine for 100 s in turn. Both have a job waiting until 200.
TURNS = HEADER + "".join(
    f"ada,{account},0,{start},8,100,100\n"
    for start, account in zip(range(0, 400, 100), ["physics", "arts", "physics", "arts"]))


def shares_of(*arguments):
    shares = mete_json("compare", *arguments)["shares"]
    return shares["by"], {
        group["name"]: [(each["promised_share"], each["delivered_share"])
                        for each in group["policies"]] for group in shares["groups"]}


def test_only_the_time_of_a_contest_counts(tmp_path):
    arguments = ("--policy", "easy", "--policy", write(tmp_path, "tree.yaml", TREE),
                 write(tmp_path, "jobs.csv", TURNS))
    assert shares_of(*arguments) == (
        "account", {"physics": [(0.75, 0.5)] * 2, "arts": [(0.25, 0.5)] * 2})
    page = tmp_path / "page.html"
    lines = [line.split() for line in mete("compare", *arguments, "-o", page).stdout.splitlines()]
    assert ["physics", "easy", "75%", "50%"] in lines
    assert "Shares under easy" in page.read_text()


def test_without_accounts_users_have_equal_shares(tmp_path):
    jobs = write(tmp_path, "jobs.csv", TURNS.replace("ada,arts", "bob,arts"))
    assert shares_of("--policy", "easy", "--cpus", 8, jobs) == (
        "user", {"ada": [(0.5, 0.5)], "bob": [(0.5, 0.5)]})
    assert shares_of("--policy", "easy", "--cpus", 32, jobs) == ("user", {})


def test_a_window_has_the_contest_of_its_time_whenever_the_jobs_came(tmp_path):
    jobs = write(tmp_path, "jobs.csv", TURNS + "ada,arts,100,400,8,100,100\n")
    arguments = "--policy", write(tmp_path, "tree.yaml", TREE), jobs
    assert shares_of(*arguments, "--from", 100, "--until", 150)[1] == {
        "physics": [(0.75, 0)], "arts": [(0.25, 1)]}


def promise_among(waiting):
    science = {name: shares for name, shares in (("physics", 2), ("biology", 1)) if name in waiting}
    arts = 0.25 if "arts" in waiting else 0
    return {"arts": arts} | {name: (1 - arts) * shares / sum(science.values())
                             for name, shares in science.items()}


@pytest.mark.parametrize("seed", range(3))
def test_the_figures_are_those_of_a_count_second_by_second(tmp_path, seed):
    draw = random.Random(seed)
    jobs = HEADER + "".join(
        f"ada,{draw.choice(['physics', 'biology', 'arts'])},{submit},,{draw.randint(1, 8)},"
        f"{draw.randint(1, 30)},30\n" for submit in sorted(draw.sample(range(1500), 150)))
    arguments = "--policy", write(tmp_path, "tree.yaml", TREE), write(tmp_path, "jobs.csv", jobs)
    runs = [(run["account"], *(int(run[key]) for key in ("submit", "start", "end", "cpus")))
            for run in schedule(*arguments)]
    promised, delivered = Counter(), Counter()
    for now in range(max(run[3] for run in runs)):
        waiting = {account for account, submit, start, _, _ in runs if submit <= now < start}
        for account, _, start, end, cpus in runs:
            if len(waiting) > 1 and account in waiting and start <= now < end:
                delivered[account] += cpus
                promised.update({name: cpus * part
                                 for name, part in promise_among(waiting).items()})
    whole = sum(delivered.values())
    assert shares_of(*arguments)[1] == {
        name: [pytest.approx((promised[name] / whole, delivered[name] / whole))]
        for name in ("physics", "biology", "arts")}


SPLIT = """extends: easy
nodes: [{names: 'c[1-3]', cores: 4}, {names: g1, cores: 4, gpus: 1}]
partitions: {cpu: {nodes: 'c[1-3]'}, gpu: {nodes: g1}, all: {}}
accounts: {a: {users: '*'}, b: {users: '*'}, c: {shares: 3, users: '*'}}
"""


def split_site(folder, *jobs):
    """Each job is (account, partition, cpus, gpus), and comes at 0 for 100 s."""
    text = "user,account,partition,cpus,gpus,submit,runtime,time_limit\n" + "".join(
        f"ada,{','.join(map(str, job))},0,100,100\n" for job in jobs)
    return "--policy", write(folder, "split.yaml", SPLIT), write(folder, "jobs.csv", text)


def test_accounts_that_wait_for_other_nodes_are_promised_nothing(tmp_path):
    apart = [("a", "cpu", 12, 0), ("b", "gpu", 4, 1)] * 4
    assert shares_of(*split_site(tmp_path, *apart))[1] == {}
    beside = [("a", "cpu", 12, 0)] * 4 + [("b", "gpu", 4, 1), ("c", "gpu", 4, 1)] * 2
    assert shares_of(*split_site(tmp_path, *beside))[1] == {
        "b": [(0.25, 0.5)], "c": [(0.75, 0.5)]}


def test_a_run_counts_in_a_contest_only_for_what_it_holds_of_those_nodes(tmp_path):
    # They compete until 300, for the node with the GPU alone: a quarter of what `a` holds.
    jobs = [("a", "all", 16, 0), ("b", "all", 4, 1)] * 3
    assert shares_of(*split_site(tmp_path, *jobs), "--until", 300)[1] == {
        "a": [pytest.approx((1 / 2, 2 / 3))], "b": [pytest.approx((1 / 2, 1 / 3))]}


@pytest.mark.parametrize("aim", [("--goal", "shares"), ("--require", "shares<=10%")])
def test_tuning_for_shares_needs_a_contest(tmp_path, aim):
    site = split_site(tmp_path, *[("a", "cpu", 12, 0), ("b", "gpu", 4, 1)] * 4)
    done = mete("tune", "--vary", "priority.weights.usage=0,100", *aim, *site, status=1)
    assert "no two accounts waited for the same nodes" in done.stderr


def test_a_bound_is_not_met_on_a_later_part_that_has_no_contest(tmp_path):
    jobs = write(tmp_path, "jobs.csv", TURNS + "ada,arts,1000,1000,8,100,100\n")
    done = mete("tune", "--policy", write(tmp_path, "tree.yaml", TREE), "--fit", 0.8, "--json",
                "--vary", "priority.weights.usage=0,100", "--require", "shares<=90%", jobs)
    assert "on the later part `shares` cannot be measured" in done.stderr
    assert not json.loads(done.stdout)["test"]["met"]


def test_the_tree_shows_parts_of_the_whole_cluster(tmp_path):
    arguments = ("shares", "--policy", write(tmp_path, "tree.yaml", TREE),
                 write(tmp_path, "jobs.csv", TURNS))
    rows = {row["account"]: row for row in mete_json(*arguments, "--tree") if not row["user"]}
    assert {name: row["promised_share"] for name, row in rows.items()} == {
        "root": 1, "science": 0.75, "physics": 0.5, "wing": None, "biology": 0.25, "arts": 0.25}
    assert rows["physics"]["usage_fraction"] == 1
    assert rows["physics"]["delivered_share"] == pytest.approx(0.5, abs=0.001)
    assert "PROMISED  DELIVERED" in mete(*arguments).stdout
