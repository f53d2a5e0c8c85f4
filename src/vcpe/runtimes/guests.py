"""Our own guests, whoever boots them: their shape, their configuration, and asking their agent."""

from pathlib import PurePosixPath

from vcpe.addresses import Addressing
from vcpe.host.shell import words
from vcpe.model import Model
from vcpe.spec.functions import Function
from vcpe.vnfs.base import Implementation
from vcpe.vnfs.table import VNFS

VCPUS = 2
POLLING_VCPU = 1  # as vnf_images/guest/init has it
LOCAL_GUEST_MB = 512
SYSTEM_MB = 160  # of a guest's memory; vnf_images/guest/init makes hugepages of the rest
ANSWER_S = 80
RING_SLOTS = 1024  # as our DPDK router asks for; QEMU gives 256 by default


class Agent(Model):
    """The host's end of the serial line that a guest answers on."""

    inlet: str
    outlet: str

    @classmethod
    def in_folder(cls, folder: PurePosixPath | str) -> "Agent":
        return cls(inlet=f"{folder}/agent.in", outlet=f"{folder}/agent.out")


def user_data(function: Function, own: Addressing, implementation: Implementation) -> str:
    vnf = VNFS[function.kind]
    if implementation == "dpdk":
        return vnf.config(function, own)
    return f"#!/bin/sh\n{vnf.script(function, own)}\necho {words(vnf.linux_counters)} >/run/counters.sh\n"


def query_script(name: str, agent: Agent, question: str) -> str:
    """The tag tells this answer from the console, and from the rest of one that nobody waited for.

    gzip's checksum refuses one that is cut short, or that the console has written into.
    """
    answer = f'timeout {ANSWER_S} sed -n "/^$tag end$/q; s/.*$tag //p"'
    return (
        "tag=$(cut -c 1-8 /proc/sys/kernel/random/uuid)\n"
        f"{{ echo $tag {words(question)} >&3; {answer}; }} 3<>{words(agent.inlet)} <>{words(agent.outlet)}"
        " | base64 -d 2>/dev/null | gzip -d 2>/dev/null"
        f" || {{ echo '{name} does not answer, or its answer is damaged.' >&2; exit 1; }}"
    )
