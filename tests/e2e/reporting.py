"""A made-up site and its history, and the figures that a page shows."""

import random
import re
from dataclasses import dataclass, field
from html.parser import HTMLParser

import pytest

JANUARY_S = 1767225600
DAY_S = 86400
MARKUP = "</script><img src=x onerror=alert(1)></svg>"
LONG_NAMES = [f"institute-for-the-study-of-very-long-account-names-{end}" for end in "ab"]
PARENTS = {"science": None, "physics": "science", "optics": "physics", "chem": "science",
           **dict.fromkeys(LONG_NAMES)}
SITE = """timezone: UTC
nodes:
- {names: "c[1-8]", cores: 32, memory: 128G}
- {names: "g[1-2]", cores: 32, memory: 256G, gpus: 4, gpu_type: a100}
partitions:
  cpu: {nodes: "c[1-8]", rates: {cpu: 1, memory: 0.125}}
  gpu: {nodes: "g[1-2]", rates: {cpu: 1, gpu: 10}}
qos: {long: {}}
billing: {price: {currency: EUR, amount: 0.014}}
accounts:
""" + "".join(f'  {name}: {{users: "*"{f", parent: {parent}" if parent else ""}}}\n'
              for name, parent in PARENTS.items())
SCENARIO = """
days: 14
seeds: 2
policy:
  timezone: UTC
  nodes:
  - {names: "c[1-24]", cores: 8, memory: 32G}
  - {names: "g[1-8]", cores: 8, memory: 64G, gpus: 4}
  partitions: {batch: {nodes: "c[1-24]", max_time: 4h}, gpu: {nodes: "g[1-8]", max_time: 4h}}
communities:
  old: {model: classical, load: 30%, users: 5}
  new: {model: ai, load: 30%, users: 5, partition: gpu}
"""


def lineage(account):
    return [account, *lineage(PARENTS[account])] if account else []


def site_jobs(count=600, seed=1, users=40):
    """Over some four months, with runs that cross from one to the next."""
    dice = random.Random(seed)
    jobs = []
    for number in range(count):
        user = dice.randrange(users)
        gpus, cpus = dice.choice([0, 0, 0, 1, 2]), dice.choice([1, 4, 16])
        submit = JANUARY_S + number * 115 * DAY_S // count
        runtime = dice.randrange(1, dice.choice([3600, 4 * DAY_S]))
        jobs.append({
            "id": number + 1, "name": f"run{number}", "user": f"u{user}" if user else MARKUP,
            "account": list(PARENTS)[(user + dice.randrange(2)) % len(PARENTS)],
            "partition": "gpu" if gpus else "cpu", "qos": dice.choice(["normal", "long"]),
            "tag": dice.choice(["vasp", "wrf"]), "submit": submit,
            "start": submit + (dice.randrange(9000) if number else 0), "runtime": runtime,
            "time_limit": 4 * DAY_S, "cpus": cpus, "gpus": gpus, "memory": 4096 * cpus,
            "node_list": f"g{dice.randint(1, 2)}" if gpus else f"c{dice.randint(1, 8)}",
            "cpu_time_s": int(runtime * cpus * dice.random() * (user % 4 + 1) / 4),
            "peak_memory_mib": dice.randrange(1, 2048 * cpus),
            "gpu_util": round(dice.random(), 2) if gpus else "", "energy_j": 200 * runtime})
    return jobs


def as_csv(jobs):
    rows = [list(jobs[0]), *(job.values() for job in jobs)]
    return "".join(",".join(map(str, row)) + "\n" for row in rows)


def write_site(folder, jobs):
    """The arguments that name the history and its policy."""
    (folder / "jobs.csv").write_text(as_csv(jobs))
    (folder / "site.yaml").write_text(SITE)
    return [folder / "jobs.csv", "--policy", folder / "site.yaml"]


def field_of(row, key):
    for part in key.split("."):
        row = row.get(part)
    return row


def assert_shows(text, value):
    """The text is the value, rounded to no less than its last digit."""
    if value is None or isinstance(value, str):
        assert text == value if value else text in ("-", "", "(none)")
    elif re.fullmatch(r"([\d.]+[dhms])+", text):
        lengths = {"d": DAY_S, "h": 3600, "m": 60, "s": 1}
        parts = re.findall(r"([\d.]+)(.)", text)
        shown = sum(float(count) * lengths[unit] for count, unit in parts)
        assert -0.51 <= value - shown <= {"d": 3600, "h": 60}.get(parts[0][1], 0.51), (text, value)
    elif text == "<0.1%":
        assert 0 < value < 0.0005
    else:
        digits, unit = re.fullmatch(r"\+?(-?[\d,.]+)([%MGT]?)", text).groups()
        scale = {"%": 0.01, "G": 1024, "T": 1024 ** 2}.get(unit, 1)
        number = float(digits.replace(",", ""))
        error = 0.05 if unit or 10 <= number < 100 else 0.5 if number >= 100 else 0.005
        assert number == pytest.approx(value / scale, abs=error * 1.0001), (text, value)


@dataclass
class Table:
    section: str
    caption: str
    keys: list = field(default_factory=list)
    headings: list = field(default_factory=list)
    rows: list = field(default_factory=list)


class Page(HTMLParser):
    """As a reader without scripts has it: `tables`, `tiles`, the `points` of each chart by its
    title, and all its `text`."""

    def __init__(self, markup):
        super().__init__()
        self.tables, self.tiles, self.points, self.text = [], {}, {}, ""
        self.tag, self.section, self.chart, self.tile = None, None, None, None
        self.feed(markup)

    def handle_starttag(self, tag, attributes):
        self.tag, given = tag, dict(attributes)
        if tag == "section":
            self.section = given["id"]
        elif tag == "table":
            self.tables.append(Table(self.section, given["aria-label"]))
        elif tag == "th":
            self.tables[-1].keys.append(given["data-key"])
        elif tag == "tr" and self.tables[-1].keys:
            self.tables[-1].rows.append([])
        elif tag == "td":
            self.tables[-1].rows[-1].append("")
        elif tag == "svg" and "aria-label" in given:
            self.chart = self.points[self.section, given["aria-label"]] = []
        elif given.get("class") == "tile":
            self.tile = ""

    def handle_endtag(self, tag):
        self.tag = None

    def handle_data(self, data):
        if self.tag not in ("script", "style"):
            self.text += data + " "
        if self.tag == "td":
            self.tables[-1].rows[-1][-1] += data
        elif self.tag == "th":
            self.tables[-1].headings.append(data)
        elif self.tag == "title" and self.chart is not None:
            self.chart.append(data.split("\n"))
        elif self.tile == "":
            self.tile = data
        elif self.tile:
            self.tiles[data], self.tile = self.tile, None


def assert_table_shows(table, rows, names=("name",)):
    """It has just these rows, known by these keys, with these figures."""
    by_names = {tuple(row[name] or "(none)" for name in names): row for row in rows}
    assert len(table.rows) == len(rows) > 0
    for cells in table.rows:
        shown = dict(zip(table.keys, cells, strict=True))
        row = by_names[tuple(shown[name] for name in names)]
        for key, text in shown.items():
            assert_shows(text, field_of(row, key))
