"""The offline pages in Chromium and Firefox, on a desktop and on a phone."""

import re

import pytest
from browser import BROWSERS, DESKTOP, PHONE, Browser
from harness import mete, mete_json
from reporting import MARKUP, SCENARIO, Table, assert_table_shows, site_jobs, write_site

ARROW_RIGHT = "\ue014"


@pytest.fixture(scope="module", params=BROWSERS)
def browser(request, tmp_path_factory):
    with Browser(request.param, tmp_path_factory.mktemp("browser")) as opened:
        yield opened


def check_frame(browser, size):
    """What holds for every page."""
    assert browser.evaluate("document.body.className") == "scripted"
    assert browser.evaluate("[$$('img').length, performance.getEntriesByType('resource').length]"
                            ) == [0, 0]
    assert browser.evaluate("document.documentElement.scrollWidth") <= size[0]
    assert browser.evaluate("$('.lead').getBoundingClientRect().bottom") < size[1]
    # The name and the main figure are in sight, and the name stays there.
    assert browser.evaluate("""$$('.scroll').flatMap((box) => {
        if (!box.checkVisibility()) return [];
        const [name, main] = box.querySelector('tbody tr').cells;
        const edges = box.getBoundingClientRect();
        const fits = main.getBoundingClientRect().right <= edges.right + 1;
        box.scrollLeft = 9999;
        const stays = Math.abs(name.getBoundingClientRect().left - edges.left) <= 1;
        box.scrollLeft = 0;
        return fits && stays ? [] : [box.querySelector('table').getAttribute('aria-label')];
    })""") == []
    assert browser.complaints == []


def explored(browser):
    return Table("explore", "", browser.evaluate("$$('#explore th').map((th) => th.dataset.key)"),
                 rows=browser.evaluate("$$('#explore tbody tr').map((row) => "
                                       "[...row.cells].map((cell) => cell.textContent))"))


def check_explorer(browser, site):
    accounts = mete_json("stats", *site)["by"]["account"]
    assert_table_shows(explored(browser), [row for row in accounts if "parent" not in row])
    browser.choose("#explore [name=first]", "2026-02")
    browser.choose("#explore [name=last]", "2026-03")
    period = [*site, "--from=2026-02", "--until=2026-04"]
    accounts = mete_json("stats", *period)["by"]["account"]
    assert_table_shows(explored(browser), [row for row in accounts if "parent" not in row])
    for account in "science", "physics", "optics":
        browser.click("#explore td button", account)
    assert browser.texts(".path") == ["All › science › physics › optics"]
    optics = mete_json("stats", *period, "--account=optics")
    assert_table_shows(explored(browser), optics["by"]["user"])
    total = Table("", "", explored(browser).keys, rows=[browser.texts("#explore tfoot td")])
    assert_table_shows(total, [{**optics, "name": "Total"}])
    browser.click(".path button", "All")
    assert len(explored(browser).rows) == 3


def check_tables(browser, site):
    users = mete_json("stats", *site)["by"]["user"]
    names = "#user tbody td:first-child"
    assert browser.texts(names) == [row["name"] for row in users[:15]]
    browser.click("#user label")
    assert len(browser.texts(names)) == len(users) and MARKUP in browser.texts(names)
    browser.click("#user th[data-key=max_wait_s] button")
    waits = {row["name"]: row["max_wait_s"] // 60 for row in users}
    assert [waits[name] for name in browser.texts(names)] == sorted(waits.values(), reverse=True)
    browser.click("#user th[data-key=name] button")
    assert browser.texts(names)[1:4] == ["u1", "u2", "u3"]
    browser.click("#user label")
    browser.click("#user input[type=search]")
    browser.type("U3")
    assert browser.texts(names) == ["u3", *(f"u3{digit}" for digit in range(10))]


def check_charts(browser):
    points = [text.replace("\n", " · ") for text in browser.evaluate(
        "$$('#partition figure:first-child .hover').map((each) => each.textContent)")]
    browser.click("#partition .hover")
    assert browser.texts("#partition output")[0] == points[0]
    browser.type(ARROW_RIGHT)
    assert browser.texts("#partition output")[0] == points[1]


def test_the_report_can_be_explored(browser, tmp_path):
    site = write_site(tmp_path, site_jobs())
    mete("report", *site, "-o", tmp_path / "report.html")
    for size in DESKTOP, PHONE:
        browser.open((tmp_path / "report.html").as_uri(), size)
        check_frame(browser, size)
        check_explorer(browser, site)
        check_tables(browser, site)
        check_charts(browser)
        assert browser.complaints == []

    markup = (tmp_path / "report.html").read_text()
    (tmp_path / "plain.html").write_text(re.sub("script-src [^\"]*", "script-src 'none'", markup))
    browser.open((tmp_path / "plain.html").as_uri(), PHONE)
    assert browser.texts("#explore") == [] and len(browser.texts("#user tbody tr")) == 15
    browser.click("#user label")
    assert len(browser.texts("#user tbody tr")) == 40
    browser.complaints.clear()


def test_the_other_pages_fit_and_an_invoice_prints_a_sheet_for_each_account(browser, tmp_path):
    jobs, *policy = write_site(tmp_path, site_jobs(200, users=6))
    mete("invoice", "--month=2026-02", jobs, *policy, "-o", tmp_path / "invoice.html")
    mete("compare", "--policy=fcfs", "--policy=easy", "--cpus=32", "--raw", jobs,
         "-o", tmp_path / "comparison.html")
    (tmp_path / "future.yaml").write_text(SCENARIO.replace("old:", f'"{MARKUP}":'))
    mete("forecast", tmp_path / "future.yaml", "-o", tmp_path / "forecast.html")
    for name in "comparison", "forecast", "invoice":
        for size in DESKTOP, PHONE:
            browser.open((tmp_path / f"{name}.html").as_uri(), size)
            check_frame(browser, size)
            assert MARKUP in browser.evaluate("document.body.textContent")
    assert browser.sheets() == 1 + 6
