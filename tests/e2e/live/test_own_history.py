"""With no job file, `convert`, `simulate`, `compare` and `tune` read the scheduler's history."""

import time

from converting import pick
from live import FOUR_CORES, eventually
from replaying import column, rows_of

CLUSTER = """
extends: fair
nodes:
  - {names: "thin[1-2]", cores: 2, memory: 4G}
  - {names: fat, cores: 2, threads_per_core: 2, memory: 16G, features: [fat], gpus: {t4: 2}}
licenses: {solver: 1}
partitions: {main: {payment: prepaid, default_memory_per_cpu: 1G, default_time: 1h}}
qos: {high: {priority: 9, preempts: [low]}, low: {grace: 1m}}
"""
RUN = "id", "start", "end", "state", "node_list", "cpus", "memory", "gpus", "qos"


def next_second():
    """History counts whole seconds, so it cannot tell the order of two ends within one."""
    time.sleep(1.02 - time.time() % 1)


def submit(scheduler, *options):
    gate = f"{scheduler.work}/gate-$SLURM_JOB_ID"
    return scheduler.submit(*options, "--wrap", f"until [ -e {gate} ]; do sleep 0.05; done")


def end_one_by_one(scheduler):
    while queue := scheduler.queue():
        next_second()
        running = [id for id, job in queue.items() if job["state"] == "RUNNING"]
        for job in running[:1]:
            (scheduler.work / f"gate-{job}").touch()
            assert scheduler.wait(job) == 0


def live_runs(scheduler):
    nodes = [run["node_list"] for job in scheduler.json("history")
             for run in scheduler.show(job["id"])["runs"]]
    rows = rows_of(scheduler.run("convert").stdout)
    return pick([{**row, "node_list": node} for row, node in zip(rows, nodes, strict=True)], *RUN)


def replayed_runs(scheduler, *arguments):
    return pick(rows_of(scheduler.run("simulate", "--schedule", "-", *arguments).stdout), *RUN)


def test_a_replay_under_its_own_policy_gives_its_own_schedule(idle_scheduler):
    scheduler = idle_scheduler.start(CLUSTER)
    account = scheduler.json("quote", "--wrap", "true")["account"]
    scheduler.run("bank", "deposit", account, 1000)
    spread = submit(scheduler, "-N", 2, "--mem", "3G", "-x", "fat", "-L", "solver")
    victim = submit(scheduler, "-q", "low", "-C", "fat", "--exclusive")
    licensed = submit(scheduler, "-L", "solver", "--nice=50")
    array = submit(scheduler, "--array", "1-2%1", "-w", "thin2", "--mem", "100M")
    submit(scheduler, "-d", f"afterok:{array},after:{licensed}", "-n", 3)
    submit(scheduler, "--mem", 0, "--hint", "nomultithread", "--begin", "now+5")
    held = submit(scheduler, "--hold", "--mem", "100M")
    next_second()
    submit(scheduler, "-q", "high", "--gres", "gpu:t4:1")
    scheduler.await_state(victim, "PENDING")
    next_second()
    scheduler.run("requeue", spread)
    eventually(lambda: scheduler.show(spread)["runs"][0]["end"])
    next_second()
    scheduler.run("release", held)
    end_one_by_one(scheduler)

    live = live_runs(scheduler)
    assert {"PREEMPTED", "REQUEUED"} < {run[3] for run in live}
    assert replayed_runs(scheduler) == live

    causes = scheduler.json("waits", "--job", licensed)["causes"]
    assert causes["limit"] > 0 and causes["unexplained"] == 0
    assert scheduler.json("waits", "--job", held)["causes"]["not_eligible"] > 0
    assert scheduler.json("compare")["inferred"]["held_jobs"] == 0

    # A job file has all of it but the bank.
    scheduler.run("convert", "-o", "own.csv")
    assert scheduler.run("convert", "--strict", "own.csv").stdout == scheduler.run("convert").stdout
    assert replayed_runs(scheduler, "--policy", scheduler.policy, "--set",
                         "partitions.main.payment=none", "own.csv") == live


def test_a_reservation_that_is_not_the_policys_is_replayed(scheduler):
    start = int(time.time()) + 2
    scheduler.run("reserve", "add", "course", "--cpus", 2, "--start", start, "--duration", "1h",
                  "--users", scheduler.json("quote", "--wrap", "true")["account"])
    assert scheduler.wait(scheduler.submit("--reservation", "course", "-t", 1, "--", "true")) == 0
    assert replayed_runs(scheduler) == live_runs(scheduler)
    assert "course" in scheduler.run("simulate", "--schedule", "-").stdout
    scheduler.run("reserve", "delete", "course")
    assert scheduler.json("simulate")["finished"] == 1


