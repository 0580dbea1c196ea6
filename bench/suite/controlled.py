"""The Slurm testbed, with mete in control of it."""

import contextlib
import json
import os
import re
import subprocess
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from suite.bench import ROOT

METE = Path(os.environ.get("METE_BIN", ROOT / "build/bin/mete")).resolve()
TESTBED = ROOT / "tests/slurm/slurm-testbed"


@dataclass(frozen=True)
class Cluster:
    folder: Path

    def run(self, *command: object) -> str:
        settings = {
            "SLURM_CONF": f"{self.folder}/bed/etc/slurm.conf",
            "METE_STATE": f"{self.folder}/state",
        }
        return subprocess.run([str(word) for word in command], env={**os.environ, **settings},
                              cwd=self.folder, check=True, stdout=subprocess.PIPE, text=True).stdout

    def mete(self, *arguments: object) -> Any:
        return json.loads(self.run(METE, *arguments, "--json"))

    def submit(self, *options: object) -> int:
        return int(self.run("sbatch", "--parsable", "--output=/dev/null", *options))

    @contextlib.contextmanager
    def controlled(self, policy: str) -> Iterator[int]:
        """Gives the scheduler's process."""
        said = self.run(METE, "start", "--backend=slurm", "--mode=control", "--policy", policy)
        try:
            yield int(re.findall(r"process (\d+)", said)[0])
        finally:
            self.run(METE, "stop")


@contextlib.contextmanager
def gated_cluster(settings: str = "") -> Iterator[Cluster]:
    """Four nodes of 8 CPUs, with these further lines in slurm.conf. Needs root."""
    with tempfile.TemporaryDirectory(prefix="mete-bench-", dir="/tmp") as name:
        cluster = Cluster(Path(name))
        cluster.folder.chmod(0o755)
        cluster.run(METE, "slurm-setup", "--write", name)
        with (cluster.folder / "slurm.conf.add").open("a") as conf:
            conf.write(settings)
        cluster.run(TESTBED, "up", "bed", "--conf", "slurm.conf.add")
        try:
            yield cluster
        finally:
            cluster.run(TESTBED, "down", "bed")


@contextlib.contextmanager
def controlled_cluster(policy: str) -> Iterator[Cluster]:
    """The policy is left in `policy.yaml`."""
    with gated_cluster() as cluster:
        (cluster.folder / "policy.yaml").write_text(policy)
        with cluster.controlled("policy.yaml"):
            yield cluster
