"""Where requests go, with one recording server as Keystone and another as the user's proxy."""

import os
from types import SimpleNamespace
from unittest import mock

import pytest
import yaml
from keystoneauth1.exceptions import Unauthorized

from support import cloud
from support.hosts import CONTROLLER, EXISTING, ON_CLOUD, host_vars
from support.proxy import PROXY_VARIABLES, recorder, without_proxies
from vcpe.errors import InputError, LabError
from vcpe.runtimes.openstack import access, api, secrets

LOGIN = "POST /v3/auth/tokens"


def read_yaml(path):
    return yaml.safe_load(path.read_text())


@pytest.fixture
def own(tmp_path, monkeypatch):
    """A node of our cloud, and what its Keystone was asked."""
    controller = CONTROLLER | {"address": "127.0.0.2", "public_address": "127.0.0.1"}
    node = host_vars(**ON_CLOUD | {"controller": controller}, secrets_dir=str(tmp_path))
    secrets.ensure(node, None)
    known = secrets.load(node, read_yaml)
    (tmp_path / "server.pem").write_text(known.fill("<secret:tls_key><secret:certificate>"))
    with (
        recorder(tmp_path / "server.pem") as (port, asked),
        mock.patch.dict(os.environ, without_proxies(os.environ), clear=True),
    ):
        monkeypatch.setitem(access.API_PORTS, "identity", port)
        secrets.ensure(node, read_yaml)
        entry = yaml.safe_load((tmp_path / "clouds.yaml").read_text())["clouds"]["vcpe"]
        yield SimpleNamespace(node=node, asked=asked, entry=entry)


@pytest.fixture(params=PROXY_VARIABLES)
def proxied(own, request):
    with recorder() as (port, requests):
        os.environ.update({request.param: f"http://127.0.0.1:{port}", "NO_PROXY": "example.org"})
        yield requests


def test_our_cloud_is_never_asked_through_the_users_proxy(own, proxied):
    with pytest.raises(InputError, match=r"refused the credentials\. Check that lab_secrets_dir"):
        api.connect(own.node)
    assert (proxied, LOGIN in own.asked) == ([], True)


def test_the_tests_do_not_use_the_proxy_either(own, proxied):
    with pytest.raises(Unauthorized):
        cloud.connect(own.entry).session.get_token()
    assert (proxied, LOGIN in own.asked) == ([], True)


def test_an_existing_cloud_is_asked_through_it(own, proxied, tmp_path):
    os.environ["OS_CLIENT_CONFIG_FILE"] = str(tmp_path / "clouds.yaml")
    with pytest.raises(LabError, match="Keystone does not answer"), mock.patch("time.sleep"):
        api.connect(host_vars(**EXISTING | {"cloud": "vcpe"}))
    assert (own.asked, set(proxied)) == ([], {f"CONNECT 127.0.0.1:{access.API_PORTS['identity']}"})


def test_no_password_goes_to_a_keystone_that_lacks_our_key(own, tmp_path):
    stranger = own.node.model_copy(update={"secrets_dir": str(tmp_path / "other")})
    secrets.ensure(stranger, None)
    with (
        pytest.raises(InputError, match=r"certificate is not trusted\. Check that lab_secrets_dir"),
        mock.patch("time.sleep"),
    ):
        api.connect(stranger)
    assert own.asked == []


def test_a_folder_of_secrets_may_be_moved(own, tmp_path):
    (moved := tmp_path / "moved").mkdir()
    for name in ("clouds.yaml", "controller.crt"):
        (tmp_path / name).rename(moved / name)
    with pytest.raises(InputError, match="refused the credentials"):
        api.connect(own.node.model_copy(update={"secrets_dir": str(moved)}))


def test_another_files_entry_never_stands_in_for_our_clouds(own, tmp_path, monkeypatch):
    """The SDK's next choice is the clouds.yaml of the current folder."""
    monkeypatch.setattr("openstack.config.loader.CONFIG_FILES", [str(tmp_path / "clouds.yaml")])
    with pytest.raises(InputError, match="set lab_secrets_dir"):
        api.connect(own.node.model_copy(update={"secrets_dir": str(tmp_path / "absent")}))
    assert own.asked == []
