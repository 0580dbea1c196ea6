"""The scheduler's history, read back from its own `sacct`."""

import pytest
from converting import converted, pick
from harness import mete_json


@pytest.fixture
def dump(slurm):
    slurm.run("sbatch --wait -c2 -t5 -J 'a, b' --wckey=sim --wrap 'sleep 1; exit 3'", status=3)
    slurm("sbatch --wait -t5 --array=1-2 --wrap 'sleep 1'")
    slurm("scancel $(sbatch --parsable --hold --wrap true)")
    return slurm("sacct -aDP -S 2020-01-01 -o ALL")


def test_each_job_reads_back_as_the_scheduler_shows_it(slurm, dump):
    rows = converted("--strict", "-", input=dump)
    assert len(rows) == 4 and pick(rows[:1], "name", "tag", "cpus") == [("a, b", "sim", "2")]
    keys = "state", "submit", "start", "end"
    for row in rows:
        job = slurm.scheduler.show(row["raw_id"])
        assert pick([row], *keys) == [tuple(str(job[key] or "") for key in keys)]


def test_stats_agree_with_those_of_the_history(slurm, dump):
    of_dump, of_history = mete_json("stats", "-", input=dump), slurm.scheduler.json("stats")
    assert of_dump["cpu_hours"] > 0
    for key in "jobs", "users", "cpu_hours", "gpu_hours", "accuracy":
        assert of_dump[key] == of_history[key]
