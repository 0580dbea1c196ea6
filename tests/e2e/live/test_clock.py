"""A wall clock that jumps, and time that has truly passed."""

import time

import pytest
from live import FOUR_CORES

PAID = FOUR_CORES + "partitions: {main: {payment: postpaid, rates: {cpu: 3600}}}\n"
HOUR, DAY, YEAR = 3600, 86400, 365 * 86400


@pytest.fixture
def scheduler(idle_scheduler, clock):
    """The account `lab` has 50,000 units for 200 days, and a CPU-second costs one."""
    until = time.strftime("%F", time.gmtime(clock.now() + 200 * DAY))
    idle_scheduler.start(PAID).run("bank", "deposit", "lab", 50000, "--until", until)
    return idle_scheduler


def balance(scheduler):
    return scheduler.json("bank", "balance", "lab")["balance"]


def error_of_dates_s(scheduler, clock):
    return scheduler.show(scheduler.submit("--hold", "--wrap", "true"))["submit"] - clock.now()


def pretend_another_boot(scheduler):
    scheduler.sql("UPDATE clock SET boot_id = 'earlier'")


@pytest.mark.parametrize("meanwhile", ["nothing", "restart", "reboot"])
def test_nothing_follows_from_a_jump_ahead_that_is_undone(scheduler, clock, meanwhile):
    job = scheduler.submit_gated("-A", "lab", "-t", 10)
    later = scheduler.submit("--begin", "now+2days", "--wrap", "true")
    clock.jump(YEAR)
    if meanwhile != "nothing":
        scheduler.kill()
        if meanwhile == "reboot":
            pretend_another_boot(scheduler)
        scheduler.restart()
    assert "--trust-clock" in scheduler.json("status", status=1)["problem"]
    assert "has jumped" in scheduler.log()
    scheduler.open_gate()
    assert scheduler.wait(job) == 0
    clock.jump(-YEAR)
    scheduler.stop()
    scheduler.restart()
    assert 50000 - balance(scheduler) == scheduler.show(job)["runtime_s"] < 60
    assert scheduler.show(later)["state"] == "PENDING"
    assert abs(error_of_dates_s(scheduler, clock)) < 60


@pytest.mark.parametrize("jump_s, by_operator", [(8 * HOUR, False), (100 * DAY, True)])
def test_a_jump_that_is_true_is_followed_and_not_charged(scheduler, clock, jump_s, by_operator):
    job = scheduler.submit_gated("-A", "lab", "-t", 60)
    clock.jump(jump_s)
    scheduler.run("status", status=1)
    if by_operator:
        scheduler.stop()
        scheduler.restart("--trust-clock")
    else:
        clock.let_pass(600)
    scheduler.run("status")
    assert scheduler.show(job)["state"] == "RUNNING"
    scheduler.open_gate()
    assert scheduler.wait(job) == 0
    assert 50000 - balance(scheduler) == scheduler.show(job)["runtime_s"] < 60
    assert abs(error_of_dates_s(scheduler, clock)) < 60
    scheduler.run("bank", "audit")


@pytest.mark.parametrize("reboots", [False, True])
def test_credit_lapses_in_a_long_outage_and_jobs_fall_due(scheduler, clock, reboots):
    later = scheduler.submit("--begin", "now+2days", "--wrap", "true")
    scheduler.stop()
    clock.let_pass(YEAR)
    if reboots:
        pretend_another_boot(scheduler)
    scheduler.restart()
    if reboots:
        scheduler.stop()
        scheduler.restart()
        clock.let_pass(600)
    assert scheduler.wait(later) == 0 and balance(scheduler) == 0
    assert abs(error_of_dates_s(scheduler, clock)) < 60
    scheduler.run("status")


@pytest.mark.parametrize("restarts", [False, True])
def test_a_clock_that_has_gone_back_freezes_nothing(scheduler, clock, restarts):
    clock.let_pass(HOUR)
    scheduler.run("bank", "deposit", "lab", 1)
    clock.jump(-DAY)
    if restarts:
        scheduler.stop()
        pretend_another_boot(scheduler)
        scheduler.restart()
    job = scheduler.submit("--begin", "now+2", "--wrap", "sleep 1")
    assert scheduler.wait(job) == 0
    shown = scheduler.show(job)
    assert clock.now() + 80000 < shown["submit"] < shown["start"] < shown["end"]
    assert shown["runtime_s"] < 60 and scheduler.json("bank", "audit")["ok"]
    assert "jumped back" in scheduler.json("status", status=1)["problem"]


@pytest.mark.parametrize("cure", ["patience", "restart", "--trust-clock"])
def test_a_first_start_under_a_wrong_clock_is_put_right(idle_scheduler, clock, cure):
    until = time.strftime("%F", time.gmtime(clock.now() + 200 * DAY))
    clock.jump(YEAR)
    scheduler = idle_scheduler.start(PAID, "--record", "record")
    scheduler.run("bank", "deposit", "lab", 50000, "--until", until)
    scheduler.wait(done := scheduler.submit("--wrap", "true"))
    job = scheduler.submit_gated("-A", "lab", "-t", 60)
    later = scheduler.submit("--begin", "now+2days", "--wrap", "true")
    assert balance(scheduler) == 0
    clock.jump(-YEAR)
    if cure == "patience":
        scheduler.run("status", status=1)
        clock.let_pass(600)
    else:
        scheduler.stop()
        scheduler.restart(*[cure] * cure.startswith("-"))
    scheduler.run("status")
    scheduler.open_gate()
    assert scheduler.wait(job) == 0
    assert 50000 - balance(scheduler) == scheduler.show(job)["runtime_s"] < 60
    for dated in (done, job):
        shown = scheduler.show(dated)
        assert -700 + clock.now() < shown["submit"] <= shown["start"] <= shown["end"] <= clock.now()
    assert "while the clock was wrong" in scheduler.run("bank", "statement", "lab").stdout
    scheduler.run("bank", "audit")
    scheduler.run("verify", "record")
    assert scheduler.show(later)["state"] == "PENDING"
    clock.let_pass(2 * DAY)
    assert scheduler.wait(later, timeout=30) == 0


def test_a_first_start_in_the_last_century_is_put_right(idle_scheduler, clock):
    clock.jump(-50 * YEAR)
    scheduler = idle_scheduler.start()
    clock.jump(50 * YEAR)
    assert abs(error_of_dates_s(scheduler, clock)) < 60


@pytest.mark.parametrize("jump_days, is_at_stake", [(5, False), (20, True)])
def test_a_wrong_clock_after_a_reboot_costs_nothing(scheduler, clock, jump_days, is_at_stake):
    until = time.strftime("%F", time.gmtime(clock.now() + 10 * DAY))
    scheduler.run("bank", "deposit", "lab", 7, "--until", until)
    later = scheduler.submit("--begin", "now+10days", "--wrap", "true")
    scheduler.stop()
    pretend_another_boot(scheduler)
    clock.jump(jump_days * DAY)
    scheduler.restart().run("status", status=int(is_at_stake))
    scheduler.wait(job := scheduler.submit("--wrap", "true"))
    clock.jump(-jump_days * DAY)
    assert balance(scheduler) == 50007
    clock.let_pass(600)
    scheduler.run("status")
    assert scheduler.show(job)["end"] <= clock.now() and scheduler.show(later)["state"] == "PENDING"
