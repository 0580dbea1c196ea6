"""Requests that take many turns, between which others are served."""

import os
import signal

import pytest
from live import FOUR_CORES, eventually

TASKS = 20_000
ARRAY = ["submit", "--parsable", f"--array=1-{TASKS}", "--begin=now+1day", "--wrap=true"]


def rows(scheduler, test="1"):
    return scheduler.sql(f"SELECT count(*) FROM jobs WHERE task >= 0 AND {test}")[0][0]


def halt_within(scheduler, test):
    """Stop the scheduler's process when some tasks, but not all, pass the test."""
    pid = scheduler.pid()
    eventually(lambda: rows(scheduler, test))
    os.kill(pid, signal.SIGSTOP)
    return pid


@pytest.fixture
def scheduler(idle_scheduler):
    """Its teardown would list every task."""
    yield idle_scheduler.start(FOUR_CORES + f"limits: [{{per: user, queued_jobs: {TASKS + 9}}}]")
    idle_scheduler.run("cancel", 1, status=None)


def test_others_are_served_while_a_large_array_goes_in(scheduler):
    with scheduler.spawn(*ARRAY) as array:
        pid = halt_within(scheduler, "1")
        assert rows(scheduler) < TASKS
        with scheduler.spawn("submit", "--parsable", "--wait", "--wrap=true") as single:
            os.kill(pid, signal.SIGCONT)
            assert int(single.stdout.read()) == TASKS + 2
        assert int(array.stdout.read()) == 1
    assert rows(scheduler, "state = 'PENDING' AND NOT hold") == TASKS
    assert scheduler.json("why", f"1_{TASKS}")["reason"] == "BeginTime"

    assert "submit again when one has started" in scheduler.refusal(*ARRAY)
    assert rows(scheduler) == TASKS


def test_a_large_array_with_a_refused_task_leaves_nothing(scheduler):
    too_many = [f"--array=1-{TASKS + 10}", "--wrap=touch ran"]
    assert "submit again when one has started" in scheduler.refusal("submit", *too_many)
    assert rows(scheduler) == 0 and scheduler.queue() == {}
    assert not (scheduler.work / "ran").exists()


@pytest.mark.parametrize("moment, left", [("hold", 0), ("NOT hold", TASKS)])
def test_a_crash_leaves_all_of_a_large_array_or_none(scheduler, moment, left):
    with scheduler.spawn(*ARRAY):
        halt_within(scheduler, moment)
        is_taken = scheduler.sql("SELECT count(*) FROM submissions") == [(1,)]
        scheduler.kill()
    scheduler.restart()
    assert rows(scheduler) == rows(scheduler, "NOT hold") == (TASKS if is_taken else left)
    assert (f"1_[1-{TASKS}]" in scheduler.run("queue").stdout) == is_taken


def test_long_lists_of_the_cluster_are_whole(idle_scheduler):
    count = 1200
    accounts = ", ".join(f"a{i}: {{users: ['*']}}" for i in range(count))
    limits = ", ".join(f"{{name: l{i}, where: {{account: a{i}}}, cpus: 1}}"
                       for i in range(count))
    scheduler = idle_scheduler.start(f"nodes: [{{names: 'n[1-{count}]', cores: 1}}]\n"
                                     f"accounts: {{{accounts}}}\nlimits: [{limits}]")
    assert [node["name"] for node in scheduler.json("nodes")] == [f"n{i + 1}" for i in range(count)]
    assert [limit["name"] for limit in scheduler.json("limits")] == [f"l{i}" for i in range(count)]
    assert len(scheduler.json("shares", "--tree")) == count + 1


def test_a_deep_queue_goes_whole_through_reservations_and_a_reload(idle_scheduler):
    partitions = FOUR_CORES + "partitions: {main: {default: true}%s}\n"
    scheduler = idle_scheduler.start(partitions % ", spare: {}", "--record", "record")
    scheduler.run("drain", "box")
    scheduler.submit("--array=1-5000", "--wrap=true")
    stranded = scheduler.submit("-p", "spare", "--wrap=true")
    before = scheduler.json("queue")
    scheduler.run("reserve", "add", "extra", "--start=now+1day", "--duration=1h")
    assert "already" in scheduler.refusal("reserve", "add", "extra", "--start=now+1day",
                                          "--duration=1h")
    scheduler.run("reserve", "delete", "extra")
    assert [job["id"] for job in scheduler.json("queue")] == [job["id"] for job in before]

    (scheduler.work / "fewer.yaml").write_text(partitions % "")
    said = scheduler.run("reload", "fewer.yaml")
    assert str(stranded) in said.stdout + said.stderr
    assert scheduler.show(stranded)["reason"] == "InvalidPartition"
    assert len(scheduler.json("queue")) == len(before)
    scheduler.run("verify", "record")
