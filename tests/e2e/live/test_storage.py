"""What the state directory keeps of jobs, and for how long."""

import subprocess

import pytest
from live import eventually

TOKEN = {"TOKEN": "hunter2"}


def bytes_in(*paths):
    return b"".join(path.read_bytes() for path in paths)


def stored(scheduler):
    return bytes_in(*scheduler.state.glob("mete.db*"))


def submit_large(scheduler, *options, **keywords):
    script = scheduler.work / "large.sh"
    if not script.exists():
        script.write_text("#!/bin/sh\necho $TOKEN\n" + "#" * 4_000_000)
    return scheduler.run("submit", "--parsable", "--hold", *options, script, **keywords)


def test_scripts_and_environments_go_in_minutes_and_history_stays(idle_scheduler, clock):
    scheduler = idle_scheduler.start()
    job = int(submit_large(scheduler, env=TOKEN).stdout)
    scheduler.run("release", job)
    scheduler.wait(job)
    shown = scheduler.show(job)
    clock.let_pass(200)
    scheduler.run("backup", "copy.db")
    copy = bytes_in(scheduler.work / "copy.db")
    assert b"hunter2" not in copy and len(copy) < 1e6
    assert scheduler.queue() == {} and b"hunter2" in stored(scheduler)
    clock.let_pass(200)
    eventually(lambda: scheduler.queue() or len(stored(scheduler)) < 1e6)
    assert b"hunter2" not in stored(scheduler)
    assert scheduler.show(job) == shown
    assert scheduler.run("logs", job).stdout == "hunter2\n"


def test_the_room_of_ordinary_environments_is_given_back_too(scheduler):
    scheduler.stop()
    empty = len(stored(scheduler))
    scheduler.restart()
    jobs = [scheduler.submit("-H", "--export=PAD=" + "x" * 3000, "--", "true") for _ in range(150)]
    scheduler.run("cancel", *jobs)
    scheduler.stop()
    assert len(stored(scheduler)) - empty < len(jobs) * 1500


def test_an_array_keeps_its_script_for_its_last_task(scheduler):
    array = scheduler.submit("--hold", "--array=1-2", "--wrap", "echo $TOKEN", env=TOKEN)
    for task in (f"{array}_2", f"{array}_1"):
        scheduler.stop()
        scheduler.restart().run("release", task)
        scheduler.wait(task)
        assert scheduler.run("logs", task).stdout == "hunter2\n"
    scheduler.stop()
    assert b"hunter2" not in stored(scheduler)


def test_a_user_at_the_bound_is_refused_until_jobs_end(scheduler, users):
    heavy, light = users[:2]
    first = int(submit_large(scheduler, user=heavy).stdout)
    small = scheduler.submit("--hold", "--wrap", "true", user=heavy)
    scheduler.stop()
    scheduler.sql("UPDATE user_bytes SET bytes = bytes + ?", 253 << 20)
    scheduler.restart()
    assert "256 MiB" in scheduler.refusal("submit", "--wrap", "true", user=heavy)
    assert "256 MiB" in scheduler.refusal("submit", "--test-only", "--wrap", "true", user=heavy)
    assert "256 MiB" in scheduler.refusal("update", small, "--comment", "more", user=heavy)
    scheduler.submit("--hold", "--wrap", "true", user=light)
    scheduler.run("cancel", first, user=heavy)
    scheduler.submit("--hold", "--wrap", "true", user=heavy)


@pytest.mark.parametrize("command", ["submit", "update"])
def test_the_rows_of_tasks_count_towards_the_bound(scheduler, command):
    name = ["--job-name", "n" * 1000]
    array = scheduler.submit("-H", "-a", "1-100", *name * (command == "submit"), "--wrap", "true")
    if command == "update":
        scheduler.run("update", array, *name)
    assert scheduler.sql("SELECT bytes FROM user_bytes")[0][0] > 200_000
    scheduler.run("cancel", array)
    scheduler.stop()
    assert scheduler.sql("SELECT bytes FROM user_bytes") == [(0,)]


def test_arrays_that_come_at_once_do_not_pass_the_bound(scheduler):
    scheduler.submit("--hold", "--wrap", "true")
    scheduler.stop()
    scheduler.sql("UPDATE user_bytes SET bytes = ?", 248 << 20)
    scheduler.restart()
    array = ["submit", "-H", "-a", "1-4000", "-J", "n" * 500, "--wrap", "true"]
    clients = [scheduler.spawn(*array, stderr=subprocess.PIPE) for _ in range(4)]
    refusals = [client.communicate(timeout=120)[1] for client in clients]
    assert sum("256 MiB" in said for said in refusals) == 3
    assert scheduler.sql("SELECT bytes FROM user_bytes")[0][0] <= 256 << 20
