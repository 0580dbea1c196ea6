"""Waiting for, changing and listing jobs; arrays and dependencies."""

import json
import os
import signal

import pytest
from live import FOUR_CORES, ONE_CORE, eventually


def task_states(scheduler, array):
    return [task["state"] for task in scheduler.show(array)["tasks"]]


def test_wait_gives_the_status_as_a_shell_would(scheduler):
    killed = scheduler.submit("--wrap", "kill -9 $$")
    late = scheduler.submit("-t", "1s", "--wrap", "trap 'exit 0' TERM; sleep 60 & wait")
    unrun = scheduler.submit("--hold", "--wrap", "true")
    scheduler.run("cancel", unrun)
    assert scheduler.wait(killed) == 128 + signal.SIGKILL
    assert scheduler.wait(late) != 0 and scheduler.wait(unrun) != 0
    shown = scheduler.json("show", killed, late, unrun)
    assert [job["state"] for job in shown] == ["FAILED", "TIMEOUT", "CANCELLED"]
    assert (shown[2]["start"], shown[2]["exit_code"], shown[2]["charge"]) == (None, None, 0)
    assert "never ran" in scheduler.refusal("logs", unrun)
    assert scheduler.wait(unrun, killed) == 128 + signal.SIGKILL


def test_wrong_ids_are_named_and_the_rest_are_served(scheduler):
    job = scheduler.submit_gated()
    for command in ("show", "why", "logs", "wait", "cancel", "hold", "release", "requeue", "queue"):
        assert "no job 99" in scheduler.refusal(command, 99)
        assert "not a job id" in scheduler.refusal(command, "1x", status=2)
    assert "no job 99" in scheduler.refusal("wait", job, 99)
    assert "no job 99" in scheduler.refusal("cancel", 99, job)
    scheduler.await_state(job, "CANCELLED")
    assert "already ended" in scheduler.run("cancel", job).stderr


def test_hold_and_release(idle_scheduler):
    scheduler = idle_scheduler.start(ONE_CORE)
    first, second = scheduler.submit_gated(), scheduler.submit("--wrap", "true")
    scheduler.run("hold", second)
    assert "RUNNING" in scheduler.refusal("hold", first)
    scheduler.open_gate()
    scheduler.wait(first)
    scheduler.kill()
    assert scheduler.restart().show(second)["state"] == "PENDING"
    assert "has not started" in scheduler.refusal("logs", second)
    scheduler.run("release", second)
    assert scheduler.wait(second) == 0


def test_a_requeued_job_runs_again_and_keeps_both_runs(scheduler):
    job = scheduler.submit("--wrap", "[ -e once ] && exit 0; touch once; sleep 60")
    eventually((scheduler.work / "once").exists)
    scheduler.run("requeue", job)
    assert scheduler.wait(job) == 0
    assert [run["state"] for run in scheduler.show(job)["runs"]] == ["REQUEUED", "COMPLETED"]
    assert "--no-requeue" in scheduler.refusal("requeue", scheduler.submit_gated("--no-requeue"))


def test_a_signal_reaches_a_job_without_cancelling_it(scheduler):
    job = scheduler.submit("--wrap", "trap 'exit 9' USR1; touch ready; sleep 60 & wait")
    eventually((scheduler.work / "ready").exists)
    scheduler.run("cancel", "--signal", "USR1", "--batch", job)
    assert scheduler.wait(job) == 9


def test_an_update_changes_only_what_is_given_and_lasts(scheduler):
    job = scheduler.submit("-H", "-J", "old", "-t", 5, "--wrap", "echo $SLURM_CPUS_PER_TASK")
    scheduler.run("update", job, "-c", 3, "--tag", "amber")
    scheduler.run("update", "--job-name=new", job)
    assert "CPU" in scheduler.refusal("update", job, "-c", 99)
    assert "cannot change" in scheduler.refusal("update", job, "-o", "elsewhere", status=2)
    assert "what to change" in scheduler.refusal("update", job, status=2)
    scheduler.kill()
    shown = scheduler.restart().show(job)
    assert [shown[key] for key in ("name", "cpus", "tag", "time_limit_s")] == [
        "new", 3, "amber", 300,
    ]
    scheduler.run("release", job)
    assert scheduler.run("logs", "-f", job).stdout == "3\n"


