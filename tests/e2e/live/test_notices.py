"""Every event reaches --notify, whatever else happens."""

from live import FOUR_CORES, eventually


def start(scheduler, before="true"):
    """The command runs `before` in the work folder and, if that succeeds, notes what it heard."""
    note = "echo $METE_EVENT $METE_JOB_ID $METE_USER $METE_NOTICE_ID"
    (scheduler.work / "heard").touch()
    (scheduler.work / "tried").touch()
    command = f"cd {scheduler.work}; {note} >>tried; {before} && {note} >>heard"
    return scheduler.start(FOUR_CORES, "--notify", command)


def lines(scheduler, name):
    return [line.split() for line in (scheduler.work / name).read_text().splitlines()]


def await_all(scheduler):
    eventually(lambda: scheduler.json("status")["notices_waiting"] == 0)


UNTIL_GATE = "until [ -e gate ] || [ ! -e heard ]; do sleep 0.05; done"


def test_one_users_array_neither_drops_nor_delays_anothers_notices(idle_scheduler, users):
    scheduler = start(idle_scheduler, f"{{ [ $METE_USER != {users[0]} ] || {UNTIL_GATE}; }}")
    array = scheduler.submit("--hold", "--array=1-60", "--wrap", "true", user=users[0])
    scheduler.run("cancel", array)
    scheduler.submit("--wait", "--wrap", "true", user=users[1])
    eventually(lambda: len(lines(scheduler, "heard")) == 2)
    assert [line[0] for line in lines(scheduler, "heard")] == ["start", "end"]
    scheduler.open_gate()
    await_all(scheduler)
    heard = lines(scheduler, "heard")
    assert len(heard) == len({line[3] for line in heard}) == 62


def test_a_kill_loses_no_notice_and_a_repeated_one_keeps_its_id(idle_scheduler):
    scheduler = start(idle_scheduler, UNTIL_GATE)
    job = scheduler.submit("--wait", "--wrap", "true")
    (under_way,) = eventually(lambda: lines(scheduler, "tried"))
    scheduler.kill()
    scheduler.open_gate()
    await_all(scheduler.restart())
    tried = lines(scheduler, "tried")
    assert tried[1] == under_way and tried[2][:2] == ["end", str(job)] and len(tried) == 3


def test_a_call_that_fails_is_made_again_and_holds_up_no_other(idle_scheduler, clock):
    scheduler = start(idle_scheduler, "[ $METE_EVENT = end -o -e gate ]")
    scheduler.submit("--wait", "--wrap", "true")
    eventually(lambda: lines(scheduler, "heard"))
    assert "kept for another try" in scheduler.log()
    scheduler.open_gate()
    eventually(lambda: clock.let_pass(10) or scheduler.json("status")["notices_waiting"] == 0)
    assert lines(scheduler, "heard")[1:] == lines(scheduler, "tried")[:1]
