"""A card that a job holds and does not use, as told by a stand-in for NVIDIA's library."""

import json
import subprocess
import time

from live import eventually

NVML = """
int nvmlInit_v2(void) { return 0; }
int nvmlDeviceGetHandleByIndex_v2(unsigned index, unsigned long *card) { *card = index; return 0; }
int nvmlDeviceGetHandleByUUID(void) { return 1; }
int nvmlDeviceGetUtilizationRates(unsigned long card, unsigned *rates)
{ rates[0] = card == 1 ? 0 : 50; return 0; }
int nvmlDeviceGetMemoryInfo(unsigned long card, unsigned long long *bytes)
{ bytes[2] = 0; return 0; }
"""


def test_its_owner_is_told_once_after_an_hour(idle_scheduler, clock):
    scheduler, folder = idle_scheduler, idle_scheduler.folder
    subprocess.run(["gcc", "-shared", "-fPIC", "-xc", "-", "-o", "libnvidia-ml.so.1"], input=NVML,
                   text=True, cwd=folder, check=True)
    (folder / "sendmail").write_text(f"#!/bin/sh\ncat >> {folder}/mail\n")
    (folder / "sendmail").chmod(0o755)
    scheduler.env.update(LD_LIBRARY_PATH=str(folder), PATH=f"{folder}:/usr/bin:/bin")
    scheduler.start("nodes: [{names: box, cores: 4, gpus: 3}]", "--notify",
                    f"test $METE_EVENT != idle_gpu || cat >> {folder}/notices")
    half_used = scheduler.submit_gated("-G2", "--mail-user=ada@example.org")
    used = scheduler.submit_gated("-G1")
    began = clock.now()

    def is_pointed_out():
        clock.let_pass(600)
        return "idle_gpus" in scheduler.show(half_used)

    eventually(is_pointed_out)
    assert clock.now() - began >= 3600
    for _ in range(5):
        time.sleep(0.05)
        assert is_pointed_out()
    assert "idle_gpus" not in scheduler.show(used)
    assert "Job 1 has not used GPU 1 since" in scheduler.run("top").stdout
    assert "your job 1 has held GPU 1 for" in scheduler.run("submit", "--json", "--", "true").stderr

    def text_of(name):
        return eventually(lambda: (folder / name).exists() and (folder / name).read_text())

    notice = json.loads(text_of("notices"))
    assert (notice["id"], notice["idle_gpus"]) == (1, "1")
    assert text_of("mail").count("To: ada@example.org\n") == 1
    assert "Your job 1 has held GPU 1 for" in text_of("mail")
