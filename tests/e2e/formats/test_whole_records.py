"""All that a row says is used, and nothing is misread in silence."""

import json

import pytest
from converting import converted, pick
from harness import ROOT, mete, mete_json
from replaying import inputs, schedule, starts, write

DAY = "2025-01-06T"
TWO_KINDS = """nodes:
- {names: a1, cores: 8, memory: 8G, gpus: 1, gpu_type: a100, features: [big, ib]}
- {names: v1, cores: 8, memory: 8G, gpus: 1, gpu_type: v100, features: [ib]}
"""


def figures(text, *keys, options=()):
    statistics = mete_json("stats", "-", *options, input=text)
    return tuple(statistics[key] for key in keys)


def test_steps_tell_what_their_job_used():
    dump = """\
JobID|User|Elapsed|AllocTRES|NodeList|Reason|ExitCode|TotalCPU|MaxRSS|NTasks|ConsumedEnergyRaw|TRESUsageInTot
1|ann|01:00:00|billing=9,cpu=2,gres/gpu=2|n1|Priority|0:9|01:00.500|||500|
1.batch||01:00:00|cpu=2|n1||0:9|00:00.500|1G|1|400|
1.0||01:00:00|cpu=2|n1||0:0|01:00.000|1536M|2|100|gres/gpuutil=150,mem=2G
1.1||01:00:00|cpu=2|n1||0:0|00:00:00|512M|2|0|
2|ann|01:00:00|cpu=2|n2|None|0:0|00:00:00|||0|
"""  # noqa: E501
    names = ("node_list", "reason", "billing", "exit_code", "cpu_time_s", "peak_memory_mib",
             "energy_j", "gpu_util")
    expected = [("n1", "Priority", "9", "137", "60.5", "2048", "500", "0.75"),
                ("n2", "", "", "0", "", "", "", "")]
    assert pick(converted("--strict", "-", input=dump), *names) == expected
    as_csv = mete("convert", "-", input=dump).stdout
    assert pick(converted("--strict", "-", input=as_csv), *names) == expected


def test_json_tells_the_same_of_steps_as_the_table():
    table, from_json = (
        {row["id"]: row for row in converted(ROOT / "tests/recorded/sacct" / name)}["1003"]
        for name in ("all-P.txt", "jobs.json.gz"))
    for name in ("cpu_time_s", "peak_memory_mib", "billing", "exit_code"):
        assert float(from_json[name]) == pytest.approx(float(table[name]), rel=0.01)


def test_a_state_in_json_may_be_a_list():
    jobs = [{"job_id": 1, "state": {"current": state}, "required": {"CPUs": 1},
             "time": {"submission": at, "start": at, "end": at + 60, "elapsed": 60}}
            for at, state in ((1700000001, ["PENDING", "REQUEUED"]), (1700000101, ["FAILED"]))]
    assert figures(json.dumps({"jobs": jobs}), "jobs", "runs", "unfinished") == (1, 2, 0)


