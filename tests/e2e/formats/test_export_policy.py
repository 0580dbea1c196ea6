"""`mete export-policy`. That a real Slurm accepts its output is tested in tests/slurm."""

import random

import pytest
from harness import ROOT, mete, mete_json, shared_file
from replaying import inputs, schedule, write

SITE = ROOT / "tests/policies/exportable.yaml"
RECORDED = ROOT / "tests/recorded"


def read_back(folder, policy):
    exported = write(folder, "exported", mete("export-policy", policy).stdout)
    return mete("import-policy", exported).stdout


def jobs_for_the_site(seed):
    pick = random.Random(seed).choice
    rows = ["submit,runtime,time_limit,user,account,partition,qos,cpus,gpus,memory,licenses"]
    for job in range(400):
        runtime = pick([60, 600, 3000, 7000])
        cells = [job * 200, runtime, pick([runtime, 3 * runtime]), pick(["ada", "bob", "cy"])]
        cells += [pick(["", "", "optics", "music"]), pick(["", "", "paid", "all"])]
        cells += [pick(["", "", "high", "low"]), pick([1, 2, 4, 8, 16]), pick([0, 0, 0, 1, 2])]
        rows.append(",".join(map(str, [*cells, pick(["", "2G"]), pick(["", "", "solver:1"])])))
    return "\n".join([*rows, ""])


def outcome(folder, policy, jobs):
    """The schedule, but for why jobs were refused: a partition's bound comes back as a limit."""
    return [{**run, "reason": None} for run in schedule(*inputs(folder, policy, jobs))]


@pytest.mark.parametrize("seed", range(3))
def test_an_export_that_is_imported_gives_the_same_schedule(tmp_path, seed):
    jobs = jobs_for_the_site(seed)
    ours = outcome(tmp_path, SITE.read_text(), jobs)
    assert {"COMPLETED", "PREEMPTED"} < {run["state"] for run in ours}
    assert outcome(tmp_path, read_back(tmp_path, SITE), jobs) == ours
    assert mete_json("export-policy", SITE)["not_carried_over"] == []


def test_a_sites_own_history_keeps_its_schedule(tmp_path):
    folder = RECORDED / "sacct"
    files = [folder / "slurm.conf", "--accounts", folder / "sacctmgr.dump"]
    files += ["--qos", folder / "qos.txt"]
    today = write(tmp_path, "today.yaml", mete("import-policy", *files).stdout)
    again = write(tmp_path, "again.yaml", read_back(tmp_path, today))
    first, second = (schedule("--policy", each, folder / "all-P.txt") for each in (today, again))
    assert first == second and len(first) > 20


@pytest.mark.parametrize("name", ["epcc-cirrus", "genomedk", "griz", "hpcnow", "nstda-tara"])
def test_real_sites_come_back_with_the_same_nodes_and_partitions(tmp_path, name):
    policy = mete("import-policy", shared_file(f"data/slurm-conf/{name}/slurm.conf")).stdout
    today = write(tmp_path, "today.yaml", policy)
    again = write(tmp_path, "again.yaml", read_back(tmp_path, today))
    assert mete_json("export-policy", again, "--from", today)["slurm_conf"] == []


@pytest.mark.parametrize("example", sorted(ROOT.glob("examples/*.yaml")), ids=lambda it: it.stem)
def test_every_example_comes_back_with_its_hardware(tmp_path, example):
    again = mete_json("check", write(tmp_path, "again.yaml", read_back(tmp_path, example)))
    first = mete_json("check", example)
    assert [again[key] for key in ("nodes", "cpus", "gpus", "memory_mib")] == [
        first[key] for key in ("nodes", "cpus", "gpus", "memory_mib")
    ]


def changes(*settings):
    return mete_json("export-policy", SITE, "--from", SITE, *(f"--set={each}" for each in settings))


@pytest.mark.parametrize(
    "setting, lines, commands",
    [
        ("timezone=UTC", [], []),
        ("fairshare.half_life=36h", ["PriorityDecayHalfLife=1-12:00:00"], []),
        ("nodes+={names: x, cores: 2, memory: 1G}", ["NodeName=x CPUs=2 RealMemory=1024"], []),
        ("accounts.music.shares=9", [], ["modify account where Name=music set Fairshare=9"]),
        ("limits.high=null", [], ["modify qos where Name=high set MaxTRESPerUser=cpu=-1"]),
        ("accounts.music.users=[bob]", [], ["delete user Name=ada Account=music"]),
    ],
)
def test_only_changes_are_written(setting, lines, commands):
    found = changes(setting)
    assert found["slurm_conf"] == lines
    assert found["commands"] == [f"sacctmgr -i {command}" for command in commands]


@pytest.mark.parametrize(
    "setting, named",
    [
        ("priority.weights.urgency=5", "priority.weights.urgency"),
        ("scheduling.backfill=shortest_first", "scheduling.backfill"),
        ("limits.high.soft=true", "limits.high"),
        ("limits.science.except={user: ada}", "limits.science"),
        ("limits+={name: hidden, per: user, where: {qos: low}, running_jobs: 1}", "limits.hidden"),
        ("limits+={name: apart, per: user, gpus: 1}", "limits.apart"),
        ("partitions.paid.allow={users: [ada]}", "partitions.paid.allow"),
        ("accounts.music.groups=[staff]", "accounts.music"),
    ],
)
def test_what_slurm_cannot_do_is_listed(setting, named):
    assert [gap["setting"] for gap in changes(setting)["not_carried_over"]] == [named]


def test_a_name_never_reaches_a_shell_as_code():
    done = mete("export-policy", SITE, "--set", "accounts.music.users=[bob, 'a;b']", status=1)
    assert "cannot take the name `a;b`" in done.stderr and done.stdout == ""


def test_a_cap_hides_only_those_on_the_accounts_above_it(tmp_path):
    policy = write(tmp_path, "policy.yaml", """
nodes: [{names: n, cores: 8}]
accounts: {science: {}, physics: {parent: science, users: [ada]}, music: {users: [bob]}}
limits:
  - {name: science, per: user, where: {account: science}, running_jobs: 2}
  - {name: music, per: user, where: {account: music}, running_jobs: 3}
  - {name: ada, per: user, where: {user: ada}, running_jobs: 5}
""")
    assert mete_json("export-policy", policy)["not_carried_over"] == [
        {"setting": "limits.science", "why": "for jobs under `ada` too, Slurm heeds only that"}]
