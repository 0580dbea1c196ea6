"""Computes on a block that one of Parsl's providers submits, and prints the results.

Usage: use_parsl.py PROVIDER
"""

import sys
import time

import parsl
from parsl import providers
from parsl.executors import HighThroughputExecutor
from parsl.launchers import SimpleLauncher, SrunLauncher


@parsl.python_app
def divide(a, b):
    return a // b


@parsl.python_app
def own_job():
    import os

    return os.environ.get("PBS_JOBID") or os.environ["SLURM_JOB_ID"]


launcher = SrunLauncher() if sys.argv[1] == "SlurmProvider" else SimpleLauncher()
options = {"exclusive": False} if sys.argv[1] == "SlurmProvider" else {}
provider = getattr(providers, sys.argv[1])(launcher=launcher, walltime="00:10:00", **options)
executor = HighThroughputExecutor(provider=provider, address="127.0.0.1", max_workers_per_node=1)
with parsl.load(parsl.Config(executors=[executor], strategy="none", strategy_period=0.5)):
    print([divide(n ** 3, n).result() for n in (1, 2, 3)])
    print(type(divide(1, 0).exception()).__name__)
    jobs = [own_job().result()]
    print(*jobs)
    jobs.append(provider.submit("exit 3", 1))
    while not (statuses := provider.status(jobs))[1].terminal:
        time.sleep(0.2)
    print(*(status.state.name for status in statuses))
