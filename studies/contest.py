"""One trace under `easy` and under another policy."""

import resource
from dataclasses import dataclass
from functools import cache
from typing import Any

from study import mete_json, trace

LOADS = 0.95, 1, 1.05


@dataclass(frozen=True)
class Contest:
    gain: float  # how many times lower its mean bounded slowdown is
    longest: float  # these two are waits, against easy's longest
    first_in_line: float
    easy_cpu_s: float
    other_cpu_s: float


@cache
def replay(name: str, load: float, *policy: str) -> Any:
    before_s = resource.getrusage(resource.RUSAGE_CHILDREN).ru_utime
    summary = mete_json("simulate", "--load", load, "--policy", *policy, *trace(name))
    return {**summary, "cpu_s": resource.getrusage(resource.RUSAGE_CHILDREN).ru_utime - before_s}


def contest(name: str, load: float, *policy: str) -> Contest:
    easy, other = replay(name, load, "easy"), replay(name, load, *policy)
    assert all(other[key] == easy[key] for key in ("finished", "timeouts"))
    longest_s = max(easy["max_wait_s"], 1)
    return Contest(easy["mean_bounded_slowdown"] / other["mean_bounded_slowdown"],
                   other["max_wait_s"] / longest_s, other["max_first_in_line_wait_s"] / longest_s,
                   easy["cpu_s"], other["cpu_s"])