def test_a_policy_without_nodes_runs_on_the_machine_that_the_scheduler_found(idle_scheduler):
    scheduler = idle_scheduler.start("extends: fair\npartitions: {short: {}}")
    assert scheduler.wait(scheduler.submit("--exclusive", "--", "true")) == 0
    assert replayed_runs(scheduler) == live_runs(scheduler)
    assert replayed_runs(scheduler, "--policy", "easy") == live_runs(scheduler)
    assert replayed_runs(scheduler, "--policy", "easy", "--cpus", 8)[0][4] == "pool"


def test_unfinished_jobs_are_written_too(scheduler):
    running = scheduler.submit_gated("-J", "secret", "-w", "box")
    scheduler.submit("-d", f"afterany:{running}", "--", "true")
    scheduler.await_state(running, "RUNNING")
    rows = rows_of(scheduler.run("convert").stdout)
    assert pick(rows, "state", "dependency") == [("RUNNING", ""), ("PENDING", "afterany:1")]
    summary = scheduler.json("simulate")
    assert (summary["jobs"], summary["skipped"]) == (1, 1)
    hidden = scheduler.run("convert", "--anonymize").stdout
    assert "secret" not in hidden and "box" not in hidden
    assert "MaxProcs: 4" in scheduler.run("convert", "--to", "swf").stdout


def test_imported_history_comes_out_as_it_went_in(scheduler):
    start = int(time.time()) - 10**6
    rows = [f"{i},u{i % 3},lab,{start + 60 * i},{start + 60 * i + 5},{50 + i % 99},600,{1 + i % 2},"
            f"2,{100 + i},{i % 4},box" for i in range(1, 1201)]
    (scheduler.work / "past.csv").write_text("\n".join([
        "id,user,account,submit,start,runtime,time_limit,requested_cpus,allocated_cpus,memory,nice,"
        "only_nodes", *rows]))
    scheduler.run("import-history", "past.csv")
    kept = ("user", "account", "submit", "start", "end", "time_limit", "cpus", "requested_cpus",
            "memory", "nice", "only_nodes")
    assert (pick(rows_of(scheduler.run("convert").stdout), *kept)
            == pick(rows_of(scheduler.run("convert", "past.csv").stdout), *kept))
    assert scheduler.json("simulate") == scheduler.json("simulate", "--policy", scheduler.policy,
                                                        "past.csv")

    compared = scheduler.json("compare", "--policy", "fcfs")
    assert column(compared["policies"], "name") == ["the scheduler's policy", "fcfs"]
    assert compared["jobs"] == 1200
    scheduler.run("tune", "--vary", "scheduling.bookings=1,2", "-o", "tuned.yaml")
    assert "box" in (scheduler.work / "tuned.yaml").read_text()


def test_others_see_no_more_than_show_tells_them(idle_scheduler, users):
    scheduler = idle_scheduler.start(FOUR_CORES)
    first = scheduler.submit_gated(user=users[0])
    second = scheduler.submit("-d", f"afterok:{first}", "--", "true", user=users[0])
    next_second()
    scheduler.open_gate()
    scheduler.wait(second)

    def dependencies(user):
        return column(rows_of(scheduler.run("convert", user=user).stdout), "dependency")

    assert dependencies(users[0]) == ["", "afterok:1"] and dependencies(users[1]) == ["", ""]
    assert "--policy" in scheduler.refusal("simulate", user=users[1])
    rows = rows_of(scheduler.run("simulate", "--policy", scheduler.policy, "--schedule", "-",
                                 user=users[1]).stdout)
    assert pick(rows, *RUN) == live_runs(scheduler)


def test_mistakes_are_named(scheduler):
    for command in (["convert"], ["simulate"], ["compare", "--policy", "easy"],
                    ["tune", "--vary", "scheduling.bookings=1,2"]):
        assert "no job yet" in scheduler.refusal(*command)
        assert "for job files" in scheduler.refusal(*command, "--strict", status=2)
        assert "name no job file" in scheduler.refusal(*command, "--state", ".", "a", status=2)
        assert "no job file named" in scheduler.refusal(*command, "--state", scheduler.work)
