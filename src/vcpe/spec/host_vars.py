"""What an inventory says about a host, which the library checks so that an error can say how to fix it."""

import zlib
from collections.abc import Mapping, Sequence
from typing import Any, Literal, get_args

from pydantic import ConfigDict, Field, ValidationError, ValidationInfo, computed_field, field_validator
from pydantic_core import ErrorDetails

from vcpe.addresses import Side
from vcpe.cpus.plan import Overrides
from vcpe.errors import InputError
from vcpe.model import Model
from vcpe.spec import cloud_vars, values
from vcpe.spec.profiles import SWITCH_KNOBS, Knobs, Profile
from vcpe.spec.read_profiles import inventory_profile
from vcpe.spec.topology import Topology, inventory_topology, parse_topology
from vcpe.text import suggest

RuntimeName = Literal["namespace", "qemu", "openstack"]
Backend = Literal["af_packet", "dpdk"]

_PLAIN_NAME = "Use letters, digits, dots and dashes"
_NOTHING = ("", "none", "null", "~")
_FALSE, _TRUE = ("false", "no", "n", "off", "0"), ("true", "yes", "y", "on", "1")
_PORT = r"^[^\s/,=]{1,16}$"


class Ports(Model):
    model_config = ConfigDict(extra="forbid")

    lan: str = Field(pattern=_PORT)
    wan: str = Field(pattern=_PORT)

    def by_side(self) -> dict[Side, str]:
        return {"lan": self.lan, "wan": self.wan}


class HostVars(Model):
    """From `local` on, each field is the variable of that name with "lab_" before it."""

    name: str
    is_node: bool
    is_tester: bool
    is_container: bool = False
    address: str = ""  # at which the other hosts reach it
    controller: cloud_vars.Controller | None = None
    local: bool = False
    tester_backend: Backend = "af_packet"
    profile: Profile
    topology: Topology = parse_topology("single")
    ports: Ports | None = None
    tester_ports: Ports | None = None  # on a node: those that are cabled to it
    floor_ports: Ports | None = None  # on the tester's host: two that are cabled to each other
    runtime: RuntimeName = "namespace"
    cpus: Overrides = Overrides()
    nic_node: int | None = Field(None, ge=0)
    reboot_ok: bool = False
    cloud: str | None = None
    cloud_host: str = ""
    ssh: bool = True
    networks: cloud_vars.Networks = cloud_vars.Networks()
    router: cloud_vars.RouterVars = cloud_vars.RouterVars()
    heavy_load_ok: bool = False
    secrets_dir: str | None = None

    @computed_field  # type: ignore[prop-decorator]
    @property
    def on_cloud(self) -> bool:
        return self.is_node and self.runtime == "openstack"

    @computed_field  # type: ignore[prop-decorator]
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

    @field_validator("runtime", "tester_backend", mode="before")
    @classmethod
    def _word(cls, given: object, known: ValidationInfo) -> object:
        words = get_args(cls.model_fields[str(known.field_name)].annotation)
        return values.one_of({word: word for word in words})(str(given).strip())

    @field_validator("cloud", "secrets_dir", "ports", "tester_ports", "floor_ports", "nic_node", mode="before")
    @classmethod
    def _none(cls, given: object, known: ValidationInfo) -> object:
        """An INI file has only text for "not set"."""
        word = str(given).strip().lower()
        if word in _NOTHING or (known.field_name == "cloud" and word in _FALSE):
            return None
        if known.field_name == "cloud" and word in _TRUE:
            raise ValueError(f'cannot be "{given}". Give the name of an entry in clouds.yaml')
        return given

    @field_validator("topology", mode="before")
    @classmethod
    def _topology(cls, given: object) -> object:
        return inventory_topology(given)


def for_tester(profile: Profile, dpdk: bool) -> Profile:
    """Its back end decides who drives the ports. The tester is pinned whatever its host's profile."""
    ports = {"datapath": "dpdk" if dpdk else "kernel", "hugepages": dpdk, "iommu": dpdk}
    unused = {name: getattr(Knobs(), name) for name in ("router", "pinning", *SWITCH_KNOBS)}
    knobs = profile.knobs.but(unused | ({} if profile.as_found else ports))
    return profile.model_copy(update={"knobs": knobs})


def _keys(path: Sequence[int | str]) -> list[str]:
    model: Any = HostVars
    for key in path:
        annotation = model.model_fields[key].annotation
        model = next(iter(get_args(annotation)), annotation)
    return list(model.model_fields)


class BadVariable(InputError):
    def __init__(self, host: str, path: str, cause: str) -> None:
        super().__init__(f"{host}: {path}: {cause}{'' if cause.endswith('?') else '.'}")
        self.host, self.name = host, path.partition(".")[0]


def _cause(problem: ErrorDetails) -> str:
    kind, path, given = problem["type"], problem["loc"], problem["input"]
    if kind == "extra_forbidden":
        return f"is no key. {suggest(str(path[-1]).lower(), _keys(path[:-1])).rstrip('.')}"
    if kind == "model_type":
        quotes = ". In an INI file, write it as JSON in single quotes" * str(given).startswith("{")
        return f"takes a mapping, with keys from: {', '.join(_keys(path))}{quotes}"
    if kind == "missing":
        return "is missing. Add it"
    if kind.startswith("bool"):
        return f'cannot be "{given}". Write true or false'
    if kind == "string_type" and isinstance(given, int | float):
        return f"takes text, and YAML read it as {given}. Put it in quotes"
    if kind == "string_pattern_mismatch":
        fix = "port. Give an interface's name or a PCI address" if "ports" in str(path[0]) else f"name. {_PLAIN_NAME}"
        return f'"{given}" is no {fix}'
    return problem["msg"].removeprefix("Value error, ").rstrip(".")


def read_host_vars(variables: Mapping[str, Any]) -> HostVars:
    try:
        return HostVars.model_validate(variables)
    except ValidationError as error:
        # A misspelt key is also a missing one.
        problem = max(error.errors(), key=lambda it: it["type"] == "extra_forbidden")
        raise BadVariable(variables["name"], "lab_" + ".".join(map(str, problem["loc"])), _cause(problem)) from None
