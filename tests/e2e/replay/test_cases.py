"""The small scheduling cases in tests/cases, each with its right schedule."""

import subprocess
import sys

import pytest
from harness import METE, ROOT

CASES = ROOT / "tests/cases"


@pytest.mark.parametrize("case", sorted(CASES.glob("*.case")), ids=lambda case: case.stem)
def test_case(case):
    done = subprocess.run(
        [sys.executable, CASES / "run", METE, case], capture_output=True, text=True
    )
    assert done.returncode == 0, done.stdout + done.stderr
