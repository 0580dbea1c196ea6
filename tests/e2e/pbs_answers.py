"""The jobs of which tests/recorded/releases keeps PBS's answers, and what those must mean."""

COMMANDS = ["pbsnodes", "qselect", "qstat"]
POLICY = "partitions: {workq: {rates: {cpu: 1, gpu: 10}}}\n"

# Each job's options and script, and what `mete show` must say of it.
JOBS = {
    "three": ([], "sleep 2; exit 3", {"state": "FAILED", "exit_code": 3}),
    "gpu": (["-l", "select=1:ngpus=1"], "sleep 600", {"node_list": "n3", "billing": 11}),
    "whole": (["-l", "select=1:fast=true,place=excl"], "sleep 600", {"node_list": "n2", "cpus": 4}),
    "held": (["-h", "-l", "select=2:ncpus=2:mem=1gb,place=scatter,walltime=90"], "true",
             {"nodes": 2, "memory_mib": 2048, "time_limit_s": 90, "reason": "JobHeldUser"}),
    "packed": (["-h", "-l", "select=4:ncpus=2"], "true", {"nodes": 2, "cpus": 8}),
    "tasks": (["-h", "-J", "1-2"], "true", {"array_task": 2, "reason": "JobHeldUser"}),
}
