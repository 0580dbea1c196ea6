"""A job's limits, its devices, and the end of its processes."""

import os
import resource
import signal
import sys
from pathlib import Path

import pytest
from jobs import cgroups_named, is_alive, need_cgroups, output_of, variables_in, written
from live import eventually

# It leaves the session, its parent and its environment behind, and ignores SIGTERM.
ESCAPE = (
    "(setsid sh -c 'trap \"\" TERM; echo $$ > stray; exec sleep 300' &); "
    "until [ -s stray ]; do sleep 0.02; done; "
)
GPU_BOX = "nodes: [{names: box, cores: 8, memory: 8G, gpus: {old: 2, new: 1}}]"


@pytest.fixture(params=["on", "off"], ids=["cgroups", "fallback"])
def either(request, idle_scheduler):
    """A running scheduler, with cgroups and then without."""
    idle_scheduler.env["METE_CGROUPS"] = request.param
    idle_scheduler.start()
    if request.param == "on":
        need_cgroups(idle_scheduler)
    return idle_scheduler


def test_the_end_of_a_job_leaves_no_process(either):
    name = output_of(either, "--wrap", ESCAPE + "echo $METE_RUN").strip()
    assert not is_alive(written(either, "stray"))
    assert name.startswith("mete-") and not cgroups_named(name)
    eventually(lambda: os.listdir(either.state / "spool") == ["boot"])


def test_the_time_limit_ends_a_job_that_ignores_sigterm(either):
    job = either.submit("-t", "2s", "--wrap", "trap '' TERM; " + ESCAPE + "sleep 300")
    assert either.wait(job) == 128 + signal.SIGKILL
    assert either.show(job)["state"] == "TIMEOUT"
    assert not is_alive(written(either, "stray"))


def test_cancelling_gives_sigterm_first_and_leaves_no_process(either):
    line = "trap 'echo saved > note; exit 0' TERM; (setsid sleep 300 & echo $! > stray); "
    job = either.submit("--wrap", line + "while :; do sleep 0.05; done")
    stray = written(either, "stray")
    either.run("cancel", job)
    assert either.wait(job) != 0
    assert either.show(job)["state"] == "CANCELLED"
    assert written(either, "note") == "saved" and not is_alive(stray)


@pytest.mark.parametrize("scheduler_away", [False, True])
def test_a_killed_shepherd_leaves_no_job_and_no_process(either, scheduler_away):
    job = either.submit("--wrap", ESCAPE + "echo $PPID $$ $METE_RUN >> ids; exec env -i sleep 300")
    shepherd, first, name = written(either, "ids").split()
    if scheduler_away:
        either.kill()
    os.kill(int(shepherd), signal.SIGKILL)
    if scheduler_away:
        either.restart()
    either.await_state(job, "FAILED")
    assert "shepherd" in either.run("show", job).stdout
    assert not is_alive(first) and not is_alive(written(either, "stray"))
    assert not cgroups_named(name)


def test_jobs_are_pinned_to_different_cores(either):
    if len(os.sched_getaffinity(0)) < 2:
        pytest.skip("one CPU")
    for name in "ab":
        either.submit("--wrap", f"echo $$ > {name}; sleep 300")
    first, second = (os.sched_getaffinity(int(written(either, name))) for name in "ab")
    assert not first & second


def test_a_job_of_no_cpus_runs_unpinned(idle_scheduler):
    scheduler = idle_scheduler.start("partitions: {main: {}, copy: {max_cpus: 0}}")
    code = "import os; print(len(os.sched_getaffinity(0)))"
    output = output_of(scheduler, "-p", "copy", "-c0", "--", sys.executable, "-c", code)
    assert int(output) == len(os.sched_getaffinity(0))


def test_a_job_on_declared_nodes_runs_here_once(idle_scheduler):
    scheduler = idle_scheduler.start("nodes: [{names: 'n[1-3]', cores: 64, memory: 1T}]")
    line = "echo $SLURM_JOB_NODELIST $SLURM_JOB_CPUS_PER_NODE $SLURM_TASKS_PER_NODE"
    assert output_of(scheduler, "-N3", "-n96", "--wrap", line) == "n[1-3] 32(x3) 32(x3)\n"


def test_the_fallback_is_announced_once(idle_scheduler):
    idle_scheduler.env["METE_CGROUPS"] = "off"
    output_of(idle_scheduler.start(), "--", "true")
    assert idle_scheduler.log().count("without cgroups") == 1


def test_this_machine_is_what_the_affinity_allows(idle_scheduler):
    cpu = max(os.sched_getaffinity(0))
    idle_scheduler.start(None, preexec_fn=lambda: os.sched_setaffinity(0, {cpu}))
    status = output_of(idle_scheduler, "--", "grep", "Cpus_allowed_list", "/proc/self/status")
    assert status.split()[1] == str(cpu)
    idle_scheduler.run("submit", "-c2", "--", "true", status=1)


