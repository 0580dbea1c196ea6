"""METE_RECORD_ANSWERS=DIR writes PBS's answers about these jobs anew."""

import os

from managed import until
from pbs_answers import COMMANDS, JOBS, POLICY
from slurm_answers import is_understood, save, stand_in


def test_each_answer_is_understood(cluster, mete):
    notes = mete.folder / "notes"
    mete.env = {"PATH": stand_in(mete.folder / "bin", COMMANDS), "ANSWERS": str(notes),
                "REAL_PATH": os.environ["PATH"]}
    cluster.run("qmgr", "-c", "set server scheduling = False")
    mete.serve(POLICY, mode="observe")
    jobs = [cluster.submit("-N", name, *options, line=line)
            for name, (options, line, _) in JOBS.items()]
    for job, node in zip(jobs, ["n1", "n3", "n2"]):
        cluster.run("qrun", "-H", f"({node})", job)
    until(lambda: is_understood(mete, JOBS))
    mete.pass_cycles(2)
    save(notes.read_text(), "openpbs")
