"""Each file of tests has a Slurm of its own, and each test a scheduler."""

import json
import os
import shutil
import socket
import sys
import tempfile
from pathlib import Path

import pytest

sys.path.insert(0, str(Path(__file__).parents[1]))
sys.path.insert(0, str(Path(__file__).parents[1] / "e2e"))

from e2e.conftest import clock_library, users  # noqa: E402, F401
from live import Scheduler  # noqa: E402
from testbed import Cluster, until  # noqa: E402

PARTITIONS = """
PartitionName=batch Nodes=ALL Default=YES
PartitionName=paid Nodes=n[1-3] MaxTime=1-0
PartitionName=transfer Nodes=n3
"""


@pytest.fixture(scope="module")
def empty_testbed():
    """Not yet up."""
    if os.geteuid() != 0:
        pytest.skip("the Slurm testbed needs root")
    folder = Path(tempfile.mkdtemp(prefix="mete-slurm-", dir="/tmp"))
    cluster = Cluster(folder)
    yield cluster
    cluster.down()
    shutil.rmtree(folder, ignore_errors=True)


@pytest.fixture(scope="module")
def testbed(request, empty_testbed):
    """A file's TESTBED gives arguments for Cluster.up."""
    settings = getattr(request.module, "TESTBED", {})
    return empty_testbed.up(*settings.get("options", ()), gate=settings.get("gate", True),
                            lines=PARTITIONS + settings.get("lines", ""),
                            licenses=settings.get("licenses", ""))


@pytest.fixture
def cluster(testbed):
    yield testbed
    testbed.clear()


class SlurmScheduler(Scheduler):
    def serve(self, policy="extends: fair\n", *options, mode="control"):
        return self.start(policy, "--backend", "slurm", "--mode", mode, *options)

    def await_reason(self, job, reason):
        return self.await_json("why", job, reason=reason)

    def await_end(self, job, state="COMPLETED"):
        return self.await_json("show", job, state=state)

    def await_json(self, *arguments, **expected):
        """Asks until the answer has these fields. The job may not have been seen yet."""

        def probe():
            done = self.run(*arguments, "--json", status=None)
            answer = json.loads(done.stdout) if done.returncode == 0 else {}
            return expected.items() <= answer.items() and answer

        return until(probe)

    def put_before(self, command, lines):
        """The scheduler's `command` runs these lines first; $real is Slurm's."""
        path = self.folder / "bin" / command
        path.parent.mkdir(exist_ok=True)
        draft = path.with_suffix(".new")
        draft.write_text(f'#!/bin/bash\nreal={shutil.which(command)}\n{lines}\nexec $real "$@"\n')
        draft.chmod(0o755)
        draft.rename(path)
        self.env = {**self.env, "PATH": f"{path.parent}:{os.environ['PATH']}"}

    def pass_cycles(self, count):
        """Returns once Slurm has been looked at so many more times."""
        goal = self.cycles() + count
        until(lambda: self.cycles() >= goal)

    def cycles(self):
        return self.json("status")["cycles"]


@pytest.fixture
def mete(cluster):
    """Not yet started: call `serve(policy)`."""
    scheduler = SlurmScheduler(Path(tempfile.mkdtemp(prefix="mete-test-")))
    scheduler.env = cluster.env
    yield scheduler
    print(scheduler.log())
    try:
        if scheduler.pid():
            audit = scheduler.run("bank", "audit", status=None)
            scheduler.stop()
            assert audit.returncode == 0, audit.stdout
        for sign in ("Sanitizer", "runtime error:", "CRITICAL", "was not taken"):
            assert sign not in scheduler.log()
    finally:
        shutil.rmtree(scheduler.folder, ignore_errors=True)


@pytest.fixture
def free_port():
    with socket.create_server(("127.0.0.1", 0)) as server:
        return server.getsockname()[1]
