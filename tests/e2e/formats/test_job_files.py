"""Job files as `mete simulate` reads them."""

import gzip
import json
import struct

import pytest
from harness import mete, mete_json
from replaying import column, instant, schedule, starts, swf_line, write

JOBS = "id,user,submit,cpus,runtime\n1,ada,0,4,100\n2,bob,5,4,50\n"
TRACE = "; MaxProcs: 4\n" + swf_line(1, 0, 100, 4) + swf_line(2, 5, 50, 4)


def zstd(data):
    """One frame that holds the data as a raw block."""
    block_header = struct.pack("<I", len(data) << 3 | 1)[:3]
    return b"\x28\xb5\x2f\xfd\xa0" + struct.pack("<I", len(data)) + block_header + data


def replay(tmp_path, content, *options, status=0):
    return mete("simulate", "--cpus", 4, "--json", *options, write(tmp_path, "jobs", content),
                status=status)


SAME_JOBS = {
    "swf": TRACE,
    "swf-crlf-tabs-fractions": TRACE.replace(" 100 ", "\t100.9\t").replace("\n", "\r\n"),
    "swf-without-header": TRACE.split("\n", 1)[1],
    "gzip": gzip.compress(TRACE.encode()),
    "gzip-joined": gzip.compress(JOBS[:33].encode()) + gzip.compress(JOBS[33:].encode()),
    "zstd": zstd(JOBS.encode()),
    "zstd-joined": zstd(TRACE[:20].encode()) + zstd(TRACE[20:].encode()),
    "bom-crlf": "\ufeff" + JOBS.replace("\n", "\r\n"),
    "utf-16": JOBS.encode("utf-16"),
    "cr": JOBS.replace("\n", "\r"),
    "semicolons": JOBS.replace(",", ";"),
    "tabs": JOBS.replace(",", "\t"),
    "spaces": JOBS.replace(",", " , "),
    "spaces-in-header": JOBS.replace(",", " ,", 4),
    "capitals": JOBS.upper(),
    "quotes": "".join('"' + line.replace(",", '","') + '"\n' for line in JOBS.split()),
    "blank-rows": JOBS.replace("\n", "\n\n,,,,\n"),
    "title": "Jobs of March\n\n" + JOBS,
    "no-last-newline": JOBS.rstrip(),
    "header-again": JOBS.replace("\n2", "\nid,user,submit,cpus,runtime\n2"),
    "data-frame": ",id,submit,cpus,runtime\n0,1,0.0,4.0,100.0\n1,2,5.0,4.0,50.0\n",
    "start-and-end": "id,submit,cpus,start,end\n1,0,4,7,107\n2,5,4,900,950\n",
    "durations": JOBS.replace("100", "1m40s").replace("50", "0:00:50"),
    "unsorted": "id,submit,cpus,runtime\n2,5,4,50\n1,0,4,100\n",
}


@pytest.mark.parametrize("form", SAME_JOBS)
def test_every_form_gives_the_same_schedule(tmp_path, form):
    rows = schedule("--cpus", 4, "--strict", write(tmp_path, "jobs", SAME_JOBS[form]))
    assert [(row["id"], row["start"], row["end"]) for row in rows] == [
        ("1", "0", "100"),
        ("2", "100", "150"),
    ]


def test_several_files_and_standard_input_merge_by_submission(tmp_path):
    rows = schedule("--cpus", 4, write(tmp_path, "a.csv", JOBS), "-", input=swf_line(9, 2, 10, 4))
    assert dict(zip(column(rows, "id"), starts(rows))) == {"1": 0, "9": 100, "2": 110}


def test_columns_names_those_of_a_file_without_a_header(tmp_path):
    path = write(tmp_path, "jobs.csv", "0;4;100\n5;4;50\n")
    rows = schedule("--cpus", 4, "--columns", "submit,cpus,runtime", path)
    assert (column(rows, "id"), starts(rows)) == (["1", "2"], [0, 100])
    assert column(rows, "user") == ["unknown", "unknown"]


@pytest.mark.parametrize("content", [JOBS, TRACE], ids=["csv", "swf"])
def test_columns_leaves_alone_a_file_that_describes_itself(tmp_path, content):
    path = write(tmp_path, "jobs", content)
    assert starts(schedule("--cpus", 4, "--columns", "cpus,submit,runtime", path)) == [0, 100]


@pytest.mark.parametrize(
    "options, offset",
    [
        ((), "+00:00"),
        (("--set", "timezone=Asia/Tokyo"), "+09:00"),
        (("--set", "timezone=Asia/Tokyo", "--timezone", "Europe/Paris"), "+02:00"),
    ],
)
def test_local_dates_follow_the_option_then_the_policy_then_the_system(tmp_path, options, offset):
    path = write(tmp_path, "jobs.csv", "submit,cpus,runtime\n2026-07-01 12:00,1,1\n")
    assert starts(schedule("--cpus", 1, *options, path)) == [instant("2026-07-01T12:00" + offset)]


LONG_TRACE = ("; MaxProcs: 4\n" + "".join(swf_line(i, i, 1, 1) for i in range(3000))).encode()
PACKED = gzip.compress(LONG_TRACE)

