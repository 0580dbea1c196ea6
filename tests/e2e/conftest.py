"""Fixtures for tests of the live scheduler."""

import os
import secrets
import shutil
import subprocess
import tempfile
from pathlib import Path

import pytest
from live import Clock, Scheduler
from slurm import Pbs, Slurm


@pytest.fixture
def new_scheduler():
    """Makes schedulers that are not yet started, each in its own folder, and ends them all."""
    made = []

    def make():
        made.append(Scheduler(Path(tempfile.mkdtemp(prefix="mete-test-"))))
        return made[-1]

    yield make
    for each in made:
        try:
            each.end()
        finally:
            shutil.rmtree(each.folder, ignore_errors=True)


@pytest.fixture
def idle_scheduler(new_scheduler):
    """Not yet started: call `start(policy)`."""
    return new_scheduler()


@pytest.fixture
def scheduler(idle_scheduler):
    """Running, on one declared node of 4 cores."""
    return idle_scheduler.start()


@pytest.fixture
def slurm(scheduler):
    """Runs lines of shell with Slurm's commands on PATH."""
    return Slurm(scheduler)


@pytest.fixture(scope="session")
def clock_library(tmp_path_factory):
    library = tmp_path_factory.mktemp("clock") / "shifted_clock.so"
    source = Path(__file__).parent / "live/shifted_clock.c"
    subprocess.run(["gcc", "-shared", "-fPIC", "-o", library, source], check=True)
    return library


@pytest.fixture
def clock(idle_scheduler, clock_library):
    """The clock of `idle_scheduler` and of its commands."""
    return Clock(idle_scheduler, clock_library)


@pytest.fixture
def pbs(scheduler):
    """Runs lines of shell with PBS's commands on PATH."""
    return Pbs(scheduler)


@pytest.fixture(scope="session")
def users():
    """The names of three new Unix users. The last two share a group, named `users[1] + "g"`."""
    if os.geteuid() != 0 or not shutil.which("useradd"):
        pytest.skip("extra Unix users need root and useradd")
    names = [f"mete{secrets.token_hex(3)}{letter}" for letter in "abc"]
    group = names[1] + "g"

    def administer(*command):
        # Parallel test workers would otherwise trip over the lock on /etc/passwd.
        subprocess.run(["flock", "/etc", *command], check=True, capture_output=True)

    administer("groupadd", group)
    for name in names:
        extra = [] if name == names[0] else ["--groups", group]
        administer("useradd", "--no-create-home", "--no-log-init", *extra, name)
    yield names
    for name in names:
        administer("userdel", "--force", name)
    administer("groupdel", group)
