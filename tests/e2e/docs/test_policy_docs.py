"""docs/policy.md against the loader: its examples load, and it covers every key."""

import re

import pytest
from harness import ROOT, mete
from replaying import write

REFERENCE = (ROOT / "docs/policy.md").read_text()
EXAMPLES = re.findall(r"```yaml\n(.*?)```", REFERENCE, flags=re.S)


@pytest.mark.parametrize("example", EXAMPLES, ids=lambda text: text.split(":")[0])
def test_an_example_loads(tmp_path, example):
    mete("check", write(tmp_path, "example.yaml", example))


def keys_under(path):
    """The keys that the loader lists when it is given a wrong one at this path or below it."""
    message = mete("check", "fair", f"--set={path}wrong=1", status=None).stderr
    listed = re.search(r"Keys here: (.*)", message)
    if listed:
        paths = {path + key for key in listed[1].split(", ")}
        return paths.union(*(keys_under(each + ".") for each in paths))
    holds_entries = "expected a map" in message or "no item `wrong`" in message
    return keys_under(path + "0.") if holds_entries and not path.endswith("0.") else set()


def test_every_key_is_described():
    paths = keys_under("")
    assert {"limits.0.cpus.keep_idle", "billing.products.0.valid_for"} <= paths
    prose = re.sub(r"```.*?```", "", REFERENCE, flags=re.S)
    assert [path for path in sorted(paths) if f"`{path.split('.')[-1]}`" not in prose] == []
