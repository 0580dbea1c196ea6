"""srun, inside a job and alone."""

import signal

import pytest
from jobs import is_alive, written

LISTENER = """#!/bin/sh
trap 'echo heard >> heard$SLURM_PROCID' USR2
echo $$ > ready$SLURM_PROCID
until [ -e gate ]; do sleep 0.05; done 2>/dev/null
"""


def in_job(slurm, line, options="-n2", status=0):
    script = f"#!/bin/sh\n{line}\n"
    slurm.run(f"sbatch --wait -o out {options}", input=script, status=status)
    return (slurm.work / "out").read_text().splitlines()


def test_tasks_have_ranks_labels_and_steps(slurm):
    line = "srun -l sh -c 'printf $SLURM_PROCID/$SLURM_NTASKS/$SLURM_STEP_ID'"
    lines = in_job(slurm, f"{line} | sort; srun -n1 --cpu-bind=q printenv SLURM_STEP_ID")
    assert lines == ["0: 0/2/0", "1: 1/2/0", "1"]


def test_output_patterns_and_input_for_every_task(slurm):
    in_job(slurm, "echo hi | srun --unbuffered --output %j_%t.%s --error %J.err cat")
    assert [(slurm.work / f"1_{rank}.0").read_text() for rank in (0, 1)] == ["hi\n"] * 2
    assert (slurm.work / "1.0.err").exists()


@pytest.mark.parametrize(
    "line, status, said",
    [
        ("srun sh -c 'exit $((SLURM_PROCID * 3))'", 3, "box: task 1: Exited with exit code 3"),
        ("srun -K sh -c '[ $SLURM_PROCID = 1 ] || exit 4; sleep 600'", 4, "task 1: Killed"),
        ("srun -n3 true", 1, "More processors requested than permitted"),
        ("srun -n1 absent", 2, "execve(): absent: No such file"),
        ("srun --mpi=cray true", 1, "--mpi=cray is not supported"),
    ],
)
def test_failures(slurm, line, status, said):
    assert said in "\n".join(in_job(slurm, line, status=status))


@pytest.mark.parametrize(
    "start, send",
    [("srun", "scancel --signal USR2 1"), ("exec srun", "scancel --batch --signal USR2 1")],
)
def test_a_signal_reaches_each_task_once_and_spares_the_shell(slurm, start, send):
    (slurm.work / "listener").write_text(LISTENER)
    slurm(f"sbatch -n2 --wrap '{start} sh listener'")
    for rank in (0, 1):
        written(slurm.scheduler, f"ready{rank}")
    slurm(send)
    for rank in (0, 1):
        written(slurm.scheduler, f"heard{rank}")
    slurm.scheduler.open_gate()
    assert slurm.scheduler.wait(1) == 0
    assert [written(slurm.scheduler, f"heard{rank}") for rank in (0, 1)] == ["heard"] * 2


def test_the_warning_of_the_limit_reaches_the_tasks(slurm):
    task = "trap 'echo warned; exit 0' USR1; sleep 600 & wait"
    line = f'srun sh -c "{task}"; echo the shell goes on'
    assert in_job(slurm, line, "-t1 --signal=USR1@56") == ["warned", "the shell goes on"]


def test_alone_it_can_have_a_terminal(slurm):
    assert slurm("srun --pty tty").startswith("/dev/pts/")


def test_it_is_found_in_a_job_that_exports_nothing(slurm):
    line = "srun printenv SLURM_JOB_ID; scontrol show hostnames"
    assert in_job(slurm, line, "--export=NONE") == ["1", "box"]


def test_alone_it_joins_the_streams_and_gives_the_status(slurm):
    (slurm.work / "below").mkdir()
    line = "srun -n2 -l -D below sh -c 'cat; basename $PWD; echo oops >&2; exit 5'"
    done = slurm.run(line, input="hi\n", status=5)
    assert sorted(done.stdout.splitlines()) == ["0: below", "0: hi", "1: below", "1: hi"]
    assert "1: oops" in done.stderr
    assert slurm("sacct -nP -o JobName,State,ExitCode,NCPUS") == "sh|FAILED|5:0|2\n" * 2
    assert slurm("head -c 3000000 /dev/zero | srun cat | wc -c") == "3000000\n"
    assert not list(slurm.work.glob("slurm-*"))


@pytest.mark.parametrize("ending", [signal.SIGINT, signal.SIGKILL])
def test_ending_it_ends_the_job(slurm, ending):
    process = slurm.spawn("exec srun sh -c 'echo $$; exec sleep 600' </dev/null")
    task = int(process.stdout.readline())
    process.send_signal(ending)
    process.communicate()
    slurm.await_states("CANCELLED")
    assert not is_alive(task)
