"""`mete submit` on a terminal."""

import fcntl
import os
import pty
import select
import signal
import struct
import termios

import pytest
from jobs import is_alive, written
from live import eventually


class Screen:
    """A terminal with one command running on it."""

    def __init__(self, scheduler):
        self.scheduler = scheduler
        self.master, self.slave = pty.openpty()
        self.text = ""
        self.resize(24, 91)

    def resize(self, rows, columns):
        fcntl.ioctl(self.master, termios.TIOCSWINSZ, struct.pack("HHHH", rows, columns, 0, 0))

    def submit(self, *arguments, **options):
        self.process = self.scheduler.spawn(
            "submit", *arguments, stdin=self.slave, stdout=self.slave, stderr=self.slave,
            start_new_session=True, preexec_fn=lambda: fcntl.ioctl(0, termios.TIOCSCTTY, 0),
            **options,
        )
        return self.process

    def type(self, keys):
        os.write(self.master, keys.encode())

    def expect(self, text):
        while text not in self.text:
            assert select.select([self.master], [], [], 60)[0], self.text
            self.text += os.read(self.master, 4096).decode()


@pytest.fixture
def screen(scheduler):
    made = Screen(scheduler)
    yield made
    os.close(made.master)
    os.close(made.slave)


def test_on_a_terminal_submit_prints_the_quote(screen):
    assert screen.submit("-c2", "-t", "90", "--", "true").wait() == 0
    screen.expect("Submitted batch job")
    screen.expect("2 units an hour; 3 units at the time limit of 1h30m")


def test_an_interactive_shell(screen):
    modes = termios.tcgetattr(screen.slave)
    client = screen.submit("--pty", "--", "sh", env={"PS1": "ready> "})
    screen.expect("ready> ")
    screen.type("stty size\n")
    screen.expect("24 91")
    screen.resize(30, 77)
    screen.type("until stty size | grep ^30; do sleep 0.05; done\n")
    screen.expect("30 77")
    screen.type("sh -c 'echo $$ > pid; exec sleep 300'\n")
    sleeper = written(screen.scheduler, "pid")
    screen.type("\x03")
    eventually(lambda: not is_alive(sleeper))
    screen.type("exit 7\n")
    assert client.wait(60) == 7
    assert termios.tcgetattr(screen.slave) == modes


def test_another_users_terminal_job(screen, users):
    assert screen.submit("--pty", "--", "id", "-un", user=users[0]).wait(60) == 0
    screen.expect(users[0])


def test_the_job_ends_when_its_client_is_killed(screen):
    line = "trap '' HUP; echo $METE_JOB_ID $$ > ids; sleep 300"
    client = screen.submit("--pty", "--wrap", line)
    job, first = written(screen.scheduler, "ids").split()
    client.kill()
    client.wait()
    screen.scheduler.await_state(job, "CANCELLED")
    assert not is_alive(first)


def test_ctrl_c_cancels_a_job_that_waits(screen):
    client = screen.submit("--pty", "--hold", "--", "true")
    screen.expect("is waiting")
    screen.type("\x03")
    assert client.wait(60) == 128 + signal.SIGINT
    assert screen.scheduler.json("queue") == []


def test_pty_works_through_pipes(scheduler):
    text = "a line of input\n" * 5000
    assert scheduler.run("submit", "--pty", "--", "cat", input=text).stdout == text
