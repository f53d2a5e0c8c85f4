"""A Debian server in QEMU, with an IOMMU, in a network namespace that has no route out."""

import contextlib
import ctypes
import json
import os
import platform
import re
import shutil
import signal
import struct
import subprocess
import time
from dataclasses import dataclass
from pathlib import Path

import yaml

from support.lab import ending_with_us, run, succeed
from support.ownership import undone_by
from support.server_disk import ADDRESS, GATEWAY, MACS, make_disk
from vcpe.host.shell import words

NAMESPACE = "vcpe-test-rack"
IN_RACK = ("ip", "netns", "exec", NAMESPACE)
WAN_PCI = "0000:82:00.0"
DRIVERS = "for card in 0000:81:00.0 0000:82:00.0; do basename $(readlink /sys/bus/pci/devices/$card/driver); done"
SLOW = {"rate": "20 pps", "warmup": "1 s", "duration": "3 s", "drain": "5 s"}
BOOT = "cat /proc/sys/kernel/random/boot_id"
# While QEMU's IOMMU translates for a card that the kernel drives, the card loses frames and may wreck its ring.
# Not iommu.passthrough=1, with which a stock server would pass the audit's rule for the IOMMU.
_UNTRANSLATED_CARDS = """
cat >/usr/local/sbin/untranslated <<'END'
#!/bin/sh -e
for card in /sys/bus/pci/devices/0000:8[12]:00.0; do
    if grep -q DMA $card/iommu_group/type; then
        basename $card >$card/driver/unbind
        echo identity >$card/iommu_group/type
        basename $card >/sys/bus/pci/drivers_probe
    fi
done
udevadm settle
END
chmod +x /usr/local/sbin/untranslated
printf '%s\\n' [Unit] Before=ssh.service [Service] Type=oneshot ExecStart=/usr/local/sbin/untranslated \\
    [Install] WantedBy=multi-user.target >/etc/systemd/system/untranslated.service
systemctl --quiet enable --now untranslated
"""


@dataclass(frozen=True)
class Hardware:
    options: str  # QEMU's, for the CPUs, the memory and the bus "far", which has the cabled NICs
    housekeeping: tuple[int, ...]
    disk: str
    many_pollers: bool = False


# Node 0 needs 6 GB to hold one aligned, free gigabyte. The CPU is an old one because it emulates faster.
# The cabled NICs are on node 1, which has the two cores that a PMD and one router need.
TWO_NODES_WITH_SMT = Hardware(
    """
    -cpu Westmere,+pdpe1gb -smp 6,sockets=3,cores=1,threads=2 -m 11G
    -object memory-backend-ram,id=m0,size=6G -numa node,nodeid=0,memdev=m0,cpus=0-1
    -object memory-backend-ram,id=m1,size=5G -numa node,nodeid=1,memdev=m1,cpus=2-5
    -device pxb-pcie,id=far,bus=pcie.0,bus_nr=128,numa_node=1
    """,
    housekeeping=(0, 1),
    disk="6G",
)
# QEMU emulates AMD's virtualisation and not Intel's, and gives an AMD CPU no SMT.
# A real-time kernel needs a constant TSC for KVM, which QEMU claims only by force. All else that it lacks is off.
WITH_KVM = Hardware(
    """
    -cpu EPYC,+svm,+npt,+invtsc,x-force-features=on,-avx,-avx2,-fxsr-opt,-misalignsse,-osvw,-topoext,-nrip-save,-xsavec
    -smp 7 -m 10G -device pxb-pcie,id=far,bus=pcie.0,bus_nr=128
    """,
    housekeeping=(0, 6),
    disk="16G",
    many_pollers=True,
)


def audited(done, node):
    """The exit code of `vcpe audit --json`, that node's rules by name, and all that was found on it."""
    found = next(each for each in json.loads(done.stdout) if each["node"] == node)
    return done.returncode, {rule["name"]: rule for rule in found["knobs"] + found["checks"]}, found


def having(state, rules):
    return {name for name, rule in rules.items() if rule["state"] == state}


def _without_the_clock_lock(qemu, folder):
    """A copy of QEMU that gives its guest this machine's TSC as it is.

    QEMU reads it under a spin lock. DPDK's pollers do little else, so on few cores one is often put aside while it
    holds the lock, and all other CPUs then spin. Only QEMU's own snapshots and a reset of the count need that lock.
    """
    listing = succeed("objdump", "--file-offsets", "--disassemble=cpu_get_ticks", qemu)
    (offset,) = re.findall(r"<cpu_get_ticks@@\w+> \(File Offset: (\w+)\):", listing)
    copy = Path(shutil.copy(qemu, folder))
    with copy.open("r+b") as program:
        program.seek(int(offset, 16))
        program.write(bytes.fromhex("0f31 48c1e220 4809d0 c3"))  # rdtsc; shl rdx, 32; or rax, rdx; ret
    return copy


