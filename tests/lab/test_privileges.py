"""Other users and other machines, made of private mounts so that this machine stays as it is."""

import os
import pty
import select
import shlex
import shutil
import subprocess
import tempfile
from pathlib import Path

import pytest

from support import ROOT
from support.lab import VCPE, footprint, privately, run
from support.samples import campaign_file, stored_run

pytestmark = [pytest.mark.lab, pytest.mark.untimed]

UID = 54321
PASSWORD = "s3cret {{ x }}"


@pytest.fixture
def home():
    with tempfile.TemporaryDirectory() as folder:
        os.chown(folder, UID, UID)
        yield Path(folder)


@pytest.fixture
def as_user(tmp_path, home):
    def command(*argv, may_sudo=False):
        etc = tmp_path / "etc"
        if not etc.exists():
            shutil.copytree("/etc", etc, symlinks=True, ignore_dangling_symlinks=True)
        root, closed = shlex.quote(str(ROOT)), [path for path in ROOT.parents if not path.stat().st_mode & 0o001]
        setup = [
            f"mount --bind {etc} /etc",
            f"id visitor >/dev/null 2>&1 || useradd --no-log-init --uid {UID} --home-dir {home} visitor",
            f"echo {shlex.quote(f'visitor:{PASSWORD}')} | chpasswd",
            f"echo '{'visitor ALL=(ALL) ALL' * may_sudo}' >/etc/sudoers.d/visitor",
        ]
        if closed:  # The checkout lies in a folder that only its owner may enter.
            setup += [f"mount --bind {root} /mnt", f"mount -t tmpfs none {closed[-1]}"]
            setup += [f"mkdir -p {root} {home}", f"mount --move /mnt {root}"]
        user = ["setpriv", "--reuid=visitor", "--regid=visitor", "--clear-groups", "--reset-env"]
        return privately("\n".join([*setup, f"cd {home}"]), *user, *map(str, argv))

    return command


def converse(argv):
    """Runs on a terminal, and answers each prompt for a password."""
    terminal, far_end = pty.openpty()
    screen = ""
    command = ["env", "TERM=xterm", "setsid", "--ctty", *argv]
    with subprocess.Popen(command, stdin=far_end, stdout=far_end, stderr=far_end) as process:
        os.close(far_end)
        try:
            while select.select([terminal], [], [], 120)[0]:
                screen += os.read(terminal, 65536).decode(errors="replace")
                if screen.endswith(("password for visitor: ", "Become password: ")):
                    os.write(terminal, f"{PASSWORD}\n".encode())
        except OSError:  # The terminal closes when the command ends.
            process.wait(30)
        finally:
            os.close(terminal)
            process.kill()
    return process.returncode, screen


def test_sudo_is_asked_once_and_the_user_owns_the_results(no_lab, as_user, home):
    code, screen = converse(
        as_user(VCPE, "run", campaign_file(home, profiles="baseline", rate="50 pps"), may_sudo=True)
    )

    assert code == 0, screen
    assert screen.count("password for") == 1
    assert PASSWORD not in screen
    assert "0/1" in screen
    assert len(list(home.glob("reports/runs/*/report.html"))) == 1
    assert {path.stat().st_uid for path in home.glob("reports/**/*")} == {UID}
    assert footprint() == no_lab


def test_the_become_password_is_asked_for_once_and_reaches_the_hosts(no_lab, as_user):
    code, screen = converse(as_user(VCPE, "down", "--ask-become-pass", may_sudo=True))
    assert (code, screen.count("password"), PASSWORD in screen, "The lab is down." in screen) == (0, 1, False, True)


def test_a_user_without_sudo_is_told_so_but_can_plan_and_report(no_lab, as_user, home):
    code, screen = converse(as_user(VCPE, "run"))
    assert code == 3
    assert "the lab needs root, and this user cannot get it" in screen.splitlines()[-1]

    folder = stored_run(home).path
    os.chown(folder, UID, UID)
    assert run(*as_user(VCPE, "plan", "quick")).returncode == 0
    assert run(*as_user(VCPE, "report", folder)).returncode == 0


def test_root_without_capabilities_is_told_so(no_lab, tmp_path):
    done = run("setpriv", "--bounding-set=-net_admin", VCPE, "run", "-o", tmp_path / "run")
    assert done.returncode == 3
    assert done.stderr.splitlines()[-1].startswith("local: root here may not create and configure network namespaces.")
    assert footprint() == no_lab


def test_an_unsupported_distribution_is_refused_before_any_change(no_lab, tmp_path):
    (tmp_path / "os-release").write_text('PRETTY_NAME="Fedora Linux 41"\nID=fedora\nVERSION_ID=41\n')
    setup = f"mount --bind {tmp_path}/os-release /etc/os-release"
    done = run(*privately(setup, VCPE, "run", "-o", tmp_path / "run"))
    assert done.returncode == 3
    assert done.stderr.splitlines()[-1] == "local: Fedora Linux 41 is not supported. Use Debian 12 or 13."
    assert (footprint(), (tmp_path / "run").exists()) == (no_lab, False)

    doctor = run(*privately(setup, VCPE, "doctor"))
    assert doctor.returncode == 3
    assert "blocked distribution: Fedora Linux 41" in doctor.stdout
