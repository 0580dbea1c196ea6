"""Past a limit of docs/limits.md, the refusal names the file and the limit, in little memory."""

import gzip
import json
import resource

import pytest
from harness import METE, mete, mete_json
from replaying import write

MIB = 1 << 20
JOBS = "submit,runtime,cpus"
MILLION_NODES = "nodes: [{names: 'n[1-1000000]', cores: 1}]\n"
# AddressSanitizer reserves terabytes of addresses.
IS_SANITIZED = b"__asan_init" in METE.read_bytes()


def capped(*arguments, most_mib=1024, **options):
    def set_caps():
        resource.setrlimit(resource.RLIMIT_CPU, (30, 30))
        if not IS_SANITIZED:
            resource.setrlimit(resource.RLIMIT_AS, (most_mib * MIB, most_mib * MIB))

    return mete(*arguments, preexec_fn=set_caps, **options)


def lines(template, count):
    return "".join(template.format(i=i, next=i + 1) + "\n" for i in range(count))


def alias_bomb(leaf):
    return f"a0: &a0 {leaf}\n" + lines("a{next}: &a{next} [" + "*a{i}, " * 9 + "]", 12)


POLICIES = {
    "aliases": (alias_bomb("x"), "500000 values"),
    "aliases of a long text": (alias_bomb("x" * 100000), "64 MiB"),
    "brackets": ("a: " + "[" * MIB, "32 deep"),
    "dashes": ("- " * MIB, "32 deep"),
    "aliases in aliases": ("a0: &a0 x\n" + lines("a{next}: &a{next} [*a{i}]", 40), "32 deep"),
    "a range": ("nodes: [{names: 'n[1-999999999]', cores: 1}]", "1000000 names"),
    "ranges of ranges": ("partitions: {p: {nodes: '" + "n[0-9]" * 99 + "'}}", "1000000 names"),
    "long names": (MILLION_NODES.replace("n[", "n" * 200 + "["), "64 MiB"),
    "many ranges": ("nodes:\n" + lines("- {{names: 'n{i}-[1-999999]'}}", 500), "1000000 nodes"),
    "wide partitions": (MILLION_NODES + "partitions:\n" + lines(" p{i}:", 99), "20000000"),
    "partitions": ("partitions:\n" + lines(" p{i}:", 2001), "at most 2000"),
    "parents listed first": ("accounts:\n a0:\n" + lines(" a{next}: {{parent: a{i}}}", 200), "100"),
    "parents listed last": (
        "accounts:\n" + lines(" a{i}: {{parent: a{next}}}", 200) + " a200:",
        "100",
    ),
    "branching routes": (
        "partitions:\n" + lines(" p{i}: {{route: [p{next}, p{next}]}}", 60) + " p60:",
        "10000 ways",
    ),
    "an account above itself": ("accounts: {a: {parent: a}}", "a cycle: a -> a"),
    "a route to itself": ("partitions: {a: {route: a}}", "a cycle: a -> a"),
    "a long value": ("scheduling: {backfill: " + "x" * MIB + "}", "is not one of priority"),
}
JOB_FILES = {
    "a line": (JOBS + "\n" + "x" * 17 * MIB, "16 MiB"),
    "columns": (JOBS + ",a" * 1000 + "\n0,1,1\n", "1000 columns"),
    "a dependency": (JOBS + ",dependency\n0,1,1,afterok" + ":1" * MIB, "1 MiB"),
    "a job in JSON": ('{"jobs": [{"a": [' + "{}," * MIB + "1]}]}", "500000 values"),
    "compression": (
        gzip.compress(JOBS.encode()) + gzip.compress(b"\n" + b" " * MIB) * 9999,
        "500 times",
    ),
}
CONFS = {
    "a range": ("NodeName=n[1-999999999]", "1000000 names"),
    "a line": ("x" * 17 * MIB, "16 MiB"),
    "keys": (lines("Key{i}=1", 501), "500 different keys"),
    "partitions": (lines("PartitionName=p{i}", 2001), "2000 partitions"),
}
CASES = [
    pytest.param(command, *case, id=f"{command}: {name}")
    for command, cases in [("check", POLICIES), ("stats", JOB_FILES), ("import-policy", CONFS)]
    for name, case in cases.items()
]


