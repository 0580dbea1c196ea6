"""`mete calibrate`, and the calibration with which `compare` and `tune` begin."""

import csv
import io
import json

import pytest
from harness import mete, mete_json, shared_file
from replaying import busy_history, rows_of, write

HOUR = 3600
HEAD = "id,user,submit,start,cpus,runtime,time_limit\n"
CAPPED = HEAD + "".join(f"{n},ada,0,{n // 3 * HOUR},1,{HOUR},{HOUR}\n" for n in range(9))
HIDDEN = {
    "limits": [{"per": "user", "running_jobs": 2}],
    "reservations": {"down": {"start": 200_000, "end": 240_000}},
}


def policy(folder, name, **sections):
    return write(folder, name + ".yaml", json.dumps({"extends": "easy", **sections}))


def pool(cpus):
    return [{"names": "n", "cores": cpus}]


def text_of(rows, columns):
    text = io.StringIO()
    writer = csv.DictWriter(text, columns, extrasaction="ignore")
    writer.writeheader()
    writer.writerows(rows)
    return text.getvalue()


def record_of(jobs, *arguments, more=()):
    """The schedule, with no word of why a job waited."""
    rows = rows_of(mete("simulate", *arguments, "--schedule", "-", "-", input=jobs).stdout)
    return text_of(rows, [*HEAD.strip().split(","), *more])


def held_jobs():
    rows = rows_of(busy_history(900))
    for number, row in enumerate(rows):
        row["begin"] = int(row["submit"]) + 5 * HOUR if number % 11 == 0 else ""
    return text_of(rows, list(rows[0]))


def compare(jobs, policies, *arguments):
    return mete_json("compare", *(f"--policy={each}" for each in policies), *arguments, "-",
                     input=jobs)


def mean_waits(result):
    return [each["mean_wait_s"] for each in result["policies"]]


def test_the_told_changes_are_near_the_true_ones(tmp_path):
    def questions(kind, **hidden):
        return [policy(tmp_path, kind + "0", nodes=pool(24), **hidden),
                policy(tmp_path, kind + "1", nodes=pool(30), **hidden),
                policy(tmp_path, kind + "2", nodes=pool(24), **{**hidden, "limits": []})]

    def changes(result):
        today, *others = mean_waits(result)
        return [other / today - 1 for other in others]

    true, known = questions("true", **HIDDEN), questions("known")
    record = record_of(held_jobs(), "--policy", true[0])
    truth, told = changes(compare(held_jobs(), true)), compare(record, known)
    assert changes(told) == pytest.approx(truth, abs=0.07)
    assert told["baseline"]["ratio"] == pytest.approx(1, abs=0.1)
    assert [cap["max"] for cap in told["inferred"]["caps"]] == [2]
    [outage] = told["inferred"]["outages"]
    assert (outage["end"], outage["cpus"], outage["planned"]) == (240_000, None, True)
    raw = compare(record, known, "--raw")
    assert raw["inferred"] is None and changes(raw)[0] < truth[0] - 0.15


def test_a_record_of_the_policy_itself_is_left_alone():
    record = record_of(busy_history(), "--policy", "fair", "--cpus", 16)
    result = compare(record, ["fair"], "--cpus", 16)
    assert result["fidelity"]["mean_error_s"] == 0 and result["inferred"]["held_jobs"] == 0


@pytest.mark.parametrize("options", [(), ("--load", 1.2), ("--feedback",), ("--cpus", 32)])
def test_a_record_that_hides_nothing_has_a_baseline_whatever_is_asked(options):
    record = record_of(busy_history(), "--policy", "easy", "--cpus", 16)
    assert compare(record, ["easy"], *options)["baseline"]["ratio"] == 1


@pytest.mark.parametrize("jobs, hidden, is_exact", [
    (busy_history(900), {}, True),
    (busy_history(900), {"limits": HIDDEN["limits"]}, True),
    (held_jobs(), HIDDEN, False),
], ids=["nothing", "a cap", "holds and an outage"])
def test_every_job_is_judged_though_a_replay_that_strays_is_cut_short(
        tmp_path, jobs, hidden, is_exact):
    nodes = [{"names": "n[1-3]", "cores": 8}]
    record = record_of(jobs, "--policy", policy(tmp_path, "true", nodes=nodes, **hidden))
    result = mete_json("calibrate", "--policy", policy(tmp_path, "known", nodes=nodes), "-",
                       input=record)
    assert result["jobs"] == 900
    assert len(result["inferred"]["caps"]) == len(hidden.get("limits", []))
    assert (result["inferred"]["held_jobs"] == 0) == is_exact
    assert result["baseline"]["ratio"] == pytest.approx(1, abs=0 if is_exact else 0.1)


