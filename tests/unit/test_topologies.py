import re

import pytest

from support.samples import campaign_file, stored_run
from vcpe.analysis.environment import describe_environment, differences
from vcpe.analysis.summary import summarise
from vcpe.errors import InputError
from vcpe.report.build import write_files
from vcpe.spec.loader import load_campaign
from vcpe.spec.topology import inventory_topology, parse_topology
from vcpe.wan.reporting import report_of


def own(name="Branch", functions=("router", "router")):
    return {"name": name, "functions": list(functions)}


REFUSED = [
    (own(functions=["ruoter"]), 'functions cannot be "ruoter". Did you mean "router"?'),
    (own(functions=[]), "functions is empty. List at least one."),
    (own(functions=["router"] * 17), "functions lists 17; a chain has 16 at most."),
    (own(functions=[{"router": {"rules": 1}}]), "router is not a key of functions."),
    ({"name": "branch", "functions": "router, router"}, "Put a list in brackets: [router, router]."),
    ({"name": "branch"}, 'has no "functions". Add it.'),
    ({"functions": "router"}, 'has no "name". Add it.'),
    ({"name": "branch", "function": "router"}, 'Did you mean "functions"?'),
    (own("Single"), 'name "Single" is a short form of another topology.'),
    (own("chain_3"), 'name "chain_3" is a short form of another topology.'),
    (own("chain-99"), 'name "chain-99" is a short form of another topology.'),
    (own("WAN"), 'name "WAN" is a short form of another topology.'),
    (own("a, b"), 'name cannot be "a, b". Use up to 32 letters'),
    ("branch", '"branch" is no topology.'),
]


def test_a_topology_of_ones_own_stands_beside_the_short_forms(tmp_path):
    given = ["single", own(), own("Chain-2"), {"name": "edge", "functions": "Router"}]
    found = load_campaign(campaign_file(tmp_path, topologies=given)).topologies
    assert [(it.name, it.routers) for it in found] == [("single", 1), ("Branch", 2), ("chain", 2), ("edge", 1)]
    assert found[2] == parse_topology("chain")


def test_two_of_one_name_are_refused(tmp_path):
    with pytest.raises(InputError, match='topologies lists "branch" twice'):
        load_campaign(campaign_file(tmp_path, topologies=[own(), own("branch", ["router"])]))


@pytest.mark.parametrize(("given", "message"), REFUSED)
def test_a_bad_one_is_refused_in_a_campaign_and_in_an_inventory(tmp_path, given, message):
    with pytest.raises(InputError, match=rf"campaign.yml:\d+: .*{re.escape(message)}"):
        load_campaign(campaign_file(tmp_path, topologies=[given]))
    with pytest.raises(ValueError, match=rf"^(?!topology |:).*{re.escape(message)}"):
        inventory_topology(given)


def test_an_inventory_gives_text_a_mapping_or_what_a_task_was_handed():
    assert inventory_topology(" Chain-3") == parse_topology("chain-3")
    branch = inventory_topology({"Name": 7, "functions": ["router"] * 3})
    assert (branch.name, branch.chains) == ("7", parse_topology("chain-3").chains)
    assert inventory_topology(branch.plain()) == branch


def test_a_gate_names_it_and_the_report_shows_it(tmp_path):
    gate = {"metric": "loss", "max": "1 %", "topologies": "branch"}
    run = stored_run(tmp_path, topologies=["single", own()], gates=gate)
    assert {check.topology for check in summarise(run).gates} == {"Branch"}
    write_files(report_of(run), run.path)
    assert "Branch" in (run.path / "report.html").read_text()
    with pytest.raises(InputError, match=r'topologies cannot be "brnch". Did you mean "branch"'):
        load_campaign(campaign_file(tmp_path, topologies=own(), gates=gate | {"topologies": "brnch"}))


def test_two_runs_differ_in_the_functions_behind_one_name(tmp_path):
    before, after = (
        describe_environment(stored_run(tmp_path / str(count), topologies=["single", own("a", ["router"] * count)]))
        for count in (1, 2)
    )
    found = [(it.name, it.before, it.after) for it in differences(before, after)]
    assert found == [("topology a", "router", "router, router")]
    assert "topology single" not in before.campaign
