"""mete as a stranger gets it: built from a clone, installed or packaged, with the checkout gone."""

import json
import os
import re
import subprocess
from pathlib import Path

import pytest
from packages import ROOT, run

PACKAGED = ["unpacked/usr", "unpacked-rpm/usr"]


@pytest.fixture(params=["prefix", *PACKAGED])
def prefix(request, folder):
    return folder / request.param


def commands_of(prefix):
    return re.findall(r"^  ([a-z-]+) ", run(prefix / "bin/mete", "--help"), re.MULTILINE)


def test_it_runs_jobs_and_slurms_commands(prefix, tmp_path):
    env = {"PATH": f"{prefix}/bin:/usr/bin:/bin", "METE_STATE": f"{tmp_path}/state"}

    def shell(line, status=0):
        return run("sh", "-c", line, status=status, env=env, cwd=tmp_path)

    shell(f"mete start --policy {prefix}/share/mete/presets/fair.yaml")
    try:
        shell("mete submit --wait -- sh -c 'echo hi; exit 3'", status=3)
        assert shell("mete logs 1") == "hi\n"
        assert shell("mete slurm-path") == f"{prefix}/libexec/mete/slurm\n"
        shell("PATH=$(mete slurm-path):$PATH; sbatch --wait --wrap 'srun echo there'")
        assert shell("mete logs 2") == "there\n"
        assert shell("mete pbs-path") == f"{prefix}/libexec/mete/pbs\n"
    finally:
        shell("mete stop")


def test_examples_and_the_manual_are_whole(prefix):
    examples = prefix / "share/mete/examples"
    summary = run(prefix / "bin/mete", "simulate", "--json", "--policy", examples / "campus.yaml",
                  examples / "campus.csv")
    assert json.loads(summary)["jobs"] > 0
    manual = prefix / "share/doc/mete"
    for source, installed in [("examples", examples), ("docs", manual / "docs"),
                              ("presets", prefix / "share/mete/presets")]:
        listed = run("git", "ls-tree", "--name-only", f"HEAD:{source}", cwd=ROOT).split()
        assert sorted(os.listdir(installed)) == sorted(listed)
    assert (manual / "README.md").exists() and (manual / "examples/campus.yaml").exists()


def test_every_command_has_a_manual_page_with_all_its_options(folder):
    prefix = folder / "prefix"
    for command in ["", *commands_of(prefix), "bank deposit", "sbatch", "squeue"]:
        page = prefix / "share/man/man1" / ("-".join(["mete", *command.split()]) + ".1")
        done = subprocess.run(["groff", "-man", "-ww", "-Tascii", "-P-cbou", "-rLL=999n", page],
                              capture_output=True, text=True)
        assert done.returncode == 0 and not done.stderr, (page, done.stderr)
        help_text = run(prefix / "bin/mete", *command.split(), "--help")
        assert set(re.findall(r"--[\w-]+", help_text)) <= set(re.findall(r"--[\w-]+", done.stdout))
        assert "SYNOPSIS" in done.stdout and ("EXAMPLES" in done.stdout or not command)
    assert (folder / "unpacked/usr/share/man/man1/mete-submit.1.gz").exists()


@pytest.mark.parametrize(
    "line, offered",
    [
        ("su", ["submit", "suspend"]),
        ("submit --arr", ["--array="]),
        ("submit -c 4 --pars", ["--parsable"]),
        ("submit jo", []),
        ("submit -- ls --pars", []),
        ("bank de", ["deposit"]),
        ("bank deposit lab 5 --un", ["--until="]),
        ("reserve li", ["list"]),
        ("--state = here que", ["queue"]),
        ("slurm-path --", ["--help"]),
    ],
)
def test_completion(prefix, line, offered):
    script = """. "$0"; COMP_WORDS=(mete "$@"); COMP_CWORD=$#; _mete; echo "${COMPREPLY[@]}" """
    completion = prefix / "share/bash-completion/completions/mete"
    assert run("bash", "-c", script, completion, *line.split()).split() == offered


