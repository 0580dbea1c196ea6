"""GPUs as made-up driver files, whose device files are harmless devices under other names."""

import os
import stat
import subprocess
from pathlib import Path

import pytest
from jobs import cgroups_named, output_of, written
from live import eventually

STAND_INS = ["/dev/zero", "/dev/full", "/dev/random", "/dev/urandom"]
REACH = ('for file in $(cd {root}/dev; find * -type c | LC_ALL=C sort); do'
         ' (: < {root}/dev/$file) 2>/dev/null && printf "$file "; done;'
         ' echo "${{CUDA_VISIBLE_DEVICES-none}}/${{ROCR_VISIBLE_DEVICES-none}}/'
         '${{HIP_VISIBLE_DEVICES-none}} $SLURM_JOB_GPUS"')
WITH_VERSION_2_ALONE = ('umount --all --lazy --types cgroup; mkdir cgroup2;'
                        ' mount -t cgroup2 none cgroup2; exec "$0" "$@"')
NODE = "nodes: [{names: box, cores: 4, memory: 8G, gpus: %d}]\n"


class Machine:
    def __init__(self, scheduler):
        self.scheduler = scheduler
        self.root = Path(scheduler.env["METE_DEVICE_ROOT"])
        self.stand_ins = iter(STAND_INS)
        self.reach = REACH.format(root=self.root)

    def place(self, name):
        path = self.root / name
        path.parent.mkdir(parents=True, exist_ok=True)
        return path

    def add_device(self, name):
        os.mknod(self.place(f"dev/{name}"), stat.S_IFCHR | 0o444,
                 os.stat(next(self.stand_ins)).st_rdev)

    def add_nvidia(self, bus, minor):
        self.place(f"proc/driver/nvidia/gpus/0000:{bus}:00.0/information").write_text(
            f"Model: \t NVIDIA A100-SXM4-40GB\nGPU UUID: \t GPU-{bus}ff\n"
            f"Device Minor: \t {minor}\n")
        self.add_device(f"nvidia{minor}")

    def add_amd(self, node, minor):
        self.place(f"sys/class/kfd/kfd/topology/nodes/{node}/properties").write_text(
            f"simd_count 440\ndrm_render_minor {minor}\n")
        self.add_device(f"dri/renderD{minor}")

    def start(self, policy, **options):
        self.scheduler.start(policy, **options)
        if not options and "not fenced" in self.scheduler.log():
            pytest.skip("no cgroups can be made here")

    def hold_a_gpu(self):
        self.scheduler.submit("-G1", "--wrap", "echo > held; sleep 300")
        written(self.scheduler, "held")

    def seen(self, *options):
        return output_of(self.scheduler, *options, "--wrap", self.reach,
                         env={"HIP_VISIBLE_DEVICES": "7"}).strip()


@pytest.fixture
def machine(idle_scheduler):
    if os.geteuid() != 0:
        pytest.skip("making device files needs root")
    return Machine(idle_scheduler)


def test_a_job_reaches_its_own_cards_alone_and_counts_them_from_zero(machine):
    for bus, minor in ("07", 2), ("0a", 0), ("b1", 1):
        machine.add_nvidia(bus, minor)
    machine.start(NODE % 3)
    machine.hold_a_gpu()
    assert machine.seen("-G1") == "nvidia0 0/none/none 1"
    assert machine.seen("-G2") == "nvidia0 nvidia1 0,1/none/none 1,2"
    assert machine.seen() == "/none/none"


def test_the_fence_stands_under_version_2_with_no_cgroup_for_memory(machine):
    """As for a scheduler that is started in a login shell, whose cgroup others share."""
    machine.add_nvidia("07", 0)
    machine.add_nvidia("0a", 1)
    scheduler = machine.scheduler
    scheduler.policy.write_text(NODE % 2)
    subprocess.run(["unshare", "--mount", "sh", "-ec", WITH_VERSION_2_ALONE, scheduler.program,
                    "start", "--policy", scheduler.policy], check=True, cwd=scheduler.folder,
                   env={**os.environ, **scheduler.env, "METE_STATE": str(scheduler.state)})
    assert "not fenced" not in scheduler.log()
    machine.hold_a_gpu()
    assert machine.seen("-G1") == "nvidia1 0/none/none 1"
    name = output_of(scheduler, "--wrap", 'grep -o "$METE_RUN" /proc/self/cgroup').strip()
    eventually(lambda: not cgroups_named(name))


@pytest.mark.parametrize("options, seen", [
    ({}, "dri/renderD129 0/0/0 1"),
    ({"env": {"METE_CGROUPS": "off"}}, "dri/renderD128 dri/renderD129 0/1/0 1")])
def test_the_variables_of_amd_apply_one_after_the_other(machine, options, seen):
    machine.add_amd(1, 128)
    machine.add_amd(2, 129)
    machine.start(NODE % 2, **options)
    machine.hold_a_gpu()
    assert machine.seen("-G1") == seen
    assert ("GPUs are not fenced off" in machine.scheduler.log()) == bool(options)
    assert "as root" not in machine.scheduler.log()


def test_the_parts_of_a_card_are_devices(machine):
    machine.add_nvidia("07", 0)
    for part, minor in ("gi1", 12), ("gi1/ci0", 13), ("gi1/ci1", 14):
        machine.place(f"proc/driver/nvidia/capabilities/gpu0/mig/{part}/access").write_text(
            f"DeviceFileMinor: {minor}\n")
        machine.add_device(f"nvidia-caps/nvidia-cap{minor}")
    machine.start(NODE % 2)
    machine.hold_a_gpu()
    assert machine.seen("-G1").startswith(
        "nvidia-caps/nvidia-cap12 nvidia-caps/nvidia-cap14 nvidia0 MIG-GPU-07ff/1/1/")


def test_a_card_is_left_out_by_a_reload(machine):
    for bus, minor in ("07", 0), ("0a", 1), ("b1", 2):
        machine.add_nvidia(bus, minor)
    machine.start("extends: fair")
    scheduler = machine.scheduler

    def reload(policy, status=0):
        scheduler.policy.write_text(policy)
        return scheduler.run("reload", status=status).stderr

    reload("local: {exclude_gpus: [GPU-0a]}")
    assert machine.seen("-G2") == "nvidia0 nvidia2 0,1/none/none 0,2"
    assert "GPU" in scheduler.refusal("submit", "-G3", "--wrap", "true")
    assert "has no GPU `5`" in reload("local: {exclude_gpus: [5]}", 1)
    assert "leaves 2 GPUs" in reload(NODE % 3 + "local: {exclude_gpus: [0]}", 1)


def test_the_operator_is_told_of_a_card_that_is_declared_and_not_there(machine):
    scheduler = machine.scheduler
    machine.start(NODE % 2, env={"METE_CGROUPS": "off"})
    assert scheduler.run("reload").stderr == ""
    machine.add_nvidia("07", 0)
    assert "declares 2 GPUs and this machine has 1" in scheduler.run("reload").stderr
    scheduler.stop()
    assert "declares 2 GPUs and this machine has 1" in scheduler.run("start").stderr
    machine.add_nvidia("0a", 1)
    assert scheduler.run("reload").stderr == ""
