"""Slurm's commands, with the exact lines that its clients use."""

import csv
import getpass
import os
import re
from pathlib import Path

import pytest
from harness import METE, mete
from live import FOUR_CORES
from slurm import Slurm

ME = getpass.getuser()
SCRIPT = "#!/bin/sh\n{}\nsleep 600\n"


@pytest.fixture
def busy(slurm):
    """Job 1 has failed, 2 runs, and array 3 waits."""
    slurm.run("sbatch --wait -J u1 --comment rule --mem 1G --wrap 'exit 3'", status=3)
    slurm("sbatch -c4 -t5 --wckey=sim --wrap 'sleep 600'")
    slurm("sbatch --array=1-3%2 -J scan -t5 --wrap 'sleep 600'")
    return slurm


def test_the_folder_is_apart_from_the_program(slurm):
    built = Path(mete("slurm-path").stdout.strip())
    assert (built / "sbatch").resolve() == METE and "sbatch" not in os.listdir(METE.parent)
    assert (Path(slurm.folder) / "srun").resolve() == slurm.scheduler.program
    for name in os.listdir(built):
        assert "Example:" in slurm(f"{name} --help")
        assert slurm(f"{name} --version") == "slurm 22.05.8\n"


def test_the_questions_of_clients(busy):
    answers = {
        # Snakemake and its plugin
        "sacct -nu $USER -o Account%20 | head -n1": f"{ME:>20} \n",
        "sacctmgr -n -s list user $USER format=account%20": f"{ME:>20} \n",
        "sinfo -o %P": "PARTITION\nmain*\n",
        "sacct -P -n --format=JobIdRaw,State -j 1": "1|FAILED\n1.batch|FAILED\n",
        "scontrol show jobid -dd 2 | grep -o 'JobState=[A-Z]*'": "JobState=RUNNING\n",
        "sacct -X --parsable2 --clusters all --noheader --format=JobIdRaw,State"
        " --starttime 2020-01-02T03:00 --endtime now --name u1": "1|FAILED\n",
        "squeue --format='%i|%T' --states=all --noheader --name u1": "1|FAILED\n",
        "scontrol show config | grep MinJobAge": "MinJobAge               = 300 sec\n",
        "scontrol show partition | head -n1": "PartitionName=main\n",
        "sshare -U --format Account%256 --noheader": f"{ME:>256} \n",
        "sacct -nXP -j 1 -o JobID,JobName,Comment,NNodes,NCPUS,ReqMem": "1|u1|rule|1|1|1G\n",
        # Nextflow
        "squeue --noheader -o '%i %t' -t all -p main -u $USER": "1 F\n3_[1-3%2] PD\n2 R\n",
        "squeue --noheader -o '%i %t' --only-job-state -j 2": "2 R\n",
        # submitit
        "sacct -o JobID,State,NodeList --parsable2 -j 2 -j 3 -j 99":
            "JobID|State|NodeList\n2|RUNNING|box\n2.batch|RUNNING|box\n"
            "3_[1-3%2]|PENDING|None assigned\n",
        # Parsl
        "sacct -X --noheader --format=jobid,state%20 --job 1,2":
            f"{'1':12} {'FAILED':>20} \n{'2':12} {'RUNNING':>20} \n",
        "squeue --noheader --format='%i %t' --job 2,99": "2 R\n",
        # PSI/J
        "squeue -O JobArrayID,StateCompact,Reason -t all --me | head -n2":
            f"{'JOBID':20}{'ST':20}{'REASON':20}\n{'1':20}{'F':20}{'NonZeroExitCode':20}\n",
        "squeue --me -o %i -h -r -t all": "1\n3_1\n3_2\n3_3\n2\n",
        # batchtools
        "squeue --user=$USER --states=PD,CF,RF,RH,RQ,SE --noheader --format=%i -r":
            "3_1\n3_2\n3_3\n",
        "squeue --user=$USER --states=R,S,CG,RS,SI,SO,ST --noheader --format=%i -r": "2\n",
        # People
        "sacct -nXP -o jobid,wckey,TIMELIMITRAW -s R -S now-1hour": "2|sim|5\n",
        "sacct -n -E now-1day -S now-2days": "",
        "sprio -h -o '%i %u' -j 3_1": f"3_1 {ME}\n",
        "sprio -w -h -o '%E %F %A'": "48000 1200 120\n",
        "sacctmgr -nP show qos format=name,usagefactor": "normal|1.000000\n",
    }
    assert {line: busy(line) for line in answers} == answers
    used = busy("sacct -nXP -j 1 -o Elapsed,TotalCPU,MaxRSS")
    assert re.fullmatch(r"[\d:]{8}\|[\d:.]+\|[\d.]+[KM]\n", used)


def test_mete_reads_what_its_sacct_prints(busy):
    busy("scancel 3 2")
    busy.scheduler.wait(2)
    assert busy("sacct -nXP -j 2 -o State,ExitCode") == "CANCELLED|0:0\n"
    for form in ["-P", "-p -D"]:
        busy(f"sacct -a {form} -j 1,2 -o ALL > jobs.txt")
        rows = csv.DictReader(busy.scheduler.run("convert", "jobs.txt", "--to=csv").stdout.split())
        keys = ["id", "name", "state", "cpus", "memory", "time_limit", "tag"]
        assert [[row[key] for key in keys] for row in rows] == [
            ["1", "u1", "FAILED", "1", "1024", "", "rule"],
            ["2", "wrap", "CANCELLED", "4", "8192", "300", "sim"],
        ]


