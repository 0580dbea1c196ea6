"""Computes on workers that dask-jobqueue submits, and prints the results.

Usage: use_dask.py slurm|pbs METE
"""

import os
import sys

from dask.distributed import Client
from dask_jobqueue import PBSCluster, SLURMCluster

family, mete = sys.argv[1:]
Cluster, id_variable = {
    "slurm": (SLURMCluster, "SLURM_JOB_ID"),
    "pbs": (PBSCluster, "PBS_JOBID"),
}[family]
settings = {
    "cores": 1,
    "memory": "1GB",
    "nanny": False,
    "log_directory": "logs",
    "scheduler_options": {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0"},
    "worker_extra_args": ["--host", "127.0.0.1", "--dashboard-address", "127.0.0.1:0"],
}
with Cluster(**settings) as cluster, Client(cluster) as client:
    cluster.scale(jobs=2)
    client.wait_for_workers(2)
    print(sum(client.gather(client.map(pow, range(10), [2] * 10))))
    print(type(client.submit(divmod, 1, 0).exception()).__name__)
    jobs = client.run(os.getenv, id_variable)
    print(sorted(jobs.values()))
    # One worker's job fails, and the other does the work until it is cancelled.
    client.run(os.system, "(sleep 1; kill -9 $PPID) &", workers=[min(jobs)])
    os.system(f"until {mete} sacct -n -s FAILED | grep -q .; do sleep 0.2; done")
    print(client.submit(abs, -7).result())
