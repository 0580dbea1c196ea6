"""`mete import-policy`, judged by what the imported policy does."""

import math

import pytest
from harness import ROOT, mete, mete_json, shared_file
from importing import Site
from replaying import column, inputs, rows_of, schedule, starts, write

RECORDED = ROOT / "tests/recorded"
NODES = "ClusterName=c\nNodeName=n[1-4] CPUs=8 RealMemory=8000\n"
ENFORCED = NODES + "AccountingStorageEnforce=limits,qos\n"
ONE_PARTITION = ENFORCED + "PartitionName=p Nodes=ALL\n"


def recorded(name, delimiter="\t"):
    return rows_of((RECORDED / name).read_text(), delimiter=delimiter)


def recorded_policy(folder, conf):
    folder = RECORDED / folder
    accounts = ["--accounts", folder / "sacctmgr.dump", "--qos", folder / "qos.txt"]
    return mete("import-policy", folder / conf, *accounts).stdout


@pytest.mark.parametrize(
    "name, nodes, cpus, gpus",
    [
        ("epcc-cirrus", 407, 14880, 152),
        ("genomedk", 63, 1032, 0),
        ("griz", 1, 8, 0),
        ("hpcnow", 18512, 2748288, 0),
        ("nstda-tara", 10, 48, 0),
    ],
)
def test_real_sites_import_and_run_a_job(tmp_path, name, nodes, cpus, gpus):
    policy = mete("import-policy", shared_file(f"data/slurm-conf/{name}/slurm.conf")).stdout
    arguments = inputs(tmp_path, policy, "submit,runtime,cpus\n0,60,1\n")
    summary = mete_json("check", arguments[1])
    assert (summary["nodes"], summary["cpus"], summary["gpus"]) == (nodes, cpus, gpus)
    assert column(schedule(*arguments), "state") == ["COMPLETED"]


@pytest.mark.parametrize("mode", ["sum", "max_tres"])
def test_billing_is_slurms(tmp_path, mode):
    done = mete("import-policy", RECORDED / f"billing/slurm-{mode}.conf")
    rows = [row for row in recorded("billing.tsv") if row["mode"] == mode]
    jobs = "submit,runtime,partition,nodes,cpus,memory,gpus,licenses\n" + "".join(
        "0,1,{partition},{nodes},{cpus},{mem_mb},{gpus},{0}\n".format(
            f"solver:{row['licenses']}" if int(row["licenses"]) else "", **row
        )
        for row in rows
    )
    billing = column(schedule(*inputs(tmp_path, done.stdout, jobs)), "billing")
    assert [str(math.floor(float(each) + 1e-9)) for each in billing] == column(rows, "billing")
    assert "TRESBillingWeights" not in done.stderr


@pytest.mark.parametrize("variant, tied", [("classic", ()), ("fairtree", ("bio", "chem"))])
def test_fair_share_is_slurms(tmp_path, variant, tied):
    theirs = [row for row in recorded(f"sshare-{variant}.txt", "|") if row["User"]]
    jobs = "account,user,start,runtime,cpus,partition\n" + "".join(
        "{Account},{User},0,{RawUsage},1,short\n".format(**row) for row in theirs
    )
    policy = recorded_policy("priority", f"slurm-{variant}.conf")
    shares = mete_json("shares", *inputs(tmp_path, policy, jobs))
    ours = {(row["account"], row["user"]): row["fairshare"] for row in shares}
    for row in theirs:
        if (account := row["Account"].strip()) not in tied:
            assert ours[account, row["User"]] == pytest.approx(float(row["FairShare"]), abs=1e-6)


