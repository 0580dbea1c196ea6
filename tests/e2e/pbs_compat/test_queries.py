"""qstat, qdel, pbsnodes and Moab's commands."""

import json
import re

import pytest
from harness import mete, mete_json


@pytest.fixture
def busy(pbs):
    """1 has failed, 2 runs on every CPU, 3 waits, 4 is held and 5 is a waiting array."""
    pbs.run("qsub -W block=true -- sh -c 'exit 3'", status=3)
    pbs("qsub -N 'two\x1b words' -l ncpus=4,walltime=1:00:00 -- sleep 600")
    pbs("for o in '' -h '-J 1-3'; do qsub $o -l walltime=48:00:00 -- true; done")
    pbs.scheduler.await_state(2, "RUNNING")
    return pbs


def states(table, column=4):
    rows = [line.split() for line in table.splitlines() if line[:1].isdigit()]
    return " ".join(f"{row[0].removesuffix('.mete')}:{row[column]}" for row in rows)


def test_the_tables_of_qstat(busy):
    assert states(busy("qstat")) == states(busy("qstat main @mete")) == "2:R 3:Q 4:H 5[]:Q"
    assert "2.mete            two\\x1b_words " in busy("qstat")
    assert states(busy("qstat -xt")) == "1:F 2:R 3:Q 4:H 5[1]:Q 5[2]:Q 5[3]:Q"
    assert states(busy("qstat '5[2]' 3.mete")) == "3:Q 5[2]:Q"
    for options, expected in ("-r", "2:R"), ("-i", "3:Q 4:H 5[]:Q"), ("-H", "1:F"), ("-u x", ""):
        assert states(busy(f"qstat {options}"), 9) == expected
    assert busy("qstat -n1 2").split()[-7:] == ["1", "4", "8gb", "01:00", "R", "00:00", "box"]
    assert "Not Running: JobHeldUser" in busy("qstat -s 4")
    assert busy("qstat -Q").split()[-12:] == "main 0 6 yes yes 4 1 1 0 0 0 Exec".split()
    assert busy("qstat -B").split()[-10:] == "mete 0 6 4 1 1 0 0 0 Active".split()
    assert busy("qstat -q main").split()[-5:] == "1 5 -- E R".split()


def test_attributes_as_text_and_json(busy):
    jobs = json.loads(busy("qstat -x -f -F json"))["Jobs"]
    assert (jobs["1.mete"]["Exit_status"], jobs["2.mete"]["Job_Name"]) == (3, "two\x1b words")
    assert jobs["5[].mete"]["array_state_count"] == "Queued:3 Running:0 Exiting:0 Expired:0"
    assert "start_time" in jobs["3.mete"]["estimated"]
    text = busy("qstat -f 2")
    assert text.startswith("Job Id: 2.mete\n    Job_Name = two\\x1b words\n")
    assert "    Resource_List.walltime = 01:00:00\n" in text and "exec_host = box\n" in text


def test_changes_and_their_exit_codes(busy):
    for line, status, words in [
        ("qstat 2 99", 153, "qstat: Unknown Job Id 99"),
        ("qstat 1.mete", 35, "1.mete Job has finished"),
        ("qstat none", 170, "Unknown queue none"),
        ("qdel 99.mete", 153, "qdel: Unknown Job Id 99.mete"),
        ("qdel 1", 35, "Job has finished"),
        ("qdel 2.elsewhere", 1, "illegally formed"),
        ("qdel ''", 1, "illegally formed"),
        ("qdel", 2, "at least one"),
        ("qhold 2", 1, "2"),
        ("qstat -Z", 2, "--help"),
    ]:
        assert words in busy.run(line, status=status).stderr
    busy("qhold 3.mete; qrls -h u 4; qdel '5[2].mete'")
    assert states(busy("qstat -x 3 4 '5[]' 2")) == "2:R 3:H 4:Q 5[]:B"
    busy("qdel 3 4 '5[]' 2")
    busy.await_states("FAILED", *["CANCELLED"] * 6)
    assert "Exit_status = 271" in busy("qstat -xf 2")


def test_other_users_see_no_files_and_change_nothing(busy, users):
    assert "Output_Path" not in busy.scheduler.run("qstat", "-f", user=users[0]).stdout
    assert "Unauthorized" in busy.scheduler.refusal("qdel", "2", user=users[0], status=159)
    assert "operator" in busy.scheduler.refusal("pbsnodes", "-o", "box", user=users[0])


def test_nodes_are_shown_taken_out_and_imported(busy):
    node = json.loads(busy("pbsnodes -a -F json"))["nodes"]["box"]
    assert (node["state"], node["jobs"]) == ("job-busy", ["2.mete"])
    busy("pbsnodes -o -C 'bad fan' box")
    assert busy("pbsnodes -l").split() == ["box", "offline", "bad", "fan"]
    assert busy("pbsnodes -r box; pbsnodes -l; pbsnodes -a > nodes") == ""
    (busy.work / "policy").write_text(mete("import-policy", busy.work / "nodes").stdout)
    summary = mete_json("check", busy.work / "policy")
    assert (summary["cpus"], summary["memory_mib"]) == (4, 8192)
    assert "Unknown node other" in busy.run("pbsnodes other", status=1).stderr


def test_moabs_commands(busy):
    def listed(options):
        return re.findall(r"^(\S+) +\w+ +(\w+) +\d+ +[\d:]+  ", busy(f"showq {options}"), re.M)

    assert listed("-r -b") == [("2", "Running"), ("4", "UserHold")]
    assert [job for job, _ in listed("-i")] == ["3", "5[1]", "5[2]", "5[3]"]
    assert listed("-w class=other") == []
    assert "4 of 4 processors in use" in busy("showq") and "Total jobs:  6" in busy("showq")
    assert re.search(r"1 proc for 2:00:00:00\n\n.* start in +(00:5\d|01:00):", busy("showstart 3"))
    assert "JobHeldUser" in busy.run("showstart 4", status=1).stderr
    assert re.search(r"State: Idle\n.*NOTE:  Estimated start", busy("checkjob 5[].head"), re.S)
    assert "Completion Code: 3" in busy("checkjob -v 1")
    assert "invalid job specified: 99" in busy.run("checkjob 99", status=1).stderr


@pytest.mark.parametrize("command", ["qstat", "qdel", "qsub", "showq", "../mete qstat"])
def test_state_is_no_option_of_pbs(pbs, command):
    done = pbs.run(f"{command} --state=R", status=None)
    assert done.returncode in (1, 2) and done.stdout == "" and "option" in done.stderr
