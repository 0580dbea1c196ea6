"""qsub and qalter, and what their jobs find."""

import json
import time

import pytest
from live import eventually
from slurm import Pbs

TWO_NODES = """
nodes: [{names: "n[1-2]", cores: 8, memory: 8G, gpus: 2, gpu_type: a100, features: [big]}]
partitions: {batch: {default: true}, transfer: {max_cpus: 0}}
"""


@pytest.fixture
def two(idle_scheduler):
    return Pbs(idle_scheduler.start(TWO_NODES))


def attributes(pbs, job):
    [found] = json.loads(pbs(f"qstat -x -f -F json '{job}'"))["Jobs"].values()
    return found


def test_a_job_starts_at_home_and_writes_where_it_was_submitted(pbs):
    (pbs.work / "50%j").mkdir()
    (pbs.work / "50%j/job.sh").write_text(
        "#SBATCH -J other\necho $PWD $PBS_O_WORKDIR $PBS_JOBID $PBS_JOBNAME $PBS_ENVIRONMENT\n"
        "echo $PBS_QUEUE $PBS_O_HOME $PBS_WALLTIME; command -v qsub; echo oh >&2; exit 3")
    done = pbs.run("cd 50%j; qsub job.sh -W block=true -l walltime=90", status=3)
    assert done.stdout == "1.mete\n"
    home = pbs.work / "home"
    assert (pbs.work / "50%j/job.sh.o1").read_text().split() == [
        str(home), f"{pbs.work}/50%j", "1.mete", "job.sh", "PBS_BATCH", "main", str(home), "90",
        f"{pbs.folder}/qsub"]
    assert (pbs.work / "50%j/job.sh.e1").read_text() == "oh\n"
    eventually(lambda: not list((pbs.scheduler.state / "spool").glob("1.*")))


def test_variables_files_and_the_line_before_the_script(pbs):
    (pbs.work / "logs").mkdir()
    script = "#PBS -N inner -j n -v B=2\necho $A/$B/$C; echo oh >&2"
    for options, file, text in [
        ("-j oe", "inner.o1", "/2/\noh\n"),
        ("-N outer -j eo -V", "outer.e2", "1/2/3\noh\n"),
        ("-o logs -e /dev/null -v A,B=5", "logs/inner.o3", "1/5/\n"),
        ("-joe -o out", "out", "/2/\noh\n"),
    ]:
        assert pbs(f"A=1 C=3 qsub -zW block=true {options}", input=script) == ""
        assert (pbs.work / file).read_text() == text
    assert not list(pbs.work.glob("inner.e*"))


@pytest.mark.parametrize("resources, hosts, amounts", [
    ("nodes=2:ppn=2:big", "n1 n1 n2 n2", (4, 2, 0)),
    ("nodes=n2:ppn=1+n1:ppn=1", "n1 n2", (2, 2, 0)),
    ("select=3:ncpus=2:mem=1gb", "n1 n1 n1", (6, 1, 0)),
    ("select=2:ncpus=8:mpiprocs=2:ngpus=1", "n1 n1 n2 n2", (16, 2, 2)),
    ("select=2:ncpus=2:ngpus=1:gpu_type=a100,place=scatter", "n1 n2", (4, 2, 2)),
    ("select=1:ncpus=3+2:ncpus=1,place=pack", "n1 n1 n1", (5, 1, 0)),
    ("select=1:ncpus=1:host=n2,place=excl", "n2", (8, 1, 2)),
    ("size=12", " ".join(["n1"] * 8 + ["n2"] * 4), (12, 2, 0)),
    ("size=0 -q transfer", "n1", (0, 0, 0)),
])
def test_sizes_and_the_file_of_nodes(two, resources, hosts, amounts):
    two(f"qsub -W block=true -l {resources}", input="cat $PBS_NODEFILE")
    assert (two.work / "STDIN.o1").read_text().split() == hosts.split()
    job = two.scheduler.show(1)
    assert (job["cpus"], job["nodes"], job["gpus"]) == amounts


def test_an_array_and_a_job_that_waits_for_it(pbs):
    line = "echo $PBS_JOBID $PBS_ARRAY_ID $PBS_ARRAY_INDEX $OMP_NUM_THREADS"
    array = pbs("qsub -h -J 1-3:2 -l select=ompthreads=2", input=line).strip()
    last = pbs(f"qsub -W depend=afterok:{array},umask=077 -- cat {pbs.work}/STDIN.o1.3").strip()
    assert (array, attributes(pbs, last)["job_state"]) == ("1[].mete", "H")
    pbs(f"qrls {array}")
    pbs.await_states(*["COMPLETED"] * 3)
    assert (pbs.work / "STDIN.o4").read_text() == "1[3].mete 1[].mete 3 2\n"


