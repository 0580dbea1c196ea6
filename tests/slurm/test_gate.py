"""The gate holds against edits and requeues, and mete says so when it does not work."""

import json
import resource
import time
import urllib.request

from harness import mete as run_mete
from testbed import needs_release, release, until

LATER = "SlurmctldParameters=enable_expedited_requeue\n" if release() >= 25.11 else ""
TESTBED = {
    "options": ["--no-accounting"],
    "lines": LATER + "SchedulerParameters=batch_sched_delay=0,sched_interval=2,requeue_delay=0\n",
}


def metrics(port):
    opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    with opener.open(f"http://127.0.0.1:{port}/metrics") as page:
        lines = page.read().decode().splitlines()
    return {line.split()[0]: float(line.split()[1]) for line in lines if line.startswith("mete_sl")}


def status(mete):
    return json.loads(mete.run("status", "--json", status=None).stdout)


def test_an_edit_just_before_the_start_is_judged(cluster, mete, users):
    owner = f"setpriv --reuid={users[0]} --regid={users[0]} --clear-groups"
    mete.put_before("scontrol", f'[[ $* != *started* ]] || {owner} $real update "$2" NumCPUs=6')
    mete.serve("limits: [{per: job, cpus: 2}]\n")
    job = cluster.submit(user=users[0], line="touch edited")
    assert mete.await_end(job, "CANCELLED")["runs"] == []
    assert not (cluster.work / "edited").exists()
    assert status(mete)["failed_starts"] == 1 and "changed meanwhile" in mete.log()


def requeue_with_the_gate_shut(cluster, mete, user, *options):
    mete.serve("extends: fair\n", "--on-failure", "closed")
    job = cluster.submit(*options, user=user)
    until(lambda: cluster.state(job) == "RUNNING" and "gate" in cluster.field(job, "Licenses"))
    mete.kill()
    cluster.run("scontrol", "update", f"JobId={job}", "Licenses=,", user=user, check=False)
    cluster.run("scontrol", "requeue", job, user=user)
    until(lambda: cluster.field(job, "NodeList") == "")
    cluster.run("scontrol", "update", f"JobId={job}", "StartTime=now")
    cluster.run("scontrol", "release", job)
    until(lambda: cluster.field(job, "Reason") == "Licenses" or cluster.state(job) == "RUNNING")
    assert cluster.state(job) != "RUNNING"
    mete.serve(None)
    until(lambda: [run["state"] for run in mete.show(job)["runs"]] == ["REQUEUED", "RUNNING"])


def test_a_job_that_is_requeued_while_mete_is_away_waits(cluster, mete, users):
    requeue_with_the_gate_shut(cluster, mete, users[0])


@needs_release(25.11)
def test_an_expedited_requeue_waits_too(cluster, mete, users):
    requeue_with_the_gate_shut(cluster, mete, users[0], "--requeue=expedite")


def test_a_release_that_ignores_an_empty_list_of_licences(cluster, mete):
    dropping = 'for word; do shift; [[ $word = Licenses= ]] || set -- "$@" "$word"; done'
    mete.put_before("scontrol", dropping)
    mete.serve()
    cluster.await_state(cluster.submit(), "RUNNING")


def test_the_lease_lapses_if_starts_keep_failing(cluster, mete, free_port):
    mete.put_before("scontrol", "[[ $* != *Licenses=,* ]] || exit 0")
    assert "took no" in run_mete("slurm-setup", "--check", "--probe", env=mete.env, status=1).stdout
    mete.serve("extends: fair\n", "--lease", "10s", "--http", free_port)
    assert metrics(free_port)["mete_slurm_gate_open"] == 0
    jobs = [cluster.submit() for _ in range(2)]
    for job in jobs:
        cluster.await_state(job, "RUNNING")
    until(lambda: metrics(free_port)["mete_slurm_gate_open"])
    assert metrics(free_port)["mete_slurm_failed_starts"] >= 3
    assert "keep failing" in mete.run("status", status=1).stdout
    assert "left the gate's licence" in mete.log()


def test_one_users_refused_jobs_do_not_open_the_gate(cluster, mete, users):
    refusing = "[[ $* != *started* ]] || { echo Invalid qos specification >&2; exit 1; }"
    mete.put_before("scontrol", refusing)
    mete.serve()
    for _ in range(2):
        cluster.submit(user=users[0])
    until(lambda: status(mete)["failed_starts"] >= 4)
    assert status(mete)["problem"] is None and "Invalid qos" in mete.run("status").stdout


def test_the_probe_proves_the_gate_and_leaves_nothing(cluster, mete):
    for _ in "alone", "beside the scheduler":
        found = run_mete("slurm-setup", "--check", "--probe", "--json", env=mete.env).stdout
        assert json.loads(found)["probed"]
        assert ("gate" in cluster.run("scontrol", "show", "reservation")) == bool(mete.pid())
        if not mete.pid():
            mete.serve()


def test_an_unknown_state_is_neither_started_nor_billed(cluster, mete):
    mete.put_before("squeue", 'set -o pipefail; $real "$@" | sed s/PENDING/DREAMING/; exit')
    mete.serve()
    job = cluster.submit()
    assert "State=DREAMING" in until(lambda: status(mete)["problem"])
    assert cluster.is_gated(job) and not any(node["cpus_used"] for node in mete.json("nodes"))
    mete.put_before("squeue", "")
    assert len(mete.await_json("show", job, state="RUNNING", reason=None)["runs"]) == 1
    assert status(mete)["problem"] is None


def test_a_standby_controller_is_waited_for_and_asked_less(cluster, mete, free_port):
    calls = mete.folder / "calls"
    standby = f"echo >>{calls}; echo 'Slurm backup controller in standby mode' >&2; exit 1"
    mete.put_before("scontrol", f"[[ -e {calls} ]] || {{ {standby}; }}")
    mete.serve("extends: fair\n", "--http", free_port)
    mete.put_before("scontrol", f"[[ $* != *reservation ]] || {{ {standby}; }}")
    until(lambda: metrics(free_port)["mete_slurm_up"] == 0)
    time.sleep(6)
    assert len(calls.read_text()) <= 5
    mete.put_before("scontrol", "")
    cluster.await_state(cluster.submit(), "RUNNING")


def test_nothing_starts_that_could_not_be_stored(cluster, mete, users):
    mete.serve("partitions: {batch: {payment: postpaid}}\nlimits: [{per: user, running_jobs: 1}]\n")
    first = cluster.submit(user=users[0], line="until [ -e full ]; do sleep 0.2; done")
    second = cluster.submit(user=users[0], line="true")
    mete.await_json("show", first, state="RUNNING", reason=None)
    mete.await_reason(second, "Limit")
    resource.prlimit(mete.pid(), resource.RLIMIT_FSIZE, (4096, resource.RLIM_INFINITY))
    (cluster.work / "full").touch()
    until(lambda: "nothing changes until" in mete.log())
    cluster.await_state(first, "COMPLETED")
    time.sleep(2)
    assert cluster.is_gated(second) and mete.show(first)["state"] == "RUNNING"
    resource.prlimit(mete.pid(), resource.RLIMIT_FSIZE, (resource.RLIM_INFINITY,) * 2)
    assert [len(mete.await_end(job)["runs"]) for job in (first, second)] == [1, 1]
    assert mete.json("bank", "audit")["runs"] == 2
