"""A running job's limit, deadlines, priorities, mail, other sites' names, and `top`."""

import os
import re
import socket
import subprocess
import sys

import pytest
from jobs import output_of, written
from live import FOUR_CORES, ONE_CORE, eventually
from slurm import Slurm

PREPAID = FOUR_CORES + """accounts: {lab: {users: "*", opening_balance: 5000}}
partitions: {main: {payment: prepaid, rates: {cpu: 3600}}}
"""
SITE = """nodes: [{names: box, cores: 4, gpus: {a100: 1, t4: 1}}]
partitions: {cpu: {default: true}, gpu: {}}
qos: {long: {}}
accounts: {lab: {users: "*"}}
aliases:
  partitions: {"*": default, "gpu*": gpu, gpu_test: cpu}
  qos: {week: long}
  accounts: {"*": default}
  gpu_types: {"v100*": t4}
"""
NVML = """int nvmlInit_v2(void) { return 0; }
int nvmlDeviceGetHandleByIndex_v2(unsigned index, long *device) { *device = index; return 0; }
int nvmlDeviceGetHandleByUUID(void) { return 1; }
int nvmlDeviceGetUtilizationRates(long device, unsigned *rates) { *rates = 40 + device; return 0; }
int nvmlDeviceGetMemoryInfo(long device, long *bytes) { bytes[2] = 2L << 30; return 0; }
"""


def test_an_extension_moves_the_hold_and_outlasts_a_restart(idle_scheduler):
    record = idle_scheduler.work / "record"
    scheduler = idle_scheduler.start(PREPAID, "--record", record)
    job = scheduler.submit("-t", "10", "--wrap", "sleep 600")
    Slurm(scheduler)(f"scontrol update JobId={job} TimeLimit=+10")
    assert "lacks the units" in scheduler.refusal("update", job, "-t", "2h")
    assert "only its --time" in scheduler.refusal("update", job, "-c", 2)
    scheduler.kill()
    assert scheduler.restart().show(job)["time_limit_s"] == 1200
    assert scheduler.json("bank", "balance", "lab")["held"] == 1200
    scheduler.run("verify", record)


def test_the_shepherd_keeps_the_new_limit(scheduler):
    longer = scheduler.submit("-t", "8s", "--wrap", "sleep 9")
    scheduler.run("update", longer, "-t", "1h")
    shorter = scheduler.submit("-t", "1h", "--wrap", "sleep 600")
    scheduler.run("update", shorter, "-t", "8s")
    scheduler.wait(longer, shorter)
    assert [scheduler.show(job)["state"] for job in (longer, shorter)] == ["COMPLETED", "TIMEOUT"]


def test_more_time_and_priority_are_for_operators(scheduler, users):
    job = scheduler.submit("-t", "10", "--wrap", "sleep 600", user=users[0])
    scheduler.run("update", job, "-t", "5", user=users[0])
    assert "operator" in scheduler.refusal("update", job, "-t", "6", user=users[0])
    assert "operator" in scheduler.refusal("submit", "--priority=5", "--wrap", "true",
                                           user=users[0])


def test_a_deadline_cancels_and_a_priority_goes_first(idle_scheduler, clock):
    scheduler = idle_scheduler.start(ONE_CORE)
    scheduler.submit_gated("-t", "1d")
    late = scheduler.submit("-t", "1h", "--deadline=now+2hours", "--wrap", "true")
    first = scheduler.submit("-t", "1h", "--priority=TOP", "--wrap", "true")
    assert list(scheduler.queue())[1:] == [first, late]
    for options, said in (["-t", "2h"], "cannot end by"), (["-t", "0"], "needs a time limit"):
        assert said in scheduler.refusal("submit", *options, "--deadline=now+1hour", "--", "true")
    clock.let_pass(3000)
    assert scheduler.show(late)["state"] == "PENDING"
    clock.let_pass(700)
    assert "deadline" in scheduler.await_state(late, "CANCELLED")["detail"]


def test_mail_goes_through_sendmail(idle_scheduler):
    scheduler = idle_scheduler
    sendmail, box = scheduler.folder / "sendmail", scheduler.work / "box"
    sendmail.write_text(f"#!/bin/sh\necho $(grep -E '^(To|Subject|Bcc):') >> {box}\n")
    sendmail.chmod(0o755)
    box.touch()
    scheduler.start(env={"PATH": f"{scheduler.folder}:{os.environ['PATH']}"})
    ada = ["--mail-user=ada@example.org", "-W"]
    for options, said in (["--mail-user=|cat", "--mail-type=END"], "not a plain address"), (
            ["--mail-type=TIME_LIMIT_90"], "mail is sent only for"):
        assert said in scheduler.run("submit", "-W", *options, "--", "true").stderr
    scheduler.run("submit", *ada, "--mail-type=fail", "--", "true")
    scheduler.run("submit", *ada, "--mail-type=ALL", "-J", "a\nBcc: x", "--", "false", status=1)
    scheduler.run("submit", *ada, "--mail-type=BEGIN,END", "-a1-3", "--", "true")
    eventually(lambda: box.read_text().count("\n") == 4)
    assert [line.split(",")[0] for line in box.read_text().splitlines()] == [
        f"To: ada@example.org Subject: mete Job_id={rest}" for rest in (
            r"4 Name=a\x0aBcc: x Began", r"4 Name=a\x0aBcc: x Failed", "5 Name=true Began",
            "5 Name=true Ended")]


