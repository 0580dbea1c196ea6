"""The default is fair, quick and starves nobody, and no preset rewards a trick."""

import random
import statistics

import pytest
from harness import ROOT, mete_json
from replaying import inputs, schedule

POOL = "nodes: [{names: box, cores: 16}]\n"
PRESETS = sorted(path.stem for path in (ROOT / "presets").glob("*.yaml"))
THREE_TO_ONE = "accounts: {large: {shares: 3, users: '*'}, small: {shares: 1, users: '*'}}\n"
HOUR = 3600
DAY = 24 * HOUR


def job(user, submit, cpus, runtime, limit=None, account=None):
    return user, account or user, submit, cpus, runtime, limit or 2 * runtime


def job_file(jobs):
    rows = [",".join(map(str, each)) for each in sorted(jobs, key=lambda each: each[2])]
    return "\n".join(["user,account,submit,cpus,runtime,time_limit", *rows, ""])


def replay(tmp_path, preset, jobs, more=""):
    return schedule(*inputs(tmp_path, f"extends: {preset}\n{POOL}{more}", job_file(jobs)))


def wait_s(row):
    return int(row["start"]) - int(row["submit"])


def cpu_s_until(rows, until_s, **where):
    return sum(int(row["cpus"]) * (min(int(row["end"]), until_s) - min(int(row["start"]), until_s))
               for row in rows if where.items() <= row.items())


def light_users(dice, days, load, mean_s):
    jobs, now = [], 0
    while now < days * DAY:
        now += int(dice.expovariate(load * 16 / (2.5 * mean_s)))
        jobs.append(job(f"user{dice.randint(1, 30)}", now, dice.randint(1, 4),
                        int(dice.expovariate(1 / mean_s)) + 1))
    return jobs


def test_a_heavy_users_wide_job_does_not_starve(tmp_path):
    jobs = [job("big", 0, 16, DAY), job("big", 26 * HOUR, 16, 2 * HOUR)]
    rows = replay(tmp_path, "fair", jobs + light_users(random.Random(2), 40, 0.85, 4 * HOUR))
    assert 20 * HOUR <= max(wait_s(row) for row in rows if row["user"] == "big") < 2 * DAY


@pytest.mark.parametrize("first_day, days", [(0, 1), (0, 2), (20, 2), (20, 3)])
def test_one_large_run_does_not_cost_a_user_the_bound(tmp_path, first_day, days):
    jobs = [job("big", first_day * DAY, 16, days * DAY),
            job("big", (first_day + days) * DAY + 2 * HOUR, 16, 12 * HOUR)]
    text = job_file(jobs + light_users(random.Random(2), 60, 0.85, 4 * HOUR))
    easy, fair = (mete_json("simulate", *inputs(tmp_path, f"extends: {preset}\n{POOL}", text))
                  for preset in ("easy", "fair"))
    assert fair["max_first_in_line_wait_s"] <= 1.25 * easy["max_wait_s"]


def test_a_flood_delays_only_its_owner(tmp_path):
    jobs = [job("flood", 0, 4, HOUR)] * 1000 + [job("ada", 5 * DAY, 4, HOUR)]
    arguments = inputs(tmp_path, "extends: fair\n" + POOL, job_file(jobs))
    summary = mete_json("simulate", *arguments)
    assert summary["max_wait_s"] > 10 * DAY
    assert summary["max_first_in_line_wait_s"] == HOUR


def test_short_jobs_go_first_among_equal_users(tmp_path):
    jobs = [job("ada", 0, 16, HOUR), job("bob", 1, 16, 10 * HOUR), job("cy", 2, 16, 60)]
    rows = replay(tmp_path, "fair", jobs)
    assert [row["user"] for row in sorted(rows, key=lambda row: int(row["start"]))] == [
        "ada", "cy", "bob"]


@pytest.mark.parametrize("large_sizes, small_sizes, small_users", [
    ([4, 6, 8], [1], 1), ([1, 2], [4, 8], 3), ([1, 2, 4, 8], [1, 2], 40)])
def test_accounts_get_their_shares(tmp_path, large_sizes, small_sizes, small_users):
    dice = random.Random(1)
    jobs = []
    for now in range(0, 20 * DAY, 900):
        jobs.append(job(f"a{dice.randrange(4)}", now, dice.choice(large_sizes),
                        dice.randint(2, 6) * HOUR, account="large"))
        jobs.append(job(f"b{dice.randrange(small_users)}", now, dice.choice(small_sizes),
                        dice.randint(1, 4) * HOUR, account="small"))
    rows = replay(tmp_path, "fair", jobs, THREE_TO_ONE)
    share = cpu_s_until(rows, 20 * DAY, account="large") / cpu_s_until(rows, 20 * DAY)
    assert share == pytest.approx(0.75, abs=0.05)


