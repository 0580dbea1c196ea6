"""Jobs that recur."""

import datetime

import pytest
from live import FOUR_CORES, eventually
from slurm import Slurm

TABLE = """GREETING = "it's $HOME"
#SCRON -J nightly
#SCRON -c 2
30 2 * * * echo "$GREETING ${SECRET-}" >> said
"""


@pytest.fixture
def cron(idle_scheduler, clock):
    """At noon on Monday 2 March 2043, in Paris."""
    now = datetime.datetime(2043, 3, 2, 11, tzinfo=datetime.timezone.utc).timestamp()
    clock.jump(int(now - clock.now()))
    slurm = Slurm(idle_scheduler.start(FOUR_CORES + "timezone: Europe/Paris\n"))
    slurm.env.update(HOME=str(slurm.work), TZ="Europe/Paris", SECRET="x")
    return slurm


def test_a_line_runs_each_time_until_its_job_is_cancelled(cron, clock):
    assert "no crontab" in cron.run("scrontab -l", status=1).stderr
    cron("scrontab", input=TABLE)
    assert cron("scrontab -l") == TABLE
    assert cron("squeue -h -o '%i %j %C %r %S'") == "1 nightly 2 BeginTime 2043-03-03T02:30:00\n"
    clock.let_pass(15 * 3600)
    eventually(lambda: cron("squeue -h -o '%i %S'") == "2 2043-03-04T02:30:00\n")
    assert (cron.work / "said").read_text() == "it's $HOME \n"
    cron.scheduler.kill()
    cron.scheduler.restart()
    assert cron("squeue -h -o %i; scancel 2; squeue -h") == "2\n"
    assert cron("scrontab -l").count("#DISABLED: ") == 3
    cron("EDITOR=\"sed -i s/^#DISABLED:.//\" VISUAL= scrontab -e")
    assert cron("scrontab -l; squeue -h -o %i; scrontab -r; squeue -h") == TABLE + "3\n"


def test_times_are_those_of_cron(cron):
    lines = {"*/20 13-17/2 * * *": "2043-03-02T13:00", "@weekly": "2043-03-08T00:00",
             "0 0 13 * fri": "2043-03-06T00:00", "0 0 */12 * FRI-sun": "2043-03-13T00:00",
             "5 4 29 feb *": "2044-02-29T04:05", "0 9 * * 7": "2043-03-08T09:00",
             "30 2 29 3 *": "2043-03-29T03:00"}
    cron("scrontab", input="".join(f"{times} true\n" for times in lines))
    assert cron("squeue -h -S i -o %S").split() == [f"{time}:00" for time in lines.values()]


def test_a_new_table_starts_no_second_job_beside_a_running_one(cron, clock):
    line = "* * * * * until [ -e gate ]; do sleep 0.1; done\n"
    cron("scrontab", input=line)
    clock.let_pass(60)
    cron.scheduler.await_state(1, "RUNNING")
    cron("scrontab", input="# again\n" + line)
    assert list(cron.scheduler.queue()) == [1]
    cron.scheduler.open_gate()
    eventually(lambda: list(cron.scheduler.queue()) == [2])


@pytest.mark.parametrize("table, said", [
    ("\n61 * * * * true", "input:2: `61` is not a minute"),
    ("0 0 30 2 * true", "input:1: none of those months"),
    ("@reboot true", "`@reboot` is not supported"),
    ("* * * * *", "no command follows"),
    ("@daily true\n#SCRON -c 2", "input:2: no command follows these options"),
    ("@daily true\n\n#SCRON --cpus=x\n@daily true", "input:3: "),
    ("#SCRON -p none\n@daily true", "line 2: "),
    ("#SCRON -a 1-2\n@daily true", "cannot have --array"),
    ("@daily true\n" * 101, "at most 100 commands")], ids=range(9))
def test_a_bad_table_changes_nothing(slurm, table, said):
    slurm("scrontab", input=TABLE)
    assert said in slurm.run("scrontab", input=table, status=1).stderr
    assert slurm("scrontab -l; squeue -h -o %i") == TABLE + "1\n"


def test_a_table_is_its_users_own(slurm, users):
    scheduler = slurm.scheduler
    scheduler.run("scrontab", input=TABLE, user=users[0])
    assert scheduler.show(1)["user"] == users[0]
    for action in "-l", "-r":
        assert "denied" in scheduler.refusal("scrontab", "-u", users[0], action, user=users[1])
    assert "denied" in scheduler.refusal("scrontab", "-u", users[0], "-", input=TABLE)
    assert slurm(f"scrontab -u {users[0]} -l; scrontab -u {users[0]} -r; squeue -h") == TABLE