def test_the_submissions_of_clients(slurm):
    directives = [
        "-J nf -o nf.log --no-requeue --signal B:USR2@30 -c 1 -t 01:00:00 --mem 512M -p main",
        "--nodes=1 --time=5 --ntasks-per-node=1 --exclusive --mem=4g --cpus-per-task=1",
        '--job-name="psi j" --chdir="/tmp" --mem=2048K --export=NONE --time=0:5:0',
        "--array=1-2 --mem-per-cpu=100 --cpus-per-task=1 --job-name=cmq --output=%a.log",
    ]
    for number, line in enumerate(directives, 1):
        script = SCRIPT.format(f"#SBATCH {line}")
        assert slurm("sbatch -H /dev/stdin", input=script) == f"Submitted batch job {number}\n"
    line = "sbatch --pars -H --job-name u --comment c --qos normal --requeue --wrap=true"
    assert slurm(line) == "7\n"
    assert slurm("scancel --name cmq; scancel -Q 1 99; scancel 2 --clusters=all") == ""
    assert slurm("squeue -h -o '%j %m %l' -j 3") == "psi j 2M 5:00\n"
    assert slurm("squeue -h -o %i") == "3\n7\n"


def test_what_is_not_supported_is_named(slurm):
    for line, status, named in [
        ("squeue -o '%i %s'", 1, "%s"),
        ("squeue -o %", 1, "%"),
        ("squeue -O JobID,Network", 1, "Network"),
        ("squeue --steps", 1, "--steps"),
        ("sacct -o JobID,AvePages", 1, "AvePages"),
        ("sacct -S soon", 1, "soon"),
        ("sacct -M other", 1, "other"),
        ("sinfo -O Version", 1, "Version"),
        ("scontrol reboot box", 1, "reboot"),
        ("sacctmgr add user x", 1, "add"),
        ("sacctmgr list user withdeleted=1", 1, "withdeleted"),
        ("scancel --me ''", 1, "No job identification"),
        ("scancel --name ''", 1, "No job identification"),
        ("sbatch --reboot --wrap true", 255, "--reboot"),
        ("sbatch -t 1h --wrap true", 255, "Invalid --time specification"),
        ("sbatch --mem=1.5G --wrap true", 255, "Invalid --mem specification"),
        ("sbatch --mem=2GiB --wrap true", 255, "Invalid --mem specification"),
    ]:
        done = slurm.run(line, status=status)
        assert named in done.stderr and done.stdout == "", line


def test_a_refusal_is_worded_by_its_reason_and_not_by_the_names_in_it(slurm):
    for options, text in [
        ("--reservation 'not a member'", "Requested reservation is invalid"),
        ("--qos 'no account'", "Invalid qos specification"),
        ("--qos 'no account' --test-only", "Invalid qos specification"),
        ("--licenses '(InvalidQOS)'", "Invalid license specification"),
    ]:
        assert text in slurm.run(f"sbatch {options} --wrap true", status=1).stderr, options


def test_users_text_forges_nothing(slurm):
    slurm.scheduler.submit("-H", "-J", "a|RUNNING\n9|\x1b[2J", "--wrap", "true")
    escaped = r"a\x7cRUNNING\x0a9\x7c\x1b[2J|PENDING" + "\n"
    assert slurm("sacct -nP -o JobName,State") == slurm("squeue -h -o '%j|%T'") == escaped
    assert "\x1b" not in slurm("scontrol show job; squeue; sacct -o ALL")


def test_every_run_of_a_requeued_job_is_kept(slurm):
    slurm("sbatch --wrap 'test -n \"$SLURM_RESTART_COUNT\" || { scontrol requeue 1; sleep 600; }'")
    assert slurm.scheduler.wait(1) == 0
    assert slurm("sacct -nXP -D -o JobID,State") == "1|REQUEUED\n1|COMPLETED\n"
    assert slurm.states() == ["COMPLETED"]


def test_accounts_are_listed_before_their_first_job(idle_scheduler):
    policy = FOUR_CORES + 'accounts: {lab: {users: [ada]}, open: {users: "*", shares: 3}}\n'
    slurm = Slurm(idle_scheduler.start(policy))
    assert slurm("sacctmgr -nP show assoc where user=$USER format=account,qos") == "open|normal\n"
    assert slurm("sacctmgr -nP list user ada") == "ada|lab\n"
    assert " open||3|0.750000\n" in slurm("sshare -P -o Account,User,RawShares,NormShares")


@pytest.mark.parametrize("prefix", ["", "../mete ", "METE_STATE=none ../mete --state state "])
def test_state_as_the_first_option_is_the_commands_own(busy, prefix):
    busy.scheduler.await_state(2, "RUNNING")
    assert busy(f"{prefix}squeue --state=R -h -o %i") == "2\n"
    assert busy(f"{prefix}squeue --state R -h -o %i") == "2\n"
    assert busy(f"{prefix}sacct --state=F -S now-1day -E now -XnP -o JobID") == "1\n"
    assert busy(f"{prefix}sinfo --state=alloc -h -o %N") == "box\n"
    assert busy(f"{prefix}sinfo --state=idle -h -o %N") == ""
    busy(f"{prefix}scancel --state=PENDING -u {ME}")
    assert busy("squeue -h -o %i") == "2\n"


def test_a_state_folder_may_have_the_name_of_a_command(scheduler):
    (scheduler.work / "sinfo").symlink_to(scheduler.state)
    assert scheduler.json("--state", "sinfo", "queue") == []
