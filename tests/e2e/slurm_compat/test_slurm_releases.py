"""The scheduler watches each release of Slurm through its recorded answers, with no root."""

import json
import re
import time
from pathlib import Path

import pytest
from live import Scheduler, eventually
from slurm_answers import POLICY, check_nodes, is_understood, stand_in

RECORDED = Path(__file__).parents[2] / "recorded/releases"
INSTANT = r"\b1\d{9}\b"


@pytest.fixture
def watcher(tmp_path_factory):
    """Recorded jobs never end, so unlike other schedulers this one is not waited for."""
    scheduler = Scheduler(tmp_path_factory.mktemp("w"))
    yield scheduler
    scheduler.stop()
    assert "Sanitizer" not in scheduler.log() and "runtime error:" not in scheduler.log()


def watch(scheduler, release, change=lambda text: text):
    """Runs that ended by the second of its start are not its own, so times move to just after."""
    text = change((RECORDED / f"{release}.json").read_text())
    answers = scheduler.folder / "answers"
    answers.write_text(json.dumps({
        question: [] if question.startswith(("squeue -", "sacct ")) and "version" not in question
        else said for question, said in json.loads(text).items()}))
    scheduler.env = {"PATH": stand_in(scheduler.folder / "bin"), "ANSWERS": str(answers)}
    scheduler.start(POLICY, "--backend", "slurm")
    [accounts] = [said for asked, said in json.loads(text).items() if asked.startswith("sacct ")]
    ends = [int(re.findall(INSTANT, row)[-1]) for row in accounts]
    ahead_s = int(time.time()) + 1 - min(ends)
    time.sleep(max(ends) + ahead_s - time.time())
    draft = answers.with_suffix(".new")
    draft.write_text(re.sub(INSTANT, lambda found: str(int(found[0]) + ahead_s), text))
    draft.rename(answers)


@pytest.mark.parametrize("release", ["22.05", "24.11", "26.05"])
def test_each_release_means_the_same(watcher, release):
    watch(watcher, release)
    eventually(lambda: is_understood(watcher))
    check_nodes(watcher)
    assert watcher.json("status")["problem"] is None


def test_a_node_that_powers_down_takes_no_jobs(watcher):
    watch(watcher, "26.05", lambda text: text.replace("drained<|>fan", "idle%<|>none"))
    assert "powering down" in watcher.json("nodes")[2]["reason"]


def test_an_unknown_kind_of_sharing_is_given_no_meaning(watcher):
    watch(watcher, "26.05", lambda text: text.replace("<|>NO<|>", "<|>RACK<|>"))
    eventually(lambda: "Exclusive=RACK" in watcher.run("status", status=None).stdout)
    assert [job["cpus"] for job in watcher.json("queue") if job["name"] == "plain"] == [1]


def test_a_job_that_is_being_expedited_waits(watcher):
    watch(watcher, "26.05", lambda text: text.replace("<|>PENDING<|>", "<|>EXPEDITING<|>"))
    eventually(lambda: [job for job in watcher.json("queue") if job["reason"] == "JobHeldUser"])
    assert watcher.json("status")["problem"] is None
