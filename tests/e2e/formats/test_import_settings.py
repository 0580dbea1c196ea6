"""Single settings of Slurm's files, each with the meaning that Slurm's own parsers give it."""

import pytest
from harness import mete
from importing import Site
from replaying import column, inputs, instant, schedule, starts

HEAD = "ClusterName=c\nAccountingStorageEnforce=limits,qos\n"
NODES = HEAD + "NodeName=n[1-2] CPUs=8 RealMemory=8000\n"
PLAIN = NODES + "PartitionName=p Nodes=ALL\n"
GPUS = HEAD + (
    "NodeName=a CPUs=8 RealMemory=8192 Gres=gpu:a100:4,scratch:100G,fpga:2 TmpDisk=1000\n"
    "NodeName=v CPUs=8 RealMemory=8192 Gres=gpu:v100:4\nLicenses=matlab:8\n"
)


@pytest.mark.parametrize(
    "lines, cpus, memory",
    [
        ("NodeName=n CPUs=96 Sockets=2 CoresPerSocket=24 ThreadsPerCore=2 Procs=48", 96, 0),
        ("NodeName=DEFAULT CPUs=4\nNodeName=n Procs=2", 4, 0),
        ("NodeName=n Boards=2 Sockets=4 CoresPerSocket=3", 12, 0),
        ("NodeName=n CPUs=7 CoresPerSocket=2", 2, 0),
        ("NodeName=n CPUs=010 RealMemory=2K", 8, 2048),
        ("NodeName=n CPUs=0x10 RealMemory=100 MemSpecLimit=100", 16, 100),
        ("NodeName=n CPUs=8 ThreadsPerCore=2 CpuSpecList=0-1,7 CoreSpecCount=3", 4, 0),
        ("NodeName=n CPUs=8 CoreSpecCount=8", 7, 0),
        ("NodeName=n CPUs=2 CPUs+=3", 3, 0),
        ('AuthInfo="cred_expire=600","ttl=900"\nDebugFlags+=Gres\nNodeName=n', 1, 0),
        ("SelectTypeParameters=CR_Core\nNodeName=n RealMemory=100", 1, 0),
    ],
)
def test_nodes(tmp_path, lines, cpus, memory):
    summary = Site(tmp_path, lines).summary()
    assert (summary["cpus"], summary["memory_mib"]) == (cpus, memory)


@pytest.mark.parametrize(
    "conf, words",
    [
        ("NodeName=n1 Name=gpu File=/dev/nvidia0", "gres.conf"),
        ("AutoDetect=nvml\nNodeName=n1", "gres.conf"),
        ("DbdHost=x", "slurmdbd.conf"),
        ("SwitchName=s Nodes=n1", "topology.conf"),
        ("ConstrainCores=yes", "cgroup.conf"),
        ("NodeName=n1 Arch=x86_64 CoresPerSocket=4\n   CPUAlloc=0 CPUTot=8", "scontrol show node"),
        ("PartitionName=p\n   MaxTime=10", "the line of a partition"),
        ("ReservationName=r Nodes=n1", "--reservations"),
    ],
)
def test_another_kind_of_file_is_refused(tmp_path, conf, words):
    assert words in Site(tmp_path, conf).refusal()


def test_another_kind_of_table_is_refused(tmp_path):
    assert "not the table of QOS" in Site(tmp_path, PLAIN, qos="Type|Name|ID\ngres|gpu|1").refusal()
    assert "show reservation" in Site(tmp_path, PLAIN, reservations=PLAIN).refusal()


@pytest.mark.parametrize(
    "keys, cpus, memory",
    [
        ("OverSubscribe=EXCLUSIVE Shared=NO", 8, 8000),
        ("OverSubscribe=EXCLUSIVE Exclusive=NO", 1, 10),
        ("Exclusive=TOPO", 8, 8000),
        ("DefMemPerNode=500 DefMemPerCPU=20", 1, 1000),
    ],
)
def test_precedence_in_a_partition(tmp_path, keys, cpus, memory):
    quote = Site(tmp_path, f"{NODES}DefMemPerCPU=10\nPartitionName=p Nodes=ALL {keys}").quote()
    assert (quote["cpus"], quote["memory_mib"]) == (cpus, memory)


def test_the_old_key_priority_beats_the_newer(tmp_path):
    conf = NODES + "PartitionName=a Nodes=n1 Priority=1 PriorityTier=9\n"
    conf += "PartitionName=b Nodes=n1 PriorityTier=2"
    assert Site(tmp_path, conf).starts("cpus,partition", "8,a", "8,b") == [100, 0]


def test_a_heavy_node_is_kept_for_the_jobs_that_need_it(tmp_path):
    conf = HEAD + "NodeName=g CPUs=8 Gres=gpu:4 Weight=100\nNodeName=c CPUs=8"
    runs = Site(tmp_path, conf).replay("cpus,gpus", "1,1", "7,0", "4,2")
    assert (column(runs, "node_list"), starts(runs)) == (["g", "c", "g"], [0, 0, 0])


