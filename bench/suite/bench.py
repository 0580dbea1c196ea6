"""What every line of the benchmark shares."""

import os
import subprocess
import tempfile
import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]


class Absent(Exception):
    """Data or a peer that this machine lacks. The message goes into the table."""


@dataclass(frozen=True)
class Bench:
    mete: Path
    traces: Path
    scratch: Path
    with_slurm: bool
    released: Path | None = None  # the program of an earlier release

    def trace(self, name: str) -> Path:
        path = self.traces / name
        if not path.exists():
            raise Absent(f"{name} is not in the folder of traces")
        return path

    def new_folder(self) -> Path:
        folder = Path(tempfile.mkdtemp(dir=self.scratch))
        folder.chmod(0o755)
        return folder


@dataclass(frozen=True)
class Outcome:
    """Cells of the table. `met` is None where a figure that the target needs is missing."""

    ours: str
    beside: str = ""
    ratio: str = ""
    met: bool | None = None


@dataclass(frozen=True)
class Line:
    name: str
    work: str
    target: str
    measure: Callable[[Bench], Outcome]


@dataclass(frozen=True)
class Usage:
    wall_s: float
    cpu_s: float
    peak_mib: float
    output: str


def timed(*command: str | Path, env: Mapping[str, str] | None = None) -> Usage:
    """Run a command, which must succeed, as a whole process."""
    with tempfile.TemporaryFile("w+") as output, tempfile.TemporaryFile("w+") as errors:
        began = time.monotonic()
        process = subprocess.Popen(command, stdout=output, stderr=errors, env=env)
        _, status, used = os.wait4(process.pid, 0)
        wall_s = time.monotonic() - began
        process.returncode = os.waitstatus_to_exitcode(status)
        output.seek(0)
        errors.seek(0)
        if process.returncode:
            raise RuntimeError(f"{' '.join(map(str, command))} failed: {errors.read()}")
        return Usage(wall_s, used.ru_utime + used.ru_stime, used.ru_maxrss / 1024, output.read())


def fastest(tries: int, *command: str | Path, env: Mapping[str, str] | None = None) -> Usage:
    return min((timed(*command, env=env) for _ in range(tries)), key=lambda usage: usage.wall_s)


def all_met(*verdicts: bool | None) -> bool | None:
    """One miss is a miss, even where another part could not be judged."""
    return False if False in verdicts else None if None in verdicts else True
