"""The rack of docs/real-lab.md: a server with KVM, and a container as the host of the tester and the controller."""

import contextlib
import signal
import subprocess

from support import ROOT
from support.lab import ending_with_us, wait_for
from support.ownership import undone_by
from support.server import NAMESPACE, WITH_KVM, Server, running_server
from support.server_disk import GATEWAY
from vcpe.runtimes.openstack.containers import disk_mb, end_cgroup_script

_LIFETIME_S = 5400


@contextlib.contextmanager
def _running_container(root, folder):
    """In the rack's namespace, so that it has the far ends of the server's three cables."""
    work, key = folder / "container", (folder / "key.pub").read_text().strip()
    boot = [
        "sh",
        ROOT / "roles/containers/files/boot.sh",
        root,
        NAMESPACE.removeprefix("vcpe-"),
        work,
        disk_mb([]),
        key,
    ]
    argv = [*ending_with_us(signal.SIGKILL), "unshare", "--mount", "--propagation=private", *boot, "systemd-networkd"]
    with (
        (folder / "container.log").open("w") as log,
        subprocess.Popen(list(map(str, argv)), stdin=subprocess.DEVNULL, stdout=log, stderr=log),
        undone_by(end_cgroup_script(work / "cgroup")),
    ):
        host = Server(folder, GATEWAY)
        wait_for(lambda: host.attempt("true").returncode == 0)
        yield host


@contextlib.contextmanager
def running_rack(root, folder):
    """Yields the node and the tester's host."""
    with running_server(root, folder, WITH_KVM, _LIFETIME_S) as node, _running_container(root, folder) as tester:
        # The root has the controller's packages too, and Debian's compute services would start these.
        node.shell("systemctl mask keystone mariadb mysql rabbitmq-server && systemctl enable --now apparmor")
        # The root's udev looks at few devices, and not at the CPU.
        node.shell("echo kvm_amd >/etc/modules-load.d/kvm.conf && modprobe kvm_amd")
        yield node, tester
        # The disks go with the rack, and with them what would explain a failure.
        for name, host in {"node": node, "tester": tester}.items():
            (folder / f"{name}-journal.log").write_text(host.attempt("journalctl --quiet --boot").stdout)
