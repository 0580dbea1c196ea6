"""Slurm's answers to the scheduler's questions, kept for each release, and what they must mean.

Run under the name of one of Slurm's commands, this file answers from the file that ANSWERS names.
If REAL_PATH is set, it asks the real command instead, and notes the answer there.
"""

import json
import os
import re
import sys
from pathlib import Path

COMMANDS = ["sacct", "sacctmgr", "scontrol", "sinfo", "squeue"]
TOKEN = "<|>"
POLICY = "partitions: {batch: {rates: {cpu: 1, gpu: 10, scratch: 0.5}}}\n"

# Each job's options and script, and what `mete show` must say of it.
JOBS = {
    "three": ([], "sleep 2; exit 3", {"state": "FAILED", "exit_code": 3}),
    "killed": ([], "sleep 2; kill -9 $$", {"state": "FAILED", "exit_code": 137, "signal": 9}),
    "plain": (["-w", "n1"], "sleep 600", {"state": "RUNNING", "cpus": 1, "billing": 1}),
    "whole": (["--exclusive", "-w", "n2"], "sleep 600", {"state": "RUNNING", "cpus": 8}),
    "disk": (["--gres", "scratch:100"], "sleep 600", {"state": "RUNNING", "billing": 51}),
    "held": (["-H", "-c", 2, "--mem", "1G"], "true", {"cpus": 2, "reason": "JobHeldUser"}),
    "held-whole": (["-H", "-p", "whole"], "true", {"cpus": 8, "state": "PENDING"}),
    "licensed": (["-H", "-L", "a"], "true", {"cpus": 1, "reason": "JobHeldUser"}),
}


def stand_in(folder, commands=COMMANDS):
    """Returns a PATH on which this file is each of the commands."""
    folder.mkdir()
    for command in commands:
        (folder / command).write_text(f"#!{sys.executable} -SE\n" + Path(__file__).read_text())
        (folder / command).chmod(0o755)
    return f"{folder}:{os.environ['PATH']}"


def is_understood(scheduler, jobs=JOBS):
    """False until the scheduler has every job as it must be."""
    listed = scheduler.json("queue") + scheduler.json("history")
    shown = {job["name"]: scheduler.show(job["id"]) for job in listed}
    return all(expected.items() <= shown.get(name, {}).items()
               for name, (_, _, expected) in jobs.items()) and all(
        run["cpu_time_s"] is not None for run in shown["three"]["runs"])


def save(notes, name):
    """Keeps the last answer to each question, where METE_RECORD_ANSWERS asks for that."""
    if folder := os.environ.get("METE_RECORD_ANSWERS"):
        answers = {question: said.splitlines(keepends=True)
                   for question, said in map(json.loads, notes.splitlines())}
        text = json.dumps(answers, indent=1, sort_keys=True)
        Path(folder, f"{name}.json").write_text(text + "\n")


def check_nodes(scheduler):
    nodes = [(node["name"], node["cpus"], node["memory_mib"], node["drained"])
             for node in scheduler.json("nodes")]
    assert nodes == [("n1", 8, 8000, False), ("n2", 8, 8000, False), ("n3", 6, 6000, True)]


def answer():
    command = [Path(sys.argv[0]).name, *sys.argv[1:]]
    formats = [os.environ.get(name, "") for name in ("SQUEUE_FORMAT", "SQUEUE_FORMAT2")]
    asked = re.sub(r"(now-|-tm\.ge\.)[\d.]+", r"\1N", " ".join(command + formats).strip())
    token = (re.findall(r"Z[a-z]{14}", asked) or [TOKEN])[0]
    question = asked.replace(token, TOKEN)
    if "REAL_PATH" not in os.environ:
        said = json.loads(Path(os.environ["ANSWERS"]).read_text())[question]
        print("".join(said).replace(TOKEN, token), end="")
        return
    import subprocess
    said = subprocess.run(command, env={**os.environ, "PATH": os.environ["REAL_PATH"]},
                          stdout=subprocess.PIPE, text=True, check=True).stdout
    with open(os.environ["ANSWERS"], "ab", buffering=0) as notes:
        notes.write(json.dumps([question, said.replace(token, TOKEN)]).encode() + b"\n")
    print(said, end="")


if __name__ == "__main__":
    answer()
