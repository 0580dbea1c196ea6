"""Runs that end while the scheduler is stopped."""

import calendar
import time

import pytest
from live import eventually

POLICY = """
timezone: UTC
nodes: [{names: box, cores: 4}]
partitions: {main: {payment: postpaid, rates: {cpu: 3600}}}
billing: {price: {currency: EUR, amount: 1, per: 10}}
accounts:
  lab: {users: "*"}
"""


def end_unseen(scheduler, job):
    """Lets a job end, and waits until its shepherd has recorded that and gone."""
    shepherd = eventually(lambda: (scheduler.work / f"shepherd{job}").read_text().strip())
    (scheduler.work / f"gate{job}").touch()
    eventually(lambda: has_gone(shepherd))


def has_gone(pid):
    try:
        with open(f"/proc/{pid}/stat") as stat:
            return stat.read().rsplit(")", 1)[1].split()[0] == "Z"
    except OSError:
        return True


def test_a_charge_is_in_the_month_in_which_its_run_ended(idle_scheduler, clock):
    year = time.gmtime().tm_year + 1
    february = calendar.timegm((year, 2, 1, 0, 0, 0))
    clock.jump(int(february - 600 - clock.now()))
    bank = idle_scheduler.start(POLICY)
    bank.run("bank", "deposit", "lab", 5000, "--from", february, "--until", february + 86400)
    line = ("echo $PPID > shepherd$SLURM_JOB_ID; "
            "until [ -e gate$SLURM_JOB_ID ]; do sleep .05; done")
    late, early = [bank.submit("-t", "1h", "--wrap", line) for _ in range(2)]
    eventually(lambda: len(list(bank.work.glob("shepherd*"))) == 2)
    bank.stop()
    for job in (early, late):
        time.sleep(1.1)
        end_unseen(bank, job)
    clock.let_pass(1200)
    bank.start(POLICY + "  new: {opening_balance: 3}\n")

    entries = bank.json("bank", "statement")["entries"][1:]
    assert [(each["kind"], each["time"]) for each in entries[:-1]] == [
        ("charge", bank.show(early)["end"]), ("charge", bank.show(late)["end"]),
        ("begin", february)]
    assert entries[-1]["kind"] == "opening"
    [january] = bank.json("bank", "statement", "--until", february, "--by", "user")["totals"]
    invoice = bank.json("invoice", "--month", f"{year}-01")
    assert invoice["charge"] == january["charged"] > 0
    assert invoice["money"] == pytest.approx(january["money_spent"])
    bank.run("bank", "audit")
