"""`mete simulate`: its driver, its summary and its schedule."""

import os
import pty
import subprocess

import pytest
from harness import METE, mete, mete_json
from replaying import column, inputs, instant, rows_of, schedule, starts, swf_line, write

NODE = "nodes: [{names: n1, cores: 4}]\n"
PREEMPTION = NODE + "qos: {urgent: {boost: 1, preempts: [spare]}, spare: {grace: 30s}}\n"
EVICTED = "id,submit,qos,cpus,runtime,time_limit\n1,0,spare,4,1000,1000\n2,100,urgent,4,50,50\n"


def test_the_metrics(tmp_path):
    jobs = """user,submit,cpus,runtime,time_limit
        ada,10,4,100,100
        ada,20,2,5,5
        bob,30,2,500,100
        bob,40,8,1,1
        bob,50,1,,
    """
    summary = mete_json("simulate", *inputs(tmp_path, NODE, jobs))
    counts = "jobs", "skipped", "refused", "timeouts", "pending", "new_work_jobs"
    assert [summary[key] for key in counts] == [3, 1, 1, 1, 0, 2]
    assert summary["mean_wait_s"] == pytest.approx((0 + 90 + 80) / 3)
    assert summary["max_wait_s"] == 90
    assert summary["new_work_mean_wait_s"] == 40
    assert summary["mean_bounded_slowdown"] == pytest.approx((1 + 9.5 + 1.8) / 3)
    assert summary["utilization"] == pytest.approx((400 + 10 + 200) / (4 * 200))
    assert [refusal["jobs"] for refusal in summary["refusals"]] == [1]


def test_the_readable_summary_keeps_users_text_harmless(tmp_path):
    jobs = "user,submit,cpus,runtime\n\x1b[31mada,0,4,2h\nbob,0,4,1h\nbob,0,5,1h\n"
    done = mete("simulate", *inputs(tmp_path, NODE, jobs))
    lines = [" ".join(line.split()) for line in done.stdout.splitlines()]
    assert {"Mean wait 1h", "Utilization 100.0%", "Refused 1 at submission"} <= set(lines)
    assert "\x1b" not in done.stdout and done.stderr == ""


def test_progress_shows_on_a_terminal(tmp_path):
    path = write(tmp_path, "t.swf", "".join(swf_line(i, i, 1, 1) for i in range(2048)))
    ours, theirs = pty.openpty()
    with os.fdopen(ours, "rb", buffering=0) as terminal, os.fdopen(theirs, "wb") as errors:
        command = [METE, "simulate", "--cpus", "4", path]
        subprocess.run(command, stdout=subprocess.DEVNULL, stderr=errors, check=True)
        shown = b""
        while b"\x1b[K" not in shown:
            shown += terminal.read(4096)
    assert b" 50%" in shown


def test_an_evicted_run_ends_after_its_grace_and_runs_again(tmp_path):
    arguments = inputs(tmp_path, PREEMPTION, EVICTED)
    rows = schedule(*arguments)
    assert [(row["id"], row["start"], row["end"], row["state"]) for row in rows] == [
        ("1", "0", "130", "PREEMPTED"),
        ("1", "180", "1180", "COMPLETED"),
        ("2", "130", "180", "COMPLETED"),
    ]
    summary = mete_json("simulate", *arguments)
    assert (summary["jobs"], summary["preemptions"], summary["utilization"]) == (2, 1, 1)


def test_a_schedule_replays_to_itself(tmp_path):
    policy = PREEMPTION.replace("qos: {", "qos: {wide: {auto: {min_cpus: 3, max_cpus: 3}}, ")
    arguments = inputs(tmp_path, policy, EVICTED + "3,200,,3,10,10\n")
    first = mete("simulate", "--schedule", "-", *arguments).stdout
    again = mete("simulate", "--schedule", "-", *arguments[:2], "-", input=first)
    assert "wide" in first and (again.stdout, again.stderr) == (first, "")


