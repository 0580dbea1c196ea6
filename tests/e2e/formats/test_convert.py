"""`mete convert`."""

import pytest
from converting import converted, pick, seconds_of
from harness import ROOT, mete
from replaying import column, write

DUMP = ROOT / "tests/recorded/sacct/all-P-D.txt"
SECRETS = """\
id,name,user,groups,account,partition,qos,tag,reservation,features,licenses,dependency,submit,cpus,runtime
1.zhost,/zpath/run,zada,"zg,zh",zacct,zpart,zqos,ztag,zres,zfast&zbig,zlic@zhost:2,,0,1,5
2.zhost,zname,zada,zg,zacct,zpart,zqos,ztag,,,,afterok:1.zhost,1,1,5
"""


def test_csv_reads_back_as_it_was_written():
    text = mete("convert", DUMP).stdout
    assert mete("convert", "--strict", "-", input=text).stdout == text


def test_swf_keeps_times_and_sizes_and_reads_back_as_it_was_written(tmp_path):
    path = tmp_path / "out.swf"
    assert "GPUs" in mete("convert", DUMP, "-o", path).stderr
    kept = "submit", "start", "time_limit", "cpus", "requested_cpus"
    assert sorted(pick(converted(path), *kept)) == sorted(pick(converted(DUMP), *kept))
    assert seconds_of(converted(path)) == seconds_of(converted(DUMP))
    assert mete("convert", path, "--to", "swf").stdout == path.read_text()


@pytest.mark.parametrize("name", ["=1+1", "+a", "-a", "@a", "'=a"])
def test_formulas_stay_text(name):
    text = mete("convert", "-", input=f"JobID|JobName|NCPUS\n1|{name}|1\n").stdout
    assert column(converted("-", input=text), "name") == ["'" + name]
    assert f",'{name}," in text


@pytest.mark.parametrize("form", ["csv", "swf"])
def test_anonymize_leaves_no_name(form):
    assert "z" not in mete("convert", "--anonymize", "--to", form, "-", input=SECRETS).stdout


def test_anonymize_keeps_what_belongs_together():
    first, second = converted("--anonymize", "-", input=SECRETS)
    assert first["user"] == second["user"] and first["name"] != second["name"]
    assert second["dependency"] == "afterok:" + first["id"]


def test_no_file_is_lost(tmp_path):
    path = write(tmp_path, "jobs.csv", SECRETS)
    assert "is an input" in mete("convert", path, "-o", path, status=2).stderr
    mete("convert", "--strict", "-", "-o", path, input=SECRETS + "rubbish\n", status=1)
    assert path.read_text() == SECRETS and list(tmp_path.iterdir()) == [path]
    assert "cannot write" in mete("convert", path, "-o", tmp_path / "no/file", status=1).stderr
