"""Inventories as people write them: in the model alone, and as Ansible reads them for `vcpe plan`."""

import json
import re

import pytest

from support.cli import call
from support.hosts import facts, host_vars
from support.lab import BIN, run, succeed
from support.samples import campaign_file
from vcpe.cli import ansible_settings, inventory
from vcpe.errors import InputError
from vcpe.host.nics import Nic
from vcpe.node.machine import describe_server
from vcpe.precheck.rack import check_plan
from vcpe.precheck.server import check_speeds
from vcpe.resources import resource
from vcpe.spec.inventory import Variables, meant_name, read_inventory
from vcpe.spec.inventory_files import read_settings
from vcpe.spec.loader import load_campaign
from vcpe.spec.plan import plan_blocks

GROUPS = {"all": ["n1", "t1"], "compute": ["n1"], "tester": ["t1"]}
TESTER = host_vars("t1", is_node=False, is_tester=True)
# Nothing answers there, so a command that touched a host would fail otherwise.
INI = "[compute]\nn1 {}\n[tester]\nt1\n[all:vars]\nansible_connection=local\nansible_shell_executable=/bin/false\n"


def model(tmp_path, text="", groups=GROUPS, **given):
    def variables_of(host):
        return Variables(list(given) * (host == "n1"), given.get)

    return read_inventory(groups, variables_of, read_settings([tmp_path / "hosts"], lambda _: text))


@pytest.mark.parametrize(
    ("name", "given", "read"),
    [
        *(("local", it, True) for it in (1, "y", "Yes", "TRUE", "on")),
        *(("cloud", it, None) for it in ("false", False, "None", "")),
        ("runtime", "OpenStack", "openstack"),
        ("tester_backend", "DPDK", "dpdk"),
        ("nic_node", "null", None),
    ],
)
def test_each_spelling_of_a_value_is_read(tmp_path, name, given, read):
    assert getattr(model(tmp_path, **{f"lab_{name}": given}).hosts["n1"], name) == read


@pytest.mark.parametrize(
    ("name", "given", "words"),
    [
        ("lab_runtime", "kvmm", "Use one of: namespace, qemu, openstack."),
        ("lab_cloud", "yes", "Give the name of an entry in clouds.yaml."),
        ("lab_ports", "{lan:a,wan:b}", "write it as JSON in single quotes."),
        ("lab_ports", {"LAN": "a", "wan": "b"}, 'Did you mean "lan"?'),
        ("report_strict", "sure", "Write true or false."),
        ("lab_profil", "as-found", 'Did you mean "lab_profile"?'),
    ],
)
def test_a_wrong_value_is_refused_with_the_line_that_gave_it_to_the_host(tmp_path, name, given, words):
    text = f"[all:vars]\n{name}=1\n[compute]\nn1 {name}=2\n[tester]\nt1 {name}=3\n"
    with pytest.raises(InputError, match=rf"hosts:4: n1: {name}.*{re.escape(words)}$"):
        model(tmp_path, text, **{name: given})


@pytest.mark.parametrize(
    ("name", "meant"),
    [
        ("lab_reboot_okay", "lab_reboot_ok"),
        ("lab_reboot", "lab_reboot_ok"),
        ("LAB_RUNTIME", "lab_runtime"),
        ("lab-runtime", "lab_runtime"),
        ("lab_rutnime", "lab_runtime"),
        ("labprofile", "lab_profile"),
        ("lab_tester_port", "lab_tester_ports"),
        ("lab_adress", "lab_address"),
        ("campain_file", "campaign_file"),
    ],
)
def test_a_near_miss_is_known(name, meant):
    assert meant_name(name) == meant