@pytest.mark.parametrize("limits, mean_wait", [
    ([{"per": "user", "running_jobs": 9}], 0),
    ([{"per": "user", "running_jobs": 1}], 4 * HOUR),
    ([{"per": "user", "where": {"user": "ada"}, "running_jobs": 9}], 0),
    ([{"per": "user", "where": {"user": "bob"}, "running_jobs": 9}], HOUR),
    ([{"per": "user", "gpus": 9}], HOUR),
    ([{"remove": "*"}], 0),
    ([], 0),
])
def test_a_stated_cap_wins_over_an_inferred_one(tmp_path, limits, mean_wait):
    other = policy(tmp_path, "other", limits=limits)
    assert mean_waits(compare(CAPPED, ["easy", other], "--cpus", 100)) == [HOUR, mean_wait]


def test_what_is_asked_about_is_not_inferred_away(tmp_path):
    record = record_of(busy_history(), "--policy", "easy", "--cpus", 16)
    [truth] = mean_waits(compare(busy_history(), ["easy"], "--cpus", 32))
    today = policy(tmp_path, "today", nodes=pool(16))
    for first, *options in [("easy", "--cpus", 32), (today, "--set", "nodes.0.cores=32"),
                            (today, "--machine", policy(tmp_path, "new", nodes=pool(32)))]:
        result = compare(record, [first], *options)
        assert mean_waits(result) == [truth] and result["baseline"]["ratio"] == 1


def test_a_baseline_that_is_off_gives_no_verdict(tmp_path):
    record = record_of(busy_history(), "--policy", "easy", "--cpus", 20)
    arguments = ["compare", "--policy=fcfs", "--policy=easy", "--cpus", 20, "-"]
    assert '"better"' not in mete(*arguments, "--json", input=record).stdout
    text = mete(*arguments, "-o", tmp_path / "page.html", input=record).stdout
    assert "over 25% off" in text.splitlines()[0]
    assert "over 25% off" in (tmp_path / "page.html").read_text()
    change = compare(record, ["easy", "fcfs"], "--cpus", 20)["policies"][1]["change"]
    assert change["mean_wait_s"]["verdict"] == "worse"


def test_tune_calibrates_and_writes_nothing_that_was_inferred():
    result = mete_json("tune", "--policy", "easy", "--cpus", 100, "--vary",
                       "scheduling.bookings=1,2", "-", input=CAPPED)
    assert result["baseline"]["ratio"] == 1 and result["test"]["before"]["mean_wait_s"] == 2 * HOUR
    assert "limits" not in result["policy"]


@pytest.mark.parametrize("preset", ["easy", "fair", "fcfs", "easy-sjbf"])
def test_the_order_is_recognised(tmp_path, preset):
    record = write(tmp_path, "past.csv",
                   record_of(busy_history(), "--policy", preset, "--cpus", 16))
    result = mete_json("calibrate", record, "-o", tmp_path / "site.yaml")
    assert result["order"] == preset and result["inferred"]["cpus"] == 16
    replayed = mete_json("simulate", "--policy", tmp_path / "site.yaml", record)
    assert replayed["mean_wait_s"] == result["baseline"]["recorded_mean_wait_s"]


def test_the_written_policy_keeps_todays_and_leaves_nothing_more_to_infer(tmp_path):
    true = policy(tmp_path, "true", nodes=pool(24), **HIDDEN)
    record = record_of(busy_history(900), "--policy", true)
    today = policy(tmp_path, "today", nodes=pool(24), limits=[{"name": "own", "cpus": 20}])
    site = write(tmp_path, "site.yaml",
                 mete("calibrate", "--policy", today, "-", input=record).stdout)
    assert "running_jobs: 2" in site.read_text() and "name: own" in site.read_text()
    result = compare(record, [site, today])
    assert result["inferred"]["caps"] == result["inferred"]["outages"] == []
    assert result["baseline"]["ratio"] == pytest.approx(1, abs=0.05)
    assert result["policies"][1]["causes"]["outage"] > 0


