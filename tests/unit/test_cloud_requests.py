"""Clouds that behave as ours does not: with outages, zones, tunnels or OVN."""

import http.server
import json
import threading
from types import SimpleNamespace
from unittest import mock

import pytest
import yaml
from openstack.exceptions import BadRequestException, HttpException

from support.hosts import EXISTING, host_vars, server
from support.samples import campaign_file
from vcpe.errors import InputError, LabError
from vcpe.runtimes.openstack import api, deploy, mtu
from vcpe.runtimes.openstack.chain_plan import plan_chain
from vcpe.runtimes.openstack.stock import Stock
from vcpe.spec.loader import load_campaign
from vcpe.spec.plan import Stream, plan_blocks
from vcpe.spec.profiles import shipped_profile
from vcpe.spec.topology import parse_topology

TOKEN = {"expires_at": "2999-01-01T00:00:00Z", "project": {"id": "ours"}, "roles": [{"name": "member"}]}


@pytest.fixture(autouse=True)
def no_pauses(monkeypatch):
    monkeypatch.setattr("time.sleep", lambda _: None)


@pytest.fixture
def gateway(tmp_path, monkeypatch):
    """Before a Keystone, it answers with the statuses in `refusals` first."""
    seen = SimpleNamespace(refusals=[], asked=[])

    class Handler(http.server.BaseHTTPRequestHandler):
        def answer(self):
            seen.asked.append(self.command)
            self.rfile.read(int(self.headers.get("Content-Length", 0)))
            self.send_response(seen.refusals.pop(0) if seen.refusals else 200)
            self.send_header("X-Subject-Token", "token")
            self.end_headers()
            ends = [{"interface": name, "url": f"{seen.url}/{name}/v2"} for name in ("public", "internal")]
            glance = {"type": "image", "endpoints": ends}
            version = {"id": "v2.0", "status": "CURRENT", "links": [{"rel": "self", "href": ""}]}
            self.wfile.write(json.dumps({"token": TOKEN | {"catalog": [glance]}, "version": version}).encode())

        do_GET = do_POST = do_DELETE = answer

        def log_message(self, *_):
            pass

    with http.server.HTTPServer(("127.0.0.1", 0), Handler) as listener, mock.patch.dict("os.environ"):
        threading.Thread(target=listener.serve_forever, args=(0.01,), daemon=True).start()
        seen.url = f"http://127.0.0.1:{listener.server_port}/v3"

        def connect(**more):
            auth = {"auth_url": seen.url, "user_id": "me", "password": "mine", "project_id": "ours"}
            entry = {"auth_type": "v3password", "auth": auth} | more
            (tmp_path / "clouds.yaml").write_text(yaml.safe_dump({"clouds": {"theirs": entry}}))
            return api.connect(host_vars(**EXISTING))

        monkeypatch.setenv("OS_CLIENT_CONFIG_FILE", str(tmp_path / "clouds.yaml"))
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        seen.connect = connect
        yield seen
        listener.shutdown()


@pytest.mark.parametrize("status", [429, 502, 503])
def test_a_request_is_repeated_after_an_outage_unless_it_may_have_created_something(gateway, status):
    gateway.refusals = [status]
    cloud = gateway.connect()
    assert (gateway.asked, cloud.is_admin) == (["POST", "POST"], False)
    for method in ("GET", "DELETE"):
        gateway.refusals = [status] * 3
        assert cloud.sdk.session.request(gateway.url, method).ok
    gateway.refusals, gateway.asked = [status] * 50, []
    for method in ("POST", "GET"):
        with pytest.raises(api.OutageError, match="node: cannot ask"), cloud.doing("ask"):
            cloud.sdk.session.request(gateway.url, method)
    assert gateway.asked == ["POST", *["GET"] * 7]