def test_neither_the_roles_names_nor_unrelated_ones_are_near_misses():
    roles = " ".join(path.read_text() for path in resource("roles").rglob("*.yml"))
    ours = set(re.findall(r"\b_*(?:lab|campaign|report|audit|preflight)_\w+", roles))
    others = ["lab_name", "lab_owner", "lab_location", "lab_rack", "lab_router_ip", "lab_cloud_user", "profle"]
    assert ({"campaign_file", "lab_host"} <= ours, set(map(meant_name, [*ours, *others]))) == (True, {None})


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("[compute]\nn1 lab_profile=as-found lab_profile=tuned", "hosts:2: lab_profile is set twice."),
        (
            "[compute]\nn1 lab_profile=as-found\n[rack]\nn1 lab_profile=tuned",
            "hosts:4: lab_profile is set on line 2 too.",
        ),
        ("[all:vars]\nlab_ssh=no\n\nlab_ssh = yes", "hosts:4: lab_ssh is set on line 2 too."),
        ("[all:vars]\nlab_cloud=theirs  # or ours", "hosts:2: lab_cloud has a comment"),
        ("lab_ssh: no\nlab_ssh: yes", "hosts:2: lab_ssh is set on line 1 too."),
        ("compute:\n  lab_profile: as-found\n  hosts: {n1: }", "hosts:2: lab_profile stands directly in a group."),
        ("lab_ports: {lan: a, lan: b}", "hosts:1: lan is set twice."),
        ("all:\n  hosts:\n    n1: {lab_profile: as-found}\n    n1:", "hosts:4: n1 is set on line 3 too."),
    ],
)
def test_what_ansible_would_take_without_a_word_is_refused(tmp_path, text, words):
    with pytest.raises(InputError, match=re.escape(words)):
        model(tmp_path, text)


@pytest.mark.parametrize(
    "text",
    [
        "[compute]\nn1 lab_ssh=no # why\nn2 lab_ssh=yes\n[rack]\nn1 lab_ssh=no",
        "[all:vars]\nlab_local=True # so\nx=1\nx=2",
        "a: &a {lab_ssh: no}\nb: {<<: *a, lab_ssh: yes}\nmine: 1\nmine: 2",
    ],
)
def test_harmless_repeats_and_comments_are_read(tmp_path, text):
    assert list(model(tmp_path, text).hosts) == ["n1", "t1"]


def test_a_misspelt_group_is_named(tmp_path):
    with pytest.raises(InputError, match="has the group Compute, and no host in compute"):
        model(tmp_path, groups={"Compute": ["n1"], "tester": ["t1"]})


def blocks(tmp_path, **keys):
    return plan_blocks(load_campaign(campaign_file(tmp_path, **keys)))


@pytest.mark.parametrize(
    ("variables", "keys", "words"),
    [
        ({"ports": {"lan": "0000:3B:00.0", "wan": "3b:00.0"}}, {}, "lab_ports names 0000:3B:00.0 twice"),
        ({}, {"topologies": "chain-3"}, "room for 2 routers, and chain-3 has 3"),
        ({"cpus": {"routers": 1}, "topology": "chain"}, {}, "room for 1 router, and chain has 2"),
        ({"cpus": {"vnf": "2-3"}}, {"topologies": "chain"}, "room for 1 router"),
        ({"cpus": {"vnf": "2-3", "routers": 2}}, {}, "vnf is 2 CPUs short"),
        ({"cpus": {"vnf": "2-5", "pmd": 5}}, {}, "CPU 5 is in both pmd and vnf"),
        ({}, {"rate": "1000 Gbps"}, "the fastest link carries 400,000"),
    ],
)
def test_a_rack_that_contradicts_itself_is_refused(tmp_path, variables, keys, words):
    check_plan([host_vars(), TESTER], blocks(tmp_path))
    with pytest.raises(InputError, match=words):
        check_plan([host_vars(**variables), TESTER], blocks(tmp_path, **keys))


def test_a_rate_above_a_cabled_links_speed_is_refused(tmp_path):
    node = host_vars(ports={"lan": "a", "wan": "b"})
    cards = [Nic(name="a", pci="0000:01:00.0", speed_mbps=10_000), Nic(name="b", pci="0000:01:00.1", speed_mbps=1000)]
    machine = describe_server(node, facts(), cards, ["a", "b"])
    check_speeds(machine, [node, TESTER], blocks(tmp_path, rate="1 Gbps"))
    with pytest.raises(InputError, match="1,100 Mbit/s with the frames 256, and b of node carries 1,000"):
        check_speeds(machine, [node, TESTER], blocks(tmp_path, rate="1.1 Gbps"))


def plan(folder, *options):
    inventory.read.cache_clear()
    return call("plan", "ablation", "-i", "hosts", "--json", *options, cwd=folder)


def left_out(done):
    assert done.returncode == 0, done.stderr
    return set(json.loads(done.stdout)["campaign"]["knobs_left_out"])


