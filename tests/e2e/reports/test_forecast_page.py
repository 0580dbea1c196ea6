"""`mete forecast` as demand grows."""

import math

import pytest
from harness import mete, mete_json
from reporting import SCENARIO, Page, assert_shows, assert_table_shows, field_of


@pytest.fixture
def scenario(tmp_path):
    (tmp_path / "future.yaml").write_text(SCENARIO)
    return tmp_path / "future.yaml"


def test_the_page_agrees_with_the_json_and_with_a_scenario_of_that_demand(scenario, tmp_path):
    figures = mete_json("forecast", scenario, "--max-wait=1h", "-o", tmp_path / "out.html")
    page = Page((tmp_path / "out.html").read_text())
    steps, overflow = figures["growth"]["steps"], figures["growth"]["too_small"]
    waits = [max(each["mean_wait_s"]["mean"] for each in step["communities"]) for step in steps]
    assert max(waits[:-1]) <= 3600 < waits[-1]
    assert 1 <= steps[-2]["factor"] <= overflow["factor"] < steps[-1]["factor"]
    assert overflow["years"] == pytest.approx(math.log(overflow["factor"], 1.2))
    assert overflow["month"].startswith(str(2029 + int(overflow["years"])))
    assert "future.yaml · times in UTC The machine becomes too small at" in page.text
    assert f"in {overflow['month']}." in page.text

    growth, communities, _ = page.tables
    assert_table_shows(communities, figures["communities"])
    for cells, step, wait in zip(growth.rows, steps, waits, strict=True):
        assert_shows(cells[1], wait)
        for key, text in zip(growth.keys[3:], cells[3:], strict=True):
            assert_shows(text, field_of(step, key))

    last = steps[-1]
    grown = mete_json("forecast", scenario, *(
        f"--set=communities.{name}.growth={last['factor']}" for name in ("old", "new")))
    assert (grown["use"], grown["communities"]) == (last["use"], last["communities"])
    assert "growth" not in grown


def test_more_work_than_it_can_do_is_too_much_whatever_the_wait(scenario):
    figures = mete_json("forecast", scenario, "--max-wait=99d", "--set=communities.new.load=80%")
    overflow = figures["growth"]["too_small"]
    assert (overflow["factor"], overflow["community"], overflow["bottleneck"]) == (
        pytest.approx(1.25), None, "gpu")
    assert figures["use"]["gpu"]["mean"] == pytest.approx(0.8, abs=0.2)


@pytest.mark.parametrize("options, verdict", [
    (["--max-wait=99d", "--set=communities.new.load=125%"], "It would do for 80% of the demand"),
    (["--max-wait=1s", "--set=communities.old.load=95%"], "too small even for half"),
    (["--max-wait=99d", "--set=communities.old.load=5%", "--set=communities.new.load=5%"],
     "large enough even for 8 times")])
def test_the_other_verdicts(scenario, options, verdict):
    assert verdict in mete("forecast", scenario, *options).stdout


@pytest.mark.parametrize("option", ["--yearly-growth=20", "--yearly-growth=1.2",
                                    "--yearly-growth=0", "--max-wait=12"])
def test_a_doubtful_value_names_its_option(scenario, option):
    assert option.split("=")[0] in mete("forecast", scenario, option, status=2).stderr
