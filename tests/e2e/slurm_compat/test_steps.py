"""What a step has of its job, how it is recorded, and the ways into a job."""

import json
import os

import pytest
from jobs import is_alive, need_cgroups, written
from live import eventually
from slurm import Slurm

WORKSTATION = "nodes: [{names: 'ws[1-2]', cores: 8, memory: 8G, gpus: {a100: 2, t4: 2}}]\n"
SEEN = "sh -c 'echo $SLURM_PROCID:$CUDA_VISIBLE_DEVICES' | sort | xargs"
HOLD = "sh -c 'echo $CUDA_VISIBLE_DEVICES > {0}; until [ -e {0}.go ]; do sleep 0.05; done'"


@pytest.fixture
def slurm(idle_scheduler):
    return Slurm(idle_scheduler.start(WORKSTATION))


def in_job(slurm, options, *lines, status=0):
    slurm.run(f"sbatch --wait -o out {options}", input="\n".join(["#!/bin/sh", *lines, ""]),
              status=status)
    return (slurm.work / "out").read_text().splitlines()


def test_tasks_get_their_gpus(slurm):
    cases = {
        "-n2": "0:0,1,2,3 1:0,1,2,3",
        "-n2 --gpus-per-task=2": "0:0,1 1:2,3",
        "-n2 --gpus-per-task=1 --gpu-bind=none": "0:0,1 1:0,1",
        "-n3 --gpu-bind=single:2": "0:0 1:0 2:1",
        "-n3 --gpu-bind=verbose,map_gpu:3,1": "0:3 1:1 2:3",
        "-n3 --gpu-bind=mask_gpu:0x5*2,0xa": "0:0,2 1:0,2 2:1,3",
        "-G1 --ntasks-per-gpu=2": "0:0 1:0",
        "-n1 --gres=gpu:t4:1": "0:2",
        "-n1 --gres=none": "0:",
    }
    lines = [f"srun {options} {SEEN}" for options in cases]
    assert in_job(slurm, "-n4 --gres=gpu:4", *lines) == list(cases.values())
    assert in_job(slurm, "-N1 -n2 --gpus-per-task=1", f"srun {SEEN}") == ["0:0 1:1"]
    assert slurm(f"srun -N1 -n2 --gpus-per-task=1 {SEEN}") == "0:0 1:1\n"
    assert slurm(f"srun -N2 --gres=gpu:a100:2 {SEEN}") == "0:0,1 1:4,5\n"


@pytest.mark.parametrize("options, said", [
    ("--gres=gpu:8", "asks for 8 GPUs"), ("--gpu-bind=map_gpu:2", "has 0 to 1"),
    ("--gpu-bind=near", "not valid"), ("--cpu-bind=map_cpu:0", "not supported"),
    ("--mem=1T", "Memory specification"), ("-w ws2", "node configuration"),
    ("-m plane=2", "not supported")])
def test_what_a_step_cannot_have(slurm, options, said):
    assert said in in_job(slurm, "-G2 -w ws1", f"srun {options} true", status=1)[0]


def test_a_step_waits_for_a_gpu_also_while_the_scheduler_is_away(slurm):
    scheduler = slurm.scheduler
    step = "srun -n1 --gres=gpu:1"
    slurm("sbatch -N1 -n4 --gres=gpu:2 -o out", input=f"""#!/bin/sh
        {step} {HOLD.format('a')} & until [ -s a ]; do sleep 0.05; done
        {step} {HOLD.format('b')} & until [ -e away ]; do sleep 0.05; done
        {step} -I true; {step} --overlap echo shared; echo > tried
        {step} {HOLD.format('c')}; wait\n""")
    assert [written(scheduler, name) for name in "ab"] == ["0", "1"]
    scheduler.stop()
    (slurm.work / "away").touch()
    written(scheduler, "tried")
    assert (slurm.work / "out").read_text().endswith("Requested nodes are busy\nshared\n")
    (slurm.work / "b.go").touch()
    assert written(scheduler, "c") == "1"
    scheduler.restart()


def test_exact_steps_keep_to_cpus_of_their_own(slurm):
    if len(os.sched_getaffinity(0)) < 2:
        pytest.skip("it takes two CPUs")
    show = "awk '/Cpus_allowed_list/ {print $2}' /proc/self/status"
    both = f"sh -c \"{show} | tee -a seen; until [ \\$(wc -l < seen) = 2 ]; do sleep 0.05; done\""
    both = both.replace("$2", "\\$2")
    lines = in_job(slurm, "-N1 -n2", f"srun -n1 --exact {both} &", f"srun -n1 -c1 {both}", "wait",
                   f"srun --cpu-bind=cores {show}")
    assert all(line.isdigit() for line in lines)
    assert lines[0] != lines[1] and set(lines[:2]) == set(lines[2:])


def test_a_step_in_a_step_does_not_wait_for_it(slurm):
    assert in_job(slurm, "-G1", "srun srun printenv SLURM_STEP_ID") == ["1"]


