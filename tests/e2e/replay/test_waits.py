"""`mete waits`, and the same split in `mete simulate`."""

import pytest
from harness import mete, mete_json
from replaying import busy_history, write

HOUR = 3600
HEAD = "id,user,submit,start,cpus,runtime,time_limit\n"
NODES = """
nodes:
  - {names: "c[1-2]", cores: 4, memory: 8G}
  - {names: g1, cores: 4, memory: 8G, gpus: 1, features: [new]}
"""


def causes(result):
    assert len(result["causes"]) == 10
    return {name: seconds for name, seconds in result["causes"].items() if seconds}


def waits(jobs, *arguments):
    result = mete_json("waits", *arguments, "-", input=jobs)
    assert sum(result["causes"].values()) == result["total_wait_s"]
    return result


@pytest.mark.parametrize("policy, jobs, expected", [
    ("", "a,0,12,,,,\nb,0,1,,,,", {"cpus": HOUR}),
    ("", "a,0,1,1,,,\nb,0,1,1,,,", {"gpus": HOUR}),
    ("", "a,0,1,,8G,,\n" * 3 + "b,0,1,,1G,,", {"memory": HOUR}),
    ("", "a,0,4,,,new,\nb,0,4,,,new,", {"node_type": HOUR}),
    ("", "a,0,1,,,,600", {"not_eligible": 600}),
    ("limits: [{per: user, running_jobs: 1}]", "a,0,1,,,,\na,0,1,,,,", {"limit": HOUR}),
    ("reservations: {r: {start: 100, end: 900}}", "a,0,1,,,,", {"reservation": 900}),
    ("outages: [{start: 100, end: 900, planned: true}]", "a,0,1,,,,", {"outage": 900}),
    ("outages: [{start: 100, end: 900}]", "a,0,1,,,,\nb,200,1,,,,", {"outage": 700}),
    ("outages: [{start: 0, end: 900, nodes: 'c[1-9]'}]", "a,0,4,,,,\nb,0,4,,,,", {"outage": 900}),
    ("", "a,0,8,,,,\nb,0,12,,,,\nc,60,1,,,,",
     {"cpus": 2 * HOUR, "behind_others": HOUR - 60}),
])
def test_a_replay_and_its_record_give_the_same_split(tmp_path, policy, jobs, expected):
    site = write(tmp_path, "site.yaml", NODES + policy)
    text = "user,submit,cpus,gpus,memory,features,begin,runtime,time_limit\n" + "".join(
        f"{row},{HOUR},{HOUR}\n" for row in jobs.splitlines())
    past = tmp_path / "past.csv"
    assert causes(mete_json("simulate", "--policy", site, "--schedule", past, "-",
                            input=text)) == expected
    assert causes(waits(past.read_text(), "--policy", site)) == expected


def test_a_record_of_plain_easy_hides_nothing(tmp_path):
    past = tmp_path / "past.csv"
    replayed = mete_json("simulate", "--policy", "easy", "--cpus", 16, "--schedule", past, "-",
                         input=busy_history(3000))
    result = waits(past.read_text(), "--cpus", 16, "--by", "user,size")
    assert set(causes(result)) == {"cpus", "behind_others"}
    assert result["inferred"]["caps"] == result["inferred"]["outages"] == []
    assert sum(replayed["causes"].values()) == result["total_wait_s"]
    assert replayed["causes"]["cpus"] == pytest.approx(result["causes"]["cpus"], rel=0.05)
    for groups in result["by"].values():
        assert sum(group["total_wait_s"] for group in groups) == result["total_wait_s"]


def test_a_hidden_cap_is_found():
    jobs = HEAD + "".join(f"{n},ada,0,{n // 3 * HOUR},1,{HOUR},{HOUR}\n" for n in range(9))
    result = waits(jobs, "--cpus", 100)
    assert causes(result) == {"limit": 9 * HOUR}
    [cap] = result["inferred"]["caps"]
    assert (cap["per"], cap["measure"], cap["max"]) == ("user", "running_jobs", 3)


def test_a_hidden_outage_is_found():
    jobs = HEAD + "0,ada,0,0,1,600,600\n" + "".join(
        f"{n},u{n},{n * HOUR},{9 * HOUR},1,600,600\n" for n in range(1, 5))
    result = waits(jobs, "--cpus", 8)
    assert causes(result) == {"outage": 26 * HOUR}
    [outage] = result["inferred"]["outages"]
    assert (outage["start"], outage["end"], outage["cpus"]) == (HOUR, 9 * HOUR, None)


def test_one_jobs_wait_is_told_spell_by_spell():
    jobs = HEAD + f"1,ada,0,0,4,{HOUR},{HOUR}\n2,b\x1b[31m,600,{3 * HOUR},4,60,60\n"
    spells = waits(jobs, "--cpus", 4, "--job", 2)["job"]["spells"]
    assert [(each["from"], each["until"], each["cause"], each["idle_cpus"]) for each in spells] == [
        (600, HOUR, "cpus", 0), (HOUR, 3 * HOUR, "unexplained", 4)]
    text = mete("waits", "--cpus", 4, "--job", 2, "-", input=jobs).stdout
    assert "started 2h50m later" in text and "\x1b" not in text


@pytest.mark.parametrize("arguments, jobs, status, message", [
    ([], "submit,cpus,runtime\n0,1,5\n", 1, "no job has a recorded start"),
    (["--job", 7], HEAD + "1,a,0,0,1,5,5\n", 1, "no job `7`"),
    (["--job", 1, "--by", "user"], HEAD, 2, "choose one"),
    (["--by", "colour"], HEAD, 2, "--by: `colour`"),
    (["--set", "outages=[{start: 9, end: 5}]"], HEAD, 1, "not after `start`"),
])
def test_mistakes_are_named(arguments, jobs, status, message):
    assert message in mete("waits", *arguments, "-", input=jobs, status=status).stderr
