"""The jobs whose answers tests/recorded/releases keeps. METE_RECORD_ANSWERS=DIR writes them."""

import os
import re

import test_releases
from slurm_answers import JOBS, POLICY, check_nodes, is_understood, save, stand_in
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
    mete.pass_cycles(6)
    text = notes.read_text().replace(str(cluster.folder), "/cluster")
    save(re.sub(r"OS=.*? (?=RealMemory)", "", text), f"{release():.2f}")
