"""Unmodified clients of Slurm and PBS do real work. `make test-clients` installs them."""

import os
import signal
from pathlib import Path

import pytest
from live import eventually

HERE = Path(__file__).resolve().parent
PYTHON = Path(os.environ.get("METE_CLIENTS", "build-clients/env")).resolve() / "bin/python"
SNAKEMAKE = "snakemake --slurm -j 3 --latency-wait 1 --default-resources mem_mb=500 runtime=5"
SNAKEFILE = """
rule total:
    input: expand("part{n}", n=[1, 2])
    output: "total"
    shell: "cat {input} > {output}"
rule part:
    output: "part{n}"
    shell: "echo {wildcards.n} step $SLURM_STEP_ID > {output}"
rule broken:
    output: "never"
    shell: "exit 3"
rule endless:
    output: "late"
    shell: "touch started; sleep 600"
"""


def snakemake(slurm, target):
    (slurm.work / "Snakefile").write_text(SNAKEFILE)
    assert slurm("command -v sbatch") == f"{slurm.folder}/sbatch\n", "a real Slurm is in the way"
    return f"XDG_CACHE_HOME=$PWD exec {SNAKEMAKE} -- {target}"


def test_snakemake_finishes_a_workflow(slurm):
    slurm.run(snakemake(slurm, "total"), timeout=300)
    assert (slurm.work / "total").read_text() == "1 step 0\n2 step 0\n"
    assert slurm.states() == ["COMPLETED"] * 3


def test_snakemake_reports_a_failing_job(slurm):
    done = slurm.run(snakemake(slurm, "never"), status=1, timeout=300)
    assert "Error in rule broken" in done.stderr
    assert slurm.states() == ["FAILED"]


def test_snakemake_cancels_its_jobs_when_interrupted(slurm):
    process = slurm.spawn(snakemake(slurm, "late"))
    try:
        eventually((slurm.work / "started").exists, timeout=200)
        process.send_signal(signal.SIGINT)
        slurm.await_states("CANCELLED")
    finally:
        process.kill()
        process.communicate()


def test_submitit_maps_fails_checkpoints_and_cancels(slurm):
    done = slurm.run(f"exec {PYTHON} {HERE}/use_submitit.py", timeout=300)
    expected = ["slurm", "[1, 4, 9]", "True", "resumed", "[0, 1]", "CANCELLED"]
    assert done.stdout.splitlines() == expected
    assert "REQUEUED" in slurm("sacct -D -o State")


@pytest.mark.parametrize("family, suffix", [("slurm", ""), ("pbs", ".mete")])
def test_dask_computes_loses_a_worker_and_cancels_the_other(request, family, suffix):
    shell = request.getfixturevalue(family)
    done = shell.run(f"exec {PYTHON} {HERE}/use_dask.py {family} {shell.scheduler.program}",
                     timeout=300)
    ids = str([f"1{suffix}", f"2{suffix}"])
    assert done.stdout.splitlines() == ["285", "ZeroDivisionError", ids, "7"]
    eventually(lambda: "RUNNING" not in shell.states())
    assert sorted(shell.states()) in (["CANCELLED", "FAILED"], ["COMPLETED", "FAILED"])


@pytest.mark.parametrize("provider", ["PBSProProvider", "TorqueProvider"])
def test_parsl_computes_follows_its_jobs_and_cancels_them(pbs, provider):
    done = pbs.run(f"PATH={PYTHON.parent}:$PATH exec python {HERE}/use_parsl.py {provider}",
                   timeout=300)
    assert done.stdout.splitlines() == [
        "[1, 4, 9]", "ZeroDivisionError", "1.mete", "RUNNING COMPLETED"]
    pbs.await_states("CANCELLED", "FAILED")
