"""Every route to an account's units, tried by somebody who is no member."""

import re
import socket
import time
import urllib.request

import pytest

SECRET = re.compile(r"73,?519|23,?519|26,?481")  # the balance, what is available, what is missing
PARTITIONS = """
nodes: [{names: box, cores: 4}]
partitions:
  paid: {payment: prepaid, default: true}
  later: {payment: postpaid}
  gift: {payment: prepaid, charge_to: RICH}
  free: {}
"""


@pytest.mark.parametrize("accounts", ["", "accounts: {RICH: {users: [RICH]}, own: {users: [OUT]}}"])
def test_an_outsider_neither_sees_nor_spends(idle_scheduler, users, accounts):
    rich, outsider = users[:2]
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    policy = (PARTITIONS + accounts).replace("RICH", rich).replace("OUT", outsider)
    scheduler = idle_scheduler.start(policy, "--http", port)
    scheduler.run("bank", "deposit", rich, 73519)
    scheduler.await_state(scheduler.submit_gated("-t", "50000:00:00", user=rich), "RUNNING")
    waiting = scheduler.submit_gated("-t", "50000:00:00", user=rich)
    held = scheduler.submit("-H", "-p", "free", "-t", "1h", "--wrap", "true", user=outsider)
    too_dear = ["submit", "-p", "gift", "-t", "80000:00:00", "--wrap", "true"]

    def said(user, *command):
        done = scheduler.run(*command, user=user, status=None)
        return done.stdout + done.stderr

    for command in (["why", waiting], ["why", waiting, "--json"], too_dear, ["bank", "balance"],
                    ["bank", "balance", rich], ["bank", "statement"], ["bank", "statement", rich]):
        assert SECRET.search(said(rich, *command)), command
        assert not SECRET.search(said(outsider, *command)), command
    for command in (["show", waiting, "--json"], ["queue", "--json"], ["shares", "--json"],
                    ["status"], ["limits"], ["bank", "audit"],
                    ["bank", "statement", "--by=account"],
                    ["bank", "statement", rich, "--user", outsider], ["simulate", "--json"],
                    ["quote", "-p", "gift", "-t", "1h", "--json"],
                    ["update", held, "-p", "gift", "-t", "80000:00:00"],
                    ["bank", "transfer", rich, outsider, 99999]):
        assert not SECRET.search(said(outsider, *command)), command
    opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    for path in ("/", "/metrics"):
        page = opener.open(f"http://127.0.0.1:{port}{path}", timeout=60).read().decode()
        assert not SECRET.search(page) and rich not in page

    job = ["-A", rich, "-t", "1h"]
    for command in (["submit", *job, "--wrap", "true"], ["quote", *job],
                    ["submit", *job, "-p", "later", "--array=1-2", "--wrap", "true"],
                    ["update", held, *job, "-p", "paid"]):
        assert "is not a member" in scheduler.refusal(*command, user=outsider), command
    assert "denied" in scheduler.refusal("bank", "transfer", rich, outsider, 1, user=outsider)
    if not accounts:
        scheduler.run("update", held, "-A", rich, user=outsider)
        assert "is not a member" in scheduler.refusal("update", held, "-p", "paid", user=outsider)
    assert scheduler.json("bank", "balance", rich)["balance"] == 73519


def test_an_outsider_sees_no_charge(idle_scheduler, users):
    rich, outsider, member = users[:3]
    scheduler = idle_scheduler.start(f"""
nodes: [{{names: box, cores: 4}}]
accounts: {{lab: {{users: [{rich}, {member}]}}, own: {{users: [{outsider}]}}}}
billing: {{price: {{currency: EUR, amount: 1, per: 1}}}}
partitions: {{main: {{payment: postpaid}}}}
""")
    job, own = (scheduler.submit("-W", "--wrap", "sleep 1", user=who) for who in (rich, outsider))
    scheduler.stop()
    for units, whose in [(73519, job), (421, own)]:
        scheduler.sql("UPDATE runs SET charge = ?, money = ? WHERE job_id = ?",
                      units * 10**6, units, whose)
    ended_s = scheduler.restart().show(job)["end"]

    def said(user, *command):
        done = scheduler.run(*command, user=user)
        page = scheduler.work / f"{user}.html"
        return done.stdout + done.stderr + (page.read_text() if page in command else "")

    invoice = ["invoice", "--month", time.strftime("%Y-%m", time.gmtime(ended_s))]
    secret = re.compile(r"73,?(519|940)")  # its charge, and the sum of both
    for command in (["show", job], ["show", job, "--json"], ["history"], ["history", "--json"],
                    ["stats", "--json"], ["stats", "--csv"], ["stats", "--account=lab", "--json"],
                    invoice, [*invoice, "--json"], [*invoice, "--csv", "--lines"]):
        assert secret.search(said("root", *command)), command
        assert not secret.search(said(outsider, *command)), command
    assert secret.search(said(member, "stats", "--account", "lab", "--json"))
    assert secret.search(said(member, "history"))
    for command in (["report", "-o", scheduler.work / f"{outsider}.html"],
                    ["waits", "--policy=fair", "--json"], ["convert", "--to", "csv"]):
        assert not secret.search(said(outsider, *command)), command
    assert "charges are left out" in said(outsider, "stats")
    assert scheduler.json("stats", "--user", outsider, user=outsider)["charge"] == 421
    assert "421" in said(outsider, *invoice) and "only your own" in said(outsider, *invoice)
