"""README.md and docs/: their commands are run, and what they name or link to exists."""

import functools
import gzip
import os
import re
import shutil

import pytest
from harness import ROOT, mete
from live import eventually
from manual import (PAGES, SCRIPT_FOLDERS, SYSTEM, Line, Reader, blocks_in, needs_cluster, prose_of,
                    read)
from replaying import busy_history

RECORDED = ROOT / "tests/recorded/sacct"
WORKSTATION = "nodes: [{names: box, cores: 16, memory: 64G, gpus: 1}]\n"
CONDO = """
extends: %s
accounts: {physics: {}, climate: {users: "*"}}
""" % (ROOT / "examples/condo.yaml")


def lines_of(page):
    return [line for block in blocks_in(read(page)) for line in block]


def lines_to_run(page):
    blocks = [block for block in blocks_in(read(page)) if not needs_cluster(block)]
    return [line for block in blocks for line in block if line.place == "here"]


def stand_ins():
    """The files that the manual names, by name."""
    jobs = [(n, n * 6000, 600 * (n % 23 + 1), 2 ** (n % 5), n % 7 + 1) for n in range(1, 201)]
    swf = "; MaxProcs: 16\n" + "".join(
        f"{n} {submit} 60 {run} {cpus} -1 -1 {cpus} {2 * run} -1 1 {user} 1 1 1 1 -1 -1\n"
        for n, submit, run, cpus, user in jobs
    )
    csv = busy_history(200)
    dump = (RECORDED / "all-P-D.txt").read_text()
    script = "#!/bin/sh\necho done\n"
    return {
        "trace.swf.gz": swf, "jobs.csv": csv, "history.csv": csv,
        "jobs.txt": dump, "january.txt": dump, "february.txt.gz": dump,
        "slurm.conf": (RECORDED / "slurm.conf").read_text(),
        "site.yaml": WORKSTATION + "limits: [{name: campus, per: account, cpus: 8}]\n",
        "policy.yaml": WORKSTATION, "new.yaml": "extends: smart\n",
        **{path.name: path.read_text() for path in (ROOT / "tests/policies/pbs").iterdir()},
        "offers.yaml": "- {name: more, price: 99000, like: box}\n",
        "events.txt": "Cluster|NodeName|TimeStart|TimeEnd|State|Reason|User\n",
        "train.sh": script, "fit": script,
    }


@pytest.fixture
def reader(idle_scheduler):
    """In a folder like the checkout's. Slurm's dumps are recorded ones; tests/slurm makes them."""
    work = idle_scheduler.work
    for name, text in stand_ins().items():
        data = text.encode()
        (work / name).write_bytes(gzip.compress(data) if name.endswith(".gz") else data)
        (work / name).chmod(0o755 if text.startswith("#!") else 0o644)
    shutil.copytree(ROOT / "examples", work / "examples")
    (work / "build").mkdir()
    (work / "build/bin").symlink_to(idle_scheduler.folder)
    reader = Reader(idle_scheduler)
    reader.own_words.update({
        r"\bsacct [^>|;]*": f"cat {RECORDED}/all-P-D.txt ",
        r"\bsacctmgr dump \w+ file=": f"cp {RECORDED}/sacctmgr.dump ",
        r"\bsacctmgr -P show qos": f"cat {RECORDED}/qos.txt",
        r"/etc/(mete|slurm)/": "",
    })
    return reader


def as_a_user(reader, _):
    reader.scheduler.start(WORKSTATION)
    reader.own_words.update({
        r" 12\b(?!h)": " 1", r"\[OPTION\.\.\.\]": "-c 1", r"\[ARG\.\.\.\]": "one two",
        r"\bSCRIPT\b": "train.sh", r"\b(LINE|COMMAND)\b": "echo",
    })


def as_an_operator(reader, new_scheduler):
    reader.own_words["/var/lib/mete"] = new_scheduler().state


def as_a_banker(reader, _):
    condo = reader.scheduler.start(CONDO)
    job = condo.submit("--wait", "--wrap", "sleep 1.1")
    reader.own_words[r"\b1042\b"] = job


def with_a_history(reader, _):
    reader.scheduler.start(WORKSTATION).submit("--wait", "--wrap", "true")


# What a page takes for granted.
SETTINGS = {
    "docs/bank.md": as_a_banker,
    "docs/operators.md": as_an_operator,
    "docs/pbs-commands.md": as_a_user,
    "docs/replay.md": with_a_history,
    "docs/slurm-commands.md": as_a_user,
    "docs/users.md": as_a_user,
}


