"""The bank's commands against a live scheduler."""

import csv
import io
import sqlite3
import time
from contextlib import closing
from decimal import Decimal

import pytest
from live import eventually

# At 3,600 units a CPU-hour, a CPU-second costs one unit.
POLICY = """
timezone: UTC
nodes: [{names: box, cores: 4, memory: 8G}]
partitions:
  pre: {payment: prepaid, rates: {cpu: 3600}}
  post: {payment: postpaid, rates: {cpu: 3600}}
  free: {payment: postpaid, rates: {cpu: 3600}, charge_to: pool}
qos:
  negbal: {auto: {balance: negative}, boost: -1000}
billing:
  price: {currency: RM, amount: 1, per: 4}
  products: {node: {units: 500, valid_for: 10d, from: pool}}
accounts:
  lab: {users: "*", opening_balance: 1000}
  other: {users: "*"}
  pool: {opening_balance: 1200}
"""


@pytest.fixture
def bank(idle_scheduler):
    return idle_scheduler.start(POLICY)


def balance(scheduler, account="lab"):
    return scheduler.json("bank", "balance", account)


def entries(scheduler, *arguments):
    return scheduler.json("bank", "statement", *arguments)["entries"]


def paid_job(scheduler, *arguments):
    """Run a job for a second or more, and return its id and its charge."""
    job = scheduler.submit("-t", "5", *arguments, "--wrap", "sleep 1.1")
    assert scheduler.wait(job) == 0
    charge = scheduler.show(job)["charge"]
    assert charge >= 1
    return job, charge


def test_any_name_is_an_account_where_the_policy_has_none(scheduler):
    assert balance(scheduler, "x'; --")["balance"] == 0
    for amount in ("0.1", "0.2", "2417760000000.000001"):
        scheduler.run("bank", "deposit", "x'; --", amount)
    assert balance(scheduler, "x'; --")["exact"]["balance"] == "2417760000000.300001"
    assert "printable" in scheduler.run("bank", "deposit", "a\x1b[2J", 1, status=1).stderr


def test_bad_orders_are_refused_and_leave_the_ledger_unchanged(bank):
    bank.run("bank", "deposit", "lab", 5, "--id", "first")
    before = entries(bank)
    for order, cause in [
        ("deposit lab -5", "negative"),
        ("deposit lab -- -0.5", "negative"),
        ("deposit lab 0", "above zero"),
        ("deposit lab ten", "not an amount"),
        ("deposit lab nan", "not an amount"),
        ("deposit lab 1e3", "not an amount"),
        ("deposit lab 0.0000001", "six decimal"),
        ("deposit lab 99999999999999999999", "too large"),
        ("deposit lab 9223372036854", "too large"),
        ("deposit lap 5", "did you mean `lab`"),
        ("deposit lab 5 --until 2031-02-30", "--until"),
        ("deposit lab 5 --from 2091-01-01 --until 2090-01-01", "never be valid"),
        ("deposit lab 6 --id first", "another order"),
        ("transfer lab other 5 --id first", "another order"),
        ("transfer lab other 1006", "can give 1005"),
        ("transfer lab nowhere 1", "unknown account"),
        ("transfer nowhere lab 1", "unknown account"),
        ("transfer lab other -1", "negative"),
        ("purchase lab rack", "unknown product"),
        ("purchase lab node 0", "count"),
        ("purchase lab node 3", "pool can give 1200"),
        ("refund 99", "no charge"),
        ("balance nowhere", "unknown account"),
        ("statement nowhere", "unknown account"),
    ]:
        assert cause in bank.run("bank", *order.split(), status=1).stderr, order
    for order in ("", "deposit lab", "deposit lab 1 2", "depost", "statement --by day"):
        bank.run("bank", *order.split(), status=2)
    assert entries(bank) == before