def test_a_begin_time_passes_with_nothing_else_happening(scheduler):
    job = scheduler.submit("--begin", "now+1hour", "--wrap", "true")
    assert scheduler.show(job)["reason"] == "BeginTime"
    scheduler.run("update", job, "--begin", "now+2")
    assert scheduler.wait(job) == 0
    assert scheduler.show(job)["start"] > scheduler.show(job)["submit"]


def test_array_ids_work_in_every_command(scheduler):
    array = scheduler.submit_gated("--array=1-6%2", then="echo task $SLURM_ARRAY_TASK_ID")
    assert task_states(scheduler, array) == ["RUNNING"] * 2 + ["PENDING"] * 4
    assert f"{array}_[3-6]" in scheduler.run("queue").stdout
    assert scheduler.json("why", array)["label"] == f"{array}_3"
    scheduler.run("cancel", f"{array}_[4-5]")
    scheduler.run("update", f"{array}_6", "-c", 2)
    scheduler.run("hold", array)
    scheduler.run("release", array)
    scheduler.open_gate()
    assert (scheduler.wait(f"{array}_6"), scheduler.wait(array)) == (0, 1)
    assert [task["cpus"] for task in scheduler.json("history", array)] == [1] * 5 + [2]
    assert scheduler.run("logs", f"{array}_3").stdout == "task 3\n"
    assert scheduler.run("logs", f"{array}_[1-2]").stdout.count("task") == 2
    assert scheduler.show(array)["state"] == "CANCELLED"
    assert scheduler.sql("SELECT count(*) FROM submissions") == [(1,)]


def test_an_array_is_taken_whole_or_not_at_all(idle_scheduler):
    scheduler = idle_scheduler.start(FOUR_CORES + "limits: [{per: user, queued_jobs: 3}]")
    assert "refused" in scheduler.refusal("submit", "-H", "--array=1-4", "--wrap", "true")
    assert scheduler.json("queue") == scheduler.json("history") == []
    assert scheduler.wait(scheduler.submit("--array=1-3", "--wrap", "true")) == 0


@pytest.mark.parametrize("restart", [False, True])
def test_jobs_that_depend_on_arrays(scheduler, restart):
    good = scheduler.submit("-H", "--array=0-2", "--wrap", "true")
    mixed = scheduler.submit("-H", "--array=0-2", "--wrap", "[ $SLURM_ARRAY_TASK_ID != 1 ]")

    def after(dependency, *options):
        return scheduler.submit("-d", dependency, *options, "--wrap", "true")

    all_good, all_mixed = after(f"afterok:{good}"), after(f"afterok:{mixed}")
    any_failed = after(f"afternotok:{mixed}")
    pairwise = after(f"aftercorr:{mixed}", "--array=0-2")
    scheduler.run("release", f"{good}_0", f"{mixed}_1")
    scheduler.wait(f"{good}_0", f"{mixed}_1")
    if restart:
        scheduler.kill()
        scheduler.restart()
    assert {all_good, any_failed} <= scheduler.queue().keys()
    scheduler.run("release", good, mixed)
    assert [scheduler.wait(job) for job in (all_good, any_failed, all_mixed)] == [0, 0, 1]
    scheduler.wait(pairwise)
    assert task_states(scheduler, pairwise) == ["COMPLETED", "CANCELLED", "COMPLETED"]
    assert scheduler.show(f"{pairwise}_1")["reason"] == "DependencyNeverSatisfied"


