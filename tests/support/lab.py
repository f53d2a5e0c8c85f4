"""Driving the real lab as a user does, and looking at the machine with other eyes than the product's."""

import contextlib
import json
import signal
import subprocess
import sys
import time
from pathlib import Path

from support import ROOT
from vcpe.measure.tracing.tracer import WITH_TRACEFS

BIN = Path(sys.executable).parent
VCPE = str(BIN / "vcpe")


def ending_with_us(how):
    """So that a suite that is killed leaves no command behind."""
    return ["setpriv", f"--pdeathsig={how.name}"]


def run(*argv, timeout=240, **options):
    """SIGALRM tells `timeout` that the time is up, and it then kills the command's whole group."""
    command = [*ending_with_us(signal.SIGALRM), "timeout", "-s", "KILL", str(timeout), *map(str, argv)]
    options = {"stdin": subprocess.DEVNULL, "cwd": ROOT} | options
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True, **options) as process:
        try:
            outputs = process.communicate()
        finally:
            process.send_signal(signal.SIGALRM)
    return subprocess.CompletedProcess(argv, process.returncode, *outputs)


def succeed(*argv, **options):
    done = run(*argv, **options)
    assert done.returncode == 0, done.stdout[-3000:] + done.stderr[-3000:]
    return done.stdout


def playbook(name, **variables):
    return succeed(BIN / "ansible-playbook", f"playbooks/{name}.yml", "-e", json.dumps(variables, default=str))


@contextlib.contextmanager
def background(*argv, **options):
    options |= {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    command = [*ending_with_us(signal.SIGKILL), *map(str, argv)]
    with subprocess.Popen(command, text=True, start_new_session=True, cwd=ROOT, **options) as process:
        try:
            yield process
        finally:
            process.kill()


def wait_for(condition, timeout_s=120):
    deadline = time.monotonic() + timeout_s
    while not (found := condition()):
        assert time.monotonic() < deadline, f"gave up waiting for {condition}"
        time.sleep(0.1)
    return found


def daemon_pid(name):
    return int(Path(f"/run/vcpe/daemons/{name}/pid").read_text())


def giving_way(pids):
    """A script for our own lab's pollers, which otherwise take over half of two cores from Ansible.

    They still get all the time that nothing else wants. Where Linux shares it by session, only the autogroup counts.
    """
    return (
        f"for pid in {pids}; do renice --priority 10 --pid $(ls /proc/$pid/task)\n"
        "[ ! -e /proc/$pid/autogroup ] || echo 10 >/proc/$pid/autogroup; done"
    )


def running_tester(duration):
    """The pid of the lab's tester while it runs a trial of this many seconds, which the probe is not."""
    with contextlib.suppress(OSError, ValueError):
        pid = daemon_pid("tester")
        if f"--duration={float(duration)}" in Path(f"/proc/{pid}/cmdline").read_text():
            return pid
    return None


def ansible_wakes(command):
    """How often the Ansible of this vcpe command wakes in one second."""
    (pid,) = Path(f"/proc/{command.pid}/task/{command.pid}/children").read_text().split()
    return sleeps(pid, 1)


def sleeps(pid, seconds):
    """How often a process's main thread goes to sleep in that time. A sched_yield does not count."""

    def count():
        return int(Path(f"/proc/{pid}/status").read_text().partition("\nvoluntary_ctxt_switches:")[2].split()[0])

    before = count()
    time.sleep(seconds)
    return count() - before


def _of_a_unit_test(pid):
    """`make test` runs those meanwhile, and a few of them start Ansible. One that has ended is no leak either."""
    try:
        return b"PYTEST_CURRENT_TEST=tests/unit/" in Path(f"/proc/{pid}/environ").read_bytes()
    except (FileNotFoundError, ProcessLookupError):
        return True


def trace_instances():
    return [name for name in succeed(*WITH_TRACEFS, "ls", "/sys/kernel/tracing/instances").split() if name == "vcpe"]


def footprint():
    """All that a lab could leave behind."""
    processes = [line.split(None, 2) for line in succeed("ps", "-eo", "pid=,stat=,args=").splitlines()]
    marks = ("/run/vcpe", "vcpe.lab.")
    marked = {pid: args for pid, state, args in processes if state[0] != "Z" and any(m in args for m in marks)}
    return {
        "processes": [args for pid, args in marked.items() if not _of_a_unit_test(pid)],
        "namespaces": succeed("ip", "netns", "list"),
        "links": sorted(path.name for path in Path("/sys/class/net").iterdir()),
        "mounts": sorted(line.split()[1] for line in Path("/proc/mounts").read_text().splitlines()),
        "hugepages": Path("/proc/sys/vm/nr_hugepages").read_text(),
        "idle": [path.read_text() for path in sorted(Path("/sys/devices/system/cpu").glob("cpu*/power/pm_qos_res*"))],
        "folders": [folder for folder in ("/run/vcpe", "/run/dpdk") if Path(folder).exists()],
    }


def summary(folder):
    return json.loads((folder / "summary.json").read_text())


def check_emulated_cpe(folder, runtime):
    """Each tenant's line of 1 Mbit/s is full for 6 s. Pollers that take turns on a CPU cannot use all of it."""
    cells = summary(folder)["cells"]
    assert [(it["runtime"], it["router"], it["valid_trials"]) for it in cells] == [
        (runtime, router, 1) for router in ("linux", "dpdk")
    ]
    for cell in cells:
        backups = {it["tenant"]: it["received"] * 8 * 1538 / 6e6 for it in cell["streams"] if it["name"] == "backup"}
        least = 0.8 if cell["router"] == "linux" else 0.1
        assert (list(backups), all(least < it < 1 for it in backups.values())) == ([1, 2], True), backups
        assert cell["shaped"] > 0.9 * cell["lost_in_all"]


def privately(setup, *argv):
    """A command with mounts of its own, which `setup` may change."""
    return ["unshare", "--mount", "sh", "-ec", f'{setup}\nexec "$@"', "sh", *argv]
