"""Where METE_SKIPS names a list of skips, as .ci/run has it, any other skip is a failure."""

import os
from fnmatch import fnmatchcase
from pathlib import Path

import pytest


def is_listed(test, reason):
    lines = Path(os.environ["METE_SKIPS"]).read_text().splitlines()
    rows = [line.split(maxsplit=1) for line in lines if line and not line.startswith("#")]
    return any(fnmatchcase(test, tests) and fnmatchcase(reason, why) for tests, why in rows)


def judge(report):
    if not report.skipped or not os.environ.get("METE_SKIPS"):
        return
    expected_failure = vars(report).pop("wasxfail", None)
    reason = expected_failure if expected_failure is not None else report.longrepr[2]
    reason = reason.removeprefix("Skipped: ")
    if not is_listed(report.nodeid, reason):
        report.outcome = "failed"
        report.longrepr = f"skipped ({reason}), which {os.environ['METE_SKIPS']} does not list"


@pytest.hookimpl(hookwrapper=True, tryfirst=True)
def pytest_runtest_makereport():
    judge((yield).get_result())


@pytest.hookimpl(hookwrapper=True)
def pytest_make_collect_report():
    judge((yield).get_result())
