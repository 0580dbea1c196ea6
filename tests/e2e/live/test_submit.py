"""From a command line or a script to a process."""

import csv
import os
import re

import pytest
from harness import ROOT, mete, shared_file
from jobs import output_of, variables_in, written


def test_a_command_keeps_its_arguments_and_exit_status(scheduler):
    words = ["a b", "", "$HOME", "--json", os.fsdecode(b"\xff")]
    line = 'printf "[%s]" "$@"; exit 3'
    output = output_of(scheduler, "--", "sh", "-c", line, "sh", *words, status=3)
    assert output == "".join(f"[{word}]" for word in words)


def test_off_a_terminal_only_the_id_line_is_printed(scheduler):
    done = scheduler.run("submit", "--wait", "--wrap", "exit 4", status=4)
    assert re.fullmatch(r"Submitted batch job \d+\n", done.stdout) and done.stderr == ""


def test_a_script_is_taken_as_it_was_at_submission(scheduler):
    script = scheduler.work / "fit.sh"
    script.write_text(
        "#!/usr/bin/env bash\n#SBATCH -c 2 -J lost  # two\n#SBATCH --out=%x-%j.log\n"
        'echo "${BASH_VERSION:+bash} $SLURM_CPUS_PER_TASK $*"\n#SBATCH -c 3\n'
    )
    job = scheduler.submit("--hold", "-J", "fit", "fit.sh", "-c", "9")
    script.unlink()
    scheduler.run("release", job)
    assert written(scheduler, f"fit-{job}.log") == "bash 2 -c 9"


def test_a_pbs_script_on_standard_input(scheduler):
    script = (
        "#PBS -N old -S /bin/bash\n#PBS -l nodes=1:ppn=2\n"
        "echo $BASH $PBS_JOBNAME $PBS_NP $PBS_O_WORKDIR\n"
    )
    assert output_of(scheduler, input=script) == f"/bin/bash old 2 {scheduler.work}\n"


@pytest.mark.parametrize(
    "text, message",
    [
        ("", "job.sh: the script is empty"),
        ("echo hi\n", "job.sh:1: a script must start with #!"),
        ("\ufeff#!/bin/sh\ntrue\n", "byte order mark"),
        ("#!/bin/sh\r\ntrue\r\n", "job.sh:1: the script has DOS line breaks"),
        ("#!/bin/sh\n\0", "put `--` before it"),
        ("#!/bin/sh\n#SBATCH --tiem=5\n", "job.sh:2: there is no option --tiem"),
    ],
)
def test_a_bad_script_is_refused(tmp_path, text, message):
    (tmp_path / "job.sh").write_bytes(text.encode())
    assert message in mete("submit", "job.sh", cwd=tmp_path, status=1).stderr


def test_submit_with_no_job_is_wrong_usage():
    assert "give a script" in mete("submit", "-c2", input="", status=2).stderr


def test_directory_umask_and_streams(scheduler):
    place = scheduler.work / os.fsdecode(b"caf\xe9")
    place.mkdir()
    (place / "in").write_text("fed\n")
    (place / "out").write_text("stale\n")
    (place / "err").write_text("stale\n")
    streams = ["-D", place.name, "-i", "in", "-o", "out", "-e", "err"]
    line = "cat; umask; echo oops >&2"
    scheduler.run("submit", "-W", *streams, "--wrap", line, umask=0o027)
    scheduler.run("submit", "-W", *streams, "--open-mode=append", "--wrap", "echo more")
    assert (place / "out").read_text() == "fed\n0027\nmore\n"
    assert (place / "err").read_text() == "oops\n"


@pytest.mark.parametrize(
    "arguments, status, cause",
    [
        (["-D", "/no/such", "--wrap", "true"], 1, "cannot enter its directory /no/such"),
        (["-o", "missing/out", "--wrap", "true"], 1, "missing/out: No such file"),
        (["--", "no-such-program"], 127, "no-such-program: command not found"),
        (["--", "/etc/passwd"], 126, "/etc/passwd: Permission denied"),
    ],
)
def test_a_job_that_cannot_start_says_why(scheduler, arguments, status, cause):
    job = scheduler.submit(*arguments)
    assert scheduler.wait(job) == status
    assert scheduler.show(job)["state"] == "FAILED"
    assert cause in scheduler.run("show", job).stdout


