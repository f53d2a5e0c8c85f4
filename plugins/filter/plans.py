"""The library's plans as filters."""

import json
from collections.abc import Callable, Mapping
from typing import Any

from pydantic import validate_call

from vcpe.host import ovs
from vcpe.measure.tester import plan_tester
from vcpe.model import Model


def _on_plain_data(function: Callable[..., object]) -> Callable[..., object]:
    checked = validate_call(function)

    def call(*arguments: object) -> object:
        # Through JSON, because pydantic cannot read Ansible's lazy containers.
        result = checked(*json.loads(json.dumps(arguments)))
        return result.plain() if isinstance(result, Model) else result

    return call


def _pick(variables: Mapping[str, object], names: Mapping[str, str]) -> dict[str, object]:
    """Some of a host's variables, under other names."""
    return {key: variables.get(name) for key, name in names.items()}


class FilterModule:
    def filters(self) -> dict[str, Callable[..., Any]]:
        return {
            "pick": _pick,
            "tester_setup": _on_plain_data(plan_tester),
            "ovs_settings": _on_plain_data(ovs.settings),
        }
