"""The commands of docs/slurm.md and the README, on a real Slurm."""

from manual import Reader, blocks_in, needs_cluster, read
from testbed import until


def job_of_the_past(cluster):
    """Slurm 22.05 lists a job by time only once it has its eligibility, some seconds later."""
    job = cluster.submit(line="sleep 1")
    query = "sacct", "-aXnP", "-S", "now-60days", "-o", "JobID,State"
    until(lambda: f"{job}|COMPLETED" in cluster.run(*query).splitlines())
    return job


def test_the_commands_run(cluster, mete):
    past = job_of_the_past(cluster)
    reader = Reader(mete)
    reader.own_words.update({
        r"\bCLUSTER\b": cluster.run("sacctmgr", "-nP", "show", "cluster", "format=Cluster"),
        r"(?<= )(/etc/slurm/)?slurm\.conf": cluster.env["SLURM_CONF"],
    })
    for block in blocks_in(read("docs/slurm.md")):
        for line in block:
            if line.place != "elsewhere":
                reader.type(line)
    assert mete.json("status")["mode"] == "observe"
    mete.stop()
    assert "gate" not in cluster.run("scontrol", "show", "reservation")
    cluster.await_state(cluster.submit(), "RUNNING")
    mete.serve(None, mode="observe")
    assert mete.show(past)["state"] == "COMPLETED"


def test_the_readmes_path_for_a_live_cluster_runs(cluster, mete):
    past = job_of_the_past(cluster)
    [block] = filter(needs_cluster, blocks_in(read("README.md")))
    reader = Reader(mete)
    for line in block:
        reader.type(line)
    assert mete.pid() is None
    mete.serve(None, mode="observe")
    assert mete.show(past)["state"] == "COMPLETED"
