"""A job that a reservation puts off for days takes nothing from those that could start sooner."""

import random

import pytest
from replaying import inputs, schedule

HOUR = 3600
DAY = 24 * HOUR
NEW_YEAR = 1767225600
SITE = "timezone: UTC\nnodes: [{names: 'n[1-2]', cores: 32}]\n"
CAP = "accounts: {lab: {users: '*'}}\nlimits: [{per: account, cpus: 48}]\n"
COURSE = ("reservations: {course: {start: 2026-01-21T00:00, end: 2026-01-21T08:00, cpus: 40,"
          " allow: {partitions: main}}}\n")
REPAIRS = "reservations: {repairs: {start: 2026-01-08T00:00, end: 2026-01-08T08:00}}\n"


def wide_jobs_wait_h(tmp_path, policy, far_off, limit_h=4, others_h=4):
    dice = random.Random(1)
    cpus = 48 if CAP in policy else 64
    jobs = [("ada", 0, cpus, 8 * HOUR, 8 * HOUR, ""),
            ("ada", 2 * DAY, 48, HOUR, limit_h * HOUR, "")]
    jobs += [(f"user{index % 4}", max(index - 20, 0) * 11 * others_h * HOUR // (4 * cpus), 4,
              int(others_h * HOUR * dice.uniform(0.5, 1)), others_h * HOUR, "")
             for index in range(50 * cpus)]
    rows = [f"{user},{NEW_YEAR + at},{','.join(map(str, rest))}"
            for user, at, *rest in sorted(jobs + far_off, key=lambda job: job[1])]
    text = "\n".join(["user,submit,cpus,runtime,time_limit,reservation", *rows])
    runs = schedule(*inputs(tmp_path, policy, text))
    assert all(row["start"] for row in runs)
    wide, = (row for row in runs if row["user"] == "ada" and int(row["runtime"]) == HOUR)
    return (int(wide["start"]) - int(wide["submit"])) / HOUR


@pytest.mark.parametrize("order", ["extends: fair\n", "extends: smart\n", "extends: fair\n" + CAP])
@pytest.mark.parametrize("reservations, run_s, inside", [(COURSE, HOUR, "course"),
                                                         (REPAIRS, 7 * DAY, "")])
def test_far_off_jobs_do_not_starve_a_wide_one(tmp_path, order, reservations, run_s, inside):
    far_off = [(f"student{index}", DAY, 1, run_s, run_s, inside) for index in range(40)]
    assert wide_jobs_wait_h(tmp_path, order + SITE + reservations, far_off) < 24


def test_a_job_that_waits_for_the_next_night_keeps_its_room_under_a_cap(tmp_path):
    daily = "reservations: {course: {from: '09:00', until: '17:00', cpus: 24}}\n"
    policy = "extends: fair\n" + SITE + CAP + daily
    assert wide_jobs_wait_h(tmp_path, policy, [], limit_h=12, others_h=20) < 72


def test_a_flood_gets_no_more_kept_bookings_for_being_far_off(tmp_path):
    policy = "extends: fair\nscheduling: {keep_bookings: true}\n" + SITE + REPAIRS
    flood = [("bob", DAY, 32, 7 * DAY, 7 * DAY, "")] * 40
    assert wide_jobs_wait_h(tmp_path, policy, flood, limit_h=6 * 24) < 20 * 24
