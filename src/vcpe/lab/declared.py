"""What an inventory says about a host, which the library checks so that an error can say how to mend it."""

import difflib
import zlib
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, Literal, get_args

from pydantic import ConfigDict, Field, ValidationError, ValidationInfo, field_validator

from vcpe.campaign.profiles import Profile, inventory_profile
from vcpe.campaign.topology import Topology, parse_topology
from vcpe.cloud import wishes
from vcpe.cpus.plan import Wishes
from vcpe.errors import InputError
from vcpe.lab.chain import Side
from vcpe.model import Model
from vcpe.text import suggest

Runtime = Literal["namespace", "qemu", "openstack"]
Backend = Literal["af_packet", "dpdk"]

_PLAIN_NAME = "Use letters, digits, dots and dashes"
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
    is_container: bool = False
    controller: wishes.Controller | None = None
    local: bool = False
    tester_backend: Backend = "af_packet"
    profile: Profile
    topology: Topology = parse_topology("single")
    ports: Ports | None = None
    tester_ports: Ports | None = None  # on a node: those that are cabled to it
    runtime: Runtime = "namespace"
    cpus: Wishes = Wishes()
    nic_node: int | None = Field(None, ge=0)
    reboot_ok: bool = False
    cloud: str | None = None
    cloud_host: str = ""
    ssh: bool = True
    networks: wishes.Networks = wishes.Networks()
    router: wishes.RouterWishes = wishes.RouterWishes()
    heavy_load_ok: bool = False
    secrets_dir: str | None = None

    @property
    def on_cloud(self) -> bool:
        return self.is_node and self.runtime == "openstack"

    @property
    def is_foreign(self) -> bool:
        """A node of a cloud that exists. Nothing on it is changed."""
        return self.on_cloud and bool(self.cloud)

    @property
    def reachable(self) -> bool:
        return self.ssh or not self.is_node

    @property
    def cloud_tag(self) -> str:
        """Nova takes tags of 60 characters."""
        long_form = f"vcpe-{self.cloud_host}"
        return long_form if len(long_form) <= 60 else f"{long_form[:51]}-{zlib.crc32(long_form.encode()):08x}"

    @field_validator("profile", mode="before")
    @classmethod
    def _profile(cls, given: object, known: ValidationInfo) -> object:
        if isinstance(given, dict) and "knobs" in given:
            return given
        profile = inventory_profile(given)
        return profile if known.data.get("is_node") else for_tester(profile, known.data.get("tester_backend") == "dpdk")

    @field_validator("topology", mode="before")
    @classmethod
    def _topology(cls, given: object) -> object:
        return given if isinstance(given, dict) else parse_topology(str(given))


_FIELDS = list(Declared.model_fields)
# What follows "lab_" in each variable that a user may set. The last two are the controller's.
SETTINGS = (*_FIELDS[_FIELDS.index("local") :], "address", "public_address")


def misspellings(names: Iterable[str]) -> list[str]:
    """Only near misses, because the roles and a user's own playbooks have other names that begin with "lab_"."""
    given = sorted({name.removeprefix("lab_") for name in names if name.startswith("lab_")} - set(SETTINGS))
    return [
        f'lab_{name} is no variable of vcpe, and is ignored. Did you mean "lab_{meant}"?'
        for name in given
        for meant in difflib.get_close_matches(name.lower(), SETTINGS, n=1, cutoff=0.8)
    ]


def for_tester(profile: Profile, dpdk: bool) -> Profile:
    """Its back end decides who drives the ports. The tester is pinned whatever its host's profile."""
    ports = {"datapath": "dpdk" if dpdk else "kernel", "hugepages": dpdk, "iommu": dpdk}
    knobs = profile.knobs.model_copy(update={"router": "linux", "pinning": False} | ({} if profile.as_found else ports))
    return profile.model_copy(update={"knobs": knobs})


def _keys(path: Sequence[int | str]) -> list[str]:
    model: Any = Declared
    for key in path:
        annotation = model.model_fields[key].annotation
        model = next(iter(get_args(annotation)), annotation)
    return list(model.model_fields)


def declare(variables: Mapping[str, Any]) -> Declared:
    try:
        return Declared.model_validate(variables)
    except ValidationError as error:
        problem = error.errors()[0]
        variable = "lab_" + ".".join(map(str, problem["loc"]))
        cause = problem["msg"].removeprefix("Value error, ").rstrip(".")
        if problem["type"] == "extra_forbidden":
            cause = f"is no key. {suggest(str(problem['loc'][-1]), _keys(problem['loc'][:-1])).rstrip('.')}"
        if problem["type"] == "model_type":
            cause = f"takes a mapping, with keys from: {', '.join(_keys(problem['loc']))}"
        if problem["type"] == "string_type" and isinstance(problem["input"], int | float):
            cause = f"takes text, and YAML read it as {problem['input']}. Put it in quotes"
        if problem["type"] == "string_pattern_mismatch":
            is_port = "ports" in str(problem["loc"][0])
            mend = "port. Give an interface's name or a PCI address" if is_port else f"name. {_PLAIN_NAME}"
            cause = f'"{problem["input"]}" is no {mend}'
        raise InputError(f"{variables['name']}: {variable}: {cause}{'' if cause.endswith('?') else '.'}") from None
