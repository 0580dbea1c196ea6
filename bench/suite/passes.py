"""Single passes of the engine, timed by the program in pass.c."""

import json

from suite import slurm
from suite.bench import Absent, Bench, Line, Outcome, timed

PLANNED_JOBS = 10_000
SITE = {"nodes": 10_000, "users": 5_000, "jobs": 1_000_000}
TRIES = 3


def time_pass(bench: Bench, *arguments: str | int) -> list[dict[str, float]]:
    program = bench.mete.parents[1] / "bench/time-pass"
    if not program.exists():
        raise Absent("time-pass was not built beside this mete")
    return [json.loads(timed(program, *map(str, arguments)).output) for _ in range(TRIES)]


def plan(bench: Bench) -> Outcome:
    tries = time_pass(bench, "plan", PLANNED_JOBS)
    if tries[0]["booked"] != PLANNED_JOBS:
        raise RuntimeError(f"the pass booked only {tries[0]['booked']} jobs")
    ours_ms = 1000 * min(figures["pass_s"] for figures in tries)
    try:
        theirs_ms = slurm.figure(bench, "backfill_ms")
        considered = slurm.figure(bench, "backfill_jobs")
    except Absent as absent:
        return Outcome(f"{ours_ms:.1f} ms", str(absent))
    return Outcome(f"{ours_ms:.1f} ms", f"Slurm: {theirs_ms:,.0f} ms for {considered:,.0f} jobs",
                   f"{theirs_ms / ours_ms:,.0f}×", theirs_ms / ours_ms >= 1000)


def slower_pass_s(tries: list[dict[str, float]]) -> float:
    return max(min(figures[key] for figures in tries) for key in ("first_pass_s", "second_pass_s"))


def site(bench: Bench) -> Outcome:
    whole = time_pass(bench, "site", *SITE.values())
    tenth = time_pass(bench, "site", *(count // 10 for count in SITE.values()))
    whole_s, tenth_s = slower_pass_s(whole), slower_pass_s(tenth)
    job_bytes = whole[0]["bytes_per_job"]
    return Outcome(f"{whole_s:.2f} s, {job_bytes:,.0f} bytes a job", f"a tenth: {tenth_s:.3f} s",
                   f"{whole_s / tenth_s:.1f}× as long",
                   whole_s < 1 and job_bytes <= 500 and whole_s / tenth_s <= 15)


LINES = [
    Line("plan", "One pass that books 10,000 waiting jobs", "1,000×", plan),
    Line("site", "One pass, 1 million waiting jobs, 10,000 nodes, 5,000 users",
         "1 s, 500 bytes a job, 15× the tenth", site),
]