def _qemu(root, folder, hardware):
    # QEMU 10's IOMMU faults on a busy virtio device that the kernel drives, so only the cabled ones go through it.
    def nic(name, tap, bus):
        device = f"virtio-net-pci,netdev={name},mac={MACS[name]},bus={bus},disable-legacy=on,romfile="
        device += ",iommu_platform=on" * (bus != "p1")
        return f"-netdev tap,id={name},ifname={tap},script=no,downscript=no -device {device}"

    # The root's own QEMU. In Debian 12's, a CPU now and then runs stale code while the kernel patches itself at boot.
    libraries = root / f"usr/lib/{platform.machine()}-linux-gnu"
    # While one CPU maps a PCI device, QEMU can misdirect another's writes to its APIC. That loses an end of interrupt,
    # and with it the CPU's timer. An x2APIC is not mapped to memory, but Debian 12's QEMU cannot emulate one.
    x2apic = "off" if (root / "etc/debian_version").read_text().startswith("12") else "on"
    qemu = root / "usr/bin/qemu-system-x86_64"
    if hardware.many_pollers:
        qemu = _without_the_clock_lock(qemu, folder)
    return f"""
        env QEMU_MODULE_DIR={libraries}/qemu
        {next(libraries.glob("ld-linux-*.so.?"))} --library-path {libraries} {qemu}
        -L {root}/usr/share/qemu -L {root}/usr/share/seabios -name server,debug-threads=on -pidfile {folder}/qemu.pid
        -nodefaults -display none -accel tcg,thread=multi
        -machine q35,kernel-irqchip=split,sata=off,smbus=off,i8042=off,vmport=off
        -device intel-iommu,intremap=on,eim={x2apic},aw-bits=48 -global x86_64-cpu.x2apic={x2apic} {hardware.options}
        -device pcie-root-port,id=p1,bus=pcie.0,chassis=1
        -device pcie-root-port,id=p2,bus=far,chassis=2 -device pcie-root-port,id=p3,bus=far,chassis=3
        {nic("eno1", "manage", "p1")} {nic("eno2", "lan0", "p2")} {nic("eno3", "wan0", "p3")}
        -drive file={folder}/disk.img,format=raw,if=none,id=disk,cache=unsafe
        -device virtio-blk-pci,drive=disk,bus=pcie.0,disable-legacy=on
        -kernel {root}/boot/grub/core.img -serial file:{folder}/console.log
    """.split()


def share_cores(folder, housekeeping):
    """Tuned, the vCPUs spin on this machine's few cores.

    Short turns keep them from waiting long on each other, and the two that keep house get most of the time.
    """
    sched_setattr = {"x86_64": 314, "aarch64": 274}[platform.machine()]
    for task in Path(f"/proc/{(folder / 'qemu.pid').read_text().strip()}/task").iterdir():
        with contextlib.suppress(OSError):
            if vcpu := re.match(r"CPU (\d)/", (task / "comm").read_text()):
                nice = os.nice(0) + (0 if int(vcpu[1]) in housekeeping else 8)
                attributes = struct.pack("IIQiIQQQ", 48, os.SCHED_OTHER, 0, min(nice, 19), 0, 300_000, 0, 0)
                ctypes.CDLL(None).syscall(sched_setattr, int(task.name), attributes, 0)


class Server:
    def __init__(self, folder, address=ADDRESS):
        self.folder, self.address = folder, address
        settings = {"StrictHostKeyChecking": "no", "UserKnownHostsFile": "/dev/null", "LogLevel": "ERROR"}
        self.ssh_options = [f"-o{name}={value}" for name, value in settings.items()] + [f"-i{folder}/key"]

    def attempt(self, script, timeout=240):
        return run(
            *IN_RACK, "ssh", *self.ssh_options, "-oConnectTimeout=30", f"root@{self.address}", script, timeout=timeout
        )

    def shell(self, script, timeout=240):
        done = self.attempt(script, timeout)
        assert done.returncode == 0, done.stderr
        return done.stdout.strip()

    def inventory(self, groups=("compute",), **variables):
        """This machine is left as found. It is the tester, or the node for a server that is given a back end."""
        login = {
            "ansible_host": ADDRESS,
            "ansible_user": "root",
            "ansible_become": False,
            "ansible_timeout": 60,
            "ansible_ssh_common_args": " ".join(self.ssh_options),
        }
        hosts = {group: {"hosts": {"server": login | variables}} for group in groups}
        here = {"ansible_connection": "local", "lab_profile": "as-found"}
        hosts.setdefault("tester", {"hosts": {"here": here}})
        if "lab_tester_backend" in variables:
            cables = {"lab_ports": {"lan": "lan0", "wan": "wan0"}, "lab_tester_ports": {"lan": "eno2", "wan": WAN_PCI}}
            hosts["compute"] = {"hosts": {"here": here | cables}}
        path = self.folder / "hosts.yml"
        everywhere = {"ansible_python_interpreter": "/usr/bin/python3"}
        path.write_text(yaml.safe_dump({"all": {"vars": everywhere, "children": hosts}}))
        return path


@contextlib.contextmanager
def running_server(root, folder, hardware=TWO_NODES_WITH_SMT, lifetime_s=3600):
    make_disk(root, folder, hardware.disk)
    taps = "; ".join(f"ip tuntap add {name} mode tap vnet_hdr" for name in ("manage", "lan0", "wan0"))
    undo = [f"ip netns delete {NAMESPACE}", words("rm", folder / "disk.img")]
    if run("mountpoint", "-q", "/run/netns").returncode != 0:  # `ip netns add` mounts it
        undo.append('[ -n "$(ls -A /run/netns)" ] || umount --lazy /run/netns')
    succeed("ip", "netns", "add", NAMESPACE)
    with undone_by("\n".join(undo)):
        succeed(*IN_RACK, "sh", "-ec", f"{taps}; ip address add {GATEWAY}/24 dev manage; ip link set manage up")
        command = [*ending_with_us(signal.SIGTERM), *IN_RACK, "timeout", "--kill-after=10", str(lifetime_s)]
        with subprocess.Popen([*command, *_qemu(root, folder, hardware)], stdin=subprocess.DEVNULL) as qemu:
            try:
                server, deadline = Server(folder), time.monotonic() + 600
                while server.attempt("true").returncode != 0:
                    assert qemu.poll() is None, "QEMU ended"
                    assert time.monotonic() < deadline, (folder / "console.log").read_text()[-3000:]
                    time.sleep(2)
                share_cores(folder, hardware.housekeeping)
                server.shell(_UNTRANSLATED_CARDS)
                yield server
            finally:
                qemu.terminate()
