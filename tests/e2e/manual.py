"""Finds the shell commands in the manual, and runs them as its reader would."""

import os
import re
import shlex
import subprocess
from dataclasses import dataclass

from harness import ROOT

PAGES = ["README.md", *sorted(f"docs/{path.name}" for path in ROOT.glob("docs/*.md"))]
BLOCK = re.compile(
    r"^ *```(?P<language>\w*)\n(?P<fenced>(?s:.*?))^ *```$|(?<=\n\n)(?P<indented>(?: {4}.*\n)+)",
    re.M,
)
NOT_SHELL = {"yaml", "json", "text"}

# Where a line belongs, by its programs. One that is in none of these sets fails the tests.
RUN_HERE = {"mete", "echo", "export", "zcat", "sbatch", "sacct", "sacctmgr",
            "qsub", "qstat", "showq"}
NEED_CLUSTER = {"scontrol", "squeue"}
SYSTEM = {"apt", "dnf", "make", "micromamba", "snakemake", "systemctl"}
SCRIPT_FOLDERS = ("bench/", "scripts/", "studies/", ".ci/")


@dataclass
class Line:
    text: str
    output: str | None = None  # where the page shows it

    @property
    def commands(self):
        """The words of each simple command, without `sudo` and leading variables."""
        lexer = shlex.shlex(self.text, posix=True, punctuation_chars=";&|")
        lexer.whitespace_split = True
        commands = [[]]
        for word in lexer:
            if word in (";", "|", "&&", "||"):
                commands.append([])
            elif commands[-1] or not re.fullmatch(r"sudo|[A-Z_]+=.*", word):
                commands[-1].append(word)
        return [words for words in commands if words]

    @property
    def place(self):
        """`here`, `cluster`, or `elsewhere` for what is too long or changes the system."""
        programs = {words[0] for words in self.commands}
        if programs <= RUN_HERE | NEED_CLUSTER:
            asks_slurm = re.search(r"--backend slurm|slurm-setup.* --check", self.text)
            return "cluster" if asks_slurm or programs & NEED_CLUSTER else "here"
        unknown = [p for p in programs - SYSTEM if not p.startswith(SCRIPT_FOLDERS)]
        assert not unknown, f"the manual's tests cannot place {unknown} in: {self.text}"
        return "elsewhere"

    @property
    def status(self):
        stated = re.search(r"#.*\bexits (\d+)", self.text)
        return int(stated[1]) if stated else 0


def lines_in(language, body):
    if language == "console":
        sessions = re.findall(r"^\$ (.*)\n((?:(?!\$ ).*\n)*)", body, re.M)
        assert sessions, f"a console block has no prompt: {body}"
        return [Line(*session) for session in sessions]
    assert language == "sh", f"a block's language is none of sh, console and {NOT_SHELL}: {body}"
    if body.startswith("#!"):
        return [Line(f"echo {shlex.quote(body)} | mete submit --wait")]
    return [Line(text.strip()) for text in body.replace("\\\n", " ").splitlines() if text.strip()]


def blocks_in(text):
    """Each block of shell, as a list of lines. An indented block is shell."""
    found = [
        ("sh", block["indented"]) if block["indented"] else (block["language"], block["fenced"])
        for block in BLOCK.finditer(text)
    ]
    return [lines_in(language, body) for language, body in found if language not in NOT_SHELL]


def read(page):
    return (ROOT / page).read_text()


def prose_of(page):
    return BLOCK.sub("", read(page))


def needs_cluster(block):
    return any(line.place == "cluster" for line in block)


class Reader:
    """Types lines in a scheduler's `work` folder, with its program on PATH.

    `own_words` maps patterns for what a reader would adapt, such as a job's id, to this one's.
    """

    def __init__(self, scheduler):
        self.scheduler = scheduler
        self.own_words = {r"\bsudo ": ""}
        self.prelude = ["set -eo pipefail"]
        self.env = {
            **os.environ,
            **scheduler.env,
            "PATH": f"{scheduler.folder}:{os.environ['PATH']}",
            "HOME": str(scheduler.work),
            "METE_STATE": str(scheduler.state),
            "TZ": "UTC",
        }

    def type(self, line):
        text = line.text
        for pattern, own in self.own_words.items():
            text = re.sub(pattern, str(own), text)
        done = self._run(text)
        said = f"{line.text}\n{done.stdout}{done.stderr}"
        assert done.returncode == line.status, said
        assert "Sanitizer" not in done.stderr and "runtime error:" not in done.stderr, said
        assert line.output in (None, done.stdout), said
        if text.startswith("export "):
            self.prelude.append(text)

    def _run(self, text):
        keyboard, terminal = os.openpty()
        try:
            os.write(keyboard, b"exit\n")  # for an interactive job
            return subprocess.run(
                ["bash", "-c", "\n".join([*self.prelude, text])],
                stdin=terminal,
                cwd=self.scheduler.work,
                env=self.env,
                capture_output=True,
                text=True,
                timeout=300,
            )
        finally:
            os.close(keyboard)
            os.close(terminal)
