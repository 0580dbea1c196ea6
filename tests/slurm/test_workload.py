"""Many jobs at once, against Slurm's own accounts."""

import random

import pytest
from testbed import until

JOBS = 200


def test_every_charge_of_200_jobs_matches_sacct(cluster, mete, users):
    mete.serve("extends: fair\npartitions: {batch: {payment: postpaid, rates: {cpu: 3600}}}\n")
    dice = random.Random(1)
    jobs = [
        cluster.submit(
            *dice.choice([("-n", 1)] * 6 + [("-n", 2), ("-c", 4), ("-N", 2), ("--gpus", 1)]),
            *("-t", dice.randint(1, 9), "-o", "/dev/null"),
            user=dice.choice(users),
            line=f"sleep {dice.randint(0, 2)}; exit {int(dice.random() < 0.1)}",
        )
        for _ in range(JOBS)
    ]
    until(lambda: len(mete.json("history")) == JOBS, timeout=600)
    until(lambda: len(cluster.runs(*jobs)) == JOBS)

    rows = cluster.run("sacct", "-aXnP", "-o", "JobID,User,State,CPUTimeRaw").splitlines()
    theirs = sorted((int(a), b, c, int(d)) for a, b, c, d in (row.split("|") for row in rows))
    history = mete.json("history")
    assert [(job["id"], job["user"], job["state"], job["charge"]) for job in history] == theirs
    for user in users:
        spent = sum(row[3] for row in theirs if row[1] == user)
        assert mete.json("bank", "balance", user)["balance"] == pytest.approx(-spent)
    assert mete.json("bank", "audit")["runs"] == JOBS
    assert "did not start" not in mete.log()
