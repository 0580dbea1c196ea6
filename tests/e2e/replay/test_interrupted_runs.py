"""Jobs with several runs in a record, which every command must count alike."""

import pytest
from harness import mete, mete_json
from replaying import busy_history, column, rows_of, schedule, write

HOUR = 3600
HEAD = "id,user,qos,submit,start,runtime,state,time_limit,cpus\n"
EVICTING = "nodes: [{names: 'c[1-4]', cores: 4}]\nqos: {normal: {preempts: [low]}, low: {}}\n"
FIGURES = ["finished", "unfinished", "mean_wait_s", "median_wait_s", "p95_wait_s", "max_wait_s",
           "new_work_mean_wait_s", "mean_bounded_slowdown", "utilization", "fairness", "cpu_hours"]


def record(folder, *runs):
    """Each run is (id, user, submit, start, end, state), in hours, and takes four CPUs."""
    return write(folder, "record.csv", HEAD + "".join(
        f"{job},{user},,{submit * HOUR},{start * HOUR},{end - start}h,{state},4h,4\n"
        for job, user, submit, start, end, state in runs))


def interrupted(folder, state):
    return record(folder, (1, "ann", 0, 0, 1, state), (2, "bob", 0, 1, 3, "COMPLETED"),
                  (1, "ann", 1, 3, 5, "COMPLETED"))


def causes(result):
    return {cause: wait_s for cause, wait_s in result["causes"].items() if wait_s}


def figures(row):
    return {key: row[key] for key in FIGURES}


@pytest.fixture
def evictions(tmp_path):
    """A policy that evicts, and its own schedule."""
    policy = write(tmp_path, "policy.yaml", EVICTING)
    head, *rows = busy_history().splitlines()
    jobs = f"{head},qos\n" + "".join(
        f"{row},{'low' if number % 3 else 'normal'}\n" for number, row in enumerate(rows))
    text = mete("simulate", "--policy", policy, "--schedule", "-", "-", input=jobs).stdout
    assert column(rows_of(text), "state").count("PREEMPTED") > 20
    return "--policy", policy, write(tmp_path, "schedule.csv", text)


@pytest.mark.parametrize("state", ["PREEMPTED", "REQUEUED", "NODE_FAIL"])
def test_a_run_that_was_cut_short_held_its_cpus(tmp_path, state):
    jobs = interrupted(tmp_path, state)
    assert causes(mete_json("waits", "--cpus", 4, "--job", 2, jobs)) == {"cpus": HOUR}
    result = mete_json("compare", "--policy", "easy", "--cpus", 4, jobs)
    assert (result["recorded"]["utilization"], result["recorded"]["cpu_hours"]) == (1, 20)
    assert result["inferred"]["held_jobs"] == 0
    assert result["inferred"]["unchangeable_share"] == (0.25 if state == "PREEMPTED" else 0)
    text = " ".join(mete("compare", "--policy", "easy", "--cpus", 4, jobs).stdout.split())
    assert ("25% would stay under any policy" in text) == (state == "PREEMPTED")
    assert " 0% would stay" not in text


def test_an_evicted_job_is_replayed_once_and_waits_from_its_first_submission(tmp_path):
    jobs = interrupted(tmp_path, "PREEMPTED")
    summary = mete_json("simulate", "--cpus", 4, jobs)
    assert (summary["jobs"], summary["earlier_runs"], summary["skipped"]) == (2, 1, 0)
    assert causes(mete_json("waits", "--cpus", 4, "--job", 1, jobs)) == {
        "not_eligible": HOUR, "cpus": 2 * HOUR}


def test_an_evicted_task_does_not_fail_its_array(tmp_path):
    jobs = write(tmp_path, "jobs.csv", """id,user,submit,start,runtime,state,cpus,dependency
1_0,ann,0,0,10,PREEMPTED,1,
1_0,ann,0,20,10,COMPLETED,1,
2,ann,1,30,10,COMPLETED,1,afterok:1
""")
    assert column(schedule("--cpus", 4, jobs), "state") == ["COMPLETED"] * 2


