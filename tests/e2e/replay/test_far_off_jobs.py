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


def wide_jobs_wait_h(tmp_path, policy, far_off):
    dice = random.Random(1)
    cpus = 48 if CAP in policy else 64
    jobs = [("ada", 0, cpus, 8 * HOUR, 8 * HOUR, ""), ("ada", 2 * DAY, 48, HOUR, 4 * HOUR, "")]
    jobs += [(f"user{index % 4}", max(index - 20, 0) * 11 * HOUR // cpus, 4,
              int(4 * HOUR * dice.uniform(0.5, 1)), 4 * HOUR, "") for index in range(50 * cpus)]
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
