"""`mete report` on a large history, beside the same command of the last release."""

import random
from collections.abc import Iterator
from pathlib import Path

from suite.bench import Bench, Line, Outcome, Usage, timed

JOBS = 5_000_000
TRIES = 3
FIRST_S = 1704067200
SPAN_S = 2 * 365 * 86400
TAGS = ["vasp", "gromacs", "pytorch", "openfoam", "wrf", "blast"]


def rows(count: int) -> Iterator[str]:
    dice = random.Random(1).random
    yield "id,name,user,account,partition,qos,tag,submit,eligible,start,runtime,time_limit,cpus\n"
    for job in range(count):
        user = int(800 * dice() ** 4)
        tag = TAGS[user % len(TAGS)]
        submit = FIRST_S + job * SPAN_S // count + int(600 * dice())
        start = submit + int(40000 * dice() ** 6)
        limit = 900 << int(8 * dice())
        runtime = min(limit, int(limit * 1.1 * dice() ** (0.5 + user % 3)))
        yield (
            f"{job + 1},{tag}_{job % 97},user{user},group{user % 60},part{job % 4},qos{user % 3},"
            f"{tag},{submit},{submit},{start},{runtime},{limit},{1 << int(8 * dice() ** 2)}\n"
        )


def write_history(path: Path, count: int) -> Path:
    with path.open("w") as file:
        file.writelines(rows(count))
    return path


def shown(usage: Usage) -> str:
    return f"{usage.wall_s:.1f} s ({usage.cpu_s:.1f} s of CPU, {usage.peak_mib:.0f} MiB)"


def report(bench: Bench) -> Outcome:
    """The two take turns, so that a slow spell of the machine falls on both."""
    folder = bench.new_folder()
    history = write_history(folder / "jobs.csv", JOBS)
    programs = [bench.mete, *([bench.released] if bench.released else [])]
    tries: list[list[Usage]] = [[] for _ in programs]
    for _ in range(TRIES):
        for program, usages in zip(programs, tries):
            usages.append(timed(program, "report", history, "-o", folder / "report.html"))
    history.unlink()
    ours, *others = (min(each, key=lambda usage: usage.wall_s) for each in tries)
    if not others:
        return Outcome(shown(ours), "METE_RELEASED_BIN does not name the program of 0.1.0")
    ratio = ours.wall_s / others[0].wall_s
    return Outcome(shown(ours), f"0.1.0: {shown(others[0])}", f"{ratio:.2f}× as long", ratio <= 0.5)


LINES = [Line("report", "`mete report`, 5 million jobs in CSV", "at most half as long", report)]
