"""Replays on real nodes with deep bookings, as an imported policy has."""

import functools
import gzip
import itertools
import json
import random
from collections.abc import Iterator
from pathlib import Path

from suite.bench import Bench, Line, Outcome, fastest, timed
from suite.replay import FIRST_SUBMIT_S, LIMITS_MIN, RICC

RICC_JOBS = 40_000
POOL = "{names: pool, cores: 8192}"
NODES = "{names: 'n[1-1024]', cores: 8}"

YEAR_JOBS = 1_000_000
YEAR_S = 365 * 86_400
USERS = 600
TODAY = """
nodes:
  - {names: "c[1-880]", cores: 64, memory: 256G}
  - {names: "m[1-40]", cores: 64, memory: 1024G}
  - {names: "g[1-80]", cores: 64, memory: 512G, gpus: 4}
partitions:
  cpu: {nodes: "c[1-880]", default: true, max_time: 2d}
  bigmem: {nodes: "m[1-40]", max_time: 2d}
  gpu: {nodes: "g[1-80]", max_time: 2d}
priority: {weights: {fairshare: 10000, age: 1000, size: 1000}}
scheduling: {bookings: all}
limits:
  - {per: user, running_jobs: 200}
  - {per: user, where: {partition: gpu}, gpus: 32}
  - {per: account, cpus: 16384}
"""
HIDDEN_CAP = "  - {per: user, where: {partition: bigmem}, running_jobs: 6}\n"
CHANGES = {"short-first": "priority: {weights: {urgency: 10000}}",
           "lower-cap": "limits: [{per: user, running_jobs: 100}]"}
# The share of submissions, the partition, and the nodes, CPUs, GiB and GPUs that they may ask for.
KINDS = [(0.52, "cpu", [(1, 1, 2, 0), (1, 1, 8, 0), (1, 4, 16, 0), (1, 8, 16, 0), (1, 16, 96, 0)]),
         (0.25, "cpu", [(1, 32, 128, 0), (1, 64, 240, 0), (2, 128, 480, 0), (4, 256, 960, 0)]),
         (0.03, "cpu", [(8, 512, 1920, 0), (16, 1024, 3840, 0), (32, 2048, 7680, 0)]),
         (0.001, "cpu", [(64, 4096, 15360, 0), (128, 8192, 30720, 0)]),
         (0.04, "bigmem", [(1, 8, 256, 0), (1, 16, 400, 0), (1, 64, 1000, 0)]),
         (0.15, "gpu", [(1, 4, 32, 1), (1, 8, 64, 1), (1, 16, 128, 1), (1, 32, 256, 2)])]


@functools.cache
def first_of_ricc(bench: Bench) -> Path:
    path = bench.new_folder() / "ricc.swf"
    with gzip.open(bench.trace(RICC), "rt") as lines:
        jobs = (line for line in lines if not line.startswith(";"))
        path.write_text("".join(itertools.islice(jobs, RICC_JOBS)))
    return path


def replay_s(bench: Bench, nodes: str, bookings: int) -> float:
    policy = bench.new_folder() / "policy.yaml"
    policy.write_text(f"{{extends: fair, nodes: [{nodes}], scheduling: {{bookings: {bookings}}}}}")
    return fastest(3 if bookings < 100 else 1, bench.mete, "simulate", "--policy", policy,
                   first_of_ricc(bench)).cpu_s


def beside_pool(bookings: int, bench: Bench) -> Outcome:
    nodes_s, pool_s = (replay_s(bench, nodes, bookings) for nodes in (NODES, POOL))
    return Outcome(f"{nodes_s:.2f} s", f"a pool of 8,192: {pool_s:.2f} s",
                   f"{nodes_s / pool_s:.1f}× as long", nodes_s / pool_s <= 5)


def year_rows(dice: random.Random) -> Iterator[str]:
    """Users submit like jobs in batches, the larger the smaller the job."""
    submit_s = float(FIRST_SUBMIT_S)
    while True:
        _, partition, sizes = dice.choices(KINDS, [share for share, _, _ in KINDS])[0]
        nodes, cpus, memory_gib, gpus = dice.choice(sizes)
        user = int(USERS * dice.random() ** 2)
        limit_s = 60 * dice.choice([*LIMITS_MIN, 2880])
        count = min(int(dice.paretovariate(1.2)), 200 if cpus <= 16 and not gpus else 8)
        submit_s += dice.expovariate(YEAR_JOBS / 2.9 / YEAR_S)
        for _ in range(count):
            run_s = 1 + int((limit_s - 1) * dice.random() ** 0.55)
            yield (f"{submit_s:.0f},user{user},group{user % 80},{partition},{nodes},{cpus},"
                   f"{memory_gib}G,{gpus},{run_s},{limit_s}\n")


def write_year(bench: Bench, folder: Path, count: int = YEAR_JOBS) -> None:
    """The record is a schedule with node lists, made with a cap that the policy does not state."""
    with (folder / "jobs.csv").open("w") as out:
        out.write("submit,user,account,partition,nodes,cpus,memory,gpus,runtime,time_limit\n")
        out.writelines(itertools.islice(year_rows(random.Random(1)), count))
    (folder / "today.yaml").write_text(TODAY)
    (folder / "truth.yaml").write_text(TODAY + HIDDEN_CAP)
    timed(bench.mete, "simulate", "--policy", folder / "truth.yaml", folder / "jobs.csv",
          "--schedule", folder / "record.csv")


def year(bench: Bench) -> Outcome:
    folder = bench.new_folder()
    write_year(bench, folder)
    learnt = timed(bench.mete, "calibrate", "--policy", folder / "today.yaml",
                   folder / "record.csv", "-o", folder / "site.yaml")
    for name, change in CHANGES.items():
        (folder / f"{name}.yaml").write_text(f"extends: site.yaml\n{change}")
    compared = timed(bench.mete, "compare", "--json", folder / "record.csv",
                     *(f"--policy={folder / name}.yaml" for name in ("site", *CHANGES)))
    wait_s = json.loads(compared.output)["baseline"]["recorded_mean_wait_s"]
    return Outcome(f"{learnt.wall_s:.0f} s and {compared.wall_s:.0f} s, "
                   f"{max(learnt.peak_mib, compared.peak_mib):,.0f} MiB",
                   f"a mean wait of {wait_s / 60:.0f} minutes",
                   met=learnt.wall_s + compared.wall_s < 300)


LINES = [
    *(Line(f"nodes-{depth}", f"40,000 jobs of RICC on 1,024 nodes, `fair`, `bookings: {depth}`",
           "at most 5×", functools.partial(beside_pool, depth)) for depth in (1, 10, 2500)),
    Line("year", "Calibrate, then compare three policies: 1 million jobs on 1,000 nodes with GPUs, "
         "partitions and limits", "5 minutes", year),
]
