"""A site with ten times as much of everything. It should take about ten times as long, and takes a
hundred times if each job is held against all users, limits or reservations."""

import json
import random
from pathlib import Path

from suite.bench import Bench, Line, Outcome, fastest

USERS = 20_000
USERS_PER_ACCOUNT = 5
USERS_PER_QOS = 50
USERS_PER_RESERVATION = 20
USERS_PER_RACK = 200
JOBS_PER_USER = 10
NODES = 200
GAP_S = 30
FIRST_SUBMIT_S = 1_767_225_600


def write_policy(path: Path, users: int) -> None:
    racks = users // USERS_PER_RACK
    accounts = range(users // USERS_PER_ACCOUNT)
    between_reservations_s = USERS_PER_RESERVATION * JOBS_PER_USER * GAP_S
    starts_s = range(FIRST_SUBMIT_S, FIRST_SUBMIT_S + users * JOBS_PER_USER * GAP_S,
                     between_reservations_s)
    path.write_text(json.dumps({
        "extends": "fair",
        "nodes": [{"names": f"r{rack}n[1-{NODES // racks}]", "cores": 8, "features": [f"r{rack}"]}
                  for rack in range(racks)],
        "accounts": {f"a{i}": {"users": [f"u{i * USERS_PER_ACCOUNT + j}"
                                         for j in range(USERS_PER_ACCOUNT)]} for i in accounts},
        "partitions": {"main": {"allow": {"accounts": [f"a{i}" for i in accounts]}}},
        "qos": {f"q{i}": {"priority": i} for i in range(users // USERS_PER_QOS)},
        "limits": [{"where": {"account": f"a{i}"}, "cpus": 64} for i in accounts],
        "reservations": {f"r{start_s}": {"start": start_s, "end": start_s + 600, "nodes": "r0n1"}
                         for start_s in starts_s}}))


def write_jobs(path: Path, users: int) -> None:
    dice = random.Random(1)
    with path.open("w") as out:
        out.write("submit,user,qos,cpus,runtime,time_limit\n")
        for i in range(users * JOBS_PER_USER):
            user = dice.randrange(users)
            out.write(f"{FIRST_SUBMIT_S + i * GAP_S},u{user},q{user // USERS_PER_QOS},"
                      f"{dice.choice([1, 4, 8, 32])},{dice.randrange(60, 7200)},7200\n")


def replay_s(bench: Bench, users: int) -> float:
    folder = bench.new_folder()
    write_policy(folder / "site.yaml", users)
    write_jobs(folder / "jobs.csv", users)
    usage = fastest(3, bench.mete, "simulate", "--json", "--policy", folder / "site.yaml",
                    folder / "jobs.csv")
    if json.loads(usage.output)["finished"] != users * JOBS_PER_USER:
        raise RuntimeError("some jobs did not run")
    return usage.cpu_s


def breadth(bench: Bench) -> Outcome:
    whole_s, tenth_s = replay_s(bench, USERS), replay_s(bench, USERS // 10)
    return Outcome(f"{whole_s:.1f} s", f"a tenth: {tenth_s:.2f} s",
                   f"{whole_s / tenth_s:.0f}× as long", whole_s / tenth_s <= 30)


LINES = [
    Line("breadth", "200,000 jobs of 20,000 users, with 4,000 accounts and limits, 1,000 "
         "reservations, 400 QOS and 100 kinds of node", "30× the tenth", breadth),
]
