"""Replays, each as a whole process that reads its compressed trace."""

import functools
import json
import math
import random
import sys
from pathlib import Path

from suite.bench import ROOT, Bench, Line, Outcome, fastest, timed

BLUE = "SDSC-BLUE-2000-4.2-cln.swf.gz"
RICC = "RICC-2010-2.swf.gz"
CTC = "CTC-SP2-1996-3.1-cln.swf.gz"
TRIES = 5

CAPABILITY_JOBS = 1_000_000
CAPABILITY_NODES = 8256
CORES_PER_NODE = 12
OFFERED_LOAD = 0.85
# The share of jobs in each of the policy's partitions, and their least and most nodes.
SIZE_CLASSES = [(0.75, 1, 42), (0.22, 43, 682), (0.028, 683, 4128), (0.002, 4129, 8256)]
LIMITS_MIN = [10, 30, 60, 120, 240, 480, 720, 1440]
FIRST_SUBMIT_S = 1_767_225_600  # 2026, the year of the policy's reservation


@functools.cache
def jobs_per_s(bench: Bench, trace: str, policy: str) -> float:
    usage = fastest(TRIES, bench.mete, "simulate", "--json", "--policy", policy, bench.trace(trace))
    return float(json.loads(usage.output)["jobs"]) / usage.wall_s


def blue(bench: Bench) -> Outcome:
    script = fastest(2, sys.executable, ROOT / "tests/peers/refsim.py", "--policy", "easy",
                     bench.trace(BLUE))
    theirs = (script.output.count("\n") - 1) / script.wall_s
    ours = jobs_per_s(bench, BLUE, "easy")
    return Outcome(f"{ours:,.0f} jobs/s", f"refsim.py: {theirs:,.0f}", f"{ours / theirs:.1f}×",
                   ours / theirs >= 15)


def beside_easy(trace: str, policy: str, easy_trace: str, most: float, bench: Bench) -> Outcome:
    ours, easy = jobs_per_s(bench, trace, policy), jobs_per_s(bench, easy_trace, "easy")
    beside = "`easy`" if trace == easy_trace else "BLUE"
    return Outcome(f"{1e6 / ours:.1f} µs a job", f"{beside}: {1e6 / easy:.1f} µs",
                   f"{easy / ours:.1f}× as long", easy / ours <= most)


def smart(bench: Bench) -> Outcome:
    """At half as much load again, CTC's queue grows to thousands of unlike jobs."""
    ours_s, easy_s = (fastest(2, bench.mete, "simulate", "--policy", policy, "--load", "1.5",
                              bench.trace(CTC)).cpu_s for policy in ("smart", "easy"))
    return Outcome(f"{ours_s:.2f} s", f"`easy`: {easy_s:.2f} s", f"{ours_s / easy_s:.1f}× as long",
                   ours_s / easy_s <= 3)


def write_capability_jobs(path: Path, count: int = CAPABILITY_JOBS) -> None:
    """Sizes are even on a log scale within each class, and a job uses a third of its limit."""
    dice = random.Random(1)
    jobs = []
    shares = [share for share, _, _ in SIZE_CLASSES]
    for _, least, most in dice.choices(SIZE_CLASSES, shares, k=count):
        nodes = int(math.exp(dice.uniform(math.log(least), math.log(most + 1))))
        limit_s = 60 * dice.choice(LIMITS_MIN)
        jobs.append((nodes, max(1, int(limit_s * dice.random() ** 2)), limit_s))
    node_s = sum(nodes * run_s for nodes, run_s, _ in jobs)
    gap_s = node_s / len(jobs) / CAPABILITY_NODES / OFFERED_LOAD
    submit_s = float(FIRST_SUBMIT_S)
    with path.open("w") as out:
        out.write("submit,user,cpus,runtime,time_limit\n")
        for nodes, run_s, limit_s in jobs:
            submit_s += dice.expovariate(1 / gap_s)
            user = dice.choice(["ada", "bob", "wes"])
            out.write(f"{submit_s:.0f},{user},{nodes * CORES_PER_NODE},{run_s},{limit_s}\n")


def capability(bench: Bench) -> Outcome:
    jobs = bench.new_folder() / "jobs.csv"
    write_capability_jobs(jobs)
    usage = timed(bench.mete, "simulate", "--json", "--policy", ROOT / "examples/capability.yaml",
                  jobs)
    figures = json.loads(usage.output)
    if figures["finished"] != CAPABILITY_JOBS:
        raise RuntimeError(f"only {figures['finished']} jobs ran")
    return Outcome(f"{usage.wall_s:.0f} s, {usage.peak_mib:.0f} MiB, at "
                   f"{figures['utilization']:.0%} utilization",
                   met=usage.wall_s < 60 and usage.peak_mib < 1024)


LINES = [
    Line("blue", "Replay SDSC-BLUE, `easy`", "15×", blue),
    Line("ricc", "Replay RICC, `easy`", "at most 4×",
         functools.partial(beside_easy, RICC, "easy", BLUE, 4)),
    Line("conservative", "Replay CTC, `conservative`", "at most 10×",
         functools.partial(beside_easy, CTC, "conservative", CTC, 10)),
    Line("fair", "Replay CTC, `fair`", "at most 3×",
         functools.partial(beside_easy, CTC, "fair", CTC, 3)),
    Line("smart", "Replay CTC at load 1.5, `smart`", "at most 3×", smart),
    Line("capability", "1 million jobs on 8,256 nodes, `examples/capability.yaml`",
         "60 s and 1 GiB", capability),
]
