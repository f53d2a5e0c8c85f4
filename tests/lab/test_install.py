"""The main job with no checkout, from a wheel and from a git URL. Every path has a space in it."""

import os
import re
import shutil
import sys
from importlib.metadata import version
from pathlib import Path
from types import SimpleNamespace

import pytest

from support import ROOT
from support.lab import footprint, succeed, summary
from support.samples import campaign_file

pytestmark = pytest.mark.lab

# pip compiles nothing here, and each of a run's processes would compile all that it loads.
COMPILING = {name: value for name, value in os.environ.items() if name != "PYTHONDONTWRITEBYTECODE"}


@pytest.fixture(scope="session")
def packages(tmp_path_factory):
    """The wheel is built from the source archive, as `python -m build` does it."""
    folder = tmp_path_factory.mktemp("packages")
    ignored = shutil.ignore_patterns(".*", "__pycache__", "runs")
    repository = shutil.copytree(ROOT, folder / "repository", symlinks=True, ignore=ignored)
    shutil.copy(ROOT / ".gitignore", repository)
    for command in ("init", "add .", "-c user.name=test -c user.email=test@localhost commit -m all"):
        succeed("git", *command.split(), cwd=repository)
    build = (sys.executable, "-m", "hatchling", "build", "--directory", folder, "--target")
    succeed(*build, "sdist", cwd=repository)
    succeed("tar", "-xf", *folder.glob("*.tar.gz"), "--one-top-level=unpacked", "--strip-components=1", cwd=folder)
    succeed(*build, "wheel", cwd=folder / "unpacked")
    shutil.rmtree(folder / "unpacked")
    return SimpleNamespace(wheel=next(folder.glob("*.whl")), url=f"git+file://{repository}")


@pytest.fixture(scope="session")
def venv(packages, tmp_path_factory):
    """It has what the wheel asks for and no more, in the locked versions."""
    folder = tmp_path_factory.mktemp("home") / "my tools"
    succeed(sys.executable, "-m", "venv", folder)
    versions = folder / "versions.txt"
    versions.write_text("\n".join(re.findall(r"(?m)^(\w.*) \\$", (ROOT / "requirements/run.lock").read_text())))
    succeed(folder / "bin/pip", "install", "--no-compile", "--constraint", versions, packages.wheel, timeout=900)
    succeed(folder / "bin/python", "-c", "import ansible.cli.playbook, vcpe.report.build", env=COMPILING)
    return folder


def install(venv, package, *options):
    succeed(venv / "bin/pip", "install", "--force-reinstall", "--no-deps", "--no-compile", *options, package)


def installed_files(site):
    paths = [path for part in ("vcpe", "ansible_collections/vcpe") for path in (site / part).rglob("*")]
    return {path.relative_to(site): path.read_bytes() for path in paths if path.is_file() and path.suffix != ".pyc"}


@pytest.fixture
def venv_from_git(packages, venv):
    install(venv, packages.url)
    yield venv
    install(venv, packages.wheel)


def assert_compares_both_profiles(folder):
    (run,) = folder.glob("reports/runs/*")
    found = summary(run)
    assert [(cell["profile"], cell["valid_trials"]) for cell in found["cells"]] == [("baseline", 1), ("tuned", 1)]
    assert found["comparisons"]
    assert (run / "report.html").stat().st_size


@pytest.mark.untimed
def test_a_wheel_and_a_git_url_install_the_same_files(packages, venv, tmp_path):
    install(venv, packages.url, "--target", tmp_path)
    from_wheel = installed_files(*venv.glob("lib/*/site-packages"))
    assert Path("ansible_collections/vcpe/lab/playbooks/site.yml") in from_wheel
    assert installed_files(tmp_path) == from_wheel


@pytest.mark.untimed
def test_the_help_names_the_installed_manual(venv):
    manual = Path(succeed(venv / "bin/vcpe", "--help").partition("The manual: ")[2].strip())
    assert manual.is_relative_to(venv)
    assert {page.name for page in manual.iterdir()} == {page.name for page in (ROOT / "docs").iterdir()}


@pytest.mark.untimed
def test_the_manuals_commands_install_the_collection_beside_the_packages_own(venv, tmp_path):
    commands = re.findall(r"(?m)^ansible-galaxy .*", (ROOT / "docs/roles.md").read_text())
    script = "\n".join([*commands, "ansible-galaxy collection list vcpe.lab"]).replace(" dist", " ~/dist")
    said = succeed(
        "sh", "-ec", script, env={"PATH": f"{venv}/bin:/usr/bin:/bin", "HOME": tmp_path, "LC_ALL": "C.UTF-8"}
    )
    assert (tmp_path / "my-playbooks/collections/ansible_collections/vcpe/lab/MANIFEST.json").exists()
    assert said.split()[-2:] == ["vcpe.lab", version("vcpe")]


def test_the_wheels_command_runs_from_any_folder(no_lab, venv, tmp_path):
    (folder := tmp_path / "my results").mkdir()
    (folder / "yaml.py").write_text("raise SystemExit")
    succeed(venv / "bin/vcpe", "run", campaign_file(folder).name, cwd=folder, env=COMPILING)
    assert_compares_both_profiles(folder)
    assert footprint() == no_lab


@pytest.mark.slow
def test_the_git_urls_playbooks_run_from_a_new_lab_folder(no_lab, venv_from_git, tmp_path):
    succeed(venv_from_git / "bin/vcpe", "init", folder := tmp_path / "my lab")
    campaign_file(folder)
    playbooks = ("vcpe.lab.site", "vcpe.lab.campaign", "vcpe.lab.teardown")
    succeed(venv_from_git / "bin/ansible-playbook", *playbooks, cwd=folder, env=COMPILING)
    assert_compares_both_profiles(folder)
    assert footprint() == no_lab
