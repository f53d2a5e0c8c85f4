"""The manual against the code."""

import re
import shlex

import pytest
import typer
import yaml

import reference
from support import ROOT
from support.campaigns import key_sets
from vcpe.cli.main import app
from vcpe.spec import variables
from vcpe.spec.host_vars import HostVars
from vcpe.spec.loader import THROUGH_CHAINS, THROUGH_WAN

PAGES = {str(path.relative_to(ROOT)): path.read_text("utf-8") for path in (ROOT / "README.md", *reference.pages())}


@pytest.mark.parametrize("name", PAGES)
def test_no_generated_table_is_stale(name):
    assert PAGES[name] == reference.refreshed(PAGES[name]), "run `make docs`"


def test_a_table_that_was_edited_is_stale():
    edited = PAGES["docs/campaigns.md"].replace("| `warmup` | a time | 1 s |", "| `warmup` | a time | 2 s |")
    assert edited != reference.refreshed(edited) == PAGES["docs/campaigns.md"]


def test_every_key_of_a_campaign_and_every_variable_has_a_row():
    rows = set(re.findall(r"(?m)^\| `(\w+)` \|", "".join(PAGES.values())))
    assert set(variables.NAMES).union(*key_sets([THROUGH_CHAINS.schema, THROUGH_WAN.schema])) - rows == set()


def test_the_variables_are_those_that_the_code_reads_and_have_its_defaults():
    fields = list(HostVars.model_fields)
    of_hosts = {f"lab_{it}": HostVars.model_fields[it].default for it in fields[fields.index("local") :]}
    assert {*variables.OF_HOST, *variables.OF_CLOUD} == {*of_hosts, "lab_address", "lab_public_address"}
    defaults = dict(of_hosts)
    for path in ROOT.glob("roles/*/defaults/main.yml"):
        defaults |= yaml.safe_load(path.read_bytes())
    for name, description in (variables.OF_RUN | variables.OF_HOST | variables.OF_CLOUD).items():
        if isinstance(default := defaults.get(name), bool | str) and default != "" and "{{" not in str(default):
            assert description.endswith(f"Default: `{str(default).lower()}`."), name


def anchors(page):
    headings = re.findall(r"(?m)^#+ (.*)", re.sub(r"(?s)```.*?```", "", page))
    return {re.sub(r"[^\w\- ]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("name", PAGES)
def test_each_link_leads_somewhere(name):
    for link, path, anchor in re.findall(r"]\(((?!https:)([^)#]*)#?([^)]*))\)", PAGES[name]):
        target = (ROOT / name).parent / path if path else ROOT / name
        assert target.exists(), link
        assert not anchor or anchor in anchors(target.read_text("utf-8")), link


def test_its_index_lists_every_page():
    listed = re.findall(r"]\((.*?)\)", PAGES["docs/README.md"])
    assert sorted([*listed, "README.md"]) == sorted(path.name for path in ROOT.glob("docs/*.md"))


def test_each_command_that_it_shows_has_the_options_that_it_is_given():
    commands = typer.main.get_command(app).commands
    shown = re.findall(r"(?m)(?:`|^|\| )vcpe ([a-z-]+ [^`#\n]*)", "".join(PAGES.values()))
    shown = [shlex.split(re.sub(r"[][]", "", line)) for line in shown if line.split()[0] in commands]
    assert len(shown) > 50
    for name, *arguments in shown:
        known = {spelling for it in commands[name].params for spelling in it.opts}
        assert {it for it in arguments if re.match(r"--?\w", it)} <= known, (name, arguments)
