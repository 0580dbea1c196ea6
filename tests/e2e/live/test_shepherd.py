"""Runs while the scheduler, or the whole machine, is away."""

import os
import shutil
import signal
import subprocess
from pathlib import Path

import pytest
from jobs import is_alive, output_of, pretend_reboot, written
from live import eventually

NOTE_IDS = "echo $PPID $$ > ids; echo ran >> runs; "
UNTIL_GATE = "until [ -e gate ]; do sleep 0.05; done; "


def start_noted(scheduler, *options, then=UNTIL_GATE):
    """Returns the ids of a running job, its shepherd and its first process."""
    job = scheduler.submit(*options, "--wrap", NOTE_IDS + then)
    written(scheduler, "runs")
    return (job, *map(int, written(scheduler, "ids").split()))


def trapping(action):
    return f"trap '{action}' TERM; echo > trapped; " + UNTIL_GATE


@pytest.mark.parametrize("ends_while_away", [False, True])
def test_a_job_outlives_the_scheduler_and_runs_once(scheduler, ends_while_away):
    job, shepherd, _ = start_noted(scheduler, "-c4", then=UNTIL_GATE + "exit 3")
    behind = scheduler.submit("--", "true")
    scheduler.kill()
    if ends_while_away:
        scheduler.open_gate()
        eventually(lambda: not is_alive(shepherd))
    scheduler.restart()
    if not ends_while_away:
        assert [scheduler.show(each)["state"] for each in (job, behind)] == ["RUNNING", "PENDING"]
        scheduler.open_gate()
    assert scheduler.wait(job) == 3 and scheduler.wait(behind) == 0
    assert scheduler.show(job)["state"] == "FAILED"
    assert written(scheduler, "runs") == "ran"


def test_the_time_limit_holds_while_the_scheduler_is_away(scheduler):
    job, shepherd, first = start_noted(scheduler, "-t", "2s")
    scheduler.kill()
    eventually(lambda: not is_alive(shepherd))
    assert not is_alive(first)
    scheduler.restart().await_state(job, "TIMEOUT")


def test_jobs_start_after_the_program_has_been_replaced(scheduler):
    spare = scheduler.folder / "new"
    shutil.copy(scheduler.program, spare)
    spare.rename(scheduler.program)
    assert output_of(scheduler, "--", "echo", "fine") == "fine\n"


def test_a_shepherd_shrugs_off_sigterm(scheduler):
    job, shepherd, _ = start_noted(scheduler)
    os.kill(shepherd, signal.SIGTERM)
    scheduler.open_gate()
    assert scheduler.wait(job) == 0


@pytest.mark.parametrize("record_lost", [False, True])
@pytest.mark.parametrize("option", ["--requeue", "--no-requeue"])
def test_after_a_reboot_a_job_is_requeued_or_failed(idle_scheduler, option, record_lost):
    # A real reboot would take the job's cgroups with it.
    idle_scheduler.env["METE_CGROUPS"] = "off"
    scheduler = idle_scheduler.start()
    job, shepherd, first = start_noted(scheduler, option, then="echo run; " + UNTIL_GATE)
    written(scheduler, f"slurm-{job}.out")
    scheduler.kill()
    os.kill(shepherd, signal.SIGKILL)
    os.killpg(first, signal.SIGKILL)
    eventually(lambda: not is_alive(shepherd))
    pretend_reboot(scheduler)
    if record_lost:
        (scheduler.state / f"spool/{job}.1.record").unlink()
    scheduler.open_gate()
    scheduler.restart().await_state(job, "COMPLETED" if option == "--requeue" else "NODE_FAIL")
    runs = 2 if option == "--requeue" else 1
    assert (scheduler.work / f"slurm-{job}.out").read_text() == "run\n" * runs


@pytest.mark.parametrize("on_sigterm", ["-", "exit 0"])
def test_a_job_ended_by_a_shutdown_runs_again(scheduler, on_sigterm):
    job, shepherd, first = start_noted(scheduler, then=trapping(on_sigterm))
    written(scheduler, "trapped")
    scheduler.stop()
    os.kill(shepherd, signal.SIGTERM)
    os.kill(first, signal.SIGTERM)
    eventually(lambda: not is_alive(shepherd))
    pretend_reboot(scheduler)
    scheduler.open_gate()
    assert scheduler.restart().wait(job) == 0
    assert written(scheduler, "runs") == "ran\nran"


@pytest.mark.parametrize("is_slow", [False, True])
def test_a_scope_that_stops_has_its_jobs_save_their_work_and_run_again(scheduler, is_slow):
    """A slow scheduler finds its signal and the run's end together."""
    job, shepherd, first = start_noted(scheduler, then=trapping("echo saved >> runs; exit 0"))
    written(scheduler, "trapped")
    members = (first, scheduler.pid(), shepherd)
    if is_slow:
        os.kill(members[1], signal.SIGSTOP)
    for member in members:
        os.kill(member, signal.SIGURG)
    if is_slow:
        eventually(lambda: "idle" in Path(f"/proc/{shepherd}/cmdline").read_text())
        os.kill(members[1], signal.SIGCONT)
    eventually(lambda: not any(map(is_alive, members)))
    scheduler.open_gate()
    assert scheduler.restart().wait(job) == 0
    assert written(scheduler, "runs") == "ran\nsaved\nran"


def test_a_run_that_the_database_has_lost_is_stopped(scheduler):
    scheduler.run("backup", "copy.db")
    _, _, first = start_noted(scheduler)
    scheduler.stop()
    shutil.copy(scheduler.work / "copy.db", scheduler.state / "mete.db")
    scheduler.start()
    eventually(lambda: not is_alive(first))
    assert output_of(scheduler, "--", "echo", "fresh") == "fresh\n"


def test_a_full_disk_does_not_lose_the_status(idle_scheduler):
    scheduler = idle_scheduler
    spool = scheduler.state / "spool"
    spool.mkdir(parents=True)
    mount = ["mount", "-t", "tmpfs", "-o", "size=64k", "tmpfs", spool]
    if subprocess.run(mount, capture_output=True).returncode:
        pytest.skip("a small file system cannot be mounted here")
    try:
        job, shepherd, _ = start_noted(scheduler.start(), then=UNTIL_GATE + "exit 5")
        with pytest.raises(OSError):
            (spool / "filler").write_bytes(bytes(1 << 20))
        later = scheduler.submit("--wrap", "echo later >> runs")
        eventually(lambda: "No space left" in scheduler.log())
        scheduler.kill()
        scheduler.open_gate()
        eventually(lambda: not is_alive(shepherd))
        assert scheduler.restart().wait(job) == 5
        (spool / "filler").unlink()
        assert scheduler.wait(later) == 0 and written(scheduler, "runs") == "ran\nlater"
    finally:
        scheduler.end()
        subprocess.run(["umount", "--lazy", spool], check=True)