@pytest.mark.parametrize("text, expected", [
    (f"CPUTimeRAW|ReqCPUS|Submit|State\n7200|1|{DAY}10:00:00|COMPLETED\n", (1, 0, 2)),
    ("JobID|CPUTime|Elapsed\n1|04:00:00|01:00:00\n", (1, 0, 4)),
    (f"JobID|NCPUS|Submit|State\n1|2|{DAY}10:00:00|TIMEOUT\n", (1, 0, None)),
    ("JobID|Elapsed|State\n1|01:00:00|COMPLETED\n", (1, 0, None)),
    (f"JobID|NCPUS|Start|End|Elapsed|State\n1|2|{DAY}10:00:00|{DAY}10:00:00|00:00:00|CANCELLED\n",
     (1, 1, 0)),
    (f"JobID|NCPUS|Start|End|Suspended\n1|2|{DAY}10:00:00|{DAY}13:00:00|01:00:00\n", (1, 0, 4)),
    ("JobID|NCPUS|AllocNodes|Start|Elapsed|State\n" + "".join(
        f"{nodes}|2|{nodes}|{DAY}10:00:00|00:00:00|{state}\n"
        for nodes, state in ((0, "FAILED"), (1, "CANCELLED"), (2, "CANCELLED"))), (3, 1, 0)),
    ("id,user,submit,cpus,runtime\n1,a,0,2,3600\n2,b,0,2,3600\nTotal,,0,4,7200\n", (2, 0, 4)),
    ("id,user,submit,cpus,runtime\n1,a,0,2,3600\n,a Total,0,2,3600\n,,,2,3600\n", (1, 0, 2)),
    ("JobID|User|NCPUS|Elapsed\n1|a|2|01:00:00\n1|b|2|01:00:00\n", (2, 0, 4)),
    ("JobID|Elapsed|AllocTRES\n1|01:00:00|mem=lots,cpu=4\n", (1, 0, 4)),
    ("JobID|Elapsed|NCPUS|ReqMem|ExitCode|Timelimit\n1|01:00:00|2|1280+|12+|1-0+\n",
     (1, 0, 2)),
    ("runtime,nodes,cpus_per_node\n3600,2,4\n", (1, 0, 8)),
    ("runtime,ntasks,cpus_per_task\n3600,2,4\n", (1, 0, 8)),
    ("JobID,User,NCPUS,Elapsed\n1001.0,a,2,01:00:00\n1002.0,b,2,01:00:00\n", (2, 0, 4)),
    ("""\
JobID           JobName  AllocCPUS    Elapsed      State
------------ ---------- ---------- ---------- ----------
12345678_10        work          2   01:00:00  COMPLETED
12345678_10+      batch          2   01:00:00  COMPLETED
12345678_10+     python          2   00:59:58  COMPLETED
12345678_10+       work          1 10-00:00:+  COMPLETED
""", (2, 0, 242)),
])
def test_jobs_those_that_never_ran_and_cpu_hours(text, expected):
    assert figures(text, "jobs", "never_ran", "cpu_hours") == expected


@pytest.mark.parametrize("never", ["0", "-1", "1970-01-01 00:00:00", "1969-12-31 19:00:00",
                                   "2106-02-07T06:28:14"])
def test_a_stand_in_for_never_is_no_date(never):
    text = (f"submit,start,end,cpus,state\n{DAY}10:00:00,{never},{DAY}11:00:00,2,CANCELLED\n"
            f"{DAY}10:00:00,{DAY}10:00:00,{never},2,RUNNING\n")
    assert pick(converted("--strict", "-", input=text), "start", "end", "runtime") == [
        ("", "1736161200", ""), ("1736157600", "", "")]


@pytest.mark.parametrize("columns, of_job, of_step, expected", [
    ("TRESUsageInTot", "", "cpu=00:10:00,energy=77,gres/gpuutil=50,mem=1G",
     ("600", "1024", "0.5", "77")),
    ("TRESUsageInMax|AveCPU|NTasks", "||", "gres/gpuutil=20,mem=1G|00:05:00|2",
     ("600", "2048", "0.4", "9")),
])
def test_other_columns_that_tell_of_use(columns, of_job, of_step, expected):
    text = (f"JobID|Elapsed|AllocTRES|{columns}\n1|01:00:00|cpu=2,energy=9,gres/gpu=1|{of_job}\n"
            f"1.0|01:00:00|cpu=2|{of_step}\n")
    names = "cpu_time_s", "peak_memory_mib", "gpu_util", "energy_j"
    assert pick(converted("--strict", "-", input=text), *names) == [expected]


def test_like_rows_of_a_csv_are_tasks_with_a_warning_or_copies_on_request():
    text = "job,start,runtime,cpus\n" + f"1,{DAY}10:00:00,3600,1\n" * 2
    assert "--column raw_id=" in mete("stats", "-", input=text).stderr
    assert figures(text, "cpu_hours") == (2,)
    assert figures(text, "cpu_hours", options=["--column", "raw_id=job"]) == (1,)