def test_names_stay_text_in_the_schedule_and_come_back_unchanged(tmp_path):
    jobs = 'name,submit,cpus,runtime\n"a,""b""\nc",0,1,1\n=1+1,0,1,1\n'
    first = mete("simulate", "--schedule", "-", *inputs(tmp_path, NODE, jobs)).stdout
    assert column(rows_of(first), "name") == ['a,"b"\nc', "'=1+1"]
    assert column(schedule("--cpus", 4, "-", input=first), "name") == ['a,"b"\nc', "'=1+1"]


def test_a_run_of_no_length_frees_its_cpus_in_the_same_instant(tmp_path):
    jobs = "submit,start,end,cpus\n0,5,5,4\n0,5,15,4\n"
    assert starts(schedule(*inputs(tmp_path, NODE, jobs))) == [0, 0]


def test_a_job_ends_in_its_recorded_state_and_runs_once(tmp_path):
    states = ["FAILED", "CANCELLED by 1234", "NODE_FAIL", "OUT_OF_MEMORY", "timeout"]
    jobs = "submit,cpus,runtime,state\n" + "".join(f"0,1,10,{state}\n" for state in states)
    rows = schedule(*inputs(tmp_path, NODE, jobs))
    assert column(rows, "state") == [state.split()[0].upper() for state in states]


def test_a_parent_that_was_refused_or_skipped_has_failed_and_an_unknown_one_is_refused(tmp_path):
    jobs = """id,submit,cpus,runtime,dependency
        wide,0,9,10,
        never,0,1,,
        a,1,1,10,afterok:wide
        b,1,1,10,afternotok:never
        c,1,1,10,afterany:later
        later,2,1,10,after:b+1
    """
    rows = schedule(*inputs(tmp_path, NODE, jobs))
    assert column(rows, "state") == ["REFUSED", "CANCELLED", "COMPLETED", "REFUSED", "COMPLETED"]
    assert (rows[-1]["eligible"], rows[-1]["start"]) == ("61", "61")


def test_a_job_that_can_never_start_is_left_pending_and_the_replay_ends(tmp_path):
    policy = NODE + "reservations: {nightly: {from: '22:00', until: '06:00'}}"
    arguments = inputs(tmp_path, policy, "submit,cpus,runtime,time_limit\n0,4,1h,20h\n0,1,1h,1h\n")
    rows = schedule(*arguments)
    assert (column(rows, "state"), starts(rows)) == (["PENDING", "COMPLETED"], [None, 6 * 3600])
    assert rows[0]["reason"] and mete_json("simulate", *arguments)["pending"] == 1


def test_a_job_over_a_hard_cap_is_refused_at_once_beside_an_endless_reservation(tmp_path):
    policy = """
        nodes: [{names: n1, cores: 8}]
        limits: [{name: four-each, per: user, cpus: 4}]
        reservations: {daily: {from: '00:00', cpus: 1}}
    """
    arguments = inputs(tmp_path, policy, "user,submit,cpus,runtime\nada,0,6,10\nbob,0,1,10\n")
    assert starts(schedule(*arguments)) == [None, 0]
    assert "four-each" in mete_json("simulate", *arguments)["refusals"][0]["example"]


