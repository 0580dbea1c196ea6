"""A tuned Slurm as a peer: bench/slurm-baseline is run once, for all the lines that want it."""

import functools
import os
import shutil
import subprocess

from suite.bench import ROOT, Absent, Bench

# Slurm's rates settle well before the counts that mete is given, which would take it ten minutes.
JOBS = 300
PENDING = 10_000
METRICS = {
    "jobs_per_s": f"complete_{JOBS}_jobs",
    "tasks_per_s": f"complete_{JOBS}_task_array",
    "latency_ms": "submit_to_start",
    "squeue_ms": f"squeue_{PENDING}_pending",
    "backfill_ms": "backfill_cycle",
    "backfill_jobs": "backfill_depth",
    "idle_mib": "rss_idle",
    "pending_mib": f"rss_{PENDING}_pending",
}


@functools.cache
def baseline(bench: Bench) -> subprocess.CompletedProcess[str]:
    sizes = {"TRIES": "1", "JOBS": str(JOBS), "TASKS": str(JOBS), "PENDING": str(PENDING)}
    return subprocess.run([ROOT / "bench/slurm-baseline", bench.scratch / "slurm", "tuned"],
                          env={**os.environ, **sizes}, capture_output=True, text=True)


def figure(bench: Bench, metric: str) -> float:
    """One of METRICS. Raises Absent where Slurm cannot be run."""
    if not bench.with_slurm:
        raise Absent("Slurm was left out")
    if os.geteuid() != 0 or not shutil.which("slurmctld", path="/usr/sbin:/usr/local/sbin"):
        raise Absent("Slurm needs root and its packages")
    done = baseline(bench)
    for row in done.stdout.splitlines():
        _, name, best, *_ = row.split("\t")
        if name == METRICS[metric]:
            return float(best)
    raise Absent(f"slurm-baseline ended with status {done.returncode}; run it to see why")
