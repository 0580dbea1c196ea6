"""A real scheduler in a temporary folder."""

import contextlib
import fcntl
import json
import os
import pwd
import shutil
import signal
import sqlite3
import struct
import subprocess
import time

import harness

FOUR_CORES = "extends: fair\nnodes: [{names: box, cores: 4, memory: 8G}]\nlocal: {grace: 3s}\n"
ONE_CORE = FOUR_CORES.replace("cores: 4", "cores: 1")


def heed_interrupts():
    """A shell starts its background jobs, such as a test run, with SIGINT ignored."""
    signal.signal(signal.SIGINT, signal.SIG_DFL)


def eventually(probe, timeout=60):
    """Call `probe` until it gives something true, and return that."""
    deadline = time.monotonic() + timeout
    while not (found := probe()):
        assert time.monotonic() < deadline, "the condition never came true"
        time.sleep(0.02)
    return found


class Scheduler:
    """Commands run in `work`, where every user may write, with METE_STATE set.

    `user=NAME` runs a command as that Unix user. `owner` is who runs the scheduler itself.
    """

    def __init__(self, folder):
        self.folder = folder
        self.work = folder / "work"
        self.state = self.work / "state"
        self.policy = folder / "policy.yaml"
        self.owner = None
        # The machine's own cards, if it has any, must not change what a test sees.
        self.env = {"METE_DEVICE_ROOT": str(folder / "root")}
        # Other users may not be able to reach the build folder.
        self.program = folder / "mete"
        try:
            os.link(harness.METE, self.program)
        except OSError:
            shutil.copy(harness.METE, self.program)
        folder.chmod(0o755)
        self.work.mkdir()
        self.work.chmod(0o1777)

    def _options(self, user, env):
        options = {"cwd": self.work, "executable": self.program}
        options["env"] = {"METE_STATE": str(self.state), **self.env, **(env or {})}
        if user := user or self.owner:
            entry = pwd.getpwnam(user)
            groups = os.getgrouplist(user, entry.pw_gid)
            options.update(user=entry.pw_uid, group=entry.pw_gid, extra_groups=groups)
        return options

    def run(self, *arguments, user=None, env=None, **options):
        return harness.mete(*arguments, **{**self._options(user, env), **options})

    def json(self, *arguments, **options):
        return json.loads(self.run(*arguments, "--json", **options).stdout)

    def spawn(self, *arguments, user=None, env=None, **options):
        """Start a command without waiting for it."""
        options = {"stdout": subprocess.PIPE, "text": True, **self._options(user, env), **options}
        options["env"] = {**os.environ, **options["env"]}
        options.setdefault("preexec_fn", heed_interrupts)
        return subprocess.Popen(["mete", *map(str, arguments)], **options)

    def start(self, policy=FOUR_CORES, *arguments, **options):
        """`policy` is YAML text, or None to give no --policy."""
        if policy is not None:
            self.policy.write_text(policy)
            arguments = ("--policy", self.policy, *arguments)
        self.run("start", *arguments, **options)
        return self

    def restart(self, *arguments):
        """Start again with the remembered policy, after stop() or kill()."""
        return self.start(None, *arguments)

    def stop(self):
        self.run("stop")

    def pid(self):
        """The process that holds the state directory's lock, or None."""
        try:
            with open(self.state / "lock") as lock:
                question = struct.pack("hhqqi4x", fcntl.F_WRLCK, 0, 0, 0, 0)
                answer = struct.unpack("hhqqi4x", fcntl.fcntl(lock, fcntl.F_GETLK, question))
        except FileNotFoundError:
            return None
        return None if answer[0] == fcntl.F_UNLCK else answer[4]

    def kill(self):
        os.kill(pid := self.pid(), signal.SIGKILL)
        eventually(lambda: self.pid() != pid)

    @contextlib.contextmanager
    def _beside(self, *arguments):
        with self.spawn(*arguments, stderr=subprocess.PIPE) as process:
            try:
                yield process
            finally:
                process.terminate()
                said = process.communicate(timeout=60)[1]
        assert "Sanitizer" not in said and "runtime error:" not in said, said

    @contextlib.contextmanager
    def standby(self, *arguments):
        with self._beside("serve", "--standby", *arguments) as process:
            assert "stands by" in process.stderr.readline()
            yield process

    def following(self, copy):
        return self._beside("backup", "--follow", copy)

    def await_takeover(self):
        """Returns the process that has taken over."""
        eventually(lambda: self.run("queue", status=None).returncode == 0)
        return self.pid()

    def submit(self, *arguments, **options):
        """Returns the job's id."""
        return int(self.run("submit", "--parsable", *arguments, **options).stdout)

    def submit_gated(self, *arguments, then="true", **options):
        """Submit a job that runs until open_gate() and then runs `then`."""
        line = f"until [ -e {self.work}/gate ]; do sleep 0.05; done; {then}"
        return self.submit(*arguments, "--wrap", line, **options)

    def open_gate(self):
        (self.work / "gate").touch()

    def show(self, job, **options):
        return self.json("show", job, **options)

    def wait(self, *jobs, **options):
        """Returns the exit status of `mete wait`."""
        return self.run("wait", *jobs, status=None, **options).returncode

    def await_state(self, job, state):
        """Returns the job as `show` gives it."""
        return eventually(lambda: (shown := self.show(job))["state"] == state and shown)

    def queue(self):
        """The jobs that wait or run, by id."""
        return {job["id"]: job for job in self.json("queue")}

    def refusal(self, *arguments, status=1, **options):
        """What a command that must fail says."""
        return self.run(*arguments, status=status, **options).stderr

    def sql(self, statement, *values):
        with contextlib.closing(sqlite3.connect(self.state / "mete.db", timeout=60)) as database:
            with database:
                return database.execute(statement, values).fetchall()

    def log(self):
        path = self.state / "log"
        return path.read_text(errors="replace") if path.exists() else ""

    def end(self):
        """Leave no job and no scheduler behind, and check that no sanitizer spoke."""
        if self.pid() is None:
            if not (self.state / "mete.db").exists() or self.run("start", status=None).returncode:
                return
        try:
            if jobs := [job["id"] for job in self.json("queue")]:
                self.run("cancel", *jobs, status=None)
                self.wait(*jobs)
        finally:
            self.stop()
        assert "Sanitizer" not in self.log() and "runtime error:" not in self.log(), self.log()


class Clock:
    """A scheduler notices a change at its next request."""

    def __init__(self, scheduler, library):
        self.file = scheduler.folder / "shift"
        self.wall_s = self.uptime_s = 0
        self.jump(0)
        options = os.environ.get("ASAN_OPTIONS", "") + ":verify_asan_link_order=0"
        scheduler.env.update(LD_PRELOAD=str(library), SHIFT_FILE=str(self.file),
                             ASAN_OPTIONS=options)

    def jump(self, seconds):
        """As when somebody sets it."""
        self.wall_s += seconds
        draft = self.file.with_suffix(".new")
        draft.write_text(f"{self.wall_s} {self.uptime_s}")
        draft.replace(self.file)

    def let_pass(self, seconds):
        self.uptime_s += seconds
        self.jump(seconds)

    def now(self):
        return time.time() + self.wall_s
