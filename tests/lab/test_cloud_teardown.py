"""Teardown without our cloud's passwords. Each host is this machine, with a /run and a /var/lib of its own."""

import pytest
import yaml

from support.lab import BIN, VCPE, run
from vcpe.runtimes.openstack import secrets

pytestmark = [pytest.mark.lab, pytest.mark.untimed]


@pytest.fixture
def inventory(tmp_path):
    """Takes what each host has in its services' stamp."""

    def host(name, stamp):
        home = tmp_path / name
        for folder in ("run", "lib/vcpe"):
            (home / folder).mkdir(parents=True)
        if stamp is not None:
            (home / f"lib/vcpe/{name}.stamp").write_text(stamp)
        mounts = f"mount --bind {home}/run /run; mount --bind {home}/lib /var/lib"
        (home / "sh").write_text(f"""#!/bin/sh\nexec unshare --mount sh -ec '{mounts}; exec sh "$@"' sh "$@"\n""")
        (home / "sh").chmod(0o755)
        return {"hosts": {f"{name}-1": {"ansible_shell_executable": str(home / "sh")}}}

    def write(controller=None, node=None):
        variables = {"ansible_connection": "local", "lab_address": "127.198.20.10", "lab_runtime": "openstack"}
        variables["lab_secrets_dir"] = str(tmp_path / "secrets")
        groups = {"controller": host("controller", controller), "compute": host("compute-node", node)}
        (tmp_path / "hosts.yml").write_text(yaml.safe_dump({"all": {"vars": variables, "children": groups}}))
        return tmp_path / "hosts.yml"

    return write


@pytest.mark.parametrize("stamps", [{"controller": "ready"}, {"controller": "", "node": ""}], ids=["up", "joined"])
def test_down_refuses_a_cloud_that_may_hold_our_things(inventory, stamps, tmp_path):
    done = run(VCPE, "down", "-i", inventory(**stamps))
    assert done.returncode == 2, done.stdout + done.stderr
    assert "Set lab_secrets_dir" in " ".join(done.stderr.split())
    assert not (tmp_path / "secrets").exists()


def test_down_succeeds_where_no_cloud_was_built(inventory):
    done = run(VCPE, "down", "-i", inventory())
    assert done.returncode == 0, done.stderr


def test_down_succeeds_after_a_first_run_that_failed_on_the_controller(inventory, tmp_path):
    (tmp_path / "secrets").mkdir()
    (tmp_path / "secrets/secrets.yml").write_text(
        yaml.safe_dump(dict.fromkeys(secrets.NAMES, "a-password-that-is-unused"))
    )
    auth = {"auth_url": "https://127.198.20.10:5000/v3", "username": "admin", "password": "unused"}
    (tmp_path / "secrets/clouds.yaml").write_text(yaml.safe_dump({"clouds": {"vcpe": {"auth": auth}}}))
    done = run(VCPE, "down", "-i", inventory(controller=""))
    assert done.returncode == 0, done.stderr


def test_a_run_that_was_refused_for_the_passwords_does_not_fail_again_as_it_cleans_up(inventory, tmp_path):
    hosts = inventory(controller="ready", node="ready")
    groups = yaml.safe_load(hosts.read_text())
    groups["all"]["children"]["tester"] = groups["all"]["children"]["controller"]
    hosts.write_text(yaml.safe_dump(groups))
    done = run(BIN / "ansible-playbook", "-i", hosts, "playbooks/teardown.yml", "-e", "__lab_state_remove=all")
    assert done.returncode == 0, done.stdout
    assert "ok: [compute-node-1]" in done.stdout.partition("carry the node's mark")[2].partition("TASK")[0]
