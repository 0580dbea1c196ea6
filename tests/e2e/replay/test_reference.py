"""Public traces against the checksums of an independent replay."""

import csv
import subprocess
import sys

import pytest
from harness import METE, ROOT, SHARED, mete_json, shared_file
from replaying import rows_of

TABLE = "replay/reference.tsv"
QUICK = {"KTH": ("easy", "easy-exact", "easy-sjbf"), "NASA": ("fcfs", "conservative")}


def is_quick(row):
    return row["policy"] in QUICK.get(row["trace"].split("-")[0], ())


def reference_rows():
    if not (SHARED / TABLE).exists():
        return [pytest.param(None, id="real-data")]
    return [
        pytest.param(
            row,
            id="{trace}-{processors}-{policy}".format(**row),
            marks=[] if is_quick(row) else [pytest.mark.slow],
        )
        for row in rows_of((SHARED / TABLE).read_text(), delimiter="\t")
    ]


@pytest.mark.parametrize("row", reference_rows())
def test_replay_matches_the_reference(row, tmp_path):
    shared_file(TABLE)
    trace = shared_file(f"data/swf/{row['trace']}.swf.gz")
    out = tmp_path / "schedule.csv"
    options = "--policy", row["policy"], "--cpus", row["processors"], "--schedule", out
    summary = mete_json("simulate", *options, trace, timeout=900)

    with out.open(newline="") as file:
        runs = csv.reader(file)
        start = next(runs).index("start")
        assert sum(int(run[start]) for run in runs) == int(row["sum_start"])
    out.unlink()
    assert summary["jobs"] == int(row["jobs"])
    assert summary["max_wait_s"] == int(row["max_wait"])
    assert summary["mean_wait_s"] == pytest.approx(float(row["mean_wait"]), abs=6e-4)
    assert summary["mean_bounded_slowdown"] == pytest.approx(float(row["mean_bsld"]), abs=6e-5)
    assert summary["utilization"] == pytest.approx(float(row["utilisation"]), abs=6e-5)


@pytest.mark.slow
def test_the_comparison_of_caps_in_the_manual_is_current_and_makes_its_point():
    trace = shared_file("data/swf/HPC2N-2002-2.2-cln.swf.gz")
    command = [sys.executable, ROOT / "bench/elastic-caps", "--mete", METE, trace]
    table = subprocess.run(command, capture_output=True, text=True, check=True).stdout
    assert table in (ROOT / "docs/replay.md").read_text()
    rows = [line.replace(",", "").split("|") for line in table.splitlines()[2:]]
    none, fixed, elastic = ({"all": int(row[3]), "new": int(row[4])} for row in rows)
    assert elastic["new"] < none["new"] and elastic["all"] < fixed["all"]
