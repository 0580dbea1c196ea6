"""Node weights, added nodes, inherited limits, caps for each node, and default accounts."""

import json

import pytest
from harness import mete, mete_json
from replaying import busy_history, column, inputs, schedule, starts, write

TODAY = """
nodes:
  - {names: "c[1-2]", cores: 8, memory: 32G, features: [old]}
  - {names: g1, cores: 16, memory: 64G, gpus: 4, weight: 100}
partitions: {main: {nodes: "c[1-2]"}, gpu: {nodes: g1}, any: {}}
limits:
  - {per: user, running_jobs: 9}
  - {name: wide, cpus: 16}
  - {per: all, gpus: 3}
"""


def replay(folder, policy, columns, *rows, settings=()):
    write(folder, "today.yaml", TODAY)
    return schedule(*inputs(folder, policy, "\n".join([columns, *rows, ""])), *settings)


def check(folder, change, *settings, **options):
    write(folder, "today.yaml", TODAY)
    policy = write(folder, "policy.yaml", f"extends: today.yaml\n{change}\n")
    return (mete if options else mete_json)("check", policy, *settings, **options)


def test_a_lighter_idle_node_goes_before_a_heavier_busy_one(tmp_path):
    rows = "0,3600,1,1,any", "1,3600,7,0,any", "2,3600,12,2,any", "3,10,8,0,any", "4,10,2,0,any"
    runs = replay(tmp_path, TODAY, "submit,runtime,cpus,gpus,partition", *rows)
    assert starts(runs) == [0, 1, 2, 3, 4]
    assert column(runs, "node_list") == ["g1", "c1", "g1", "c[1-2]", "c2,g1"]


@pytest.mark.parametrize("weight, start", [(0, 110), (2, 100)])
def test_a_booking_takes_the_lighter_node(tmp_path, weight, start):
    policy = f"nodes: [{{names: a, cores: 2}}, {{names: b, cores: 2, weight: {weight},"
    policy += " features: [big]}]\nscheduling: {keep_bookings: true}"
    rows = "0,100,100,4,", "1,10,10,2,", "2,10,10,2,big"
    runs = replay(tmp_path, policy, "submit,runtime,time_limit,cpus,features", *rows)
    assert starts(runs) == [0, 100, start]


def test_every_node_may_have_a_weight_of_its_own(tmp_path):
    nodes = ", ".join(f"{{names: n{i}, cores: 2, weight: {300 - i}}}" for i in range(300))
    runs = replay(tmp_path, f"nodes: [{nodes}]", "submit,runtime,cpus", *["0,10,1"] * 600)
    assert column(runs, "node_list") == [f"n{299 - i // 2}" for i in range(600)]


@pytest.mark.parametrize(
    "change, names",
    [
        ("limits: [{per: user, gpus: 2}]", ["limit-1", "wide", "limit-3", "limit-4"]),
        ("limits: [{name: wide, cpus: 4}]", ["limit-1", "wide", "limit-3"]),
        ("limits: [{remove: wide}, {cpus: 4}]", ["limit-1", "limit-3", "limit-4"]),
        ("limits: [{remove: [limit-1, wide]}]", ["limit-3"]),
        ("limits: [{name: new, cpus: 4}, {remove: '*'}]", ["new"]),
        ("limits: []", []),
        ("limits: null", []),
    ],
)
def test_limits_are_inherited(tmp_path, change, names):
    assert check(tmp_path, change)["limits"] == names


def test_a_limit_of_the_same_name_replaces_the_whole_rule(tmp_path):
    policy = "{extends: today.yaml, limits: [{name: wide, time: 1h}]}"
    rows = "0,10,60,20,0,any", "0,10,7200,1,0,any", "0,10,60,4,4,any"
    runs = replay(tmp_path, policy, "submit,runtime,time_limit,cpus,gpus,partition", *rows)
    assert starts(runs) == [0, None, None]


