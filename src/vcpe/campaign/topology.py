"""Topologies: how many routers stand in series."""

import re

from vcpe.model import Model

ROUTERS_MAX = 16


class Topology(Model):
    name: str
    routers: int


def parse_topology(text: str) -> Topology:
    word = text.strip().lower()
    match = re.fullmatch(r"chain[-_ ]?([0-9]{1,9})", word)
    routers = int(match[1]) if match else {"single": 1, "chain": 2}.get(word)
    if routers is None:
        raise ValueError(f'"{text}" is no topology. Write single, chain (2 routers) or chain-N.')
    if not 1 <= routers <= ROUTERS_MAX:
        raise ValueError(f'"{text}" is out of range. A chain has 1 to {ROUTERS_MAX} routers.')
    return Topology(name={1: "single", 2: "chain"}.get(routers, f"chain-{routers}"), routers=routers)
