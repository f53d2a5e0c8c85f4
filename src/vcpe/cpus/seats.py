"""Which VNFs have a CPU to themselves, and which share one."""

from collections.abc import Mapping

from vcpe.text import listed

_NAMES_TOLD = 4


def seats_text(cpus: Mapping[str, int]) -> str:
    """`cpus` has the one that each VNF is pinned to."""
    seats = {cpu: [name for name in cpus if cpus[name] == cpu] for cpu in sorted(set(cpus.values()))}
    alone = [f"{names[0]} has CPU {cpu} to itself" for cpu, names in seats.items() if len(names) == 1]
    told = alone if len(alone) <= _NAMES_TOLD else [f"{len(alone)} VNFs have a CPU each"]
    told += [
        f"{listed(names) if len(names) <= _NAMES_TOLD else f'{len(names)} VNFs'} share CPU {cpu}"
        for cpu, names in seats.items()
        if len(names) > 1
    ]
    return "; ".join(told)
