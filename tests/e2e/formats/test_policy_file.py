"""Policy files as `mete check` reads them."""

import pytest
from harness import ROOT, mete, mete_json
from replaying import write

NODE = "nodes: [{names: 'n[1-2]', cores: 4}]\n"

# The policy, the line of its mistake, and words that the message must have.
MISTAKES = [
    ("priority:\n  weigths: {age: 1}", 2, "unknown key `weigths`; did you mean `weights`?"),
    ("qos: {}\nlimits: []\nqos: {}", 3, "`qos` is repeated (first on line 1)"),
    ("priority:\n\tmax_age: 1d", 2, "tab"),
    ("nodes: [{names: n[1-2], cores: 4}]", 1, "in quotes"),
    ("accounts:\n  a: {users: *}", 2, "in quotes"),
    ("qos: {}\n---\nqos: {}", 3, "second document"),
    ("- a\n- b", 1, "a policy is a map"),
    ("qos: &loop {a: *loop}", 1, "alias"),
    (b"qos: {}\n# caf\xe9\n", 2, "UTF-8"),
    ("extends: fiar", 1, "did you mean `fair`?"),
    ("priority: {overdue_after: {min: 4d}}", 1, "`min` is above `max`, which is 3d"),
    ("priority: {overdue_after: {of_longest_wait: 0.4}}", 1, "expected a percentage"),
    ("scheduling: {slack: {min: 2h, max: 1h}}", 1, "`min` is above `max`, which is 1h"),
    ("{extends: easy, scheduling: {slack: {of_limit: 20%}}}", 1, "`max`"),
    ("scheduling: {slack: unlimited}", 1, "cannot be unlimited"),
    ("priority: {weights: {urgency: -1}}", 1, "urgency"),
    ("extends: policy.yaml", 1, "cycle"),
    ("scheduling: {estimates: predicetd}", 1, "did you mean `predicted`?"),
    ("scheduling: {backfill: shortest}", 1, "did you mean `shortest_first`?"),
    ("scheduling: {bookings: -1}", 1, "whole number"),
    ("scheduling: {pools: [{qos: normal}, {qos: normal}]}", 1, "only one"),
    ("timezone: Mars/Olympus", 1, "not a time zone"),
    ("nodes: [{names: n1}]", 1, "`cores` is missing"),
    ("nodes: [{names: n1, cores: 0}]", 1, "from 1"),
    ("nodes: [{names: n1, cores: 99999, threads_per_core: 99999}]", 1, "at most"),
    ("nodes:\n- {names: 'n[1-2]', cores: 1}\n- {names: n2, cores: 1}", 3, "`n2` is listed twice"),
    ("nodes: [{names: n1, cores: 1, gpu_type: a100}]", 1, "goes with a count"),
    (NODE + "partitions: {a: {nodes: 'n[1-3]'}}", 2, "no node `n3`"),
    (NODE + "partitions: {a: {rates: from_cost}}", 2, "`cost` for node `n1`"),
    ("partitions: {a: {rates: {cpu: -1}}}", 1, "negative"),
    ("partitions: {a: {max_time: 60}}", 1, "needs a unit"),
    ("partitions:\n  a:\n    max_time:\n", 3, "missing"),
    ("partitions: {a: {default_time: 2h, max_time: 1h}}", 1, "longer than `max_time`"),
    ("partitions: {a: {min_cpus: 2, max_cpus: 1}}", 1, "more than `max_cpus`"),
    ("partitions:\n  a: {default: true}\n  b: {default: true}", 3, "only one"),
    ("partitions: {a: {route: [smal]}, small: {}}", 1, "did you mean `small`?"),
    ("partitions:\n  a: {route: [b]}\n  b: {route: [a]}", 3, "a -> b -> a"),
    ("partitions: {a: {route: [b], payment: prepaid}, b: {}}", 1, "holds no jobs"),
    ("partitions: {a: {default_qos: z}}\nqos: {z: {auto: {max_cpus: 0}}}", 1, "has `auto`"),
    ("partitions: {a: {charge_to: pol}}\naccounts: {pool: {}}", 1, "did you mean `pool`?"),
    ("accounts:\n  a: {parent: b}\n  b: {parent: a}", 3, "a -> b -> a"),
    ("accounts: {a: {parent: zzz}}", 1, "no account `zzz`"),
    ("accounts: {a: {users: 'ada,bob'}}", 1, "comma"),
    ("accounts: {a: {shares: -1}}", 1, "negative"),
    ("billing: {price: {amount: 1, per: 0}}", 1, "more than 0"),
    ("qos: {a: {preempts: [b]}}", 1, "no QOS `b`"),
    ("nodes: [{names: 'n[1-9]', cores: 500000000}]", 1, "CPUs in all"),
    ("qos: {a: {flags: [run_noww]}}", 1, "did you mean `run_now`?"),
    ("qos: {a: {auto: {}}}", 1, "needs a condition"),
    ("qos: {a: {boost: 1e308}}", 1, "too large"),
    ("limits: [{running_jobs: 1}]", 1, "per: user"),
    ("limits: [{per: user, queued_jobs: 1, soft: true}]", 1, "cannot be soft"),
    ("limits: [{per: user}]", 1, "caps nothing"),
    ("limits: [{per: user, cpus: {min: 5, goal: 3}}]", 1, "min <= goal <= max"),
    ("limits: [{per: user, cpus: {keep_idle: 120%}}]", 1, "100%"),
    ("limits: [{per: user, memory: {goal: 3}}]", 1, "only `cpus` and `gpus`"),
    ("limits: [{where: {qos: urgent}, cpus: 1}]", 1, "no QOS `urgent`"),
    ("limits:\n- {name: a, cpus: 1}\n- {name: a, gpus: 1}", 3, "another limit"),
    ("priority: {weights: {age: -1}}", 1, "negative"),
    ("fairshare: {every: 0}", 1, "at least 1s"),
    ("reservations: {r: {days: [mon, fry]}}", 1, "`fry`"),
    ("reservations: {r: {from: '25:00'}}", 1, "time of day"),
    ("reservations: {r: {start: 2026-02-30}}", 1, "not a date"),
    ("reservations: {r: {start: 2026-03-02, end: 2026-03-01}}", 1, "not after `start`"),
    (NODE + "reservations: {r: {days: mon, cpus: 2, nodes: n1}}", 2, "not both"),
    (NODE + "reservations: {r: {days: mon, cpus: 9}}", 2, "only 8 CPUs"),
]


