"""A campaign's dimensions: keys that list levels, each of which makes cells of its own."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Annotated, Any, Literal, get_args

from vcpe.model import Model
from vcpe.spec import values
from vcpe.spec.document import Node
from vcpe.spec.options import Form, Section, any_of

SAMPLES_MAX = 200_000
Neighbour = Literal["none", "cpu", "cache", "memory", "kernel"]


@dataclass(frozen=True)
class Dimension:
    key: str  # in a campaign file and in a gate
    form: Form  # of one level
    description: str
    factor: str  # what a cell and a report call it
    stored: str  # the campaign's field that lists its levels
    name: Callable[[Any], str] = str  # of a level
    off: object = None  # the level at which a trial has none
    is_setting: bool = False  # it is off unless set, and names cells only where it has several levels
    in_search: bool = True
    is_told_when_off: bool = True  # in a run's environment, which a later run's is compared with


def _period_s(node: Node, keys: Section) -> float:
    switch = values.BOOLEANS.get(node.text().lower())
    period_s: float = values.TIME.read(node, keys) if switch is None else float(switch)
    if period_s and not 0.05 <= period_s <= 60:
        raise node.error(f'cannot be "{node.value}". Give 50 ms to 1 min, or off.')
    if 0 < period_s < keys["duration"] / SAMPLES_MAX:
        raise node.error(f"would take over {SAMPLES_MAX:,} samples in a trial. Lengthen it.")
    return period_s


class Levels(Model):
    """Where a case or a trial lies in each dimension."""

    neighbour: Annotated[
        Neighbour | None,
        Dimension(
            "neighbours",
            values.words(*get_args(Neighbour)),
            "Other load on the node. Each makes a cell.",
            factor="neighbour",
            stored="neighbours",
            off="none",
        ),
    ] = None
    sampling_s: Annotated[
        float | None,
        Dimension(
            "sampling",
            Form(any_of(values.TIME.schema, values.BOOLEAN.schema), _period_s),
            "The period at which the node's counters are read. A list makes a cell of each. Default: off.",
            factor="sampling",
            stored="sampling_s",
            name=lambda period_s: f"{period_s:g} s" if period_s else "off",
            off=0,
            is_setting=True,
            in_search=False,
        ),
    ] = None
    trace: Annotated[
        bool | None,
        Dimension(
            "trace",
            values.BOOLEAN,
            "Trace the node, and find why the worst frames were late. A list makes a cell of each. Default: false.",
            factor="trace",
            stored="trace",
            name=lambda is_on: "on" if is_on else "off",
            off=False,
            is_setting=True,
            in_search=False,
            is_told_when_off=False,
        ),
    ] = None


DIMENSIONS: dict[str, Dimension] = {name: field.metadata[0] for name, field in Levels.model_fields.items()}
