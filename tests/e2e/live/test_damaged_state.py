"""Whatever is done to the state directory, no job runs twice and no id is given twice."""

import json
import os
import shutil
import subprocess

import pytest
from jobs import is_alive, written
from live import eventually

NOTED = "echo $PPID >shepherd; echo ran >>runs; "


def start_job(scheduler):
    """It runs until the gate opens, and exits 3."""
    job = scheduler.submit("--wrap", NOTED + "until [ -e gate ]; do sleep 0.05; done; exit 3")
    written(scheduler, "runs")
    return job


def assert_it_ran_once(scheduler, job, status=3):
    scheduler.open_gate()
    assert scheduler.wait(job) == status
    assert written(scheduler, "runs") == "ran"


def await_exit(scheduler):
    """A request makes it look at its files."""
    scheduler.run("queue", status=None)
    eventually(lambda: scheduler.pid() is None)


def put_back(scheduler, copy):
    for log in scheduler.state.glob("mete.db-*"):
        log.unlink()
    shutil.copy(scheduler.work / copy, scheduler.state / "mete.db")


def halve(path):
    os.truncate(path, path.stat().st_size // 2)


@pytest.mark.parametrize("damage", [os.unlink, lambda path: os.truncate(path, 0), halve])
def test_a_lost_database_is_refused_and_the_job_runs_on(scheduler, damage):
    job = start_job(scheduler)
    scheduler.run("backup", "copy.db")
    scheduler.stop()
    damage(scheduler.state / "mete.db")
    assert "backup" in scheduler.refusal("start")
    put_back(scheduler, "copy.db")
    assert_it_ran_once(scheduler.restart(), job)


@pytest.mark.parametrize("names", [["lock"], ["lock", "socket", "witness"]])
def test_a_second_scheduler_is_refused_without_the_lock(scheduler, names):
    start_job(scheduler)
    for name in names:
        (scheduler.state / name).unlink()
    assert "already running" in scheduler.refusal("start")
    scheduler.open_gate()
    eventually(lambda: scheduler.run("stop", status=None).returncode == 0)


@pytest.mark.parametrize("when", ["serving", "away", "away and ended"])
@pytest.mark.parametrize("pattern", ["spool", "spool/1.*", "spool/*.record"])
def test_a_job_runs_once_though_the_spool_is_emptied(scheduler, when, pattern):
    job = start_job(scheduler)
    scheduler.run("queue")
    if when != "serving":
        scheduler.kill()
    subprocess.run(["rm", "-r", *scheduler.state.glob(pattern)], check=True)
    if when == "away and ended":
        scheduler.open_gate()
        eventually(lambda: not is_alive(int(written(scheduler, "shepherd"))))
    if when != "serving":
        scheduler.restart()
    assert_it_ran_once(scheduler, job, 1 if when == "away and ended" else 3)
    assert scheduler.wait(scheduler.submit("--wrap", "true")) == 0


def pretend_it_was_another_host(scheduler):
    witness = json.loads((scheduler.state / "witness").read_text())
    witness.update(host="login2", boot_id="another")
    (scheduler.state / "witness").write_text(json.dumps(witness).ljust(512))


def test_another_host_may_have_the_directory_only_once_it_is_at_rest(scheduler):
    scheduler.stop()
    pretend_it_was_another_host(scheduler)
    job = start_job(scheduler.restart())
    scheduler.stop()
    pretend_it_was_another_host(scheduler)
    assert "in use on the host login2" in scheduler.refusal("start")
    assert_it_ran_once(scheduler.restart("--take-over"), job)


@pytest.mark.parametrize("way", ["backup", "backup alone", "plain copy", "whole directory"])
def test_an_earlier_copy_repeats_no_job_and_no_id(scheduler, way):
    running = start_job(scheduler)
    waiting = scheduler.submit("-d", f"afterany:{running}", "--wrap", "echo ran >>later")
    scheduler.run("backup", "copy.db")
    scheduler.stop()
    shutil.copytree(scheduler.state, scheduler.work / "copy", ignore=lambda *_: ["spool"])
    assert_it_ran_once(scheduler.restart(), running)
    last = scheduler.submit("--wait", "-d", f"afterok:{waiting}", "--wrap", "echo precious")
    scheduler.stop()

    if way in ("backup alone", "whole directory"):
        shutil.rmtree(scheduler.state)
    if way == "whole directory":
        shutil.copytree(scheduler.work / "copy", scheduler.state)
    scheduler.state.mkdir(exist_ok=True)
    put_back(scheduler, "copy.db" if way.startswith("backup") else "copy/mete.db")
    assert "earlier copy" in scheduler.run("start").stderr
    scheduler.kill()
    assert "earlier copy" not in scheduler.run("start").stderr
    assert scheduler.submit("--wait", "--wrap", "true") > last
    assert {job: it["held"] for job, it in scheduler.queue().items()} == {running: 1, waiting: 1}
    assert (written(scheduler, "runs"), written(scheduler, "later")) == ("ran", "ran")
    scheduler.run("release", running)
    assert scheduler.wait(running) == 3


def test_a_directory_that_is_moved_at_rest_goes_on(scheduler):
    job = scheduler.submit("--begin", "tomorrow", "--wrap", "true")
    scheduler.stop()
    scheduler.state = shutil.copytree(scheduler.state, scheduler.work / "moved")
    assert not scheduler.restart().show(job)["held"]
    assert scheduler.submit("--wrap", "true") == job + 1


def test_a_log_that_is_lost_in_a_crash_gives_no_id_twice(scheduler):
    scheduler.stop()
    job = scheduler.restart().submit("--wait", "--wrap", "true")
    scheduler.kill()
    (scheduler.state / "mete.db-wal").unlink()
    assert scheduler.restart().submit("--wrap", "true") > job


def test_a_backup_beside_another_databases_log_is_refused(scheduler):
    scheduler.run("backup", "copy.db")
    scheduler.submit("--wait", "--wrap", "true")
    scheduler.kill()
    shutil.copy(scheduler.work / "copy.db", scheduler.state / "mete.db")
    assert "delete mete.db-wal" in scheduler.refusal("start")
    put_back(scheduler, "copy.db")
    scheduler.restart()


@pytest.mark.parametrize("name", ["mete.db", "mete.db-wal"])
def test_a_file_that_is_removed_under_the_scheduler_loses_nothing(scheduler, name):
    job = start_job(scheduler)
    (scheduler.state / name).unlink()
    await_exit(scheduler)
    assert f"{name} was removed" in scheduler.log()
    if name == "mete.db":
        put_back(scheduler, scheduler.state / "mete.db.rescued")
    assert_it_ran_once(scheduler.restart(), job)


def test_a_backup_that_is_copied_over_the_live_database_is_left_whole(scheduler):
    scheduler.run("backup", "copy.db")
    scheduler.submit("--hold", "--wrap", "true")
    (scheduler.state / "mete.db").write_bytes((scheduler.work / "copy.db").read_bytes())
    await_exit(scheduler)
    assert (scheduler.state / "mete.db").read_bytes() == (scheduler.work / "copy.db").read_bytes()


def test_status_fails_once_a_question_has_met_damage(scheduler):
    job = scheduler.submit("--wait", "--wrap", "true")
    scheduler.stop()
    ((page,),) = scheduler.sql("SELECT rootpage FROM sqlite_master WHERE name = 'runs'")
    ((page_bytes,),) = scheduler.sql("PRAGMA page_size")
    with open(scheduler.state / "mete.db", "r+b") as database:
        database.seek((page - 1) * page_bytes)
        database.write(bytes(page_bytes))
    scheduler.restart().run("status")
    assert "damaged" in scheduler.refusal("show", job)
    assert "restore a backup" in scheduler.json("status", status=1)["problem"]
