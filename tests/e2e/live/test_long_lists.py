"""Answers that take many pages, and filters that take an index."""

import json

import pytest
from live import FOUR_CORES

JOBS = 10_500
DAY_S = 86_400
BEGIN_S = 1_700_006_400  # 2023-11-15


def end_s(job):
    """Every thousandth job runs for days, so jobs end in another order than they came."""
    return BEGIN_S + 60 * job + (3 * DAY_S if job % 1000 == 0 else 30)


@pytest.fixture
def imported(scheduler):
    rows = [f"{i},u{i % 7},a{i % 3},n{i},{BEGIN_S + 60 * i},{BEGIN_S + 60 * i},{end_s(i)},1"
            for i in range(1, JOBS + 1)]
    path = scheduler.work / "jobs.csv"
    path.write_text("\n".join(["id,user,account,name,submit,start,end,cpus", *rows, ""]))
    scheduler.run("import-history", path)
    return scheduler


def test_filters_find_what_a_plain_search_would(imported):
    def listed(*options):
        lines = imported.run("history", *options).stdout.splitlines()[1:]
        return [int(line.split()[1][1:]) for line in lines]

    jobs = range(1, JOBS + 1)
    assert listed() == [*jobs]
    assert listed("--last", 3) == [*jobs[-3:]]
    assert listed("--user=u1,u3,u1", "-A", "a2", "--last", 900) == [
        i for i in jobs if i % 7 in (1, 3) and i % 3 == 2][-900:]
    assert listed("--name=n5000,n17") == [17, 5000]
    period = ["--from", "2023-11-19", "--until", "2023-11-20"]
    assert listed(*period) == [i for i in jobs if 4 <= (end_s(i) - BEGIN_S) / DAY_S < 5]

    (imported.work / "all.csv").write_text(imported.run("convert").stdout)
    ours, of_all = (imported.json("stats", "--cpus=4", *period, *file)
                    for file in ([], ["all.csv"]))
    assert ours["jobs"] == len(listed(*period))
    for part in ("jobs", "cpu_hours", "utilization", "timeline"):
        assert ours[part] == of_all[part], part


def test_a_long_statement_is_whole_in_every_format(idle_scheduler):
    accounts = ", ".join(f"a{i}: {{opening_balance: {i + 1}}}" for i in range(JOBS))
    scheduler = idle_scheduler.start(FOUR_CORES + f"accounts: {{{accounts}}}")
    text = scheduler.run("bank", "statement", "--json").stdout
    assert text == json.dumps(json.loads(text), indent=2) + "\n"
    assert [entry["units"] for entry in json.loads(text)["entries"]] == [*range(1, JOBS + 1)]
    for options in ([], ["--csv"]):
        assert len(scheduler.run("bank", "statement", *options).stdout.splitlines()) == JOBS + 1
    assert sorted(row["balance"] for row in scheduler.json("bank", "balance")) == [
        *range(1, JOBS + 1)]
    assert len({row["account"] for row in scheduler.json("shares", "--tree")}) >= JOBS


def test_the_stats_of_a_few_among_very_many_are_those_of_the_whole_history(imported):
    """Copies of the jobs, further back, pass the count that is read whole."""
    imported.stop()
    changes = {**{key: f"{key} + n * {JOBS}" for key in ("id", "submission_id", "job_id")},
               **{f"{key}_s": f"{key}_s - n * {60 * JOBS}"
                  for key in ("submit", "eligible", "start", "end")}}
    for table in "jobs", "runs":
        names = [row[1] for row in imported.sql(f"PRAGMA table_info({table})")]
        columns = [changes.get(name, name) for name in names]
        imported.sql(f"INSERT INTO {table} WITH RECURSIVE copies(n) AS (SELECT 1 UNION SELECT n + 1"
                     f" FROM copies WHERE n < 9) SELECT {', '.join(columns)} FROM copies, {table}")
    imported.restart()
    (imported.work / "all.csv").write_text(imported.run("convert").stdout)
    for selection in "--user=u1", "--account=a2":
        ours, of_all = (imported.json("stats", "--cpus=4", selection, *file)
                        for file in ([], ["all.csv"]))
        assert ours["jobs"] > 1000
        for part in ("jobs", "cpu_hours", "utilization", "timeline"):
            assert ours[part] == of_all[part], part
