"""Nothing that one user writes can drive another's terminal."""

import os
import pty
import re

import pytest
from harness import mete
from replaying import write

# Clear the screen, set the title, the one-character form of ESC [, and rub out.
CODES = "\x1b[2J\x1b]0;t\x07\x9b1m\x08"
CONTROL = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f]")


def assert_harmless(command, done):
    assert done.stdout or done.stderr, command
    assert not CONTROL.search(done.stdout + done.stderr), (command, done.stdout, done.stderr)


def test_the_scheduler_and_slurms_commands(slurm):
    scheduler = slurm.scheduler
    (folder := scheduler.work / f"d{CODES}").mkdir()
    texts = [f"--{key}=x{CODES}" for key in ("job-name", "account", "comment", "tag", "output")]
    texts += ["--chdir", folder, "--time=5", "--"]
    ended = scheduler.submit(*texts, f"no-such-program{CODES}")
    scheduler.wait(ended)
    running = scheduler.submit("-c4", *texts, "sh", "-c", "sleep 600", CODES)
    waiting = scheduler.submit("--dependency=singleton", *texts, "true")
    array = scheduler.submit("--array=1-2", *texts, "true")
    scheduler.run("drain", "box", "--reason", CODES)

    ours = [f"show {ended} {running} {waiting} {array}", f"why {waiting}", f"why {array}_1"]
    ours += "queue history nodes shares limits stats".split()
    ours += ["bank balance", "stats --by account", "stats --by tag"]
    ours += [f"{command} --json" for command in ours]
    ours += ["stats --by account --csv", "report -o -"]
    for command in ours:
        assert_harmless(command, scheduler.run(*command.split(), status=None))
    theirs = [
        "squeue -o '%j %a %k %Z %o %E %w'",
        "squeue -O Name,Comment,StdOut,WorkDir",
        "squeue -l",
    ]
    theirs += [
        "sacct -a -o ALL",
        "sacct -a -P -o ALL",
        "scontrol show job",
        "scontrol -o show node",
    ]
    theirs += ["sinfo -R", "sshare -a", "sprio -l", "sacctmgr show assoc"]
    for command in theirs:
        assert_harmless(command, slurm.run(command))
    assert not CONTROL.search(scheduler.log())


@pytest.mark.parametrize(
    "command",
    [
        "convert --to csv",
        "convert --to swf",
        "shares --policy fair",
        "simulate --cpus 4",
        "simulate --cpus 4 --schedule -",
        "stats",
        "stats --by user --csv",
        "report -o -",
        "model fit -o -",
    ],
)
def test_the_commands_that_read_job_files(tmp_path, command):
    jobs = "id,name,user,account,tag,submit,start,end,cpus,state\n"
    jobs += "{0},{0},{0},{0},{0},0,0,90,1,FAILED\n2,,,,,{0},0,90,1,{0}\n".format(f"x{CODES}")
    assert_harmless(command, mete(*command.split(), write(tmp_path, "jobs.csv", jobs)))


def test_the_commands_that_read_a_sites_files(tmp_path):
    conf = f"NodeName=n Feature={CODES} State={CODES}\nClusterName={CODES}\n".replace("[", "")
    assert_harmless("import", mete("import-policy", write(tmp_path, "slurm.conf", conf)))
    assert_harmless("check", mete("check", write(tmp_path, "p.yaml", '"\\e[2J": 1'), status=1))


def test_a_jobs_output_reaches_only_its_owners_terminal_as_it_is(scheduler, users):
    job = scheduler.submit("--wrap", r"printf '\033[31mred\302\233\n'", user=users[0])
    scheduler.wait(job)

    def seen_by(user):
        ours, theirs = pty.openpty()
        assert scheduler.spawn("logs", job, user=user, stdout=theirs).wait(60) == 0
        os.close(theirs)
        with open(ours, "rb", buffering=0) as terminal:
            return terminal.readline().strip()

    assert seen_by(users[0]) == b"\x1b[31mred\xc2\x9b"
    assert seen_by(None) == rb"\x1b[31mred\xc2\x9b"
