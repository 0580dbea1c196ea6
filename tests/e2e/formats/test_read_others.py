"""PBS logs, SWF, and CSV as other sites and spreadsheets write it."""

import pytest
from converting import converted, pick
from harness import mete
from replaying import column, instant, swf_line, write

PBS = """\
03/02/2026 10:00:00;Q;1.srv;queue=all
03/02/2026 10:00:00;L;license;floating license hour:0
03/02/2026 10:00:01;S;1.srv;user=ada ctime=100 start=110 exec_host=n1/0-3+n2/0,2
03/02/2026 10:00:02;R;1.srv;user=ada ctime=100 start=110 end=115 exec_host=n1/0-3+n2/0,2
03/02/2026 10:00:03;E;1.srv;user=ada jobname=my job; 2 ctime=100 start=120 end=180 \
exec_host=n1/0+n1/1+n2/0+n2/1 Resource_List.nodes=2:ppn=2:gpus=1 Resource_List.mem=2gb \
Resource_List.walltime=00:01:00 Exit_status=-11
03/02/2026 10:00:04;E;2[1].srv;user=bo account="a b" ctime=100 start=120 end=152 exec_host=n1/0*36 \
Resource_List.select=1:ncpus=36:ngpus=4 Exit_status=2 resources_used.walltime=00:00:30
03/02/2026 10:00:04;E;2[].srv;user=bo ctime=100 start=120 end=152 Exit_status=1
03/02/2026 10:00:05;S;3.srv;user=cy ctime=100 start=130 exec_host=n1/0
"""


def test_pbs_log():
    rows = converted("--strict", "-", input=PBS)
    assert pick(rows, "id", "state", "runtime", "cpus", "gpus") == [
        ("1.srv", "REQUEUED", "5", "6", "0"),
        ("1.srv", "TIMEOUT", "60", "4", "2"),
        ("2[1].srv", "FAILED", "30", "36", "4"),
        ("3.srv", "RUNNING", "", "1", "0"),
    ]
    assert (rows[1]["name"], rows[1]["memory"], rows[2]["account"]) == ("my job; 2", "2048", "a b")


def test_swf_has_real_dates_and_both_widths():
    trace = "; UnixStartTime: 1000000000\n7 10 5 60 8 -1 -1 4 90 1024 0 3 2 9 1 6 -1 -1\n"
    names = "submit", "start", "cpus", "requested_cpus", "memory", "state", "tag", "partition"
    assert pick(converted("-", input=trace), *names) == [
        ("1000000010", "1000000015", "8", "4", "4", "FAILED", "9", "6")]


def test_rows_that_share_an_id_count_within_a_file_but_not_again_in_another(tmp_path):
    header, task = "job_id,submit,cpus,runtime\n", "7,2026-01-01,1,60\n"
    two, three = (write(tmp_path, f"{count}.csv", header + task * count) for count in (2, 3))
    assert len(converted(two, three, two)) == len(converted(three, two)) == 3
    trace = write(tmp_path, "trace.swf", swf_line(1, 0, 5, 1) * 2)
    assert len(converted(trace, trace)) == 2


def test_common_names_and_mapped_ones():
    text = "Job ID,Project,submit_time,wait_time,run_time,wall_time,Kerne\n1,p,100.0,5,60.0,90,4\n"
    rows = converted("--column", "cpus=kerne", "-", input=text)
    assert pick(rows, "account", "start", "end", "time_limit", "cpus") == [
        ("p", "105", "165", "90", "4")]
    assert "`cpus`" in mete("convert", "--column", "cpsu=Kerne", "-", input=text, status=2).stderr


@pytest.mark.parametrize("spelling", [
    "2026/03/22 22:30", "22.3.2026 22:30:00", "22/03/2026 22:30", "3/22/26 10:30 PM",
    "Mar 22, 2026 10:30:00 pm", "22-Mar-26 22:30", "Sun Mar 22 22:30:00 2026",
    "2026-03-22T23:30:00.250+01:00", "2026-03-22 22:30:00 UTC", "1.774.218.600",
])
def test_dates(spelling):
    rows = converted("--strict", "-", input=f"submit;cpus\n{spelling};1\n")
    assert column(rows, "submit") == [str(instant("2026-03-22T22:30+00:00"))]


def test_a_later_date_shows_the_order_of_an_earlier_one():
    rows = converted("-", input="submit,cpus\n01/02/2026,1\n13/02/2026,1\n")
    assert rows[0]["submit"] == str(instant("2026-02-01T00:00+00:00"))


@pytest.mark.parametrize("cell", ["3600,4", "3.600,0", "3 600", "3,600.0", "3.6E+03",
                                  "0 days 01:00:00"])
def test_numbers(cell):
    rows = converted("--strict", "-", input=f"cpus;runtime\n1;{cell}\n")
    assert column(rows, "runtime") == ["3600"]


@pytest.mark.parametrize("text, option, value, name, wanted", [
    ("submit,cpus\n01/02/1970,1\n", "--date-order", "mdy", "submit", "86400"),
    ("cpus;runtime\n1;3.600\n", "--decimal-mark", "comma", "runtime", "3600"),
    ("cpus,submit,walltime\n1,0,60\n", "--column", "runtime=walltime", "runtime", "60"),
])
def test_what_is_ambiguous_names_the_option_that_settles_it(text, option, value, name, wanted):
    assert option in mete("convert", "-", input=text, status=1).stderr
    assert column(converted(option, value, "-", input=text), name) == [wanted]


@pytest.mark.parametrize("row, cause", [
    ("Total,,4,", "a total"), (",,,(s)", "says nothing"), ("2,1.77249E+09,1,", "lost digits")])
def test_what_a_spreadsheet_adds_or_spoils_is_no_job(row, cause):
    text = f"id,submit,cpus,note\n1,0,4,\n{row}\n"
    assert cause in mete("convert", "--strict", "-", input=text, status=1).stderr


def test_utf16_longer_than_one_block(tmp_path):
    text = "name,cpus\n" + "\U0001f9ea,1\nx\U0001f9ea,1\n" * 9000
    rows = converted("--strict", write(tmp_path, "jobs", ("\ufeff" + text).encode("utf-16-be")))
    assert column(rows, "name") == ["\U0001f9ea", "x\U0001f9ea"] * 9000
