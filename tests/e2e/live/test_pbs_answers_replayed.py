"""The scheduler watches OpenPBS through its recorded answers, with no root."""

import calendar
import json
import re
import time

import pytest
from harness import ROOT
from live import Scheduler, eventually
from pbs_answers import COMMANDS, JOBS, POLICY
from slurm_answers import is_understood, stand_in

RECORDED = (ROOT / "tests/recorded/releases/openpbs.json").read_text()
DATE = r"\w{3} \w{3} [ \d]\d \d\d:\d\d:\d\d \d{4}"


def instant(date):
    return calendar.timegm(time.strptime(date))


def answer_with(scheduler, text):
    scheduler.env = {"PATH": scheduler.path, "ANSWERS": str(scheduler.folder / "answers")}
    (scheduler.folder / "draft").write_text(text)
    (scheduler.folder / "draft").rename(scheduler.folder / "answers")


@pytest.fixture
def watcher(tmp_path_factory):
    scheduler = Scheduler(tmp_path_factory.mktemp("w"))
    scheduler.path = stand_in(scheduler.folder / "bin", COMMANDS)
    return scheduler


def test_the_answers_mean_what_they_did(watcher):
    """Runs that ended before its start are not the scheduler's, so the last moves to just after."""
    answers = json.loads(RECORDED)
    answer_with(watcher, json.dumps({**answers, "qstat -f -F json -t": ["{}"]}))
    watcher.start(POLICY, "--backend", "pbs")
    try:
        ends = re.findall(rf"obittime\W+t\W+({DATE})", RECORDED)
        ahead_s = int(time.time()) + 1 - max(map(instant, ends))
        time.sleep(1)
        answer_with(watcher, re.sub(
            DATE, lambda date: time.asctime(time.gmtime(instant(date[0]) + ahead_s)), RECORDED))
        watcher.stop()
        watcher.start(None)
        eventually(lambda: is_understood(watcher, JOBS))
        assert [(node["name"], node["cpus"], node["gpus"]) for node in watcher.json("nodes")] == [
            ("n1", 4, 0), ("n2", 4, 0), ("n3", 4, 2)]
        assert "use PBS's own `qsub`" in watcher.refusal("submit", "--", "true")
    finally:
        watcher.stop()
    assert "Sanitizer" not in watcher.log() and "runtime error:" not in watcher.log()


def test_a_server_that_keeps_no_history_is_refused(watcher):
    answer_with(watcher, RECORDED.replace("job_history_enable", "other"))
    assert "job_history_enable = True" in watcher.refusal("serve", "--backend", "pbs")