def test_a_retry_changes_nothing_even_after_a_restart(bank):
    orders = ["deposit lab 2.5 --id a", "transfer lab other 1 --id b", "purchase lab node --id c"]
    first = [bank.json("bank", *order.split()) for order in orders]
    bank.kill()
    bank.restart()
    again = [bank.json("bank", *order.split()) for order in orders]
    assert [each["entry"] for each in again] == [each["entry"] for each in first]
    assert [each["repeated"] for each in first + again] == [False] * 3 + [True] * 3
    balances = {each["account"]: each["balance"] for each in bank.json("bank", "balance")}
    assert balances == {"lab": 1501.5, "other": 1, "pool": 700}


def test_credit_begins_and_lapses_with_nothing_else_happening(bank):
    now = int(time.time())
    bank.run("bank", "deposit", "other", 7, "--from", "2090-01-01")
    assert "lapsed" in bank.run("bank", "deposit", "other", 9, "--until", "2001-01-01").stderr
    assert balance(bank, "other")["balance"] == 0
    assert balance(bank, "other")["deposits"][0]["valid_from"] == 3786912000
    bank.run("bank", "deposit", "other", 3, "--from", now + 1, "--until", now + 2)
    eventually(lambda: [each["kind"] for each in entries(bank, "other")].count("lapse") == 2)
    assert balance(bank, "other")["balance"] == 0
    bank.run("bank", "audit")


def test_prepaid_jobs_are_refused_held_and_settled(bank):
    refused = bank.run("submit", "-t", "20", "--wrap", "true", status=1)
    assert "1000" in refused.stderr.replace(",", "")
    first = bank.submit_gated("-t", "10")
    second = bank.submit("-t", "8", "--wrap", "true")
    bank.await_state(first, "RUNNING")
    assert bank.show(second)["state"] == "PENDING"

    bank.kill()
    bank.restart()
    now = balance(bank)
    assert [now[key] for key in ("balance", "held", "available", "queued")] == [1000, 600, 400, 480]
    assert "600 held" in bank.run("bank", "transfer", "lab", "other", 401, status=1).stderr

    bank.run("bank", "deposit", "lab", 80)
    assert bank.wait(second) == 0
    bank.open_gate()
    assert bank.wait(first) == 0
    charged = bank.show(first)["charge"] + bank.show(second)["charge"]
    assert (balance(bank)["balance"], balance(bank)["held"]) == (1080 - charged, 0)
    assert bank.json("bank", "audit")["runs"] == 2


def test_a_whole_node_is_quoted_held_and_charged_whole(bank):
    request = ("--exclusive", "-c", "1", "-t", "4")
    assert bank.json("quote", *request)["charge"] == 960
    job = bank.submit_gated(*request, then="sleep 1")
    bank.await_state(job, "RUNNING")
    assert balance(bank)["held"] == 960
    bank.run("cancel", job)
    bank.wait(job)
    run = bank.show(job)
    assert run["charge"] == 4 * (run["end"] - run["start"])
    assert (balance(bank)["balance"], balance(bank)["held"]) == (1000 - run["charge"], 0)


def test_a_debt_is_punished_until_a_deposit(bank):
    _, charge = paid_job(bank, "-p", "post", "-A", "other")
    assert balance(bank, "other")["balance"] == -charge
    waiting = bank.submit("-p", "post", "-A", "other", "--begin", "2090-01-01", "--wrap", "true")
    assert bank.show(waiting)["qos"] == "negbal"
    bank.run("bank", "deposit", "other", charge)
    assert bank.show(waiting)["qos"] == "normal"


def test_a_job_is_refunded_once_to_whoever_paid(bank):
    job, charge = paid_job(bank, "-p", "free")
    assert (balance(bank, "pool")["balance"], balance(bank)["balance"]) == (1200 - charge, 1000)
    assert balance(bank, "pool")["runs_out"] > time.time()
    assert "cannot be refunded" in bank.run("bank", "refund", job, charge + 1, status=1).stderr
    bank.run("bank", "refund", job, "--id", "outage")
    before = entries(bank)
    bank.run("bank", "refund", job, "--id", "outage")
    assert "already" in bank.run("bank", "refund", job, status=1).stderr
    assert entries(bank) == before
    assert balance(bank, "pool")["balance"] == 1200
    bank.run("bank", "audit")


