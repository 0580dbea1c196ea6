"""`mete invoice`, and what a run is billed."""

import csv
import io
from decimal import ROUND_HALF_UP, Decimal

import pytest
from harness import mete, mete_json
from reporting import PARENTS, Page, assert_table_shows, site_jobs, write_site

HEADER = "JobID|User|Account|Start|End|Elapsed|State|AllocTRES|NodeList\n"
LONG_JOB = HEADER + ("1|ada|lab|2026-02-27T13:00:00|2026-03-01T13:00:00|2-00:00:00|COMPLETED|"
                     "billing=4,cpu=4|n1\n")
UNLIKE_NODES = """nodes:
- {names: "s[1-2]", cores: 32, memory: 128G, cost: 32}
- {names: l1, cores: 128, memory: 512G, cost: 256}
partitions: {main: {%s}}
billing: {combine: max}
"""


def sheet(*arguments, **options):
    return list(csv.DictReader(io.StringIO(mete("invoice", "--csv", *arguments, **options).stdout)))


def charge(month, text, *options):
    return mete_json("invoice", "--month", month, "-", *options, input=text)["charge"]


@pytest.mark.parametrize("partition, held, nodes, billing", [
    ("whole_nodes: true", "cpu=32,mem=8G,node=1", "s1", 32),
    ("whole_nodes: true", "cpu=32,mem=8G,node=1", "", 32),
    ("whole_nodes: true", "cpu=32,mem=8G,node=1", "retired7", 32),
    ("whole_nodes: true", "cpu=160,mem=8G,node=2", "s1,l1", 160),
    ("whole_nodes: true, rates: {cpu: 1, memory: 1}", "cpu=32,mem=64G,node=1", "s1", 64),
    ("rates: from_cost", "cpu=8,mem=1G,node=1", "s2", 8),
    ("rates: from_cost", "cpu=8,mem=1G,node=1", "l1", 16),
    # Only a request, which a whole node would have rounded up.
    ("whole_nodes: true", "cpu=5,mem=1G,node=1", "", 128),
])
def test_a_run_is_billed_for_what_it_held(tmp_path, partition, held, nodes, billing):
    (tmp_path / "p.yaml").write_text(UNLIKE_NODES % partition)
    dump = HEADER + f"1|ada|lab|2026-02-02T08:00:00||10:00:00|COMPLETED|{held}|{nodes}\n"
    assert charge("2026-02", dump, "--policy", tmp_path / "p.yaml") == 10 * billing


def test_without_a_policy_the_recorded_billing_counts_or_else_the_cpus():
    row = "{}|ada|lab|2026-02-02T08:00:00||01:00:00|{}|{}cpu=2|n1\n".format
    billed = HEADER + row(1, "FAILED", "billing=7,") + row(2, "NODE_FAIL", "billing=7,")
    assert charge("2026-02", billed) == mete_json("stats", "-", input=billed)["charge"] == 7
    assert charge("2026-02", HEADER + row(1, "COMPLETED", "")) == 2
    done = mete("invoice", "--month=2026-02", "--csv", "-", input=billed + row(3, "FAILED", ""))
    assert "taken to be free: 1" in done.stderr


def test_a_job_that_spans_months_is_split():
    assert [charge(f"2026-0{month}", LONG_JOB) for month in (1, 2, 3)] == [0, 140, 52]
    months = mete_json("stats", "-", input=LONG_JOB)["by"]["month"]
    assert [(row["charge"], row["jobs"]) for row in months] == [(140, 0), (52, 1)]
    so_far = HEADER + "1|ada|lab|2026-02-27T13:00:00|Unknown|{}|RUNNING|billing=4,cpu=4|n1\n"
    assert charge("2026-02", so_far.format("1-11:00:00")) == 140
    assert "provisional" in mete("invoice", "--month=2026-02", "-",
                                 input=so_far.format("10:00:00")).stdout


