"""Profiles: named sets of knobs. The shipped ones are data, in benchmarks/profiles.yml."""

import functools
from typing import Literal

import yaml

from vcpe.model import Model
from vcpe.resources import resource
from vcpe.text import suggest


class Knobs(Model):
    """Every default means "not tuned", so a stored run that predates a knob still reads true."""

    datapath: Literal["kernel", "userspace", "dpdk"] = "kernel"
    router: Literal["linux", "dpdk"] = "linux"
    pinning: bool = False
    hugepages: bool = False
    realtime_kernel: bool = False
    isolation: bool = False


class Profile(Model):
    name: str
    base: str  # the shipped profile that it derives from
    knobs: Knobs


@functools.cache
def shipped_profiles() -> dict[str, Profile]:
    definitions = yaml.safe_load(resource("benchmarks/profiles.yml").read_bytes())
    return {name: Profile(name=name, base=name, knobs=Knobs(**knobs)) for name, knobs in definitions.items()}


def shipped_profile(name: str) -> Profile:
    profiles = shipped_profiles()
    if name.lower() not in profiles:
        raise ValueError(f'"{name}" is no profile. {suggest(name.lower(), profiles)}')
    return profiles[name.lower()]
