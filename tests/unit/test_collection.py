"""The collection that ansible-galaxy builds, installed in an empty path. No role runs here."""

import json
import re
import tomllib

import pytest
import yaml

from support import ROOT
from support.collection import PUBLIC_ROLES, install_collection
from support.lab import BIN, run, succeed
from vcpe.resources import COLLECTION

AS_FOUND = ("localhost", "-m", "vcpe.lab.plan_tuning", "-a", "profile=as-found")  # which reads nothing of its host


@pytest.fixture(scope="module")
def there(tmp_path_factory):
    return install_collection(tmp_path_factory.mktemp("galaxy"))


def installed(there):
    return there["cwd"] / "collections/ansible_collections/vcpe/lab"


def test_it_has_what_the_wheels_copy_has_and_no_tests_or_runs(there):
    folder = installed(there)
    extras = {"MANIFEST.json", "FILES.json", "README.md", "CHANGELOG.md", "LICENSE", "galaxy.yml"}
    assert {path.name for path in folder.iterdir()} ^ {path.name for path in COLLECTION.iterdir()} == extras
    assert ((folder / "reports/templates/page.html.j2").exists(), (folder / "reports/runs").exists()) == (True, False)
    version = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["version"]
    assert json.loads((folder / "MANIFEST.json").read_text())["collection_info"]["version"] == version


def test_ansible_doc_shows_each_public_role_with_the_variables_of_its_defaults_and_its_readme(there):
    names = [f"vcpe.lab.{role}" for role in PUBLIC_ROLES]
    shown = json.loads(succeed(BIN / "ansible-doc", "--type=role", "--json", *names, **there))
    assert {path.parent.name for path in installed(there).glob("roles/*/README.md")} == set(PUBLIC_ROLES)
    for role, name in zip(PUBLIC_ROLES, names, strict=True):
        folder, options = installed(there) / "roles" / role, shown[name]["entry_points"]["main"]["options"]
        defaults = yaml.safe_load((folder / "defaults/main.yml").read_text())
        assert {option: spec.get("default") for option, spec in options.items()} == defaults
        assert f"<!-- generated: role {role} -->" in (folder / "README.md").read_text()


def test_ansible_doc_shows_the_public_actions(there):
    assert list(json.loads(succeed(BIN / "ansible-doc", "--list", "--json", "vcpe.lab", **there))) == [AS_FOUND[2]]
    assert "realtime_vcpus" in succeed(BIN / "ansible-doc", AS_FOUND[2], **there)


@pytest.mark.parametrize("role", PUBLIC_ROLES)
def test_a_public_role_uses_no_internal_role_or_variable(role):
    text = " ".join(path.read_text() for path in (ROOT / "roles" / role).rglob("*") if path.suffix in (".yml", ".j2"))
    assert set(re.findall(r"name: vcpe\.lab\.(\w+)", text)) <= set(PUBLIC_ROLES)
    assert re.findall(r"\b_*lab_\w+|ansible_facts|hostvars|groups\b", text) == []


def test_its_actions_work_with_the_package_and_ask_for_it_where_it_is_missing(there, tmp_path):
    assert "plan: null" in succeed(BIN / "ansible", *AS_FOUND, **there)
    wrong = run(BIN / "ansible", *AS_FOUND[:-1], "profile=tunde", **there)
    assert 'tuning_profile: "tunde" is no profile' in wrong.stdout
    (tmp_path / "vcpe.py").write_text("raise ModuleNotFoundError('vcpe', name='vcpe')")
    done = run(BIN / "ansible", *AS_FOUND, cwd=there["cwd"], env=there["env"] | {"PYTHONPATH": str(tmp_path)})
    assert "vcpe.lab needs the Python package vcpe" in done.stdout + done.stderr
