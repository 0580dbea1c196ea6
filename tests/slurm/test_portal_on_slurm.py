"""The portal in a browser, where the jobs are Slurm's."""

import pytest
from browser import BROWSERS, PHONE, Browser
from portal import await_text, free_port, go_to, log_in, open_as


@pytest.mark.parametrize("name", BROWSERS)
def test_two_users_on_slurm(name, cluster, mete, users, tmp_path):
    mete.serve("extends: fair\n", "--http", free_port())
    job = cluster.submit(user=users[0], line="sleep 600")
    mete.await_json("show", job, state="RUNNING")
    [problem] = log_in(mete, users[1]).ask("cancel", jobs=[str(job)])["problems"]
    assert problem["cause"] == "denied"
    assert "scontrol hold" in log_in(mete, users[0]).ask("hold", 409, jobs=[str(job)])

    with Browser(name, tmp_path) as browser:
        open_as(browser, mete, users[1], PHONE)
        await_text(browser, ".lead", "No job was found")
        go_to(browser, f"view=job&id={job}")
        await_text(browser, ".lead", "Running")
        assert browser.texts("#job button, #output") == []

        open_as(browser, mete, users[0], PHONE)
        await_text(browser, "#jobs td", "Running")
        browser.click("#jobs td a")
        await_text(browser, "#job button", "Cancel")
        browser.click("button", "Cancel")
        await_text(browser, "#job button", "Yes")
        browser.click("button", "Yes, cancel it")
        cluster.await_state(job, "CANCELLED")
        await_text(browser, ".lead", "Cancelled")
