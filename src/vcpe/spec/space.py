"""A campaign's `tune`: the knobs that `vcpe tune` may turn, and what it raises."""

from typing import Literal

from vcpe.model import Model
from vcpe.spec.units import Rate


class Ladder(Model):
    raises: Literal["tenants", "rate"]
    stream: str | None = None  # whose rate, in a campaign with `streams`
    levels: tuple[int | Rate, ...]  # rising


class Space(Model):
    knobs: dict[str, tuple[bool | int | str, ...]] = {}  # the values to try of each, on the first profile
    ladder: Ladder | None = None
