"""A host's facts."""

import re

from vcpe.cpus.lscpu import Cpu
from vcpe.model import Model
from vcpe.text import UNKNOWN


def is_realtime(uname: str) -> bool:
    """RHEL 7 and 8 write it with a space."""
    return bool(re.search(r"\bPREEMPT[ _]RT\b", uname))


class Facts(Model):
    distribution: str
    distribution_id: str
    release: str
    architecture: str
    kernel: str
    boot_parameters: tuple[str, ...]
    cpu_model: str
    virtual: bool
    cpus: tuple[Cpu, ...]
    allowed_cpus: tuple[int, ...]  # where our processes start
    isolated_cpus: tuple[int, ...]
    memory_mb: dict[int, int]  # for each NUMA node
    gigantic_pages: bool
    realtime: bool
    systemd: bool
    kvm: bool
    kernel_datapath: bool
    vhost_net: bool

    @classmethod
    def unknown(cls) -> "Facts":
        """Those of a node that cannot be reached."""
        blanks: dict[object, object] = {str: UNKNOWN, bool: False, dict[int, int]: {}}
        return cls.model_validate({name: blanks.get(field.annotation, ()) for name, field in cls.model_fields.items()})

    @property
    def known(self) -> bool:
        return bool(self.cpus)

    @property
    def cpu_ids(self) -> set[int]:
        return {cpu.id for cpu in self.cpus}

    def boot_value(self, name: str) -> str:
        """The last one that the parameter was given, if any."""
        return dict(word.partition("=")[::2] for word in self.boot_parameters).get(name, "")

    @property
    def usable_cpus(self) -> list[Cpu]:
        return [cpu for cpu in self.cpus if cpu.id in self.allowed_cpus]
