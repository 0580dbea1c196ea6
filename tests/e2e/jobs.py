"""Looking at a job's processes from outside."""

import subprocess
from pathlib import Path

import pytest
from live import eventually


def is_alive(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[0] != "Z"
    except (FileNotFoundError, ProcessLookupError):
        return False


def written(scheduler, name):
    """The line that a job writes to this file, once it is whole."""
    path = scheduler.work / name
    eventually(lambda: path.exists() and path.read_text().endswith("\n"))
    return path.read_text().strip()


def output_of(scheduler, *arguments, status=0, **options):
    """Run a job to its end, and return what it printed."""
    job = scheduler.submit(*arguments, **options)
    assert scheduler.wait(job) == status, scheduler.show(job)
    return (scheduler.work / f"slurm-{job}.out").read_text(errors="surrogateescape")


def variables_in(text):
    return dict(line.split("=", 1) for line in text.splitlines() if "=" in line)


def need_cgroups(scheduler):
    if "without cgroups" in scheduler.log():
        pytest.skip("no cgroups can be made here")


def cgroups_named(name):
    found = subprocess.run(["find", "/sys/fs/cgroup", "-name", name], capture_output=True)
    return found.stdout.split()


def pretend_reboot(scheduler):
    boot = Path("/proc/sys/kernel/random/boot_id").read_bytes().strip()
    spool = scheduler.state / "spool"
    for path in [spool / "boot", *spool.glob("*.record")]:
        path.write_bytes(path.read_bytes().replace(boot, b"0" * len(boot)))
