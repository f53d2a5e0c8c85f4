"""Teardown against the real kernel, in a cgroup and a network namespace of the test's own. It needs no lab."""

import dataclasses
import shutil
import uuid
from pathlib import Path

import pytest

from support.lab import background, succeed
from support.samples import shell_host
from vcpe.errors import LabError
from vcpe.host import daemons, ovs, parts
from vcpe.host.daemons import Daemon
from vcpe.host.shell import words
from vcpe.runtimes.openstack import containers

pytestmark = [pytest.mark.lab, pytest.mark.untimed]


@pytest.fixture
def host(tmp_path):
    return shell_host(tmp_path / "state")


@pytest.fixture
def cgroup():
    unified = succeed("findmnt", "--noheadings", "--first-only", "--types", "cgroup2", "--output", "TARGET").strip()
    own = Path("/proc/self/cgroup").read_text().rpartition("0::")[2].strip()
    group = Path(f"{unified}{own}/vcpe-test-{uuid.uuid4().hex}")
    (group / "payload").mkdir(parents=True)
    yield group
    if group.exists():
        (group / "payload").rmdir()
        group.rmdir()


@pytest.fixture
def payload(host, cgroup, tmp_path):
    """As a container whose nspawn was killed: it has neither the daemon's lock nor its mark."""
    (tmp_path / "cgroup").write_text(f"{cgroup}\n")
    afterwards = containers.end_cgroup_script(tmp_path / "cgroup")
    daemons.start(host, "wiring", Daemon(name="container", argv=("true",), afterwards=afterwards))
    with background("sleep", "60") as process:
        (cgroup / "payload/cgroup.procs").write_text(str(process.pid))
        yield process


def test_a_containers_cgroup_is_ended_and_removed(host, cgroup, payload):
    parts.clear(host)
    assert (payload.wait(1), cgroup.exists()) == (-9, False)


def test_a_cgroup_that_cannot_be_ended_fails_teardown(host, cgroup, payload):
    def read_only(command, stdin):
        setup = f"{words('mount', '--bind', '-o', 'ro', cgroup, cgroup)}\n{command}"
        return host.run(words("unshare", "--mount", "sh", "-ec", setup), stdin)

    with pytest.raises(LabError, match=r"cannot undo what container left: .*cgroup\.kill"):
        parts.clear(dataclasses.replace(host, run=read_only))
    assert payload.poll() is None
    parts.clear(host)
    assert payload.wait(1) == -9


@pytest.mark.parametrize(
    ("datapath_type", "stranger", "left"),
    [
        ("netdev", None, ["ovs-system"]),
        ("netdev", "here", ["ovs-netdev", "ovs-system"]),
        ("netdev", "elsewhere", ["ovs-system"]),
        ("system", None, ["br-vcpe", "ovs-netdev"]),
        ("system", "here", ["br-vcpe", "ovs-netdev", "ovs-system"]),
    ],
)
def test_only_our_own_datapath_is_deleted(host, tmp_path, datapath_type, stranger, left):
    """Taps stand for the datapaths, since a kernel may lack Open vSwitch's module."""
    switch = shutil.copy("/bin/sleep", tmp_path / "ovs-vswitchd")
    (tmp_path / "ovs-dpctl").write_text('#!/bin/sh\nexec ip link delete "$2"\n')
    (tmp_path / "ovs-dpctl").chmod(0o755)
    script = [f"ip tuntap add {name} mode tap" for name in ("br-vcpe", "ovs-netdev", "ovs-system")]
    if stranger:
        script += [f"{'unshare --net' * (stranger == 'elsewhere')} {switch} 20 &", 'trap "kill $!" EXIT']
        script.append("until grep -q vswitchd /proc/$!/comm; do sleep 0.01; done")
    script += [f"PATH={tmp_path}:$PATH", words("sh", "-ec", ovs.remove_datapath_script(host, datapath_type))]
    links = succeed("unshare", "--net", "sh", "-ec", "\n".join([*script, "ip -brief link"]), timeout=30)
    assert [line.split()[0] for line in links.splitlines() if "vcpe" in line or "ovs" in line] == left
