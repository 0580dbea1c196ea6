"""Databases that earlier versions wrote (see tests/databases/write) open whole in this one."""

import gzip
import json
import os

import pytest
from harness import ROOT

KEPT = sorted((ROOT / "tests/databases").glob("*.json"))
CHANGES_WITH_TIME = {"priority", "priority_breakdown", "estimated_start", "spent_per_day",
                     "runs_out", "active", "next_start", "next_end"}


def assert_holds(now, then, path):
    """A later version may say more, but nothing else."""
    if isinstance(then, dict):
        for key in then.keys() - CHANGES_WITH_TIME:
            assert_holds(now[key], then[key], (*path, key))
    elif isinstance(then, list):
        assert len(now) == len(then), path
        for index, pair in enumerate(zip(now, then)):
            assert_holds(*pair, (*path, index))
    else:
        assert now == then, path


def restore(scheduler, kept):
    scheduler.state.mkdir()
    packed = kept.with_suffix(".db.gz").read_bytes()
    (scheduler.state / "mete.db").write_bytes(gzip.decompress(packed))


@pytest.mark.parametrize("kept", KEPT, ids=lambda path: path.stem)
def test_it_says_what_its_writer_said(idle_scheduler, kept):
    restore(idle_scheduler, kept)
    # The second start finds the schema up to date.
    for _ in range(2):
        scheduler = idle_scheduler.restart()
        for question, answer in json.loads(kept.read_text()).items():
            assert_holds(scheduler.json(*question.split(), env={"TZ": "UTC"}), answer, (question,))
        scheduler.run("bank", "audit")
        scheduler.stop()


@pytest.mark.parametrize("kept", KEPT, ids=lambda path: path.stem)
def test_its_waiting_jobs_run_and_its_bank_goes_on(idle_scheduler, kept):
    restore(idle_scheduler, kept)
    idle_scheduler.sql("UPDATE jobs SET uid = ?, gid = ?", os.getuid(), os.getgid())
    scheduler = idle_scheduler.restart()
    balance = scheduler.json("bank", "balance", "lab")["balance"]
    scheduler.run("bank", "deposit", "lab", 50000, "--id", "grant-1", "--note", "First grant")
    assert scheduler.json("bank", "balance", "lab")["balance"] == balance

    scheduler.run("release", "3", "9")
    assert [scheduler.wait(job) for job in ("3_7", "3_9", 9, 10)] == [0, 1, 0, 7]
    assert scheduler.show(9)["cpus"] == 2 and list(scheduler.queue()) == [11]
    scheduler.run("bank", "audit")


def test_a_database_is_kept_for_the_present_schema(scheduler):
    ((version,),) = scheduler.sql("PRAGMA user_version")
    assert f"schema-{version}" in [path.stem for path in KEPT], "see tests/databases/write"
