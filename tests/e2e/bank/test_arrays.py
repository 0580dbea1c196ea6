"""What arrays cost, and how the bank names and refunds their tasks."""

import pytest
from live import eventually

POLICY = """
nodes: [{names: box, cores: 256}]
partitions: {main: {payment: prepaid, rates: {cpu: 3600}}}
billing: {price: {currency: EUR, amount: 1, per: 10}}
accounts: {lab: {users: "*", opening_balance: 100000}}
"""


@pytest.fixture
def bank(idle_scheduler):
    return idle_scheduler.start(POLICY)


def run_array(bank, tasks):
    array = bank.submit("-t1", "-a", tasks, "--wrap", "sleep 1.1")
    assert bank.wait(array) == 0
    return array


def balance(bank):
    return bank.json("bank", "balance", "lab")["balance"]


def refunded(bank, *order):
    receipts = bank.json("bank", "refund", *order)["refunds"]
    return [(each["job_label"], each["repeated"]) for each in receipts]


def test_a_quote_has_the_cost_of_a_task_and_of_all(bank):
    for place in ([], ["--policy", bank.policy]):
        quote = bank.json("quote", "-t1", "-a1-1000", *place)
        assert (quote["charge"], quote["money"]) == (60, 6)
        assert quote["array"] == {"tasks": 1000, "charge": 60000, "money": 6000}
    text = bank.run("quote", "-t1", "-a1-1000").stdout
    assert "all 1,000 tasks: 60,000 units (EUR 6,000)" in text and "whole cost" not in text
    assert bank.json("quote", "-t1")["array"] is None


def test_a_statement_names_tasks_as_history_does(bank):
    run_array(bank, "4,9")
    lines = bank.json("bank", "statement")["entries"][1:]
    assert sorted((each["job"], each["job_label"]) for each in lines) == [(2, "1_4"), (3, "1_9")]
    assert " 1_9 " in bank.run("bank", "statement").stdout
    assert bank.run("bank", "statement", "--csv").stdout.startswith("entry,time,account,kind,job,")


def test_an_array_is_refunded_task_by_task(bank):
    run_array(bank, "0-4")
    bank.run("bank", "refund", "1_1")
    assert "job 1_1 has had its refund" in bank.refusal("bank", "refund", "1_1")
    assert "no job 1_7" in bank.refusal("bank", "refund", "1_7")
    assert "name one task" in bank.refusal("bank", "refund", 1, 2)
    assert "for job 1_2" in bank.run("bank", "refund", "1_[1-2]").stdout
    assert refunded(bank, 1) == [("1_0", False), ("1_3", False), ("1_4", False)]
    assert balance(bank) == 100000
    assert "charge left" in bank.refusal("bank", "refund", 1)
    bank.run("bank", "audit")


def test_a_retry_refunds_no_task_that_has_ended_since(bank):
    array = bank.submit("-H", "-t1", "-a", "1-3", "--wrap", "sleep 1.1")
    bank.run("release", "1_1", "1_3")
    eventually(lambda: len(bank.queue()) == 1)
    assert refunded(bank, array, "--id", "key") == [("1_1", False), ("1_3", False)]
    bank.run("release", "1_2")
    bank.wait(array)
    assert refunded(bank, array, "--id", "key") == [("1_1", True), ("1_3", True)]
    assert balance(bank) == 100000 - bank.show("1_2")["charge"]
    assert "another order" in bank.refusal("bank", "refund", "1_2", "--id", "key")


def test_an_array_of_several_pages_is_refunded_whole(bank):
    array = run_array(bank, "1-205")
    labels = [f"1_{index}" for index in range(1, 206)]
    for is_repeat in (False, True):
        assert refunded(bank, array, "--id", "key") == [(label, is_repeat) for label in labels]
        assert balance(bank) == 100000
