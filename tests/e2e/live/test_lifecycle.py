"""Starting and stopping the scheduler, and its state directory."""

import os
import socket
import sqlite3
import subprocess

import pytest
from harness import METE, ROOT
from live import FOUR_CORES, eventually


def node_names(scheduler):
    return [node["name"] for node in scheduler.json("nodes")]


def test_a_first_job_with_no_policy(idle_scheduler):
    scheduler = idle_scheduler.start(None)
    (node,) = scheduler.json("nodes")
    assert node["cpus"] >= 1 and node["memory_mib"] > 0 and node["state"] == "idle"
    job = scheduler.submit("--", "sh", "-c", "echo hi; exit 3")
    assert scheduler.wait(job) == 3
    assert scheduler.run("logs", job).stdout == "hi\n"
    shown = scheduler.show(job)
    assert (shown["id"], shown["state"], shown["exit_code"]) == (job, "FAILED", 3)
    assert shown["submit"] <= shown["start"] <= shown["end"]
    assert {"reason", "billing", "charge"} <= shown.keys()


@pytest.mark.parametrize("command", [["queue"], ["wait", 1], ["stop"], ["logs", "-f", 1]])
def test_commands_say_that_no_scheduler_runs(idle_scheduler, command):
    assert "`mete start`" in idle_scheduler.refusal(*command)


def test_a_second_scheduler_is_refused(scheduler):
    for command in ("start", "serve"):
        assert f"already running in {scheduler.state}" in scheduler.refusal(command)
    assert scheduler.json("queue") == []


def test_the_queue_survives_a_stop_and_jobs_run_on(scheduler):
    running = scheduler.submit_gated("-c", 4, then="exit 7")
    waiting = scheduler.submit("--wrap", "true")
    held = scheduler.submit("--hold", "--wrap", "true")
    before = scheduler.queue()
    scheduler.stop()
    assert scheduler.pid() is None
    after = scheduler.restart().queue()
    for key in ("state", "reason", "submit", "start", "eligible"):
        assert [job[key] for job in after.values()] == [job[key] for job in before.values()]
    scheduler.open_gate()
    assert (scheduler.wait(running), scheduler.wait(waiting)) == (7, 0)
    assert scheduler.submit("--wrap", "true") == held + 1


def test_sigterm_ends_serve_and_leaves_jobs_running(idle_scheduler):
    scheduler = idle_scheduler
    with scheduler.spawn("serve", stderr=subprocess.PIPE) as server:
        eventually(lambda: scheduler.run("queue", status=None).returncode == 0)
        job = scheduler.submit_gated()
        server.terminate()
        assert "stopped" in server.communicate(timeout=60)[1]
        assert server.returncode == 0
    assert scheduler.restart().show(job)["state"] == "RUNNING"


def test_wait_and_following_ride_out_a_restart(scheduler):
    line = f"echo one; until [ -e {scheduler.work}/gate ]; do sleep 0.05; done; echo two; exit 4"
    job = scheduler.submit("--wrap", line)
    with scheduler.spawn("wait", job) as waiter, scheduler.spawn("logs", "-f", job) as follower:
        assert follower.stdout.readline() == "one\n"
        scheduler.kill()
        scheduler.open_gate()
        assert follower.stdout.readline() == "two\n"
        scheduler.restart()
        assert (waiter.wait(60), follower.wait(60)) == (4, 0)


def test_a_start_reads_the_last_policy_file_again(scheduler):
    scheduler.stop()
    scheduler.policy.write_text(FOUR_CORES.replace("box", "edited"))
    assert node_names(scheduler.restart()) == ["edited"]
    for spoil in (lambda: scheduler.policy.write_text("nodse: []"), scheduler.policy.unlink):
        scheduler.stop()
        spoil()
        assert "as it was last read" in scheduler.run("start").stderr
        assert node_names(scheduler) == ["edited"]


def test_a_bad_policy_stops_a_start_and_is_not_remembered(scheduler):
    scheduler.stop()
    (scheduler.work / "bad.yaml").write_text("extends: fair\nnodse: []\n")
    assert "bad.yaml:2" in scheduler.refusal("start", "--policy", "bad.yaml")
    assert scheduler.pid() is None
    assert node_names(scheduler.restart()) == ["box"]


@pytest.mark.parametrize("option", ["--backend=lsf", "--mode=control", "--lease=1m"])
def test_options_for_another_back_end_are_refused(idle_scheduler, option):
    assert option.split("=")[0] in idle_scheduler.refusal("start", option, status=2)
    assert not idle_scheduler.state.exists()


def test_a_state_path_longer_than_a_socket_address(idle_scheduler):
    idle_scheduler.state = idle_scheduler.work / ("long" * 40) / "state"
    scheduler = idle_scheduler.start()
    assert scheduler.wait(scheduler.submit("--wrap", "exit 2")) == 2