def test_partitions_and_qos_order_jobs_as_in_slurm(tmp_path):
    lines = (RECORDED / "priority/sprio-fairtree-long.txt").read_text().splitlines()[1:]
    points = {cells[0]: int(cells[9]) + int(cells[10]) for cells in map(str.split, lines)}
    rows = [row for row in recorded("priority/jobs.tsv") if "," not in row["partition"]]
    jobs = "id,user,account,partition,qos,submit,runtime,cpus\n" + "".join(
        "{job},{user},{account},{partition},{qos},0,10,1\n".format(**row) for row in rows
    )
    settings = [f"--set=priority.weights.{factor}=0" for factor in ("fairshare", "age", "size")]
    settings.append("--set=limits=[{per: all, running_jobs: 1}]")
    policy = recorded_policy("priority", "slurm-fairtree.conf")
    runs = sorted(
        schedule(*inputs(tmp_path, policy, jobs), *settings), key=lambda run: int(run["start"])
    )
    assert column(runs, "id") == sorted(column(rows, "job"), key=lambda job: -points[job])


def test_default_accounts_are_slurms(tmp_path):
    jobs = "submit,runtime,cpus,user\n0,1,1,alice\n0,1,1,bob\n0,1,1,ivan\n0,1,1,judy\n0,1,1,root\n"
    runs = schedule(*inputs(tmp_path, recorded_policy("priority", "slurm-classic.conf"), jobs))
    assert column(runs, "account") == ["optics", "optics", "music", "history", "root"]


def test_a_site_replays_its_own_history_with_nothing_refused(tmp_path):
    policy = write(tmp_path, "policy.yaml", recorded_policy("sacct", "slurm.conf"))
    result = mete_json("simulate", "--policy", policy, RECORDED / "sacct/all-P.txt")
    assert result["refused"] == 0 and result["jobs"] > 20


@pytest.mark.parametrize(
    "node, cpus, memory, gpus",
    [
        ("", 1, 0, 0),
        ("Procs=6 RealMemory=1000 MemSpecLimit=200", 6, 800, 0),
        ("Sockets=2 CoresPerSocket=4 ThreadsPerCore=2 CoreSpecCount=1", 14, 0, 0),
        ("CPUs=8 Sockets=2 CoresPerSocket=4 ThreadsPerCore=2", 8, 0, 0),
        ("CPUs=12 Sockets=2 CoresPerSocket=4 ThreadsPerCore=2", 16, 0, 0),
        ("Boards=2 SocketsPerBoard=2 CoresPerSocket=3", 12, 0, 0),
        ("CPUs=16 ThreadsPerCore=2 RealMemory=2G Gres=gpu", 16, 2048, 1),
        ("Gres=gpu:a100:2(S:0,1),gpu:2080:3,mps:100,bandwidth:lustre:no_consume:4G", 1, 0, 5),
        ("Gres=gpu:v100,gpu:2 Feature= Weight=3", 1, 0, 3),
    ],
)
def test_hardware(tmp_path, node, cpus, memory, gpus):
    summary = Site(tmp_path, f"NodeName=n1 {node}\n").summary()
    assert (summary["cpus"], summary["memory_mib"], summary["gpus"]) == (cpus, memory, gpus)


def test_defaults_node_sets_weights_and_loose_spelling(tmp_path):
    conf = """\ufeff# a comment
        nodename=DEFAULT cpus = 4
        NodeName=default RealMemory=1000  # adds to the line above
        NodeName=dear[1-2] Weight=9 \\
            Features="big,fast"
        NodeName=cheap Weight=2 CPUs=2
        NodeName=later State=FUTURE
        NodeSet=bigs Feature=big
        PartitionName=DEFAULT MaxTime=30 DefMemPerCPU=10
        PartitionName=big Nodes=bigs,,\\
            later,
        PartitionName=no Nodes=ALL MaxTime=1-0 DefaultTime=90 Default=yes
    """
    site = Site(tmp_path, conf.replace("\n", "\r\n"))
    runs = site.replay("cpus,partition", "1,", "1,big")
    assert [
        (run["partition"], run["node_list"], run["time_limit"], run["memory"]) for run in runs
    ] == [
        ("no", "cheap", "5400", "10"),
        ("big", "dear1", "1800", "10"),
    ]
    assert site.omitted()["State=FUTURE"] == ["later"]