@pytest.mark.parametrize(
    "flags, weights, options, billing",
    [
        ("", "GRES/gpu:a100=10,GRES/gpu:v100=4", "--gres=gpu:a100:1", 11),
        ("", "GRES/gpu:A100=10,GRES/gpu=2", "--gres=gpu:a100:1", 13),
        ("", "GRES/gpu:a100=10,GRES/gpu=2", "--gres=gpu:v100:1", 3),
        ("MAX_TRES", "GRES/gpu:a100=10,GRES/gpu=2", "--gres=gpu:a100:1", 10),
        ("MAX_TRES_GRES", "Mem=2G,GRES/gpu:a100=10,GRES/gpu=2", "--gres=gpu:a100:1", 14),
        ("", "GRES/scratch=0.5G,gres/fpga=3", "--gres=scratch:10G,fpga:1", 9),
        ("MAX_TRES", "Node=3,License/matlab=2", "--licenses=matlab:2", 7),
    ],
)
def test_billing(tmp_path, flags, weights, options, billing):
    conf = f'{GPUS}PriorityFlags={flags}\nPartitionName=p Nodes=ALL '
    site = Site(tmp_path, f'{conf}TRESBillingWeights="CPU=1,{weights}"')
    assert site.quote(options, "--mem=1G")["billing"] == billing
    assert site.omitted() == {}


def test_other_resources_are_counted(tmp_path):
    site = Site(tmp_path, GPUS)
    assert site.starts("cpus,gres", *["1,fpga:1"] * 3) == [0, 0, 100]
    assert site.starts("cpus,gres", "1,scratch:60G", "1,scratch:60G") == [0, 100]
    assert site.starts("cpus,gres", "1,tmp:1000M", "1,tmp:1001M") == [0, None]


@pytest.mark.parametrize(
    "caps, job, at_once",
    [
        ("MaxTRESPerUser=gres/gpu:a100=1,cpu=9:Priority=1", "1,gpu:a100:1,", 1),
        ("MaxTRESPerUser=gres/gpu:a100=1", "1,gpu:v100:1,", 4),
        ("GrpTRES=gres/scratch=21474836480", "1,scratch:10G,", 2),
        ("GrpTRES=license/matlab=3", "1,,matlab:1", 3),
        ("GrpTRES=cpu=3:GrpTRES=mem=1T", "1,,", 3),
        ("GrpTRES=cpu=3:GrpTRES=cpu+=2", "1,,", 5),
        ("GrpTRES=cpu=3:GrpTRES-=cpu=2", "1,,", 1),
        ("GrpTRES=cpu=3,cpu=-1", "1,,", 6),
        ("maxj=2", "1,,", 2),
        ("Flags='Relative':MaxTRESPerUser=cpu=25", "1,,", 4),
        ("Flags+=Relative:MaxTRESPU=gres/gpu=30", "1,gpu:1,", 2),
        ("Flags=Relative,NoDecay:Flags-=relative:MaxTRESPU=cpu=25", "1,,", 6),
        ("MaxTRESPerNode=gres/fpga=1", "1,fpga:2,", 0),
    ],
)
def test_the_caps_of_a_qos_in_a_dump(tmp_path, caps, job, at_once):
    dump = f"QOS - 'normal':{caps}\nCluster - 'c'\nParent - 'root'\nUser - 'u'"
    site = Site(tmp_path, GPUS, dump, "Name|Priority\nnormal|0")
    assert site.starts("user,cpus,gres,licenses", *[f"u,{job}"] * 6).count(0) == at_once


def test_a_relative_qos_is_measured_by_its_partition(tmp_path):
    conf = NODES + "PartitionName=p Nodes=n1 QOS=half"
    site = Site(tmp_path, conf, qos="Name|Flags|GrpTRES\nhalf|Relative|cpu=50")
    assert site.starts("cpus", *["1"] * 6).count(0) == 4


def test_partitions_with_one_qos_share_its_counts(tmp_path):
    conf = NODES + "PartitionName=a Nodes=n1 QOS=both\nPartitionName=b Nodes=n2 QOS=both"
    site = Site(tmp_path, conf, qos="Name|GrpJobs\nboth|1")
    assert site.starts("cpus,partition", "1,a", "1,b") == [0, 100]


def test_a_qos_may_pass_a_partitions_bounds(tmp_path):
    conf = NODES + "PartitionName=p Nodes=ALL MaxTime=60 MaxNodes=1"
    site = Site(tmp_path, conf, qos="Name|Flags\nbig|PartitionTimeLimit,PartitionMaxNodes")
    rows = "1,2h,", "16,,", "16,2h,big", "1,,"
    runs = site.replay("cpus,time_limit,qos", *rows)
    assert (starts(runs), runs[3]["time_limit"]) == ([None, None, 0, 100], "3600")


