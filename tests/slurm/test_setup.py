"""`mete slurm-setup` on a cluster that has a licence, limits and a Lua script of its own."""

import json
import shutil

from harness import mete
from testbed import release

TESTBED = {
    "gate": False,
    "lines": "Licenses=solver:2\nAccountingStorageEnforce=limits\n",
}
SITE_SCRIPT = """
function slurm_job_submit(job)
  if job.name == "unwelcome" then return slurm.ERROR end
  job.comment, job.licenses = "seen", "solver"
  if job.name == "faulty" then error("a fault in the site's script") end
  return slurm.SUCCESS
end
function slurm_job_modify() return slurm.ERROR end
return slurm.SUCCESS
"""


def check(cluster, *options, status=0):
    done = mete("slurm-setup", "--check", "--json", *options, env=cluster.env, status=status)
    return json.loads(done.stdout)


def lacks(cluster):
    return " ".join(check(cluster, "--policy", "fair", status=1)["lacks"])


def extend_conf(cluster, lines):
    with open(cluster.env["SLURM_CONF"], "a") as conf:
        conf.write(lines)
    cluster.restart()


def test_from_no_gate_to_a_chained_one(cluster, tmp_path):
    assert "JobSubmitPlugins lacks" in lacks(cluster) and "Licenses lacks" in lacks(cluster)
    script = cluster.bed / "etc/job_submit.lua"
    script.write_text(SITE_SCRIPT)
    extend_conf(cluster, "JobSubmitPlugins=lua\n")

    mete("slurm-setup", "--write", tmp_path, "--conf", cluster.env["SLURM_CONF"])
    extend_conf(cluster, (tmp_path / "slurm.conf.add").read_text())
    assert "does not add the licence" in lacks(cluster)
    script.write_text(SITE_SCRIPT.replace('"solver"', 'job.licenses or ""'))
    cluster.restart()
    assert "does not add the licence" in lacks(cluster)
    shutil.copy(tmp_path / "job_submit.lua", script)
    cluster.restart()
    assert check(cluster, "--policy", "fair")["ready"]

    assert cluster.run("sbatch", "-J", "unwelcome", "--wrap", "true", check=False) == ""
    accepts_faults = release() < 25.11
    if not accepts_faults:
        assert cluster.run("sbatch", "-J", "faulty", "--wrap", "true", check=False) == ""
    for name in ["welcome", "faulty"] if accepts_faults else ["welcome"]:
        job = cluster.submit("--hold", "-J", name)
        assert cluster.field(job, "Comment") == "seen"
        assert cluster.field(job, "Licenses") == "solver,gate"
    cluster.run("scontrol", "update", f"JobId={job}", "Licenses=solver")
    assert cluster.field(job, "Licenses") == "solver"


def test_tighter_limits_are_named_and_an_imported_policy_has_none(cluster, tmp_path):
    def tighter(text):
        (tmp_path / "policy.yaml").write_text(text)
        found = check(cluster, "--policy", tmp_path / "policy.yaml", status=None)["tighter_limits"]
        return [sentence.split(":")[0] for sentence in found]

    cluster.run("sacctmgr", "-i", "modify", "qos", "normal", "set", "MaxJobsPU=5")
    cluster.run("sacctmgr", "-i", "add", "account", "lab", "GrpTRES=cpu=16")
    ours = "limits: [{per: user, running_jobs: 6}, {per: account, where: {account: lab}, cpus: 16}]"
    assert tighter(ours) == ["qos-normal-MaxJobsPU"]
    assert tighter(ours + "\npartitions: {paid: {max_time: 2d}}")[0] == "partition-paid-MaxTime"

    dump, qos = tmp_path / "dump", tmp_path / "qos"
    cluster.run("sacctmgr", "dump", "testbed", f"file={dump}")
    qos.write_text(cluster.run("sacctmgr", "-P", "show", "qos"))
    files = cluster.env["SLURM_CONF"], "--accounts", dump, "--qos", qos
    assert tighter(mete("import-policy", *files).stdout) == []
