"""A countable resource takes the policy only: no name here is known to the code, but `tmp`."""

import pytest
from harness import mete, mete_json
from replaying import column, inputs, rows_of, schedule, starts, write

NODES = """
nodes:
  - {names: a, cores: 8, gpus: {a100: 4}, resources: {widget: 400}, tmp: 800G}
  - {names: v, cores: 8, gpus: {v100: 4}}
  - {names: w, cores: 8, gpus: {v100: 1, t4: 1}}
licenses: {solver: 10}
"""


def replay(folder, policy, *jobs, header="user,gres"):
    lines = [f"submit,cpus,runtime,time_limit,{header}", *(f"0,1,3600,3600,{job}" for job in jobs)]
    return schedule(*inputs(folder, policy, "\n".join([*lines, ""])))


@pytest.mark.parametrize("spelling", [
    "resources: {widget: 400}", "gres: {widget: 400}", "gres: 'widget:400'", "gres: ['widget:400']",
    "resources: {widget: {big: 250, small: 150}}", "resources: {'widget:big': 400}"])
def test_a_node_is_never_overdrawn(tmp_path, spelling):
    rows = replay(tmp_path, f"nodes: [{{names: n, cores: 8, {spelling}}}]",
                  "ada,widget:300", "bob,widget:300", "cy,widget:100", "cy,")
    assert starts(rows) == [0, 3600, 0, 0]
    assert column(rows, "gres") == ["widget:300", "widget:300", "widget:100", ""]


def test_sizes_are_larger_than_any_count(tmp_path):
    policy = ("nodes: [{names: n, cores: 8, resources: {disk: 2T}}]\n"
              "partitions: {main: {rates: {disk: 0.5}}}\nlimits: [{disk: 1536G}]")
    rows = replay(tmp_path, policy, "ada,disk:1.5T", "ada,disk:513G", "ada,disk:512G",
                  "ada,disk:2T")
    assert starts(rows) == [0, 3600, 0, None]
    assert column(rows, "charge") == ["768", "256.5", "256", ""]


def test_each_node_of_a_job_gives_it(tmp_path):
    policy = ("nodes: [{names: 'n[1-3]', cores: 2, resources: {widget: 4}}]\n"
              "partitions: {main: {rates: {widget: 1}}}")
    jobs = "submit,cpus,nodes,runtime,gres\n0,2,2,10,widget:3\n0,3,,10,widget:2\n"
    rows = schedule(*inputs(tmp_path, policy, jobs))
    assert starts(rows) == [0, 10] and column(rows, "billing") == ["6", "4"]


def test_gpus_by_type(tmp_path):
    rows = replay(tmp_path, NODES, 'ada,"gpu:t4:1,gpu:v100:1"', "ada,gpu:v100:2(IDX:0-1)",
                  'ada,"gres:gpu:4,widget:1"', "ada,N/A")
    assert column(rows, "gpus") == ["2", "2", "4", "0"]
    assert column(rows, "node_list")[:3] == ["w", "v", "a"]


def test_what_no_node_has_is_refused(tmp_path):
    rows = replay(tmp_path, NODES, "ada,gadget:1", "ada,widget:401", "ada,gpu:h100:1",
                  'ada,"gpu:v100:1,widget:1"')
    assert set(column(rows, "state")) == {"REFUSED"}


def test_licences_are_replayed_as_slurm_shows_them(tmp_path):
    rows = replay(tmp_path, NODES, "gate", "cad@slurmdb:1", '"solver*6,gate:2"', "solver=6;cad@db",
                  "solver:4|other:4", "other", header="licenses")
    assert starts(rows) == [0, 0, 0, 3600, 0, None]


def test_one_rule_caps_several_types(tmp_path):
    policy = NODES + "limits: [{per: user, widget: 200, 'gpu:a100': 2, solver: 3, running_jobs: 9}]"
    rows = replay(tmp_path, policy, "ada,widget:150,", "ada,widget:51,", "bob,widget:51,",
                  "ada,gpu:a100:2,", "ada,gpu:a100:1,", "ada,gpu:v100:3,", "ada,,solver:3",
                  "ada,,solver", "ada,widget:201,", header="user,gres,licenses")
    assert starts(rows) == [0, 3600, 0, 0, 3600, 0, 0, 3600, None]
    assert mete_json("check", tmp_path / "policy.yaml")["limits"] == ["limit-1"]


