"""Real MPI programs, and a launch by rendezvous, under srun."""

import shutil
import subprocess
from pathlib import Path

import pytest

# As torchrun does: rank 0 listens where the others look for it.
RENDEZVOUS = """import os, pathlib, socket, time
rank, size = int(os.environ["SLURM_PROCID"]), int(os.environ["SLURM_NTASKS"])
host, port = os.environ["SLURM_LAUNCH_NODE_IPADDR"], pathlib.Path("port")
if rank == 0:
    server = socket.create_server((host, 0))
    pathlib.Path("draft").write_text(str(server.getsockname()[1]))
    os.rename("draft", port)
    print(sorted(server.accept()[0].recv(9) for _ in range(size - 1)))
else:
    while not port.exists():
        time.sleep(0.02)
    socket.create_connection((host, int(port.read_text()))).send(b"%d" % rank)
"""


@pytest.fixture(scope="module", params=["mpich", "openmpi"])
def ranks(request, tmp_path_factory):
    if not shutil.which(f"mpicc.{request.param}"):
        pytest.skip(f"{request.param} is not installed")
    program = tmp_path_factory.mktemp("mpi") / request.param
    subprocess.run([f"mpicc.{request.param}", Path(__file__).with_name("ranks.c"), "-o", program],
                   check=True)
    return program


def results(text):
    return sorted(line for line in text.splitlines() if line[:1].isdigit())


@pytest.mark.parametrize("options, expected", [
    ("-n3", ["0/3/3", "1/3/3", "2/3/3"]), ("-n2 --mpi=pmix", ["0/2/1", "1/2/1"]),
    ("-n2 --mpi=pmi2", ["0/2/1", "1/2/1"]), ("-n1", ["0/1/0"])])
def test_the_tasks_are_one_program(slurm, ranks, options, expected):
    assert results(slurm.run(f"srun {options} {ranks}").stdout) == expected


@pytest.mark.parametrize("ending", ["abort", "exit"])
def test_a_rank_that_fails_ends_the_others(slurm, ranks, ending):
    assert results(slurm.run(f"srun -n2 {ranks} {ending}", status=7).stdout) == []


def test_its_own_launcher_still_works_inside_a_step(slurm, ranks):
    allow = {"OMPI_ALLOW_RUN_AS_ROOT": "1", "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1",
             "OMPI_MCA_rmaps_base_oversubscribe": "1", "HYDRA_BOOTSTRAP": "fork",
             "OMPI_MCA_ras": "^slurm", "HYDRA_RMK": "user"}
    done = slurm.run(f"srun -n1 -c2 mpirun.{ranks.name} -n 2 {ranks}", env=allow)
    assert results(done.stdout) == ["0/2/1", "1/2/1"]


def test_tasks_meet_at_the_launch_address(slurm):
    (slurm.work / "meet.py").write_text(RENDEZVOUS)
    assert slurm("srun -n3 python3 meet.py") == "[b'1', b'2']\n"