def test_statements_agree_in_every_form_and_keep_the_price_of_the_time(bank):
    job, charge = paid_job(bank)
    user = bank.show(job)["user"]
    cut = entries(bank)[-1]["time"] + 1
    eventually(lambda: time.time() >= cut)
    bank.policy.write_text(POLICY.replace("per: 4", "per: 1"))
    bank.run("reload")
    bank.run("bank", "transfer", "lab", "other", "0.25", "--note", '=cmd|"x", \x1b[2J')

    whole = bank.json("bank", "statement", "lab")
    lines = [(each["kind"], each["units"], each["money"]) for each in whole["entries"]]
    assert lines == [("opening", 1000, 250), ("charge", -charge, -charge / 4),
                     ("transfer", -0.25, -0.25)]
    assert [each["by"] for each in whole["entries"]] == ["mete", "mete", user]
    assert whole["closing_balance"] == balance(bank)["balance"]
    assert bank.json("bank", "statement", "lab", "--from", cut)["opening_balance"] == 1000 - charge
    assert bank.json("bank", "statement", "lab", "--until", cut)["closing_balance"] == 1000 - charge
    assert [each["job"] for each in entries(bank, "--user", user)] == [job]
    [totals] = bank.json("bank", "statement", "--by", "user")["totals"]
    assert (totals["user"], totals["charged"], totals["money_spent"]) == (user, charge, charge / 4)
    assert "No user's job" in bank.run("bank", "statement", "other", "--by", "user").stdout
    totals = bank.json("bank", "statement", "--by", "account")["totals"]
    assert [(each["account"], each["received"], each["sent"], each["net"]) for each in totals] == [
        ("lab", 1000, 0.25, 999.75 - charge), ("other", 0.25, 0, 0.25), ("pool", 1200, 0, 1200)]

    rows = list(csv.DictReader(io.StringIO(bank.run("bank", "statement", "lab", "--csv").stdout)))
    assert sum(Decimal(row["units"]) for row in rows) == Decimal(rows[-1]["balance"])
    assert rows[-1]["note"].startswith("'=cmd|\"x\", ")
    table = bank.run("bank", "statement", "lab").stdout
    assert "to other" in table and "\x1b" not in table


def tamper(scheduler, statement):
    """Change the database as someone would who puts the triggers back afterwards."""
    with closing(sqlite3.connect(scheduler.state / "mete.db")) as database:
        triggers = database.execute("SELECT name, sql FROM sqlite_master WHERE type = 'trigger'")
        triggers = triggers.fetchall()
        drops = "".join(f"DROP TRIGGER {name};" for name, _ in triggers)
        database.executescript(drops + statement + "".join(f";{sql}" for _, sql in triggers))


def test_the_tables_are_append_only(bank):
    with closing(sqlite3.connect(bank.state / "mete.db")) as database:
        for table in ("ledger_entries", "ledger_postings"):
            for statement in (f"UPDATE {table} SET amount = 1", f"DELETE FROM {table}",
                              f"REPLACE INTO {table} SELECT * FROM {table}"):
                with pytest.raises(sqlite3.IntegrityError, match="append-only"):
                    database.execute(statement)
                database.rollback()


