"""A real Slurm on loopback, with the gate that `mete slurm-setup` writes."""

import functools
import os
import pwd
import re
import subprocess
import tempfile
from pathlib import Path

import pytest
from harness import mete
from managed import until

SCRIPT = Path(__file__).with_name("slurm-testbed")


@functools.cache
def release():
    """As a number, such as 24.11. Even to say that, a command must have a configuration."""
    with tempfile.NamedTemporaryFile("w") as conf:
        print("ClusterName=none\nSlurmctldHost=localhost", file=conf, flush=True)
        said = subprocess.check_output(["squeue", "--version"], text=True,
                                       env={**os.environ, "SLURM_CONF": conf.name})
    return float(re.search(r"\d\d\.\d\d", said)[0])


def needs_release(first):
    return pytest.mark.skipif(release() < first, reason=f"Slurm has this from {first}")


class Cluster:
    """Nodes n1 to n3 and g1 have 8 CPUs each, and g1 has 4 GPUs."""

    def __init__(self, folder):
        self.folder = folder
        self.bed = folder / "bed"
        self.work = folder / "work"
        self.env = {"SLURM_CONF": str(self.bed / "etc/slurm.conf")}
        folder.chmod(0o755)
        self.work.mkdir()
        self.work.chmod(0o1777)

    def up(self, *options, gate=True, lines="", licenses=""):
        conf = self.folder / "slurm.conf.add"
        if gate:
            site = self.folder / "site.conf"
            site.write_text(f"ClusterName=testbed\nLicenses={licenses}\n")
            mete("slurm-setup", "--write", self.folder, "--conf", site)
        with conf.open("a") as file:
            file.write(lines)
        subprocess.run([SCRIPT, "up", self.bed, "--conf", conf, *options], check=True)
        return self

    def down(self):
        subprocess.run([SCRIPT, "down", self.bed], check=False)

    def restart(self):
        subprocess.run([SCRIPT, "restart", self.bed], check=True)

    def pid(self, daemon):
        return int((self.bed / "pid" / daemon).read_text().split()[0])

    def run(self, *command, user=None, check=True):
        """Returns what it printed."""
        entry = pwd.getpwnam(user or "root")
        done = subprocess.run(
            list(map(str, command)),
            env={**os.environ, **self.env, "SLURM_TIME_FORMAT": "%s"},
            cwd=self.work,
            user=entry.pw_uid,
            group=entry.pw_gid,
            extra_groups=os.getgrouplist(entry.pw_name, entry.pw_gid),
            capture_output=True,
            text=True,
            timeout=120,
        )
        assert not check or done.returncode == 0, (command, done.stdout, done.stderr)
        return done.stdout.strip()

    def submit(self, *options, user=None, line="sleep 600"):
        return int(self.run("sbatch", "--parsable", *options, "--wrap", line, user=user))

    def field(self, job, name):
        return self.run("squeue", "-hr", "-t", "all", "-j", job, "-O", f"{name}:")

    def state(self, job):
        return self.field(job, "State")

    def is_gated(self, job):
        return self.state(job) == "PENDING" and "gate" in self.field(job, "Licenses")

    def await_state(self, job, state):
        until(lambda: self.state(job) == state)

    def await_comment(self, job, words):
        return until(lambda: words in (said := self.field(job, "admin_comment")) and said)

    def runs(self, *jobs):
        """(start, elapsed, cpus) of each finished run in the accounts."""
        columns = "--format=Start,End,ElapsedRaw,AllocCPUS,NodeList"
        rows = self.run("sacct", "-aXDnP", columns, "-j", ",".join(map(str, jobs)))
        cells = [row.split("|") for row in rows.splitlines()]
        ran = [row for row in cells if row[1].isdigit() and not row[4].startswith("None")]
        return [(int(row[0]), int(row[2]), int(row[3])) for row in ran]

    def clear(self):
        """Leaves no job, and no reservation."""
        if jobs := self.run("squeue", "-aho", "%F").split():
            self.run("scancel", *jobs, check=False)
        until(lambda: not self.run("squeue", "-ah"))
        for name in self.run("scontrol", "-o", "show", "reservation").split():
            if name.startswith("ReservationName="):
                self.run("scontrol", "delete", name, check=False)
