"""Slurm's job numbers come round again."""

import shutil
import time

from testbed import until

TESTBED = {"lines": "MaxJobId=6\nMaxJobCount=5\nMinJobAge=2\n"}


def test_a_number_that_is_used_again_overwrites_nothing(cluster, mete, users):
    mete.serve("partitions: {batch: {payment: postpaid, rates: {cpu: 3600}}}\n")
    numbers = []
    for user in users[:2]:
        until(lambda: not cluster.run("squeue", "-ht", "all"), timeout=180)
        # Slurm passes over a number whose files it has yet to delete, and would run out.
        for folder in list(cluster.bed.glob("state/hash.*/job.*")):
            shutil.rmtree(folder, ignore_errors=True)
        numbers.append([cluster.submit(user=user, line="sleep 1") for _ in range(4)])
        until(lambda: len(mete.json("history")) == 4 * len(numbers))
        time.sleep(1)
    reused = min(set(numbers[0]) & set(numbers[1]))
    assert mete.show(reused)["user"] == users[1] and mete.show(f"0{reused}")["user"] == users[0]

    mete.stop()
    mete.serve(None)
    mete.pass_cycles(2)
    history = mete.json("history")
    assert sorted(job["user"] for job in history) == sorted(4 * list(users[:2]))
    assert mete.json("bank", "audit")["runs"] == 8