def test_equal_jobs_start_in_file_order_on_every_run(tmp_path):
    jobs = "submit,cpus,runtime\n" + "0,1,9\n" * 200
    arguments = inputs(tmp_path, "extends: fair\n" + NODE, jobs)
    (output,) = {mete("simulate", "--schedule", "-", *arguments).stdout for _ in range(5)}
    assert starts(rows_of(output)) == [i // 4 * 9 for i in range(200)]


def test_a_trace_is_replayed_at_its_real_dates_and_written_in_its_own_times(tmp_path):
    origin = instant("2026-03-02T21:00+09:00")
    header = f"; UnixStartTime: {origin}\n; TimeZoneString: Asia/Tokyo\n; MaxProcs: 4\n"
    trace = write(tmp_path, "t.swf", header + swf_line(1, 60, 7200, 4))
    rows = schedule("--set", "reservations.night={days: mon, from: '22:00', until: '23:00'}", trace)
    assert (column(rows, "submit"), starts(rows)) == (["60"], [7200])


def test_a_reservation_that_ends_on_a_date_includes_that_day(tmp_path):
    policy = NODE + "reservations: {repairs: {start: 2026-03-02, end: 2026-03-03}}"
    jobs = "submit,cpus,runtime,time_limit\n2026-03-02T09:00,1,1h,1h\n"
    assert starts(schedule(*inputs(tmp_path, policy, jobs))) == [instant("2026-03-04T00:00+00:00")]


def test_cpus_replaces_the_nodes_by_a_flat_pool(tmp_path):
    policy = "nodes: [{names: 'n[1-2]', cores: 1}]\npartitions: {one: {nodes: n1}}"
    arguments = inputs(tmp_path, policy, "submit,nodes,cpus,runtime\n0,2,6,10\n0,2,6,10\n")
    assert starts(schedule("--cpus", 12, *arguments)) == [0, 0]


def test_a_sites_history_replays_under_a_preset_with_a_warning(tmp_path):
    jobs = write(tmp_path, "jobs.csv", "submit,partition,qos,cpus,gpus,runtime\n0,gpu,high,1,2,9\n")
    done = mete("simulate", "--policy", "easy", "--cpus", 4, "--schedule", "-", jobs)
    assert column(rows_of(done.stdout), "state") == ["COMPLETED"] and "flat pool" in done.stderr


def test_near_misses_are_counted(tmp_path):
    jobs = """submit,qos,cpus,runtime,time_limit
        0,,2,100,100
        1,,4,100,100
        2,urgent,2,500,500
    """
    summary = mete_json("simulate", *inputs(tmp_path, NODE + "qos: {urgent: {boost: 1}}", jobs))
    assert summary["near_misses"] == 1


def test_the_time_that_an_elastic_cap_spends_under_its_goal(tmp_path):
    policy = NODE + "limits: [{name: cores, per: account, cpus: {min: 2, goal: 3, max: 4}}]"
    jobs = "user,submit,cpus,runtime\n" + "ada,0,2,100\nbob,0,2,100\n" * 2
    (cap,) = mete_json("simulate", *inputs(tmp_path, policy, jobs))["elastic_caps"]
    assert (cap["limit"], cap["lowest"], cap["highest"]) == ("cores", 2, 4)
    assert cap["under_goal_s"] == 100


def test_spending_falls_on_the_payer(tmp_path):
    policy = NODE + """
partitions: {own: {payment: prepaid}, free: {payment: postpaid, charge_to: pool}}
accounts: {pool: {opening_balance: 50}, lab: {users: [ada], opening_balance: 100}}
"""
    jobs = "user,partition,submit,cpus,runtime,time_limit\nada,own,0,2,30m,1h\nada,free,0,2,2h,2h\n"
    accounts = mete_json("simulate", *inputs(tmp_path, policy, jobs))["accounts"]
    assert [(row["account"], row["charge"], row["spent"], row["balance"]) for row in accounts] == [
        ("lab", 5, 1, 99),
        ("pool", 0, 4, 46),
    ]


@pytest.mark.parametrize(
    "options, status, words",
    [
        ((), 1, "give --cpus"),
        (("--cpus", "0"), 2, "--cpus: `0`"),
        (("--cpus", "4", "--policy", "smrat"), 1, "did you mean `smart`"),
        (("--cpus", "4", "--timezone", "Mars/Olympus"), 2, "--timezone"),
        (("--cpus", "4", "--schedule", "jobs.csv"), 2, "is an input"),
        (("--cpus", "4", "--schedule", "no/folder.csv"), 1, "cannot write no/folder.csv"),
        (("--cpus", "4", "--schedule", "/dev/full"), 1, "No space left"),
        (("--cpus", "4", "missing.csv"), 1, "missing.csv: cannot read"),
    ],
)
def test_bad_options(tmp_path, options, status, words):
    jobs = write(tmp_path, "jobs.csv", "submit,cpus,runtime\n0,1,1\n")
    assert words in mete("simulate", *options, jobs.name, cwd=tmp_path, status=status).stderr
    assert jobs.read_text() == "submit,cpus,runtime\n0,1,1\n"


def test_dependencies_on_arrays_are_as_in_the_live_scheduler(tmp_path):
    jobs = """id,submit,cpus,runtime,state,dependency
        7_0,0,1,10,,
        7_1,0,1,20,FAILED,
        7_2,0,1,30,,
        6_0,0,1,1,,
        6_1,0,1,0,CANCELLED,
        8_0,0,1,1,,aftercorr:7
        8_1,0,1,1,,aftercorr:7
        8_2,0,1,1,,aftercorr:7
        8_3,0,1,1,,aftercorr:7
        all,0,1,1,,afterany:7
        ok,0,1,1,,afterok:7
        late,99,1,1,,afternotok:7
        skipped,99,1,1,,afterok:6
        lone_0,200,1,1,,aftercorr:late
    """
    rows = schedule(*inputs(tmp_path, NODE, jobs))
    assert {row["id"]: row["start"] or row["state"] for row in rows if row["id"] > "8"} == {
        "8_0": "10",
        "8_1": "CANCELLED",
        "8_2": "30",
        "8_3": "REFUSED",
        "all": "30",
        "ok": "CANCELLED",
        "late": "99",
        "skipped": "CANCELLED",
        "lone_0": "200",
    }


@pytest.mark.parametrize("when", ["start: 3600, end: 7200", "from: '01:00', until: '02:00'"])
def test_the_reservation_in_which_a_replay_ends_is_charged_for_idle_time(tmp_path, when):
    rule = f"{{{when}, cpus: 2, allow: {{users: [ada]}}, charge_idle_to: weather}}"
    policy = NODE + f"timezone: UTC\nreservations: {{night: {rule}}}\n"
    jobs = "user,submit,cpus,runtime,time_limit\nada,3600,1,1800,1800\n"
    summary = mete_json("simulate", *inputs(tmp_path, policy, jobs))
    balances = {account["account"]: account["balance"] for account in summary["accounts"]}
    assert (balances, summary["span_s"]) == ({"ada": 0, "weather": -1.5}, 1800)


@pytest.mark.parametrize("command", ["simulate --cpus 4 --json", "stats --json", "convert"])
def test_a_name_that_begins_with_a_dash_may_follow_the_separator(tmp_path, command):
    for name, job in [("a.csv", 1), ("b.csv", 2), ("-b.csv", 2)]:
        write(tmp_path, name, f"id,submit,start,cpus,runtime\n{job},0,0,1,1\n")
    plain = mete(*command.split(), "a.csv", "b.csv", cwd=tmp_path).stdout
    for operands in ["-- a.csv -b.csv", "a.csv -- -b.csv"]:
        dashed = mete(*command.split(), *operands.split(), cwd=tmp_path).stdout
        assert dashed.replace("-b.csv", "b.csv") == plain


def test_an_older_schedule_is_replaced_whole_or_not_at_all(tmp_path):
    write(tmp_path, "jobs.csv", "submit,cpus,runtime\n" + "0,1,1\n" * 200)
    older = write(tmp_path, "out.csv", "older\n")
    line = f"trap '' XFSZ; ulimit -f 1; {METE} simulate --cpus 4 --schedule out.csv jobs.csv"
    done = subprocess.run(line, shell=True, cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == 1 and "--schedule: cannot write out.csv" in done.stderr
    assert older.read_text() == "older\n" and len(list(tmp_path.iterdir())) == 2