@pytest.mark.parametrize("page", PAGES)
def test_the_commands_run(page, reader, new_scheduler):
    if page in SETTINGS:
        SETTINGS[page](reader, new_scheduler)
    for line in lines_to_run(page):
        reader.type(line)
    scheduler = reader.scheduler
    if scheduler.pid():
        eventually(lambda: not scheduler.queue())
        assert {job["state"] for job in scheduler.json("history")} <= {"COMPLETED"}


@pytest.mark.parametrize("site", sorted(path.name for path in ROOT.glob("examples/*.yaml")))
def test_each_example_site_runs_live_as_the_manual_says(site, reader):
    [block] = [b for b in blocks_in(read("docs/operators.md")) if "trial.yaml" in b[0].text]
    reader.own_words[r"campus\.yaml"] = site
    reader.scheduler.start()
    for line in block:
        reader.type(line)
    assert reader.scheduler.show(1)["state"] == "COMPLETED"


@functools.cache
def help_of(*command):
    return mete(*command, "--help").stdout


def check_mete(words):
    """The command is one of mete's, and has these options."""
    words = words[:words.index("--")] if "--" in words else words
    command = [word for word in words[:1] if re.fullmatch(r"[a-z][a-z-]*", word)]
    if command == ["shepherd"]:  # what `ps` shows; nobody types it
        return
    if command and words[1:] and re.search(rf"^  {re.escape(words[1])} ", help_of(*command), re.M):
        command.append(words[1])
    for word in words:
        if option := re.match(r"--?[a-zA-Z][a-z-]*", word):
            assert re.search(rf"(?<![\w-]){option[0]}\b", help_of(*command)), words
    assert help_of(*command)


def check_names(words):
    program, *arguments = words
    if program == "mete":
        check_mete(arguments)
    elif program == "make":
        targets = re.findall(r"^([a-z-]+):", read("Makefile"), re.M)
        assert {word for word in arguments if "=" not in word} <= set(targets), words
    elif program == "systemctl":
        assert list(ROOT.glob(f"packaging/{arguments[-1]}.service*")), words
    elif program.startswith(SCRIPT_FOLDERS):
        assert os.access(ROOT / program, os.X_OK), words


@pytest.mark.parametrize("page", PAGES)
def test_commands_options_targets_and_scripts_exist(page):
    """Also those that are not run here, and those within sentences and tables."""
    spans = re.findall(r"`([^`]+)`", prose_of(page).replace(r"\|", "|"))
    starts = ("mete ", "make ", "systemctl ", *SCRIPT_FOLDERS)
    for line in lines_of(page) + [Line(span) for span in spans if span.startswith(starts)]:
        for words in line.commands:
            check_names(words)


@pytest.mark.parametrize("program", sorted(SYSTEM))
def test_a_program_that_is_not_run_is_in_use_and_exists(program):
    lines = [line for page in PAGES for line in lines_of(page)]
    assert any(words[0] == program for line in lines for words in line.commands)
    if not shutil.which(program):
        pytest.skip(f"{program} is not installed here")


def test_what_needs_a_cluster_is_on_the_pages_that_are_run_on_one():
    pages = [page for page in PAGES if any(map(needs_cluster, blocks_in(read(page))))]
    assert pages == ["README.md", "docs/slurm.md"]


@pytest.mark.parametrize("text", [
    "Try:\n\n    frobnicate --all\n",
    "1. Try:\n\n       mete queue | frobnicate\n",
    "```sh\nsudo frobnicate\n```\n",
    "```sh\nmake && mete queue\n```\n",
    "```\nmete queue\n```\n",
    "```console\nmete queue\n```\n",
])
def test_a_command_that_cannot_be_placed_is_not_passed_over(text):
    with pytest.raises(AssertionError):
        [line.place for block in blocks_in(text) for line in block]


def anchors_in(page):
    headings = re.findall(r"^#+ (.*)", prose_of(page), re.M)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES)
def test_the_links_resolve(page):
    for link in re.findall(r'(?:\]\(|src=")(?!https?:)([^)"]+)', prose_of(page)):
        path, _, anchor = link.partition("#")
        target = (ROOT / page).parent / path if path else ROOT / page
        assert target.exists() and (not anchor or anchor in anchors_in(target)), link


def test_the_readme_lists_every_page():
    assert [page for page in PAGES[1:] if f"]({page})" not in read("README.md")] == []


def test_the_packages_for_dnf_are_those_that_make_names():
    names = re.search(r"rpm_packages_for\(\) {(.*?)esac", read("scripts/need-packages"), re.S)[1]
    [words] = [words for line in lines_of("docs/installing.md") for words in line.commands
               if "gcc" in words]
    assert set(words[3:]) == set(" ".join(re.findall(r"echo ([^;]*)", names)).split()) - {"\\"}
