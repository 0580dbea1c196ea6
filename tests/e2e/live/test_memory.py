"""What the engine decides by outlasts a restart and a reload."""

import pytest
from live import eventually

NODE = "nodes: [{names: box, cores: 4, memory: 8G}]\n"


@pytest.fixture(params=["restart", "reload"])
def interrupt(request, idle_scheduler):
    def go():
        if request.param == "reload":
            idle_scheduler.run("reload")
        else:
            idle_scheduler.kill()
            idle_scheduler.restart()

    return go


def test_a_kept_booking_stays_before_a_job_of_higher_priority(idle_scheduler, interrupt):
    scheduler = idle_scheduler.start(
        NODE + "qos: {high: {boost: 100}}\nscheduling: {keep_bookings: true}\n")
    scheduler.submit_gated("-c", 4, "-t", 10)
    booked = scheduler.submit("-c", 4, "-t", 10, "--wrap", "echo booked >> order")
    later = scheduler.submit("-c", 4, "-t", 20, "--qos", "high", "--wrap", "echo later >> order")
    before = scheduler.show(booked)["booked_start"]
    interrupt()
    assert before and scheduler.show(booked)["booked_start"] == before
    assert scheduler.show(later)["booked_start"] is None


def test_a_victim_does_not_evict_its_evictor(idle_scheduler, interrupt):
    scheduler = idle_scheduler.start(NODE + "qos: {a: {preempts: [b]}, b: {preempts: [a]}}\n")
    victim = scheduler.submit_gated("-c", 4, "-t", 10, "--qos", "a")
    evictor = scheduler.submit_gated("-c", 4, "-t", 10, "--qos", "b")
    eventually(lambda: scheduler.show(evictor)["state"] == "RUNNING")
    interrupt()
    scheduler.open_gate()
    assert scheduler.wait(victim, evictor) == 0
    assert [scheduler.show(job)["run_count"] for job in (victim, evictor)] == [2, 1]


def test_a_broken_promise_is_a_near_miss(idle_scheduler, interrupt):
    scheduler = idle_scheduler.start(NODE + "qos: {high: {boost: 100}}\n")
    first = scheduler.submit("-c", 4, "-t", "3s", "--wrap", "sleep 60")
    booked = scheduler.submit("-c", 4, "-t", 10, "--wrap", "true")
    scheduler.submit("-c", 4, "-t", 10, "--qos", "high", "--wrap", "sleep 1")
    interrupt()
    scheduler.wait(first, booked)
    assert scheduler.show(booked)["near_misses"] == 1
    assert scheduler.json("status")["near_misses"] >= 1
