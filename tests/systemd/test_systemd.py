"""The package and the scheduler under a real systemd, through logouts, upgrades and reboots."""

import os
import subprocess
from pathlib import Path

import pytest

E2E = Path(__file__).resolve().parents[1] / "e2e"
WIDE = "echo 'nodes: [{names: box, cores: 64, memory: 64G}]' > wide.yaml"
# The ways to start a scheduler for everyone, as ann.
STARTS = {"unit": "sudo systemctl start mete", "sudo": "sudo mete start --state /var/lib/mete"}
for_everyone = pytest.mark.parametrize("start", STARTS.values(), ids=STARTS)
UNTIL_GO = "until [ -e go ]; do sleep 1; done"


def submit(box, user, line, options=""):
    return box.run(user, f"mete submit --parsable {options} --wrap '{line}'")


def outcome(box, user, job):
    box.login(user, f"mete wait {job}")
    return box.json(user, f"show {job}")["state"], box.run(user, f"cat slurm-{job}.out")


def check_memory_is_held(box, user):
    job = submit(box, user, "cat /sys/fs/cgroup$(cut -d: -f3 /proc/self/cgroup)/memory.max; "
                 "exec tail /dev/zero", "--mem=50M")
    assert outcome(box, user, job) == ("OUT_OF_MEMORY", str(50 << 20))


def test_the_unit_is_started_once_the_scheduler_answers(box):
    box.run("ann", f"{WIDE}; sudo systemctl enable --now mete; sudo mete reload wide.yaml")
    box.run("root", "systemctl reload mete; echo METE_OPTIONS=--policy=/none > /etc/default/mete")
    box.run("root", "systemctl restart mete", status=1)
    assert "/none" in box.run("root", "journalctl -t mete")


@for_everyone
def test_a_job_is_held_to_its_memory_and_can_read_the_limit(box, start):
    assert "cgroup" not in box.run("ann", start)
    check_memory_is_held(box, "bob")
    box.run("bob", "mete status")


@for_everyone
def test_a_job_cannot_leave_its_core(box, start):
    box.run("ann", f"{start}; sudo systemctl daemon-reload")
    job = submit(box, "bob", "taskset -p 3 $$ > /dev/null; nproc")
    assert outcome(box, "bob", job) == ("COMPLETED", "1")


def test_the_shared_scheduler_is_the_one_that_comes_back(box):
    box.run("ann", "sudo mete start; sudo mete stop")  # a trial, in root's own directory
    box.run("ann", STARTS["sudo"])
    job = submit(box, "bob", UNTIL_GO)
    box.run("ann", "sudo mete stop")
    assert "root starts it" in box.run("bob", "mete queue", status=1)
    box.run("ann", "sudo mete start; sudo touch ~bob/go")
    assert outcome(box, "bob", job) == ("COMPLETED", "")


def test_a_job_may_lock_as_much_memory_as_its_submitter(box):
    box.run("ann", STARTS["unit"])
    limit = box.run("root", "ulimit -l 100000; mete submit -QW --wrap 'ulimit -l'; mete logs 1")
    assert limit.endswith("100000")


@for_everyone
def test_a_job_and_its_shared_memory_outlast_all_logins(box, start):
    box.run("ann", start)
    job = submit(box, "bob", f"echo kept > /dev/shm/$$; touch began; {UNTIL_GO}; cat /dev/shm/$$")
    box.until("test -e ~bob/began")
    box.login("root", "loginctl terminate-user ann")
    box.await_logout("bob")
    box.run("root", "touch ~bob/go")
    assert outcome(box, "bob", job) == ("COMPLETED", "kept")


def test_a_users_scheduler_outlasts_their_login_by_ssh(box):
    assert "enable-linger" in box.run("bob", "mete start")
    job = submit(box, "bob", UNTIL_GO)
    box.run("root", "sleep 15; touch ~bob/go")  # logind waits 10 s after a logout
    assert outcome(box, "bob", job) == ("COMPLETED", "")


def test_a_user_who_lingers_has_cgroups(box):
    box.run("root", "loginctl enable-linger bob")
    assert "cgroup" not in box.run("bob", "mete start")
    check_memory_is_held(box, "bob")


