"""The dashboard's totals, and the metrics under promtool."""

import re
import shutil
import socket
import subprocess
import urllib.error
import urllib.request

import pytest
from live import ONE_CORE

MARKUP = "<img src=x onerror=alert(1)></svg>"


def tool(name):
    return shutil.which(name) or pytest.skip(f"{name} is not installed")


def fetch(url, **options):
    opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    return opener.open(urllib.request.Request(url, **options), timeout=60).read().decode()


@pytest.fixture
def site(idle_scheduler):
    """The address of a scheduler with one job running and a deep queue."""
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    idle_scheduler.start(ONE_CORE, "--http", port)
    idle_scheduler.submit_gated("-t", "10", "-J", MARKUP, "--array", "1-300")
    return f"http://127.0.0.1:{port}"


def test_the_dashboard_has_only_totals(site, idle_scheduler):
    page = fetch(site)
    assert len(page) < 100_000 and str(idle_scheduler.work) not in page
    assert "onerror" not in page


def test_metrics_pass_promtool(site):
    text = fetch(site + "/metrics")
    assert sum(map(int, re.findall(r"^mete_jobs{.*} (\d+)$", text, re.M))) == 300
    subprocess.run([tool("promtool"), "check", "metrics"], input=text, text=True, check=True)
    for path, options, code in [("/", {"method": "POST"}, 405), ("/log", {}, 404),
                                ("/", {"headers": {"Host": "other.example"}}, 403)]:
        with pytest.raises(urllib.error.HTTPError, match=str(code)):
            fetch(site + path, **options)


def test_a_port_that_is_taken(idle_scheduler):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        address = f"127.0.0.1:{taken.getsockname()[1]}"
        assert f"cannot listen on {address}" in idle_scheduler.refusal("start", "--http", address)