def test_depending_on_a_job_that_has_long_ended(scheduler):
    failed = scheduler.submit("--wrap", "false")
    scheduler.wait(failed)
    scheduler.stop()
    scheduler.restart()
    expected = {"after": 0, "afterany": 0, "afternotok": 0, "afterok": 1}
    for kind, status in expected.items():
        assert scheduler.wait(scheduler.submit("-d", f"{kind}:{failed}", "--", "true")) == status
    assert "no job 99" in scheduler.refusal("submit", "-d", "afterok:99", "--wrap", "true")


def test_singleton_and_a_changed_dependency(scheduler):
    first = scheduler.submit_gated("-J", "same")
    second = scheduler.submit("-J", "same", "-d", "singleton", "--wrap", "true")
    assert scheduler.json("why", second)["blocked_by"] == [first]
    scheduler.run("update", second, "-d", f"after:{first}")
    assert scheduler.wait(second) == 0


def test_long_lists_and_their_filters(scheduler):
    scheduler.wait(scheduler.submit("--tag", "amber", "-A", "lab", "--wrap", "exit 2"))
    array = scheduler.submit("-H", "--array=1-1200", "--wrap", "true")
    assert [job["array_task"] for job in scheduler.json("queue")] == list(range(1, 1201))
    assert len(scheduler.json("queue", f"{array}_1200", "--states", "pending")) == 1
    scheduler.run("cancel", array)
    ids = [job["id"] for job in scheduler.json("history")]
    assert len(ids) == 1201 and ids == sorted(ids)
    assert [job["id"] for job in scheduler.json("history", "--last", 2)] == ids[-2:]
    for selection in (["--tag", "amber"], ["-A", "lab,other"], ["--states", "failed"], [ids[0]]):
        (job,) = scheduler.json("history", *selection)
        assert job["exit_code"] == 2 and job["peak_memory_mib"] >= 0 and job["cpu_time_s"] >= 0
    assert scheduler.json("history", "--until", "2001-01-01") == []
    assert "not a state" in scheduler.refusal("history", "--states", "done", status=2)


def test_the_queue_as_a_table(scheduler):
    def rows(*options):
        return [row.split() for row in scheduler.run("queue", *options).stdout.splitlines()[1:]]

    first = scheduler.submit_gated("-c4", "-t90", "-J", "a\tb\nc", "-A", "lab")
    second = scheduler.submit("-c2", "-t5", "--tag", "amber", "-J", "n" * 30, "--wrap", "true")
    array = scheduler.submit("-H", "--array=0-20500", "--wrap", "true")
    scheduler.run("cancel", f"{array}_7")
    running, waiting, *held = rows()
    assert running[:2] == [str(first), r"a\x09b\x0ac"] and running[3] == "lab"
    assert running[5:8] == ["RUNNING", "4", "0"] and running[9:] == ["1h30m", "-", "box"]
    assert waiting[1] == "n" * 17 + "..." and waiting[5:11] == "PENDING 2 0 - 5m in".split()
    assert waiting[11] in ("1h30m", "1h29m") and waiting[12] == "(Resources)"
    assert [(row[0], row[-1]) for row in held] == [
        (f"{array}_[{tasks}]", "(JobHeldUser)") for tasks in ("0-6", "8-20500")
    ]
    for selection in (["--tag", "amber"], [second], ["-t", "pending", second, first]):
        assert [row[0] for row in rows(*selection)] == [str(second)]
    assert [row[0] for row in rows("--me", f"{array}_0")] == [f"{array}_0"]
    scheduler.run("cancel", array)


def test_names_stay_text(scheduler):
    name = b"\x1b[2J\"\n\xff\xc2\x9b%s".decode(errors="surrogateescape")
    job = scheduler.submit_gated("-J", name, "--comment", name, "--tag", name)
    scheduler.run("drain", "box", "--reason", name)
    outputs = [scheduler.run(*command).stdout for command in (["queue"], ["show", job], ["nodes"])]
    scheduler.run("cancel", job)
    scheduler.wait(job)
    outputs += [scheduler.run("history").stdout, scheduler.run("history", "--json").stdout]
    assert not set("\x1b\x9b") & set("".join(outputs) + scheduler.log())
    assert json.loads(outputs[-1])[0]["name"] == "\x1b[2J\"\n\ufffd\x9b%s"


