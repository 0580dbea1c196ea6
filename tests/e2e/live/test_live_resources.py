"""Resources that a policy declares, with real jobs and Slurm's commands."""

import pytest
from slurm import Slurm

POLICY = """
nodes: [{names: box, cores: 4, gpus: {a100: 1, t4: 1}, resources: {%s}, tmp: 100G}]
partitions: {main: {rates: {cpu: 1, scratch: 0.01, "gpu:a100": 8}}}
limits: [{name: disk, per: user, tmp: 60G}]
"""


@pytest.fixture
def scheduler(idle_scheduler):
    return idle_scheduler.start(POLICY % "scratch: 400")


def test_a_job_holds_its_share_through_a_reload_and_a_restart(scheduler):
    first = scheduler.submit_gated("--gres=scratch:300", then="echo $METE_GRES >held")
    scheduler.await_state(first, "RUNNING")
    second = scheduler.submit("--gres=scratch:200", "--wrap", "true")
    scheduler.policy.write_text(POLICY % "fpga: 500, scratch: 400")
    scheduler.run("reload")
    scheduler.kill()
    scheduler.restart()
    assert scheduler.show(second)["reason"] == "Resources"
    assert ("needs 200 of `scratch`, and the most idle on one is 100 of `scratch`"
            in " ".join(scheduler.run("why", second).stdout.split()))
    assert "fpga 0/500, scratch 300/400, tmp 0M/100G" in scheduler.run("nodes").stdout

    scheduler.run("update", second, "--gres=scratch:100")
    scheduler.open_gate()
    assert scheduler.wait(first, second) == 0
    shown = [(job["gres"], job["billing"]) for job in map(scheduler.show, (first, second))]
    assert shown == [("scratch:300", 4), ("scratch:100", 2)]
    assert (scheduler.work / "held").read_text() == "scratch:300\n"


def test_a_limit_on_a_size(scheduler):
    scheduler.await_state(scheduler.submit_gated("--tmp=40G"), "RUNNING")
    waiting = scheduler.submit("--tmp=30G", "--wrap", "true")
    assert scheduler.show(waiting)["reason"] == "Limit"
    assert "In use: 40G of `tmp`" in " ".join(scheduler.run("why", waiting).stdout.split())
    assert scheduler.run("limits").stdout.split()[-5:] == ["tmp", "40G", "60G", "30G", "hard"]
    assert "alone needs 61G of `tmp`" in scheduler.refusal("submit", "--tmp=61G", "--wrap", "true")
    assert ("no node has the resource `scrach`; did you mean `scratch`?"
            in scheduler.refusal("submit", "--gres=scrach:1", "--wrap", "true"))


def test_slurms_commands(scheduler):
    slurm = Slurm(scheduler)
    slurm("sbatch", input="#!/bin/sh\n#SBATCH --gres=gpu:t4:1,gpu:a100:1,scratch:5 --tmp=2G\n"
          "echo $CUDA_VISIBLE_DEVICES $SLURM_GPUS_ON_NODE >seen\nsleep 600\n")
    slurm.await_states("RUNNING")
    assert slurm("squeue -h -o %b") == "gres:gpu:t4:1,gres:gpu:a100:1,gres:scratch:5,gres:tmp:2G\n"
    assert slurm("sinfo -h -o '%G %d'") == "gpu:a100:1,gpu:t4:1,scratch:400,tmp:100G 102400\n"
    assert slurm("sacct -nXP -o AllocTRES") == ("billing=9,cpu=1,gres/gpu=2,gres/gpu:a100=1,"
                                                "gres/gpu:t4=1,gres/scratch=5,gres/tmp=2G,node=1\n")
    assert slurm("until [ -s seen ]; do sleep 0.05; done; cat seen") == "0,1 2\n"

    step = slurm.run("srun --gres=scratch:7 srun --gres=scratch:7 printenv METE_GRES")
    assert step.stdout == "scratch:7\n"
    step = slurm.run("srun --gres=scratch:7 srun --gres=scratch:8 true", status=1)
    assert "the job has 7 of `scratch`" in step.stderr
    unknown = slurm.run("sbatch --gres=fpga:1 --wrap true", status=1)
    assert unknown.stderr.endswith("Invalid generic resource (gres) specification\n")
