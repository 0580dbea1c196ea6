"""The page of `mete compare`."""

import re

import pytest
from harness import mete, mete_json
from replaying import busy_history
from reporting import Page, assert_shows


def compared(folder, jobs, *options):
    figures = mete_json("compare", "-", *options, "-o", folder / "out.html", input=jobs)
    return figures, Page((folder / "out.html").read_text())


def blocked_days(days):
    """Each day a brief job stands behind a wide one, unless it may pass."""
    return "user,submit,cpus,runtime,time_limit\n" + "".join(
        f"{user},{86400 * day + after},{cpus},{runtime},{runtime}\n" for day in range(days)
        for user, after, cpus, runtime in [("a", 0, 3, 3600 + day), ("b", 100, 4, 60),
                                           ("c", 200, 1, 60)])


@pytest.mark.parametrize("order, verdict", [(["fcfs", "easy"], "easy is better"),
                                            (["easy", "fcfs"], "fcfs is worse")])
def test_it_begins_with_its_verdict_and_how_far_that_holds(tmp_path, order, verdict):
    figures, page = compared(tmp_path, blocked_days(20), "--cpus=4",
                             *(f"--policy={name}" for name in order))
    assert f"from standard input · times in UTC {verdict}: jobs wait" in page.text
    before, after = figures["policies"]
    change = after["change"]["mean_wait_s"]
    parts = sorted(abs(change[key]) / before["mean_wait_s"]
                   for key in ("difference", "low", "high"))
    shown = re.search(r"That is (\S+) \w+, and very likely between (\S+) and (\S+)\. ",
                      page.text)
    for text, part in zip(shown.group(2, 1, 3), parts):
        assert_shows(text, part)
    assert "nothing shows how true to life" in page.text and "At least" not in page.text


@pytest.mark.parametrize("period", [[], ["--from=1970-01-03", "--until=1970-01-09"]])
def test_its_tables_agree_with_the_json(tmp_path, period):
    figures, page = compared(tmp_path, busy_history(), "--policy=fcfs", "--policy=easy",
                             "--cpus=16", *period)
    for cells, policy in zip(page.tables[0].rows[-2:], figures["policies"]):
        for key, text in zip(page.tables[0].keys, cells):
            assert_shows(text, policy[key])
    [users] = [table for table in page.tables if table.section == "user"]
    shown = {cells[0]: dict(zip(users.keys, cells)) for cells in users.rows}
    for user in figures["by"]["user"]:
        for key, policy in zip(("before_s", "after_s"), user["policies"]):
            assert_shows(shown[user["name"]][key], policy["mean_wait_s"])
    assert ("submitted from 1970-01-03 00:00 and before 1970-01-09" in page.text) == bool(period)


def test_no_user_is_left_out_in_silence():
    jobs = "user,submit,cpus,runtime\n" + "".join(f"u{i},{i},1,1\n" for i in range(3100))
    page = Page(mete("compare", "-", "--policy=fcfs", "--policy=easy", "--cpus=1", "--repeats=0",
                     "-o", "-", input=jobs).stdout)
    assert "the first 5 and the last 5 of 3,100" in page.text
    assert "leaves out the 100 in the middle" in page.text
