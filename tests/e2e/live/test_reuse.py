"""Shepherds and spool files serve one run after another, and carry nothing over."""

import os
import signal
import sys
from pathlib import Path

import pytest
from jobs import cgroups_named, is_alive, need_cgroups, output_of, pretend_reboot, written
from live import ONE_CORE, eventually

BUSY = "import time; kept = b'x' * (80 << 20)\nwhile time.process_time() < 0.3: pass"


@pytest.fixture
def in_turn(idle_scheduler):
    """Runs the jobs that it is given back to back, and returns their ids once they have ended."""
    scheduler = idle_scheduler.start(ONE_CORE)

    def run(*jobs):
        scheduler.submit_gated()
        ids = [scheduler.submit(*job) for job in jobs]
        scheduler.open_gate()
        scheduler.wait(*ids)
        return ids

    return run


def output(scheduler, job):
    return (scheduler.work / f"slurm-{job}.out").read_text()


def test_one_shepherd_serves_runs_in_turn_and_shows_its_job(idle_scheduler, in_turn):
    line = "echo $PPID; tr '\\0' ' ' < /proc/$PPID/cmdline"
    ids = in_turn(*[["--wrap", line]] * 3)
    words = [output(idle_scheduler, job).split() for job in ids]
    assert len({each[0] for each in words}) == 1
    assert [each[1:] for each in words] == [["mete", "shepherd", str(job)] for job in ids]
    idle_scheduler.stop()
    assert not is_alive(words[0][0])


def test_a_stopped_idle_shepherd_does_not_hold_up_the_schedulers_end(idle_scheduler, in_turn):
    [job] = in_turn(["--wrap", "echo $PPID"])
    shepherd = int(output(idle_scheduler, job))
    eventually(lambda: b"idle" in Path(f"/proc/{shepherd}/cmdline").read_bytes())
    os.kill(shepherd, signal.SIGSTOP)
    idle_scheduler.stop()
    assert not is_alive(shepherd)


def test_a_run_has_its_own_figures_and_status(idle_scheduler, in_turn):
    ids = in_turn(["--", sys.executable, "-c", BUSY], ["--", "/absent"], ["--", "true"])
    heavy, absent, light = map(idle_scheduler.show, ids)
    assert heavy["peak_memory_mib"] > 80 and heavy["cpu_time_s"] > 0.29
    assert absent["exit_code"] == 127 and "/absent" in absent["detail"]
    assert light["state"] == "COMPLETED" and not light["detail"]
    assert light["peak_memory_mib"] < 60 and light["cpu_time_s"] < 0.2


def test_a_short_script_keeps_nothing_of_a_long_one(idle_scheduler, in_turn):
    ids = in_turn(["--wrap", "true\n" * 100 + "echo long"], ["--wrap", "echo short"])
    assert [output(idle_scheduler, job) for job in ids] == ["long\n", "short\n"]


def test_a_script_that_was_linked_to_is_not_overwritten(idle_scheduler, in_turn):
    in_turn(["--wrap", "ln $0 kept # first"], ["--wrap", "true # second"])
    assert "# first" in (idle_scheduler.work / "kept").read_text()


def test_a_script_file_never_passes_to_another_user(idle_scheduler, users):
    idle_scheduler.start(ONE_CORE)
    line = "stat -c %U $0; echo $0 > script-$(id -un); until [ -e held ]; do sleep 0.02; done"
    first = idle_scheduler.submit("--wrap", line, user=users[0])
    second = idle_scheduler.submit("--wrap", "stat -c %U $0 # secret", user=users[1])
    with open(written(idle_scheduler, f"script-{users[0]}")) as held:
        (idle_scheduler.work / "held").touch()
        assert idle_scheduler.wait(first, second) == 0
        assert "secret" not in held.read()
    assert [output(idle_scheduler, job).strip() for job in (first, second)] == users[:2]


def test_memory_that_a_run_leaves_behind_is_not_charged_to_the_next(idle_scheduler, in_turn):
    need_cgroups(idle_scheduler)
    left = [Path(f"/dev/shm/{idle_scheduler.folder.name}-{i}") for i in range(2)]
    try:
        ids = in_turn(*(["--mem=50M", "--wrap", f"head -c 35M /dev/zero > {at}"] for at in left))
    finally:
        for path in left:
            path.unlink(missing_ok=True)
    assert [idle_scheduler.show(job)["state"] for job in ids] == ["COMPLETED"] * 2


def test_each_run_is_in_a_cgroup_of_its_name_and_none_is_left(idle_scheduler, in_turn):
    need_cgroups(idle_scheduler)
    ids = in_turn(*[["--wrap", "echo $METE_RUN; cat /proc/self/cgroup"]] * 3)
    for job in ids:
        name, *hierarchies = output(idle_scheduler, job).splitlines()
        assert any(each.endswith("/" + name) for each in hierarchies)
        eventually(lambda: not cgroups_named(name + "*"))


def test_an_idle_shepherd_may_be_killed(scheduler):
    shepherd, name = output_of(scheduler, "--wrap", "echo $PPID $METE_RUN").split()
    os.kill(int(shepherd), signal.SIGKILL)
    eventually(lambda: not is_alive(shepherd))
    assert output_of(scheduler, "--", "echo", "fine") == "fine\n"
    assert not cgroups_named(name + "*")


def test_all_idle_shepherds_but_one_go(scheduler):
    for name in "abc":
        last = scheduler.submit_gated(then=f"echo $PPID > {name}")
    scheduler.await_state(last, "RUNNING")
    scheduler.open_gate()
    shepherds = {written(scheduler, name) for name in "abc"}
    assert len(shepherds) == 3
    eventually(lambda: sum(map(is_alive, shepherds)) == 1)


@pytest.mark.parametrize("ending", ["CANCELLED", "TIMEOUT", "COMPLETED"])
def test_a_job_that_hangs_on_its_output_is_still_in_hand(scheduler, ending):
    os.mkfifo(scheduler.work / "pipe")
    limit = "1s" if ending == "TIMEOUT" else "10"
    job = scheduler.submit("-t", limit, "-o", "pipe", "--", "sh", "-c", "echo through")
    scheduler.await_state(job, "RUNNING" if ending != "TIMEOUT" else ending)
    if ending == "CANCELLED":
        scheduler.run("cancel", job)
    elif ending == "COMPLETED":
        scheduler.wait(scheduler.submit("--", "sleep", "0.5"))
        assert (scheduler.work / "pipe").read_text() == "through\n"
    scheduler.await_state(job, ending)
    assert output_of(scheduler, "--", "echo", "fine") == "fine\n"


def test_a_record_with_the_status_of_another_run_is_not_believed(scheduler):
    """What a power cut can leave of a file that was reused."""
    ended, lost = (scheduler.submit_gated("--no-requeue", then=f"echo $PPID > {n}") for n in "ab")
    scheduler.await_state(lost, "RUNNING")
    eventually(lambda: (scheduler.work / f"slurm-{lost}.out").exists())
    scheduler.kill()
    scheduler.open_gate()
    eventually(lambda: not any(is_alive(written(scheduler, name)) for name in "ab"))
    spool = scheduler.state / "spool"
    (spool / f"{lost}.1.record").write_bytes((spool / f"{ended}.1.record").read_bytes())
    pretend_reboot(scheduler)
    scheduler.restart()
    assert [scheduler.show(job)["state"] for job in (ended, lost)] == ["COMPLETED", "NODE_FAIL"]