def test_a_schedule_with_evictions_hides_nothing(evictions):
    waits = mete_json("waits", *evictions)
    assert waits["causes"]["unexplained"] == 0 and waits["inferred"]["outages"] == []
    assert waits["causes"]["not_eligible"] == mete_json("simulate", *evictions)["causes"][
        "not_eligible"]
    result = mete_json("compare", *evictions)
    assert figures(result["recorded"]) == pytest.approx(figures(result["policies"][0]))
    stats = mete_json("stats", *evictions)
    for key in "mean_wait_s", "new_work_mean_wait_s":
        assert stats[key] == pytest.approx(result["recorded"][key])


def test_the_hold_of_an_evicted_job_is_that_of_its_first_run(tmp_path):
    jobs = record(tmp_path, (1, "ann", 0, 2, 3, "PREEMPTED"), (1, "ann", 3, 9, 10, "COMPLETED"))
    result = mete_json("compare", "--policy", write(tmp_path, "policy.yaml", EVICTING), jobs)
    assert result["policies"][0]["mean_wait_s"] == 2 * HOUR


def test_evictions_that_the_policy_cannot_repeat_are_holds(tmp_path):
    jobs = record(tmp_path, (1, "ann", 0, 0, 10, "PREEMPTED"), (2, "bob", 9, 10, 11, "COMPLETED"),
                  (1, "ann", 10, 11, 12, "COMPLETED"))
    mete("calibrate", "--cpus", 4, jobs, "-o", tmp_path / "learnt.yaml")
    baseline = mete_json("compare", "--policy", tmp_path / "learnt.yaml", jobs)["baseline"]
    assert (baseline["recorded_mean_wait_s"], baseline["is_off"]) == (6 * HOUR, False)


def test_every_command_gives_a_requeued_job_the_wait_of_its_last_run(tmp_path):
    jobs = interrupted(tmp_path, "REQUEUED")
    result = mete_json("compare", "--policy", "easy", "--cpus", 4, jobs)
    assert figures(result["recorded"]) == figures(result["policies"][0])
    learnt = mete_json("calibrate", "--cpus", 4, jobs)
    others = [mete_json(*command, jobs) for command in (
        ["stats"], ["waits", "--cpus", 4], ["simulate", "--policy", "easy", "--cpus", 4])]
    assert {each["jobs"] for each in (result, result["fidelity"], learnt, *others)} == {2}
    assert [user["jobs"] for user in result["by"]["user"]] == [1, 1]
    assert {each["mean_wait_s"] for each in (result["recorded"], *others)} == {1.5 * HOUR}
    assert {each[f"{side}_mean_wait_s"] for side in ("recorded", "replayed") for each in (
        result["baseline"], result["fidelity"], learnt["baseline"])} == {1.5 * HOUR}


@pytest.mark.parametrize("runs, wait_h", [
    ([(0, 1, 2, "RESIZING"), (2, 2, 3, "COMPLETED")], 1),
    ([(0, 1, 2, "RESIZING"), (2, 2, 3, "REQUEUED"), (3, 6, 7, "COMPLETED")], 3),
    ([(0, 1, 2, "PREEMPTED"), (2, 3, 4, "PREEMPTED"), (4, 6, 7, "COMPLETED")], 6),
    ([(0, 1, 2, "REQUEUED"), (2, 3, 4, "PREEMPTED"), (4, 6, 7, "COMPLETED")], 4),
    ([(0, 1, 2, "NODE_FAIL"), (2, 2, 3, "COMPLETED")], 0),
    ([(0, 1, 2, "PREEMPTED"), (2, 3, 4, "RESIZING"), (4, 4, 5, "COMPLETED")], 3),
    ([(0, 1, 2, "PREEMPTED"), (2, 3, 4, "NODE_FAIL"), (4, 6, 7, "COMPLETED")], 2),
])
def test_a_job_has_one_wait_whatever_cut_it_short(tmp_path, runs, wait_h):
    jobs = record(tmp_path, *((1, "ann", *run) for run in runs))
    result = mete_json("compare", "--policy", "easy", "--cpus", 4, jobs)
    assert result["jobs"] == result["policies"][0]["jobs"] == 1
    assert result["recorded"]["mean_wait_s"] == wait_h * HOUR
    for other in mete_json("stats", jobs), mete_json("waits", "--cpus", 4, jobs):
        assert (other["jobs"], other["mean_wait_s"]) == (1, wait_h * HOUR)
        assert sum(other["causes"].values()) == wait_h * HOUR
