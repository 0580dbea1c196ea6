"""The report as it reads without scripts."""

import pytest
from harness import mete, mete_json
from reporting import (LONG_NAMES, Page, assert_shows, assert_table_shows, field_of, site_jobs,
                       write_site)

TILES = {"Jobs": "jobs", "Users": "users", "CPU-hours": "cpu_hours", "GPU-hours": "gpu_hours",
         "CPUs held": "utilization", "CPU efficiency": "efficiency.cpu",
         "Median wait": "median_wait_s", "Limits fitted": "normal_fraction"}
RANKED = {"User": "user", "Account": "account", "Software": "tag"}


def with_shares(rows, table):
    if "cause" not in table.caption:
        return rows
    return [row | {cause: wait_s / total if (total := sum(row["causes"].values())) else None
                   for cause, wait_s in row["causes"].items()} for row in rows]


def check_table(table, figures):
    first = table.headings[0]
    if table.section == "crossed":
        crossed = figures["options"]["crossed"]
        assert_table_shows(table, with_shares(figures["by"][crossed], table), crossed.split(","))
    elif table.section in figures["by"]:
        assert_table_shows(table, with_shares(figures["by"][table.section], table))
    elif table.section == "causes":
        waits = sorted(filter(None, figures["causes"].values()), reverse=True)
        for (_, share, hours, _), wait_s in zip(table.rows, waits, strict=True):
            assert_shows(share, wait_s / sum(waits))
            assert_shows(hours, wait_s / 3600)
    elif table.section == "efficiency" and first in RANKED:
        assert_table_shows(table, figures["by"][RANKED[first]])
    elif first == "Class":
        assert [int(row[1].replace(",", "")) for row in table.rows] == [
            row["jobs"] for row in figures["accuracy"].values()]
    else:
        key = {("efficiency", "Job"): "wasteful_jobs", ("efficiency", "Job name"): "request_advice",
               ("advice", "Job name"): "limit_advice", ("accuracy", "User"): "most_accurate"}
        for cells, row in zip(table.rows, figures[key[table.section, first]], strict=True):
            for name, text in zip(table.keys, cells):
                assert_shows(text, field_of(row, name))


@pytest.mark.parametrize("options", [
    [], ["--user=u7"], ["--user=u7,u8"], ["--account=physics"], ["--partition=gpu"], ["--qos=long"],
    ["--tag=wrf"], ["--from=2026-02-10"], ["--until=2026-03"], ["--by=account,month"],
    ["--by=size,partition", "--account=science", "--from=2026-02", "--until=2026-04"],
    ["--by=job", "--user=u3"]], ids=" ".join)
def test_every_figure_agrees_with_the_json(tmp_path, options):
    site = write_site(tmp_path, site_jobs())
    page = Page(mete("report", *site, *options).stdout)
    figures = mete_json("stats", *site, *options)
    if any(option.startswith("--by") for option in options):
        unsplit = [option for option in options if not option.startswith("--by")]
        figures["by"] = mete_json("stats", *site, *unsplit)["by"] | figures["by"]
    assert len(page.tiles) >= 7 and len(page.tables) >= 4
    for label, text in page.tiles.items():
        assert_shows(text, field_of(figures, TILES[label]))
    for table in page.tables:
        check_table(table, figures)
    for title, key, whole in [("CPUs held", "cpus_in_use", "cpus"),
                              ("Memory held", "memory_gib_in_use", "memory_gib")]:
        for point, mean in zip(page.points["load", title], figures["timeline"][key], strict=True):
            assert_shows(point[1].split(": ")[1], round(mean / figures[whole], 12))
    assert f"or {figures['money']:,.2f} EUR" in page.text


def test_it_names_its_input_and_begins_with_its_conclusion(tmp_path):
    page = Page(mete("report", *write_site(tmp_path, site_jobs(50))).stdout)
    assert (f"from {tmp_path}/jobs.csv under {tmp_path}/site.yaml · times in UTC "
            "On average these jobs held") in page.text


def test_no_list_is_cut_in_silence():
    jobs = "user,cpus,runtime\n" + "".join(f"u{i},1,{i + 1}\n" for i in range(3100))
    page = Page(mete("report", "-", input=jobs).stdout)
    assert ("user", "CPU-hours: the largest 10 of 3,100") in page.points
    assert "The first 15 of 3,000" in page.text and "only the first 3,000 of 3,100" in page.text
    assert "The input has no partitions" in page.text


def test_long_names_stay_apart():
    jobs = "user,cpus,runtime\n" + "".join(f"{name},1,60\n" for name in LONG_NAMES)
    chart = mete("report", "-", input=jobs).stdout.split("<figure")[1]
    assert "-a</text>" in chart and "-b</text>" in chart


@pytest.mark.slow
def test_a_million_jobs_of_two_thousand_users_take_under_five_megabytes(tmp_path):
    with (tmp_path / "jobs.csv").open("w") as file:
        file.write("user,account,submit,start,runtime,cpus,memory,gpus,billing,cpu_time_s,"
                   "peak_memory_mib,time_limit\n")
        for job in range(1_000_000):
            user, at, run = job * 7 % 2000, 1704067200 + 63 * job, job * 7919 % 80000 + 1
            file.write(f"researcher{user},group{user % 300},{at},{at + job % 9000},{run},32,64G,"
                       f"{job % 3},33.3,{run * (job % 31)},{job % 60000},1d\n")
    page = mete("report", tmp_path / "jobs.csv", "--price=0.01EUR", timeout=600).stdout
    assert len(page.encode()) < 5_000_000 and "researcher1999<" in page and "explorer-data" in page
