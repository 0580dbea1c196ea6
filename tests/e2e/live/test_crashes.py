"""Kills, full disks and long histories."""

import collections
import contextlib
import itertools
import os
import random
import resource
import socket
import subprocess
import threading
import time

import pytest
from live import FOUR_CORES, eventually

PAID = FOUR_CORES + "partitions: {main: {payment: postpaid}}\n"


def is_listening(scheduler):
    with socket.socket(socket.AF_UNIX) as client:
        return client.connect_ex(str(scheduler.state / "socket")) == 0


def test_200_kills_under_load_lose_no_job_and_run_none_twice(idle_scheduler):
    scheduler = idle_scheduler.start(PAID)
    acknowledged = {}
    over = threading.Event()

    def submit_until_over():
        for number in itertools.count():
            line = f"echo {number} >>ran; sleep 0.0{number % 4}; exit {number % 3}"
            done = scheduler.run("submit", "--parsable", "-J", number, "--wrap", line, status=None)
            if done.returncode == 0:
                acknowledged[int(done.stdout)] = number
            if over.wait(0.005):
                return

    submitter = threading.Thread(target=submit_until_over)
    submitter.start()
    chance = random.Random(1)
    try:
        scheduler.kill()
        for life in range(200):
            known = len(acknowledged)
            with scheduler.spawn("serve", stderr=subprocess.DEVNULL) as server:
                # Most kills hit a scheduler that serves; the rest hit one that is starting.
                if chance.random() < 0.8:
                    eventually(lambda: is_listening(scheduler) or server.poll() is not None)
                # On a slow machine no submission would be quick enough.
                if life % 10 == 0:
                    eventually(lambda: len(acknowledged) > known)
                time.sleep(chance.uniform(0, 0.03))
                server.kill()
            assert server.returncode == -9
    finally:
        over.set()
        submitter.join()
    scheduler.restart()
    eventually(lambda: not scheduler.queue())

    jobs = {job["id"]: job for job in scheduler.json("history")}
    assert len(acknowledged) >= 20
    assert all(jobs[job]["name"] == str(number) for job, number in acknowledged.items())
    ran = collections.Counter((scheduler.work / "ran").read_text().split())
    assert ran == {job["name"]: 1 for job in jobs.values()}
    for job in jobs.values():
        assert (job["exit_code"], job["run_count"]) == (int(job["name"]) % 3, 1), job
    assert scheduler.json("bank", "audit")["runs"] == len(jobs)


def test_a_job_keeps_its_cpus_through_a_crash_and_a_cancellation_stands(scheduler):
    job = scheduler.submit("-c", 4, "--wrap", "trap '' TERM; touch ready; sleep 600")
    waiting = scheduler.submit("--wrap", "true")
    eventually((scheduler.work / "ready").exists)
    scheduler.kill()
    assert scheduler.restart().show(waiting)["reason"] == "Resources"
    scheduler.run("cancel", job)
    scheduler.kill()
    assert scheduler.restart().wait(waiting) == 0
    assert scheduler.show(job)["state"] == "CANCELLED"


@pytest.mark.parametrize("crash", [False, True])
def test_a_start_that_was_stored_but_never_launched_is_tried_again(idle_scheduler, crash):
    scheduler = idle_scheduler.start(PAID)
    (scheduler.state / "spool/1.1.script").mkdir()
    job = scheduler.submit("--wrap", "echo once >>ran")
    eventually(lambda: "could not be launched" in scheduler.log())
    if crash:
        scheduler.kill()
        scheduler.restart()
    assert scheduler.wait(job) == 0
    assert (scheduler.work / "ran").read_text() == "once\n"
    assert scheduler.show(job)["run_count"] == scheduler.json("bank", "audit")["runs"] == 1


@contextlib.contextmanager
def files_limited(scheduler):
    before = resource.prlimit(scheduler.pid(), resource.RLIMIT_FSIZE)
    resource.prlimit(scheduler.pid(), resource.RLIMIT_FSIZE, (4096, before[1]))
    try:
        yield
    finally:
        resource.prlimit(scheduler.pid(), resource.RLIMIT_FSIZE, before)


@contextlib.contextmanager
def disk_filled(scheduler):
    filler = scheduler.state / "filler"
    with pytest.raises(OSError), open(filler, "wb", buffering=0) as file:
        while True:
            file.write(bytes(4096))
    try:
        yield
    finally:
        filler.unlink()


