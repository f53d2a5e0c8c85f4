"""A made-up sosreport of a well-tuned RHEL compute node. CPUs n and n + 8 are siblings, and 4 to 7 are on node 1."""

import io
import tarfile

QUIET = "2-7,10-15"
HOUSE = "0-1,8-9"
CPU = "sys/devices/system/cpu"
OVS = "sos_commands/openvswitch"
PS, CMDLINE, DOMAIN = "sos_commands/process/ps_-elfL", "proc/cmdline", "run/libvirt/qemu/instance-1.xml"
SHOW, INTERFACES = f"{OVS}/ovs-vsctl_-t_5_show", f"{OVS}/ovs-vsctl_-t_5_list_interface"
QUEUES, PERF = (f"{OVS}/ovs-appctl_dpif-netdev.pmd-{it}-show" for it in ("rxq", "perf"))
SYSCTL = "sos_commands/kernel/sysctl_-a"
SECRET = "hunter2"


def thread(pid, command, tid=None, parent=1, priority=0):
    pri = 59 - priority if priority else 80
    return f"1 S root {pid} {parent} {tid or pid} 0 1 {pri} - - 100 poll_s Feb09 ? 1-02:00:00 {command}\n"


def status(name, cpus, huge_kb=0):
    return f"Name:\t{name}\nHugetlbPages:\t{huge_kb} kB\nCpus_allowed_list:\t{cpus}\n"


_QEMU = f"/usr/libexec/qemu-kvm -name guest=instance-1,debug-threads=on -object secret,data={SECRET}"
TUNED_NODE = {
    CMDLINE: f"BOOT_IMAGE=/vmlinuz isolcpus={QUIET} nohz_full={QUIET} hugepages=8 rd.iscsi.password={SECRET}",
    "etc/os-release": 'ID="rhel"\nVERSION_ID="8.4"\nPRETTY_NAME="Red Hat Enterprise Linux 8.4"\n',
    "sos_commands/host/hostname": "compute-7\n",
    "sos_commands/kernel/uname_-a": "Linux compute-7 4.18.0-305.el8.x86_64 #1 SMP PREEMPT RT Mon x86_64 GNU/Linux",
    "sos_commands/processor/lscpu_-ae": "CPU NODE SOCKET CORE ONLINE\n"
    + "".join(f"{cpu} {cpu % 8 // 4} {cpu % 8 // 4} {cpu % 8} yes\n" for cpu in range(16)),
    SYSCTL: "kernel.sched_rt_runtime_us = -1\n",
    f"{CPU}/isolated": QUIET,
    f"{CPU}/nohz_full": QUIET,
    f"{CPU}/cpufreq/policy4/scaling_governor": "performance",
    "sys/kernel/mm/ksm/run": "0",
    "sys/devices/system/node/node1/hugepages/hugepages-1048576kB/nr_hugepages": "8",
    "proc/irq/default_smp_affinity": "0303",
    "proc/interrupts": "  CPU0\n 0: 9  IO-APIC 2-edge  timer\n 30: 9  IR-PCI-MSI 1-edge      eno1-TxRx-0\n"
    " 31: 9  IR-PCI-MSI 2-edge      eno1-TxRx-1\n 40: 9  IR-PCI-MSI 3-edge      nvme0q5\nNMI: 0  Non-maskable\n",
    **{f"proc/irq/{irq}/effective_affinity_list": cpu for irq, cpu in {0: "2", 30: "0", 31: "1", 40: "4"}.items()},
    PS: "F S UID PID PPID LWP C NLWP PRI NI ADDR SZ WCHAN STIME TTY TIME CMD\n"
    + thread(1, "/usr/lib/systemd/systemd --system")
    + thread(20, "[ksoftirqd/5]", parent=2, priority=2)
    + thread(100, "ovs-vswitchd unix:/var/run/openvswitch/db.sock")
    + thread(200, _QEMU)
    + thread(200, _QEMU, 201)
    + thread(200, _QEMU, 202, priority=1),
    "proc/1/status": status("systemd", HOUSE),
    "proc/20/status": status("ksoftirqd/5", "5"),
    "proc/100/status": status("ovs-vswitchd", HOUSE, 1 << 20),
    "proc/200/status": status("qemu-kvm", HOUSE, 1 << 20),
    DOMAIN: """<domstatus pid='200'><vcpus><vcpu id='0' pid='201'/><vcpu id='1' pid='202'/></vcpus>
      <domain><vcpu placement='static'>2</vcpu>
      <cputune><vcpupin vcpu='0' cpuset='13'/><vcpupin vcpu='1' cpuset='5'/></cputune></domain></domstatus>""",
    SHOW: """0000
    Bridge br-link
        datapath_type: netdev
        Port br-link
            Interface br-link
                type: internal
        Port "dpdk0"
            Interface "dpdk0"
                type: dpdk
                options: {dpdk-devargs="0000:81:00.0", n_rxq="2"}
        Port vhu1
            Interface vhu1
                type: dpdkvhostuserclient
    ovs_version: "2.15.4"
""",
    INTERFACES: """_uuid : 1
name : "dpdk0"
other_config : {}
status : {max_rx_queues="64", numa_id="1", pci-device_id="0x1572"}

_uuid : 2
name : vhu1
other_config : {}
status : {num_of_vrings="2", numa="1", socket="/var/lib/vhost_sockets/vhu1", status=connected}
""",
    QUEUES: """pmd thread numa_id 1 core_id 4:
  isolated : true
  port: dpdk0  queue-id:  0 (enabled)   pmd usage: 30 %
  port: dpdk0  queue-id:  1 (enabled)   pmd usage: 40 %
  overhead:  4 %
pmd thread numa_id 1 core_id 12:
  isolated : true
  port: vhu1   queue-id:  0 (enabled)   pmd usage: 10 %
""",
    PERF: "".join(
        f"pmd thread numa_id 1 core_id {cpu}:\n  Iterations: 9\n  - sleep iterations: 0\n" for cpu in (4, 12)
    ),
}


def edited(*edits, files=TUNED_NODE):
    """An edit is a path and its new text, None to remove it; or a path, a part of its text and the replacement."""
    files = dict(files)
    for path, *change in edits:
        if len(change) == 2:
            assert change[0] in files[path]
        files[path] = files[path].replace(*change) if len(change) == 2 else change[0]
    return {path: text for path, text in files.items() if text is not None}


def write_folder(folder, files):
    for path, text in files.items():
        (folder / path).parent.mkdir(parents=True, exist_ok=True)
        (folder / path).write_text(text)
    return folder


def write_archive(path, files, root="sosreport-compute-7/", more=()):
    with tarfile.open(path, f"w:{path.suffix[1:].replace('tgz', 'gz').replace('tar', '')}") as archive:
        for name, text in files.items():
            entry = tarfile.TarInfo(root + name)
            entry.size = len(text.encode())
            archive.addfile(entry, io.BytesIO(text.encode()))
        for entry in more:
            archive.addfile(entry)
    return path
