"""`mete import-policy` on the files of PBS, Maui or Moab, and Gold."""

import pytest
from harness import ROOT, mete, mete_json
from replaying import column, inputs, instant, schedule, starts, write

FOLDER = ROOT / "tests/policies/pbs"
MAUI, QMGR, NODES = (FOLDER / name for name in ("maui.cfg", "qmgr.txt", "pbsnodes.txt"))


def replay(folder, files, columns, *rows):
    policy = mete("import-policy", *files).stdout + "timezone: UTC\n"
    return schedule(*inputs(folder, policy, "\n".join([columns, *rows, ""])))


def summary(folder, *files):
    return mete_json("check", write(folder, "policy.yaml", mete("import-policy", *files).stdout))


def test_files_are_told_apart_in_any_order_and_each_will_do_alone(tmp_path):
    found = summary(tmp_path, NODES, MAUI, QMGR)
    assert (found["cpus"], found["memory_mib"], found["gpus"]) == (24, 80 * 1024, 2)
    assert (found["default_partition"], found["weights"]["fairshare"]) == ("batch", 2000)
    assert [summary(tmp_path, each)["nodes"] for each in (MAUI, QMGR, NODES)] == [0, 0, 2]


def test_queues_route_bound_and_admit(tmp_path):
    rows = "ada,4,", "ada,8,", "ada,8,", "bob,8,", "bob,1,3h"
    rows = [f"0,9,{row}" for row in rows]
    runs = replay(tmp_path, [QMGR, NODES], "submit,runtime,user,cpus,time_limit", *rows)
    assert starts(runs) == [0, 0, 9, None, None]
    assert column(runs[:2], "partition") == ["small", "large"]
    assert (runs[0]["time_limit"], runs[1]["node_list"]) == ("3600", "n2")


def test_soft_and_hard_limits(tmp_path):
    def begun(*rows):
        rows = [f"0,9,9,{row}" for row in rows]
        return starts(replay(tmp_path, [MAUI, NODES], "submit,runtime,time_limit,user,cpus", *rows))

    assert begun(*["bob,1"] * 3) == [0, 0, 9]
    assert begun("bob,12", "bob,12", "cy,12") == [0, 9, 0]
    assert begun(*["ada,1"] * 4) == [0, 0, 0, 9]
    assert begun("ada,8", "ada,8") == [0, 9]


def test_qos_are_closed_and_preempt(tmp_path):
    rows = "0,99,ada,others,24,low,99", "5,9,ada,others,24,high,9", "5,9,bob,others,1,high,9"
    columns = "submit,runtime,user,account,cpus,qos,time_limit"
    runs = replay(tmp_path, [MAUI, NODES], columns, *rows)
    assert {(run["qos"], run["state"], run["start"]) for run in runs if run["start"]} == {
        ("low", "PREEMPTED", "0"), ("high", "COMPLETED", "5"), ("low", "COMPLETED", "14")}


def test_a_standing_reservation_holds(tmp_path):
    rows = [f"2026-03-02T22:30:00Z,9,60,1,{user}" for user in ("ada", "bob")]
    runs = replay(tmp_path, [MAUI, NODES], "submit,runtime,time_limit,cpus,user", *rows)
    assert starts(runs) == [instant(f"2026-03-{at}:00+00:00") for at in ("02T22:30", "03T00:00")]


@pytest.mark.parametrize("lines", [
    "SRCFG[w] PERIOD=WEEK STARTTIME=5:18:00:00 ENDTIME=1:06:00:00 COMMENT='the week end'\n"
    'SRCFG[w] HOSTLIST=n1 HOSTLIST+=n2 USERLIST="ada:cy"',
    "ADMIN1 root\nSRNAME[0] w\nSRPERIOD[0] WEEK\nSRWSTARTTIME[0] 5:18:00:00\n"
    "SRWENDTIME[0] 1:06:00:00\nSRHOSTLIST[0] n1  n2\nSRUSERLIST[0] cy ada",
], ids=["new", "old"])
def test_a_weekly_reservation_in_either_spelling(tmp_path, lines):
    jobs = ("06T17", "bob"), ("06T19", "bob"), ("08T12", "ada")
    rows = [f"2026-03-{at}:00:00Z,9,60,1,{user}" for at, user in jobs]
    files = [write(tmp_path, "moab.cfg", lines), NODES]
    runs = replay(tmp_path, files, "submit,runtime,time_limit,cpus,user", *rows)
    assert starts(runs) == [instant(f"2026-03-{at}:00:00+00:00")
                            for at in ("06T17", "09T06", "08T12")]


def test_size_weights_and_the_users_of_a_class(tmp_path):
    text = "PROCWEIGHT 10\nNODEWEIGHT 3\nCLASSCFG[own] REQUIREDUSERLIST=ada"
    files = [write(tmp_path, "moab.cfg", text), NODES]
    assert summary(tmp_path, *files)["weights"]["size"] == 24 * 10 + 2 * 3
    assert "add the output of `pbsnodes" in mete("import-policy", files[0]).stderr
    runs = replay(tmp_path, files, "submit,runtime,cpus,user", "0,9,1,ada", "0,9,1,bob")
    assert starts(runs) == [0, None]


def test_windows_depths_and_what_is_left_out():
    found = mete_json("import-policy", MAUI)
    pools = "[{qos: [high], bookings: 5}]"
    for line in "window: 7d", "half_life: 1d", "bookings: 2", pools, "boost: 1000":
        assert line in found["policy"]
    left_out = {each["setting"] for each in found["not_carried_over"]}
    assert left_out == {"MAXIJOB=4", "FSPOLICY=DEDICATEDPS"}


@pytest.mark.parametrize("mark", ",;|")
def test_balances_add_up_and_need_their_unit(tmp_path, mark):
    text = "Balances\n\n" + (FOLDER / "balances.csv").read_text() + ",Total,10800,,,\n"
    files = [MAUI, NODES, write(tmp_path, "gold", text.replace(",", mark))]
    assert "--credits-per-unit" in mete("import-policy", *files, status=1).stderr
    files += ["--credits-per-unit", "3600"]
    rows = "0,9,1h,5,ada", "0,9,1h,4,ada"
    runs = replay(tmp_path, files, "submit,runtime,time_limit,cpus,user", *rows)
    assert starts(runs) == [None, 0]


@pytest.mark.parametrize(
    "text, words",
    [
        ("ADMIN1 root\nUSERCFG[a] MAXJOB", "bad:2: expected `KEY=VALUE`"),
        ("USERCFG[a] MAXJOB=many", "bad:1: MAXJOB"),
        ("create queue q\nset queue q resources_max.walltime = soon", "bad:2: resources_max"),
        ("n1\n     state = free\n     resources_available.mem = lots", "bad:3: `lots` is not"),
        ('Account,Balance\nlab,"1,234"', "bad:2: `1,234` could mean two things"),
        ("Account;Balance\nlab;7.200", "bad:2: `7.200` could mean two things"),
    ],
)
def test_faults_name_their_file_and_line(tmp_path, text, words):
    assert words in mete("import-policy", write(tmp_path, "bad", text), status=1).stderr