@pytest.mark.parametrize("command, content, limit", CASES)
def test_a_file_past_a_limit(tmp_path, command, content, limit):
    said = capped(command, write(tmp_path, "hostile", content), status=1).stderr
    assert "hostile" in said and limit in said and len(said) < 10000


@pytest.mark.parametrize(
    "command, limit",
    [
        ("check", "a policy can be at most 64 MiB"),
        ("forecast", "a scenario can be at most 64 MiB"),
        ("model generate --days 1", "a model can be at most 64 MiB"),
        ("stats", "is not text"),
        ("import-policy", "16 MiB"),
    ],
)
def test_a_file_that_never_ends(command, limit):
    said = capped(*command.split(), "/dev/zero", status=1).stderr
    assert "/dev/zero" in said and limit in said


@pytest.mark.parametrize(
    "command, link, limit",
    [
        ("check", "extends: f{next}", "16 deep"),
        ("check", "extends: f{circle}", "a cycle"),
        ("import-policy", "include f{next}", "16 deep"),
        ("import-policy", "include f{circle}", "a cycle"),
    ],
)
def test_files_that_name_each_other(tmp_path, command, link, limit):
    for i in range(30):
        write(tmp_path, f"f{i}", link.format(next=i + 1, circle=(i + 1) % 3))
    assert limit in capped(command, tmp_path / "f0", status=1).stderr


def test_includes_that_multiply(tmp_path):
    for i in range(12):
        write(tmp_path, f"f{i}", f"include f{i + 1}\n" * 9 * (i < 11))
    assert "10000 files" in capped("import-policy", tmp_path / "f0", status=1).stderr


@pytest.mark.parametrize(
    "script, limit",
    [
        ("#" * 5 * MIB, "4 MiB"),
        ("#SBATCH --array=0-100000", "100000 tasks"),
        ("#SBATCH --array=4000001", "4000000"),
        ("#SBATCH --exclude=n[1-999999999]", "1000000 names"),
    ],
    ids=["size", "tasks", "index", "hosts"],
)
def test_a_script_past_a_limit(tmp_path, script, limit):
    path = write(tmp_path, "job.sh", f"#!/bin/sh\n{script}\n")
    done = capped("quote", "--policy", "fair", path, status=None)
    assert done.returncode in (1, 2) and "job.sh" in done.stderr and limit in done.stderr


@pytest.mark.skipif(IS_SANITIZED, reason="AddressSanitizer cannot run under a cap on memory")
def test_running_out_of_memory_is_an_ordinary_failure(tmp_path):
    jobs = write(tmp_path, "jobs.csv", JOBS + "\n" + "0,1,1\n" * MIB)
    said = capped("simulate", "--cpus", 1, jobs, most_mib=100, status=1).stderr
    assert "out of memory" in said and "100 MiB" in said


def test_a_large_site_is_within_the_limits(tmp_path):
    policy = "nodes: [{names: 'n[1-20000]', cores: 128}]\npartitions:\n" + lines(" p{i}:", 500)
    policy += "accounts:\n staff: {users: &staff [ada, bob]}\n"
    policy += lines(" a{i}: {{parent: staff, users: *staff}}", 20000)
    assert len(mete_json("check", write(tmp_path, "site.yaml", policy))["accounts"]) == 20001


def test_many_former_users_are_let_in_with_little_memory(tmp_path):
    policy = write(tmp_path, "site.yaml", "accounts: {lab: {users: ada}}")
    jobs = write(tmp_path, "jobs.csv", "user,submit,start,runtime,cpus\n"
                 + lines("u{i},{i},{i},1,1", 20000))
    done = capped("compare", "--cpus", 4, "--policy", policy, "--policy", "easy", "--repeats", 0,
                  "--json", jobs)
    assert json.loads(done.stdout)["policies"][0]["adjustments"]["accounts"] == 20000
