import pytest
import yaml

from support.hosts import ON_CLOUD, host_vars
from vcpe.errors import InputError, LabError
from vcpe.host.shell import Host, Result
from vcpe.runtimes.openstack import secrets, services
from vcpe.runtimes.openstack.access import own_environment
from vcpe.runtimes.openstack.services import Services


def read_yaml(path):
    return yaml.safe_load(path.read_text())


@pytest.fixture
def node(tmp_path):
    node = host_vars(**ON_CLOUD, secrets_dir=str(tmp_path))
    assert secrets.ensure(node, read_yaml)
    return node


def test_passwords_are_generated_once_and_kept_private(node, tmp_path):
    first = read_yaml(tmp_path / "secrets.yml")
    assert not secrets.ensure(node, read_yaml)
    assert read_yaml(tmp_path / "secrets.yml") == first
    assert len(set(first.values())) == len(secrets.NAMES)
    assert {path.stat().st_mode & 0o777 for path in tmp_path.iterdir()} == {0o600}
    assert first["admin"] not in repr(secrets.load(node, read_yaml))


def test_a_file_that_others_may_read_is_refused_unless_it_is_in_vault(node, tmp_path):
    path, known = tmp_path / "secrets.yml", secrets.load(node, read_yaml)
    path.chmod(0o644)
    with pytest.raises(InputError, match="others may read"):
        secrets.load(node, read_yaml)
    path.write_text("$ANSIBLE_VAULT;1.1;AES256\n")
    assert secrets.load(node, lambda _: known.passwords) == known


def test_a_relative_folder_is_not_left_for_ansible_to_seek_beside_the_playbook(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    node, asked = host_vars(**ON_CLOUD, secrets_dir="my secrets"), []
    secrets.ensure(node, read_yaml)
    secrets.load(node, lambda path: asked.append(path) or read_yaml(path))
    assert asked == [tmp_path / "my secrets/secrets.yml"]
    assert own_environment(node)["OS_CLIENT_CONFIG_FILE"] == str(tmp_path / "my secrets/clouds.yaml")


def test_a_password_that_would_need_quoting_is_refused_and_not_shown(node):
    passwords = secrets.generate(node.controller).passwords | {"nova": "it's @ a long sentence"}
    with pytest.raises(InputError, match='"nova" needs a password') as refusal:
        secrets.load(node, lambda _: passwords)
    assert "sentence" not in str(refusal.value)


def test_a_log_that_holds_a_password_is_shown_without_it(node):
    known = secrets.generate(node.controller)
    host = Host(
        "controller", lambda *_: Result(1, f"cannot reach rabbit://openstack:{known.passwords['rabbitmq']}", "")
    )
    with pytest.raises(LabError, match=r"rabbit://openstack:\(hidden\)"):
        services.start(host, ["nova-api"], known)


def test_services_that_somebody_else_runs_are_not_taken_over():
    host = Host("controller", lambda command, _: Result(int("test -e" in command), "inactive\nactive\n", ""))
    with pytest.raises(InputError, match="mariadb runs here, and vcpe would replace its configuration"):
        services.refuse_strangers(host, Services(name="controller", units=("keystone", "mariadb")))