def steady_demand(dice, user, cpus, run_s, account=None):
    """Enough to fill the machine alone, for 60 days."""
    return [job(user, now, cpus, int(run_s * dice.uniform(0.7, 1.3)), 3 * run_s // 2, account)
            for now in range(0, 60 * DAY, run_s * cpus // 16)]


def share_after_a_week(rows, **where):
    def cpu_s(**where):
        return cpu_s_until(rows, 60 * DAY, **where) - cpu_s_until(rows, 7 * DAY, **where)
    return cpu_s(**where) / cpu_s()


@pytest.mark.parametrize("accounts", ["", "accounts: {lab: {users: '*'}}\n"])
@pytest.mark.parametrize("cpus, run_s", [(4, 2 * DAY), (16, DAY), (16, 2 * DAY)])
def test_packing_work_into_large_jobs_buys_no_share(tmp_path, accounts, cpus, run_s):
    dice = random.Random(1)
    jobs = [each for user, *shape in [("ada", 4, 4 * HOUR), ("bob", 4, 4 * HOUR),
                                      ("gamer", cpus, run_s)]
            for each in steady_demand(dice, user, *shape, "lab")]
    rows = replay(tmp_path, "fair", jobs, accounts)
    # A job of two days on the whole machine overshoots, and some of that decays before it is paid.
    most = 0.42 if run_s * cpus > 16 * DAY else 0.38
    assert 0.28 < share_after_a_week(rows, user="gamer") < most


@pytest.mark.parametrize("users", [1, 3])
def test_a_small_overdue_job_pays_for_the_backfill_that_it_lets_in(tmp_path, users):
    dice = random.Random(1)
    jobs = steady_demand(dice, "ada", 16, 4 * HOUR, "large")
    jobs += [(f"b{dice.randrange(users)}", *rest)
             for _, *rest in steady_demand(dice, "b", 1, 8 * HOUR, "small")]
    rows = replay(tmp_path, "fair", jobs, THREE_TO_ONE)
    assert share_after_a_week(rows, account="large") == pytest.approx(0.75, abs=0.05)


def test_shares_hold_where_only_the_gpus_are_scarce(tmp_path):
    policy = ("extends: fair\nnodes: [{names: box, cores: 64, gpus: 4}]\n"
              "partitions: {main: {rates: {gpu: 1}}}\n" + THREE_TO_ONE)
    jobs = ("user,account,submit,cpus,gpus,runtime,time_limit\n" + "ada,large,0,1,1,2h,2h\n" * 3000
            + "bob,small,0,1,4,12h,12h\ncy,small,0,1,4,12h,12h\n" * 50)
    rows = [{**row, "cpus": row["gpus"]} for row in schedule(*inputs(tmp_path, policy, jobs))]
    assert share_after_a_week(rows, account="large") == pytest.approx(0.75, abs=0.05)


@pytest.mark.parametrize("rates, share", [("{}", 0.5), ("{rates: {cpu: 1}}", 0.89)])
def test_asking_for_few_cpus_buys_no_gpus_unless_the_site_says_so(tmp_path, rates, share):
    policy = ("extends: fair\nnodes: [{names: box, cores: 32, gpus: 4}]\n"
              f"partitions: {{main: {rates}}}")
    jobs = "user,submit,cpus,gpus,runtime,time_limit\n"
    jobs += "ada,0,8,1,4h,4h\nbob,0,1,1,4h,4h\n" * 1500
    rows = schedule(*inputs(tmp_path, policy, jobs))
    assert {(row["user"], float(row["billing"])) for row in rows} == {("ada", 8), ("bob", 1)}
    by_gpus = [{**row, "cpus": row["gpus"]} for row in rows]
    assert share_after_a_week(by_gpus, user="bob") == pytest.approx(share, abs=0.05)


def test_a_gpu_counts_the_same_in_every_partition(tmp_path):
    policy = ("extends: fair\npartitions: {a100: {nodes: big}, all: {}}\n"
              "nodes: [{names: big, cores: 64, gpus: {a100: 4}},"
              " {names: 'small[1-4]', cores: 16, gpus: {t4: 8}}]")
    jobs = "user,partition,submit,cpus,gpus,gpu_type,runtime,time_limit\n"
    jobs += "ada,all,0,1,1,a100,4h,4h\nbob,a100,0,1,1,a100,4h,4h\n" * 1500
    rows = schedule(*inputs(tmp_path, policy, jobs))
    assert share_after_a_week(rows, user="bob") == pytest.approx(0.5, abs=0.05)


def test_shares_hold_where_users_submit_only_as_their_jobs_end(tmp_path):
    dice = random.Random(1)
    chains = [(f"a{i % 4}", "large", 4) for i in range(12)]
    chains += [(f"b{i}", "small", 1 + i % 2) for i in range(40)]
    lines = ["id,user,account,cpus,submit,runtime,time_limit,dependency"]
    for index, (user, account, cpus) in enumerate(150 * chains, 1):
        after = f"afterany:{index - len(chains)}" if index > len(chains) else ""
        lines.append(f"{index},{user},{account},{cpus},0,{dice.randint(2, 5)}h,6h,{after}")
    rows = schedule(*inputs(tmp_path, f"extends: fair\n{POOL}{THREE_TO_ONE}", "\n".join(lines)))
    share = cpu_s_until(rows, 20 * DAY, account="large") / cpu_s_until(rows, 20 * DAY)
    assert share == pytest.approx(0.75, abs=0.05)


@pytest.mark.parametrize("seed", range(5))
def test_an_account_with_few_shares_does_not_starve_where_there_is_room(tmp_path, seed):
    dice = random.Random(seed)
    jobs = [(user, "large", *rest) for user, _, *rest in light_users(dice, 60, 0.5, 2 * HOUR)]
    jobs += [job(f"wide{dice.randrange(6)}", dice.randrange(60 * DAY), 16,
                 dice.randint(1, 4) * HOUR, DAY, "small") for _ in range(80)]
    accounts = THREE_TO_ONE.replace("3", "9")
    easy, fair = (mete_json("simulate", *inputs(tmp_path, f"extends: {preset}\n{POOL}{accounts}",
                                                job_file(jobs))) for preset in ("easy", "fair"))
    assert fair["max_first_in_line_wait_s"] <= 1.25 * easy["max_wait_s"]


def test_one_users_backlog_does_not_move_the_bound_for_others(tmp_path):
    limit = "limits: [{per: user, where: {user: idle}, running_jobs: 1}]\n"
    jobs = light_users(random.Random(2), 40, 0.7, HOUR // 2)
    jobs += [job("big", day * DAY, 16, 2 * HOUR) for day in range(20, 40, 2)]
    waits = [statistics.mean(wait_s(row) for row in replay(tmp_path, "smart", each, limit)
                             if row["user"] == "big")
             for each in (jobs, jobs + [job("idle", 0, 1, HOUR)] * 240)]
    assert waits[1] < 1.2 * waits[0]


# A strategy turns the gamer's honest jobs into those that they submit.

def fresh_accounts(jobs):
    return [(user, f"made-up-{number}", *rest) for number, (user, _, *rest) in enumerate(jobs)]


def anothers_account(jobs):
    return [(user, "ada", *rest) for user, _, *rest in jobs]


def decoy(before, run_s=1):
    """Like that job in all that the scheduler can see, and a little earlier."""
    user, _, submit, cpus, runtime, limit = before
    return job(user, max(submit - runtime // 4, 0), cpus, run_s, limit)


def steady_decoys(jobs):
    runtime, limit = jobs[0][4:]
    return jobs + [job("gamer", now, 4, 1, limit) for now in range(0, jobs[-1][2], runtime // 6)]


def decoys(count, every, run_s=1):
    def strategy(jobs):
        return jobs + [decoy(each, run_s) for each in jobs[::every]] * count
    return pytest.param(strategy, id=f"{count}-decoys-for-{every}")


def copies_behind_each_job(jobs):
    """So that it is their scout."""
    return jobs + [job("gamer", each[2], 4, 1, each[5]) for each in jobs] * 32


def wait_left_by(tmp_path, preset, strategy, run_s, seed=3):
    """The gamer's wait against the others', as a part of what it is with honest jobs."""
    dice = random.Random(seed)
    jobs, now = [], 0
    while now < 240 * run_s:
        now += int(dice.expovariate(0.95 * 16 / (4 * run_s)))
        jobs.append(job(dice.choice(["gamer", "ada", "bob", "cy"]), now, 4, run_s))
    others = [each for each in jobs if each[0] != "gamer"]
    own = [each for each in jobs if each[0] == "gamer"]

    def wait_against_others(gamers_jobs):
        rows = [row for row in replay(tmp_path, preset, others + gamers_jobs)
                if int(row["runtime"]) == run_s]
        return (statistics.mean(wait_s(row) for row in rows if row["user"] == "gamer")
                / statistics.mean(wait_s(row) for row in rows if row["user"] != "gamer"))

    return wait_against_others(strategy(own)) / wait_against_others(own)


@pytest.mark.parametrize("strategy", [fresh_accounts, anothers_account, steady_decoys,
                                      decoys(5, 1, run_s=20), copies_behind_each_job])
@pytest.mark.parametrize("preset", PRESETS)
def test_no_strategy_gains_on_honest_users(tmp_path, preset, strategy):
    assert wait_left_by(tmp_path, preset, strategy, 2 * HOUR) > 0.9


@pytest.mark.parametrize("run_s", [30, 60, 240, 1200, 2 * HOUR])
@pytest.mark.parametrize("strategy", [decoys(1, 20), decoys(1, 4), decoys(1, 2), decoys(1, 1),
                                      decoys(2, 1), decoys(3, 3), decoys(3, 6), decoys(16, 1)])
@pytest.mark.parametrize("preset", ["fair", "smart"])
def test_no_number_of_decoys_gains_where_run_times_are_predicted(tmp_path, preset, strategy, run_s):
    """Among jobs that are all alike, one seed's luck is worth a fifth either way."""
    assert statistics.mean(wait_left_by(tmp_path, preset, strategy, run_s, seed)
                           for seed in range(6)) > 0.9


@pytest.mark.parametrize("strategy", [decoys(1, 20), decoys(1, 4), decoys(1, 2), decoys(1, 1)])
def test_passing_for_a_user_whose_jobs_sometimes_fail_gains_nothing(tmp_path, strategy):
    assert wait_left_by(tmp_path, "fair", strategy, 2 * HOUR) > 0.9
