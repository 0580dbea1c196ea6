"""Billing and fair-share against what a real Slurm answered; see tests/recorded."""

import json
import math

import pytest
from harness import ROOT, mete, mete_json
from replaying import inputs, rows_of, schedule

RECORDED = ROOT / "tests/recorded"


def table(name, delimiter="\t"):
    return rows_of((RECORDED / name).read_text(), delimiter=delimiter)


def rates_of(weights):
    """Slurm's `CPU=1,Mem=0.25G` as a partition's rates; a memory weight with no G is per MiB."""
    rates = {}
    for term in (weights or "CPU=1").split(","):
        name, value = term.split("=")
        per_mib = name == "Mem" and not value.endswith("G")
        key = {"CPU": "cpu", "Mem": "memory", "GRES/gpu": "gpu"}[name]
        rates[key] = float(value.rstrip("G")) * (1024 if per_mib else 1)
    return rates


@pytest.mark.parametrize("mode, combine", [("sum", "sum"), ("max_tres", "max")])
def test_billing_agrees_on_every_allocation(tmp_path, mode, combine):
    rows = [row for row in table("billing.tsv") if row["mode"] == mode]
    rows = [row for row in rows if "Node=" not in row["weights"]]
    policy = {
        "nodes": [
            {"names": "c[1-2]", "cores": 48, "memory": "180G"},
            {"names": "g[1-2]", "cores": 64, "threads_per_core": 2, "memory": "480G", "gpus": 4},
        ],
        "partitions": {
            row["partition"]: {
                "nodes": "c[1-2]" if row["threads_per_core"] == "1" else "g[1-2]",
                "rates": rates_of(row["weights"]),
            }
            for row in rows
        },
        "billing": {"combine": combine},
    }
    jobs = "submit,runtime,partition,nodes,cpus,memory,gpus\n" + "".join(
        "0,1,{partition},{nodes},{cpus},{mem_mb},{gpus}\n".format(**row) for row in rows
    )
    runs = schedule(*inputs(tmp_path, json.dumps(policy), jobs))

    assert len(runs) == len(rows) == 39
    for row, run in zip(rows, runs):
        assert (run["cpus"], run["memory"]) == (row["cpus"], row["mem_mb"]), row
        assert math.floor(float(run["billing"]) + 1e-9) == int(row["billing"]), row


def user_shares(*arguments):
    rows = mete_json("shares", *arguments)
    return {(row["account"], row["user"]): row for row in rows if row["user"]}


def test_usage_keeps_the_fraction_that_slurms_billing_drops(tmp_path):
    (row,) = table("truncation.tsv")
    policy = {
        "partitions": {"main": {"rates": rates_of(row["weights"])}},
        "fairshare": {"half_life": 0},
    }
    jobs = f"user,start,runtime,cpus,memory\nada,0,{row['elapsed_s']},9,1G\n"
    shares = user_shares(*inputs(tmp_path, json.dumps(policy), jobs))
    assert shares["ada", "ada"]["usage"] == pytest.approx(float(row["fairshare_raw_usage"]))


def recorded_tree(algorithm):
    """The policy and a history with the recorded usage. Slurm's user root, who stands directly
    under the root, is the only member of a transparent account."""
    accounts = {"admin": {"shares": "parent", "users": {"root": 1}}}
    jobs = "account,user,start,runtime,cpus\n"
    for row in table("tree.tsv"):
        if not row["user"]:
            accounts[row["account"]] = dict(parent=row["parent"], shares=row["shares"], users={})
        elif row["account"] != "root":
            accounts[row["account"]]["users"][row["user"]] = row["shares"]
            jobs += "{account},{user},0,{raw_usage},1\n".format(**row)
    policy = {"accounts": accounts, "fairshare": {"algorithm": algorithm, "half_life": 0}}
    return json.dumps(policy), jobs


@pytest.mark.parametrize(
    "algorithm, recording, tied",
    [("classic", "sshare-classic.txt", ()), ("tree", "sshare-fairtree.txt", ("bio", "chem"))],
)
def test_fair_share_agrees(tmp_path, algorithm, recording, tied):
    ours = user_shares(*inputs(tmp_path, *recorded_tree(algorithm)))
    theirs = [row for row in table(recording, "|") if row["User"]]
    assert len(ours) == len(theirs) == 15
    for row in theirs:
        account = row["Account"].strip().replace("root", "admin")
        share = ours[account, row["User"]]
        assert share["usage"] == pytest.approx(float(row["RawUsage"]))
        if account not in tied:
            assert share["fairshare"] == pytest.approx(float(row["FairShare"]), abs=1e-6), row


def test_the_users_of_tied_accounts_are_ranked_together(tmp_path):
    ours = user_shares(*inputs(tmp_path, *recorded_tree("tree")))
    users = [("bio", "alice"), ("chem", "erin"), ("chem", "frank"), ("bio", "grace")]
    assert [round(ours[user]["fairshare"] * 15) for user in users] == [8, 7, 7, 5]


def test_a_history_counts_failed_and_requeued_runs_at_their_recorded_times(tmp_path):
    policy = "qos: {tenfold: {usage_factor: 10}}\nfairshare: {window: 1000s}"
    jobs = """id,user,qos,start,end,cpus,state
        1,ada,,0,500,64,COMPLETED
        2,ada,,9000,9100,2,FAILED
        3,bob,tenfold,9100,9150,1,PREEMPTED
        3,bob,tenfold,9500,9600,1,COMPLETED
        4,cy,,,,8,CANCELLED
    """
    shares = user_shares(*inputs(tmp_path, policy, jobs))
    usage = {user: row["usage"] for (_, user), row in shares.items()}
    assert usage == pytest.approx({"ada": 200, "bob": 1500})


@pytest.mark.parametrize("days, left", [(1, 512), (2, 256), (3, 128)])
def test_usage_halves_in_each_half_life(tmp_path, days, left):
    jobs = f"user,start,runtime,cpus\nada,0,1,1024\nbob,{days * 86400},1,1\n"
    shares = user_shares(*inputs(tmp_path, "fairshare: {half_life: 1d}", jobs))
    assert shares["ada", "ada"]["usage"] == pytest.approx(left, rel=1e-3)


def test_a_run_that_the_policy_would_refuse_counts_at_its_partitions_rates(tmp_path):
    policy = """
        nodes: [{names: n1, cores: 8}]
        partitions: {main: {max_time: 1h, rates: {cpu: 3}}}
        accounts: {lab: {users: [ada]}}
        fairshare: {half_life: 0}
    """
    jobs = "id,user,start,runtime,time_limit,cpus\n7,ada,0,100,2h,2\n"
    done = mete("shares", *inputs(tmp_path, policy, jobs), "--json")
    assert [row["usage"] for row in json.loads(done.stdout) if row["user"] == "ada"] == [600]
    assert "job 7" in done.stderr and "at most 1h" in done.stderr
