"""The logs of schedulers: Slurm's jobcomp, PBS, LSF and Grid Engine."""

import pytest
from converting import converted, pick
from harness import ROOT, mete, mete_json

SAMPLES = ROOT / "tests/fuzz/inputs"
JOBCOMP, LSF, GRID_ENGINE = (SAMPLES / name / "jobs" for name in ("jobcomp", "lsf", "grid_engine"))
PBS = "user=ann queue=q ctime=1700000000 start=1700000000 end=1700003600 Exit_status=0"


def test_jobcomp():
    rows = converted("--strict", JOBCOMP)
    assert pick(rows, "id", "name", "state", "runtime", "time_limit", "cpus", "exit_code") == [
        ("1", "two Account=words", "COMPLETED", "3600", "5400", "8", "0"),
        ("2_5", "scan", "REQUEUED", "60", "", "1", "0"),
        ("2_5", "scan", "FAILED", "60", "", "1", "137"),
        ("4", "late", "CANCELLED", "", "60", "4", "0"),
    ]
    assert pick(rows[:1], "user", "account", "gpus", "gpu_type", "node_list") == [
        ("ann", "lab", "2", "a100", "n[1-2]")]
    statistics = mete_json("stats", JOBCOMP)
    assert (statistics["jobs"], statistics["never_ran"]) == (3, 1)


def test_lsf():
    rows = converted("--strict", LSF)
    assert pick(rows, "id", "name", "state", "runtime", "cpus", "node_list", "exit_code") == [
        ("11", 'say "hi"', "COMPLETED", "3600", "4", "n[1-2]", "0"),
        ("12_3", "scan[3]", "TIMEOUT", "600", "1", "n1", "140"),
        ("13", "late", "CANCELLED", "", "2", "", ""),
    ]
    assert pick(rows[:1], "user", "account", "partition", "gpus", "exclusive", "time_limit",
                "cpu_time_s", "peak_memory_mib") == [
        ("ann", "lab", "normal", "2", "yes", "7200", "1000.5", "2048")]
    assert rows[1]["dependency"] == "afterok:11,afterany:9"
    assert mete_json("simulate", "--cpus", 8, LSF)["finished"] == 2


def test_grid_engine():
    rows = converted("--strict", GRID_ENGINE)
    assert pick(rows, "id", "state", "submit", "runtime", "cpus", "time_limit", "cpu_time_s") == [
        ("21", "COMPLETED", "1700000000", "3600", "4", "7200", "300"),
        ("22_3", "TIMEOUT", "1700000000", "601", "1", "600", "590"),
        ("23", "REQUEUED", "1700000000", "", "1", "", ""),
        ("23", "FAILED", "1700000000", "60", "1", "", "1"),
    ]
    assert pick(rows[:1], "user", "account", "partition", "memory", "gpus", "exclusive") == [
        ("ann", "lab", "all.q", "8192", "1", "yes")]
    statistics = mete_json("stats", GRID_ENGINE)
    assert (statistics["jobs"], statistics["never_ran"]) == (3, 0)


@pytest.mark.parametrize("log", [JOBCOMP, LSF, GRID_ENGINE])
def test_a_log_as_people_save_it(log):
    text = log.read_text()
    for saved in (text.replace("\n", "\r\n"), "\ufeff\n" + text.replace("\n", "\n\n"), text * 2):
        assert converted("--strict", "-", input=saved) == converted(log)
    cut = mete("stats", "--json", "-", input=text + text.splitlines()[-1][:45])
    assert "cut short" in cut.stderr and '"malformed": 1' in cut.stdout


@pytest.mark.parametrize("pairs, column, value", [
    ("exec_gpus=n-gpu/0+n-gpu/1", "gpus", "2"),
    ("exec_vnode=(n:ncpus=1:ngpus=1)+(m:ncpus=1:ngpus=2)", "gpus", "3"),
    ("Resource_List.gpu=2", "gpus", "2"),
    ("Resource_List.mem=2mw", "memory", "16"),
    ("Resource_List.nodes=1:ppn=4 Resource_List.pmem=1gb", "memory", "4096"),
    ("Resource_List.place=scatter:exclhost", "exclusive", "yes"),
    ("Resource_List.select=4:ncpus=2 Resource_List.nodect=4", "requested_nodes", ""),
    ("Resource_List.select=4:ncpus=2 Resource_List.place=scatter", "requested_nodes", "4"),
    ("Resource_List.select=3:ncpus=2 exec_host=n1/0*2+n2/0*2+n1/1*2", "nodes", "2"),
    ("exec_host=n1/0*2+n2/0*2+n1/1*2", "node_list", "n[1-2]"),
    ("resources_used.cput=100:00:01", "cpu_time_s", "360001"),
    ("resources_used.mem=1536kb", "peak_memory_mib", "1.5"),
    ("resources_used.mem=0kb", "peak_memory_mib", ""),
    ("resources_used.energy_used=90", "energy_j", "90"),
    ("exec_host=login/0 Resource_List.size=120", "cpus", "120"),
    ("exec_host=login/3 Resource_List.mppwidth=24 Resource_List.mppdepth=2", "cpus", "48"),
    ("Resource_List.nodes=1:ppn=4:big:gpus=1:shared Resource_List.feature=ib", "features",
     "ib&big"),
    ("Resource_List.select=1:ncpus=4:ngpus=1:gpu_type=a100", "gpu_type", "a100"),
    ("Resource_List.qos=high", "qos", "high"),
    ("Resource_List.select=1 Exit_status=-26", "state", "OUT_OF_MEMORY"),
    ("Exit_status=271", "exit_code", "143"),
    ("Exit_status=-11", "exit_code", ""),
])
def test_pbs(pairs, column, value):
    log = f"11/14/2023 23:13:20;E;1.srv;{PBS} {pairs}\n"
    assert pick(converted("--strict", "-", input=log), column) == [(value,)]


@pytest.mark.parametrize("start, runtime", [(1700000000, "3600"), (0, "")])
def test_a_walltime_that_was_counted_from_1970(start, runtime):
    log = f"11/14/2023 23:13:20;E;1.srv;{PBS} start={start} resources_used.walltime=472222:13:20\n"
    assert pick(converted("-", input=log), "runtime") == [(runtime,)]


def test_the_parts_of_an_swf_job_are_not_counted_beside_their_sum():
    lines = [f"1 0 0 {runtime} 2 5 1024 2 -1 -1 {status} 1 1 1 1 1 -1 -1\n"
             for runtime, status in ((30, 1), (10, 2), (20, 3))]
    rows = converted("-", input="".join(lines))
    assert pick(rows, "runtime", "cpu_time_s", "peak_memory_mib") == [("30", "10", "2")]
