"""Sets of CPUs, written as the kernel writes them."""

import itertools
import re
from collections.abc import Iterable

CPUS_MAX = 8192  # the kernel's own limit


def parse_cpu_list(text: str) -> tuple[int, ...]:
    """ "0-2,8". The kernel prints an empty set as nothing, or as "(null)"."""
    cpus: set[int] = set()
    tidy = re.sub(r"\s*[-–]\s*", "-", text.replace("(null)", ""))
    for span in tidy.replace(",", " ").split():
        match = re.fullmatch(r"([0-9]{1,4})(?:-([0-9]{1,4}))?", span)
        if not match or not int(match[1]) <= int(match[2] or match[1]) < CPUS_MAX:
            raise ValueError(f'"{text}" is no list of CPUs. Write it as "2-5,18".')
        cpus.update(range(int(match[1]), int(match[2] or match[1]) + 1))
    return tuple(sorted(cpus))


def cpu_list(cpus: Iterable[int]) -> str:
    spans = []
    for _, run in itertools.groupby(enumerate(sorted(set(cpus))), lambda pair: pair[1] - pair[0]):
        first, *rest = (cpu for _, cpu in run)
        spans.append(f"{first}-{rest[-1]}" if rest else str(first))
    return ",".join(spans)


def cpu_mask(cpus: Iterable[int]) -> str:
    return f"{sum(1 << cpu for cpu in set(cpus)):#x}"


def parse_cpu_mask(text: str) -> tuple[int, ...]:
    """Hexadecimal. The kernel puts a comma after every 32 bits."""
    bits = int(text.replace(",", ""), 16)
    return tuple(cpu for cpu in range(bits.bit_length()) if bits >> cpu & 1)


def kernel_mask(cpus: Iterable[int]) -> str:
    digits = cpu_mask(cpus).removeprefix("0x")
    return ",".join(re.findall(".{8}", digits.zfill(-(-len(digits) // 8) * 8)))


def parse_kernel_cpus(text: str, last: int) -> tuple[int, ...]:
    """As a boot parameter may have them: also "all", N for the last CPU, and "0-15:2/4" for two of every four."""
    cpus: set[int] = set()
    for item in text.replace("all", "0-N").replace("N", str(last)).split(","):
        span, _, share = item.partition(":")
        used, group = map(int, (share or "1/1").split("/"))
        cpus.update(cpu for at, cpu in enumerate(parse_cpu_list(span)) if at % max(group, 1) < used)
    return tuple(sorted(cpus))


def parse_cpuset(text: str) -> tuple[int, ...]:
    """libvirt's, in which "^3" leaves a CPU out."""
    left_out = parse_cpu_list(",".join(re.findall(r"\^([^,]*)", text)))
    return tuple(cpu for cpu in parse_cpu_list(re.sub(r"\^[^,]*", "", text)) if cpu not in left_out)
