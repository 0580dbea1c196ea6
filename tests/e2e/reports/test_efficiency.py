"""What jobs used of what they held, what that cost, and what would have sufficed."""

import pytest
from harness import mete, mete_json
from reporting import site_jobs, write_site

HEADER = "id,user,name,start,runtime,cpus,memory,gpus,cpu_time_s,peak_memory_mib,gpu_util,state"
DUMP = """\
JobID|User|Start|End|State|AllocTRES|TotalCPU|MaxRSS|ConsumedEnergyRaw
1|ada|2026-03-02T08:00:00|2026-03-02T18:00:00|COMPLETED|billing=8,cpu=8,mem=32G|10:00:00||7200000
1.batch||2026-03-02T08:00:00|2026-03-02T18:00:00|COMPLETED|cpu=8,mem=32G|10:00:00|1048576K|
2|bob|2026-03-02T08:00:00|2026-03-02T18:00:00|COMPLETED|billing=64,cpu=64,mem=1G|00:00:00||
"""


def stats(rows, *options):
    return mete_json("stats", "-", *options, input="\n".join([HEADER, *rows, ""]))


def test_one_cpu_of_eight_and_one_gib_of_thirty_two():
    found = mete_json("stats", "-", "--price=0.5EUR", "--by=job", input=DUMP)
    assert found["efficiency"] == {"cpu": 0.125, "memory": 0.03125, "gpu": None}
    keys = ["idle_cpu_hours", "idle_memory_gib_hours", "idle_money", "saved_charge", "energy_kwh"]
    assert [found[key] for key in keys] == [70, 310, 35, 70, 2]
    unmeasured, job = found["by"]["job"]
    assert unmeasured["efficiency"] == {"cpu": None, "memory": None, "gpu": None}
    assert (job["name"], job["sufficient_cpus"], job["sufficient_memory_mib"]) == ("1", 1, 1280)
    assert "Efficiency is of the runs whose use was measured: 1 of 2" in mete(
        "stats", "-", input=DUMP).stdout


def test_efficiency_is_weighted_by_what_was_held(tmp_path):
    jobs = site_jobs(200)
    found = mete_json("stats", *write_site(tmp_path, jobs))

    def share(used, held, part):
        return pytest.approx(sum(map(used, part)) / sum(j[held] * j["runtime"] for j in part))

    for row in found["by"]["tag"]:
        part = [job for job in jobs if job["tag"] == row["name"]]
        assert row["efficiency"] == {
            "cpu": share(lambda j: j["cpu_time_s"], "cpus", part),
            "memory": share(lambda j: j["peak_memory_mib"] * j["runtime"], "memory", part),
            "gpu": share(lambda j: (j["gpu_util"] or 0) * j["gpus"] * j["runtime"], "gpus", part)}
        assert 0 < row["saved_charge"] < row["idle_charge"] < row["charge"]


@pytest.mark.parametrize("partition, saved", [
    ("rates: {cpu: 1, memory: 1, gpu: 10}", 6 + 28 + 10), ("whole_nodes: true", 0)])
def test_a_policy_says_what_a_smaller_request_would_cost(tmp_path, partition, saved):
    policy = tmp_path / "policy.yaml"
    policy.write_text("nodes: [{names: n1, cores: 8, memory: 32G, gpus: 2}]\n"
                      f"partitions: {{main: {{{partition}}}}}\n")
    found = stats(["1,a,x,0,3600,8,32G,2,7200,3000,0.3,"], "--policy", policy)
    assert found["saved_charge"] == pytest.approx(saved)


def test_the_largest_saving_comes_first_and_not_the_lowest_efficiency():
    rows = ["1,tiny,x,0,600,8,1G,0,1,,,", "2,large,x,0,36000,64,1G,0,1152000,,,"]
    assert [job["name"] for job in stats(rows)["wasteful_jobs"]] == ["2", "1"]
    text = mete("stats", "-", input="\n".join([HEADER, *rows, ""])).stdout
    table = text.split("Who could save the most:\n")[1].splitlines()
    assert [line.split()[0] for line in table[1:3]] == ["large", "tiny"]


def test_advice_needs_three_jobs_and_suffices_for_all_of_them():
    rows = [f"{i},a,md{i},0,3600,16,64G,0,{3600 * i},{1000 * i},," for i in (1, 2, 3)]
    assert stats(rows[:2])["request_advice"] == []
    [advice] = stats([*rows, "4,a,md4,0,2,16,64G,0,0,1,,FAILED"])["request_advice"]
    keys = ["name", "jobs", "sufficient_cpus", "sufficient_memory_mib", "saved_cpu_hours"]
    assert [advice[key] for key in keys] == ["md#", 3, 3, 4096, 39]
    assert stats([*rows, "4,a,md4,0,600,16,64G,0,9,1,,OUT_OF_MEMORY"])["request_advice"] == []


def test_a_job_that_still_runs_is_not_judged():
    assert stats(["1,a,x,0,3600,8,1G,0,0,0,,RUNNING"])["efficiency"]["cpu"] is None
