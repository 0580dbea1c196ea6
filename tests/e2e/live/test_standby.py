"""A second scheduler that takes over, and a copy for when the host is lost."""

import collections
import contextlib
import shutil
import socket

import pytest
from live import FOUR_CORES, eventually

PAID = FOUR_CORES + "partitions: {main: {payment: postpaid}}\n"


@pytest.mark.parametrize("prefix", ["", "@"])
def test_a_service_manager_is_told_when_a_scheduler_or_a_standby_is_ready(idle_scheduler, prefix):
    scheduler = idle_scheduler
    address = scheduler.env["NOTIFY_SOCKET"] = f"{prefix}{scheduler.folder}/notify"
    with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as manager:
        manager.bind(address.replace("@", "\0"))
        manager.settimeout(60)
        with scheduler.spawn("serve"):
            assert manager.recv(100) == b"READY=1"
            scheduler.run("queue")
            with scheduler.standby():
                assert manager.recv(100) == b"READY=1"
            scheduler.stop()


def test_standbys_take_over_one_by_one_and_repeat_nothing(idle_scheduler):
    with socket.create_server(("127.0.0.1", 0)) as server:
        address = "%s:%d" % server.getsockname()
    scheduler = idle_scheduler.start(PAID, "--http", address)
    assert not scheduler.json("status")["has_standby"]
    running = scheduler.submit_gated(then="exit 3")
    with contextlib.ExitStack() as stack:
        standbys = {stack.enter_context(scheduler.standby()).pid for _ in range(3)}
        for end in (scheduler.kill, scheduler.stop, scheduler.kill):
            assert scheduler.json("status")["has_standby"]
            scheduler.submit("--array=1-12", "--wrap", "echo $METE_JOB_ID >>ran; sleep 0.05")
            end()
            standbys.remove(scheduler.await_takeover())
        status = scheduler.json("status")
        assert (status["http"], status["has_standby"]) == (address, False)
        scheduler.open_gate()
        assert scheduler.wait(running) == 3
        eventually(lambda: not scheduler.queue())
        ran = collections.Counter((scheduler.work / "ran").read_text().split())
        assert list(ran.values()) == [1] * 36 and scheduler.json("bank", "audit")["runs"] == 37


def test_a_standby_waits_though_the_lock_is_deleted(scheduler):
    with scheduler.standby() as standby:
        (scheduler.state / "lock").unlink()
        assert "already running" in scheduler.refusal("start")
        assert "a standby takes over" in scheduler.run("stop").stderr
        assert scheduler.await_takeover() == standby.pid


def test_a_standby_that_could_not_take_over_says_so_at_once(scheduler):
    (scheduler.work / "bad.yaml").write_text("nodse: []\n")
    assert "bad.yaml:1" in scheduler.refusal("serve", "--standby", "--policy", "bad.yaml")
    assert "mete serve --standby" in scheduler.refusal("start", "--standby", status=2)


def test_a_policy_that_is_spoilt_meanwhile_does_not_stop_a_takeover(scheduler):
    with scheduler.standby("--policy", scheduler.policy):
        scheduler.policy.write_text("nodse: []\n")
        scheduler.kill()
        scheduler.await_takeover()
        assert [node["name"] for node in scheduler.json("nodes")] == ["box"]


def test_a_copy_is_kept_current_and_another_host_resumes_from_it(idle_scheduler, new_scheduler):
    scheduler = idle_scheduler.start(PAID)
    other = new_scheduler()
    other.state.mkdir()
    copy = other.state / "mete.db"
    with scheduler.following(copy) as follower:
        eventually(copy.exists)
        scheduler.run("bank", "deposit", "lab", 7)
        job = scheduler.submit("--begin", "tomorrow", "--wrap", "true")
        eventually(lambda: other.sql("SELECT id FROM jobs") == [(job,)])

        scheduler.kill()
        # The follower may remove SQLite's side files meanwhile.
        shutil.rmtree(scheduler.state, ignore_errors=True)
        assert not (scheduler.state / "mete.db").exists()
        scheduler.start()
        assert any("older than the copy" in line for line in follower.stderr)
    assert "older than the copy" in scheduler.refusal("backup", "--follow", copy)
    assert other.restart().json("bank", "balance", "lab")["balance"] == 7
    assert other.show(job)["held"] and other.submit("--wrap", "true") > 1_000_000
