"""dpkg replaces the package under a scheduler that has jobs in every state."""

import json
import os
from pathlib import Path

import pytest
from packages import ROOT, eventually, run

RELEASE = "159697b"
POLICY = """
nodes: [{names: box, cores: 4}]
accounts: {lab: {users: "*", opening_balance: 1000}}
partitions: {main: {payment: prepaid, default_time: 10m, charge_factor: 100}}
"""


@pytest.fixture(params=["this", pytest.param("released", marks=pytest.mark.slow)])
def old_package(request, folder, tmp_path):
    """The release's is built from the history, unless METE_RELEASED_DEB names it."""
    if request.param == "this":
        return folder / "mete.deb"
    if "METE_RELEASED_DEB" in os.environ:
        return Path(os.environ["METE_RELEASED_DEB"])
    clone = tmp_path / "released"
    run("git", "clone", "--quiet", "--no-checkout", ROOT, clone)
    run("git", "checkout", "--quiet", RELEASE, cwd=clone)
    run("make", "package", cwd=clone)
    (package,) = clone.glob("build/mete_*.deb")
    return package


class Site:
    """A root of its own for dpkg, and a scheduler that runs from it."""

    def __init__(self, folder):
        self.folder = folder
        self.root = folder / "root"
        (self.root / "var/lib/dpkg/updates").mkdir(parents=True)
        (self.root / "var/lib/dpkg/status").touch()
        self.env = {"PATH": f"{self.root}/usr/bin:/usr/sbin:/usr/bin:/sbin:/bin",
                    "METE_STATE": str(folder / "state")}

    def install(self, package):
        """Returns the version. The libraries that it depends on are the machine's."""
        dpkg = ["dpkg", f"--root={self.root}", f"--log={self.folder}/dpkg.log"]
        run(*dpkg, "--force-depends,not-root,script-chrootless", "--install", package, env=self.env)
        return run("dpkg-deb", "--field", package, "Version").strip()

    def mete(self, *arguments, status=0):
        return run("mete", *arguments, status=status, env=self.env, cwd=self.folder)

    def json(self, *arguments):
        return json.loads(self.mete(*arguments, "--json"))

    def submit(self, line, *options):
        return self.mete("submit", "--parsable", *options, "--wrap", line).strip()

    def run_until(self, gate, then):
        job = self.submit(f"echo before; until [ -e {gate} ]; do sleep 0.05; done; {then}")
        output = self.folder / f"slurm-{job}.out"
        eventually(lambda: output.exists() and output.read_text())
        return job


@pytest.fixture
def site(tmp_path):
    site = Site(tmp_path)
    yield site
    for gate in ("away", "back", "never"):
        (tmp_path / gate).touch()
    run("sh", "-c", "mete stop; true", env=site.env)


def test_an_upgrade_with_jobs_running_loses_nothing(site, old_package, folder):
    old_version = site.install(old_package)
    (site.folder / "policy.yaml").write_text(POLICY)
    site.mete("start", "--policy", "policy.yaml")
    site.mete("bank", "deposit", "lab", "500", "--id", "grant")
    done = site.submit("echo done; sleep 1.1", "--wait")
    ends_away = site.run_until("away", "echo after; touch ended; exit 3")
    ends_later = site.run_until("back", "PATH=$(mete slurm-path):$PATH; srun echo after")
    cancelled = site.run_until("never", "true")
    dependent = site.submit("echo $KEPT", f"--dependency=afterok:{ends_later}", "--export=KEPT=yes")
    held = site.submit("echo released", "--hold")
    before = {job: site.json("show", job) for job in (done, ends_away, ends_later, cancelled)}

    new_version = site.install(folder / "mete.deb")
    assert old_package == folder / "mete.deb" or not run(
        "dpkg", "--compare-versions", old_version, "lt", new_version)
    meanwhile = site.submit("echo meanwhile", "--wait")  # by the old scheduler, whose file has gone
    site.mete("stop")
    (site.folder / "away").touch()
    eventually((site.folder / "ended").exists)
    site.mete("start")

    states = {str(job["id"]): job["state"] for job in site.json("queue")}
    assert [states[job] for job in (ends_later, cancelled, dependent, held)] == [
        "RUNNING", "RUNNING", "PENDING", "PENDING"]
    site.mete("cancel", cancelled)
    site.mete("release", held)
    (site.folder / "back").touch()
    site.mete("wait", ends_later, dependent, held)
    site.mete("wait", ends_away, status=3)
    eventually(lambda: not site.json("queue"))

    outcomes = {
        done: ("COMPLETED", "done\n"), ends_away: ("FAILED", "before\nafter\n"),
        ends_later: ("COMPLETED", "before\nafter\n"), dependent: ("COMPLETED", "yes\n"),
        held: ("COMPLETED", "released\n"), meanwhile: ("COMPLETED", "meanwhile\n"),
    }
    after = {job: site.json("show", job) for job in (*outcomes, cancelled)}
    assert {job: (after[job]["state"], site.mete("logs", job)) for job in outcomes} == outcomes
    assert after[cancelled]["state"] == "CANCELLED"
    assert all(after[job]["start"] == before[job]["start"] for job in before)
    assert after[done]["charge"] == before[done]["charge"] > 0
    assert len(site.json("history")) == len(after)

    site.mete("bank", "deposit", "lab", "500", "--id", "grant")  # a repeat, which changes nothing
    funds = site.json("bank", "balance", "lab")
    assert funds["held"] == 0
    assert funds["balance"] == pytest.approx(1500 - sum(job["charge"] for job in after.values()))
    site.mete("bank", "audit")
    assert int(site.submit("true", "--wait")) == int(meanwhile) + 1
