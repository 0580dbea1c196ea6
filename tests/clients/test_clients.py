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
    # Parsl takes a job that has failed for completed, as on PBS.
    assert done.stdout.splitlines() == [
        "[1, 4, 9]", "ZeroDivisionError", "1.mete", "RUNNING COMPLETED"]
    pbs.await_states("CANCELLED", "FAILED")


def test_parsl_does_so_under_srun(slurm):
    done = slurm.run(f"PATH={PYTHON.parent}:$PATH exec python {HERE}/use_parsl.py SlurmProvider",
                     timeout=300)
    assert done.stdout.splitlines() == ["[1, 4, 9]", "ZeroDivisionError", "1", "RUNNING FAILED"]
    slurm.await_states("CANCELLED", "FAILED")


def test_batchtools_maps_an_array_sees_an_error_and_kills_a_job(slurm):
    done = slurm.run(f"exec Rscript {HERE}/use_batchtools.R", timeout=300)
    assert [line.split() for line in done.stdout.splitlines()] == [
        ["FALSE", "1", "4"], ["3"], ["TRUE"]]
    slurm.await_states("COMPLETED", "COMPLETED", "COMPLETED", "CANCELLED")


def test_reportseff_finds_jobs_by_their_output_and_by_user(slurm):
    spin = "b = b'x' * (200 << 20); import time\nwhile time.process_time() < 2: pass"
    (slurm.work / "spin.py").write_text(spin)
    slurm(f"sbatch -QW -t1 --mem=1000 --wrap '{PYTHON} spin.py'")
    for which in "", "--user $USER":
        header, row = slurm(f"{PYTHON.parent}/reportseff --parsable {which}").splitlines()
        job = dict(zip(header.split("|"), row.split("|")))
        assert job["State"] == "COMPLETED" and 19 < float(job["MemEff"]) < 25
        assert float(job["CPUEff"]) > 0 and float(job["TimeEff"]) > 0
