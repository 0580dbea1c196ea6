"""Small jobs on one card: --gres=shard:N."""

import pytest
from jobs import written
from slurm import Slurm

POLICY = """nodes: [{names: box, cores: 16, memory: 16G, gpus: %s}]
partitions: {main: {rates: {cpu: 0, gpu: 80}}}
local: {grace: 1s}
"""


def card_of(scheduler, gres):
    """Starts a job that stays, and returns it with the machine's numbers of its GPUs."""
    line = 'echo "$SLURM_JOB_GPUS" > card$SLURM_JOB_ID; sleep 300'
    job = scheduler.submit(f"--gres={gres}", "--wrap", line)
    return job, written(scheduler, f"card{job}")


def end(scheduler, *jobs):
    scheduler.run("cancel", *jobs)
    scheduler.wait(*jobs)


def test_shards_fill_a_card_which_no_whole_job_then_gets(idle_scheduler):
    scheduler = idle_scheduler.start(POLICY % 3)
    whole, _ = card_of(scheduler, "gpu:1")
    jobs, cards = zip(*(card_of(scheduler, f"shard:{count}") for count in (5, 5, 3)))
    assert cards == ("1", "2", "1")
    end(scheduler, whole, jobs[0])
    scheduler.kill()
    scheduler.restart()

    # One card is whole, though the free shards would come to two.
    pair = scheduler.submit("-G2", "--wrap", "echo $SLURM_JOB_GPUS > pair")
    assert scheduler.show(pair)["reason"] == "Resources"
    node = scheduler.json("nodes")[0]
    assert node["gpus_used"] == 2
    assert node["resources"][-1] == {"name": "shard", "count": 16, "used": 8, "is_size": False}
    end(scheduler, pair)
    assert [card_of(scheduler, gres)[1] for gres in ("shard:3", "shard:4", "gpu:1")] == list("210")
    waiting = scheduler.submit("--gres=shard:2", "--wrap", "true")
    assert "2 of a GPU's 8 shards, and the most idle on one is 1" in scheduler.run(
        "why", waiting).stdout.replace("\n", " ")
    end(scheduler, jobs[2])
    assert scheduler.wait(waiting) == 0


def test_shards_are_billed_and_limited_as_their_fraction(idle_scheduler):
    scheduler = idle_scheduler.start(POLICY % 2 + "limits: [{per: user, gpus: 1}]\n")
    quote = scheduler.json("quote", "--gres=shard:3")
    assert (quote["billing"], quote["shards"], quote["rates"]["gpu"]) == (30, 3, 80)
    first, _ = card_of(scheduler, "shard:6")
    assert scheduler.show(first)["billing"] == 60
    scheduler.stop()
    scheduler.restart()
    card_of(scheduler, "shard:2")
    assert scheduler.show(scheduler.submit("--gres=shard", "--wrap", "true"))["reason"] == "Limit"


def test_a_job_and_its_steps_see_the_card_of_the_type_that_it_named(idle_scheduler):
    slurm = Slurm(idle_scheduler.start(POLICY % "{a100: 1, t4: 1}"))
    shown = "sh -c 'echo $SLURM_JOB_GPUS $SLURM_SHARDS_ON_NODE $METE_GRES'"
    assert slurm(f"srun --gres=shard:t4:2 srun --gres=shard:1 {shown}") == "1 2 shard:t4:2\n"
    assert "gres/shard" in slurm("sacct -X -nP -o AllocTRES")


@pytest.mark.parametrize("options, said", [
    (["--gres=shard:9"], "a GPU has 8 shards"),
    (["--gres=shard:1,gpu:1"], "whole GPUs or the shards of one"),
    (["--gres=shard:1", "-G1"], "whole GPUs or the shards of one"),
    (["--gres=shard:h100:1"], "no node has the resource `gpu:h100`")])
def test_what_no_card_can_give_is_refused(idle_scheduler, options, said):
    assert said in idle_scheduler.start(POLICY % 2).refusal("submit", *options, "--wrap", "true")
