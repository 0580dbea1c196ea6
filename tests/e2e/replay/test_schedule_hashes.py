"""Schedules on many nodes stay the same, byte for byte, unless a rule is changed on purpose.

After such a change, `METE_RECORD_HASHES=1` writes the new hashes to tests/recorded.
"""

import csv
import hashlib
import json
import os
import random

import pytest
from harness import ROOT
from replaying import instant, rows_of, schedule, write

RECORDED = ROOT / "tests/recorded/schedule-hashes"
PRESETS = sorted(path.stem for path in (ROOT / "presets").glob("*.yaml"))
EXAMPLES = sorted(path.stem for path in (ROOT / "examples").glob("*.csv"))
COLUMNS = "id", "start", "end", "state", "qos", "node_list", "cpus", "gpus", "billing", "charge"
CLUSTER = """
timezone: UTC
nodes:
  - {names: "thin[01-16]", cores: 8, memory: 32G}
  - {names: "fat[1-4]", cores: 16, threads_per_core: 2, memory: 256G, features: [fat]}
  - {names: "gpu[1-4]", cores: 12, memory: 96G, gpus: {a100: 2, t4: 2}}
licenses: {solver: 6}
limits: [{per: user, gpus: 10}, {per: user, cpus: 200}]
"""


def mixed_jobs(count=3000):
    dice = random.Random(1).random
    rows = ["user,submit,cpus,nodes,gpus,memory,licenses,exclusive,runtime,time_limit"]
    for job in range(count):
        runtime = 10 + int(7200 * dice() ** 3)
        nodes = 1 + int(6 * dice() ** 2) if dice() < 0.3 else 0
        cpus = nodes * (1 + int(8 * dice())) or 1 + int(90 * dice() ** 3)
        gpus = 1 + int(4 * dice()) if not nodes and 4 <= cpus <= 12 else ""
        memory = f"{cpus * 8}G" if dice() < 0.1 and not nodes else ""
        licenses = f"solver:{1 + int(3 * dice())}" if dice() < 0.1 else ""
        rows.append(f"user{int(12 * dice() ** 2)},{job * 150 + int(150 * dice())},{cpus},"
                    f"{nodes or ''},{gpus},{memory},{licenses},{'yes' if dice() < 0.05 else ''},"
                    f"{runtime},{int(runtime * (1 + 4 * dice()))}")
    return "\n".join([*rows, ""])


def resampled_jobs(example, path, count=600):
    """The example's own jobs, drawn again and again, so that they queue."""
    dice = random.Random(1).random
    jobs = rows_of((ROOT / "examples" / f"{example}.csv").read_text())
    first = jobs[0]["submit"]
    submit = int(first) if first.isdigit() else instant(first)
    names = [name for name in jobs[0] if name not in ("id", "dependency", "begin")]
    with path.open("w", newline="") as file:
        writer = csv.DictWriter(file, names, extrasaction="ignore")
        writer.writeheader()
        for _ in range(count):
            submit += int(900 * dice())
            writer.writerow({**jobs[int(len(jobs) * dice())], "submit": submit,
                             "runtime": 60 + int(14400 * dice() ** 2)})
    return path


def check(name, *arguments):
    rows = schedule(*arguments)
    assert any(row["start"] and row["start"] != row["submit"] for row in rows)
    text = json.dumps([[row[column] for column in COLUMNS] for row in rows])
    digest = hashlib.sha256(text.encode()).hexdigest() + "\n"
    if os.environ.get("METE_RECORD_HASHES"):
        (RECORDED / name).write_text(digest)
    assert digest == (RECORDED / name).read_text()


@pytest.mark.parametrize("preset", PRESETS)
def test_a_preset_schedules_a_mixed_cluster_as_recorded(preset, tmp_path):
    check(preset, "--policy", write(tmp_path, "policy.yaml", f"extends: {preset}{CLUSTER}"),
          write(tmp_path, "jobs.csv", mixed_jobs()))


@pytest.mark.parametrize("example", EXAMPLES)
def test_an_example_site_schedules_a_backlog_as_recorded(example, tmp_path):
    check(example, "--policy", ROOT / "examples" / f"{example}.yaml",
          resampled_jobs(example, tmp_path / "jobs.csv"))