def test_the_audit_finds_each_kind_of_damage(bank):
    job, _ = paid_job(bank)
    bank.run("bank", "refund", job)
    bank.stop()
    database = bank.state / "mete.db"
    sound = database.read_bytes()
    assert not bank.json("bank", "audit")["live"]
    for damage, finding in [
        ("UPDATE ledger_remainders SET amount = amount + 1", "as stored"),
        ("UPDATE ledger_remainders SET amount = -amount", "as stored"),
        ("UPDATE ledger_postings SET amount = 1 WHERE book = 'spent'", "its postings take"),
        ("UPDATE ledger_postings SET book = 'x' WHERE book = 'spent'", "unreadable"),
        ("DELETE FROM ledger_entries WHERE id = 1", "missing before entry 2"),
        ("DELETE FROM ledger_entries WHERE kind = 'charge'", "0 charges"),
        ("UPDATE ledger_entries SET kind = 'charge', run_number = 1 WHERE id = 4", "2 charges"),
        ("UPDATE ledger_entries SET amount = amount + 1 WHERE id = 4", "refunded more"),
        ("UPDATE runs SET charge = charge + 1", "but was charged"),
        ("UPDATE runs SET payer = 'pool'", "its payer"),
        ("DELETE FROM runs", "no finished run"),
    ]:
        tamper(bank, damage)
        assert finding in bank.run("bank", "audit", status=1).stdout, damage
        database.write_bytes(sound)


def test_the_audit_compares_with_the_running_scheduler(bank):
    tamper(bank, "UPDATE ledger_entries SET amount = 2 * amount;"
                 "UPDATE ledger_postings SET amount = 2 * amount;"
                 "UPDATE ledger_remainders SET amount = 2 * amount")
    assert "but 1000 in the scheduler" in bank.run("bank", "audit", status=1).stdout


def test_a_long_statement_is_whole(bank):
    tamper(bank, """
        WITH RECURSIVE n(i) AS (SELECT 3 UNION SELECT i + 1 FROM n WHERE i < 2502)
        INSERT INTO ledger_entries (id, time_s, kind, amount, job_id, run_number)
        SELECT i, (SELECT max(time_s) FROM ledger_entries), 'idle', 0, 0, 0 FROM n;
        INSERT INTO ledger_postings SELECT id, 0, 'lab', 'spent', 0, 0, 0
        FROM ledger_entries WHERE id > 2""")
    assert [each["entry"] for each in entries(bank, "lab")] == [1, *range(3, 2503)]


def test_who_may_do_what(idle_scheduler, users):
    coordinator, member, operator = users
    bank = idle_scheduler.start(f"""
        nodes: [{{names: box, cores: 4}}]
        partitions: {{main: {{payment: postpaid, charge_to: pool}}}}
        operators: {{users: [{operator}]}}
        billing:
          products:
            node: {{units: 5, from: pool}}
            slice: {{units: 5, from: science}}
            gift: {{units: 5}}
        accounts:
          pool: {{opening_balance: 100}}
          science: {{coordinators: [{coordinator}], opening_balance: 100}}
          physics: {{parent: science, users: [{member}], opening_balance: 100}}
    """)
    job = bank.submit("--wrap", "sleep 1.1", user=member)
    assert bank.wait(job) == 0
    before = entries(bank)
    for user, orders in {
        member: ["transfer physics science 1", "purchase physics slice", "balance science"],
        coordinator: ["deposit physics 1", f"refund {job}", "transfer pool physics 1", "audit",
                      "transfer physics pool 1", "purchase physics node", "purchase physics gift",
                      "balance pool", "statement pool"],
    }.items():
        for order in orders:
            refusal = bank.run("bank", *order.split(), user=user, env={"USER": "root"}, status=1)
            assert "permission denied" in refusal.stderr, order
    assert entries(bank) == before

    bank.run("bank", "transfer", "physics", "science", 1, user=coordinator)
    bank.run("bank", "purchase", "physics", "slice", user=coordinator)
    bank.run("bank", "deposit", "physics", 1, user=operator)
    bank.run("bank", "refund", job, user=operator)
    assert bank.json("bank", "audit", user=operator) == bank.json("bank", "audit")
    seen = bank.json("bank", "statement", user=member)["entries"]
    assert [(each["account"], each["by"]) for each in seen] == [
        ("physics", "mete"), ("pool", "mete"), ("physics", coordinator), ("physics", coordinator),
        ("physics", operator), ("pool", operator)]
    assert [each["account"] for each in bank.json("bank", "balance", user=member)] == ["physics"]
