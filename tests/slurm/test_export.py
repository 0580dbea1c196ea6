"""`mete export-policy`, carried out on a real Slurm and read back from it."""

import re
from pathlib import Path

from formats.test_export_policy import SITE, jobs_for_the_site, outcome
from harness import mete, mete_json
from replaying import write
from testbed import until

TESTBED = {
    "gate": False,
    "lines": "Licenses=solver:2\nAccountingStorageTRES=gres/gpu,license/solver\n",
}


def carry_out(cluster, *arguments):
    """As the manual says: sacctmgr, then slurm.conf, then the reservations."""
    export = mete_json("export-policy", *arguments)
    for command in export["commands"]:
        if command.startswith("sacctmgr"):
            cluster.run("sh", "-c", command)
    conf = Path(cluster.env["SLURM_CONF"])
    lines = conf.read_text().splitlines()
    for line in export["slurm_conf"]:
        if line.startswith("NodeName="):  # the testbed's own lines have its addresses
            names, keys = line.removeprefix("NodeName=").split(" ", 1)
            hosts = cluster.run("scontrol", "show", "hostnames", names).split()
            starts = tuple(f"NodeName={host} " for host in hosts)
            lines = [
                re.sub(r"Sockets=.*", keys, old) if old.startswith(starts) else old for old in lines
            ]
        elif not line.startswith("#"):
            like = re.match(r"PartitionName=\S+ |\w+=", line)[0]
            lines = [old for old in lines if not old.startswith(like)] + [line]
    conf.write_text("\n".join([*lines, ""]))
    cluster.restart()
    for command in export["commands"]:
        if command.startswith("scontrol"):
            cluster.run("sh", "-c", command)


def read_back(cluster, folder):
    cluster.run("sacctmgr", "dump", "testbed", f"file={folder / 'dump'}")
    qos = write(folder, "qos", cluster.run("sacctmgr", "-P", "show", "qos"))
    files = cluster.env["SLURM_CONF"], "--accounts", folder / "dump", "--qos", qos
    return mete("import-policy", *files).stdout


def test_slurm_takes_a_whole_policy_and_then_its_changes(cluster, tmp_path):
    jobs = jobs_for_the_site(0)
    carry_out(cluster, SITE)
    ours = outcome(tmp_path, SITE.read_text(), jobs)
    assert outcome(tmp_path, read_back(cluster, tmp_path), jobs) == ours

    changed = f"""
        extends: {SITE}
        accounts: {{music: {{shares: 5, users: [bob, cy]}}, science: {{coordinators: null}}}}
        default_accounts: {{cy: music}}
        operators: null
        partitions: {{paid: {{max_time: 3h}}}}
        qos: {{low: {{flags: []}}, high: {{preempts: []}}}}
        limits:
          - remove: [high, bob]
          - {{name: paid, per: user, where: {{partition: paid}}, cpus: 8}}
    """
    carry_out(cluster, write(tmp_path, "changed.yaml", changed), "--from", SITE)
    ours = outcome(tmp_path, changed, jobs)
    assert outcome(tmp_path, read_back(cluster, tmp_path), jobs) == ours


def test_slurm_takes_reservations_and_gives_them_back(cluster, tmp_path):
    policy = """reservations:
        night: {days: [mon, tue, wed, thu, fri], from: "22:30", until: "06:30", nodes: "n[1-2]"}
        part: {days: [sun], from: "09:00", until: "10:00", cpus: 4, allow: {users: [root]}}
    """
    until(lambda: cluster.run("sinfo", "-ho", "%t") == "idle")
    commands = mete_json("export-policy", write(tmp_path, "new.yaml", policy), "--from", "fair")
    for command in commands["commands"]:
        cluster.run("sh", "-c", command)
    shown = write(tmp_path, "shown", cluster.run("scontrol", "show", "reservation"))
    back = mete("import-policy", cluster.env["SLURM_CONF"], "--reservations", shown).stdout
    back = " ".join(back.split())
    assert 'days: [mon, tue, wed, thu, fri], from: "22:30:00", until: "06:30:00"' in back
    assert 'days: [sun], from: "09:00:00", until: "10:00:00", cpus: 4' in back
