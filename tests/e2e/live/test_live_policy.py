"""The policy in a live scheduler: reloads, nodes, reservations, limits, shares and explanations."""

import getpass
import json

from live import FOUR_CORES, ONE_CORE, eventually

ONE_AT_A_TIME = FOUR_CORES + "limits: [{name: slots, per: user, running_jobs: 1}]\n"


def reload(scheduler, policy):
    scheduler.policy.write_text(policy)
    return scheduler.run("reload").stdout


def test_a_raised_limit_takes_effect_at_once(idle_scheduler):
    scheduler = idle_scheduler.start(ONE_AT_A_TIME)
    first, second, third = (scheduler.submit_gated() for _ in range(3))
    why = scheduler.json("why", second)
    assert "slots" in why["explanation"] and why["blocked_by"] == [first]
    (row,) = (row for row in scheduler.json("limits") if row["subject"])
    assert (row["name"], row["used"], row["cap"], row["waiting"]) == ("slots", 1, 1, 2)
    reload(scheduler, ONE_AT_A_TIME.replace("jobs: 1", "jobs: 2"))
    states = [scheduler.show(job)["state"] for job in (first, second, third)]
    assert states == ["RUNNING", "RUNNING", "PENDING"]


def test_a_bad_file_changes_nothing_and_a_good_one_is_remembered(scheduler):
    other = scheduler.work / "other.yaml"
    other.write_text("nodes: [{names: other, coers: 2}]")
    assert "other.yaml:1" in scheduler.refusal("reload", "other.yaml")
    assert str(scheduler.policy) in scheduler.run("reload").stdout
    other.write_text("nodes: [{names: other, cores: 2}]")
    scheduler.run("reload", "other.yaml")
    scheduler.kill()
    assert scheduler.restart().json("nodes")[0]["name"] == "other"


def test_a_job_whose_partition_has_gone_is_told_and_kept(idle_scheduler):
    both = ONE_CORE + "partitions: {a: {}, b: {}}"
    scheduler = idle_scheduler.start(both)
    running, waiting = scheduler.submit_gated("-p", "b"), scheduler.submit_gated("-p", "b")
    said = reload(scheduler, ONE_CORE + "partitions: {a: {}}")
    assert said.splitlines()[-1].startswith(f"{waiting} ")
    scheduler.kill()
    assert "`b`" in scheduler.restart().json("why", waiting)["explanation"]
    scheduler.open_gate()
    assert scheduler.wait(running) == 0
    reload(scheduler, both)
    assert scheduler.wait(waiting) == 0


def test_a_drained_node_finishes_its_jobs_and_takes_no_more(scheduler):
    running = scheduler.submit_gated()
    assert "nowhere" in scheduler.refusal("drain", "box", "nowhere")
    assert scheduler.json("nodes")[0]["state"] == "mixed"
    scheduler.run("drain", "box", "--reason", "new disks")
    waiting = scheduler.submit("--wrap", "true")
    scheduler.kill()
    (node,) = scheduler.restart().json("nodes")
    assert (node["state"], node["reason"], node["cpus_used"]) == ("draining", "new disks", 1)
    assert [job["state"] for job in scheduler.json("show", running, waiting)] == [
        "RUNNING", "PENDING",
    ]
    scheduler.run("resume", "box")
    assert scheduler.wait(waiting) == 0


def test_maintenance_keeps_long_jobs_out_and_advice_is_true(scheduler):
    scheduler.run("reserve", "add", "fix", "--maintenance", "--start=now+1hour", "--duration=2h")
    job = scheduler.submit("-t", "3h", "--wrap", "true")
    scheduler.kill()
    scheduler.restart().run("reload")
    (reservation,) = scheduler.json("reserve", "list")
    assert reservation["end"] - reservation["start"] == 7200
    why = scheduler.json("why", job)
    assert "fix" in why["explanation"] and why["estimated_start"] == reservation["end"]
    assert "now" in why["advice"][0]
    assert scheduler.wait(scheduler.submit("-t", "30m", "--wrap", "true")) == 0
    scheduler.run("reserve", "delete", "fix")
    assert scheduler.wait(job) == 0
    scheduler.stop()
    assert scheduler.restart().json("reserve", "list") == []


def test_a_standing_reservation_admits_whom_it_names(scheduler):
    scheduler.run("reserve", "add", "lab", "--from=00:00", "--until=24:00", "--accounts=lab")
    outsider = scheduler.submit("-t", 1, "--wrap", "true")
    assert scheduler.wait(scheduler.submit("-A", "lab", "-t", 1, "--wrap", "true")) == 0
    assert scheduler.show(outsider)["state"] == "PENDING"
    assert "accounts lab" in scheduler.run("reserve", "list").stdout


def test_bad_reservations_are_refused(scheduler):
    scheduler.run("reserve", "add", "first", "--duration=1h")
    for arguments, status, cause in [
        (["add", "first", "--duration=1h"], 1, "first"),
        (["add", "x"], 2, "when the reservation ends"),
        (["add", "x", "--end=2001-01-01"], 1, "in the past"),
        (["add", "x", "--duration=1h", "--cpus=5"], 1, "only 4 CPUs"),
        (["add", "x", "--duration=1h", "--nodes=nowhere"], 1, "nowhere"),
        (["add", "x", "--duration=1h", "--qos=gold"], 1, "gold"),
        (["add", "x", "--days=someday"], 2, "someday"),
        (["add", "a b", "--duration=1h"], 2, "name"),
        (["delete", "x"], 1, "x"),
    ]:
        assert cause in scheduler.refusal("reserve", *arguments, status=status)
    assert len(scheduler.json("reserve", "list")) == 1