def test_a_month_is_by_the_local_clock():
    job = "start,end,cpus\n2026-02-28T12:00:00Z,2026-04-01T12:00:00Z,1\n"
    assert charge("2026-03", job, "--timezone=Europe/Oslo") == 31 * 24 - 1


@pytest.mark.parametrize("price, money", [
    ("0.02EUR", "2.80"), ("EUR 0.01925", "2.70"), ("0.0333 JPY", "5"), ("0.00333KWD", "0.466")])
def test_money_is_rounded_to_the_currencys_unit(price, money):
    [row] = sheet("--month=2026-02", "--price", price, "-", input=LONG_JOB)
    assert row["money"] == money
    text = mete("stats", "-", "--price", price, "--by=month", "--csv", input=LONG_JOB).stdout
    assert next(csv.DictReader(io.StringIO(text)))["money"] == money


def test_everything_adds_up(tmp_path):
    site = write_site(tmp_path, site_jobs(300))
    units = dict.fromkeys(PARENTS, 0)
    for month in range(1, 6):
        rows = sheet(f"--month=2026-{month}", *site)
        lines = sheet(f"--month=2026-{month}", "--lines", *site)
        for row in rows:
            name, own = row["account"], Decimal(row["own_money"])
            exact = Decimal(row["own_charge"]) * Decimal("0.014")
            assert own == exact.quantize(Decimal("0.01"), ROUND_HALF_UP)
            assert own == sum(Decimal(line["money"]) for line in lines if line["account"] == name)
            assert Decimal(row["money"]) == own + sum(
                Decimal(part["money"]) for part in rows if part["parent"] == name)
            units[name] += Decimal(row["charge"])
    assert {name: float(total) for name, total in units.items()} == {
        row["name"]: row["charge"] for row in mete_json("stats", *site)["by"]["account"]}


@pytest.mark.parametrize("only", [[], ["--account=physics"], ["--partition=gpu"]])
def test_the_page_agrees_with_the_json(tmp_path, only):
    site = write_site(tmp_path, site_jobs(300))
    invoice = mete_json("invoice", "--month=2026-02", *site, *only, "-o", tmp_path / "out.html")
    page = Page((tmp_path / "out.html").read_text())
    accounts, tables = invoice["accounts"], iter(page.tables)
    assert_table_shows(next(tables), [row for row in accounts if not row["parent"]], ["account"])
    for account in accounts:
        if parts := [row for row in accounts if row["parent"] == account["account"]]:
            assert_table_shows(next(tables), parts, ["account"])
        assert_table_shows(next(tables), account["lines"], ["user", "partition"])
    assert f"cost {invoice['money']:,.2f} EUR in 2026-02" in page.text and "jobs.csv" in page.text


def test_a_file_named_csv_gets_csv_in_which_formulas_stay_text(tmp_path):
    mete("invoice", "--month=1970-01", "-", "-o", tmp_path / "out.csv",
         input="user,start,runtime,cpus\n=1+1,0,3600,2\n")
    [row] = csv.DictReader((tmp_path / "out.csv").open())
    assert (row["account"], row["charge"], row["money"]) == ("'=1+1", "2", "")


def test_the_schedulers_own_charges(scheduler):
    scheduler.wait(scheduler.submit("--wrap", "sleep 1.1"))
    months = [row["name"] for row in scheduler.json("stats")["by"]["month"]]
    assert sum(scheduler.json("invoice", "--month", month)["charge"] for month in months) == (
        pytest.approx(scheduler.json("history")[0]["charge"]))


@pytest.mark.parametrize("options, named", [
    ([], "--month"), (["--month=2026-13"], "--month"), (["--month=2026-02", "--by=user"], "--by"),
    *((["--month=2026-02", "--price", price], "--price") for price in ("2", "-1EUR", "0,02EUR"))])
def test_wrong_usage_names_the_option(options, named):
    assert named in mete("invoice", "-", *options, status=2, input=LONG_JOB).stderr
