"""The tests share the cluster of `pbs-testbed run`, and each has a scheduler of its own."""

import json
import os
import pwd
import re
import shutil
import socket
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest

sys.path.insert(0, str(Path(__file__).parents[1]))
sys.path.insert(0, str(Path(__file__).parents[1] / "e2e"))

from managed import ManagedScheduler, until  # noqa: E402

WORK = Path("/var/spool/home")
SETTINGS = [
    "create resource fast type=boolean, flag=h", "set node n2 resources_available.fast=true",
    "create resource solver type=long, flag=q", "set server resources_available.solver=1",
    "create resource qos type=string", "set server node_fail_requeue=1",
    *(f"create queue {name} queue_type=execution, enabled=true, started=true"
      for name in ("batch", "general", "fast")),
]


class Cluster:
    """Nodes n1 to n3 have 4 CPUs each. n2 is `fast`, and n3 has 2 GPUs."""

    work = WORK

    def run(self, *command, user="root", check=True, input=None):
        entry = pwd.getpwnam(user)
        done = subprocess.run(
            [shutil.which(command[0]), *map(str, command[1:])], cwd=WORK, input=input,
            env={"PATH": "/usr/bin:/bin"}, user=entry.pw_uid, group=entry.pw_gid,
            capture_output=True, text=True, errors="replace", timeout=120)
        assert not check or done.returncode == 0, (command, done.stdout, done.stderr)
        return done.stdout.strip()

    def submit(self, *options, user="ada", line="sleep 600"):
        said = self.run("qsub", "-m", "n", "-j", "oe", "-o", "/dev/null", *options, user=user,
                        input=f"cd {WORK}; {line}\n")
        return int(re.match(r"\d+", said)[0])

    def show(self, job):
        [shown] = json.loads(self.run("qstat", "-xf", "-F", "json", job))["Jobs"].values()
        return shown

    def await_comment(self, job, words):
        return until(lambda: words in (said := self.show(job).get("comment", "")) and said)

    def logged(self):
        """The fields of each job's last run, from PBS's accounting log."""
        logs = Path("/var/spool/pbs/server_priv/accounting").iterdir()
        text = "".join(path.read_text(errors="replace") for path in sorted(logs))
        return {int(job): dict(re.findall(r"(\S+?)=(\S+)", fields))
                for job, fields in re.findall(r"^[^;]+;E;(\d+)\.head;(.*)", text, re.M)}

    def schedules(self):
        return "scheduling = True" in self.run("qstat", "-Bf")


@pytest.fixture(scope="session")
def testbed():
    if socket.gethostname() != "head" or os.geteuid() != 0:
        pytest.skip("these run under `make test-pbs`")
    WORK.mkdir()
    WORK.chmod(0o1777)
    cluster = Cluster()
    for user in "ada", "bob", "wes", "zoe":
        cluster.run("useradd", "--no-log-init", "--no-create-home", "--home-dir", WORK, user)
    for setting in SETTINGS:
        cluster.run("qmgr", "-c", setting)
    return cluster


@pytest.fixture
def cluster(testbed):
    yield testbed
    if jobs := testbed.run("qselect").split():
        testbed.run("qdel", *jobs, check=False)
    until(lambda: not testbed.run("qselect"))


class PbsScheduler(ManagedScheduler):
    backend = "pbs"

    def running(self, job):
        return self.await_json("show", job, state="RUNNING", reason=None)


@pytest.fixture
def mete(cluster):
    """Not yet started: call `serve(policy)`."""
    scheduler = PbsScheduler(Path(tempfile.mkdtemp(prefix="mete-test-")))
    yield scheduler
    try:
        scheduler.finish()
    finally:
        shutil.rmtree(scheduler.folder, ignore_errors=True)