@pytest.mark.parametrize("after", ["exit 0", "sleep 300"])
def test_a_job_is_held_to_its_memory(scheduler, after):
    need_cgroups(scheduler)
    line = f"{sys.executable} -c 'b\"x\" * (400 << 20)'; {after}"
    job = scheduler.submit("--mem=50M", "--wrap", line)
    assert scheduler.wait(job) != 0
    assert scheduler.show(job)["state"] == "OUT_OF_MEMORY"


def test_without_cgroups_a_job_is_held_to_the_memory_that_it_asks_for(idle_scheduler):
    idle_scheduler.env["METE_CGROUPS"] = "off"
    scheduler = idle_scheduler.start()
    hold = "import os, time; {}; kept = b'x' * (60 << 20); {}; time.sleep({})"
    apart, shared = (
        scheduler.submit("--mem=100M", "--", sys.executable, "-c", hold.format(*parts))
        for parts in [("os.fork()", "0", 300), ("0", "os.fork()", 1.5)])
    assert scheduler.wait(shared) == 0 and scheduler.wait(apart) != 0
    assert scheduler.show(apart)["state"] == "OUT_OF_MEMORY"


@pytest.mark.parametrize("option, kept", [("--propagate", "sn"), ("--propagate=stack", "s"),
                                          ("--propagate=NONE", ""), ("-Q", "sn")])
def test_a_job_has_the_ulimits_of_its_submitter(scheduler, option, kept):
    def lower():
        for limit, soft in [(resource.RLIMIT_STACK, 4321 << 10), (resource.RLIMIT_NOFILE, 321)]:
            resource.setrlimit(limit, (soft, resource.getrlimit(limit)[1]))

    scheduler.run("submit", "-W", option, "-o", "limits", "--wrap", "ulimit -s; ulimit -n",
                  preexec_fn=lower)
    stack, files = (scheduler.work / "limits").read_text().split()
    assert (stack == "4321", files == "321") == ("s" in kept, "n" in kept)
    assert "not a limit" in scheduler.refusal("submit", "--propagate=HEAP", "--wrap", "true",
                                              status=2)


def test_peak_memory_and_cpu_time_are_measured(either):
    code = "import time; kept = b'x' * (60 << 20)\nwhile time.process_time() < 0.2: pass"
    job = either.submit("--mem=500M", "--", sys.executable, "-c", code)
    assert either.wait(job) == 0
    shown = either.show(job)
    assert 60 <= shown["peak_memory_mib"] < 200 and shown["cpu_time_s"] >= 0.19


@pytest.mark.parametrize("option, hears", [("B:USR1@598", "shell"), ("USR1@598", "child")])
def test_the_warning_before_the_limit(scheduler, option, hears):
    def listener(name):
        return f'trap "echo {name} >> heard" USR1; while :; do sleep 0.05; done'

    line = f"sh -c '{listener('child')}' & {listener('shell')}"
    job = scheduler.submit("-t", "10", "--signal", option, "--wrap", line)
    written(scheduler, "heard")
    scheduler.run("cancel", job)
    scheduler.wait(job)
    assert written(scheduler, "heard") == hears


def test_gpus_stay_distinct_across_a_restart(idle_scheduler):
    scheduler = idle_scheduler.start(GPU_BOX)

    def devices(name, *options):
        line = f"echo $CUDA_VISIBLE_DEVICES/$ROCR_VISIBLE_DEVICES > {name}; sleep 300"
        scheduler.submit(*options, "--wrap", line, env={"CUDA_VISIBLE_DEVICES": "0,1,2"})
        return written(scheduler, name)

    assert devices("a", "--gres=gpu:old:1") == "0/0"
    scheduler.kill()
    scheduler.restart()
    assert devices("b", "--gpus=new:1") == "2/2"
    assert devices("c", "--gpus=1") == "1/1"
    assert devices("d") == "/"


def test_a_job_inherits_no_descriptor_or_signal_setting(idle_scheduler):
    with open(os.devnull) as leaked:
        scheduler = idle_scheduler.start(pass_fds=[leaked.fileno()])
    scheduler.submit("--", "sh", "-c", "echo $$ > pid; exec sleep 300")
    process = Path("/proc", written(scheduler, "pid"))
    eventually(lambda: (process / "comm").read_text() == "sleep\n")
    eventually(lambda: sorted(os.listdir(process / "fd")) == ["0", "1", "2"])
    status = variables_in((process / "status").read_text().replace(":\t", "="))
    assert int(status["SigBlk"], 16) == 0 and int(status["SigIgn"], 16) & 0x7FFFFFFF == 0
