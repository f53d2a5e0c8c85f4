"""What `vcpe snapshot` saves: only what the rules read, so no file's text, command line or environment is in it."""

from datetime import UTC, datetime
from typing import Literal

from vcpe.audit.observe import Observation, any_guests, observe_as_found
from vcpe.audit.platform import read_platform
from vcpe.audit.switch import Switch
from vcpe.audit.system import System
from vcpe.host import nics
from vcpe.host.facts import read_facts
from vcpe.host.shell import Host
from vcpe.model import Model
from vcpe.records.facts import Facts

SUFFIX = ".snapshot.json"


class Snapshot(Model):
    """Others keep these, so a field is only ever added, here and in the types below it."""

    format: Literal[1]
    host: str
    taken: datetime
    facts: Facts
    platform: dict[str, str]
    qemu_version: str | None
    switch: Switch | None
    system: System

    def observation(self) -> Observation:
        guests = any_guests(self.system)
        return Observation(self.facts, self.system, self.switch, guests, self.qemu_version, platform=self.platform)


def take_snapshot(host: Host) -> Snapshot:
    facts = read_facts(host)
    seen = observe_as_found(host, Observation(facts))
    return Snapshot(
        format=1,
        host=host.name,
        taken=datetime.now(UTC).replace(microsecond=0),
        facts=facts,
        platform=read_platform(host, facts, nics.read_nics(host)),
        qemu_version=seen.qemu_version,
        switch=seen.switch,
        system=seen.system,
    )
