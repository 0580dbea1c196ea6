"""Among many users who always have work waiting, the shape of one's jobs decides little."""

import random

import pytest
from replaying import inputs, schedule

HOUR = 3600
DAY = 24 * HOUR
FROM_S, UNTIL_S = 14 * DAY, 50 * DAY
ACCOUNTS = ["", "accounts: {lab: {users: '*'}}\n"]


def backlog(user, cpus, run_s, days, partitions=1):
    """So many days of the whole machine."""
    dice = random.Random(user)
    return [f"{user},0,{cpus},{int(run_s * dice.uniform(0.7, 1))},{run_s},p{index % partitions}"
            for index in range(days * DAY * 32 // cpus // run_s)]


def times_adas_due(tmp_path, accounts, others, others_shape, adas):
    policy = ("extends: fair\nnodes: [{names: box, cores: 32}]\n"
              "partitions: {p0: {}, p1: {}, p2: {}, p3: {}}\n" + accounts)
    jobs = [row for index in range(others)
            for row in backlog(f"user{index}", *others_shape, 100 // others)]
    text = "\n".join(["user,submit,cpus,runtime,time_limit,partition", *jobs, *adas])
    used = {True: 0, False: 0}
    for row in schedule(*inputs(tmp_path, policy, text)):
        seconds = min(int(row["end"]), UNTIL_S) - max(int(row["start"]), FROM_S)
        used[row["user"] == "ada"] += int(row["cpus"]) * max(seconds, 0)
    return (others + 1) * used[True] / sum(used.values())


@pytest.mark.parametrize("accounts", ACCOUNTS)
@pytest.mark.parametrize("shape", [(4, 30 * HOUR), (32, 5 * HOUR)])
def test_small_jobs_get_their_turn_where_overdue_ones_fill_the_machine(tmp_path, accounts, shape):
    assert 0.6 < times_adas_due(tmp_path, accounts, 9, shape, backlog("ada", 1, HOUR, 10)) < 1.2


@pytest.mark.parametrize("accounts", ACCOUNTS)
def test_spreading_jobs_over_partitions_buys_no_share(tmp_path, accounts):
    adas = backlog("ada", 8, 8 * HOUR, 50, partitions=4)
    assert 0.9 < times_adas_due(tmp_path, accounts, 15, (8, 8 * HOUR), adas) < 1.5


@pytest.mark.parametrize("accounts", ACCOUNTS)
def test_narrow_long_jobs_do_not_backfill_their_way_to_the_whole_machine(tmp_path, accounts):
    adas = backlog("ada", 1, 7 * DAY, 60)
    assert 0.9 < times_adas_due(tmp_path, accounts, 7, (8, 8 * HOUR), adas) < 2.6


@pytest.mark.parametrize("accounts", ACCOUNTS)
def test_large_jobs_buy_little_where_overdue_ones_fill_the_machine(tmp_path, accounts):
    adas = backlog("ada", 16, 2 * DAY, 30)
    assert 0.9 < times_adas_due(tmp_path, accounts, 19, (8, 8 * HOUR), adas) < 2.1
