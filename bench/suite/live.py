"""The live scheduler with real jobs, beside task-spooler and Slurm."""

import functools
import statistics
import time
from collections.abc import Callable
from dataclasses import dataclass, replace

from suite import slurm
from suite.bench import Absent, Bench, Line, Outcome, all_met, fastest, timed
from suite.queues import Mete, Queue, TaskSpooler

JOBS = 1000
TASKS = 10_000
TRIES = 3
TURNS = 21
LATENCY_SAMPLES = 40
# The nodes of Slurm's testbed.
FOUR_NODES = "extends: fair\nnodes: [{names: 'n[1-4]', cores: 8, memory: 32G}]\n"


@dataclass(frozen=True)
class Peer:
    name: str
    figure: Callable[[], float]
    is_met: Callable[[float], bool] | None = None  # given our figure over the peer's


def beside(ours: float, unit: str, *peers: Peer) -> Outcome:
    def shown(value: float) -> str:
        return f"{value:,.{1 if value < 100 else 0}f}{unit}"

    figures, ratios, verdicts = [], [], list[bool | None]()
    for peer in peers:
        try:
            theirs = peer.figure()
        except Absent as absent:
            figures.append(str(absent))
            verdicts.append(None if peer.is_met else True)
            continue
        figures.append(f"{peer.name} {shown(theirs)}")
        ratios.append(f"{ours / theirs:.3g}×")
        verdicts.append(not peer.is_met or peer.is_met(ours / theirs))
    return Outcome(shown(ours), "; ".join(figures), "; ".join(ratios), all_met(*verdicts))


def completed_per_s(queue: Queue, count: int, began: float) -> float:
    rate = count / (time.monotonic() - began)
    if (completed := queue.count_completed()) != count:
        raise RuntimeError(f"{queue.program} completed {completed} jobs of {count}")
    return rate


def submitted_per_s(queue: Queue, count: int) -> float:
    """From the first submission to the last end."""
    with queue:
        began = time.monotonic()
        for _ in range(count):
            queue.submit("true")
        queue.drain()
        return completed_per_s(queue, count, began)


def tasks_per_s(mete: Queue, count: int) -> float:
    with mete:
        began = time.monotonic()
        mete.run("submit", "--wait", f"--array=1-{count}", "--", "true")
        return completed_per_s(mete, count, began)


@functools.cache
def jobs_per_s(bench: Bench, new_queue: Callable[[Bench], Queue]) -> float:
    return statistics.median(submitted_per_s(new_queue(bench), JOBS) for _ in range(TRIES))


def submit(bench: Bench) -> Outcome:
    return beside(
        jobs_per_s(bench, Mete), "/s",
        Peer("task-spooler", lambda: jobs_per_s(bench, TaskSpooler), lambda ratio: ratio >= 0.8),
        Peer("Slurm", lambda: slurm.figure(bench, "jobs_per_s"), lambda ratio: ratio >= 10))


def array(bench: Bench) -> Outcome:
    """task-spooler has no arrays, so its figure is that of single jobs."""
    return beside(
        tasks_per_s(Mete(bench), TASKS), "/s",
        Peer("task-spooler", lambda: jobs_per_s(bench, TaskSpooler), lambda ratio: ratio > 1),
        Peer("Slurm", lambda: slurm.figure(bench, "tasks_per_s")))


def against_release(rate: Callable[[Queue, int], float], count: int, bench: Bench) -> Outcome:
    """In many short turns, as a machine's speed wanders by more than the two differ. Neither has
    cgroups, as 0.1.0 reuses those of version 1, which would flatter it on such a machine."""
    if not bench.released:
        raise Absent("METE_RELEASED_BIN names no program")
    programs = bench, replace(bench, mete=bench.released)
    pairs = [[rate(Mete(each, METE_CGROUPS="off"), count) for each in programs]
             for _ in range(TURNS)]
    ours, theirs = (statistics.median(rates) for rates in zip(*pairs))
    ratio = statistics.median(new / old for new, old in pairs)
    return Outcome(f"{ours:,.0f}/s", f"0.1.0: {theirs:,.0f}/s", f"{ratio:.3f}×", ratio >= 0.95)


def latency_ms(queue: Queue) -> float:
    """From just before the command that submits to the job's reading of the clock."""
    delays = []
    with queue:
        for sample in range(LATENCY_SAMPLES):
            stamp = queue.folder / f"stamp{sample}"
            began_ns = time.time_ns()
            queue.submit("sh", "-c", f"date +%s%N >{stamp}")
            # Uneven, so as not to fall into step with a loop that polls.
            time.sleep(0.05 + 0.1 * (sample * 0.618 % 1))
            queue.drain()
            delays.append((int(stamp.read_text()) - began_ns) / 1e6)
    return statistics.median(delays)


def latency(bench: Bench) -> Outcome:
    return beside(
        latency_ms(Mete(bench)), " ms",
        Peer("task-spooler", lambda: latency_ms(TaskSpooler(bench)), lambda ratio: ratio <= 2),
        Peer("Slurm", lambda: slurm.figure(bench, "latency_ms")))


def listing(bench: Bench) -> Outcome:
    """One job holds every CPU, and the rest are those that slurm-baseline gives to Slurm."""
    with Mete(bench, FOUR_NODES) as mete:
        mete.run_quietly("submit", "-N4", "--exclusive", "-t120", "--", "sleep", "7200")
        for i in range(slurm.PENDING):
            mete.run_quietly("submit", f"-n{1 + i * 7 % 16}", f"-t{1 + i * 13 % 10}", "--wrap=true")
        first = timed(bench.mete, "queue", env=mete.env)
        later = fastest(TRIES, bench.mete, "queue", env=mete.env)
        if later.output.count("PENDING") != slurm.PENDING:
            raise RuntimeError("`mete queue` did not list every job")
    outcome = beside(
        1000 * later.wall_s, " ms",
        Peer("`squeue`", lambda: slurm.figure(bench, "squeue_ms"), lambda ratio: ratio <= 1 / 3))
    afresh = f"{1000 * first.wall_s:.0f} ms where starts must be estimated afresh"
    return replace(outcome, ours=f"{outcome.ours} ({afresh})")


LINES = [
    Line("submit", f"{JOBS:,} `true` jobs, one `mete submit` each, all on disk",
         "at least 0.8× and 10×", submit),
    Line("array", f"A {TASKS:,}-task array of `true`", "ahead of task-spooler", array),
    Line("submit-kept", f"{JOBS // 4:,} jobs as in `submit`, {TURNS} times", "at least 0.95×",
         functools.partial(against_release, submitted_per_s, JOBS // 4)),
    Line("array-kept", f"{TASKS // 5:,} tasks as in `array`, {TURNS} times", "at least 0.95×",
         functools.partial(against_release, tasks_per_s, TASKS // 5)),
    Line("latency", "Submit to start, idle machine", "at most 2× task-spooler", latency),
    Line("queue", f"`mete queue`, {slurm.PENDING:,} waiting", "at most a third", listing),
]
