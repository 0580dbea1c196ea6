"""The jobs whose answers tests/recorded/releases keeps. METE_RECORD_ANSWERS=DIR writes them."""

import json
import os
import re
from pathlib import Path

import test_releases
from slurm_answers import JOBS, POLICY, check_nodes, is_understood, stand_in
from testbed import release, until

TESTBED = test_releases.TESTBED


def test_each_answer_is_understood(cluster, mete):
    notes = mete.folder / "notes"
    mete.env = {**mete.env, "PATH": stand_in(mete.folder / "bin"), "ANSWERS": str(notes),
                "REAL_PATH": os.environ["PATH"]}
    cluster.run("scontrol", "update", "NodeName=n3", "State=DRAIN", "Reason=fan")
    mete.serve(POLICY, mode="observe")
    for name, (options, line, _) in JOBS.items():
        cluster.submit("-J", name, *options, line=line)
    until(lambda: is_understood(mete))
    check_nodes(mete)

    if folder := os.environ.get("METE_RECORD_ANSWERS"):
        mete.pass_cycles(6)
        text = notes.read_text().replace(str(cluster.folder), "/cluster")
        text = re.sub(r"OS=.*? (?=RealMemory)", "", text)
        answers = {question: said.splitlines(keepends=True)
                   for question, said in map(json.loads, text.splitlines())}
        path = Path(folder) / f"{release():.2f}.json"
        path.write_text(json.dumps(answers, indent=1, sort_keys=True) + "\n")
