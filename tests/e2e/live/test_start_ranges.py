"""The range of a start in `why` and `quote`, and the record that it is learnt from."""

import re

from live import eventually

TWO_PARTITIONS = """extends: easy
timezone: UTC
nodes: [{names: a, cores: 2, memory: 4G}, {names: b, cores: 2, memory: 4G}]
partitions: {main: {nodes: a, default: true}, spare: {nodes: b}}
"""


def record_of(scheduler):
    return scheduler.json("status")["start_estimates"]


def with_a_waiting_job(scheduler):
    """Returns the job, which is estimated to wait for an hour."""
    scheduler.start(TWO_PARTITIONS).submit_gated("-c", 2, "-t", "1h")
    return scheduler.submit("-c", 2, "-t", "1h", "--wrap", "true")


def test_a_new_scheduler_gives_a_wide_range_and_says_so(idle_scheduler):
    job = with_a_waiting_job(idle_scheduler)
    why = idle_scheduler.json("why", job)
    wait_s = why["estimated_start"] - why["now"]
    assert why["start_range"] == [why["now"], why["now"] + 2 * wait_s + 600]
    assert not why["range_is_learnt"]
    assert "too few past estimates" in idle_scheduler.run("why", job).stdout
    idle_scheduler.run("hold", job)
    assert idle_scheduler.json("why", job)["start_range"] is None


def test_a_sample_outlives_a_stop_and_its_outcome_a_kill(idle_scheduler):
    scheduler = idle_scheduler
    job = with_a_waiting_job(scheduler)
    assert record_of(scheduler)["jobs"] == 0
    scheduler.submit("--hold", "--wrap", "true")  # a sample is stored with the next change
    scheduler.stop()
    scheduler.restart().open_gate()
    scheduler.wait(job)
    record = record_of(scheduler)
    assert (record["jobs"], record["range_coverage"], record["late_fraction"]) == (1, 1, 0)
    scheduler.kill()
    assert record_of(scheduler.restart()) == record
    assert "100% began within their range" in scheduler.run("status").stdout


def test_a_job_that_is_changed_tells_nothing_of_its_estimate(idle_scheduler):
    scheduler = idle_scheduler
    job = with_a_waiting_job(scheduler)
    scheduler.run("update", job, "-p", "spare")
    eventually(lambda: scheduler.show(job)["state"] == "COMPLETED")
    assert record_of(scheduler)["jobs"] == 0


def test_the_range_follows_the_record(idle_scheduler):
    scheduler = idle_scheduler
    job = with_a_waiting_job(scheduler)
    scheduler.stop()
    for past in range(20):  # each was to wait an hour, and waited 10 to 28 minutes, mostly few
        scheduler.sql("INSERT INTO start_samples"
                      " VALUES (?, 0, 3600, 0, 2, 3600, 0, 3600, 7800, 0, ?)",
                      1000 + past, 600 + 3 * past ** 2)
    why = scheduler.restart().json("why", job)
    earliest, latest = (time - why["now"] for time in why["start_range"])
    assert why["range_is_learnt"] and 540 < earliest <= 600 and 1387 < latest <= 1467
    assert earliest < why["likely_start"] - why["now"] < latest
    assert re.search(r"most likely [\d :-]+, four times in five between [\d :-]+ and [\d :-]+\.",
                     scheduler.run("why", job).stdout)


def test_a_quote_says_when_and_what_would_be_sooner(idle_scheduler):
    scheduler = idle_scheduler
    job = with_a_waiting_job(scheduler)
    quote = scheduler.json("quote", "-c", 2, "-t", "1h")
    assert quote["estimated_start"] == scheduler.json("why", job)["estimated_start"] + 3600
    assert quote["start_range"][0] < quote["estimated_start"] < quote["start_range"][1]
    assert quote["advice"] == ["In partition `spare` it would start now."]
    assert "Advice: In partition `spare`" in scheduler.run("quote", "-c", 2, "-t", "1h").stdout
    assert "It would start now." in scheduler.run("quote", "-p", "spare").stdout
    after = scheduler.json("quote", "-p", "spare", "--dependency", f"afterok:{job}")
    assert after["estimated_start"] == quote["estimated_start"]
    assert scheduler.json("quote", "--hold")["start_range"] is None
    assert scheduler.json("quote", "--policy", scheduler.policy)["start_range"] is None
    assert len(scheduler.queue()) == 2


def test_a_wait_for_a_job_with_no_limit_has_no_range_and_teaches_nothing(idle_scheduler):
    scheduler = idle_scheduler.start(TWO_PARTITIONS)
    scheduler.submit_gated("-c", 2)
    job = scheduler.submit("-c", 2, "--wrap", "true")
    assert scheduler.json("why", job)["start_range"] is None
    assert scheduler.json("quote", "-c", 2)["start_range"] is None
    scheduler.open_gate()
    scheduler.wait(job)
    assert scheduler.json("status")["start_estimates"]["jobs"] == 0


def test_a_range_begins_no_sooner_than_the_job_could(idle_scheduler):
    scheduler = idle_scheduler.start(TWO_PARTITIONS)
    scheduler.stop()
    for past in range(20):  # each was to wait an hour, and waited a minute
        scheduler.sql("INSERT INTO start_samples"
                      " VALUES (?, 0, 3600, 0, 2, 3600, 0, 3600, 7800, 0, 60)", 1000 + past)
    scheduler.restart().run("reserve", "add", "m", "--maintenance", "--start", "now",
                            "--duration", "4h")
    first = scheduler.submit("-t", "10m", "-b", "now+5hours", "--wrap", "true")
    for options, hours in ((), 4), (("-d", f"afterok:{first}"), 5):
        request = ("-t", "10m", *options, "--wrap", "true")
        quote = scheduler.json("quote", *request)
        for found in quote, scheduler.json("why", scheduler.submit(*request)):
            assert found["range_is_learnt"]
            assert found["start_range"][0] > found["now"] + hours * 3600 - 120
