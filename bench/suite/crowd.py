"""A large site's scheduler, which one client asks for everything while another submits."""

import contextlib
import json
import os
import random
import socket
import sqlite3
import subprocess
import sys
import threading
import time
import urllib.request
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

from suite.bench import Bench, Line, Outcome

# A smaller site, for a quick look: METE_CROWD=0.1.
SCALE = float(os.getenv("METE_CROWD", "1"))
STORED, WAITING, ACCOUNTS = (int(count * SCALE) for count in (1_000_000, 100_000, 10_000))
RESERVATIONS = 200
NODES = 200
ARRAY = WAITING // 2
COPIES = 50  # of the history that is imported
IMPORTED = STORED // COPIES
WEEK_S = 7 * 86400
MOST_MS = 100
MOST_MB = 200


def policy() -> str:
    """Half the reservations hold nodes and half a count; half come daily and half once."""
    lines = ["extends: fair", "timezone: America/New_York",
             f"nodes: [{{names: 'n[1-{NODES}]', cores: 64, memory: 256G}}]",
             "partitions: {main: {payment: prepaid}}",
             "limits: [{name: each, per: account, cpus: 8000}]", "accounts:"]
    lines += [f"  d{i}: {{}}" for i in range(ACCOUNTS // 100)]
    lines += [f"  a{i}: {{parent: d{i // 100}, users: [root, u{i}], opening_balance: 100000000}}"
              for i in range(ACCOUNTS)]
    lines.append("reservations:")
    for i in range(RESERVATIONS):
        what = f"nodes: n{i + 1}" if i % 2 else f"cpus: {32 + i}"
        hour, minute, start_s = i % 23, i * 7 % 60, int(time.time()) + 3600 * (5 + 7 * i)
        when = (f"from: '{hour}:{minute:02}', until: '{hour + 1}:{minute:02}'" if i % 4 < 2
                else f"start: {start_s}, end: {start_s + 7200}")
        lines.append(f"  r{i}: {{{when}, {what}, allow: {{accounts: [a{i % ACCOUNTS}]}}}}")
    return "\n".join(lines) + "\n"


def shifted(column: str) -> str:
    if column in ("id", "submission_id", "job_id"):
        return f"{column} + n * {IMPORTED}"
    is_time = column in ("submit_s", "eligible_s", "start_s", "end_s")
    return f"{column} - n * {WEEK_S}" if is_time else column


class Site:
    def __init__(self, bench: Bench) -> None:
        self.mete = bench.mete
        self.folder = bench.new_folder()
        self.state = self.folder / "state"
        self.env = {"PATH": os.defpath, "METE_STATE": str(self.state)}
        with socket.create_server(("127.0.0.1", 0)) as free:
            self.port = free.getsockname()[1]
        (self.folder / "policy.yaml").write_text(policy())
        self.start()
        self.slurm = Path(self.run("slurm-path").strip())

    def run(self, *arguments: str) -> str:
        return subprocess.check_output([self.mete, *arguments], cwd=self.folder, env=self.env,
                                       text=True)

    def start(self) -> None:
        started = self.run("start", "--policy", "policy.yaml", "--http", str(self.port))
        self.pid = started.split()[-1].rstrip(").")

    def submit(self, *options: str) -> str:
        fixed = ["--parsable", "-o/dev/null", "--wrap=sleep 9999"]
        return self.run("submit", *fixed, *options).strip()

    def peak_mib(self, program: Path, *arguments: str) -> float:
        """Of a command that must succeed. `time` is small, and a child begins with its parent's."""
        peak = self.folder / "peak"
        subprocess.run(["/usr/bin/time", "-f%M", "-o", peak, program, *arguments], check=True,
                       cwd=self.folder, env=self.env, stdout=subprocess.DEVNULL)
        return int(peak.read_text()) / 1024

    def loop_cpu_ms(self) -> float:
        return int(Path(f"/proc/{self.pid}/schedstat").read_text().split()[0]) / 1e6

    def write_week(self, first_id: int) -> None:
        with open(self.folder / "week.csv", "w") as file:
            file.write("id,user,account,name,submit,start,runtime,cpus,time_limit\n")
            for i in range(IMPORTED):
                at = int(time.time()) - 7200 - (IMPORTED - i) * WEEK_S // IMPORTED
                who = i * 7919 % ACCOUNTS
                file.write(f"{first_id + i},u{who},a{who},run{i % 50},{at},{at + 60},"
                           f"{i % 3000 + 1},4,3600\n")

    def store_history(self) -> None:
        """One week is imported, and its rows are copied into the weeks before, to save minutes."""
        self.write_week(1)
        self.run("import-history", "week.csv")
        self.run("stop")
        with contextlib.closing(sqlite3.connect(self.state / "mete.db")) as database, database:
            database.execute("PRAGMA cache_size = -500000")
            database.execute("CREATE TEMP TABLE copies (n)")
            database.executemany("INSERT INTO copies VALUES (?)", zip(range(1, COPIES)))
            for table in ("jobs", "runs"):
                rows = database.execute(f"PRAGMA table_info({table})")
                columns = [shifted(row[1]) for row in rows]
                database.execute(f"INSERT INTO {table} SELECT {', '.join(columns)}"
                                 f" FROM copies CROSS JOIN {table}")
        self.start()
        self.write_week(10 * STORED)

    def fill(self) -> tuple[str, str]:
        """Every account has a few jobs of one size, and some can never fit round the reservations.
        Returns an array with half of all that wait, and a single job."""
        self.store_history()
        for _ in range(NODES // 4):
            self.submit("-N4", "--exclusive", "-t2h", "-Aa0")
        self.submit_for_accounts(range(ACCOUNTS))
        return self.submit_last()

    def submit_for_accounts(self, accounts: range) -> None:
        """Held at first, which spares a pass for each."""
        dice = random.Random(1)
        arrays = [[f"-a1-{(WAITING - ARRAY) // ACCOUNTS}", f"-Aa{account}", "--exclusive", "--hold",
                   "-N120" if account % 100 == 99 else f"-n{dice.choice([1, 4, 16, 64, 256])}",
                   f"-t{dice.choice([2, 4, 12, 24, 48])}h"] for account in accounts]
        with ThreadPoolExecutor(8) as pool:
            self.run("release", *pool.map(lambda options: self.submit(*options), arrays))

    def submit_last(self) -> tuple[str, str]:
        return (self.submit(f"-a1-{ARRAY}", "-Aa1", "-N1", "--exclusive", "-t3h"),
                self.submit("-Aa2", "-N60", "--exclusive", "-t6h"))

    def close(self) -> None:
        try:
            self.run("drain", f"n[1-{NODES}]")
            listed = json.loads(self.run("queue", "--states=RUNNING", "--json"))
            if running := [job["label"] for job in listed]:
                self.run("cancel", *running)
                subprocess.run([self.mete, "wait", *running], env=self.env)
        finally:
            self.run("stop")


def commands(array: str, job: str) -> Iterator[str]:
    """{last} is the array that was submitted last."""
    today = time.strftime("%F")
    yield from ["status", "nodes", "limits", "shares", "shares --json", "reserve list", "queue",
                "queue --json", "queue -A a5", f"queue {array}_[1-{ARRAY}]", f"show {job}",
                f"show {array}", f"why {job}", f"why {array}", "quote -N8 -t1h -Aa3",
                "history", "history --json --user u7", f"history --from {today}",
                "history --last 10", f"stats --from {today}", "stats --user u7", "stats",
                "bank balance", "bank balance a7", "bank statement", "bank statement a7",
                "bank deposit a7 5", "bank transfer a7 a8 5", "bank audit", "backup copy.db",
                f"hold {array}", f"release {array}", f"update {array} -t4h",
                f"submit -Q -a1-{WAITING} -Aa4 -N2 --exclusive -t1h --wrap=true", "cancel {last}",
                f"submit -Q -a1-{ARRAY} -Aa4 -t1h -daftercorr:{array} --wrap=true", "cancel {last}",
                f"drain n[1-{NODES // 2}]", f"resume n[1-{NODES // 2}]",
                "reserve add extra --start now+1hour --duration 1h --nodes n[1-9]",
                "reserve delete extra", "reload", "import-history week.csv",
                "squeue", "squeue --start", "sinfo", "sacct -a", "sprio", "sshare -a",
                "sacctmgr show associations", f"scontrol show job {job}", "scontrol show nodes",
                "GET /", "GET /metrics"]


@dataclass
class Cost:
    command: str
    wall_ms: float = 0  # of the longest submit meanwhile
    cpu_ms: float = 0  # the most that the scheduler's loop used during one
    peak_mib: float = 0


def longest_submit(site: Site, cost: Cost, command: Callable[[], float]) -> Cost:
    is_done = threading.Event()

    def keep_submitting() -> None:
        while True:
            began, used_ms = time.monotonic(), site.loop_cpu_ms()
            site.submit("-Aa6", "-N1", "--exclusive", "-t2h", "-Jprobe")
            cost.wall_ms = max(cost.wall_ms, 1000 * (time.monotonic() - began))
            cost.cpu_ms = max(cost.cpu_ms, site.loop_cpu_ms() - used_ms)
            if is_done.wait(0.01):
                return

    with ThreadPoolExecutor(1) as pool:
        submitter = pool.submit(keep_submitting)
        try:
            cost.peak_mib = command()
        finally:
            is_done.set()
        submitter.result()
    return cost


def run_command(site: Site, command: str) -> float:
    name, *arguments = command.split()
    if name == "GET":
        urllib.request.urlopen(f"http://127.0.0.1:{site.port}{arguments[0]}").read()
        return 0
    if arguments == ["{last}"]:
        arguments = [site.run("queue", "-A", "a4").splitlines()[-1].split("_")[0].strip()]
    if (site.slurm / name).exists():
        return site.peak_mib(site.slurm / name, *arguments)
    return site.peak_mib(site.mete, name, *arguments)


def costs_of(site: Site, lines: list[str]) -> Iterator[Cost]:
    for line in lines:
        began = time.monotonic()
        cost = longest_submit(site, Cost(line), lambda: run_command(site, line))
        print(f"{cost.wall_ms:7.0f} ms {cost.cpu_ms:7.0f} ms of CPU {cost.peak_mib:6.0f} MiB "
              f"{time.monotonic() - began:6.1f} s  {line}", file=sys.stderr)
        yield cost


def crowd(bench: Bench) -> Outcome:
    site = Site(bench)
    try:
        costs = list(costs_of(site, list(commands(*site.fill()))))
    finally:
        site.close()
    slowest = max(costs, key=lambda cost: cost.wall_ms)
    largest = max(costs, key=lambda cost: cost.peak_mib)
    return Outcome(f"longest submit {slowest.wall_ms:,.0f} ms, during `{slowest.command}`; largest "
                   f"client {largest.peak_mib:,.0f} MiB, `{largest.command}`",
                   met=slowest.wall_ms < MOST_MS and largest.peak_mib * 2**20 <= MOST_MB * 1e6)


LINES = [
    Line("crowd", f"Every command beside submits: {STORED:,} stored jobs, {WAITING:,} waiting, "
         f"{ACCOUNTS:,} accounts, {RESERVATIONS} reservations", f"{MOST_MS} ms, {MOST_MB} MB",
         crowd),
]