def test_a_bad_cell_costs_only_itself():
    text = ("JobID|NCPUS|Elapsed|Timelimit|ReqMem\n1|2|01:00:00|14-00:00:+|lots\n"
            "2|many|01:00:00|10:00|1G\n")
    done = mete("convert", "-", input=text)
    assert "2: kept the row without one cell: ReqMem" in done.stderr
    assert "3: skipped a malformed row: NCPUS" in done.stderr
    assert pick(converted("-", input=text), "id", "time_limit") == [("1", str(14 * 86400))]
    assert "ReqMem" in mete("stats", "--strict", "-", input=text, status=1).stderr


@pytest.mark.parametrize("state", ["RUNNING", "COMPLETED"])
def test_the_pieces_of_monthly_dumps_are_one_run(tmp_path, state):
    head = "JobID|User|Submit|Start|End|Elapsed|AllocCPUS|State\n1|ann|2025-01-31T21:00:00|"
    january = f"{head}2025-01-31T22:00:00|2025-02-01T00:00:00|02:00:00|1|{state}\n"
    february = f"{head}2025-02-01T00:00:00|2025-02-01T03:00:00|03:00:00|1|COMPLETED\n"
    keys = ("jobs", "runs", "unfinished", "cpu_hours", "mean_wait_s")
    assert figures(january + february, *keys) == (1, 1, 0, 5, 3600)
    assert figures(january, *keys, options=[write(tmp_path, "feb", february)]) == (1, 1, 0, 5, 3600)


def test_a_run_logged_twice_is_one_and_a_recycled_id_is_two():
    text = "JobID|User|Submit|Start|Elapsed|NCPUS|State\n" + "".join(
        f"1|ann|{year}-01-06T10:00:00|{year}-01-06T10:00:00|{elapsed}|1|{state}\n"
        for year, elapsed, state in ((2023, "01:00:00", "NODE_FAIL"),
                                     (2023, "01:00:01", "NODE_FAIL"),
                                     (2025, "01:00:00", "COMPLETED")))
    assert figures(text, "jobs", "cpu_hours") == (2, 2)
    assert mete_json("simulate", "--cpus", 1, "-", input=text)["jobs"] == 2


@pytest.mark.parametrize("text, option, column, value", [
    ("id,state,cpus,run_time,time_limit\n1,COMPLETED,1,3600,120\n",
     "time_limit_minutes=time_limit", "time_limit", "7200"),
    ("id,cpus,start,end,duration\n1,1,0,7200,2\n", "runtime_hours=duration", "runtime", "7200"),
    ("id,cpus,start,end,duration\n1,1,10,20,20\n", "runtime=", "runtime", "10"),
    ("id,state,cpus,runtime,limit\n1,COMPLETED,1,3600,2:00\n",
     "time_limit_hours=limit", "time_limit", "7200"),
    ("id,state,cpus,runtime,limit\n1,COMPLETED,1,3600000,2h\n",
     "runtime_ms=runtime", "runtime", "3600"),
    ("submit,wait,end,runtime,cpus\n0,60,7200,3600,1\n", "wait_minutes=wait", "start", "3600"),
    ("submit,start,runtime,cpus\n3600,0,60,1\n", "submit=", "submit", ""),
    ("runtime,cpus,nodes\n60,2,16\n", "cpus_per_node=cpus", "cpus", "32"),
    ("runtime,cpus,core_hours\n3600,8,32\n", "cpu_hours=core_hours", "cpus", "8"),
    ("runtime,cpus,mem\n60,1,17179869184\n", "memory_bytes=mem", "memory", "16384"),
    ("id,cpus,submit,start,end,queue\n1,1,0,10,20,10.0\n", "wait=queue", "partition", ""),
])
def test_a_column_that_its_neighbours_contradict(text, option, column, value):
    assert option in mete("stats", "-", input=text, status=1).stderr
    assert pick(converted("-", "--column", option, input=text), column) == [(value,)]


