"""The kernel parameters that are known to bear on performance. Any other may hold a password, and is never kept."""

import itertools
import re

_NUMBER = r"-?\d{1,10}"
_SWITCH = r"[01yYnN]|on|off"
_SIZE = r"\d{1,12}[KMGkmg]?B?"
_CPUS = r"all|(\d{1,5}|N)(-(\d{1,5}|N)(:\d{1,5}/(\d{1,5}|N))?)?"
_NONE = ""

# Names, and what each item of their comma-separated value may be.
_ITEMS = {
    "vcpe.tuning": "[0-9a-f]{12}",
    # CPUs and the scheduler
    "isolcpus": f"nohz|domain|managed_irq|{_CPUS}",
    "nohz_full rcu_nocbs irqaffinity kthread_cpus workqueue.unbound_cpus systemd.cpu_affinity": _CPUS,
    "tuned.non_isolcpus": "[0-9a-f]{1,8}",
    "nohz highres skew_tick workqueue.power_efficient": _SWITCH,
    "rcu_nocb_poll threadirqs noirqbalance nowatchdog nosoftlockup nosmp noapic nox2apic": _NONE,
    "maxcpus nr_cpus rcutree.kthread_prio rcutree.use_softirq rcutree.nohz_full_patience_delay": _NUMBER,
    "rcupdate.rcu_expedited rcupdate.rcu_normal rcupdate.rcu_normal_after_boot": _NUMBER,
    "nosmt": "force",
    "preempt": "none|voluntary|full|lazy",
    "nmi_watchdog": "[01]|panic|nopanic",
    "mce": "off|no_cmci|no_lmce|dont_log_ce|ignore_ce|bootlog|nobootlog",
    "audit": _SWITCH,
    "split_lock_detect": r"off|warn|fatal|ratelimit:\d{1,4}",
    "efi": "runtime|noruntime",
    # Power and clocks
    "idle": "poll|halt|nomwait",
    "processor.max_cstate intel_idle.max_cstate cpuidle.off cpufreq.off": _NUMBER,
    "cpuidle.governor": "menu|ladder|teo|haltpoll",
    "cpuidle_haltpoll.force": _SWITCH,
    "haltpoll.guest_halt_poll_ns": _NUMBER,
    "cpufreq.default_governor": "performance|powersave|ondemand|conservative|schedutil|userspace",
    "intel_pstate amd_pstate": "disable|active|passive|guided|force|no_hwp|hwp_only|per_cpu_perf_limits",
    "pcie_aspm": "off|force",
    "pcie_aspm.policy": "default|performance|powersave|powersupersave",
    "pci": "pcie_bus_(tune_off|safe|perf|peer2peer)|nomsi|noaer|noats|realloc(=on|=off)?|assign-busses",
    "clocksource": "tsc|hpet|acpi_pm|jiffies|kvm-clock|xen|hyperv_clocksource_tsc_page|arch_sys_counter",
    "tsc": "reliable|noirqtime|unstable|nowatchdog|recalibrate|watchdog",
    "hpet": "disable|force|verbose",
    # Memory and the IOMMU
    "default_hugepagesz hugepagesz mem": _SIZE,
    "hugepages": r"(\d{1,4}:)?\d{1,10}",
    "transparent_hugepage": "always|madvise|never",
    "numa_balancing": "enable|disable",
    "numa": r"off|noacpi|fake=\d{1,6}[MGU]?",
    "init_on_alloc init_on_free iommu.passthrough iommu.strict": _SWITCH,
    "iommu": "off|on|force|noforce|pt|nopt|soft",
    "intel_iommu amd_iommu": "on|off|igfx_off|strict|sp_off|sm_on|sm_off|fullflush|force_isolation|force_enable",
    "intremap": "on|off|nosid|no_x2apic_optout|nopost|posted_msi",
    # KVM
    "kvm.halt_poll_ns kvm_intel.ple_gap kvm_intel.ple_window kvm_amd.pause_filter_count": _NUMBER,
    "kvm_intel.enable_apicv kvm_intel.ept kvm_amd.avic kvm_amd.npt kvm.kvmclock_periodic_sync": _SWITCH,
    "kvm.nx_huge_pages": f"{_SWITCH}|force|auto|never",
    "kvm_intel.vmentry_l1d_flush": "always|cond|never|auto",
    # Mitigations and security modules
    "mitigations": "off|auto|nosmt|no_(user_kernel|user_user|guest_host|guest_guest|cross_thread)",
    "nopti nospectre_v1 nospectre_v2 nospec_store_bypass_disable": _NONE,
    "pti tsx spectre_bhi srbds gather_data_sampling reg_file_data_sampling": "on|off|auto|force|vmexit",
    "spectre_v2": "on|off|auto|retpoline|generic|lfence|amd|eibrs|ibrs",
    "spectre_v2_user spec_store_bypass_disable": "on|off|auto|prctl|seccomp|ibpb",
    "l1tf mds tsx_async_abort mmio_stale_data": "off|full|force|flush|nosmt|nowarn",
    "retbleed spec_rstack_overflow": "off|auto|nosmt|ibpb|ibpb-vmexit|unret|stuff|microcode|safe-ret",
    "security": "none|apparmor|selinux|smack|tomoyo",
    "apparmor selinux enforcing": _SWITCH,
}
_ALLOWED = {name: items for names, items in _ITEMS.items() for name in names.split()}
# As in the kernel, a quote that is never closed takes the rest of the line.
_WORD = re.compile(r'(?:[^\s"]|"[^"]*"?)+')


def _kept(word: str) -> str | None:
    given, equals, value = word.partition("=")
    # To the kernel, a dash in a name is an underscore.
    if (name := given.replace("-", "_")) not in _ALLOWED:
        return None
    if value and not all(re.fullmatch(_ALLOWED[name], item, re.ASCII) for item in value.split(",")):
        value = "(hidden)"
    return f"{name}{equals}{value}"


def split_words(cmdline: str) -> list[str]:
    return _WORD.findall(cmdline)


def parse_boot_parameters(cmdline: str) -> tuple[str, ...]:
    """In their order, and in one spelling. A value that its parameter is not known to take is hidden."""
    unquoted = (re.sub(r'^"(.*)"$|^([^"=]*=)"(.*)"$', r"\1\2\3", word) for word in split_words(cmdline))
    # What follows "--" is for init, and not for the kernel.
    return tuple(filter(None, map(_kept, itertools.takewhile("--".__ne__, unquoted))))


def boot_parameters_text(cmdline: str) -> str:
    return " ".join(parse_boot_parameters(cmdline)) or "none"