@pytest.mark.parametrize("policy, line, words", MISTAKES, ids=[case[2] for case in MISTAKES])
def test_a_mistake_is_named_with_its_file_and_line(tmp_path, policy, line, words):
    done = mete("check", write(tmp_path, "policy.yaml", policy), status=1)
    assert f"policy.yaml:{line}: " in done.stderr and words in done.stderr
    assert done.stdout == ""


@pytest.mark.parametrize("preset", sorted((ROOT / "presets").glob("*.yaml")), ids=lambda p: p.stem)
def test_presets_load_by_name(preset):
    assert f"{preset.stem} is valid" in mete("check", preset.stem).stdout


def test_large_weights_are_shown_in_full():
    assert "age 12345678" in mete("check", "fair", "--set", "priority.weights.age=12345678").stdout


def test_a_file_from_windows_loads(tmp_path):
    path = write(tmp_path, "p.yaml", "\ufeffnodes:\r\n  - {names: 'n[1-3]', cores: 2, gpus: 1}\r\n")
    summary = mete_json("check", path)
    assert (summary["nodes"], summary["cpus"], summary["gpus"]) == (3, 6, 3)


def test_extends_is_relative_to_its_file_and_maps_merge_while_limits_add_up(tmp_path):
    (tmp_path / "site").mkdir()
    base = "extends: fair\nqos: {a: {}, gone: {}}\nlimits: [{name: old, cpus: 1}]"
    top = """
        extends: base.yaml
        qos: {b: {}, gone: null}
        limits: [{name: new, cpus: 1}]
        priority: {weights: {age: 7}}
    """
    write(tmp_path, "site/base.yaml", base)
    write(tmp_path, "site/top.yaml", top)
    summary = mete_json("check", "site/top.yaml", cwd=tmp_path)
    assert (summary["qos"], summary["limits"]) == (["a", "b", "normal"], ["old", "new"])
    assert (summary["weights"]["usage"], summary["weights"]["age"]) == (48000, 7)


def test_a_mistake_in_an_extended_file_is_reported_there(tmp_path):
    write(tmp_path, "base.yaml", "\n\nfairshare: {halflife: 1d}")
    top = write(tmp_path, "top.yaml", "extends: base.yaml\nfairshare: {every: 1m}")
    assert "base.yaml:3: fairshare.halflife" in mete("check", top, status=1).stderr


@pytest.mark.parametrize(
    "override, key, value",
    [
        ("nodes.0.cores=8", "cpus", 16),
        ("nodes[0].names=m[1-5]", "nodes", 5),
        ("nodes.1={names: g1, cores: 1, gpus: {a: 2, b: 1}}", "gpus", 3),
        ("limits.first.name=renamed", "limits", ["renamed"]),
        ("limits=null", "limits", []),
        ("accounts.lab.v2.shares=3", "accounts", ["lab.v2"]),
        ("accounts.12.shares=3", "accounts", ["lab.v2", "12"]),
        ("partitions.short.max_time=1:00:00", "partitions", ["short"]),
    ],
)
def test_set_changes_one_key(tmp_path, override, key, value):
    policy = NODE + "limits: [{name: first, cpus: 1}]\naccounts: {lab.v2: {}}"
    assert mete_json("check", write(tmp_path, "p.yaml", policy), "--set", override)[key] == value


@pytest.mark.parametrize(
    "override, status, words",
    [
        ("scheduling.bookings", 2, "KEY=VALUE"),
        ("scheduling.bokings=2", 1, "did you mean `bookings`?"),
        ("scheduling.bokings=null", 1, "no such key"),
        ("scheduling.bookings=many", 1, "a count, or `all`"),
        ("limits.3.cpus=1", 1, "no item `3`"),
        ("qos={a: [}", 1, "not valid YAML"),
        ("extends=easy", 1, "only in a policy file"),
    ],
)
def test_a_bad_override_is_named(override, status, words):
    message = mete("check", "fair", "--set", override, status=status).stderr
    assert f"--set {override}: " in message and words in message


@pytest.mark.parametrize("text, weight", [
    ("qos: {high: {priority: 5}}", "qos"), ("partitions: {main: {priority: 5}}", "partition")])
def test_a_priority_without_a_weight_is_named(tmp_path, text, weight):
    path = tmp_path / "site.yaml"
    path.write_text(text)
    assert f"`priority.weights.{weight}` is 0" in mete("check", path).stderr
    assert mete("check", path, "--set", f"priority.weights.{weight}=1").stderr == ""


@pytest.mark.parametrize("text", ["qos: {high: {allow: {users: '*'}}}",
                                  "limits: [{where: {user: [ada, '*']}, per: user, cpus: 4}]"])
def test_a_star_that_would_match_nobody_is_refused(tmp_path, text):
    path = tmp_path / "site.yaml"
    path.write_text(text)
    assert "only in an account's `users`" in mete("check", path, status=1).stderr
