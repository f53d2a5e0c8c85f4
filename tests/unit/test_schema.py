import json
import re

import pytest
import yaml
from jsonschema import Draft7Validator

from support import ROOT
from support.campaigns import EXAMPLE, SPELLINGS
from vcpe.errors import InputError
from vcpe.resources import shipped_campaigns
from vcpe.spec.document import Node
from vcpe.spec.loader import load_campaign
from vcpe.spec.schema import schema_text

SCHEMA = json.loads(schema_text())
SEARCH = EXAMPLE.replace("rate: 10 Mbps", "search: {max: 1 Gbps, loads: 50 %}\nupstream: {dscp: 46, flows: 8}")


def errors(text):
    return list(Draft7Validator(SCHEMA).iter_errors(yaml.safe_load(text)))


def key_sets(schema):
    if isinstance(schema, dict) and "properties" in schema:
        yield frozenset(schema["properties"])
    for part in schema.values() if isinstance(schema, dict) else schema if isinstance(schema, list) else ():
        yield from key_sets(part)


def test_it_is_a_schema_that_takes_every_shipped_and_documented_campaign():
    Draft7Validator.check_schema(SCHEMA)
    pages = [(ROOT / f"docs/{page}.md").read_text() for page in ("campaigns", "wan")]
    documented = [re.findall(r"(?s)```yaml\n(.*?)```", page)[0] for page in pages]
    assert {"quick", "ip-vs-mpls"} <= set(shipped_campaigns())
    for text in [*(path.read_text() for path in shipped_campaigns().values()), *documented, SEARCH]:
        assert errors(text) == []


@pytest.mark.parametrize(("old", "new"), [pair for pair in SPELLINGS if pair[0] != "rate:"])
def test_it_takes_each_spelling_of_a_value(old, new):
    assert errors(EXAMPLE.replace(old, new)) == []


@pytest.mark.parametrize(
    ("old", "new"),
    [
        *(("10 Mbps", rate) for rate in ("100", "100 MB/s", "fast")),
        ("5 min", "5"),
        ("warmup", "warmpu"),
        ("pinning", "pining"),
        ("- tuned", "- tunde"),
        ("1500", "9000"),
        ("duration: 5 min", ""),
    ],
)
def test_it_refuses_what_the_loader_does(tmp_path, old, new):
    text = EXAMPLE.replace(old, new)
    assert errors(text)
    (tmp_path / "c.yml").write_text(text)
    with pytest.raises(InputError, match=r"c\.yml:\d+: "):
        load_campaign(tmp_path / "c.yml")


def test_its_keys_are_the_loaders(tmp_path, monkeypatch):
    asked, mapping = set(), Node.mapping

    def spy(node, known, required=()):
        asked.add(frozenset(known))
        return mapping(node, known, required)

    monkeypatch.setattr(Node, "mapping", spy)
    (tmp_path / "search.yml").write_text(SEARCH)
    for path in [*shipped_campaigns().values(), tmp_path / "search.yml"]:
        load_campaign(path)
    # A flow is read a second time, with only its protocol's keys.
    of_one_protocol = {keys for keys in asked if "protocol" in keys and not {"mss", "payload"} <= keys}
    assert asked - of_one_protocol == set(key_sets(SCHEMA))
