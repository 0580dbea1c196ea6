"""`compare` and `tune` with two workers, beside the same with one."""

import os
from pathlib import Path

from suite.bench import Absent, Bench, Line, Outcome, fastest

TRACE = "CTC-SP2-1996-3.1-cln.swf.gz"
POLICIES = ["easy", "fcfs", "easy-exact", "easy-sjbf", "conservative", "fair"]
KNOBS = ["priority.weights.age=0..100000", "fairshare.half_life=1h..30d"]
RAW = ["--raw", "--repeats=0"]
TRIALS = 31
TARGET = 1.8


def on_two_cores(tries: int, *command: str | Path) -> Outcome:
    if len(os.sched_getaffinity(0)) < 2:
        raise Absent("this machine has one CPU")
    one, two = (fastest(tries, *command, "--json", f"--jobs={count}") for count in (1, 2))
    if one.output != two.output:
        raise RuntimeError("the result depends on the number of workers")
    ratio = one.wall_s / two.wall_s
    return Outcome(f"{two.wall_s:.2f} s", f"one worker: {one.wall_s:.2f} s", f"{ratio:.2f}×",
                   ratio >= TARGET)


def compare(bench: Bench) -> Outcome:
    policies = [f"--policy={name}" for name in POLICIES]
    return on_two_cores(3, bench.mete, "compare", *RAW, *policies, bench.trace(TRACE))


def tune(bench: Bench) -> Outcome:
    knobs = [f"--vary={knob}" for knob in KNOBS]
    return on_two_cores(3, bench.mete, "tune", *RAW, *knobs, f"--trials={TRIALS}",
                        bench.trace(TRACE))


LINES = [
    Line("compare", f"`compare`, {len(POLICIES)} presets on CTC, two workers", f"{TARGET}×",
         compare),
    Line("tune", f"`tune`, {TRIALS} trials on CTC, two workers", f"{TARGET}×", tune),
]