def test_the_option_outranks_the_variable_which_outranks_the_users_own(scheduler):
    assert scheduler.json("queue", "--state", "state", env={"METE_STATE": "/nowhere"}) == []
    if not os.path.exists("/var/lib/mete"):
        own = {"METE_STATE": "", "XDG_STATE_HOME": str(scheduler.work)}
        assert f"{scheduler.work}/mete;" in scheduler.refusal("queue", env=own)


def test_a_newer_schema_is_refused_and_left_alone(scheduler):
    scheduler.stop()
    scheduler.sql("PRAGMA user_version = 99")
    before = (scheduler.state / "mete.db").read_bytes()
    assert "schema version 99" in scheduler.refusal("start")
    assert (scheduler.state / "mete.db").read_bytes() == before


def test_a_file_that_is_no_database_is_refused(idle_scheduler):
    idle_scheduler.state.mkdir()
    (idle_scheduler.state / "mete.db").write_text("not a database at all, but somebody's notes")
    assert "mete.db: file is not a database" in idle_scheduler.refusal("start")


def test_a_live_backup_starts_another_scheduler(scheduler, new_scheduler):
    done = scheduler.submit("--wrap", "exit 5")
    held = scheduler.submit("--hold", "--wrap", "true")
    scheduler.wait(done)
    other = new_scheduler()
    other.state.mkdir()
    for _ in range(2):
        scheduler.run("backup", other.state / "mete.db")
    assert [path.stat().st_mode & 0o777 for path in other.state.iterdir()] == [0o600]
    copy = sqlite3.connect(other.state / "mete.db")
    assert copy.execute("PRAGMA integrity_check").fetchall() == [("ok",)]
    copy.close()
    assert list(other.restart().queue()) == [held]
    assert other.wait(done) == 5
    assert "own file" in scheduler.refusal("backup", scheduler.state / "mete.db")
    assert "cannot write" in scheduler.refusal("backup", "missing/copy.db")


def test_the_demo_runs_and_leaves_only_its_report(tmp_path):
    environment = {**os.environ, "TMPDIR": str(tmp_path)}
    command = [ROOT / "scripts/demo", METE, "kept.html"]
    output = subprocess.check_output(command, env=environment, cwd=tmp_path, text=True)
    shown = ("RUNNING", "PENDING", "FAIRSHARE", "$ mete why", "collide ran", "closing balance",
             "Jobs: 20")
    assert [words for words in shown if words not in output] == []
    [report] = tmp_path.iterdir()
    assert "biology" in report.read_text()


def test_the_state_directory_may_be_named_before_the_command(scheduler):
    elsewhere = {"METE_STATE": str(scheduler.work / "none")}
    for option in (["--state", scheduler.state], [f"--state={scheduler.state}"]):
        assert scheduler.json(*option, "nodes", env=elsewhere)[0]["name"] == "box"
    assert "Usage" in scheduler.refusal("--state", scheduler.state, status=2)


def test_a_restart_keeps_every_setting_until_it_is_taken_back(idle_scheduler):
    with socket.create_server(("127.0.0.1", 0)) as server:
        address = "%s:%d" % server.getsockname()
    scheduler = idle_scheduler.start(None, "--http", address, "--record", "record", "--notify", ":")
    scheduler.kill()
    scheduler.start(None, cwd="/")
    record = scheduler.work / "record"
    settings = {"backend": "local", "http": address, "record": str(record), "notify": ":"}
    assert settings.items() <= scheduler.json("status").items()
    assert f"--record {record}" in scheduler.run("status").stdout
    scheduler.submit("-J", "after-the-restart", "--wait", "--wrap", "true")
    assert "after-the-restart" in record.read_text()
    host, port = address.split(":")
    socket.create_connection((host, int(port))).close()

    scheduler.stop()
    with socket.create_server((host, int(port))):
        assert "going on without it" in scheduler.run("start").stderr
        assert "--http" in scheduler.json("status", status=1)["problem"]
    scheduler.stop()
    status = scheduler.restart("--http", "", "--record", "", "--notify", "").json("status")
    assert [status.get(key) for key in settings] == ["local", None, None, None]


def test_only_operators_see_the_notify_command(idle_scheduler, users):
    scheduler = idle_scheduler.start(None, "--notify", ": secret")
    assert "secret" not in scheduler.run("status", "--json", user=users[0]).stdout


def test_a_large_log_makes_way_for_a_new_one(scheduler):
    os.truncate(scheduler.state / "log", 16 << 20)
    scheduler.run("drain", "box")
    assert "drained box" in scheduler.log() and len(scheduler.log()) < 1000
    assert (scheduler.state / "log.1").stat().st_size == 16 << 20
