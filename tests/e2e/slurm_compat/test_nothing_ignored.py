"""Slurm's variables, hints, fields and commands work, or are named."""

import json

import pytest
from jobs import variables_in
from slurm import Slurm


@pytest.fixture
def slurm(idle_scheduler):
    return Slurm(idle_scheduler.start("nodes: [{names: ws, cores: 8, memory: 8G, gpus: 4}]"))


def environment_of(slurm, line, **env):
    slurm(line, env=env)
    return variables_in((slurm.work / "out").read_text())


def test_sbatch_variables_stand_between_the_script_and_the_line(slurm):
    (slurm.work / "job").write_text("#!/bin/sh\n#SBATCH --mem=1G -J script\nsrun env\n")
    seen = environment_of(slurm, "sbatch -J line job", SBATCH_GRES="gpu:2", SBATCH_OUTPUT="out",
                          SBATCH_MEM_PER_NODE="1000", SBATCH_JOB_NAME="variable", SBATCH_WAIT="1",
                          SBATCH_EXCLUSIVE="0")
    names = "SLURM_MEM_PER_NODE METE_GPUS SLURM_JOB_NAME METE_CPUS".split()
    assert [seen[name] for name in names] == ["1000", "2", "line", "1"]


def test_srun_has_variables_of_its_own(slurm):
    assert slurm("SBATCH_PARTITION=none SLURM_NTASKS=2 SLURM_LABELIO=1 srun echo | sort") == (
        "0: \n1: \n")


@pytest.mark.parametrize("line, status", [
    ("SBATCH_CONTAINER=x sbatch --wrap true", 255),
    ("SBATCH_TIMELIMIT=soon sbatch --wrap true", 255),
    ("SLURM_TASK_PROLOG=x srun true", 1), ("SQUEUE_LICENSES=x squeue", 1)])
def test_a_variable_that_cannot_apply_is_named(slurm, line, status):
    assert line.split("=")[0] in slurm.run(line, status=status).stderr


def test_a_hint_that_has_no_effect_is_named(slurm):
    said = slurm.run("sbatch --cpu-freq=high --no-kill --profile=none --wrap true").stderr
    assert said.endswith("the job runs without them: --cpu-freq\n")


def test_options_are_repeated_as_variables_and_not_inherited(slurm):
    options = "-n2 --gpus-per-task=1 --cpus-per-gpu=2 --mem-per-gpu=1G"
    slurm(f"unset TMPDIR; sbatch -W -o outer {options} --wrap 'srun -n1 env; "
          "sbatch -QW -o out --wrap env'")
    seen = variables_in((slurm.work / "outer").read_text())
    expected = {"SLURM_GPUS_PER_TASK": "1", "SLURM_CPUS_PER_GPU": "2", "SLURM_MEM_PER_GPU": "1024",
                "SLURM_STEP_GPUS": "0"}
    assert {name: seen[name] for name in expected} == expected and seen["TMPDIR"] == "/tmp"
    assert not expected.keys() & variables_in((slurm.work / "out").read_text()).keys()


@pytest.mark.parametrize("shell", ["/bin/bash -l", "/bin/bash --login", "/bin/sh -el"])
def test_a_login_shell_finds_srun(slurm, shell):
    (slurm.work / ".profile").write_text("PATH=/usr/bin:/bin; own() { echo $*; }\n")
    (slurm.work / "job").write_text(f"#!{shell}\nown found=$(command -v srun) $#\n")
    seen = environment_of(slurm, "sbatch -W -o out job a b", HOME=str(slurm.work))
    assert seen["found"] == f"{slurm.folder}/srun 2"


@pytest.mark.parametrize("command", ["sbcast", "sreport", "sattach"])
def test_a_command_that_is_lacking_says_so(slurm, command):
    assert f"mete has no {command}" in slurm.run(f"{command} -f a b", status=1).stderr


def test_the_line_of_a_submission_is_kept_without_its_script(slurm):
    slurm("sbatch -Q --wrap true -W")
    assert slurm("sacct -nXP -j 1 -o SubmitLine") == "sbatch -Q --wrap=... -W\n"


def test_only_this_cluster_can_be_named(slurm):
    assert slurm("sbatch --parsable -M other,mete --wrap true") == "1\n"
    assert "no cluster `other`" in slurm.run("sbatch -M other --wrap true", status=255).stderr


def test_a_login_adds_what_is_not_exported(slurm):
    profile = slurm.work / ".profile"
    profile.write_text("echo Welcome; export PATH=/opt/own:$PATH GIVEN=login OWN='a=\tb'\n")
    env = {"HOME": str(slurm.work), "SHELL": "/bin/sh"}
    line = "sbatch -QW -o out --export=GIVEN=line --get-user-env --wrap env"
    seen = environment_of(slurm, line, **env)
    assert (seen["GIVEN"], seen["OWN"]) == ("line", "a=\tb")
    assert seen["PATH"].startswith(f"{slurm.folder}:/opt/own:")
    profile.write_text("exit\n")
    assert "mend your profile" in slurm.run(line, env=env, status=1).stderr


def test_json_has_slurms_shape_and_reads_back(slurm):
    assert json.loads(slurm("squeue --json"))["jobs"] == []
    slurm.run("sbatch -W -c2 -G1 -t5 -J 'a\"b' --wrap 'exit 3'", status=3)
    slurm("sbatch -H -t7 --wrap true")
    job, = json.loads(slurm("squeue --json"))["jobs"]
    assert (job["job_id"], job["job_state"], job["time_limit"]) == (2, "PENDING", 7)
    job = json.loads(slurm("sacct --json | tee jobs.json"))["jobs"][0]
    assert (job["name"], job["state"]["current"], job["exit_code"]["return_code"]) == (
        'a"b', "FAILED", 3)
    assert {"type": "gres", "name": "gpu", "count": 1} in job["tres"]["allocated"]
    assert slurm.scheduler.json("stats", "jobs.json")["jobs"] >= 1


def test_an_update_reaches_the_variables_that_repeat_options(slurm):
    job = slurm("sbatch --parsable -H -o out --gpus-per-node=2 --cpus-per-gpu=2 --wrap env").strip()
    for command in ("update", job, "--gpus-per-node=1"), ("release", job), ("wait", job):
        slurm.scheduler.run(*command)
    seen = variables_in((slurm.work / "out").read_text())
    expected = {"SLURM_GPUS_PER_NODE": "1", "SLURM_CPUS_PER_GPU": "2", "SLURM_CPUS_ON_NODE": "2"}
    assert {name: seen[name] for name in expected} == expected
