"""Replays policies and jobs given as text."""

import csv
import io
import random
from datetime import datetime

from harness import mete


def write(folder, name, content):
    path = folder / name
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return path


def rows_of(text, **options):
    return list(csv.DictReader(io.StringIO(text, newline=""), **options))


def schedule(*arguments, **options):
    """The rows of `mete simulate --schedule`."""
    return rows_of(mete("simulate", "--schedule", "-", *arguments, **options).stdout)


def inputs(folder, policy, jobs):
    """The arguments that replay these jobs under this policy."""
    return "--policy", write(folder, "policy.yaml", policy), write(folder, "jobs.csv", jobs)


def column(rows, name):
    return [row[name] for row in rows]


def starts(rows):
    return [int(row["start"]) if row["start"] else None for row in rows]


def instant(text):
    return int(datetime.fromisoformat(text).timestamp())


def swf_line(number, submit, runtime, cpus, limit=-1, user=1):
    return f"{number} {submit} -1 {runtime} {cpus} -1 -1 -1 {limit} -1 1 {user} 1 -1 1 -1 -1 -1\n"


def busy_history(count=600):
    """Seeded jobs of twelve users, which keep 16 CPUs busy."""
    dice = random.Random(1).random
    rows = ["user,submit,cpus,runtime,time_limit"]
    for job in range(count):
        runtime = 10 + int(7200 * dice() ** 3)
        rows.append(f"user{int(12 * dice() ** 2)},{job * 900 + int(900 * dice())},"
                    f"{1 << int(5 * dice())},{runtime},{int(runtime * (1 + 4 * dice()))}")
    return "\n".join([*rows, ""])
