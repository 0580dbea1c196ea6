"""Suspending and resuming a run, and queuing a job again after its end."""

import os
import signal
import time
from pathlib import Path

from jobs import written
from live import eventually
from slurm import Slurm

BANK = """nodes: [{names: box, cores: 2, memory: 8G, gpus: 1}]
partitions: {main: {rates: {cpu: 3600}, payment: prepaid}}
accounts: {lab: {users: "*", opening_balance: 100000}}
local: {grace: 1s}
"""
STAY = "echo $$ > pid; while :; do sleep 0.05; done"


def is_stopped(pid):
    return Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[0] == "T"


def test_a_suspended_job_lends_its_cpus_and_keeps_the_rest(idle_scheduler):
    scheduler = idle_scheduler.start(BANK)
    slurm = Slurm(scheduler)
    slurm(f"sbatch -c2 -G1 --mem 1G -t 10 --wrap '{STAY}'")
    pid = int(written(scheduler, "pid"))
    slurm("sbatch -t1 --mem 1G -G1 --wrap true; sbatch -t1 --exclusive --wrap true;"
          "sbatch -t1 --mem 1G -c2 --wrap true; scontrol suspend 1")
    eventually(lambda: is_stopped(pid))
    slurm.await_states("SUSPENDED", "PENDING", "PENDING", "COMPLETED")
    assert slurm("squeue -h -j1 -o %t; sacct -nPX -s S -o JobID") == "S\n1\n"
    assert "SUSPENDED" in scheduler.run("queue").stdout
    assert "already suspended" in scheduler.refusal("suspend", 1)
    assert "is suspended" in slurm.run("srun --jobid 1 true", status=1).stderr
    os.kill(pid, signal.SIGCONT)
    eventually(lambda: is_stopped(pid))

    scheduler.kill()
    scheduler.restart()
    scheduler.run("reload")
    assert slurm.states() == ["SUSPENDED", "PENDING", "PENDING", "COMPLETED"]
    scheduler.run("resume", 1)
    eventually(lambda: not is_stopped(pid))
    assert "not suspended" in scheduler.refusal("resume", 1)
    slurm("scontrol suspend 1; scancel 1")
    slurm.await_states("CANCELLED", "COMPLETED", "COMPLETED", "COMPLETED")


def test_suspended_time_is_neither_limited_nor_paid(idle_scheduler):
    scheduler = idle_scheduler.start(BANK)
    slurm = Slurm(scheduler)
    slurm(f"{scheduler.program} submit -t 4s --wrap '{STAY}'; scontrol suspend 1")
    time.sleep(5)
    assert slurm.states() == ["SUSPENDED"]
    assert scheduler.json("bank", "balance")[0]["held"] == 4
    scheduler.run("update", 1, "-t", "6s")
    slurm("scontrol resume 1")
    job = scheduler.await_state(1, "TIMEOUT")
    assert job["suspended_s"] >= 5 and job["runtime_s"] >= 5
    assert job["end"] - job["start"] == job["runtime_s"] + job["suspended_s"]
    assert job["charge"] == min(job["runtime_s"], 6)
    scheduler.run("bank", "audit")


def test_a_job_that_ends_while_suspended_pays_only_until_then(idle_scheduler, clock):
    scheduler = idle_scheduler.start(BANK)
    job = scheduler.submit("-t", "10:00:00", "--wrap", STAY)
    written(scheduler, "pid")
    clock.let_pass(600)
    scheduler.run("suspend", job)
    clock.let_pass(7200)
    scheduler.run("cancel", job)
    ended = scheduler.await_state(job, "CANCELLED")
    assert ended["charge"] == ended["runtime_s"] and 600 <= ended["charge"] < 700


def test_only_an_operator_suspends(scheduler, users):
    job = scheduler.submit_gated(user=users[0])
    assert "only an operator" in scheduler.refusal("suspend", job, user=users[0])
    scheduler.run("suspend", job)
    assert "only an operator" in scheduler.refusal("resume", job, user=users[0])


def test_a_job_that_has_ended_runs_again_until_its_script_is_erased(slurm):
    scheduler = slurm.scheduler
    slurm.run("sbatch -W --wrap 'echo run ${SLURM_RESTART_COUNT-0}; test -e mended'", status=1)
    slurm("touch mended; scontrol requeuehold 1; sbatch -d afterok:1 --wrap true")
    scheduler.kill()
    scheduler.restart()
    assert slurm("squeue -h -o %r -S i") == "JobHeldUser\nDependency\n"
    slurm("scontrol release 1")
    assert scheduler.wait(1, 2) == 0
    assert (slurm.work / "slurm-1.out").read_text() == "run 0\nrun 1\n"
    assert slurm("sacct -nPXD -j1 -o State") == "FAILED\nCOMPLETED\n"

    slurm("sbatch -W --no-requeue --wrap true")
    assert "--no-requeue" in scheduler.refusal("requeue", 3)
    scheduler.stop()
    scheduler.restart()
    assert "erased" in scheduler.refusal("requeue", 1)


def test_an_array_under_way_keeps_its_ended_tasks_unless_they_are_named(slurm):
    scheduler = slurm.scheduler
    slurm("sbatch -a 0-1 --wrap 'until [ $SLURM_ARRAY_TASK_ID = 0 -o -e gate ]; do sleep .1; done'")
    slurm.await_states("COMPLETED", "RUNNING")

    def runs():
        return [scheduler.show(f"1_{task}")["run_count"] for task in (0, 1)]

    for named, counts in ("1", [1, 2]), ("1_0", [2, 2]):
        scheduler.run("requeue", named)
        eventually(lambda: runs() == counts)
    scheduler.open_gate()
    assert scheduler.wait(1) == 0
    scheduler.run("requeue", 1)
    assert scheduler.wait(1) == 0 and runs() == [3, 3]
