"""The options that change a history before it is replayed."""

import pytest
from harness import mete
from replaying import column, inputs, schedule, starts, write

JOBS = """id,submit,begin,cpus,runtime,time_limit,state
1,1000,,1,900,7200,
2,1600,1700,1,90,95,
3,2200,,1,500,400,
4,2800,,1,610,600,TIMEOUT
5,3400,,1,45,,
"""


def test_load_shortens_the_gaps_between_arrivals(tmp_path):
    rows = schedule("--cpus", 8, "--load", 2, write(tmp_path, "jobs.csv", JOBS))
    assert column(rows, "submit") == ["1000", "1300", "1600", "1900", "2200"]
    assert starts(rows) == [1000, 1400, 1600, 1900, 2200]


@pytest.mark.parametrize("accuracy", ["0.9", "90%"])
def test_accuracy_sets_the_limit_of_every_job_that_was_not_cut_short(tmp_path, accuracy):
    rows = schedule("--cpus", 8, "--accuracy", accuracy, write(tmp_path, "jobs.csv", JOBS))
    assert column(rows, "time_limit") == ["1000", "100", "400", "600", "50"]
    assert column(rows, "runtime") == ["900", "90", "400", "600", "45"]


def test_a_worse_accuracy_stops_at_the_longest_time_on_the_route(tmp_path):
    policy = "partitions: {all: {route: [a, b]}, a: {max_time: 1h}, b: {max_time: 2h}}"
    rows = schedule("--cpus", 8, "--accuracy", 0.1, *inputs(tmp_path, policy, JOBS))
    assert column(rows, "time_limit")[:2] == ["7200", "900"]
    assert column(rows, "partition")[:2] == ["b", "a"]


def test_another_machine_keeps_the_rules_and_lends_its_partitions_nodes(tmp_path):
    policy = """
nodes: [{names: "old[1-2]", cores: 2}]
partitions: {big: {nodes: old1}, rest: {nodes: old2, max_cpus: 6}}
"""
    machine = """
nodes: [{names: "new[1-2]", cores: 8}]
partitions: {big: {nodes: new2}}
limits: [{per: job, cpus: 1}]
"""
    jobs = "submit,cpus,runtime,partition\n0,8,10,big\n0,6,10,rest\n0,7,10,rest\n"
    rows = schedule("--machine", write(tmp_path, "new.yaml", machine),
                    *inputs(tmp_path, policy, jobs))
    assert column(rows, "node_list") == ["new2", "new1", ""]


@pytest.mark.parametrize("options, status, message", [
    (["--load", "0"], 2, "--load: `0` is not a number from 0.01 to 100"),
    (["--load", "nan"], 2, "--load"),
    (["--accuracy", "90"], 2, "--accuracy: `90` is not a number from 0.01 to 1"),
    (["--cpus", "4", "--machine", "easy"], 2, "choose one"),
    (["--machine", "easy"], 1, "easy has no `nodes`"),
])
def test_bad_values_are_named(tmp_path, options, status, message):
    jobs = write(tmp_path, "jobs.csv", JOBS)
    assert message in mete("simulate", *options, jobs, status=status).stderr
