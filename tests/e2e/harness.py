"""Runs the built program as a user would."""

import json
import os
import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
METE = Path(os.environ.get("METE_BIN", ROOT / "build/bin/mete")).resolve()
SHARED = ROOT.parent / "shared"


def mete(*arguments, status=0, env=None, timeout=60, **options):
    """Run mete in UTC and check its exit status, unless `status` is None."""
    done = subprocess.run(
        [METE, *map(str, arguments)],
        env={**os.environ, "TZ": "UTC", **(env or {})},
        capture_output=True,
        text=True,
        errors="replace",
        timeout=timeout,
        **options,
    )
    assert "Sanitizer" not in done.stderr and "runtime error:" not in done.stderr, done.stderr
    assert status is None or done.returncode == status, (done.returncode, done.stdout, done.stderr)
    return done


def mete_json(*arguments, **options):
    return json.loads(mete(*arguments, "--json", **options).stdout)


def shared_file(relative):
    """A file of real data from beside the checkout; the test is skipped where it is absent."""
    path = SHARED / relative
    if not path.exists():
        pytest.skip(f"real data not found: ../shared/{relative}")
    return path
