"""An emulated machine with systemd, cgroups of version 2 and the package, which nothing but a port
on loopback joins to this one."""

import json
import os
import socket
import subprocess
import time
from pathlib import Path

import pytest

PATIENCE_S = 300
SSH_FAILED = 255


class Box:
    def __init__(self, disk):
        self.disk = disk
        with socket.create_server(("127.0.0.1", 0)) as probe:
            self.port = probe.getsockname()[1]
        self.qemu = subprocess.Popen([
            "qemu-system-x86_64", "-accel", "tcg", "-smp", "2", "-m", "3G", "-display", "none",
            "-kernel", disk / "kernel", "-initrd", disk / "initrd", "-device", "virtio-rng-pci",
            "-append", "root=/dev/vda rw quiet mitigations=off",
            "-drive", f"file={disk}/disk,format=raw,if=virtio,snapshot=on",
            "-nic", f"user,model=virtio-net-pci,restrict=on,hostfwd=tcp:127.0.0.1:{self.port}-:22"])

    def login(self, user, script, **options):
        return subprocess.run(
            ["ssh", "-F", "none", "-i", self.disk / "key", "-p", str(self.port),
             "-o", "StrictHostKeyChecking=no", "-o", "UserKnownHostsFile=/dev/null",
             "-o", "LogLevel=ERROR", "-o", "BatchMode=yes", "-o", "ConnectTimeout=10",
             "-o", "ServerAliveInterval=10", f"{user}@127.0.0.1", f"set -e; {script}"],
            stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True,
            **{"stdin": subprocess.DEVNULL, "timeout": PATIENCE_S, **options})

    def run(self, user, script, status=0, **options):
        """In a login of its own. Returns both streams."""
        done = self.login(user, script, **options)
        assert done.returncode == status, done.stdout
        return done.stdout.strip()

    def until(self, condition, user="root"):
        deadline = time.monotonic() + PATIENCE_S
        while (done := self.login(user, condition)).returncode:
            assert time.monotonic() < deadline, (condition, done.stdout)
            time.sleep(1)

    def await_boot(self):
        self.until("systemctl is-system-running --wait")

    def reboot(self, script):
        assert self.login("root", f"touch /run/old; {script}").returncode in (0, SSH_FAILED)
        self.until("test ! -e /run/old")
        self.await_boot()

    def await_logout(self, user):
        self.until(f"! loginctl show-user {user} && test ! -e /run/user/$(id -u {user})")

    def install(self, package):
        with open(package) as file:
            self.run("root", "cat > mete.deb; dpkg -i mete.deb", stdin=file)

    def json(self, user, command):
        return json.loads(self.run(user, f"mete {command} --json"))


@pytest.fixture(scope="session")
def booted():
    box = Box(Path(os.environ["METE_DISK"]))
    try:
        box.await_boot()
        yield box
    finally:
        box.qemu.kill()
        box.qemu.wait()


@pytest.fixture
def box(booted):
    """With the package, and with no trace of an earlier scheduler."""
    booted.install(os.environ["METE_DEB"])
    yield booted
    booted.run("root", """
        systemctl disable --now mete || true
        loginctl disable-linger bob
        pkill -KILL '^mete' || true
        pkill -KILL -u ann,bob || true
        rm -rf /var/lib/mete /etc/default/mete /home/*/* {/root,/home/*}/.local
        rm -rf /run/systemd/logind.conf.d
        systemctl reset-failed
        systemctl kill --signal=HUP systemd-logind""")