def test_includes_are_found_beside_the_file(tmp_path):
    (tmp_path / "conf.d").mkdir()
    write(tmp_path, "alder-nodes.conf", "NodeName=a CPUs=1\nInclude conf.d/*.conf\n")
    write(tmp_path, "conf.d/b.conf", "NodeName=b CPUs=2\n")
    write(tmp_path, "conf.d/c.part", "NodeName=c CPUs=4\n")
    conf = "ClusterName=alder\ninclude /gone/%c-nodes.conf\nINCLUDE /gone/slurm/conf.d/c.part\n"
    assert Site(tmp_path, conf).summary()["cpus"] == 7


@pytest.mark.parametrize(
    "conf, accounts, qos, words",
    [
        (NODES + "Include /gone/x.conf", None, None, "slurm.conf:3: the included file `/gone/x"),
        (NODES + "Include slurm.conf", None, None, "slurm.conf:3: a cycle"),
        (NODES + "NodeName=n4", None, None, "slurm.conf:3: node `n4` is listed twice"),
        (NODES + "NodeName=m CPUs=many", None, None, "slurm.conf:3: CPUs: `many` is not"),
        (NODES + "PartitionName=p MaxTime=soon", None, None, "slurm.conf:3: MaxTime"),
        (NODES + "nodes: [a]", None, None, "slurm.conf:3: expected `Key=value`"),
        ("# nothing\n", None, None, "is it a slurm.conf?"),
        (NODES, "Parent - 'x'\nUser - 'ada'", None, "accounts:2: there is no account `x`"),
        (NODES, "Parent - a\nAccount - b\nParent - b\nAccount - a", None, "in a cycle"),
        (NODES, "Name|Priority\nnormal|0", None, "needs the columns Account"),
        (NODES, None, "normal|0\nhigh|1", "qos:2: the table has no column `Name`"),
        (NODES, None, "Name Priority\n---- --------\nlon+        1", "qos:3: sacctmgr has cut"),
    ],
)
def test_faults_name_their_file_and_line(tmp_path, conf, accounts, qos, words):
    assert words in Site(tmp_path, conf, accounts, qos).refusal()


def test_who_may_use_a_partition(tmp_path):
    conf = ENFORCED + (
        "PartitionName=own Nodes=ALL AllowAccounts=Lab AllowQos=normal MaxNodes=1\n"
        "PartitionName=not Nodes=ALL DenyAccounts=lab DenyQos=low\n"
        "PartitionName=whole Nodes=n4 OverSubscribe=EXCLUSIVE\nPartitionName=bare\n"
    )
    rows = ["own,lab,,1", "own,x,,1", "own,lab,low,1", "own,lab,,2", "not,x,,1", "not,lab,,1"]
    rows += ["not,x,low,1", "bare,x,,1", "whole,x,,1"]
    runs = Site(tmp_path, conf).replay(
        "cpus,partition,account,qos,nodes", *(f"2,{r}" for r in rows)
    )
    assert starts(runs) == [0, None, None, None, 0, None, None, None, 0]
    assert runs[-1]["cpus"] == "8"


def test_a_higher_tier_goes_first_and_evicts(tmp_path):
    conf = NODES + (
        "PreemptType=preempt/partition_prio\nPreemptMode=CANCEL\nPriorityWeightAge=1000\n"
        "PartitionName=spare Nodes=ALL GraceTime=5\nPartitionName=owner Nodes=ALL PriorityTier=9\n"
    )
    jobs = "submit,runtime,cpus,partition\n0,100,32,spare\n1,100,32,spare\n10,100,32,owner\n"
    runs = schedule(*inputs(tmp_path, Site(tmp_path, conf).policy(), jobs))
    assert sorted(zip(starts(runs), column(runs, "partition"), column(runs, "state"))) == [
        (0, "spare", "PREEMPTED"),
        (15, "owner", "COMPLETED"),
        (115, "spare", "COMPLETED"),
    ]


