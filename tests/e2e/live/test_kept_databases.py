"""Databases that earlier versions wrote (see tests/databases/write) open whole in this one."""

import gzip
import json
import os
import tarfile

import pytest
from harness import ROOT, mete

KEPT = sorted((ROOT / "tests/databases").glob("*.json"))
RUNNING = sorted((ROOT / "tests/databases").glob("running-*.tar.gz"))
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


def unpack(kept, folder):
    with tarfile.open(kept) as archive:
        archive.extractall(folder)


@pytest.mark.parametrize("kept", RUNNING, ids=lambda path: path.name)
def test_the_runs_of_a_release_are_settled_and_its_queue_goes_on(idle_scheduler, kept):
    """See tests/databases/write-running. To this scheduler, the machine has restarted since."""
    unpack(kept, idle_scheduler.state)
    idle_scheduler.sql("UPDATE jobs SET uid = ?, gid = ?", os.getuid(), os.getgid())
    scheduler = idle_scheduler.restart()
    scheduler.wait(*range(1, 11))
    assert [job["name"] for job in scheduler.queue().values() if job["held"]] == ["held"]
    scheduler.run("release", 11)
    assert scheduler.wait(11) == 0

    jobs = {job["label"]: scheduler.show(job["id"]) for job in scheduler.json("history")}
    runs = {label: [run["state"] for run in job["runs"]] for label, job in jobs.items()}
    lost_once = ["NODE_FAIL", "COMPLETED"]
    assert runs == {**dict.fromkeys(["1", "4_2", "4_3", "8", "9", "10", "11"], ["COMPLETED"]),
                    "2": ["FAILED"], "3": lost_once, "4_1": lost_once}
    # The spool alone knew how job 2 had ended.
    assert jobs["2"]["exit_code"] == 3 and jobs["2"]["charge"] == jobs["2"]["runtime_s"] > 0
    assert jobs["3"]["runs"][0]["charge"] == 0
    balance = scheduler.json("bank", "balance", "lab")
    assert balance["balance"] == 50000 - sum(job["charge"] for job in jobs.values())
    assert [each["name"] for each in scheduler.json("reserve", "list")] == ["upgrade"]
    scheduler.run("bank", "audit")
    assert scheduler.json("simulate")["finished"] == len(jobs)


@pytest.mark.parametrize("kept", RUNNING, ids=lambda path: path.name)
def test_the_record_of_a_release_is_verified(kept, tmp_path):
    unpack(kept, tmp_path)
    mete("verify", tmp_path / "record")


def test_a_database_is_kept_for_the_present_schema(scheduler):
    ((version,),) = scheduler.sql("PRAGMA user_version")
    assert f"schema-{version}" in [path.stem for path in KEPT], "see tests/databases/write"