@pytest.fixture(params=[files_limited, disk_filled])
def without_room(request, idle_scheduler):
    """A way to make the scheduler's writes fail for a while."""
    if request.param is files_limited:
        yield files_limited
        return
    idle_scheduler.state.mkdir()
    mount = ["mount", "-t", "tmpfs", "-o", "size=4m,mode=755", "tmpfs", idle_scheduler.state]
    if os.geteuid() != 0 or subprocess.run(mount, capture_output=True).returncode:
        pytest.skip("a small file system cannot be mounted here")
    yield disk_filled
    try:
        idle_scheduler.end()
    finally:
        subprocess.run(["umount", "--lazy", idle_scheduler.state], check=True)


def test_a_full_disk_refuses_new_work_and_loses_nothing(idle_scheduler, without_room):
    scheduler = idle_scheduler.start(PAID)
    running = scheduler.submit_gated("-c", 4, then="touch ended; exit 3")
    waiting = scheduler.submit("--wrap", "echo once >>ran")
    with without_room(scheduler):
        assert "nothing was changed" in scheduler.refusal("submit", "--wrap", "touch refused")
        assert "nothing was changed" in scheduler.refusal("cancel", waiting)
        scheduler.open_gate()
        eventually((scheduler.work / "ended").exists)
        assert list(scheduler.queue()) == [running, waiting]
        assert "stands still" in scheduler.run("queue").stderr
        assert "cannot write" in scheduler.run("status", status=1).stdout
        scheduler.run("bank", "audit")
    assert (scheduler.wait(running), scheduler.wait(waiting)) == (3, 0)
    assert scheduler.wait(scheduler.submit("--wrap", "true")) == 0
    assert (scheduler.work / "ran").read_text() == "once\n"
    assert not (scheduler.work / "refused").exists()
    scheduler.run("status")
    assert scheduler.json("bank", "audit")["runs"] == 3


@pytest.mark.parametrize("without_room", [disk_filled], indirect=True)
def test_status_fails_on_a_full_disk_before_any_write_has(idle_scheduler, without_room):
    scheduler = idle_scheduler.start()
    with without_room(scheduler):
        assert "is full" in scheduler.json("status", status=1)["problem"]


def test_status_fails_while_jobs_cannot_be_launched(scheduler):
    for number in range(1, 99):
        (scheduler.state / f"spool/1.{number}.script").mkdir()
    job = scheduler.submit("--wrap", "true")
    eventually(lambda: "could not be launched" in scheduler.run("status", status=None).stdout)
    for path in scheduler.state.glob("spool/*.script"):
        path.rmdir()
    assert scheduler.wait(job) == 0
    scheduler.run("status")


@pytest.mark.parametrize("without_room", [disk_filled], indirect=True)
@pytest.mark.parametrize("end", ["stop", "kill"])
def test_a_disk_that_cannot_be_written_is_read_whole(idle_scheduler, without_room, new_scheduler,
                                                     end):
    scheduler = idle_scheduler.start(PAID)
    scheduler.run("bank", "deposit", "lab", 7)
    getattr(scheduler, end)()
    other = new_scheduler()
    other.state.mkdir()

    def remount(mode):
        command = ["mount", "-o", f"remount,{mode}", scheduler.state]
        eventually(lambda: subprocess.run(command, capture_output=True).returncode == 0)

    with without_room(scheduler):
        assert scheduler.json("bank", "audit")["entries"] == 1
    remount("ro")
    assert scheduler.json("bank", "audit")["entries"] == 1
    scheduler.run("backup", other.state / "mete.db")
    remount("rw")
    assert other.restart().json("bank", "balance", "lab")["balance"] == 7


def test_usage_is_compacted_so_that_a_start_does_not_read_the_history(idle_scheduler):
    scheduler = idle_scheduler.start(FOUR_CORES + "fairshare: {half_life: 0}")
    scheduler.stop()
    scheduler.sql(
        "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 3000)"
        " INSERT INTO usage SELECT 'lab', 'ada', 1000 + i, 1010 + i, 2, 0 FROM n"
    )
    scheduler.restart().wait(scheduler.submit("-A", "other", "--wrap", "true"))
    scheduler.stop()
    scheduler.restart("--record", "record")
    assert scheduler.json("verify", "record")["events"] < 10
    (row,) = (row for row in scheduler.json("shares") if row["user"] == "ada")
    assert row["usage"] == pytest.approx(60000)
