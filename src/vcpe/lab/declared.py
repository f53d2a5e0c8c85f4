"""What an inventory says about a host, and which node serves which profile."""

from collections.abc import Mapping, Sequence
from typing import Any, Literal

from pydantic import ConfigDict, Field, ValidationError, ValidationInfo, field_validator

from vcpe.campaign.profiles import Profile, inventory_profile
from vcpe.campaign.topology import Topology, parse_topology
from vcpe.cpus.plan import Wishes
from vcpe.errors import InputError
from vcpe.lab.chain import Side
from vcpe.model import Model
from vcpe.text import listed, suggest

Runtime = Literal["namespace", "qemu"]

_PORT = r"^[^\s/,=]{1,16}$"


class Ports(Model):
    model_config = ConfigDict(extra="forbid")

    lan: str = Field(pattern=_PORT)
    wan: str = Field(pattern=_PORT)

    def by_side(self) -> dict[Side, str]:
        return {"lan": self.lan, "wan": self.wan}


class Declared(Model):
    """From `local` on, each field is the variable of that name with "lab_" before it."""

    name: str
    is_node: bool
    is_tester: bool
    local: bool = False
    profile: Profile
    topology: Topology = parse_topology("single")
    ports: Ports | None = None
    tester_ports: Ports | None = None  # on a node: those that are cabled to it
    runtime: Runtime = "namespace"
    cpus: Wishes = Wishes()
    nic_node: int | None = Field(None, ge=0)
    reboot_ok: bool = False

    @field_validator("profile", mode="before")
    @classmethod
    def _profile(cls, given: object, known: ValidationInfo) -> object:
        if isinstance(given, dict) and "knobs" in given:
            return given
        return inventory_profile(given) if known.data.get("is_node") else for_tester(inventory_profile(given))

    @field_validator("topology", mode="before")
    @classmethod
    def _topology(cls, given: object) -> object:
        return given if isinstance(given, dict) else parse_topology(str(given))


def for_tester(profile: Profile) -> Profile:
    """The tester uses the kernel's drivers, and is pinned whatever its host's profile."""
    unused = {"datapath": "kernel", "router": "linux", "pinning": False, "hugepages": False, "iommu": False}
    return profile.model_copy(update={"knobs": profile.knobs.model_copy(update=unused)})


def declare(variables: Mapping[str, Any]) -> Declared:
    try:
        return Declared.model_validate(variables)
    except ValidationError as error:
        problem = error.errors()[0]
        variable = "lab_" + ".".join(map(str, problem["loc"]))
        cause = problem["msg"].removeprefix("Value error, ").rstrip(".")
        if problem["type"] == "extra_forbidden":
            known = (Wishes if problem["loc"][0] == "cpus" else Ports).model_fields
            cause = f"is no key. {suggest(str(problem['loc'][-1]), known).rstrip('.')}"
        if problem["type"] == "string_pattern_mismatch":
            cause = f'"{problem["input"]}" is no port. Give an interface\'s name or a PCI address'
        raise InputError(f"{variables['name']}: {variable}: {cause}{'' if cause.endswith('?') else '.'}") from None


def check_testbed(hosts: Sequence[Declared]) -> None:
    """Whether these hosts can be cabled into a lab."""
    nodes, testers = [host for host in hosts if host.is_node], [host for host in hosts if host.is_tester]
    if len(testers) > 1:
        raise InputError(f"The group tester holds {listed(host.name for host in testers)}. Keep one.")
    for host in hosts:
        if host.local and not (len(hosts) == 1 and host.is_node and host.is_tester):
            raise InputError(f"{host.name}: lab_local needs the groups compute and tester to hold this host alone.")
        if not host.local and host.is_node and host.is_tester:
            raise InputError(
                f"{host.name}: is in both compute and tester. Give the tester a host of its own, "
                "or set lab_local: true for a lab in this host's namespaces."
            )
        if nodes and host.tester_ports not in (None, *(node.tester_ports for node in nodes)):
            raise InputError(
                f"{host.name}: lab_tester_ports belongs to the node at the cables' far end. Move it there."
            )
    for node in (node for node in nodes if not node.local):
        needed = {"lab_ports": node.ports, "lab_tester_ports": node.tester_ports or not testers}
        for variable in (name for name, given in needed.items() if not given):
            raise InputError(f"{node.name}: {variable} is not set. Write it as {{lan: eno2, wan: eno3}}.")
    for variable, ports in (
        *((f"{node.name}: lab_ports", [node.ports]) for node in nodes),
        ("lab_tester_ports", [node.tester_ports for node in nodes]),
    ):
        names = [name for pair in ports if pair for name in pair.by_side().values()]
        for name in (name for name in names if names.count(name) > 1):
            raise InputError(f"{variable} names {name} twice. Each cable needs a port of its own.")


def node_for(profile: Profile, hosts: Sequence[Declared]) -> Declared:
    """The node that is declared with this profile, or with its base, or else the only one."""
    nodes = [host for host in hosts if host.is_node]
    if not nodes or not any(host.is_tester for host in hosts):
        raise InputError("A campaign needs a host in each of the groups compute and tester.")
    named = [node for node in nodes if node.profile.name.lower() == profile.name.lower()]
    found = named or [node for node in nodes if node.profile.base == profile.base] or nodes
    if len(found) > 1:
        raise InputError(
            f'"{profile.name}" could run on {listed(node.name for node in found)}. '
            f"Give exactly one of them lab_profile: {{name: {profile.name}, base: {profile.base}}}."
        )
    if found[0].profile.as_found and not profile.as_found:
        raise InputError(
            f'{found[0].name}: is to be left as found, so it cannot take "{profile.name}". '
            "Change its lab_profile, or the campaign."
        )
    return found[0]
