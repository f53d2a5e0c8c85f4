"""Our own guests, whoever boots them: their shape, and asking their agent."""

from pathlib import PurePosixPath

from vcpe.host.shell import words
from vcpe.model import Model

VCPUS = 2
POLLING_VCPU = 1  # as vnf_images/guest/init has it
LOCAL_GUEST_MB = 512
ANSWER_S = 80
RING_SLOTS = 1024  # as our DPDK router asks for; QEMU gives 256 by default


class Agent(Model):
    """The host's end of the serial line that a guest answers on."""

    inlet: str
    outlet: str

    @classmethod
    def in_folder(cls, folder: PurePosixPath | str) -> "Agent":
        return cls(inlet=f"{folder}/agent.in", outlet=f"{folder}/agent.out")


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
