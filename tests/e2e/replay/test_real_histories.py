"""Real sites' files, with totals worked out again by awk."""

import gzip
import subprocess

import pytest
from converting import converted, seconds_of
from harness import mete, shared_file
from replaying import rows_of

FUNCTIONS = """
function seconds(text,  p, n) {
    n = split(text, p, /[-:]/)
    return p[n] + 60 * p[n-1] + 3600 * p[n-2] + (n > 3 ? 86400 * p[1] : 0)
}
function value(key) {
    match($0, " " key "=[^ ]*")
    return substr($0, RSTART + length(key) + 2, RLENGTH - length(key) - 2)
}
function run(cpus, time) { runs++; total += cpus * time }
END { printf "%d %.0f", runs, total }
"""
PBS_TIME = 'seconds(value("resources_used.walltime"))'
PBS_PRO = ";", f'$2 ~ /[ER]/ {{ run(value("Resource_List.ncpus"), {PBS_TIME}) }}'
ALCF = ",", "NR > 1 { run($7, $11 > 0 && $11 < 1 ? 1 : int($11 + 0.5)) }"
SLURM2SQL = "NR > 1 && $1 !~ /\\./ { run($24, seconds($9)) }"
TOTALS = {
    "sacct/aws-cost-simulator.psv": ("|", "$2 !~ /\\./ { run($16, seconds($10)) }"),
    "sacct/sonar-2024.psv":
        ("|", '$1 !~ /\\./ { sub(/.*cpu=/, "", $30); run($30 + 0, $13) }'),
    "sacct/xdmod-gpu-gres.psv": ("|", "!seen[$1]++ { run($18, seconds($14)) }"),
    "sacct/xdmod-job-arrays.psv": ("|", "{ run($19, seconds($15)) }"),
    "sacct/xdmod-phillips.psv.gz": ("|", "{ run($19, seconds($15)) }"),
    "sacct/slurm2sql-pipe.psv": ("|", SLURM2SQL),
    "sacct/slurm2sql-multichar-delimiter.txt": (";[|];", SLURM2SQL),
    "sacct/sacct-21.08.8.json": (":", '/"elapsed"/ { time = $2 } /"CPUs"/ { run($2, time) }'),
    "sacct/sacct-23.11.5.json": (":", '/"elapsed"/ { time = $2 } /"CPUs"/ { run($2, time) }'),
    "csv/nrel-eagle-sample.csv": (",", "NR > 1 { run($8, $14) }"),
    "csv/alcf-mira.csv.gz": ALCF,
    "csv/alcf-thetagpu.csv.gz": ALCF,
    "pbs/pbspro-ncar-20180212.log": PBS_PRO,
    "pbs/pbspro-ncar-casper-2025.log": PBS_PRO,
    "pbs/torque-20130819.log":
        (";", f'$2 == "E" {{ run(split(value("exec_host"), hosts, "+"), {PBS_TIME}) }}'),
}
TRACES = ["CEA-Curie-2011-2.1-cln", "CTC-SP2-1996-3.1-cln", "HPC2N-2002-2.2-cln",
          "KTH-SP2-1996-2.1-cln", "LANL-CM5-1994-4.1-cln", "LLNL-Thunder-2007-1.1-cln",
          "METACENTRUM-2009-2", "RICC-2010-2", "SDSC-BLUE-2000-4.2-cln"]


def awk(separator, program, content):
    done = subprocess.run(["awk", "-F", separator, FUNCTIONS + program], input=content,
                          capture_output=True, check=True)
    return tuple(map(int, done.stdout.split()))


def content_of(path):
    return gzip.decompress(path.read_bytes()) if path.suffix == ".gz" else path.read_bytes()


@pytest.mark.parametrize("name", TOTALS)
def test_runs_and_cpu_seconds(name):
    path = shared_file("data/" + name)
    listed = rows_of(shared_file("data/sacct/COLUMNS.tsv").read_text(), delimiter="\t")
    options = [f"--columns={row['columns']}" for row in listed if row["file"] == path.name]
    rows = [row for row in converted("--strict", *options, path) if row["runtime"]]
    assert (len(rows), seconds_of(rows)) == awk(*TOTALS[name], content_of(path))


@pytest.mark.parametrize("name", ["NASA-iPSC-1993-3.1-cln", "Theta-2023.cqsim"]
                         + [pytest.param(name, marks=pytest.mark.slow) for name in TRACES])
def test_traces(name):
    path = shared_file(f"data/swf/{name}.swf.gz")
    text = mete("convert", "--strict", path).stdout
    program = "!/^ *;/ && NF >= 18 { run($5 > 0 ? $5 : ($8 > 0 ? $8 : 0), $4 > 0 ? int($4) : 0) }"
    totals = awk(",", "NR > 1 { run($16, $14) }", text.encode())
    assert totals == awk(" ", program, content_of(path))
