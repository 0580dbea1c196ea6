"""What sacct prints, recorded from Slurm and made up."""

import csv
import itertools
import json

import pytest
from converting import converted, pick, seconds_of
from harness import ROOT, mete, mete_json
from replaying import column, instant, rows_of, schedule, write

RECORDED = ROOT / "tests/recorded/sacct"
RUNS = rows_of((RECORDED / "expected.tsv").read_text(), delimiter="\t", quoting=csv.QUOTE_NONE)
LAST_RUNS = [run for run in RUNS if run["is_last_run"] == "1"]
WIDE = (RECORDED / "wide-P.txt").read_text().split("\n")[0].replace("|", ",")
FORMS = {
    **dict.fromkeys(["all-P-D.txt", "wide-D.txt", "jobs.json.gz"], RUNS),
    **dict.fromkeys(["all-P.txt", "wide-P.txt", "wide-X.txt", "wide-comma.txt", "wide-epoch.txt",
                     "wide-noconvert.txt", "wide-noheader.txt", "wide-p-trailing.txt",
                     "wide-units-G.txt"], LAST_RUNS),
    "window-X.txt": [run for run in LAST_RUNS if run["eligible"] and run["job"] != "1018"],
}


@pytest.mark.parametrize("form", FORMS)
def test_every_recorded_form_gives_the_runs_that_took_place(form):
    rows = converted("--strict", "--columns", WIDE, RECORDED / form)
    runs = FORMS[form]
    same = "name", "user", "account", "partition", "qos", "state", "submit", "eligible", "start"
    assert sorted(pick(rows, "raw_id", *same, "end", "runtime", "requested_cpus")) == sorted(
        pick(runs, "job_raw", *same, "end", "elapsed_s", "req_cpus"))
    by_run = {(row["raw_id"], row["start"]): row for row in rows}
    for run in filter(lambda run: run["start"], runs):
        row = by_run[run["job_raw"], run["start"]]
        amounts = "cpus", "gpus", "nodes"
        assert pick([row], "id", *amounts) == pick([run], "job", *amounts)
        assert row["time_limit"] == (run["limit_min"] and str(int(run["limit_min"]) * 60))
        assert row["tag"] == run["wckey"].strip("*")
        assert int(row["memory"]) == pytest.approx(int(run["mem_mb"]), abs=7 * ("-G" in form))


@pytest.mark.parametrize(
    "form", ["default.txt", "default-X.txt", "default-P.txt", "long.txt", "wide-fixed.txt"])
def test_narrow_forms_give_what_they_have(form):
    done = mete("convert", "--strict", RECORDED / form)
    rows = rows_of(done.stdout)
    assert sorted(pick(rows, "partition", "state")) == sorted(pick(LAST_RUNS, "partition", "state"))
    if not form.startswith("default"):
        wanted = sum(int(run["cpus"]) * int(run["elapsed_s"]) for run in LAST_RUNS)
        assert seconds_of(rows) == wanted
        assert "run it with -P" in done.stderr


def test_overlapping_dumps_in_different_forms_count_each_run_once():
    assert len(converted(*(RECORDED / form for form in FORMS), "--columns", WIDE)) == len(RUNS)


def test_a_replay_takes_what_a_job_held_and_every_run_of_it():
    rows = schedule("--cpus", 64, RECORDED / "all-P-D.txt")
    assert pick(rows[:1], "id", "cpus") == [("1001", "16")]
    assert column(rows, "id").count("1023") == 2
    assert seconds_of(rows) == seconds_of(converted(RECORDED / "all-P-D.txt"))


def read(text, *options):
    return converted("--strict", "-", *options, input=text)


@pytest.mark.parametrize("name", ["a|b", "al\npha", "a\n\nb|c\nd", "|", '"a', "=1+1"])
def test_a_name_may_hold_anything(name):
    rows = read(f"JobID|JobName|AllocCPUS|ElapsedRaw\n1|{name}|4|60\n2|beta|1|30\n")
    assert pick(rows, "id", "cpus", "runtime") == [("1", "4", "60"), ("2", "1", "30")]
    assert rows[0]["name"].lstrip("'") == name


def test_a_line_break_in_the_last_column_or_at_a_fixed_width():
    rows = read("JobID|ElapsedRaw|JobName\n1|60|al\npha\n2|30|b\n")
    assert column(rows, "name") == ["al\npha", "b"]
    fixed = "JobID JobName NCPUS \n----- ------- ----- \n"
    fixed += "1      al\npha     4 \n2           b     1 \n"
    assert pick(read(fixed), "name", "cpus") == [("al\npha", "4"), ("b", "1")]


@pytest.mark.parametrize("text, cause", [
    ("JobID|JobName|ElapsedRaw\n1|al\n2|beta|30\n", "it has 2 fields"),
    ("JobID|JobName|User|Comment\n1|a|b|c|d\n2|beta|bob|\n", "another --delimiter"),
])
def test_a_row_that_cannot_be_mended_is_reported_and_spares_the_next(text, cause):
    done = mete("convert", "-", input=text)
    assert pick(rows_of(done.stdout), "id", "name") == [("2", "beta")]
    assert "standard input:2: " in done.stderr and cause in done.stderr


