"""Another scheduler goes on with the cluster, on the same host or from a copy."""

import random
import shutil
import time

from test_failure import PAYING, assert_charged_as_in_sacct
from testbed import until

LINE = "echo $SLURM_JOB_ID >>ran; sleep 1"


def assert_each_ran_and_was_charged_once(cluster, mete, user, jobs):
    for job in jobs:
        mete.await_end(job)
    assert sorted(map(int, (cluster.work / "ran").read_text().split())) == jobs
    (cluster.work / "ran").unlink()
    assert_charged_as_in_sacct(cluster, mete, user, jobs)
    assert mete.json("bank", "audit")["runs"] == len(jobs)


def test_standbys_take_over_in_control(cluster, mete, users):
    mete.serve(PAYING + "limits: [{per: user, running_jobs: 3}]\n")
    jobs = []
    chance = random.Random(1)
    with mete.standby(), mete.standby(), mete.standby(), mete.standby():
        for end in (mete.kill, mete.stop, mete.kill, mete.kill):
            jobs += [cluster.submit(user=users[0], line=LINE) for _ in range(3)]
            time.sleep(chance.uniform(0, 1.5))
            began = time.monotonic()
            end()
            mete.await_takeover()
            mete.pass_cycles(1)
            print(f"The takeover and a further cycle took {time.monotonic() - began:.2f} s.")
            assert mete.json("status")["mode"] == "control"
        assert_each_ran_and_was_charged_once(cluster, mete, users[0], jobs)


def test_a_scheduler_resumes_from_the_copy_of_a_lost_host(cluster, mete, users):
    mete.serve(PAYING + "limits: [{per: user, running_jobs: 1}]\n")
    copy = mete.work / "copy.db"
    jobs = [cluster.submit(user=users[1], line=LINE) for _ in range(4)]
    with mete.following(copy):
        mete.await_end(jobs[0])
        until(copy.exists)
    # The copy misses at least this end.
    mete.await_end(jobs[2])
    mete.kill()
    shutil.rmtree(mete.state)
    mete.state.mkdir()
    shutil.copy(copy, mete.state / "mete.db")
    assert mete.restart().json("status")["mode"] == "control"
    assert_each_ran_and_was_charged_once(cluster, mete, users[1], jobs)
