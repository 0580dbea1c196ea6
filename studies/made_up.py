"""Seeded sites with caps, holds, outages and partitions that their records do not mention."""

import csv
import io
import json
import random
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from study import jobs_text, mete, mete_json

FIRST_S = 1767225600
HOUR_S = 3600
DAY_S = 24 * HOUR_S
CORES = 8
QUESTIONS = ["another order", "25% more nodes", "the cap lifted"]
BY_ARRIVAL: dict[str, Any] = {"extends": "easy"}
BY_SHARES = {**BY_ARRIVAL, "priority": {"weights": {"fairshare": 50000, "age": 4000}}}
RECORDED = ["id", "user", "partition", "submit", "start", "runtime", "time_limit", "cpus"]


@dataclass
class Site:
    """`known` is what its operators would write down, and `hidden` the rest of its policy."""

    jobs: list[dict[str, object]]
    sizes: dict[str, int]  # each partition's nodes
    known: dict[str, Any]
    hidden: dict[str, Any]
    names_nodes: bool  # in its record


def draw_jobs(dice: random.Random, sizes: dict[str, int], count: int) -> list[dict[str, object]]:
    """Users submit in bursts, at a pace that keeps the nodes about 70% busy."""
    jobs: list[dict[str, Any]] = []
    held_share = dice.uniform(0.03, 0.15)
    while len(jobs) < count:
        [partition] = dice.choices(list(sizes), list(sizes.values()))
        widest = (sizes[partition] * CORES // 4).bit_length()
        burst = dice.choice([1] * 12 + [3, 6, 15])
        request = {"user": f"u{int(20 * dice.random() ** 2)}", "partition": partition,
                   "cpus": 1 << dice.randrange(widest if burst < 6 else 3)}
        length_s, when = dice.lognormvariate(8, 1.1), dice.random()
        for _ in range(burst):
            runtime = int(min(max(length_s * dice.uniform(0.7, 1.3), 60), 16 * HOUR_S))
            jobs.append({**request, "when": when, "runtime": runtime,
                         "time_limit": -(-int(runtime * dice.uniform(1.1, 3)) // 900) * 900,
                         "hold": int(dice.expovariate(1 / (4 * HOUR_S)))
                         if dice.random() < held_share else 0})
    span_s = sum(job["cpus"] * job["runtime"] for job in jobs) / (
        dice.uniform(0.6, 0.78) * CORES * sum(sizes.values()))
    jobs.sort(key=lambda job: float(job["when"]))
    for number, job in enumerate(jobs, 1):
        submit = FIRST_S + int(job.pop("when") * span_s) + number
        job.update(id=number, submit=submit, begin=submit + job.pop("hold"))
    return jobs


def draw_site(seed: int, job_count: int = 4000) -> Site:
    dice = random.Random(seed)
    sizes = dice.choice([{"batch": 16}, {"batch": 24}, {"batch": 16, "long": 8}])
    jobs = draw_jobs(dice, sizes, job_count)
    outages: dict[str, dict[str, object]] = {}
    for number in range(dice.randint(2, 5)):
        start = dice.randrange(FIRST_S, int(str(jobs[-1]["submit"])))
        extent: dict[str, object] = {"nodes": "batch[1-4]"} if number % 2 else {}
        length_s = dice.randint(4, 14) * HOUR_S * (4 if extent else 1)
        outages[f"outage{number}"] = {"start": start, "end": start + length_s, **extent}
    cap = dice.choice([{"running_jobs": dice.randint(3, 8)},
                       {"cpus": sizes["batch"] * CORES // 4 + 8 * dice.randrange(3)}])
    return Site(jobs, sizes, dice.choice([BY_ARRIVAL, BY_ARRIVAL, BY_SHARES]),
                {"limits": [{"per": "user", **cap}], "reservations": outages}, seed % 2 == 0)


def policies(site: Site, is_true: bool) -> list[dict[str, Any]]:
    """Today's policy, and one for each question."""
    def cluster(growth: float) -> dict[str, Any]:
        lists = {name: f"{name}[1-{int(count * growth)}]" for name, count in site.sizes.items()}
        nodes = {"nodes": [{"names": names, "cores": CORES} for names in lists.values()]}
        partitions = {"partitions": {name: {"nodes": names} for name, names in lists.items()}}
        return {**nodes, **(partitions if is_true else {})}

    today = {**site.known, **cluster(1), **(site.hidden if is_true else {})}
    order: dict[str, Any] = {"priority": {}} if "priority" in today else {"extends": "easy-sjbf"}
    return [today, {**today, **order}, {**today, **cluster(1.25)}, {**today, "limits": []}]


def write_policies(site: Site, is_true: bool, folder: Path) -> list[Path]:
    paths = [folder / f"{'true' if is_true else 'known'}{n}.yaml" for n in range(4)]
    for path, policy in zip(paths, policies(site, is_true)):
        path.write_text(json.dumps(policy))
    return paths


def record_of(site: Site, policy: Path) -> str:
    """The schedule, with no word of why a job waited."""
    schedule = mete("simulate", "--policy", policy, "--schedule", "-", "-",
                    stdin=jobs_text(site.jobs))
    columns = RECORDED + ["node_list"] * site.names_nodes
    return jobs_text([{key: row[key] for key in columns}
                      for row in csv.DictReader(io.StringIO(schedule))])


def changes(paths: list[Path], jobs: str, *options: str) -> list[float]:
    """The change in the mean wait, in percent, for each question."""
    result = mete_json("compare", *(f"--policy={path}" for path in paths), "--repeats=0", *options,
                       "-", stdin=jobs)
    today, *others = [policy["mean_wait_s"] for policy in result["policies"]]
    return [100 * (other / today - 1) for other in others]
