"""A scheduler on a resource manager, whose jobs it sees a moment after the test does."""

import json
import time

from live import Scheduler


def until(probe, timeout=90):
    """Like live.eventually, but gentler, as each probe runs a command."""
    deadline = time.monotonic() + timeout
    while not (found := probe()):
        assert time.monotonic() < deadline, "the condition never came true"
        time.sleep(0.25)
    return found


class ManagedScheduler(Scheduler):
    backend = None

    def serve(self, policy="extends: fair\n", *options, mode="control"):
        return self.start(policy, "--backend", self.backend, "--mode", mode, *options)

    def await_reason(self, job, reason):
        return self.await_json("why", job, reason=reason)

    def await_end(self, job, state="COMPLETED"):
        return self.await_json("show", job, state=state)

    def await_json(self, *arguments, **expected):
        """Asks until the answer has these fields. The job may not have been seen yet."""

        def probe():
            done = self.run(*arguments, "--json", status=None)
            answer = json.loads(done.stdout) if done.returncode == 0 else {}
            return expected.items() <= answer.items() and answer

        return until(probe)

    def pass_cycles(self, count):
        """Returns once the cluster has been looked at so many more times."""
        goal = self.cycles() + count
        until(lambda: self.cycles() >= goal)

    def cycles(self):
        return self.json("status")["cycles"]

    def finish(self):
        """Stops it, and checks its books and its log."""
        print(self.log())
        if self.pid():
            audit = self.run("bank", "audit", status=None)
            self.stop()
            assert audit.returncode == 0, audit.stdout
        for sign in ("Sanitizer", "runtime error:", "CRITICAL", "was not taken"):
            assert sign not in self.log()
