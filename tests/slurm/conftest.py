"""Each file of tests has a Slurm of its own, and each test a scheduler."""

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
from managed import ManagedScheduler  # noqa: E402
from testbed import Cluster  # noqa: E402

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


class SlurmScheduler(ManagedScheduler):
    backend = "slurm"

    def put_before(self, command, lines):
        """The scheduler's `command` runs these lines first; $real is Slurm's."""
        path = self.folder / "bin" / command
        path.parent.mkdir(exist_ok=True)
        draft = path.with_suffix(".new")
        draft.write_text(f'#!/bin/bash\nreal={shutil.which(command)}\n{lines}\nexec $real "$@"\n')
        draft.chmod(0o755)
        draft.rename(path)
        self.env = {**self.env, "PATH": f"{path.parent}:{os.environ['PATH']}"}


@pytest.fixture
def mete(cluster):
    """Not yet started: call `serve(policy)`."""
    scheduler = SlurmScheduler(Path(tempfile.mkdtemp(prefix="mete-test-")))
    scheduler.env = cluster.env
    yield scheduler
    try:
        scheduler.finish()
    finally:
        shutil.rmtree(scheduler.folder, ignore_errors=True)


@pytest.fixture
def free_port():
    with socket.create_server(("127.0.0.1", 0)) as server:
        return server.getsockname()[1]