def test_what_a_spreadsheet_does_to_dates_and_ids():
    text = "id,submit,start,runtime,cpus\n1001.0,46083,46083.5,0.0416666667,1\n"
    assert pick(converted("-", input=text), "id", "submit", "start", "runtime") == [
        ("1001", "1772409600", "1772452800", "3600")]
    in_milliseconds = "id,submit,runtime,cpus\n1,1772409600123,5,1\n"
    assert pick(converted("-", input=in_milliseconds), "submit") == [("1772409600",)]


@pytest.mark.parametrize("columns, cells, waits", [
    ("ReqCPUS|Constraints", "8|big", [0, 3600]),
    ("ReqCPUS|Constraints", "8|ib&(big|huge)", [0, 3600]),
    ("ReqCPUS|Constraints", "8|[ib*1&big*1]", [0, 0]),
    ("ReqTRES", "cpu=1,gres/gpu:a100=1,gres/gpu=1,node=1", [0, 3600]),
    ("ReqTRES|AllocTRES", "cpu=1,gres/gpu=1|cpu=1,gres/gpu:a100=1,gres/gpu=1", [0, 0]),
    ("ReqTRES", "cpu=12,node=1", [0, 3600]),
    ("ReqTRES|AllocTRES", "cpu=12,node=1|cpu=12,node=1", [0, 3600]),
    ("ReqTRES|AllocTRES", "cpu=2,node=2|cpu=16,node=2", [0, 3600]),
    ("ReqTRES|AllocTRES", "cpu=2,mem=2M,node=2|cpu=2,mem=16G,node=2", [0, 3600]),
    ("ReqCPUS|ReqGRES", "1|gpu:a100:1", [0, 3600]),
    ("ReqCPUS|ReqNodes|Constraints|Exclusive", "1|1|big|NODE", [0, 3600]),
    ("ReqCPUS|ReqNodes|Constraints|Exclusive", "1|1|big|USER", [0, 0]),
    ("ReqCPUS|Start|Reservation", f"1|{DAY}10:00:00|long_over", [0, 0]),
    ("ReqCPUS|Eligible", f"1|{DAY}11:00:00", [3600, 3600]),
])
def test_a_replay_keeps_to_the_record(tmp_path, columns, cells, waits):
    jobs = f"JobID|Submit|Elapsed|{columns}\n" + "".join(
        f"{job}|{DAY}10:00:00|01:00:00|{cells}\n" for job in (1, 2))
    rows = schedule(*inputs(tmp_path, TWO_KINDS, jobs))
    assert [int(row["start"]) - int(row["submit"]) for row in rows] == waits


def test_a_resized_job_is_one_job_that_keeps_its_place():
    text = f"""\
JobID|User|Submit|Start|Elapsed|Timelimit|ReqCPUS|AllocCPUS|State
1|ann|{DAY}09:00:00|{DAY}09:00:00|01:00:00|05:00:00|4|4|COMPLETED
2|ann|{DAY}09:00:01|{DAY}10:00:00|01:00:00|05:00:00|4|4|RESIZING
3|bob|{DAY}10:30:00|{DAY}12:00:00|01:01:00|01:00:00|4|4|TIMEOUT
2|ann|{DAY}11:00:00|{DAY}11:00:00|01:00:00|05:00:00|4|2|COMPLETED
"""
    recorded = figures(text, "jobs", "mean_wait_s", "cpu_hours")
    summary = mete_json("simulate", "--cpus", 4, "--policy", "easy", "-", input=text)
    cpu_hours = sum(account["cpu_hours"] for account in summary["accounts"])
    assert (summary["jobs"], summary["mean_wait_s"], cpu_hours) == pytest.approx(recorded)
    assert (summary["jobs"], summary["extra_runs"]) == (3, 1)


def test_a_trace_that_counts_only_gpus(tmp_path):
    jobs = "submit,runtime,gpu_num\n0,10,2\n0,10,1\n"
    assert starts(schedule("--policy", "easy", "--cpus", 2, "-", input=jobs)) == [0, 10]
    assert starts(schedule(*inputs(tmp_path, TWO_KINDS, jobs))) == [0, 10]