@pytest.mark.parametrize(
    "change, words",
    [
        ("limits: [{remove: wider}]", "policy.yaml:2: limits.0.remove: the extended policy has no"),
        ("limits: [{name: wide, remove: true}]", "`remove` stands alone"),
        ("limits: [{name: wide, cpus: 1}, {name: wide, cpus: 2}]", "another limit is named"),
        ("limits: [{per: job_node, time: 1h}]", "give `time` a rule of its own"),
        ("nodes+: {names: c2, like: c1}", "`c2` is listed twice"),
        ("nodes+: {names: x, like: y}", "no node `y`"),
        ("nodes+: {names: x, cores: 1, partitions: [mian]}", "main"),
        ("default_accounts: {ada: lab}", "one of `accounts`"),
        ("accounts: {lab: {users: [bob]}}\ndefault_accounts: {ada: lab}", "`ada` is not among"),
    ],
)
def test_mistakes_are_named(tmp_path, change, words):
    assert words in check(tmp_path, change, status=1).stderr


@pytest.mark.parametrize("by_option", [False, True])
@pytest.mark.parametrize(
    "added, partition",
    [
        ('{names: "new[1-2]", like: c1, cores: 4}', "main"),
        ('[{names: new1, like: c1, cores: 4}, {names: new2, like: new1}]', "main"),
        ('{names: "new[1-2]", like: c1, cores: 4, partitions: gpu}', "gpu"),
        ('{names: "new[1-2]", cores: 4, memory: 32G, partitions: [gpu]}', "gpu"),
    ],
)
def test_nodes_are_added_in_one_line(tmp_path, added, partition, by_option):
    change = "" if by_option else f"nodes+: {added}"
    settings = ["--set", f"nodes+={added}"] * by_option
    summary = check(tmp_path, change, *settings)
    assert (summary["cpus"], summary["memory_mib"]) == (40, 192 * 1024)
    rows = ["0,10,8,main"] * 3 + ["0,10,8,gpu"] * 3
    policy = f"extends: today.yaml\n{change}"
    runs = replay(tmp_path, policy, "submit,runtime,cpus,partition", *rows, settings=settings)
    assert [run["partition"] for run in runs if "new" in run["node_list"]] == [partition]
    assert starts(runs).count(0) == 5


def test_an_option_adds_a_limit_but_no_nodes_to_a_policy_without_any(tmp_path):
    assert len(check(tmp_path, "", "--set", "limits+={cpus: 3}")["limits"]) == 4
    assert mete_json("check", "fair", "--set", "limits+={cpus: 3}")["limits"] == ["limit-1"]
    done = mete("check", "fair", "--set", "nodes+={names: a, cores: 1}", status=1)
    assert "no such list" in done.stderr


def test_check_names_nodes_in_no_partition(tmp_path):
    change = 'nodes+: {names: "new[1-4]", cores: 8}\n'
    assert check(tmp_path, change, status=0).stderr == ""
    assert "has new[1-4]," in check(tmp_path, change + "partitions: {any: null}", status=0).stderr


def test_a_cap_for_each_node_spreads_or_refuses(tmp_path):
    policy = "nodes: [{names: 'n[1-3]', cores: 16, memory: 64G, gpus: 4}]\n"
    policy += "limits: [{per: job_node, cpus: 4, gpus: 1, memory: 8G}]"
    rows = "4,,,", "10,,,", "13,,,", "5,1,,", "2,,2,", "2,1,2,", "2,,,12G", "1,,,12G"
    runs = replay(
        tmp_path,
        policy,
        "submit,runtime,cpus,nodes,gpus,memory",
        *(f"{i * 10},5,{row}" for i, row in enumerate(rows)),
    )
    assert column(runs, "node_list") == ["n1", "n[1-3]", "", "", "n[1-2]", "", "n[1-2]", ""]


def test_users_of_the_same_accounts_have_their_own_defaults(tmp_path):
    policy = "accounts: {a: {users: [ann, bob]}, b: {users: [ann, bob]}}\n"
    policy += "default_accounts: {bob: b}\nnodes: [{names: n, cores: 2}]"
    runs = replay(tmp_path, policy, "submit,runtime,cpus,user", "0,1,1,ann", "0,1,1,bob")
    assert column(runs, "account") == ["a", "b"]


def test_the_default_account_is_the_first_that_admits_in_any_way(tmp_path):
    policy = """
        nodes: [{names: n, cores: 9}]
        accounts: {a: {groups: [x]}, b: {users: [zoe, ann, bob]}, c: {groups: [y, x], users: cy},
                   d: {users: "*"}, e: {users: [dee, "*"], groups: [z]}}"""
    runs = replay(tmp_path, policy, "submit,runtime,cpus,user,groups", "0,1,1,ann,x",
                  "0,1,1,bob,y", '0,1,1,eve,"y,x"', "0,1,1,eve,y", "0,1,1,cy,", "0,1,1,dee,z")
    assert column(runs, "account") == list("abaccd")