def test_another_sites_names_are_mapped(idle_scheduler):
    scheduler = idle_scheduler.start(SITE)
    line = "echo $SLURM_JOB_PARTITION $SLURM_JOB_QOS $SLURM_JOB_ACCOUNT $METE_GRES"
    options = ["-p", "gpu-v100,gpu2", "-q", "week", "-A", "def-pi", "--gres=gpu:v100l:1"]
    assert output_of(scheduler, *options, "--wrap", line) == "gpu long lab gpu:t4:1\n"
    assert [scheduler.json("quote", "-p", name)["partition"]
            for name in ("standard", "gpu_test", "gpu")] == ["cpu", "cpu", "gpu"]
    assert scheduler.json("quote", "--policy", scheduler.policy, *options)["partition"] == "gpu"
    for option in "--qos=debug", "--gres=gpu:h100:1":
        assert "`aliases`" in scheduler.refusal("submit", option, "--wrap", "true")
    assert "has no `gone`" in scheduler.refusal("check", "fair", "--set=aliases.qos.x=gone")


def test_a_second_host_is_warned_of(scheduler):
    host = socket.gethostname().split(".")[0]
    scheduler.policy.write_text(f"nodes: [{{names: '{host},ws2', cores: 1}}]")
    assert "would run on this machine" in scheduler.run("reload").stderr
    scheduler.stop()
    assert "would run on this machine" in scheduler.run("start").stderr


def test_what_runs_can_be_seen(idle_scheduler):
    scheduler = idle_scheduler.start("nodes: [{names: box, cores: 2, memory: 8G, gpus: 3}]")
    slurm = Slurm(scheduler)
    subprocess.run(["gcc", "-shared", "-fPIC", "-xc", "-", "-o", "libnvidia-ml.so.1"], input=NVML,
                   text=True, cwd=scheduler.folder, check=True)
    (scheduler.work / "busy.py").write_text(
        "held = b'x' * (100 << 20)\nprint(file=open('on', 'w'), flush=True)\nwhile True: pass\n")
    slurm("sbatch -G1 --wrap 'sleep 600'; sbatch -G2 --wrap 'srun python3 busy.py'; "
          "sbatch --wrap true")
    written(scheduler, "on")
    view = scheduler.json("top", env={"LD_LIBRARY_PATH": str(scheduler.folder)})
    idle, busy = view["running"]
    assert idle["cpus_used"] == 0 < busy["cpus_used"] and busy["memory_used_mib"] >= 100
    assert busy["gpus"] == [{"id": str(card), "busy_percent": 40 + card, "memory_used_mib": 2048}
                            for card in (1, 2)]
    assert [job["id"] for job in view["next"]] == [3] and "1, 2" in scheduler.run("top").stdout
    assert "GRES=gpu:2(IDX:1,2)" in slurm("scontrol show job -d 2")
    eventually(lambda: scheduler.show(2)["runs"][0]["peak_memory_mib"])
    assert scheduler.show(2)["peak_memory_mib"]
    label, peak = slurm("sstat -nP --noconvert -j 2.0 -o JobID,MaxRSS").strip().split("|")
    assert label == "2.0" and float(peak[:-1]) >= 100
    slurm("scancel 2")
    scheduler.wait(2)
    assert "Memory Efficiency: " in slurm("seff 2")


WITH_A_JOURNAL = """
import os, socket, subprocess, sys
os.makedirs("/run/systemd/journal")
journal, stream = socket.socket(socket.AF_UNIX), socket.socket(socket.AF_UNIX)
journal.bind("/run/systemd/journal/stdout")
journal.listen()
stream.connect("/run/systemd/journal/stdout")
with subprocess.Popen(sys.argv[1:], stderr=stream) as scheduler:
    print(next(line for line in journal.accept()[0].makefile() if "is serving" in line))
    scheduler.terminate()
"""


def test_the_log_leaves_the_date_to_a_journal(scheduler):
    assert re.search(r"^\d{4}-\S+ mete \S+ is serving", scheduler.log(), re.M)
    if subprocess.run(["unshare", "--mount", "true"], capture_output=True).returncode:
        pytest.skip("it takes a mount namespace")
    line = subprocess.check_output(
        ["unshare", "--mount", "sh", "-ec", 'mount -t tmpfs none /run; exec "$@"', "sh",
         sys.executable, "-c", WITH_A_JOURNAL, scheduler.program, "serve", "--policy",
         scheduler.policy, "--state", scheduler.folder / "other"], text=True, timeout=60)
    assert line.startswith("mete ")
