"""mete and task-spooler behind one interface, each fresh in a folder of its own."""

import json
import os
import shutil
import subprocess
import time
from abc import ABC, abstractmethod
from pathlib import Path
from typing import Any, TypeVar

from suite.bench import Absent, Bench

SLOTS = len(os.sched_getaffinity(0))
SomeQueue = TypeVar("SomeQueue", bound="Queue")


class Queue(ABC):
    """Runs one job at a time on each CPU. Every job's output goes to a file of its own."""

    def __init__(self, program: str | Path, folder: Path, **variables: str) -> None:
        self.program = program
        self.folder = folder
        self.env = {**os.environ, **variables}
        # Not a pipe, which the processes that task-spooler leaves behind would hold open.
        self.errors = (folder / "errors").open("w+b", buffering=0)

    def call(self, arguments: tuple[str | Path, ...], output: int) -> str:
        self.errors.seek(0)
        done = subprocess.run([self.program, *arguments], cwd=self.folder, env=self.env, text=True,
                              stdin=subprocess.DEVNULL, stdout=output, stderr=self.errors)
        if done.returncode:
            end = os.lseek(self.errors.fileno(), 0, os.SEEK_CUR)
            raise RuntimeError(f"{arguments} failed: {os.pread(self.errors.fileno(), end, 0)!r}")
        return done.stdout

    def run(self, *arguments: str | Path) -> str:
        return self.call(arguments, subprocess.PIPE)

    def run_quietly(self, *arguments: str | Path) -> None:
        self.call(arguments, subprocess.DEVNULL)

    def __enter__(self: SomeQueue) -> SomeQueue:
        return self

    def __exit__(self, *_: object) -> None:
        with self.errors:
            self.stop()

    def drain(self) -> None:
        while not self.is_idle():
            time.sleep(0.002)

    @abstractmethod
    def submit(self, *command: str) -> None: ...

    @abstractmethod
    def is_idle(self) -> bool: ...

    @abstractmethod
    def count_completed(self) -> int: ...

    @abstractmethod
    def stop(self) -> None: ...


class Mete(Queue):
    def __init__(self, bench: Bench, policy: str | None = None, **variables: str) -> None:
        folder = bench.new_folder()
        super().__init__(bench.mete, folder, METE_STATE=str(folder / "state"), **variables)
        if policy:
            (folder / "policy.yaml").write_text(policy)
        started = self.run("start", *(["--policy", "policy.yaml"] if policy else []))
        self.pid = started.split()[-1].rstrip(").")

    def json(self, *arguments: str) -> Any:
        return json.loads(self.run(*arguments, "--json"))

    def submit(self, *command: str) -> None:
        self.run_quietly("submit", "--", *command)

    def is_idle(self) -> bool:
        return len(self.run("queue").splitlines()) == 1

    def count_completed(self) -> int:
        return len(self.json("history", "--states", "COMPLETED"))

    def stop(self) -> None:
        try:
            if jobs := [str(job["id"]) for job in self.json("queue")]:
                self.run("cancel", *reversed(jobs))
                self.drain()
        finally:
            self.run("stop")


class TaskSpooler(Queue):
    def __init__(self, bench: Bench) -> None:
        program = shutil.which("tsp")
        if not program:
            raise Absent("task-spooler is not installed")
        folder = bench.new_folder()
        super().__init__(program, folder, TS_SOCKET=str(folder / "socket"), TMPDIR=str(folder),
                         TS_MAXFINISHED="100000")
        self.run_quietly("-S", str(SLOTS))

    def states(self) -> list[str]:
        return [row.split()[1] for row in self.run().splitlines()[1:]]

    def submit(self, *command: str) -> None:
        self.run_quietly(*command)

    def is_idle(self) -> bool:
        self.run_quietly("-w")
        return set(self.states()) == {"finished"}

    def count_completed(self) -> int:
        return self.states().count("finished")

    def stop(self) -> None:
        self.run_quietly("-K")