def test_qalter_changes_a_waiting_job(two):
    two("qsub -h -l nodes=2:ppn=2:gpus=1 -- true")
    two("qalter -N new -l select=3:ncpus=2:mem=1gb,walltime=2:00:00 -p -5 -r n 1.mete")
    found = attributes(two, 1)
    assert (found["Job_Name"], found["Priority"], found["Rerunable"]) == ("new", -5, "False")
    assert found["Resource_List"] == {"mem": "3gb", "ncpus": 6, "nodect": 1, "qos": "normal",
                                      "walltime": "02:00:00"}
    year = time.gmtime().tm_year + 1
    two(f"export TZ=Asia/Tokyo; qalter -a {year}01020304 1; qrls 1")
    found = json.loads(two("TZ=Asia/Tokyo qstat -fF json"))["Jobs"]["1.mete"]
    assert (found["job_state"], found["Execution_Time"][4:]) == ("W", f"Jan  2 03:04:00 {year}")
    assert "cannot change" in two.run("qalter -o elsewhere 1", status=1).stderr


def test_sbatch_takes_a_crays_size_and_a_time(slurm):
    slurm("sbatch", input="#PBS -l size=3 -a 2230 -h\ntrue")
    assert slurm.scheduler.show(1)["cpus"] == 3


def test_what_cannot_be_had_is_refused_by_name(pbs):
    for options, script, status, words in [
        ("-l scratch=1gb", "true", 2, "-l gres=NAME:N"),
        ("-X", "true", 2, "-X is not supported"),
        ("-a 22:30", "true", 2, "hhmm"),
        ("-l place=group=rack", "true", 2, "place=group=rack"),
        ("-l nodes=1:ppn=2+1:ppn=1", "true", 2, "nodes of one kind"),
        ("-W depend=afterok:1.elsewhere", "true", 2, "1.elsewhere"),
        ("-q none", "true", 1, "none"),
        ("- one", "true", 2, "no arguments"),
        ("", "#PBS -l select=0\ntrue", 1, "standard input:1: "),
        ("", "#PBS -v A\n" * 2000, 1, "at most 1000 times"),
        ("", f"#PBS -l select={'1+' * 40000}1", 1, "64 KiB"),
    ]:
        assert words in pbs.run(f"qsub {options}", input=script, status=status).stderr
    assert pbs("qstat") == ""


@pytest.mark.parametrize("command", ["qsub -o out", "../mete submit -o out"])
def test_a_variable_keeps_its_quoted_commas(pbs, command):
    (pbs.work / "job").write_text("""#!/bin/sh
#PBS -v A='a,b',B="c, d" -N 'x=y'
#PBS -vC='e,f=g' -v "D='h,i',E=j" -v 'F=k,G=l'
echo "$A|$B|$C|$D|$E|$F|$G"
""")
    pbs(f"{command} job")
    pbs.await_states("COMPLETED")
    assert (pbs.work / "out").read_text() == "a,b|c, d|e,f=g|h,i|j|k|l\n"


def test_a_value_whose_quotes_the_shell_took_is_refused(pbs):
    assert "no variable `b`" in pbs.run("qsub -v A='a,b' -- true", status=2).stderr
    pbs("b=1 qsub -v A=a,b -- true")


@pytest.mark.parametrize("options, threads", [
    ("-l select=1:ncpus=4", "4"), ("-l ncpus=3", "3"), ("-l select=1:ncpus=4:mpiprocs=2", "2"),
    ("-l select=1:ncpus=4:ompthreads=3", "3"), ("-l select=1:ncpus=3+1:ncpus=1", "3"),
    ("-l select=1:ncpus=4 -v OMP_NUM_THREADS=1", "1"), ("-l nodes=1:ppn=4", "")])
def test_the_count_of_threads_follows_ncpus(pbs, options, threads):
    pbs(f"qsub -W block=true {options}", input="echo $OMP_NUM_THREADS")
    assert (pbs.work / "STDIN.o1").read_text().strip() == threads


def test_the_count_of_threads_follows_qalter(pbs):
    pbs("qsub -h -l select=1:ncpus=4", input="echo $OMP_NUM_THREADS")
    pbs("qalter -l select=1:ncpus=2 1 && qrls 1")
    pbs.await_states("COMPLETED")
    assert (pbs.work / "STDIN.o1").read_text() == "2\n"