def test_so_has_one_in_a_desktops_terminal(box):
    terminal = "systemd-run --quiet --user --scope sh -c"
    assert box.run("bob", f"""{terminal} 'mete start; mete submit -W --mem=50M -- tail /dev/zero
                              mete show 1'""").count("Job 1: OUT_OF_MEMORY") == 1


def test_a_scheduler_keeps_to_a_scope_with_limits(box):
    scope = "systemd-run --quiet --scope --slice=user.slice -p MemoryMax=700M"
    box.run("root", f"{scope} mete start --state /var/lib/mete")
    assert box.json("root", "nodes")[0]["memory_mib"] == 700


@for_everyone
def test_a_reboot_requeues_every_job(box, start):
    """Half are in the scope of an earlier scheduler. Some save their work and exit with 0."""
    box.run("ann", f"{WIDE}; {start}; sudo mete reload wide.yaml")
    again = 'if [ -n "$SLURM_RESTART_COUNT" ]; then exit; fi; '
    nap = "touch began.$SLURM_JOB_ID; sleep 999"
    submit(box, "bob", again + nap, "--array=1-10")
    saves = submit(box, "bob", again + f'trap "sleep 2; echo saved; exit 0" TERM; {nap} & wait')
    box.run("ann", f"sudo mete stop; {start}")
    submit(box, "bob", again + nap, "--array=1-10")
    submit(box, "bob", again + f'$(mete slurm-path)/srun sh -c "{nap}"', "-n2")
    once = submit(box, "bob", nap, "--no-requeue")
    box.until("test $(ls ~bob/began.* | wc -l) = 23")
    box.reboot("systemctl reboot")
    assert "timed out" not in box.run("root", "journalctl -b -1 -u 'mete*'")
    box.run("ann", start)
    box.until("test \"$(mete queue --json)\" = '[]'")
    jobs = {str(job["id"]): job for job in box.json("root", "history")}
    assert jobs.pop(once)["state"] == "NODE_FAIL"
    assert [(job["state"], job["run_count"]) for job in jobs.values()] == [("COMPLETED", 2)] * 22
    assert box.run("bob", f"mete logs {saves}") == "saved"


def test_a_power_cut_loses_no_job_that_was_acknowledged(box):
    box.run("root", "systemctl enable --now mete; sync")
    box.reboot("for i in $(seq 30); do mete submit -o /dev/null -- sleep 0.5; done; "
               "echo b > /proc/sysrq-trigger")
    box.until("test \"$(mete queue --json)\" = '[]'")
    assert [job["state"] for job in box.json("root", "history")] == ["COMPLETED"] * 30
    box.run("root", "mete bank audit")


def test_jobs_go_on_through_an_upgrade_a_crash_and_a_removal(box):
    """METE_RELEASED_DEB may name an older package to upgrade from. That of 0.1.0 needs trixie."""
    box.install(os.environ.get("METE_RELEASED_DEB", os.environ["METE_DEB"]))
    box.run("root", "systemctl start mete")
    box.until("mete queue")
    job = submit(box, "bob", f"echo before; touch began; {UNTIL_GO}; echo after")
    box.until("test -e ~bob/began")
    box.install(os.environ["METE_DEB"])
    box.run("root", """systemctl restart mete; systemctl daemon-reload
                       kill -KILL $(systemctl show --value -p MainPID mete)""")
    box.until("test $(systemctl show --value -p NRestarts mete) = 1 && systemctl is-active mete")
    check_memory_is_held(box, "bob")
    box.run("root", "dpkg -r mete; ! pgrep -f '^[^ ]*mete serve'")
    box.install(os.environ["METE_DEB"])
    box.run("root", "systemctl start mete; touch ~bob/go")
    assert outcome(box, "bob", job) == ("COMPLETED", "before\nafter")
    box.until("test $(systemctl list-units --no-legend 'mete-*.scope' | wc -l) = 1")


def test_the_tests_of_isolation_pass_under_version_2(box):
    with subprocess.Popen(["tar", "-cC", E2E.parent, E2E.name], stdout=subprocess.PIPE) as tar:
        box.run("root", "mkdir -p /srv/tests; tar -xC /srv/tests", stdin=tar.stdout)
    report = box.run("root", "cd /srv/tests/e2e; METE_BIN=/usr/bin/mete python3 -m pytest -q -rs "
                     "--tb=short live/test_isolation.py live/test_gpu_fence.py", timeout=1200)
    assert "skipped" not in report
