"""Under root, a job has its owner's rights and no others."""

import os
import pwd
import subprocess
from pathlib import Path

from jobs import need_cgroups, output_of, written


def test_a_job_has_its_owners_ids_and_groups(scheduler, users):
    owner = pwd.getpwnam(users[1])
    line = "grep -E '^(Uid|Gid|CapPrm)' /proc/self/status; id -Gn"
    output = output_of(scheduler, "--wrap", line, user=users[1])
    uids, gids, capabilities, groups = output.splitlines()
    assert set(uids.split()[1:]) == {str(owner.pw_uid)}
    assert set(gids.split()[1:]) == {str(owner.pw_gid)}
    assert int(capabilities.split()[1], 16) == 0
    assert set(groups.split()) == {users[1], users[1] + "g"}
    assert {path.owner() for path in scheduler.work.glob("slurm-*")} == {users[1]}


def test_a_job_can_read_its_cgroups_limit_on_memory(scheduler, users):
    need_cgroups(scheduler)
    line = r"""find /sys/fs/cgroup -path "*/$METE_RUN/*" \( -name memory.max -o \
               -name memory.limit_in_bytes \) -exec cat {} + 2>/dev/null; true"""
    assert int(output_of(scheduler, "--mem=50M", "--wrap", line, user=users[1])) == 50 << 20


def test_files_are_opened_with_the_owners_rights(scheduler, users):
    private = scheduler.folder / "private"
    private.mkdir(mode=0o700)
    secret = scheduler.folder / "secret"
    secret.write_text("root's own\n")
    secret.chmod(0o600)
    (scheduler.work / "link").symlink_to(secret)
    for option in [("-o", secret), ("-e", "link"), ("-i", secret), ("-D", private)]:
        job = scheduler.submit(*option, "--", "cat", user=users[0])
        assert scheduler.wait(job) == 1
        assert "Permission denied" in scheduler.run("show", job).stdout
    assert secret.read_text() == "root's own\n" and not os.listdir(private)


def test_scripts_and_environments_stay_private(scheduler, users):
    line = "echo $PPID $$ $0 > ids; sleep 300 # hush-script"
    scheduler.submit("--wrap", line, user=users[0], env={"TOKEN": "hush-variable"})
    shepherd, first, script = written(scheduler, "ids").split()
    assert Path(f"/proc/{shepherd}/environ").read_bytes() == b""
    assert b"hush" not in Path(f"/proc/{shepherd}/cmdline").read_bytes()

    places = [script, f"/proc/{first}/environ", f"/proc/{first}/cmdline"]
    places += [path for path in scheduler.state.rglob("*") if path.is_file()]
    other = pwd.getpwnam(users[1])
    seen = subprocess.run(["cat", *places], user=other.pw_uid, group=other.pw_gid,
                          extra_groups=[], capture_output=True)
    assert b"hush" not in seen.stdout and b"Permission denied" in seen.stderr


def test_an_ordinary_users_scheduler_runs_jobs(idle_scheduler, users):
    idle_scheduler.owner = users[0]
    assert output_of(idle_scheduler.start(), "--wrap", "id -un") == users[0] + "\n"