UNREADABLE = {
    "gzip data is truncated": PACKED[: len(PACKED) // 2],
    "truncated (unexpected end": PACKED[:-1],
    "gzip data is damaged": PACKED[:-8] + bytes([PACKED[-8] ^ 1]) + PACKED[-7:],
    "zstd data is truncated": zstd(TRACE.encode())[:-3],
    "zstd data is damaged": zstd(TRACE.encode()) + b"trailing rubbish",
    "the file is empty": b"",
    "no job could be read": "submit,cpus,runtime\n",
    "LSF (lsb.acct) and Grid Engine": "Dear diary\n",
    "UTF-16 text is damaged": JOBS.encode("utf-16")[:-1],
    "missing: `runtime`, or `start` and `end`": "submit,cpus,start\n0,1,0\n",
    "`cpus` is there twice": "submit,cpus,runtime,CPUs\n0,1,1,2\n",
    "jobs:2: a quote opens here and is never closed": JOBS.replace("ada", '"ada'),
    "runs on into line 3": JOBS.replace("ada", '"ada').replace("bob", '"bob"'),
}


@pytest.mark.parametrize("words", UNREADABLE)
def test_an_unreadable_file_is_an_error_that_names_it(tmp_path, words):
    done = replay(tmp_path, UNREADABLE[words], status=1)
    assert str(tmp_path / "jobs") in done.stderr and words in done.stderr
    assert done.stdout == ""


MALFORMED = [
    (TRACE + "3 9 -1 20\n", "it has 4 fields"),
    (TRACE + swf_line(3, 9, "soon", 1), "field 4 (run time): `soon` is not a number"),
    (TRACE + swf_line(3, 9, "9" * 30, 1), "over 1,000 years"),
    (JOBS + "3,cy,9,1\n", "it has 4 fields, and there are 5 columns"),
    (JOBS + "3,c,y,9,1,1\n", "it has 6 fields"),
    (JOBS + "3,cy,9,two,1\n", "cpus: `two`"),
    (JOBS + "3,cy,9,-1,1\n", "cpus: `-1`"),
    (JOBS + "3,cy,9,,1\n", "`cpus` is empty"),
    (JOBS + "3,cy,,1,1\n", "`submit` is empty"),
    (JOBS + "3,cy,2026-02-30,1,1\n", "submit: `2026-02-30` is not a date"),
    (JOBS + "3,cy,9,1,1x\n", "runtime: `1x`"),
    (JOBS + "3,cy,9,1,1\0\n", "zero byte"),
    (JOBS.replace(",", ";") + "3;cy;9;1;3.600\n", "ambiguous"),
]


@pytest.mark.parametrize("content, cause", MALFORMED, ids=[cause for _, cause in MALFORMED])
def test_a_malformed_row_is_reported_and_counted(tmp_path, content, cause):
    done = replay(tmp_path, content)
    summary = json.loads(done.stdout)
    assert (summary["jobs"], summary["skipped"], summary["malformed"]) == (2, 1, 1)
    assert "jobs:4: " in done.stderr and cause in done.stderr


def test_strict_stops_at_a_malformed_row(tmp_path):
    done = replay(tmp_path, JOBS + "3,cy,9,two,1\n", "--strict", status=1)
    assert "jobs:4: " in done.stderr and done.stdout == ""


def test_a_flood_of_malformed_rows_is_counted_in_full_but_reported_in_part(tmp_path):
    done = replay(tmp_path, JOBS + "rubbish\n" * 500)
    assert json.loads(done.stdout)["malformed"] == 500
    assert len(done.stderr.splitlines()) == 21 and "480 more" in done.stderr


def test_a_misspelt_column_is_not_ignored_in_silence(tmp_path):
    done = replay(tmp_path, "submit,cpus,runtime,time_limt\n0,1,9,5\n")
    assert "`time_limt`; did you mean `time_limit`?" in done.stderr


def test_a_spreadsheets_day_numbers_are_not_taken_for_seconds_in_silence(tmp_path):
    assert "day number" in replay(tmp_path, "submit,cpus,runtime\n46083.41667,1,9\n").stderr


def test_swf_rules(tmp_path):
    trace = (
        "; MaxNodes: 2\n; MaxProcs: 4\n"
        + "1 0 -1 50 2 -1 -1 2 60 -1 1 1 1 -1 1 -1 -1 -1\n"
        + "2 100 -1 50 2 -1 -1 -1 -1 -1 1 1 1 -1 1 -1 -1 -1\n"
        + "3 200 -1 50 1 -1 -1 3 20 -1 5 7 1 -1 1 9 -1 -1\n"
        + swf_line(4, -1, 5, 1) + swf_line(5, 0, 0, 1)
        + swf_line(6, 0, 5, 5) + swf_line(7, 0, 5, -1)
    )
    path = write(tmp_path, "trace.swf", trace)
    fields = "start", "runtime", "time_limit", "cpus", "account", "state"
    assert [[row[field] for field in fields] for row in schedule(path)] == [
        ["0", "50", "60", "2", "1", "COMPLETED"],
        ["100", "50", "50", "2", "1", "COMPLETED"],
        ["200", "20", "20", "3", "7", "TIMEOUT"],
    ]
    summary = mete_json("simulate", path)
    assert (summary["skipped"], summary["malformed"], summary["refused"]) == (4, 0, 0)
