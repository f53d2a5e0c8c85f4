"""The Debian roots that the node, cloud and rack tests boot. Each is kept for as long as its recipe stays the same."""

import hashlib
import os
import shutil
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import yaml

from support import ROOT
from support.lab import succeed
from support.samples import shell_host
from vcpe.host.shell import STATE_DIR
from vcpe.runtimes.openstack import containers

CACHE = Path("/var/cache/vcpe/test-node")
SUITES = {"12": "bookworm", "13": "trixie"}


def _variable(role, name):
    return yaml.safe_load((ROOT / f"roles/{role}/vars/main.yml").read_text())[name]


def _services():
    return _variable("controller", "controller_packages") + _variable("nova_node", "nova_node_packages")


def _bootable_root(name, release, more_packages=(), finish=None):
    sets = _variable("lab", "lab_packages")
    packages = [name.split(" | ")[0] for names in sets.values() for name in names]
    packages += ["tuned", "driverctl", *more_packages]
    recipe = ROOT / "tests/node/make-root"
    scripts = recipe.read_bytes() + (ROOT / "roles/containers/files/make-root").read_bytes()
    digest = hashlib.sha256(scripts + repr(packages).encode()).hexdigest()[:12]
    root = CACHE / f"{name}-{digest}"
    if not root.exists():
        for old in CACHE.glob(f"{name}-*"):
            shutil.rmtree(old)
        CACHE.mkdir(parents=True, exist_ok=True)
        succeed(recipe, SUITES[release], f"{root}.partial", *packages, timeout=1800)
        if finish:
            succeed("sh", finish, f"{root}.partial")
        Path(f"{root}.partial").rename(root)
    return root


def server_root():
    release = os.environ.get("VCPE_TEST_RELEASE", "13")
    return _bootable_root(release, release, ["sosreport" if release == "12" else "sos", "xz-utils"])


def rack_root():
    """For both of the rack's hosts. Debian's installer would have brought AppArmor, which confines Nova's guests."""
    packages = [*_services(), "apparmor", "systemd-container"]
    return _bootable_root("rack", "13", packages, finish=ROOT / "roles/containers/files/quiet-root")


def cloud_root():
    """The one that the containers role would build."""
    sets = _variable("lab", "lab_packages")
    folder, _ = containers.ensure_root(shell_host(STATE_DIR), sets["any_host"] + sets["neighbours"] + _services(), True)
    return Path(folder)


def idle_builder():
    """One build at a time, on the CPU time that the tests leave."""
    return ThreadPoolExecutor(1, initializer=lambda: os.setpriority(os.PRIO_PROCESS, threading.get_native_id(), 19))
