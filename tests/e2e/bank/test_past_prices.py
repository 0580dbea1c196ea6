"""History costs the money that it cost then."""

import time

import pytest
from live import eventually

POLICY = """
timezone: UTC
nodes: [{names: box, cores: 4}]
partitions:
  paid: {payment: postpaid, rates: {cpu: 3600}}
  unpaid: {rates: {cpu: 3600}}
"""


def priced(amount, currency="EUR"):
    return POLICY + f"billing: {{price: {{currency: {currency}, amount: {amount}, per: 10}}}}\n"


def reload(scheduler, policy):
    scheduler.policy.write_text(policy)
    scheduler.run("reload")


def charge_of_a_job(scheduler, partition="paid"):
    job = scheduler.submit("-p", partition, "--wrap", "sleep 1.1")
    assert scheduler.wait(job) == 0
    return scheduler.show(job)["charge"]


def invoice_line(*options):
    return ("invoice", "--month", time.strftime("%Y-%m", time.gmtime()), *options)


@pytest.mark.parametrize("partition", ["paid", "unpaid"])
def test_a_new_price_leaves_the_past_alone(idle_scheduler, partition):
    bank = idle_scheduler.start(priced(1))
    first = charge_of_a_job(bank, partition)
    before = bank.json(*invoice_line())
    assert before["money"] == pytest.approx(first / 10)
    reload(bank, priced(7))
    after = bank.json(*invoice_line())
    assert (after["money"], after["accounts"]) == (before["money"], before["accounts"])
    assert after["money_per_unit"] == pytest.approx(0.1)

    second = charge_of_a_job(bank, partition)
    money = pytest.approx((first + 7 * second) / 10)
    invoice, stats = bank.json(*invoice_line()), bank.json("stats")
    assert (invoice["money"], invoice["money_per_unit"]) == (money, None)
    assert [line["money"] for line in invoice["accounts"][0]["lines"]] == [money]
    assert (stats["money"], stats["by"]["user"][0]["money"]) == (money, money)
    assert "price of a service unit changed" in bank.run(*invoice_line("-o", "-")).stdout
    assert '"charge","money"' in bank.run("report", "-o", "-").stdout
    assert bank.json(*invoice_line("--price", "2EUR"))["money"] == 2 * (first + second)
    if partition == "paid":
        assert bank.json("bank", "statement", "--by", "user")["totals"][0]["money_spent"] == money


def test_a_charge_keeps_its_currency(idle_scheduler):
    bank = idle_scheduler.start(priced(1))
    charge = charge_of_a_job(bank)
    for policy in (POLICY, priced(500, "JPY")):
        reload(bank, policy)
        for figures in (bank.json(*invoice_line()), bank.show(1)):
            assert (figures["money"], figures["currency"]) == (pytest.approx(charge / 10), "EUR")
    charge_of_a_job(bank)
    assert bank.json(*invoice_line())["money"] is None
    assert "several currencies" in bank.run(*invoice_line()).stderr


def test_a_run_from_before_any_price_cost_no_money(idle_scheduler):
    bank = idle_scheduler.start(POLICY)
    charge_of_a_job(bank)
    reload(bank, priced(10))
    charge = charge_of_a_job(bank)
    invoice = bank.json(*invoice_line())
    assert (invoice["money"], invoice["unpriced_runs"]) == (charge, 1)
    assert "while there was no price" in bank.run(*invoice_line()).stdout
    reload(bank, POLICY)
    charge_of_a_job(bank)
    invoice = bank.json(*invoice_line())
    assert (invoice["money"], invoice["unpriced_runs"]) == (charge, 2)


@pytest.mark.parametrize("currency, kept", [("EUR", 0), ("EUR", 0.5), ("USD", 0)])
def test_each_run_is_refunded_at_its_own_price(idle_scheduler, currency, kept):
    bank = idle_scheduler.start(priced(1))
    job = bank.submit_gated("-p", "paid", then="sleep 1.1")
    eventually(lambda: bank.show(job)["runtime_s"])
    bank.run("requeue", job)
    eventually(lambda: bank.show(job)["run_count"] == 2)
    reload(bank, priced(20, currency))
    bank.open_gate()
    assert bank.wait(job) == 0
    first, second = [run["charge"] for run in bank.show(job)["runs"]]

    order = ["bank", "refund", job, first + second - kept, "--id", "key"]
    assert [bank.json(*order)["amount"] for _ in range(2)] == [first + second - kept] * 2
    assert f"of {first + second - kept:g} units" in bank.refusal("bank", "refund", job)
    refunds = bank.json("bank", "statement")["entries"][2:]
    assert [(each["money"], each["currency"]) for each in refunds] == [
        (2 * second, currency), (pytest.approx((first - kept) / 10), "EUR")]
    bank.run("bank", "audit")