def test_tasks_are_dealt_to_nodes(slurm):
    line = "sh -c 'echo $SLURM_PROCID:$SLURMD_NODENAME:$SLURM_GTIDS' | sort | xargs"
    assert in_job(slurm, "-N2 -n4", f"srun -n3 {line}", f"srun -n3 -m cyclic {line}",
                  f"srun -n1 -x ws1 {line}") == [
        "0:ws1:0,1 1:ws1:0,1 2:ws2:2", "0:ws1:0,2 1:ws2:1 2:ws1:0,2", "0:ws2:0"]


def test_every_step_has_a_row(slurm):
    in_job(slurm, "-N1 -n2 -G1", "srun -J fine true", "srun -n1 --gres=none sh -c 'exit 3'",
           "srun -W1 sh -c '[ $SLURM_PROCID = 0 ] || sleep 600'", "true")
    assert slurm("sacct -nP -o JobID,JobName,State,ExitCode,NTasks,Partition").split() == [
        "1|sbatch|COMPLETED|0:0|2|main", "1.batch|batch|COMPLETED|0:0|1|",
        "1.0|fine|COMPLETED|0:0|2|", "1.1|sh|FAILED|3:0|1|", "1.2|sh|CANCELLED|0:15|2|"]
    assert slurm("sacct -nXP -o JobID; sacct -nP -j 1.1 -o JobIDRaw") == "1\n1.1\n"
    assert "gres/gpu=1" in slurm("sacct -nP -j 1.0 -o AllocTRES")
    assert slurm("sacct -nP -j 1.0 -o MaxRSS").strip()[-1] in "KM"
    job, = json.loads(slurm("sacct --json"))["jobs"]
    assert [step["step"]["id"] for step in job["steps"]] == ["batch", "0", "1", "2"]


@pytest.mark.slow
def test_a_step_has_its_own_time_limit(slurm):
    assert "DUE TO TIME LIMIT" in in_job(slurm, "-t10", "srun -t1 sleep 600", "true")[0]
    assert slurm("sacct -nP -o State").split() == ["COMPLETED", "COMPLETED", "TIMEOUT"]


def test_a_step_is_cancelled_alone(slurm):
    slurm("sbatch --wrap \"srun sh -c 'echo > on; exec sleep 600'; true\"")
    written(slurm.scheduler, "on")
    assert slurm("sacct -nP -j 1.0 -o State; scancel 1.0") == "RUNNING\n"
    assert slurm.scheduler.wait(1) == 0
    assert slurm("sacct -nP -j 1.0 -o State,ExitCode") == "CANCELLED|0:9\n"


def test_salloc_runs_a_command_in_a_job(slurm):
    done = slurm.run("salloc -N1 -n2 sh -c 'srun printenv SLURM_JOB_ID; exit 4'", status=4)
    assert done.stdout == "1\n1\n" and done.stderr == "salloc: Granted job allocation 1\n"
    assert slurm.run("salloc", input="echo $SLURM_JOB_NAME\n").stdout == "interactive\n"


def test_jobid_enters_a_job_from_outside(slurm):
    slurm("sbatch -Q -G1 --wrap 'sleep 600'")
    assert slurm.run("salloc --no-shell -G1").stderr.endswith("Granted job allocation 2\n")
    line = "sh -c 'cat; echo $SLURM_JOB_ID $CUDA_VISIBLE_DEVICES $OWN $PWD; exit 6'"
    done = slurm.run(f"OWN=mine srun --jobid=2 {line}", input="typed\n", status=6)
    assert done.stdout == f"typed\n2 1 mine {slurm.work}\n"
    assert slurm("srun --jobid 2 --overlap --pty tty").startswith("/dev/pts/")
    assert "no job 9" in slurm.run("srun --jobid=9 true", status=1).stderr
    need_cgroups(slurm.scheduler)
    assert "mete-2.1-" in slurm("srun --jobid=2 cat /proc/self/cgroup")


@pytest.mark.parametrize("ends", ["job", "visitor"])
def test_a_visit_ends_with_the_job_or_the_visitor(slurm, ends):
    slurm("sbatch -Q --wrap 'sleep 600'")
    process = slurm.spawn("exec srun --jobid=1 sh -c 'echo $$; exec sleep 600' </dev/null")
    task = int(process.stdout.readline())
    slurm("scancel 1") if ends == "job" else process.kill()
    process.communicate()
    eventually(lambda: not is_alive(task))
    assert process.returncode == (143 if ends == "job" else -9)


def test_only_its_owner_enters_a_job(slurm, users):
    slurm("sbatch -Q -o /dev/null --wrap 'sleep 600'", user=users[0])
    assert slurm("srun --jobid=1 id -un", user=users[0]) == users[0] + "\n"
    assert "not a running job of yours" in slurm.run("srun --jobid=1 true", user=users[1],
                                                     status=1).stderr
