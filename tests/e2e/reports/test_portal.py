"""The portal and the dashboard in Chromium and Firefox, on a desktop and on a phone."""

import pytest
from browser import BROWSERS, DESKTOP, PHONE, Browser
from live import eventually
from portal import await_text, free_port, go_to, open_as
from reporting import MARKUP

POLICY = """
timezone: Asia/Tokyo
nodes: [{names: box, cores: 1, memory: 8G}, {names: 'spare[1-30]', cores: 1, memory: 8G}]
partitions: {main: {payment: prepaid, rates: {cpu: 3600}}}
accounts:
  lab: {users: [%s], opening_balance: 73519.25}
  other: {users: [%s], opening_balance: 9000}
reservations: {repairs: {start: 2090-01-02T08:00, end: 2090-01-02T17:00}}
"""


@pytest.fixture(scope="module", params=BROWSERS)
def browser(request, tmp_path_factory):
    with Browser(request.param, tmp_path_factory.mktemp("browser")) as opened:
        yield opened


@pytest.fixture
def site(idle_scheduler, users):
    """Ada's job 1 has ended, 2 runs, 3 waits, and the tasks of 4 are held."""
    idle_scheduler.port = free_port()
    site = idle_scheduler.start(POLICY % tuple(users[:2]), "--http", idle_scheduler.port)
    site.run("drain", "spare[1-30]", "--reason", MARKUP)
    site.submit("-W", "-t5", "--wrap", f"echo '{MARKUP}'; sleep 1", user=users[0])
    site.submit_gated("-t10", "-J", MARKUP, user=users[0])
    site.submit("-t5", "-Jneedle", "--wrap", "true", user=users[0])
    site.submit("-H", "-t5", "-a1-60", "--wrap", "true", user=users[0])
    yield site
    site.run("cancel", 4)


def check_fits(browser, size):
    assert browser.evaluate("[$$('img').length, document.documentElement.scrollWidth <= innerWidth]"
                            ) == [0, True], size


def be_a_researcher(browser, site, size):
    await_text(browser, ".pager", "Rows 1 to 50")
    check_fits(browser, size)
    browser.click(".pager button", "Next")
    await_text(browser, ".pager", "Rows 51 to 63")
    browser.click("input[type=search]")
    browser.type("needle")
    eventually(lambda: browser.texts("#jobs td a") == ["3 needle"])
    assert browser.evaluate("[document.activeElement.name, document.activeElement.value]") == [
        "search", "needle"]
    browser.click("#jobs td a")
    await_text(browser, "#why", "expect it between")
    why = site.json("why", 3)["explanation"].splitlines()
    assert browser.texts("#why li")[0] == why[0] and "GMT+9" in browser.texts("#why")[0]
    for button, is_held in (("Hold", True), ("Release", False)):
        browser.click("button", button)
        await_text(browser, "#job button", "Release" if is_held else "Hold")
        assert site.show(3)["held"] == is_held
    check_fits(browser, size)

    go_to(browser, "view=job&id=1")
    await_text(browser, "#output pre", MARKUP)
    charge = site.show(1)["charge"]
    assert browser.texts("[data-key=Charge]")[0].startswith(f"{charge:g} unit")
    assert browser.texts("#efficiency [data-key=Memory] td")[2] == "8 GiB"
    check_fits(browser, size)


def be_a_pi(browser, site, user, size):
    browser.click("nav a", "Accounts")
    eventually(lambda: browser.texts("#accounts td a") == ["lab"])
    browser.click("#accounts td a")
    balance = site.json("bank", "balance", "lab")["balance"]
    await_text(browser, ".lead", f"lab has {balance:,} units. At its recent rate they run out on 2")
    assert browser.texts("#spending td")[:3] == [user, f"{73519.25 - balance:g}", "100%"]
    check_fits(browser, size)


def be_an_outsider(browser):
    await_text(browser, ".lead", "No job was found")
    go_to(browser, "view=job&id=1")
    await_text(browser, ".lead", "Completed")
    assert browser.texts("#output, [data-key=Directory]") == []
    go_to(browser, "view=job&id=3")
    await_text(browser, ".lead", "Waiting")
    assert browser.texts("#job button") == []
    go_to(browser, "view=account&name=lab")
    await_text(browser, "#problem", "Permission denied")


def be_an_operator(browser, size):
    browser.click("nav a", "Operations")
    await_text(browser, ".lead", "Drained: 30 of 31 nodes")
    assert browser.texts("#drained td")[:2] == ["spare1", MARKUP]
    assert browser.texts("#reservations td")[:2] == ["repairs", "2090-01-02 08:00 GMT+9"]
    plan = browser.texts("#plan td")
    assert plan[0] == "3 needle" and plan[1].startswith("booked for")
    assert plan[3] == "chosen at its start"
    check_fits(browser, size)


def test_each_user_sees_and_does_what_is_theirs(browser, site, users):
    for size in (DESKTOP, PHONE):
        open_as(browser, site, users[0], size)
        be_a_researcher(browser, site, size)
        be_a_pi(browser, site, users[0], size)
        open_as(browser, site, users[1], size)
        be_an_outsider(browser)
        open_as(browser, site, "root", size)
        be_an_operator(browser, size)

    # A row that goes from the list moves neither the page nor the focus.
    open_as(browser, site, users[0], PHONE)
    await_text(browser, "#jobs", "4_40")
    browser.evaluate("[$('[data-key=\"4_20\"] a').focus(), $('.scroll').scrollLeft = 60]")
    where = "[scrollY, $('.scroll').scrollLeft, document.activeElement.textContent]"
    before = browser.evaluate(where)
    site.run("cancel", "4_40")
    eventually(lambda: "4_40" not in browser.texts("#jobs")[0])
    assert browser.evaluate(where) == before and before[0] > 0

    go_to(browser, "view=job&id=3")
    await_text(browser, "#job button", "Cancel")
    browser.click("button", "Cancel")
    await_text(browser, "#job button", "Yes")
    assert site.show(3)["state"] == "PENDING"
    browser.click("button", "Yes, cancel it")
    await_text(browser, ".lead", "Cancelled")
    browser.click("button", "Log out")
    await_text(browser, "#problem", "mete login")
    browser.open("about:blank")
    assert [line for line in browser.complaints if "Failed to load resource" not in line] == []
    browser.complaints.clear()


def test_the_dashboard_has_every_node_and_keeps_its_place(browser, site, users):
    browser.open(f"http://127.0.0.1:{site.port}/", PHONE)
    assert browser.texts(".lead") == ["1 of 31 CPUs are in use, and 61 jobs wait."]
    assert browser.texts("#queue td.text")[::2] == ["Running", "Too little is free", "Held"]
    assert users[0] not in browser.texts("body")[0] and "Asia/Tokyo" in browser.texts("header")[0]
    browser.click("#nodes .table > label")
    assert len(browser.texts("#nodes .table tbody tr")) == 31
    check_fits(browser, PHONE)
    where = "[scrollY, document.activeElement.id, $('#nodes .unfold').checked]"
    before = browser.evaluate(where)
    site.run("cancel", "4_1")
    await_text(browser, ".lead", "60 jobs wait")
    assert browser.evaluate(where) == before and before[0] > 0
    browser.open("about:blank")
    assert browser.complaints == []