@pytest.mark.parametrize("delimiter", ["|", ";|;", "^", "@@", "\t", ";", ",", "\x1f"])
@pytest.mark.parametrize("trailing", [False, True])
def test_any_delimiter_with_or_without_a_header(delimiter, trailing):
    lines = ["JobID|User|NCPUS|Elapsed", "7+0|a|2|1-00:00:01", "7+0.0||2|00:01", "8_1|b|1K|01:00"]
    lines = [(line + "|" * trailing).replace("|", delimiter) + "\n" for line in lines]
    wanted = [("7+0", "2", "86401"), ("8_1", "1024", "60")]
    assert pick(read("".join(lines)), "id", "cpus", "runtime") == wanted
    bare = read("".join(lines[1:]), "--columns", "jobid,user%20,ncpus,elapsed")
    assert pick(bare, "id", "cpus", "runtime") == wanted


def test_words_in_numeric_fields_and_decorated_states():
    rows = read("JobID|Start|Timelimit|ElapsedRaw|State|NCPUS\n"
                "1|None|Partition_Limit|0|CANCELLED|1\n"
                "2|2025-01-06T10:00:00|UNLIMITED|100|CANCELLED by 1234|2\n")
    assert pick(rows, "start", "time_limit", "state") == [
        ("", "", "CANCELLED"), ("1736157600", "", "CANCELLED")]
    assert seconds_of(rows) == 200


@pytest.mark.parametrize("memory, gres, tres, wanted", [
    ("1000Mc", "gpu:2", "", ("8000", "2")),
    ("1000Mc", "PER_NODE:gpu:2", "", ("8000", "4")),
    ("1000Mc", "PER_JOB:gpu:3 PER_NODE:fpga:2,gpu", "", ("8000", "3")),
    ("1000Mc", "7696487:2", "", ("8000", "2")),
    ("2Gn", "hbm:0,gpu:p100:3(IDX:0,1,3)", "", ("4096", "3")),
    ("2147486648Mn", "", "", ("24000", "0")),
    ("0?", "gpu:1", "cpu=8,gres/gpu:a=1,gres/gpu:b=2,gres/gpumem=4G,mem=1.50G", ("1536", "3")),
])
def test_memory_and_gpus_are_totals(memory, gres, tres, wanted):
    rows = read(f"JobID|NCPUS|NNodes|ReqMem|ReqGRES|AllocTRES\n1|8|2|{memory}|{gres}|{tres}\n")
    assert pick(rows, "memory", "gpus") == [wanted]


def test_a_finished_record_replaces_unfinished_ones_in_any_order(tmp_path):
    looks = ["Unknown|Unknown|0|PENDING", "2026-01-01T01:00:00|Unknown|600|RUNNING",
             "2026-01-01T01:00:00|2026-01-01T01:16:40|1000|COMPLETED"]
    header = "JobID|NCPUS|Submit|Start|End|ElapsedRaw|State\n5|1|2026-01-01T00:00:00|"
    paths = [write(tmp_path, f"{i}.txt", header + look) for i, look in enumerate(looks)]
    for order in itertools.permutations(paths):
        assert pick(converted(*order, paths[2]), "state", "runtime") == [("COMPLETED", "1000")]
    for order in itertools.permutations(paths[:2]):
        assert pick(converted(*order), "state", "runtime", "end") == [("RUNNING", "600", "")]


def test_joined_dumps_may_have_different_columns():
    rows = read("JobID|NCPUS|ElapsedRaw\n1|2|30\nElapsedRaw|JobID|NCPUS\n30|1|2\n40|2|3\n")
    assert pick(rows, "id", "cpus", "runtime") == [("1", "2", "30"), ("2", "3", "40")]


def test_a_run_across_the_hour_that_is_repeated():
    rows = read("JobID|Start|End\n1|2026-10-25T02:50:00|2026-10-25T02:10:00\n",
                "--timezone", "Europe/Paris")
    assert pick(rows, "start", "runtime") == [(str(instant("2026-10-25T02:50+02:00")), "1200")]


def test_newer_json_and_truncated_json():
    def number(value):
        return {"set": True, "infinite": False, "number": value}

    job = {"job_id": 9, "name": 'a"]}', "steps": [{"name": "]"}], "state": {"current": ["TIMEOUT"]},
           "het": {"job_id": 8, "job_offset": number(1)},
           "time": {"submission": 10, "start": 20, "end": 80, "elapsed": 60, "limit": number(1)},
           "tres": {"allocated": [{"type": "cpu", "name": "", "count": 4}]}}
    text = json.dumps({"jobs": [job], "meta": {}})
    assert pick(read(text), "id", "name", "state", "cpus", "time_limit") == [
        ("8+1", 'a"]}', "TIMEOUT", "4", "60")]
    assert mete_json("simulate", "--cpus", 4, "-", input=text)["jobs"] == 1
    assert "truncated" in mete("convert", "-", input=text[:-30], status=1).stderr
