"""Job ids and partitions, offered by real shells."""

import os
import pty
import select
import shutil
import subprocess

import pytest
from harness import METE, ROOT
from live import FOUR_CORES, eventually


@pytest.fixture(scope="module")
def prefix(tmp_path_factory):
    prefix = tmp_path_factory.mktemp("prefix")
    subprocess.run([ROOT / "packaging/write-completion", METE,
                    prefix / "share/bash-completion/completions/mete"], check=True)
    for shell, name in ("zsh", "_mete"), ("fish", "mete.fish"):
        text = (ROOT / f"packaging/completion.{shell}.in").read_text()
        (prefix / name).write_text(text.replace("@CMAKE_INSTALL_PREFIX@", str(prefix)))
    return prefix


@pytest.fixture
def env(idle_scheduler, prefix):
    scheduler = idle_scheduler.start(FOUR_CORES + "partitions: {quick: {default: true}, slow: {}}")
    for _ in range(2):
        scheduler.submit("--hold", "--wrap", "true")
    return {"METE_STATE": str(scheduler.state), "HOME": str(prefix), "TERM": "dumb",
            "PATH": f"{scheduler.folder}:{os.environ['PATH']}"}


def need(shell):
    if not shutil.which(shell):
        pytest.skip(f"{shell} is not installed")


def test_bash(prefix, env):
    for words, offered in [(["why", ""], "1 2"), (["cancel", "1", "2"], "2"),
                           (["submit", "-p", "s"], "slow"), (["submit", "-c", ""], ""),
                           (["quote", "--partition", "="], "quick slow"), (["sub"], "submit")]:
        said = subprocess.check_output(
            ["bash", "-c", '. "$0"; _mete_offer mete "$@"',
             prefix / "share/bash-completion/completions/mete", *words], env=env, text=True)
        assert said.split() == offered.split()


def test_fish(prefix, env):
    need("fish")
    script = "source ~/mete.fish; complete -C 'mete why '; complete -C 'mete submit --partition=s'"
    said = subprocess.check_output(["fish", "--no-config", "-c", script], env=env, text=True,
                                   cwd=prefix / "share/bash-completion/completions")
    assert {"1", "2", "--partition=slow"} <= set(said.split())


def test_zsh(prefix, env):
    need("zsh")
    (prefix / ".zshrc").write_text("fpath=(~ $fpath); autoload -U compinit; compinit -uD\n"
                                   "setopt zle; PS1=ready:\n")
    master, slave = pty.openpty()
    shell = subprocess.Popen(["zsh", "-i"], env={**env, "TERM": "vt100"}, stdin=slave, stdout=slave,
                             stderr=slave, start_new_session=True)
    seen = bytearray()

    def shows(text):
        if select.select([master], [], [], 0)[0]:
            seen.extend(os.read(master, 4096))
        return text in seen

    try:
        eventually(lambda: shows(b"ready:"))
        os.write(master, b"mete submit -p q\t")
        eventually(lambda: shows(b"uick"))
    finally:
        shell.kill()
        shell.wait()
        os.close(master)
        os.close(slave)