@pytest.mark.parametrize("columns", [["partition"], ["partition", "node_list"]])
def test_partitions_get_their_own_nodes(tmp_path, columns):
    true = policy(tmp_path, "true", nodes=[{"names": "a[1-2],b[1-4]", "cores": 8}],
                  partitions={"small": {"nodes": "a[1-2]"}, "large": {"nodes": "b[1-4]"}})
    rows = rows_of(busy_history(900))
    for number, row in enumerate(rows):
        row.update(partition="large" if number % 3 else "small", submit=int(row["submit"]) // 3)
    record = record_of(text_of(rows, list(rows[0])), "--policy", true, more=columns)
    result = mete_json("calibrate", "-", input=record)
    assert {part["partitions"][0]: part["cpus"] for part in result["inferred"]["partitions"]} == {
        "small": 16, "large": 32}
    assert result["without_holds"]["ratio"] == pytest.approx(1, abs=0.1)


def test_names_stay_names(tmp_path):
    names = ['a: {b}', 'x"y\\', "#null", "null", "é\x1b[31m"]
    rows = [{"user": name, "partition": name, "qos": name, "submit": 0, "start": 0, "cpus": 1,
             "runtime": 5} for name in names]
    jobs = text_of(rows, list(rows[0]))
    text = mete("calibrate", "-", input=jobs).stdout
    mete("check", write(tmp_path, "site.yaml", text))
    assert "\x1b" not in text
    assert compare(jobs, [tmp_path / "site.yaml"])["policies"][0]["finished"] == len(names)


SLURM_JOBS = """JobID|User|Submit|Start|End|Timelimit|AllocCPUS|NodeList|Reservation|State
1|ada|2026-03-02T08:00:00|2026-03-02T10:00:00|2026-03-02T11:00:00|01:00:00|8|c[1-2]||COMPLETED
2|bob|2026-03-02T12:00:00|2026-03-02T12:00:00|2026-03-02T13:00:00|01:00:00|4|c1|class|COMPLETED
3|ada|2026-03-02T13:00:00|2026-03-02T14:00:00|2026-03-02T15:00:00|01:00:00|8|c[1-2]||COMPLETED
"""
EVENTS = """Cluster|NodeName|TimeStart|TimeEnd|State|Reason|User
alder||2026-01-01T00:00:00|Unknown||Cluster Registered TRES|
alder|c2|2026-03-02T07:00:00|2026-03-02T10:00:00|DOWN*|Not responding|slurm(64030)
"""
IN_COLUMNS = """\
   Cluster        NodeName           TimeStart             TimeEnd  State
---------- --------------- ------------------- ------------------- ------
     alder c2              2026-03-02T07:00:00 2026-03-02T10:00:00 DOWN*
"""
RESERVATIONS = """Name|TimeStart|TimeEnd|NodeNames|TRES|Flags
class|2026-03-02T12:00:00|2026-03-02T14:00:00|c1|cpu=4|SPEC_NODES
"""
SHOWN = """ReservationName=class StartTime=2026-03-02T12:00:00 EndTime=2026-03-02T14:00:00
   Nodes=c1 NodeCnt=1 Flags=SPEC_NODES
   TRES=cpu=4
"""


@pytest.mark.parametrize("events, reservations", [(EVENTS, RESERVATIONS), (IN_COLUMNS, SHOWN)])
def test_slurms_events_and_reservations_are_read(tmp_path, events, reservations):
    site = tmp_path / "site.yaml"
    result = mete_json("calibrate", "--events", write(tmp_path, "events.txt", events), "-o", site,
                       "--reservations", write(tmp_path, "reservations.txt", reservations), "-",
                       input=SLURM_JOBS)
    assert result["without_holds"]["ratio"] == 1 and result["inferred"]["held_jobs"] == 0
    causes = mete_json("waits", "--policy", site, "-", input=SLURM_JOBS)["causes"]
    assert (causes["outage"], causes["reservation"]) == (2 * HOUR, HOUR)


@pytest.mark.parametrize("events, message", [
    ("Name|Priority\nnormal|0\n", "save the table with `sacctmgr -P show event"),
    (EVENTS.replace("07:00:00", "7 o'clock"), "events.txt:3:"),
    (EVENTS.replace("c2|", "c[2|"), "events.txt:3:"),
    (EVENTS + "alder|c1\n", "events.txt:4: the row has 2 columns"),
    (IN_COLUMNS.replace("c2             ", "a-very-long-na+"), "has cut"),
])
def test_a_bad_table_of_events_is_refused(tmp_path, events, message):
    done = mete("calibrate", "--events", write(tmp_path, "events.txt", events), "-o",
                tmp_path / "site.yaml", "-", input=SLURM_JOBS, status=1)
    assert message in done.stderr and not (tmp_path / "site.yaml").exists()


def test_jobs_that_did_run_are_not_refused(tmp_path):
    jobs = ("user,account,reservation,features,submit,start,cpus,runtime,time_limit\n"
            f"ada,lab,class,,0,0,1,{HOUR},{HOUR}\ngone,lab,,,0,0,1,{HOUR},{HOUR}\n"
            f"ada,closed,,old,0,0,1,{HOUR},{HOUR}\nada,lab,,,0,0,1,{10 * HOUR},{99 * HOUR}\n")
    site = {"nodes": pool(8), "accounts": {"lab": {"users": "ada"}}}
    policies = [policy(tmp_path, limit, **site, partitions={"main": {"max_time": limit}})
                for limit in ("1d", "4h")]
    result = compare(jobs, policies)
    assert [(each["finished"], each["cpu_hours"], each["mean_wait_s"], each["timeouts"])
            for each in result["policies"]] == [(4, 13, 0, 0)] * 2
    assert result["policies"][1]["adjustments"] == {
        "reservations": 1, "accounts": 2, "requests": 1, "time_limits": 1, "continued": 1,
        "further_runs": 2, "dropped": {"features": 1}}
    text = mete("compare", f"--policy={policies[0]}", "-", input=jobs).stdout
    assert "again: 1 without their constraint on features; 1 without a" in " ".join(text.split())
    assert compare(jobs, policies, "--raw")["policies"][0]["refused"] == 3


def test_a_real_cluster_is_reproduced_from_its_node_lists():
    columns = dict(line.split("\t")[:2] for line in
                   shared_file("data/sacct/COLUMNS.tsv").read_text().splitlines())
    name = "xdmod-phillips.psv.gz"
    result = mete_json("calibrate", "--columns", columns[name], shared_file("data/sacct/" + name))
    assert result["without_holds"]["ratio"] == pytest.approx(1, abs=0.1)


def test_a_policy_may_speak_of_some_inferred_partitions_or_of_none(tmp_path):
    jobs = "partition,node_list,submit,start,cpus,runtime,time_limit\n" + "".join(
        f"{name},{name}1,0,{turn * HOUR},4,{HOUR},{9 * HOUR}\n"
        for name in "ab" for turn in range(2 if name == "a" else 1))
    result = compare(jobs, [
        policy(tmp_path, "today", limits=[{"where": {"partition": "main"}, "cpus": 99}]),
        policy(tmp_path, "amended", partitions={"b": {"max_time": "2h"}}),
        policy(tmp_path, "merged", partitions={"all": {}})])
    assert mean_waits(result) == [HOUR / 3] * 3
    assert [(each["adjustments"]["time_limits"], each["adjustments"]["requests"])
            for each in result["policies"]] == [(0, 0), (1, 0), (0, 3)]


def test_overlapping_outages_keep_a_node_out_until_the_last_ends(tmp_path):
    site = policy(tmp_path, "site", nodes=pool(1), outages=[
        {"start": 0, "end": 500, "nodes": "n"}, {"start": 100, "end": 900, "nodes": "n,gone"}])
    result = mete_json("simulate", "--policy", site, "-", input="submit,cpus,runtime\n200,1,5\n")
    assert result["mean_wait_s"] == result["causes"]["outage"] == 700


def test_outages_may_end_together(tmp_path):
    site = policy(tmp_path, "site", nodes=pool(2), outages=[
        {"start": 0, "end": 500, "cpus": 1}, {"start": 100, "end": 500, "cpus": 1}])
    result = mete_json("simulate", "--policy", site, "-", input="submit,cpus,runtime\n200,1,5\n")
    assert result["mean_wait_s"] == 300


def test_a_partitions_cap_is_found_below_the_stated_one(tmp_path):
    known = {"nodes": pool(64), "partitions": {"main": {"default": True}, "slow": {}},
             "limits": [{"per": "user", "running_jobs": 20}]}
    hidden = {"per": "user", "where": {"partition": "slow"}, "running_jobs": 2}
    true = policy(tmp_path, "true", **{**known, "limits": [*known["limits"], hidden]})
    jobs = "user,partition,submit,cpus,runtime\n" + "".join(
        f"ada,{['main', 'slow'][n % 2]},0,{1 + n % 5},{HOUR + n}\n" for n in range(24))
    record = record_of(jobs, "--policy", true, more=["partition"])
    found = mete_json("calibrate", "--policy", policy(tmp_path, "known", **known), "-",
                      input=record)
    [cap] = found["inferred"]["caps"]
    assert (cap["partition"], cap["measure"], cap["max"]) == ("slow", "running_jobs", 2)
    assert found["without_holds"]["ratio"] == 1


@pytest.mark.parametrize("limits, wait_s", [
    ([{"remove": "inferred-1"}], 0),
    ([{"remove": "*"}, {"per": "user", "cpus": 99}], 0),
    (None, 0),
    ([{"per": "user", "running_jobs": 9}], 0),
    ([{"per": "user", "running_jobs": 1}], 4 * HOUR),
    ([{"name": "inferred-1", "per": "user", "running_jobs": 9}], 0),
    ([{"per": "user", "where": {"user": "ada"}, "running_jobs": 9}], 0),
    ([{"per": "user", "where": {"user": "bob"}, "running_jobs": 9}], HOUR),
    ([{"per": "user", "where": {"user": "ada", "account": "other"}, "running_jobs": 9}], HOUR),
    ([{"per": "user", "where": {"user": "ada", "group": "other"}, "running_jobs": 9}], HOUR),
    ([{"per": "user", "cpus": 99}], HOUR),
])
def test_a_policy_that_extends_the_learnt_one_can_lift_its_cap(tmp_path, limits, wait_s):
    jobs = write(tmp_path, "jobs.csv", CAPPED)
    site = policy(tmp_path, "site", nodes=pool(16))
    learnt = tmp_path / "learnt.yaml"
    mete("calibrate", "--policy", site, jobs, "-o", learnt)
    changed = policy(tmp_path, "changed", extends="learnt.yaml", limits=limits)
    for baseline in site, learnt:
        result = mete_json("compare", "--policy", baseline, "--policy", changed, jobs)
        assert [each["mean_wait_s"] for each in result["policies"]] == [HOUR, wait_s]
    assert mete_json("simulate", "--policy", changed, jobs)["mean_wait_s"] == wait_s


def test_a_cap_that_the_first_policy_has_removed_is_not_learnt_again(tmp_path):
    jobs = write(tmp_path, "jobs.csv", CAPPED)
    mete("calibrate", "--cpus", 16, jobs, "-o", tmp_path / "learnt.yaml")
    lifted = policy(tmp_path, "lifted", extends="learnt.yaml", limits=[{"remove": "inferred-1"}])
    for command in "compare", "calibrate":
        assert mete_json(command, "--policy", lifted, jobs)["inferred"]["caps"] == []


def test_a_learnt_cap_that_was_lifted_leaves_another_of_its_name(tmp_path):
    jobs = write(tmp_path, "jobs.csv", CAPPED)
    site = policy(tmp_path, "site", nodes=pool(16))
    other = policy(tmp_path, "other", nodes=pool(16), limits=[
        {"name": "inferred-1", "per": "user", "cpus": 1}, {"per": "user", "cpus": 99}])
    result = mete_json("compare", "--policy", site, "--policy", other, jobs)
    assert [each["mean_wait_s"] for each in result["policies"]] == [HOUR, HOUR]


def test_there_is_a_bound_on_inferred_limits(tmp_path):
    many = policy(tmp_path, "many", limits=[
        {"name": f"inferred-{number}", "per": "user", "cpus": 9} for number in range(257)])
    assert "at most 256 limits" in mete("check", many, status=1).stderr


def test_a_learnt_outage_is_not_added_to_itself(tmp_path):
    site = policy(tmp_path, "site", nodes=pool(24))
    truth = policy(tmp_path, "truth", nodes=pool(24),
                   outages=[{"start": 100_000, "end": 140_000, "cpus": 12}])
    jobs = write(tmp_path, "jobs.csv", record_of("user,submit,cpus,runtime,time_limit\n" + "".join(
        f"u{job % 7},{job * 300},2,2400,2400\n" for job in range(900)), "--policy", truth))
    learnt = tmp_path / "learnt.yaml"
    mete("calibrate", "--policy", site, jobs, "-o", learnt)
    result = mete_json("compare", "--policy", site, "--policy", learnt, jobs)
    assert [outage["cpus"] for outage in result["inferred"]["outages"]] == [12]
    assert len(set(mean_waits(result))) == 1