@pytest.mark.parametrize(("given", "used"), [(None, "public"), ("internal", "internal"), ("internalURL", "internal")])
def test_an_upload_takes_the_entrys_interface(gateway, given, used):
    glance = gateway.connect(**{"interface": given} if given else {}).sdk.image
    assert glance.get_endpoint() == f"{gateway.url}/{used}/v2"


class Nova:
    """Its first `failures` answers to a creation are lost on the way back."""

    def __init__(self, failures=()):
        self.failures, self.made = list(failures), []

    def services(self, binary):
        return [SimpleNamespace(host="node", state="up", availability_zone="edge")]

    def get_flavor(self, _):
        return SimpleNamespace(id="1", extra_specs={})

    def create_server(self, **asked):
        self.made.append(SimpleNamespace(id="1", status="ACTIVE", compute_host="node", **asked))
        if self.failures:
            raise self.failures.pop(0)

    def servers(self, tags):
        return list(self.made)

    def delete_server(self, found):
        self.made.remove(found)


def failing(kind, status):
    error = kind("It failed")
    error.status_code = status
    return error


def deployed(nova, vif_type="ovs"):
    machine = server("baseline", **EXISTING)
    plan = plan_chain(machine, shipped_profile("baseline"), parse_topology("single"), {})
    cloud = api.Cloud(machine.vars, mock.MagicMock(compute=nova))
    cloud.sdk.network.ports.return_value = [SimpleNamespace(name="port", binding_vif_type=vif_type)]
    ids = {plan.flavors[0].name: "1"}
    with mock.patch("vcpe.runtimes.openstack.owned._is_gone", return_value=True):
        deploy.deploy(
            cloud,
            plan,
            Stock(
                image_ids={plan.images[0].name: "1"},
                flavor_ids=ids,
            ),
        )
    return nova.made


def test_a_server_is_made_once_and_in_its_hosts_zone_although_the_answer_was_lost():
    (made,) = deployed(Nova([failing(HttpException, 502), failing(HttpException, 503)]))
    assert (made.host, made.availability_zone) == ("node", "edge")


@pytest.mark.parametrize(("error", "tries"), [(failing(HttpException, 503), 4), (failing(BadRequestException, 400), 1)])
def test_a_refusal_or_an_outage_that_lasts_ends_it_and_leaves_no_server(error, tries):
    nova = Nova([error] * 9)
    with pytest.raises(LabError, match="cannot create the server vcpe-node-r1"):
        deployed(nova)
    assert (9 - len(nova.failures), nova.made) == (tries, [])


def test_a_vhost_user_port_that_no_agent_told_of_is_refused_without_hugepages():
    nova = Nova()
    with pytest.raises(InputError, match="asks for no hugepages, but this node's ports are vhost-user"):
        deployed(nova, "vhostuser")
    assert nova.made == []


@pytest.mark.parametrize(
    ("frames", "topology", "fits"),
    [(1460, "chain", True), (1461, "chain", False), ("imix", "chain", False), (1518, "single", True)],
)
def test_a_frame_that_a_tunnel_between_routers_would_drop_is_refused(tmp_path, frames, topology, fits):
    cloud = api.Cloud(host_vars(**EXISTING), mock.MagicMock())
    neutron = cloud.sdk.network
    neutron.create_network.return_value = SimpleNamespace(mtu=1442)
    blocks = plan_blocks(load_campaign(campaign_file(tmp_path, frames=frames, topologies=topology)))
    if fits:
        mtu.check_blocks(cloud, blocks)
    else:
        with pytest.raises(InputError, match=r"an MTU of 1442, which is room for 1460\. .*lab_networks\.inner"):
            mtu.check_blocks(cloud, blocks)
    assert neutron.create_network.call_count == neutron.delete_network.call_count == (topology == "chain")


def test_a_replay_is_as_large_as_its_largest_frame():
    assert Stream(direction="upstream", pps=1, sizes=(800,), replay="sizes=100:1500,at=0:9999").largest_size == 1500