def test_logs_of_errors_and_of_what_is_no_file(scheduler):
    job = scheduler.submit("-o", "/dev/null", "-e", "err-\udcff", "--wrap", "echo oh >&2")
    scheduler.wait(job)
    assert scheduler.run("logs", "--stderr", job).stdout == "oh\n"
    assert "not a file" in scheduler.refusal("logs", job)


def test_a_host_list_far_longer_than_the_cluster_is_not_spelt_out(idle_scheduler):
    scheduler = idle_scheduler.start("nodes: [{names: 'n[10-12]', cores: 1}]")
    ones = "[" + ",".join("1" * 100) + "]"
    assert "over 1003 names" in scheduler.refusal("submit", "-x", f"n{ones}{ones}", "--", "true")
    assert "no node `n13`" in scheduler.refusal("submit", "-x", "n[10-99]", "--", "true")
    assert scheduler.wait(scheduler.submit("-x", "n[10,10,11]", "--", "true")) == 0


def test_logs_say_why_a_job_could_not_start(scheduler):
    job = scheduler.submit("-o", "nowhere/out", "--", "true")
    scheduler.wait(job)
    assert "could not start: cannot write its output" in scheduler.refusal("logs", job)


def test_logs_leave_a_job_that_writes_to_a_pipe_alone(scheduler):
    os.mkfifo(scheduler.work / "pipe")
    job = scheduler.submit("-o", "pipe", "--wrap", "echo hi")
    scheduler.await_state(job, "RUNNING")
    assert "not a file" in scheduler.refusal("logs", job)
    assert scheduler.show(job)["state"] == "RUNNING"
    assert (scheduler.work / "pipe").read_text() == "hi\n"


def test_a_large_array_is_updated_in_pieces_to_its_last_task(scheduler):
    array = scheduler.submit("--hold", "--array", "1-2500", "--", "true")
    lone = scheduler.submit("--hold", "--", "true")
    scheduler.run("cancel", f"{array}_[2001-2499]")
    scheduler.run("update", lone, f"{array}_[1-2499]", lone, array, "-t", 7)
    assert [job["time_limit_s"] for job in scheduler.json("queue")] == [420] * 2002


def test_scattered_tasks_of_a_large_array_are_changed_and_no_others(scheduler):
    array = scheduler.submit("--hold", "--array", "0-5998:2", "--", "true")
    scheduler.run("cancel", f"{array}_[0-1999:3,2000-3999:50,5001-9000]")
    scheduler.run("update", f"{array}_[0-2999:4]", "-t", 7)
    cancelled = {*range(0, 2000, 3), *range(2000, 4000, 50), *range(5001, 9001)}
    assert {job["array_task"]: job["time_limit_s"] == 420 for job in scheduler.json("queue")} == {
        task: task < 3000 and task % 4 == 0 for task in range(0, 6000, 2) if task not in cancelled}


def test_a_large_array_is_shown_whole_and_cancelled_with_no_task_starting(scheduler):
    array = scheduler.submit_gated("--array=1-2500", "-o", "/dev/null")
    shown = scheduler.show(array)
    assert [task["array_task"] for task in shown["tasks"]] == list(range(1, 2501))
    assert shown["state"] == "RUNNING" and "pages" not in shown
    scheduler.run("cancel", array)
    scheduler.wait(array)
    started = [task["array_task"] for task in scheduler.show(array)["tasks"] if task["run_count"]]
    assert started == [1, 2, 3, 4]


def test_the_totals_of_a_large_array_cover_its_last_page(scheduler):
    array = scheduler.submit("--hold", "--array=1-1001", "--wrap", "exit 9")
    scheduler.run("release", f"{array}_1001")
    assert scheduler.wait(f"{array}_1001") == 9
    scheduler.run("cancel", array)
    assert scheduler.show(array)["exit_code"] == 9
