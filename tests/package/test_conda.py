"""The conda package, in a home folder, as a user without root, on the C library of RHEL 8."""

import json
import os
import pwd
import re
import shutil
import tempfile
from pathlib import Path

import pytest
from packages import clone_to, run

pytestmark = pytest.mark.slow
OLDEST_GLIBC = "2.28"


def create(prefix, *arguments):
    run("micromamba", "create", "--yes", "--quiet", "--always-copy", "--prefix", prefix,
        *arguments, "--channel", "conda-forge", env={**os.environ, "CONDA_OVERRIDE_GLIBC": "2.28"})


@pytest.fixture(scope="module")
def home():
    """Has mete in `env`, and that C library in `tools`. METE_CONDA_CHANNEL spares the build."""
    with tempfile.TemporaryDirectory(prefix="mete-conda-") as name:
        home = Path(name)
        create(home / "tools", "rattler-build", f"sysroot_linux-64={OLDEST_GLIBC}")
        channel = os.environ.get("METE_CONDA_CHANNEL", home / "clone/build-conda")
        if "METE_CONDA_CHANNEL" not in os.environ:
            run("make", "conda-package", cwd=clone_to(home / "clone"),
                env={**os.environ, "PATH": f"{home}/tools/bin:{os.environ['PATH']}"})
        create(home / "env", "mete", "--channel", channel)
        shutil.rmtree(home / "clone", ignore_errors=True)
        yield home


@pytest.fixture(scope="module")
def old_libraries(home):
    """Makes the program load that C library in place of the machine's, as it would there."""
    libraries = (home / "tools/x86_64-conda-linux-gnu/sysroot/lib64").resolve()
    program = home / "env/bin/mete"
    own_path = run("patchelf", "--print-rpath", program).strip()
    run("patchelf", "--set-interpreter", libraries / "ld-linux-x86-64.so.2", program)
    run("patchelf", "--force-rpath", "--set-rpath", f"{own_path}:{libraries}", program)
    return libraries


@pytest.fixture(scope="module")
def shell(home, old_libraries):
    owner = {}
    if os.geteuid() == 0:
        nobody = pwd.getpwnam("nobody")
        owner = {"user": nobody.pw_uid, "group": nobody.pw_gid, "extra_groups": []}
        os.chown(home, nobody.pw_uid, nobody.pw_gid)
    env = {"HOME": str(home), "PATH": f"{home}/env/bin:/usr/bin:/bin"}
    return lambda line, status=0: run("sh", "-c", line, status=status, env=env, cwd=home, **owner)


def test_it_runs_jobs_with_none_of_the_machines_libraries(home, shell, old_libraries):
    pid = re.search(r"process (\d+)", shell("mete start"))[1]
    try:
        loaded = set(re.findall(r" (/\S+\.so[.\d]*)$", Path(f"/proc/{pid}/maps").read_text(), re.M))
        assert f"{old_libraries}/libc-{OLDEST_GLIBC}.so" in loaded
        assert any("libhwloc" in path for path in loaded)
        assert [path for path in loaded if not path.startswith(str(home))] == []
        shell("mete submit --wait --signal=USR1@1 -t 10 -- sh -c 'echo hi; exit 3'", status=3)
        assert shell("mete logs 1") == "hi\n"
        shell("PATH=$(mete slurm-path):$PATH; "
              "sbatch --wait --wrap 'srun printenv SLURM_PROCID'")
        assert shell("mete logs 2") == "0\n"
        shell("PATH=$(mete slurm-path):$PATH; sbatch --wait --wrap 'srun --mpi=pmix true'",
              status=1)
        assert "built without PMIx" in shell("mete logs 3")
    finally:
        shell("mete stop")


def test_a_job_gets_no_descriptor_that_the_scheduler_inherited(shell):
    shell("mete serve 7</dev/null >/dev/null 2>&1 & until mete status; do sleep 0.1; done")
    try:
        job = shell("mete submit --parsable --wait -- ls /proc/self/fd").strip()
        assert shell(f"mete logs {job}").split() == ["0", "1", "2", "3"]  # the last is its listing
    finally:
        shell("mete stop")


def test_it_replays_and_reports_a_history(home, shell):
    site = f"--policy {home}/env/share/mete/examples/campus"
    summary = json.loads(shell(f"mete simulate --json --schedule ran.csv {site}.yaml "
                               f"{site.split()[1]}.csv"))
    shell("gzip ran.csv && mete report ran.csv.gz -o report.html")
    assert json.loads(shell("mete stats --json ran.csv.gz"))["runs"] >= summary["finished"] > 0
    assert "<svg" in (home / "report.html").read_text()


def test_it_holds_no_library_and_has_the_programs_version(home, shell):
    (record,) = (home / "env/conda-meta").glob("mete-*.json")
    package = json.loads(record.read_text())
    assert [name for name in package["files"] if name.startswith("lib/")] == []
    assert f"__glibc >={OLDEST_GLIBC},<3.0.a0" in package["depends"]
    assert shell("mete --version") == f"mete {package['version']}\n"