def test_templates_and_a_vault_are_read_with_the_folders_settings_or_a_typed_password(tmp_path, monkeypatch):
    (tmp_path / "hosts").write_text(INI.format('lab_runtime="{{ secret }}" lab_cloud=false'), newline="\r\n")
    (tmp_path / "group_vars").mkdir()
    (tmp_path / "group_vars/all.yml").write_text("secret: OpenStack\n")
    (tmp_path / "key").write_text("sésame\n")
    succeed(BIN / "ansible-vault", "encrypt", "--vault-password-file=key", "group_vars/all.yml", cwd=tmp_path)
    locked = plan(tmp_path)
    assert (locked.returncode, "Add --ask-vault-pass" in locked.stderr) == (2, True)
    with monkeypatch.context() as typing:
        typing.setattr("sys.stdin.isatty", lambda: True)
        typing.setattr("getpass.getpass", lambda _: "sésame")
        typed = plan(tmp_path, "--ask-vault-pass")
    (tmp_path / "ansible.cfg").write_text("[defaults]\nvault_password_file = key\nstdout_callback = minimal\n")
    done = plan(tmp_path)
    assert left_out(done) == left_out(typed) == {"hugepages"}
    assert "A run would still be refused. n1: lab_ports is not set" in done.stderr


@pytest.mark.parametrize(
    ("variables", "encoding", "words"),
    [
        ('lab_profile="{{ mine }}"', "utf-8", "hosts:2: n1: lab_profile: cannot be worked out: 'mine' is undefined."),
        ("lab_ssh", "utf-8", "Expected key=value host variable assignment, got: lab_ssh"),
        ("", "utf-16", "Save hosts as UTF-8 without a byte order mark."),
    ],
)
def test_what_ansible_cannot_read_is_named(tmp_path, variables, encoding, words):
    (tmp_path / "hosts").write_text(INI.format(variables), encoding)
    done = plan(tmp_path)
    assert (done.returncode, words in " ".join(done.stderr.split())) == (2, True), done.stderr


@pytest.mark.parametrize("command", [["doctor"], ["run", "quick"]])
def test_a_rack_without_ports_is_refused_before_a_host_is_touched(tmp_path, command):
    (tmp_path / "hosts").write_text(INI.format(""))
    done = call(*command, "-i", "hosts", cwd=tmp_path)
    assert (done.returncode, "n1: lab_ports is not set" in done.stderr) == (2, True), done.stderr


def test_a_plain_playbook_refuses_a_near_miss_and_heeds_its_own_variables(tmp_path):
    (tmp_path / "hosts").write_text(INI.format("lab_profil=as-found"))
    done = run(BIN / "ansible-playbook", "-i", tmp_path / "hosts", "vcpe.lab.site")
    assert (done.returncode, "hosts:2: n1: lab_profil: is no variable" in " ".join(done.stdout.split())) == (2, True)
    (tmp_path / "hosts").write_text(INI.format("lab_runtime=qemu"))
    (tmp_path / "mine.yml").write_text("- {import_playbook: vcpe.lab.inventory, vars: {lab_runtime: kvmm}}\n")
    assert '"kvmm"' in run(BIN / "ansible-playbook", "-i", tmp_path / "hosts", tmp_path / "mine.yml").stdout


@pytest.mark.parametrize("playbook", ["site", "campaign"])
def test_a_limit_that_leaves_the_tester_out_is_named(playbook):
    done = run(BIN / "ansible-playbook", "-i", "inventories/example-lab", f"vcpe.lab.{playbook}", "--limit=tuned-1")
    assert (done.returncode, "--limit leaves out tester-1" in " ".join(done.stdout.split())) == (2, True)


def test_the_users_settings_win_and_ours_fill_the_rest(tmp_path, monkeypatch):
    (tmp_path / "ansible.cfg").write_text("[defaults]\ncollections_path = mine\n[ssh_connection]\nssh_args = -J jump\n")
    monkeypatch.chdir(tmp_path)
    found = ansible_settings.environment()
    assert ("ANSIBLE_SSH_ARGS" in found, found["ANSIBLE_PIPELINING"]) == (False, "true")
    assert found["ANSIBLE_COLLECTIONS_PATH"].endswith(f":{tmp_path}/mine")
