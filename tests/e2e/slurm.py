"""Slurm's or PBS's commands in front of a real scheduler."""

import getpass
import os

from live import eventually


class Slurm:
    """Call it with a line of shell. The options are those of Scheduler.run."""

    def __init__(self, scheduler, family="slurm"):
        self.scheduler = scheduler
        self.work = scheduler.work
        self.folder = scheduler.run(f"{family}-path").stdout.strip()
        self.env = {"PATH": f"{self.folder}:{os.environ['PATH']}", "USER": getpass.getuser()}

    def run(self, line, env=None, **options):
        options.setdefault("input", "")
        environment = {**self.env, **(env or {})}
        return self.scheduler.run("-c", line, executable="/bin/sh", env=environment, **options)

    def __call__(self, line, **options):
        """The output of a line that must succeed, and say nothing on standard error."""
        done = self.run(line, **options)
        assert done.stderr == ""
        return done.stdout

    def spawn(self, line, **options):
        return self.scheduler.spawn("-c", line, executable="/bin/sh", env=self.env, **options)

    def states(self):
        """Of every job, in the order of their ids."""
        return self("sacct -aX -nP --array -S now-1day -o State").split()

    def await_states(self, *states):
        eventually(lambda: self.states() == list(states))


class Pbs(Slurm):
    """The same with PBS's commands, for a user whose home is `work/home`."""

    def __init__(self, scheduler):
        super().__init__(scheduler, "pbs")
        (self.work / "home").mkdir()
        self.env["HOME"] = str(self.work / "home")

    def states(self):
        jobs = [*self.scheduler.json("queue"), *self.scheduler.json("history")]
        return [state for _, state in sorted({job["id"]: job["state"] for job in jobs}.items())]
