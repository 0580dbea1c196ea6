"""The files that `mete slurm-setup` writes. tests/slurm tries them on a real cluster."""

from harness import mete, mete_json
from replaying import write

SITE_SCRIPT = "function slurm_job_submit() return 0 end\nreturn slurm.SUCCESS"


def lines_in(folder):
    return [line for line in (folder / "slurm.conf.add").read_text().splitlines() if line[0] != "#"]


def test_a_site_with_nothing_gets_the_gate_alone(tmp_path):
    mete("slurm-setup", "--write", tmp_path / "new/gate")
    assert lines_in(tmp_path / "new/gate") == [
        "JobSubmitPlugins=lua",
        "Licenses=gate:1000000",
        "SchedulerParameters=batch_sched_delay=0",
    ]
    assert "function slurm_job_modify" in (tmp_path / "new/gate/job_submit.lua").read_text()


def test_a_sites_own_settings_are_kept_and_a_second_round_changes_nothing(tmp_path):
    write(tmp_path, "job_submit.lua", SITE_SCRIPT)
    write(tmp_path, "more.conf", "licenses = matlab:2,gateway*3\n")
    conf = "Include more.conf\nJobSubmitPlugins=lua,throttle\n"
    conf += "SchedulerParameters=batch_sched_delay=4,bf_continue\n"
    first, second = tmp_path / "first", tmp_path / "second"
    done = mete_json("slurm-setup", "--write", first, "--conf", write(tmp_path, "slurm.conf", conf))
    assert done["chained"] == str(tmp_path / "job_submit.lua")
    assert lines_in(first) == [
        "JobSubmitPlugins=throttle,lua",
        "Licenses=matlab:2,gateway*3,gate:1000000",
        "SchedulerParameters=bf_continue,batch_sched_delay=0",
    ]
    assert SITE_SCRIPT in (first / "job_submit.lua").read_text()

    mete("slurm-setup", "--write", second, "--conf", first / "slurm.conf.add")
    for name in "slurm.conf.add", "job_submit.lua":
        assert (second / name).read_text() == (first / name).read_text()


def test_the_sites_script_is_never_overwritten(tmp_path):
    script = write(tmp_path, "job_submit.lua", SITE_SCRIPT)
    conf = write(tmp_path, "slurm.conf", "JobSubmitPlugins=lua\n")
    done = mete("slurm-setup", "--write", tmp_path, "--conf", conf, status=1)
    assert "write to another folder" in done.stderr and script.read_text() == SITE_SCRIPT


def test_a_script_that_cannot_be_found_is_pointed_out(tmp_path):
    conf = write(tmp_path, "slurm.conf", "JobSubmitPlugins=lua\n")
    assert "NOT chained" in mete("slurm-setup", "--write", tmp_path / "out", "--conf", conf).stderr


def test_a_check_does_not_take_metes_commands_for_slurms():
    path = mete("slurm-path").stdout.strip()
    done = mete("slurm-setup", "--check", "--policy", "fair", env={"PATH": path}, status=1)
    assert "`scontrol` is not on PATH" in done.stderr
    mete("slurm-setup", status=2)
