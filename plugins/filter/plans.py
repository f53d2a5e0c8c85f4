"""The library's plans as filters."""

import json
from collections.abc import Callable
from typing import Any

from pydantic import validate_call

from vcpe.campaign.profiles import Profile, shipped_profile
from vcpe.campaign.topology import Topology, parse_topology
from vcpe.lab import layout, ovs
from vcpe.lab.facts import Facts
from vcpe.lab.placement import Placement, place
from vcpe.model import Model


def _placement(facts: Facts) -> Placement:
    return place(facts.cpus)


def _hugepage_megabytes(profile: Profile, topology: Topology) -> int:
    return layout.hugepage_megabytes(profile.knobs, topology.routers)


def _on_plain_data(function: Callable[..., object]) -> Callable[..., object]:
    checked = validate_call(function)

    def call(*arguments: object) -> object:
        # Through JSON, because pydantic cannot read Ansible's lazy containers.
        result = checked(*json.loads(json.dumps(arguments)))
        return result.plain() if isinstance(result, Model) else result

    return call


_FILTERS = {
    "profile": _on_plain_data(shipped_profile),
    "topology": _on_plain_data(parse_topology),
    "placement": _on_plain_data(_placement),
    "hugepage_megabytes": _on_plain_data(_hugepage_megabytes),
    "node_layout": _on_plain_data(layout.plan_layout),
    "ovs_settings": _on_plain_data(ovs.settings),
}


class FilterModule:
    def filters(self) -> dict[str, Callable[..., Any]]:
        return _FILTERS
