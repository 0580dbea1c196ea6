"""What the tests of packages share."""

import subprocess
import time
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]


def run(*command, status=0, **options):
    done = subprocess.run(command, capture_output=True, text=True, timeout=1800, **options)
    assert done.returncode == status, (done.stdout, done.stderr)
    return done.stdout


def clone_to(folder):
    run("git", "clone", "--quiet", "--depth=1", ROOT.as_uri(), folder)
    return folder


def eventually(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.05)
