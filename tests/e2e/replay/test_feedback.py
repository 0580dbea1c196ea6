"""`mete simulate --feedback`: users wait for their jobs before they submit more."""

import random

from harness import mete_json
from replaying import inputs, schedule, write

HEADER = "id,user,submit,start,runtime,cpus,dependency\n"
DAY = 86400


def submissions(folder, jobs, *options):
    path = write(folder, "jobs.csv", HEADER + jobs)
    rows = schedule("--policy", "fcfs", "--cpus", 2, "--feedback", *options, path)
    assert {row["state"] for row in rows} == {"COMPLETED"}
    return {row["id"]: int(row["submit"]) for row in rows}


def test_the_next_batch_keeps_its_think_time_and_its_spacing(tmp_path):
    jobs = "hog,bob,0,0,1000,2,\na,ada,10,10,100,1,\nb,ada,20,20,200,1,\n"
    jobs += "c,ada,270,270,100,1,\nd,ada,275,275,100,1,\n"
    assert submissions(tmp_path, jobs) == {"hog": 0, "a": 10, "b": 20, "c": 1250, "d": 1255}


def test_a_faster_machine_brings_work_sooner(tmp_path):
    jobs = "a,ada,0,5000,100,1,\nother,bob,3000,3000,10,1,\nb,ada,5160,5160,100,1,\n"
    assert list(submissions(tmp_path, jobs).items()) == [("a", 0), ("b", 160), ("other", 3000)]


def test_a_job_without_a_start_is_taken_to_have_started_at_once(tmp_path):
    jobs = "hog,bob,0,,1000,2,\na,ada,10,,100,1,\nb,ada,140,,100,1,\n"
    assert submissions(tmp_path, jobs)["b"] == 1130


def test_a_batch_that_did_not_wait_in_the_record_does_not_wait(tmp_path):
    jobs = "hog,bob,0,0,20000,2,\na,ada,10,10,9000,1,\nb,ada,7200,7200,100,1,\n"
    assert submissions(tmp_path, jobs)["b"] == 7200


def test_after_a_night_a_user_returns_at_the_usual_hour(tmp_path):
    evening, morning = 17 * 3600, DAY + 9 * 3600
    own = f"a,ada,{evening},,100,1,\nb,ada,{morning},,100,1,\n"
    assert submissions(tmp_path, f"hog,bob,0,,{evening + 3600},2,\n" + own)["b"] == morning
    assert submissions(tmp_path, f"hog,bob,0,,{morning + 60},2,\n" + own)["b"] == morning + DAY


def test_jobs_of_no_known_user_come_as_recorded(tmp_path):
    assert submissions(tmp_path, "a,,0,,1000,2,\nb,,10,,5,1,\nc,,2000,,5,1,\n")["c"] == 2000


def test_a_job_never_comes_before_another_users_job_that_it_depends_on(tmp_path):
    jobs = "hog,bob,0,,1000,2,\na,ada,10,,100,1,\n7_0,ada,150,,10,1,\nc,cy,155,,10,1,afterok:7\n"
    found = submissions(tmp_path, jobs)
    assert (found["7_0"], found["c"]) == (1140, 1145)


def test_refused_and_stuck_jobs_lose_no_later_work(tmp_path):
    policy = """
        nodes: [{names: n1, cores: 2}]
        qos: {never: {flags: [reserved_only]}}
        reservations: {past: {start: 1, end: 2, cpus: 1, allow: {qos: [never]}}}
    """.replace("\n        ", "\n")
    jobs = "id,user,submit,runtime,cpus,qos\n"
    jobs += "wide,ada,10,10,9,\nstuck,ada,50,10,1,never\nlast,ada,100,10,1,\n"
    found = mete_json("simulate", "--feedback", *inputs(tmp_path, policy, jobs))
    assert (found["refused"], found["pending"], found["finished"]) == (1, 1, 1)


def test_a_replay_that_repeats_the_record_moves_nothing(tmp_path):
    dice = random.Random(1)
    jobs, now = "id,user,submit,runtime,cpus\n", 0
    for number in range(400):
        now += dice.choice([0, 30, 900, 5000, 40000])
        jobs += f"{number},u{dice.randrange(4)},{now},{dice.choice([5, 600, 90000])},"
        jobs += f"{dice.randint(1, 4)}\n"
    options = "--policy", "easy", "--cpus", 8
    record = tmp_path / "record.csv"
    plain = mete_json("simulate", *options, "--schedule", record, write(tmp_path, "j.csv", jobs))
    assert plain["mean_wait_s"] > 0
    assert schedule(*options, "--feedback", record) == schedule(*options, record)
