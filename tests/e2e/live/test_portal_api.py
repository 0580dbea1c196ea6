"""Logging in, the portal's JSON API and its guards."""

import json
import os
import subprocess
import sys

import pytest
from live import ONE_CORE
from portal import Visitor, free_port, log_in

BANK = """
partitions: {main: {payment: prepaid, rates: {cpu: 3600}}}
accounts:
  lab: {users: [%s], opening_balance: 73519.25}
  other: {users: [%s], opening_balance: 9000}
"""


@pytest.fixture
def port(idle_scheduler):
    port = free_port()
    idle_scheduler.start(ONE_CORE, "--http", port)
    return port


def test_a_link_works_once_and_a_session_until_it_is_ended(idle_scheduler, port):
    stranger = Visitor(port)
    token = idle_scheduler.run("login").stdout.strip().partition("/portal#login=")[2]
    for visitor in (stranger, Visitor(port, Authorization=f"Bearer {token}"),
                    Visitor(port, X_Forwarded_User="root")):
        assert "mete login" in visitor.ask("jobs", 401)
    key = stranger.ask("session", token=token)["key"]
    for spent in (token, key, "", None):
        assert "mete login" in stranger.ask("session", 403, token=spent)
    ada, again = Visitor(port, Authorization=f"Bearer {key}"), log_in(idle_scheduler)
    assert ada.ask("whoami")["operator"]
    for name in ("submit", "stop", "login", "bank-deposit", "show,why", ""):
        ada.ask(name, 404)
    ada.ask("logout")
    ada.ask("whoami", 401)
    again.ask("whoami")
    idle_scheduler.stop()
    idle_scheduler.restart()
    again.ask("whoami", 401)
    assert key not in idle_scheduler.log() and token not in idle_scheduler.log()


def test_login_says_what_is_missing(scheduler):
    assert "--http" in scheduler.refusal("login")
    assert "Unix socket" in scheduler.refusal("start", "--http", 1, "--proxy-user=root", status=2)


def test_another_sites_request_changes_nothing(idle_scheduler, port):
    job = idle_scheduler.submit("--hold", "--wrap", "true")
    ada, body = log_in(idle_scheduler), json.dumps({"jobs": [str(job)]})
    for method, headers, status in [
            ("GET", {}, 405), ("OPTIONS", {}, 501), ("POST", {"Content_Type": "text/plain"}, 400),
            ("POST", {"Content_Type": "text/plain; application/json"}, 400),
            ("POST", {"Origin": "http://other.example"}, 403), ("POST", {"Origin": "null"}, 403),
            ("POST", {"Origin": f"http://127.0.0.1:{port + 1}"}, 403),
            ("POST", {"Sec_Fetch_Site": "same-site"}, 403),
            ("POST", {"Host": "other.example"}, 403)]:
        assert ada.send(method, "/api/cancel", body, **headers)[0] == status, headers
    assert [ada.send("POST", "/api/cancel", bad)[0] for bad in ("{", "[]")] == [400, 400]
    assert idle_scheduler.show(job)["state"] == "PENDING"
    assert ada.send("POST", "/api/cancel", body, Origin=f"http://127.0.0.1:{port}")[0] == 200
    assert idle_scheduler.show(job)["state"] == "CANCELLED"


