"""Each table that is keyed by a type of spec has an entry for every value of it."""

import dataclasses
import re
from collections import Counter
from typing import get_args

from support import ROOT
from support.hosts import EXISTING, ON_CLOUD, host_vars
from vcpe.audit import knobs
from vcpe.audit.judge import AUDITORS
from vcpe.audit.switch_knobs import Effects
from vcpe.node.switch_knobs import SETTINGS
from vcpe.runtimes.table import RUNTIMES, needs_of
from vcpe.spec.functions import FunctionKind
from vcpe.spec.host_vars import RuntimeName
from vcpe.spec.profiles import SWITCH_KNOBS, Knobs
from vcpe.vnfs.base import Implementation
from vcpe.vnfs.table import VNFS


def test_every_runtime_can_be_deployed_and_audited():
    assert set(RUNTIMES) == set(AUDITORS) == set(get_args(RuntimeName))
    assert all((ROOT / "roles/node/tasks" / runtime.tasks).is_file() for runtime in RUNTIMES.values())


def test_every_runtime_reads_every_knob_back():
    for auditor in AUDITORS.values():
        assert sorted(rule.__name__ for rule in (*auditor.rules, *knobs.HOST_RULES)) == sorted(
            Knobs.model_fields.keys() - SWITCH_KNOBS
        )
    assert set(SETTINGS) == {it.name for it in dataclasses.fields(Effects)} == set(SWITCH_KNOBS)


def test_every_function_has_every_implementation():
    implementations = set(get_args(Knobs.model_fields["router"].annotation))
    assert set(get_args(Implementation)) == implementations
    assert {kind: set(vnf.parse_counters) for kind, vnf in VNFS.items()} == dict.fromkeys(
        get_args(FunctionKind), implementations
    )


def test_a_host_gets_only_what_its_runtime_needs():
    tester = host_vars("tester", is_node=False, is_tester=True)

    def needs(**variables):
        node = host_vars(**variables)
        return [set(needs_of(host, [node, tester])) - {"any_host", "server"} for host in (node, tester)]

    assert needs() == [{"compiler", "dpdk", "netfilter", "router", "switch"}, {"compiler"}]
    assert needs(runtime="qemu") == [
        {"compiler", "dpdk", "router", "switch", "images", "netfilter", "guests"},
        {"compiler"},
    ]
    assert needs(**ON_CLOUD) == [set(), {"compiler", "dpdk", "router", "images", "netfilter"}]
    assert "images" in needs(**EXISTING, router={"image": "theirs", "places": 2})[1]
    assert needs(**EXISTING, router={"image": "theirs"}) == [set(), {"compiler"}]


def test_no_two_public_classes_share_a_name():
    sources = [path.read_text() for path in (ROOT / "src/vcpe").rglob("*.py")]
    names = Counter(name for text in sources for name in re.findall(r"(?m)^class ([A-Z]\w*)", text))
    assert (len(names) > 100, [name for name, count in names.items() if count > 1]) == (True, [])
