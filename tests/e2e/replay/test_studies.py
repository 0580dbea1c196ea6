"""Each study prints the table that the docs hold."""

import os
import subprocess
import sys

import pytest
from harness import METE, ROOT, shared_file


@pytest.mark.slow
@pytest.mark.parametrize(
    "study", ["accurate-limits", "bottom-feeders", "cost-billing", "nightly-reservation", "smart",
              "shares", "shapes", "fair", "fair-accounts", "start-estimates"])
def test_the_docs_hold_what_a_study_prints(study):
    data = [] if study in ("bottom-feeders", "shapes") else [shared_file("data")]
    table = subprocess.check_output([sys.executable, ROOT / "studies" / study, *data], text=True,
                                    env={**os.environ, "METE_BIN": str(METE)})
    assert table.count("\n") > 3 and table in (ROOT / "docs/what-if.md").read_text()


@pytest.mark.slow
@pytest.mark.parametrize("study", ["baselines", "hairs", "made-up-sites"])
def test_the_page_on_calibration_holds_what_a_study_prints(study):
    data = [] if study == "made-up-sites" else [shared_file("data")]
    table = subprocess.check_output([sys.executable, ROOT / "studies" / study, *data], text=True,
                                    env={**os.environ, "METE_BIN": str(METE)})
    assert table.count("\n") > 3 and table in (ROOT / "docs/calibration.md").read_text()
