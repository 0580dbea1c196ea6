"""The socket, with clients that are slow, greedy or wrong."""

import contextlib
import json
import socket

import pytest

REQUESTS = (
    "submit quote cancel signal hold release requeue update show why files find wait queue history "
    "queue_rows shares nodes limits policy reload drain reserve unreserve reservations"
).split()
ARGUMENTS = (
    "submission job jobs options begin signal user page from origin text nodes reason reservation "
    "name"
).split()


def connect(scheduler):
    client = socket.socket(socket.AF_UNIX)
    client.connect(str(scheduler.state / "socket"))
    client.settimeout(60)
    return client


def line(request, **arguments):
    return json.dumps({"protocol": 1, "request": request, "arguments": arguments}).encode() + b"\n"


def exchange(scheduler, data):
    with connect(scheduler) as client, client.makefile("rb") as replies:
        with contextlib.suppress(BrokenPipeError, ConnectionResetError):
            client.sendall(data)
        return json.loads(replies.readline())


@pytest.mark.parametrize(
    "data, cause",
    [
        (b"\n", "JSON"),
        (b"\xff\x00{\n", "JSON"),
        (b"[" * 100000 + b"\n", "JSON"),
        (b'{"protocol": 2, "request": "queue"}\n', "protocol 1"),
        (line("dance"), "no request `dance`"),
        (b"x" * (17 << 20), "16 MiB"),
        (b"[" + b"{}," * 300000 + b"1]\n", "500000 values"),
    ],
    ids=["empty", "bytes", "deep", "version", "unknown", "oversized", "dense"],
)
def test_a_bad_request_gets_an_error(scheduler, data, cause):
    assert cause in exchange(scheduler, data)["error"]
    assert scheduler.json("queue") == []


def job(**fields):
    return {"script": "#!/bin/sh\n", "cpus": 1, "directory": "/", **fields}


def test_an_error_has_a_code_and_a_subject(scheduler):
    def facts(data):
        reply = exchange(scheduler, data)
        return reply["code"], reply["subject"], reply.get("reason")

    assert facts(b"{}\n") == ("bad_request", None, None)
    assert facts(b'{"protocol": 2, "request": "nodes"}\n') == ("wrong_protocol", None, None)
    assert facts(line("dance")) == ("unknown_request", "dance", None)
    assert facts(line("show", job="15_3")) == ("no_such_job", "15_3", None)
    assert facts(line("show", job="x")) == ("usage", None, None)
    assert facts(line("drain", nodes="far", drained=True)) == ("no_such_node", "far", None)
    assert facts(line("reload")) == ("failed", None, None)
    after = job(dependency="afterok:9")
    assert facts(line("submit", submission=after)) == ("no_such_job", "9", None)
    for request in "submit", "quote":
        for fields, subject, reason in [
            ({"partition": "moon,mars"}, "moon", "InvalidPartition"),
            ({"only_nodes": "far"}, "far", "BadConstraints"),
            ({"cpus": 10**6}, None, "BadConstraints"),
            ({"qos": "gold"}, None, "InvalidQOS"),
        ]:
            assert facts(line(request, submission=job(**fields))) == ("refused", subject, reason)


def test_arguments_of_the_wrong_type_harm_nothing(scheduler):
    job = scheduler.submit("--hold", "--wrap", "true")
    for request in REQUESTS:
        for value in (None, -(2**63), 2**63 - 1, "", "_[]", [None, 1, []], {"name": 3}):
            reply = exchange(scheduler, line(request, **dict.fromkeys(ARGUMENTS, value)))
            assert "result" in reply or reply["error"]
    assert list(scheduler.queue()) == [job]
    assert scheduler.json("nodes")[0]["state"] == "idle"


def test_a_submission_cannot_name_its_user(scheduler):
    submission = {"cpus": 1, "arguments": ["true"], "directory": "/", "user": "nobody"}
    assert "`user`" in exchange(scheduler, line("submit", submission=submission))["error"]


def test_stalled_clients_delay_nobody_and_are_cut_off(scheduler):
    with contextlib.ExitStack() as stack:
        stalled = [stack.enter_context(connect(scheduler)) for _ in range(700)]
        stalled[-1].sendall(b'{"protocol": 1, "req')
        assert scheduler.wait(scheduler.submit("--wrap", "exit 6")) == 6
        assert stalled[0].recv(1) == b""
        assert stalled[-1].recv(1) == b""


def test_clients_that_never_read_or_leave_early_delay_nobody(scheduler):
    array = scheduler.submit("--hold", "--array=1-1000", "--wrap", "true")
    with contextlib.ExitStack() as stack:
        for _ in range(5):
            stack.enter_context(connect(scheduler)).sendall(line("queue"))
        for request in (line("queue"), line("wait", job=str(array))):
            with connect(scheduler) as client:
                client.sendall(request)
        assert scheduler.wait(scheduler.submit("--wrap", "exit 6")) == 6
    scheduler.run("cancel", array)


def test_one_users_flood_does_not_come_before_another_user(scheduler, users):
    array = scheduler.submit("--hold", "--array=1-5000", "--wrap", "true")
    with contextlib.ExitStack() as stack:
        flood = [stack.enter_context(connect(scheduler)) for _ in range(400)]
        for client in flood:
            client.sendall(line("queue"))
        scheduler.submit("--wrap", "true", user=users[0])
        flood[-1].setblocking(False)
        with pytest.raises(BlockingIOError):
            flood[-1].recv(1)
        scheduler.kill()
    scheduler.restart().run("cancel", array)
