"""What an inventory says about a node's place in a cloud. docs/openstack.md has examples."""

from typing import Annotated, get_args

from pydantic import ConfigDict, Field, NonNegativeInt, PositiveInt, field_validator

from vcpe.addresses import Addressing
from vcpe.model import Model
from vcpe.spec import values
from vcpe.spec.functions import Function, FunctionKind

NAME = r"^[A-Za-z0-9][\w.-]{0,99}$"
Physnet = Annotated[str, Field(pattern=NAME)]
Vlan = Annotated[int, Field(ge=1, le=4094)]


class _Strict(Model):
    model_config = ConfigDict(extra="forbid", coerce_numbers_to_str=True)


class Edge(_Strict):
    """The network between a chain's end and the tester."""

    physnet: Physnet | None = None
    vlan: Vlan | None = None
    last_vlan: Vlan | None = None  # further tenants take those that follow `vlan`, up to this
    tagged: bool = True  # False where a switch on the way takes the tag off
    name: str | None = None  # of a network that exists


class Inner(_Strict):
    """The networks between routers, in order."""

    physnet: Physnet | None = None
    vlans: tuple[Vlan, ...] = ()
    names: tuple[str, ...] = ()


class Networks(_Strict):
    lan: Edge = Edge()
    wan: Edge = Edge()
    inner: Inner = Inner()


class Size(_Strict):
    vcpus: PositiveInt
    ram_mb: PositiveInt
    disk_gb: NonNegativeInt = 1


class RouterVars(_Strict):
    image: str | None = None  # a file on the control machine, or an image in Glance
    template: str | None = None
    flavor: str | None = None  # one that exists
    size: Size | None = None
    boot_s: PositiveInt = 300
    places: tuple[int | str, ...] = ()  # in a chain, from 1, or by function; by default all

    @field_validator("places", mode="before")
    @classmethod
    def _places(cls, given: object) -> object:
        texts = map(str, given) if isinstance(given, list | tuple) else str(given).split(",")
        kinds = values.one_of({kind: kind for kind in get_args(FunctionKind)})
        return [int(text) if text.isdecimal() and int(text) else kinds(text) for text in map(str.strip, texts)]

    def stands_at(self, function: Function, own: Addressing) -> bool:
        """Whether the image and the template are for this VNF."""
        return not self.places or not {function.kind, own.interfaces[-1].segment}.isdisjoint(self.places)


class Controller(Model):
    name: str
    address: str
    public_address: str