def test_the_unit_names_the_final_place_and_spares_jobs(folder):
    for root, place in [("staged", "/opt/mete"), ("unpacked", "/usr"), ("unpacked-rpm", "/usr")]:
        unit = Path(f"{folder}/{root}{place}/lib/systemd/system/mete.service").read_text()
        unit = unit.replace("\\\n", " ")  # as systemd joins continued lines
        assert re.search(f"\nExecStart=.* {place}/bin/mete serve ", unit)
        assert "\nKillMode=process\n" in unit
        assert os.access(f"{folder}/{root}{place}/bin/mete", os.X_OK) and str(folder) not in unit


def test_the_package_depends_on_every_library_that_a_scheduler_loads(folder, tmp_path):
    def names(depends):
        return set(re.findall(r"(?:^|[,|] )([a-z0-9][a-z0-9.+-]+)", depends))

    needed = names(run("dpkg-deb", "--field", folder / "mete.deb", "Depends"))
    for package in list(needed):
        needed |= names(run("dpkg-query", "-Wf", "${Depends}", package))
    mete = [folder / "unpacked/usr/bin/mete", "--state", tmp_path / "state"]
    started = run(*mete, "start", env={"HWLOC_PLUGINS_PATH": str(tmp_path)})
    pid = re.search(r"process (\d+)", started)[1]
    try:
        loaded = set(re.findall(r"/(lib[\w.+-]+\.so[.\d]*)$", Path(f"/proc/{pid}/maps").read_text(),
                                re.MULTILINE))
    finally:
        run(*mete, "stop")
    assert any("hwloc" in library for library in loaded)
    # Like hwloc's plugins, the name service's modules are the machine's own choice.
    for library in (each for each in loaded if not re.match(r"libnss_|libcap\.", each)):
        owners = re.findall(r"^([^:\s]+):", run("dpkg-query", "-S", f"*/{library}"), re.MULTILINE)
        assert needed & set(owners), library


def test_the_packages_files_are_roots(folder):
    listing = run("dpkg-deb", "--contents", folder / "mete.deb")
    for mode, owner, *_ in map(str.split, listing.splitlines()):
        assert owner == "root/root" and mode[7] == "r" and (mode[0] == "l" or mode[8] == "-")
    listing = run("rpm", "-qp", "--queryformat", "[%{FILEMODES:perms} %{FILEUSERNAME}\n]",
                  folder / "mete.rpm")
    for mode, owner in map(str.split, listing.splitlines()):
        assert owner == "root" and mode[7] == "r" and (mode[0] == "l" or mode[8] == "-")


def test_the_rpm_requires_its_libraries_even_those_loaded_later(folder):
    required = run("rpm", "-qp", "--requires", folder / "mete.rpm")
    assert {"libglib-2.0.so.0()(64bit)", "libhwloc.so.15()(64bit)"} <= set(required.split())


def test_the_rpm_has_the_files_of_the_debian_package(folder):
    deb, rpm = ({str(path.relative_to(folder / usr)) for path in (folder / usr).rglob("*")
                 if "zsh" not in path.parts} for usr in PACKAGED)
    assert deb == rpm and (folder / PACKAGED[1] / "share/zsh/site-functions/_mete").exists()


@pytest.mark.parametrize("usr", PACKAGED)
def test_each_library_in_the_program_has_its_packages_notice(folder, usr):
    archives = [os.path.realpath(path) for path in (folder / "archives.txt").read_text().split()]
    owners = {line.split(":")[0] for line in run("dpkg-query", "-S", *archives).splitlines()}
    notices = folder / usr / "share/doc/mete/libraries"
    assert "libsqlite3-dev" in owners and set(os.listdir(notices)) == {"NOTICE", *owners}
    for owner in owners:
        notice = (notices / owner / "copyright").read_text()
        assert notice == Path(f"/usr/share/doc/{owner}/copyright").read_text()
        for licence in re.findall(r"common-licenses/([\w.-]*\w)", notice):
            assert (notices / owner / licence).exists()


@pytest.mark.parametrize("usr", PACKAGED)
def test_the_lgpls_libraries_can_be_replaced(folder, usr):
    program = folder / usr / "bin/mete"
    needed = re.findall(r"NEEDED.*\[(.*)\]", run("readelf", "--dynamic", program))
    assert {"libglib-2.0.so.0", "libc.so.6"} <= set(needed)
    assert b"G_MESSAGES_DEBUG" not in program.read_bytes()  # which every copy of GLib has
    assert "glib" not in (folder / "archives.txt").read_text()
