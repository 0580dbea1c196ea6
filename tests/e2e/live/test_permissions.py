"""What each caller may do, with real Unix users."""

import shutil

import pytest
from live import FOUR_CORES


@pytest.fixture
def shared(idle_scheduler, users):
    """The second user coordinates `science`, and the third is an operator."""
    return idle_scheduler.start(
        FOUR_CORES
        + f"""
accounts:
  science: {{coordinators: [{users[1]}]}}
  physics: {{parent: science, users: "*"}}
  arts: {{users: "*"}}
  club: {{groups: [{users[1]}g]}}
operators: {{users: [{users[2]}]}}
"""
    )


def held_job(scheduler, user, account):
    return scheduler.submit("--hold", "-A", account, "--wrap", "true", user=user)


def test_users_change_their_own_jobs_coordinators_their_subtree_operators_all(shared, users):
    owner, coordinator, operator = users
    physics, arts = held_job(shared, owner, "physics"), held_job(shared, owner, "arts")
    theirs = shared.submit_gated(user=coordinator)
    changes = (["cancel"], ["hold"], ["release"], ["requeue"], ["update", "-t", 1])
    for change in (*changes, ["cancel", "--signal=KILL"]):
        assert "permission denied" in shared.refusal(*change, theirs, user=owner)
        assert "permission denied" in shared.refusal(*change, arts, user=coordinator)
    assert "permission denied" in shared.refusal("update", physics, "-A", "arts", user=coordinator)
    assert len(shared.queue()) == 3
    assert [job["id"] for job in shared.json("queue", "--me", user=coordinator)] == [theirs]
    shared.run("cancel", physics, user=coordinator)
    shared.run("cancel", arts, user=operator)
    assert list(shared.queue()) == [theirs]


def test_a_hold_is_lifted_only_with_the_standing_that_placed_it(shared, users):
    owner, coordinator, operator = users
    job = held_job(shared, owner, "physics")
    shared.run("hold", job, user=operator)
    shared.run("hold", job, user=owner)
    shared.run("update", job, "-t", 5, user=owner)
    shared.kill()
    shared.restart()
    for user in (owner, coordinator):
        assert "held by an operator" in shared.refusal("release", job, user=user)
    shared.run("release", job, user=operator)
    assert shared.wait(job, user=owner) == 0


def test_only_operators_raise_a_priority(shared, users):
    owner, _, operator = users
    assert "negative" in shared.refusal("submit", "--nice=-5", "--wrap", "true", user=owner)
    job = held_job(shared, owner, "arts")
    assert "negative" in shared.refusal("update", job, "--nice=-5", user=owner)
    shared.run("update", job, "--nice=-5", user=operator)
    shared.run("update", job, "-t", 5, user=owner)
    assert shared.show(job)["priority_breakdown"]["nice"] == -5


def test_only_operators_run_the_cluster(shared, users):
    commands = (
        ["reload"], ["drain", "box"], ["resume", "box"], ["reserve", "add", "r", "--duration=1h"],
        ["reserve", "delete", "r"], ["stop"],
    )
    for command in commands:
        assert "only an operator" in shared.refusal(*command, user=users[1])
        shared.run(*command, user=users[2])


def test_the_caller_and_their_groups_come_from_the_socket(shared, users):
    pose = {"USER": users[1], "LOGNAME": users[1]}
    assert "club" in shared.refusal("submit", "-A", "club", "--", "true", user=users[0], env=pose)
    assert shared.show(held_job(shared, users[1], "club"))["user"] == users[1]
    assert shared.show(shared.submit("--", "true", user=users[0], env=pose))["user"] == users[0]


def test_commands_and_output_are_kept_from_others(shared, users):
    owner, coordinator, _ = users
    job = shared.submit("-A", "physics", "-o", "secret.out", "--", "echo", "secret", user=owner)
    shared.wait(job)
    assert shared.run("logs", job, user=owner).stdout == "secret\n"
    assert "secret" in shared.run("show", job, user=owner).stdout
    assert "permission denied" in shared.refusal("logs", job, user=coordinator)
    for command in (["show", job], ["why", job], ["history"]):
        assert "secret" not in shared.run(*command, "--json", user=coordinator).stdout


def test_nobody_reads_or_writes_with_the_schedulers_rights(shared, users):
    private = shared.folder / "private"
    private.write_text("secret: 1\n")
    private.chmod(0o600)
    for user in (users[0], users[2]):
        assert "owner" in shared.refusal("backup", "copy.db", user=user)
    assert not list(shared.work.glob("copy.db*"))
    assert "secret" not in shared.refusal("reload", private, user=users[2])
    job = shared.submit("-o", private, "--", "true", user=users[0])
    shared.wait(job)
    assert "Permission denied" in shared.refusal("logs", job, user=users[0])
    files = [path for path in shared.state.iterdir() if path.is_file()]
    assert len(files) >= 4 and all(path.stat().st_mode & 0o077 == 0 for path in files)


def test_a_database_planted_by_another_user_is_refused(idle_scheduler, users):
    idle_scheduler.state.mkdir()
    (idle_scheduler.state / "mete.db").touch()
    shutil.chown(idle_scheduler.state / "mete.db", users[0])
    assert "belongs to another user" in idle_scheduler.refusal("start")


def test_an_ordinary_users_scheduler_serves_that_user_alone(idle_scheduler, users):
    idle_scheduler.owner = users[0]
    scheduler = idle_scheduler.start()
    assert "Permission denied" in scheduler.refusal("queue", user=users[1])
    scheduler.state.chmod(0o755)
    (scheduler.state / "socket").chmod(0o666)
    assert "owner alone" in scheduler.refusal("queue", user=users[1])
    assert "alone" in scheduler.refusal("submit", "--wrap", "true", user="root")
    scheduler.run("drain", "box")


def test_root_is_told_when_other_users_cannot_reach_its_scheduler(idle_scheduler, users):
    idle_scheduler.state.mkdir(mode=0o700)
    (idle_scheduler.state / "notes").touch()
    assert f"{idle_scheduler.state.resolve()} is closed" in idle_scheduler.run("start").stderr
    idle_scheduler.stop()
    idle_scheduler.state.chmod(0o711)
    assert "is closed" not in idle_scheduler.run("start").stderr
    assert idle_scheduler.json("queue", user=users[0]) == []


def test_an_operator_is_not_led_to_print_a_file_that_is_not_the_jobs(shared, users):
    private = shared.work / "private"
    private.write_text("secret")
    private.chmod(0o600)
    link = f"ln -sf {private} out"
    linked = shared.submit("-o", "out", "--wrap", link, user=users[0])
    named = shared.submit("-o", private, "--", "true", user=users[0])
    shared.wait(linked, named)
    for job in (linked, named):
        assert shared.run("logs", job, status=1).stdout == ""