def test_an_overtaken_job_gets_a_new_estimate(idle_scheduler):
    scheduler = idle_scheduler.start(ONE_CORE)
    start = scheduler.show(scheduler.submit_gated("-t", "1000s"))["start"]
    slow = scheduler.submit("-t", "60s", "--nice=1000", "--wrap", "true")
    assert scheduler.queue()[slow]["estimated_start"] == start + 1000
    quick = scheduler.submit("-t", "120s", "--wrap", "true")
    queue = scheduler.queue()
    assert [queue[job]["estimated_start"] - start for job in (quick, slow)] == [1000, 1120]
    assert quick in scheduler.json("why", slow)["blocked_by"]
    terms = scheduler.show(slow)["priority_breakdown"]
    points = sum(term["points"] for term in terms.values() if isinstance(term, dict))
    assert abs(points - 1000 - terms["total"]) < 1e-6
    assert "fairshare" in scheduler.run("show", slow).stdout


def test_usage_counts_failed_runs_and_outlives_a_restart(idle_scheduler):
    member = f"{{users: [{getpass.getuser()}]}}"
    scheduler = idle_scheduler.start(FOUR_CORES + "fairshare: {half_life: 0}\n"
                                     f"accounts: {{busy: {member}, idle: {member}}}")
    job = scheduler.submit("-A", "busy", "-c", 2, "--wrap", "sleep 1; false")
    scheduler.submit("-A", "idle", "--hold", "--wrap", "true")
    scheduler.wait(job)
    scheduler.kill()
    rows = {row["account"]: row for row in scheduler.restart().json("shares")}
    assert rows["busy"]["usage"] == 2 * scheduler.show(job)["runtime_s"] > 0
    assert rows["idle"]["fairshare"] > rows["busy"]["fairshare"]


def test_a_preempted_job_gets_its_grace_and_runs_again(idle_scheduler):
    qos = "qos: {high: {priority: 9, preempts: [low]}, low: {grace: 1s}}"
    scheduler = idle_scheduler.start(ONE_CORE + qos)
    line = "[ -e once ] && exit 0; trap '' TERM; touch once; sleep 600"
    victim = scheduler.submit("-q", "low", "--wrap", line)
    eventually((scheduler.work / "once").exists)
    assert scheduler.wait(scheduler.submit("-q", "high", "--wrap", "true"), victim) == 0
    assert [run["state"] for run in scheduler.show(victim)["runs"]] == ["PREEMPTED", "COMPLETED"]


def test_an_elastic_cap_keeps_its_history_and_time_under_goal(idle_scheduler):
    limit = "limits: [{per: account, cpus: {goal: 3, min: 1, max: 4, keep_idle: 2}}]"
    scheduler = idle_scheduler.start(FOUR_CORES + limit)
    scheduler.submit_gated("--array=1-4")

    def elastic():
        return scheduler.json("limits")[0]["elastic"]

    eventually(lambda: elastic()["under_goal_s"] > 0)
    scheduler.kill()
    scheduler.restart()
    assert [change["cap"] for change in elastic()["history"]] == [4, 2]
    assert "under its goal of 3" in scheduler.run("limits").stdout


def test_the_hook_hears_of_starts_ends_and_low_balances(idle_scheduler):
    scheduler = idle_scheduler
    heard = scheduler.work / "heard"
    policy = FOUR_CORES + "partitions: {main: {payment: postpaid, rates: {cpu: 3600}}}"
    scheduler.start(policy, "--notify", f'echo "$METE_EVENT $METE_ACCOUNT $(cat)" >>{heard}')
    scheduler.stop()
    scheduler.restart().run("bank", "deposit", "lab", 1)
    job = scheduler.submit("-A", "lab", "-J", "$(touch ran)", "--wrap", "sleep 1; exit 3")
    eventually(lambda: heard.exists() and heard.read_text().count("\n") == 3)
    lines = [line.split(" ", 2) for line in heard.read_text().splitlines()]
    facts = {event: json.loads(text) for event, account, text in lines if account == "lab"}
    assert (facts["start"]["id"], facts["start"]["name"]) == (job, "$(touch ran)")
    assert (facts["end"]["state"], facts["end"]["exit_code"]) == ("FAILED", 3)
    assert facts["low_balance"]["balance"] <= 0


def test_a_recorded_run_replays_to_the_same_decisions(idle_scheduler):
    scheduler = idle_scheduler
    record = scheduler.work / "record"
    policy = ONE_AT_A_TIME + (
        "partitions: {main: {payment: postpaid}}\n"
        "accounts: {lab: {users: '*', opening_balance: 5}}\n"
    )
    scheduler.start(policy, "--record", record)
    first = scheduler.submit("--wrap", "sleep 1")
    array = scheduler.submit_gated("--array=1-4", "-d", f"afterok:{first}")
    scheduler.wait(first)
    scheduler.run("bank", "refund", first)
    scheduler.run("reserve", "add", "r", "--cpus=1", "--duration=1h", "--charge-idle-to=lab")
    scheduler.run("update", f"{array}_4", "-c", 2)
    scheduler.run("hold", f"{array}_3")
    scheduler.run("drain", "box")
    scheduler.run("why", array)
    scheduler.kill()
    scheduler.restart("--record", record).run("resume", "box")
    reload(scheduler, policy.replace("jobs: 1", "jobs: 2"))
    scheduler.run("cancel", f"{array}_3")
    scheduler.open_gate()
    scheduler.wait(array)
    scheduler.stop()

    totals = scheduler.json("verify", record)
    assert totals["engines"] == 2 and totals["decisions"] > 20
    record.write_text(record.read_text().replace("running_jobs", "queued_jobs"))
    assert "decisions differ" in scheduler.refusal("verify", record)
