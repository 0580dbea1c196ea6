"""What the studies share: finding traces, running mete, and printing a Markdown table."""

import argparse
import csv
import io
import json
import os
import subprocess
import sys
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parents[1]
EXAMPLES = ROOT / "examples"
METE = os.environ.get("METE_BIN", str(ROOT / "build/bin/mete"))

# Logs of the Parallel Workloads Archive, under the data folder.
TRACES = {
    "KTH": "swf/KTH-SP2-1996-2.1-cln.swf.gz",
    "CTC": "swf/CTC-SP2-1996-3.1-cln.swf.gz",
    "HPC2N": "swf/HPC2N-2002-2.2-cln.swf.gz",
    "BLUE": "swf/SDSC-BLUE-2000-4.2-cln.swf.gz",
    "CM5": "swf/LANL-CM5-1994-4.1-cln.swf.gz",
    "Curie": "swf/CEA-Curie-2011-2.1-cln.swf.gz",
}
ALL_TRACES = {
    **TRACES,
    "RICC": "swf/RICC-2010-2.swf.gz",
    "Thunder": "swf/LLNL-Thunder-2007-1.1-cln.swf.gz",
    "MetaCentrum": "swf/METACENTRUM-2009-2.swf.gz",
    "Theta": "swf/Theta-2023.cqsim.swf.gz",
    "Mira": "csv/alcf-mira.csv.gz",
    "NASA": "swf/NASA-iPSC-1993-3.1-cln.swf.gz",
}
# Curie's header counts its fat and hybrid nodes too; these are the thin ones.
POOL_CPUS = {"Curie": 80640, "RICC": 8192, "Thunder": 4008, "MetaCentrum": 806, "Theta": 4360,
             "Mira": 786432}


def data_file(relative: str) -> Path:
    """A file in the data folder, which is the study's one argument."""
    parser = argparse.ArgumentParser(description=sys.modules["__main__"].__doc__)
    parser.add_argument("data", nargs="?", type=Path, default=ROOT.parent / "shared/data",
                        help="the folder of traces (default: ../shared/data)")
    path: Path = parser.parse_args().data / relative
    if not path.exists():
        sys.exit(f"{parser.prog}: {path} is missing; name the folder that holds {relative}")
    return path


def trace(name: str) -> list[object]:
    """The arguments that replay one of ALL_TRACES on its own machine."""
    pool = ["--cpus", POOL_CPUS[name]] if name in POOL_CPUS else []
    return [*pool, data_file(ALL_TRACES[name])]


def mete(*arguments: object, stdin: str | None = None) -> str:
    """What mete prints. Its failure ends the study."""
    done = subprocess.run([METE, *map(str, arguments)], input=stdin, stdout=subprocess.PIPE,
                          text=True, env={**os.environ, "TZ": "UTC"})
    if done.returncode:
        sys.exit(done.returncode)
    return done.stdout


def mete_json(*arguments: object, stdin: str | None = None) -> Any:
    return json.loads(mete(*arguments, "--json", stdin=stdin))


def hours(seconds: float) -> str:
    return f"{seconds / 3600:,.1f}"


def print_table(headings: Sequence[str], rows: Iterable[Sequence[object]], labels: int = 1) -> None:
    """The first `labels` columns are text, and the rest figures. Rows show as they come."""
    print(f"| {' | '.join(headings)} |")
    print("|" + "---|" * labels + "--:|" * (len(headings) - labels))
    for row in rows:
        print(f"| {' | '.join(map(str, row))} |", flush=True)


def read_jobs(path: Path) -> list[dict[str, str]]:
    """The jobs that ran in any job file, as rows of the native CSV, in order of submission."""
    rows = csv.DictReader(io.StringIO(mete("convert", path, "--to", "csv")))
    ran = [row for row in rows if int(row["runtime"] or 0) > 0 and row["time_limit"]]
    return sorted(ran, key=lambda row: int(row["submit"]))


def jobs_text(jobs: Sequence[Mapping[str, object]]) -> str:
    """A job file, for standard input."""
    text = io.StringIO()
    writer = csv.DictWriter(text, list(dict.fromkeys(key for job in jobs for key in job)))
    writer.writeheader()
    writer.writerows(jobs)
    return text.getvalue()


def settings(*assignments: str) -> list[str]:
    return [f"--set={each}" for each in assignments]