def test_a_cap_on_a_type_binds_jobs_that_take_any_gpu(tmp_path):
    policy = NODES + "limits: [{where: {user: ada}, 'gpu:a100': 0}]"
    rows = replay(tmp_path, policy, "ada,gpu:4", "ada,gpu:4", "bob,gpu:4")
    assert list(zip(starts(rows), column(rows, "node_list"))) == [(0, "v"), (3600, "v"), (0, "a")]


def test_a_capped_type_is_taken_last(tmp_path):
    policy = "nodes: [{names: n, cores: 8, gpus: {a100: 2, t4: 2}}]\nlimits: [{'gpu:a100': 0}]"
    rows = replay(tmp_path, policy, "ada,gpu:2", "ada,gpu:1", "ada,gpu:3")
    assert starts(rows) == [0, 3600, None]


def test_an_elastic_cap_keeps_some_idle(tmp_path):
    policy = NODES + "limits: [{per: user, widget: {min: 100, keep_idle: 25%}}]"
    assert starts(replay(tmp_path, policy, *["ada,widget:100"] * 4)) == [0, 0, 0, 3600]


@pytest.mark.parametrize("combine, billing", [
    ("sum", ["4", "17", "7", "7", "18"]), ("max", ["3", "16", "6", "7", "9"])])
def test_rates(tmp_path, combine, billing):
    policy = NODES + (f"billing: {{combine: {combine}}}\npartitions: {{main: {{rates: "
                      "{cpu: 1, widget: 0.01, gpu: 3, 'gpu:a100': 8, tmp: 0.5, solver: 2}}}")
    rows = replay(tmp_path, policy, "ada,widget:300,", "ada,gpu:a100:2,", "ada,gpu:v100:2,",
                  "ada,,solver:3", 'ada,"tmp:18G,gpu:a100:1",', header="user,gres,licenses")
    assert column(rows, "billing") == column(rows, "charge") == billing


def test_a_quote_has_a_term_for_each(tmp_path):
    policy = write(tmp_path, "policy.yaml", NODES + "billing: {combine: max}\n"
                   "partitions: {main: {rates: {cpu: 1, widget: 0.1, 'gpu:a100': 8, tmp: 0.5}}}")
    line = "quote", "--policy", policy, "--gres=gpu:1,widget:200", "--tmp=10G", "--wrap=true"
    quote = mete_json(*line)
    assert quote["terms"] == {"cpu": 1, "memory": 0, "gpu": 8, "widget": 20, "tmp": 5}
    assert (quote["billing"], quote["decided_by"], quote["rates"]["gpu"]) == (20, "widget", 8)
    assert ["tmp", "(GiB)", "10", "0.5", "5"] in map(str.split, mete(*line).stdout.splitlines())


def test_a_flat_pool_says_that_it_has_none(tmp_path):
    jobs = write(tmp_path, "jobs.csv", "submit,cpus,runtime,gres\n0,1,10,widget:1\n")
    done = mete("simulate", "--cpus", 1, "--schedule", "-", jobs)
    assert starts(rows_of(done.stdout)) == [0] and "flat pool" in done.stderr


@pytest.mark.parametrize("policy, words", [
    (NODES + "limits: [{widgit: 1}]", "did you mean `widget`?"),
    (NODES + "limits: [{'gpu:a10': 1}]", "did you mean `gpu:a100`?"),
    (NODES + "partitions: {main: {rates: {solvr: 1}}}", "did you mean `solver`?"),
    (NODES + "limits: [{widget: 1G}]", "`widget` is a count"),
    (NODES + "limits: [{widget: 1, gres/widget: 2}]", "given twice"),
    (NODES + "limits: [{per: user, solver: {min: 1}}]", "can be elastic"),
    ("nodes: [{names: n, cores: 1, gpus: {a: 1, b: 1}, gres: 'c:1,d:1,e:1,f:1', tmp: 1G}]",
     "at most 6 types of GPU and other resources in all, and `tmp` is one more"),
    ("nodes: [{names: n, cores: 1, resources: {time: 1}}]", "give the resource another name"),
    ("nodes: [{names: n, cores: 1, resources: {x: -1}}]", "`-1` is not an amount of `x`"),
    ("nodes: [{names: n, cores: 1, gpus: 1, gres: 'gpu:1'}]", "has `gpu` twice"),
    ("nodes: [{names: n, cores: 1, gres: 'x:1'}, {names: m, cores: 1, gres: 'x:1G'}]",
     "both as a count and as a size"),
])
def test_a_mistake_in_the_policy(tmp_path, policy, words):
    assert words in mete("check", write(tmp_path, "policy.yaml", policy), status=1).stderr
