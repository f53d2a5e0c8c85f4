"""The guards against running out of memory. They read made-up files, and nothing here takes any."""

from pathlib import PurePosixPath

import pytest

from support.hosts import host_vars
from support.samples import shell_host
from vcpe.errors import LabError
from vcpe.host import memory
from vcpe.runtimes.openstack import container_memory, containers
from vcpe.spec.profiles import shipped_profile
from vcpe.spec.topology import parse_topology

GB = 1 << 30
V2 = {"memory.max": 4 * GB, "memory.current": 3 * GB, "memory.stat": f"active_file 1\ninactive_file {GB}"}
V1 = {"memory.limit_in_bytes": 4 * GB, "memory.usage_in_bytes": GB, "memory.stat": "total_inactive_file 0"}


@pytest.mark.parametrize(
    ("own", "group", "files", "free_mb"),
    [
        ("0::/", "", {}, 8192),
        ("0::/ci/job", "ci/job", V2 | {"memory.max": "max"}, 8192),
        ("0::/ci/job", "ci", V2, 2048),
        ("0::/", "", V2, 2048),
        ("0::/ci/job", "ci", V2 | {"memory.max": 64 * GB}, 8192),
        ("4:memory:/docker/a:b\n1:cpu:/\n0::/", "memory", V1, 3072),
    ],
)
def test_free_memory_is_the_least_of_the_machines_and_each_cgroups(tmp_path, own, group, files, free_mb):
    texts = {"proc/meminfo": "MemFree: 5 kB\nMemAvailable:    8388608 kB", "proc/self/cgroup": own}
    for name, text in (texts | {f"sys/fs/cgroup/{group}/{name}": text for name, text in files.items()}).items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(f"{text}\n")
    assert memory.available_mb(shell_host(tmp_path), PurePosixPath(tmp_path)) == free_mb


def nodes(topology="chain", **variables):
    return [
        (host_vars(name, name, **variables), [(shipped_profile(name), parse_topology(topology))])
        for name in ("baseline", "tuned")
    ]


def test_the_need_grows_with_the_routers_and_their_size():
    usual = container_memory.needed_mb(nodes())
    assert 5000 < usual < 7000
    assert container_memory.needed_mb(nodes("chain-3")) == usual + 2 * 512
    large = nodes(router={"image": "vendor", "template": "t", "size": {"vcpus": 1, "ram_mb": 1024, "disk_gb": 10}})
    assert container_memory.needed_mb(large) == usual + 4 * 512 + 9 * 1024
    assert containers.disk_mb([node for node, _ in large]) > 10 * 1024


def test_containers_that_do_not_fit_are_refused(tmp_path):
    huge = nodes(router={"image": "vendor", "template": "t", "size": {"vcpus": 1, "ram_mb": 1 << 30}})
    with pytest.raises(LabError, match=r"the containers need [\d,]+ MB of memory, and [\d,]+ MB is free"):
        container_memory.require_memory(shell_host(tmp_path), huge)
