"""A skip that CI's list lacks is a failure, however it comes about."""

import os
import shutil
import subprocess
import sys

from harness import ROOT

TESTS = """
import pytest
def test_listed(): pytest.skip("no data here")
def test_other_reason(): pytest.skip("tired")
@pytest.mark.skip(reason="no data here")
def test_marked(): pass
@pytest.mark.xfail
def test_expected_to_fail(): assert False
"""


def test_only_listed_skips_pass(tmp_path):
    shutil.copy(ROOT / "tests/conftest.py", tmp_path)
    (tmp_path / "test_a.py").write_text(TESTS)
    (tmp_path / "test_b.py").write_text("import pytest\npytest.importorskip('no_such_module')\n")
    (tmp_path / "skips").write_text("# a comment\n\n*::test_listed  no data*\n*reason  no data*\n")

    def summary(skips):
        command = [sys.executable, "-m", "pytest", "-q", "--continue-on-collection-errors"]
        done = subprocess.run(command, cwd=tmp_path, env={**os.environ, "METE_SKIPS": skips},
                              capture_output=True, text=True)
        return done.returncode, done.stdout.splitlines()[-1].split(" in ")[0]

    assert summary("") == (0, "4 skipped, 1 xfailed")
    assert summary("skips") == (1, "2 failed, 1 skipped, 2 errors")
