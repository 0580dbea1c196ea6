"""A job's start depends only on what concerns it, and near misses are counted exactly."""

import random

import pytest
from harness import ROOT, mete_json
from replaying import inputs, schedule

PRESETS = sorted(path.stem for path in (ROOT / "presets").glob("*.yaml"))


def starts_by_id(folder, policy, jobs):
    return {row["id"]: (row["start"], row["node_list"])
            for row in schedule(*inputs(folder, policy, jobs))}


def test_a_refused_job_moves_no_start(tmp_path):
    policy = '{extends: easy, nodes: [{names: "n[1-2]", cores: 4}]}'
    jobs = ("id,user,submit,cpus,runtime,time_limit\na,u,0,2,15,60\nb,u,4,3,15,60\n"
            "c,u,4,5,25,40\nd,u,4,4,5,40\ne,u,8,2,30,60\nf,u,8,1,5,60\n")
    alone = starts_by_id(tmp_path, policy, jobs)
    assert starts_by_id(tmp_path, policy, jobs + "x,u,20,9999,1,1\n")["f"] == alone["f"]


@pytest.mark.parametrize("preset", PRESETS)
def test_strangers_who_take_nothing_move_no_start(preset, tmp_path):
    policy = (f"extends: {preset}\n"
              'nodes: [{names: "n[1-3]", cores: 4}, {names: n4, cores: 6}]\n'
              "partitions: {main: {}, copy: {max_cpus: 0}}\n"
              "priority: {max_age: 2h}\n")
    dice = random.Random(2).random
    header = "id,user,partition,submit,begin,cpus,runtime,time_limit\n"
    jobs = []
    for job in range(400):
        runtime = 1 + int(3000 * dice() ** 2)
        jobs.append(f"{job},user{int(5 * dice())},main,{job * 250 + int(250 * dice())},,"
                    f"{1 + int(14 * dice() ** 2)},{runtime},{int(runtime * (1 + 3 * dice()))}\n")
    shapes = "main,{},,9999,1,1", "main,{},900000,1,1,1", "copy,{},,0,10,10"
    strangers = [f"x{job},stranger{job},{shapes[job % 3].format(int(100000 * dice()))}\n"
                 for job in range(600)]
    alone = starts_by_id(tmp_path, policy, header + "".join(jobs))
    beside = starts_by_id(tmp_path, policy, header + "".join(jobs + strangers))
    assert {job: beside[job] for job in alone} == alone


def test_an_eviction_counts_on_no_job_that_merely_ends_in_the_grace(tmp_path):
    policy = ("nodes: [{names: n1, cores: 8}]\nlicenses: {solver: 1}\n"
              "qos: {high: {preempts: [low]}, low: {grace: 10m}}\n"
              "reservations: {r: {start: 1, cpus: 4}}\n")
    jobs = ("id,user,qos,submit,begin,runtime,time_limit,cpus,licenses\n"
            "A,ada,high,10000,,1800,1800,2,\nB,bob,low,10000,,9000,9000,1,solver\n"
            "C,cy,high,10010,,600,600,3,solver\n")
    for more in "", "D,dan,normal,11300,90000,1,1,1,\n":
        assert starts_by_id(tmp_path, policy, jobs + more)["C"] == ("12400", "n1")


def test_an_exclusive_job_finds_the_nodes_that_a_reserved_count_leaves(tmp_path):
    policy = ('nodes: [{names: "n[1-2]", cores: 4}, {names: n3, cores: 1}]\n'
              "reservations: {r: {start: 1, cpus: 3}}\n")
    jobs = "id,user,submit,runtime,time_limit,cpus,exclusive\nX,ada,10010,600,600,5,yes\n"
    assert starts_by_id(tmp_path, policy, jobs)["X"] == ("10010", "n[1,3]")


def test_a_job_behind_a_like_one_books_anew_when_it_is_overdue(tmp_path):
    policy = ("nodes: [{names: n1, cores: 2}, {names: n2, cores: 1}]\n"
              "partitions: {main: {}, zero: {max_cpus: 0}}\nscheduling: {bookings: all}\n"
              "priority: {weights: {urgency: 10000}, overdue_after: 10m}\n"
              "fairshare: {every: 100s}\n")
    jobs = ("id,user,submit,runtime,time_limit,cpus,nodes,partition\n2,dan,10000,7200,7200,2,,\n"
            "3,dan,10000,7200,7200,2,,\n7,dan,11200,7200,7200,2,,\n9,bob,11500,3000,3000,2,1,\n"
            "N,eve,11800,15000,15000,1,,\n")
    alone = starts_by_id(tmp_path, policy, jobs)
    beside = starts_by_id(tmp_path, policy, jobs + "Z,zed,11790,10,10,0,,zero\n")
    assert int(alone["7"][0]) < int(alone["9"][0])
    assert {job: beside[job] for job in alone} == alone


def conservative_near_misses(jobs, cpus):
    """Plans every waiting job afresh at each arrival and end, second by second."""
    promised, starts, now = {}, {}, 0
    while len(starts) < len(jobs):
        free = [cpus] * (1 + sum(limit for _, _, _, limit in jobs))
        for job in sorted(range(len(jobs)), key=lambda job: job not in starts):
            submit, width, runtime, limit = jobs[job]
            if job in starts and starts[job] + runtime > now:
                first, length = 0, starts[job] + limit - now
            elif job not in starts and submit <= now:
                first, length = 0, limit
                while short := [at for at in range(first, first + limit) if free[at] < width]:
                    first = short[-1] + 1
                promised[job] = min(promised.get(job, now + first), now + first)
                if first == 0:
                    starts[job] = now
            else:
                continue
            for at in range(first, first + length):
                free[at] -= width
        times = [job[0] for job in jobs] + [start + jobs[job][2] for job, start in starts.items()]
        now = min(time for time in times if time > now)
    return sum(start > promised[job] for job, start in starts.items())


def test_near_misses_are_exact_with_a_hundred_bookings(tmp_path):
    dice = random.Random(3).random
    jobs = []
    for job in range(120):
        limit = 2 + int(30 * dice() ** 2)
        jobs.append((job // 10, 1 + int(16 * dice() ** 2), 1 + int(limit * dice() ** 0.3), limit))
    text = "submit,cpus,runtime,time_limit\n" + "".join("%d,%d,%d,%d\n" % job for job in jobs)
    summary = mete_json("simulate", "--cpus", 16, *inputs(tmp_path, "extends: conservative", text))
    assert summary["near_misses"] == conservative_near_misses(jobs, 16) > 10


def test_a_job_for_any_gpu_goes_round_a_type_whose_cap_is_full(tmp_path):
    policy = ("nodes: [{names: a, cores: 8, gpus: {a100: 4}}, {names: t, cores: 8, gpus: {t4: 4}}]"
              '\nlimits: [{per: user, "gpu:a100": 2}]\n')
    jobs = "id,user,submit,runtime,cpus,gpus\n1,ada,0,100,2,2\n2,ada,1,100,1,1\n"
    assert starts_by_id(tmp_path, policy, jobs) == {"1": ("0", "a"), "2": ("1", "t")}