def test_a_user_is_refused_what_the_commands_refuse(idle_scheduler, users):
    scheduler = idle_scheduler.start(ONE_CORE + BANK % tuple(users[:2]), "--http", free_port())
    ada, bob = (log_in(scheduler, user) for user in users[:2])
    done = str(scheduler.submit("-W", "-t5", "--wrap", "echo hello; sleep 1", user=users[0]))
    held = str(scheduler.submit("-H", "-t5", "--comment=private", "--wrap=true", user=users[0]))

    assert ada.ask("output", job=done)["text"] == "hello\n"
    assert "belongs to" in bob.ask("output", 403, job=done)
    assert ada.ask("show", job=held)["comment"] == "private"
    assert bob.ask("show", job=held) == scheduler.show(held, user=users[1])
    for change in ("cancel", "hold", "release"):
        assert [line["cause"] for line in bob.ask(change, jobs=[held])["problems"]] == ["denied"]
    assert scheduler.show(held)["held"]
    assert bob.ask("jobs", mine=True)["jobs"] == []

    charge = scheduler.show(done)["charge"]
    assert ada.ask("bank-spending", account="lab") == {
        "users": [{"user": users[0], "units": charge * 1e6, "runs": 1}]}
    for name in ("bank-balance", "bank-spending", "bank-statement"):
        assert "denied" in bob.ask(name, 403, account="lab")
    assert [funds["account"] for funds in bob.ask("bank-balance")["accounts"]] == ["other"]
    memory = ada.ask("efficiency", job=done)["memory"]
    assert memory["fraction"] == pytest.approx(scheduler.show(done)["peak_memory_mib"] / 8192)

    output = scheduler.show(done)["output"]
    (scheduler.work / "secret").write_text("root's own")
    (scheduler.work / "secret").chmod(0o600)
    os.remove(output)
    os.symlink(scheduler.work / "secret", output)
    os.lchown(output, scheduler.show(done)["uid"], -1)
    assert "Permission denied" in ada.ask("output", 409, job=done)
    assert "does not belong" in log_in(scheduler).ask("output", 409, job=done)


def test_long_output_and_many_jobs_are_cut_in_the_open(idle_scheduler, port):
    old = [f"{i},root,run{i},{1700000000 + i},{1700000000 + i},60,1" for i in range(1, 4001)]
    (idle_scheduler.work / "old.csv").write_text(
        "\n".join(["id,user,name,submit,start,runtime,cpus", *old, ""]))
    idle_scheduler.run("import-history", "old.csv")
    loud = idle_scheduler.submit("-W", "-Jloud", "--wrap", r"seq 20000; printf '\033\0\377'")
    array = idle_scheduler.submit("-H", "-a1-3", "-JRun", "--wrap", "true")
    ada = log_in(idle_scheduler)
    output = ada.ask("output", job=str(loud))
    assert "\n20000\n\\x1b" in output["text"] and output["skipped_bytes"] == 108897 - 65536

    def names(**terms):
        found = ada.ask("jobs", mine=True, **terms)
        return [job["name"] for job in found["jobs"]], found["has_more"]

    assert names(count=5) == (["Run", "Run", "Run", "loud", "run4000"], True)
    assert names(skip=4002) == (["run2", "run1"], False)
    assert names(search="RUN7", skip=109) == (["run70", "run7"], False)
    assert names(search=f"root  {array}_2") == (["Run"], False)
    assert names(search="run", state="PENDING") == (["Run"] * 3, False)


WHOAMI = """
import socket, sys
with socket.socket(socket.AF_UNIX) as way:
    way.connect(sys.argv[1])
    way.sendall(b"POST /api/whoami HTTP/1.0\\r\\nContent-Type: application/json\\r\\n"
                b"Content-Length: 0\\r\\n" + sys.argv[2].encode() + b"\\r\\n")
    print(way.makefile().read())
"""


def test_only_the_proxy_is_believed_about_who_visits(idle_scheduler, users):
    path = idle_scheduler.folder / "web.sock"
    proxy, ada, bob = users
    idle_scheduler.start(ONE_CORE, "--http", path, "--proxy-user", proxy).kill()
    idle_scheduler.restart()

    def answer(sender, *names):
        headers = "".join(f"X-Forwarded-User: {name}\r\n" for name in names)
        return subprocess.check_output([sys.executable, "-c", WHOAMI, path, headers], user=sender,
                                       cwd="/", text=True)

    assert f'"user":"{ada}","operator":false' in answer(proxy, ada)
    for sender, *names in [(bob, ada), (bob, bob), (proxy,), (proxy, "root", ada), (proxy, "x y")]:
        assert answer(sender, *names).startswith("HTTP/1.0 401"), (sender, names)
    assert Visitor(path).send("GET", "/", Host="portal.example")[0] == 200
    assert "web server" in idle_scheduler.refusal("login")