@pytest.mark.parametrize("combine, billing", [("sum", 29), ("max", 10), ("max_plus_resources", 21)])
def test_terms_are_combined(tmp_path, combine, billing):
    policy = f"""
        nodes: [{{names: n, cores: 8, memory: 8G, gpus: 1, resources: {{fpga: 1}}}}]
        partitions: {{p: {{rates: {{cpu: 1, memory: 2, node: 7, gpu: 10, fpga: 4}}}}}}
        billing: {{combine: {combine}}}"""
    job = "-c", "2", "--mem", "3G", "--gres", "gpu:1,fpga:1"
    quote = mete_json("quote", "--policy", write(tmp_path, "policy.yaml", policy), *job)
    assert quote["billing"] == billing
    assert quote["decided_by"] == {"sum": None, "max": "gpu"}.get(combine, "node")


@pytest.mark.parametrize("preset", ["easy", "conservative", "fair"])
@pytest.mark.parametrize("nodes", ["{names: 'n[1-4]', cores: 4, memory: 8G}",
                                   "{names: 'n[1-2]', cores: 2}, {names: big, cores: 12}"])
def test_jobs_that_ask_only_for_cpus_start_on_nodes_as_on_a_pool(tmp_path, preset, nodes):
    arguments = inputs(tmp_path, f"{{extends: {preset}, nodes: [{nodes}]}}", busy_history())
    assert starts(schedule(*arguments)) == starts(schedule(*arguments, "--cpus=16"))


def test_a_booking_leaves_the_idle_node_to_backfill_only_if_any_cores_would_do(tmp_path):
    policy = "{extends: easy, nodes: [{names: 'n[1-3]', cores: 4}]}"
    jobs = "submit,cpus,nodes,runtime,time_limit\n0,6,,100,100\n1,9,{},50,50\n2,3,,500,500\n"
    assert starts(schedule(*inputs(tmp_path, policy, jobs.format("")))) == [0, 100, 2]
    jobs = jobs.replace("2,3,,", "2,3,1,")
    assert starts(schedule(*inputs(tmp_path, policy, jobs.format(3)))) == [0, 100, 150]


def test_each_of_many_reservations_holds_at_its_time_and_a_long_one_throughout(tmp_path):
    turns = [turn * 37 % 200 for turn in range(200)]
    policy = 'nodes: [{names: "n[1-2]", cores: 1}]\nreservations:\n' + "".join(
        f"  r{turn}: {{start: {turn * 1000 + 500}, end: {turn * 1000 + 600}, nodes: n2}}\n"
        for turn in turns) + "  long: {start: 1, end: 900000, nodes: n1}\n"
    runs = replay(tmp_path, policy, "submit,runtime,time_limit,cpus",
                  *(f"{turn * 1000 + 450},10,{50 + turn % 2},1" for turn in range(200)))
    assert starts(runs) == [turn * 1000 + (600 if turn % 2 else 450) for turn in range(200)]


@pytest.mark.parametrize("strangers", [0, 6, 7, 500])
@pytest.mark.parametrize("kind, name", [("user", "ada"), ("group", "phys"), ("account", "science"),
                                        ("qos", "long")])
def test_a_list_means_the_same_however_long(tmp_path, strangers, kind, name):
    others = [f"x{i}" for i in range(strangers)]
    policy = json.dumps({
        "extends": "easy", "nodes": [{"names": "n", "cores": 8}],
        "accounts": {"science": {}, "physics": {"parent": "science", "users": ["ada"]},
                     "music": {"users": ["bob"]}, **{other: {} for other in others}},
        "qos": {"long": {}, **{other: {} for other in others}},
        "limits": [{"per": "user", "cpus": 1, "except": {kind: [*others, name]}}]})
    rows = 2 * ['0,10,1,ada,"staff,phys",long'] + 2 * ["0,10,1,bob,staff,normal"]
    runs = replay(tmp_path, policy, "submit,runtime,cpus,user,groups,qos", *rows)
    assert starts(runs) == [0, 0, 0, 10]