def test_qos_evict_by_the_table_in_columns(tmp_path):
    qos = "Name Preempt PreemptMode\n---- ------- -----------\n"
    qos += " low              cancel\nhigh     low\n"
    conf = NODES + "PreemptType=preempt/qos\nPreemptMode=REQUEUE\n"
    jobs = "submit,runtime,cpus,qos\n0,100,32,low\n10,100,32,high\n"
    runs = schedule(*inputs(tmp_path, Site(tmp_path, conf, qos=qos).policy(), jobs))
    assert (starts(runs), runs[0]["state"]) == ([0, 10], "PREEMPTED")


DUMP = """Cluster - 'c':Fairshare=1:QOS='normal':MaxJobs=1
Parent - 'root'
Account - 'lab':Description='Ada's lab: optics':GrpTRES=cpu=4:MaxWallDurationPerJob=60:QOS='+fast'
Account - 'open':Fairshare=parent
Parent - 'lab'
User - 'ada':DefaultAccount='lab':MaxJobs=2:AdminLevel='Operator':Coordinator='lab'
User - 'bob':GrpTRESMins=cpu=1000:QOS='-fast'
Parent - 'open'
User - 'ada':DefaultAccount='lab'
"""
TABLE = """Account|User|ParentName|GrpTRES|GrpTRESMins|MaxJobs|MaxWall|QOS
root|||||1||normal
lab||root|cpu=4||1|01:00:00|fast,normal
lab|ada||||2|01:00:00|fast,normal
lab|bob|||cpu=1000|1|01:00:00|normal
open||root|||1||normal
open|ada||||1||normal
"""


@pytest.mark.parametrize("accounts", [DUMP, TABLE], ids=["dump", "table"])
def test_the_caps_of_associations_are_inherited_and_replaced(tmp_path, accounts):
    site = Site(tmp_path, ONE_PARTITION, accounts, "Name|MaxWall|\nnormal||\nfast|02:00:00|\n")

    def waits(*rows):
        return site.starts("user,account,cpus,time_limit,qos", *rows)

    assert waits(*["bob,lab,1,100,"] * 2) == [0, 100]
    assert waits(*["ada,lab,1,100,"] * 3) == [0, 0, 100]
    assert waits(*["ada,open,1,100,"] * 2) == [0, 100]
    assert waits("ada,lab,3,100,", "bob,lab,2,100,") == [0, 100]
    assert waits("ada,lab,1,2h,", "ada,lab,1,2h,fast", "bob,lab,1,1h,fast") == [None, 0, None]
    assert site.omitted()["GrpTRESMins=cpu=1000"] == ["bob"]


def test_roles(tmp_path):
    policy = Site(tmp_path, ONE_PARTITION, DUMP).policy()
    assert "coordinators: [ada]" in policy and "operators:\n  users: [ada]" in policy


def test_a_partitions_qos_goes_before_the_jobs(tmp_path):
    qos = "Name|Flags|MaxTRES\nnormal||cpu=2,gres/gpu:a100=1\nwide||cpu=4\nvip|OverPartQOS|cpu=8\n"
    site = Site(tmp_path, ONE_PARTITION + "PartitionName=w Nodes=ALL QOS=wide\n", qos=qos)
    rows = ["p,,3", "w,,3", "w,,5", "w,vip,5"]
    assert site.starts("partition,qos,cpus", *rows) == [None, 0, None, 0]
    assert site.omitted() == {}  # no node has an a100


def test_weights_licences_and_flags(tmp_path):
    conf = NODES + (
        "Licenses=intel*2,matlab:3,solo,gate:1000000\nPriorityFavorSmall=YES\n"
        "PriorityWeightJobSize=7\nPriorityWeightQOS=10\nPriorityFlags=NO_NORMAL_QOS\n"
    )
    summary = Site(tmp_path, conf, qos="Name|Priority\nhigh|50").summary()
    assert summary["licenses"] == ["intel", "matlab", "solo"]
    assert (summary["weights"]["size"], summary["weights"]["qos"]) == (-7, 500)
    basic = Site(tmp_path, conf + "PriorityType=priority/basic\n").summary()
    assert not any(basic["weights"].values())
