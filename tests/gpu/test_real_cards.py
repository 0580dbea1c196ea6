"""The scheduler on NVIDIA's real driver. It needs root, and cards that nothing else uses."""

import shutil
import subprocess
import time
from pathlib import Path

import pytest
from jobs import output_of, written
from live import eventually

USE_CARD = "/usr/bin/python3 ../use_card.py"
BREAK_OUT = f"env -u CUDA_VISIBLE_DEVICES {USE_CARD}"


@pytest.fixture(scope="session")
def cards():
    """The UUID and the model of each, as NVIDIA's own tool lists them."""
    listed = subprocess.run(["nvidia-smi", "--query-gpu=uuid,name", "--format=csv,noheader"],
                            check=True, capture_output=True, text=True).stdout
    return [line.split(", ") for line in listed.splitlines()]


@pytest.fixture
def machine(idle_scheduler):
    del idle_scheduler.env["METE_DEVICE_ROOT"]
    shutil.copy(Path(__file__).with_name("use_card.py"), idle_scheduler.folder)
    return idle_scheduler


def reached(machine, *options, command=BREAK_OUT):
    return int(output_of(machine, *options, "--wrap", command))


def take_card(machine, how, *options):
    job = machine.submit(*options, "--wrap", f"{USE_CARD} {how}")
    assert written(machine, f"slurm-{job}.out") == "1"
    return job


def test_the_cards_are_found_with_no_policy_and_go_by_their_model(machine, cards):
    machine.start(None)
    model = cards[0][1].removeprefix("NVIDIA ").split()[0].split("-")[0].lower()
    assert reached(machine, f"--gres=gpu:{model}:{len(cards)}") == len(cards)
    assert "GPU" in machine.refusal("submit", f"-G{len(cards) + 1}", "--wrap", "true")


def test_a_job_that_drops_its_variables_reaches_its_own_cards_alone(machine):
    machine.start(None)
    assert "not fenced" not in machine.log()
    assert reached(machine) == 0
    assert reached(machine, "-G1") == 1
    assert "GPU-" not in output_of(machine, "--wrap", "nvidia-smi -L; true")


def test_without_a_fence_the_variables_hide_the_cards(machine, cards):
    machine.start(None, env={"METE_CGROUPS": "off"})
    assert reached(machine, command=USE_CARD) == 0
    assert reached(machine, "-G1", command=USE_CARD) == 1
    assert reached(machine) == len(cards)


def test_the_fence_holds_for_another_user(machine, users):
    machine.start(None)
    line = "--wrap", BREAK_OUT
    assert output_of(machine, *line, user=users[0]) == "0\n"
    assert output_of(machine, "-G1", *line, user=users[0]) == "1\n"


def test_a_card_is_held_through_a_restart_and_free_after_a_cancellation(machine, cards):
    machine.start(None)
    holder = machine.submit(f"-G{len(cards)}", "--wrap", f"setsid {USE_CARD} work & sleep 300")
    written(machine, f"slurm-{holder}.out")
    machine.kill()
    machine.restart()
    users_of_cards = "nvidia-smi --query-compute-apps=pid --format=csv,noheader"
    next_job = machine.submit("-G1", "--wrap", users_of_cards)
    assert machine.show(next_job)["state"] == "PENDING"
    machine.run("cancel", holder)
    assert machine.wait(next_job) == 0
    assert (machine.work / f"slurm-{next_job}.out").read_text() == ""


def test_a_card_is_left_out_by_its_uuid(machine, cards):
    machine.start(f"local: {{exclude_gpus: [{cards[0][0]}]}}")
    assert "GPU" in machine.refusal("submit", f"-G{len(cards)}", "--wrap", "true")
    assert reached(machine) == 0


def test_two_jobs_share_a_card_and_a_whole_one_waits_for_them(machine, cards):
    machine.start(None)
    halves = [take_card(machine, "work", "--gres=shard:4") for _ in range(2)]
    whole = machine.submit(f"-G{len(cards)}", "--wrap", USE_CARD)
    assert machine.show(whole)["state"] == "PENDING"
    machine.open_gate()
    assert machine.wait(*halves, whole) == 0


@pytest.mark.parametrize("how, is_busy", [("work", True), ("hold", False)])
def test_top_reads_a_card(machine, how, is_busy):
    machine.start(None)
    take_card(machine, how, "-G1")

    def reading():
        [card] = machine.json("top")["running"][0]["gpus"]
        return (card["busy_percent"] > 50 if is_busy else card["busy_percent"] == 0) and card

    assert 1024 <= eventually(reading, 10)["memory_used_mib"] < 4096


@pytest.mark.parametrize("how, is_pointed_out", [("work", False), ("hold", True)])
def test_only_a_card_that_is_idle_is_pointed_out(machine, clock, how, is_pointed_out):
    machine.start(None)
    job = take_card(machine, how, "-G1", "--time=10:00:00")
    time.sleep(2)  # the driver's figure is over the last second
    for _ in range(12):
        clock.let_pass(1800)
        machine.show(job)
        time.sleep(0.5)
    assert ("idle_gpus" in machine.show(job)) == is_pointed_out