def test_the_environment_describes_the_job(scheduler):
    options = ["-n2", "-c2", "--mem=1G", "-A", "physics", "--array=4"]
    job = scheduler.submit(*options, "--", "env", env={"MINE": "kept"})
    assert scheduler.wait(job) == 0
    seen = variables_in((scheduler.work / f"slurm-{job}_4.out").read_text())
    expected = variables_in(
        f"MINE=kept\nMETE_STATE={scheduler.state}\nSLURM_ARRAY_JOB_ID={job}\n"
        "SLURM_ARRAY_TASK_ID=4\nSLURM_ARRAY_TASK_COUNT=1\nSLURM_CPUS_ON_NODE=4\n"
        "SLURM_CPUS_PER_TASK=2\nSLURM_NTASKS=2\nSLURM_TASKS_PER_NODE=2\nSLURM_MEM_PER_NODE=1024\n"
        "SLURM_JOB_ACCOUNT=physics\nSLURM_JOB_NODELIST=box\nSLURM_JOB_NUM_NODES=1\n"
        f"SLURM_JOB_NAME=env\nSLURM_SUBMIT_DIR={scheduler.work}"
    )
    assert {name: seen.get(name) for name in expected} == expected
    assert seen["SLURM_JOB_ID"] == seen["METE_JOB_ID"]


def test_export_none_and_sbatch_variables(scheduler):
    env = {"MINE": "secret", "SBATCH_ACCOUNT": "chem"}
    seen = variables_in(output_of(scheduler, "--export=NONE", "--", "env", env=env))
    assert "MINE" not in seen and seen["SLURM_JOB_ACCOUNT"] == "chem"


def test_a_job_submits_a_job_that_is_not_mistaken_for_it(scheduler):
    line = f"{scheduler.program} submit --parsable -o inner.out -- env > inner.id"
    scheduler.run("submit", "--state", scheduler.state, "--array=7", "-c2", "--wrap", line,
                  env={"METE_STATE": "/nowhere"})
    inner = written(scheduler, "inner.id")
    assert scheduler.wait(inner) == 0
    text = (scheduler.work / "inner.out").read_text()
    assert re.findall(r"^METE_JOB_ID=(.*)", text, re.M) == [inner]
    assert "_ARRAY_" not in text and "SLURM_CPUS_PER_TASK" not in text


def test_the_manual_lists_every_option():
    honoured, ignored = mete("submit", "--help").stdout.split("where they have no effect:")
    manual = (ROOT / "docs/users.md").read_text()
    section = manual.split("### Hints")[1].split("\n#")[0]

    def names(text):
        return set(re.findall(r"--[a-z][a-z-]+", text))

    assert names(section) == names(ignored.split("Example:")[0])
    assert names(honoured) <= names(manual)


def sample_values(option, forms):
    """Values of each shape that the survey of public scripts lists for an option."""
    texts = {"--exclude": "n[1-2],m", "--export": "ALL", "-W": "depend=afterok:1"}
    for form in forms or ["N"]:
        value = texts.get(option, form) if form.startswith("text") else form
        yield None if form == "(no value)" else re.sub(r"\bN|(?<=[a-z])N$", "2", value)


def surveyed_directives():
    with open(shared_file("data/sbatch-options.tsv")) as table:
        rows = list(csv.DictReader(table, delimiter="\t"))
    for row in (row for row in rows if row["kind"] == "spelling"):
        option = row["option"]
        forms = [r["form"] for r in rows if r["kind"] == "value" and r["option"] == option]
        for value in sample_values(option, forms):
            resource = option[3:] + "=" if option.startswith("-l ") else ""
            words = re.sub("V$", f"'{resource}{value}'", row["form"])
            yield f"#{row['directive']} {words}"


def test_every_directive_of_public_scripts_is_read(tmp_path):
    directives = set(surveyed_directives())
    assert len(directives) > 100
    for directive in directives:
        script = f"#!/bin/sh\n{directive}\ntrue\n"
        done = mete("submit", "--state", tmp_path, input=script, status=1)
        assert "no scheduler is running" in done.stderr, directive