def test_limits_for_each_node(tmp_path):
    site = Site(tmp_path, NODES + "MaxMemPerNode=2000\nPartitionName=p Nodes=n1 MaxCPUsPerNode=6")
    assert site.starts("cpus,memory", "7,10", "1,2001", "4,2000", "4,10") == [None, None, 0, 100]
    assert site.omitted() == {}


def test_lists_of_qos_are_added_to_and_taken_from(tmp_path):
    dump = "Cluster - c:QOS=normal,low\nParent - root\nUser - u:QOS+=high:qos-=low"
    rows = "u,1,normal", "u,1,high", "u,1,low"
    assert Site(tmp_path, PLAIN, dump).starts("user,cpus,qos", *rows) == [0, 0, None]


DUMP = "Parent - root\nAccount - a\nAccount - b\n" + "".join(
    f"Parent - {name}\nUser - ann:DefaultAccount=a\nUser - bob:DefaultAccount=B\n" for name in "ab"
)
COMMANDS = """sacctmgr -i add account a,b
sacctmgr -i add user ann Account=a,b
sacctmgr add user Name=bob Account=a,b
sacctmgr modify user where name=bob set DefaultAccount=b
"""


@pytest.mark.parametrize("accounts", [DUMP, COMMANDS], ids=["dump", "commands"])
def test_each_user_keeps_a_default_account(tmp_path, accounts):
    runs = Site(tmp_path, PLAIN, accounts).replay("user,cpus", "ann,1", "bob,1")
    assert column(runs, "account") == ["a", "b"]


@pytest.mark.parametrize("budget", ["GrpTRESMins=cpu=120", "GrpTRESMins=billing=120"])
def test_a_budget_becomes_a_balance(tmp_path, budget):
    dump = f"Parent - root\nAccount - a:{budget}\nAccount - b\n"
    dump += "Parent - a\nUser - u\nParent - b\nUser - u"
    rows = "u,a,3,1h", "u,a,2,1h", "u,b,8,"
    assert Site(tmp_path, PLAIN, dump).starts("user,account,cpus,time_limit", *rows) == [None, 0, 0]


def test_cpu_minutes_are_no_budget_where_more_is_billed(tmp_path):
    conf = NODES + "PartitionName=p Nodes=ALL TRESBillingWeights=CPU=2"
    site = Site(tmp_path, conf, "Parent - root\nAccount - a:GrpTRESMins=cpu=120")
    assert "prepaid\n" not in site.policy() and "GrpTRESMins=cpu=120" in site.omitted()


RESERVATIONS = """\
ReservationName=class StartTime=2026-03-02T09:00:00 EndTime=2026-03-02T11:00:00 Duration=02:00:00
   Nodes=n[1-2] NodeCnt=2 CoreCnt=16 Features=(null) PartitionName=(null) Flags=WEEKDAY,SPEC_NODES
   TRES=cpu=16
   Users=ada Groups=(null) Accounts=(null) Licenses=(null) State=INACTIVE BurstBuffer=(null)
   MaxStartDelay=(null)
   Comment=for the spring term

ReservationName=part StartTime=2026-03-08T00:00:00 EndTime=2026-03-09T00:00:00 Duration=1-00:00:00
   Nodes=n1 NodeCnt=1 CoreCnt=2 Features=(null) PartitionName=(null) Flags=
     NodeName=n1 CoreIDs=0-1
   TRES=cpu=2
   Users=root Groups=(null) Accounts=(null) Licenses=(null) State=INACTIVE BurstBuffer=(null)

ReservationName=gate StartTime=2026-03-02T09:00:00 EndTime=2026-03-02T09:02:00 Licenses=gate:9
"""


def test_reservations(tmp_path):
    site = Site(tmp_path, PLAIN, reservations=RESERVATIONS)
    policy = mete("import-policy", *site.files, env={"TZ": "UTC"}).stdout + "timezone: UTC\n"
    jobs = [("03T09", "ada", 1), ("04T09", "bob", 1), ("07T09", "bob", 1), ("08T01", "bob", 14)]
    jobs.append(("08T02", "bob", 15))
    rows = "".join(f"2026-03-{at}:00:00Z,60,60,{user},{cpus}\n" for at, user, cpus in jobs)
    runs = schedule(*inputs(tmp_path, policy, "submit,runtime,time_limit,user,cpus\n" + rows))
    expected = "03T09", "04T11", "07T09", "08T01", "09T00"
    assert starts(runs) == [instant(f"2026-03-{at}:00:00+00:00") for at in expected]
    assert site.summary()["reservations"] == ["class", "part"]
