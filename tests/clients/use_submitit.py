"""Runs jobs through submitit, and prints what came of each."""

import os
import time
from pathlib import Path

import submitit


def rank():
    return submitit.JobEnvironment().global_rank


class Resumable(submitit.helpers.Checkpointable):
    def __call__(self):
        if "SLURM_RESTART_COUNT" in os.environ:
            return "resumed"
        Path("started").touch()
        time.sleep(600)


executor = submitit.AutoExecutor(folder="logs")
executor.update_parameters(timeout_min=10, slurm_array_parallelism=2)
print(executor.cluster)
squares = executor.map_array(pow, [1, 2, 3], [2, 2, 2])
failing = executor.submit(divmod, 1, 0)
print([job.result() for job in squares])
print("ZeroDivisionError" in str(failing.exception()))

resumable = executor.submit(Resumable())
while not Path("started").exists():
    time.sleep(0.1)
os.system(f"scancel {resumable.job_id} --signal USR2")
print(resumable.result())

executor.update_parameters(tasks_per_node=2)
print(executor.submit(rank).results())

unwanted = executor.submit(time.sleep, 600)
unwanted.cancel()
while unwanted.watcher.get_state(unwanted.job_id, mode="force") != "CANCELLED":
    time.sleep(0.1)
print(unwanted.state)
