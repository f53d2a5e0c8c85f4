"""This machine's lab through a real SSH server on loopback, which is cut off in a trial."""

import contextlib
import os
import signal
import socket
from pathlib import Path

import pytest
import yaml

from support.faults import assert_only_the_second_was_added, finished, in_second_trial, resume_as_told
from support.lab import VCPE, background, footprint, succeed, wait_for
from support.samples import campaign_file

pytestmark = pytest.mark.lab


class Sshd(contextlib.ExitStack):
    def __init__(self, folder):
        super().__init__()
        with socket.create_server(("127.0.0.1", 0)) as free:
            self.port = free.getsockname()[1]
        self.key = folder / "key"
        succeed("ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", self.key)
        Path("/run/sshd").mkdir(exist_ok=True)

    def start(self):
        options = [f"ListenAddress=127.0.0.1:{self.port}", f"AuthorizedKeysFile={self.key}.pub", "StrictModes=no"]
        options += ["PidFile=none", "PasswordAuthentication=no", "UsePAM=yes"]
        options += [f"SetEnv=HOME={self.key.parent}"]  # or each command would run this machine's .bashrc
        command = ("/usr/sbin/sshd", "-D", "-f", "/dev/null", "-h", self.key, *(f"-o{it}" for it in options))
        self.listener = self.enter_context(background(*command))
        self.callback(self.cut_connections)
        wait_for(lambda: succeed("ss", "-Hltn", f"sport = {self.port}"))

    def cut_connections(self):
        pid = self.listener.pid
        for session in Path(f"/proc/{pid}/task/{pid}/children").read_text().split():
            os.kill(int(session), signal.SIGKILL)


@pytest.fixture
def sshd(no_lab, tmp_path):
    with Sshd(tmp_path) as server:
        server.start()
        host = {"ansible_host": "127.0.0.1", "ansible_port": server.port, "lab_local": True, "ansible_become": False}
        host["ansible_ssh_private_key_file"] = str(server.key)
        host["ansible_ssh_common_args"] = f"-F none -o UserKnownHostsFile={tmp_path}/known_hosts"
        (tmp_path / "known_hosts").write_text(f"[127.0.0.1]:{server.port} {Path(f'{server.key}.pub').read_text()}")
        groups = {group: {"hosts": {"far": host}} for group in ("compute", "tester")}
        (tmp_path / "hosts.yml").write_text(yaml.safe_dump(groups))
        yield server


def test_a_trial_outlasts_a_connection_that_comes_back(no_lab, sshd, tmp_path):
    with in_second_trial(tmp_path, tmp_path / "run", "-i", tmp_path / "hosts.yml") as (command, kept):
        wait_for(waits_for_the_tester)
        sshd.close()
        sshd.start()
        assert command.wait(120) == 0, command.stderr.read()
    assert_only_the_second_was_added(tmp_path / "run", kept)
    assert footprint() == no_lab


def test_a_host_that_stays_away_is_named_and_the_run_resumes(no_lab, sshd, tmp_path):
    with in_second_trial(tmp_path, tmp_path / "run", "-i", tmp_path / "hosts.yml") as (command, kept):
        sshd.close()
        assert command.wait(180) == 3
        told = command.stderr.read()
    assert "far: cannot be reached" in told
    assert '"vcpe down"' in told
    assert finished(tmp_path / "run") == kept
    sshd.start()
    resume_as_told(told, tmp_path / "run", kept)
    assert footprint() == no_lab


def test_a_run_goes_through_a_jump_host(no_lab, sshd, tmp_path):
    """The server is its own jump host."""
    known = f"  UserKnownHostsFile {tmp_path}/known_hosts\n  IdentityFile {sshd.key}\n  Port {sshd.port}\n"
    (tmp_path / "config").write_text(f"Host *\n{known}  HostName 127.0.0.1\n")
    groups = yaml.safe_load((tmp_path / "hosts.yml").read_text())
    groups["compute"]["hosts"]["far"]["ansible_ssh_common_args"] = f"-F {tmp_path}/config -o ProxyJump=jump"
    (tmp_path / "hosts.yml").write_text(yaml.safe_dump(groups))
    campaign = campaign_file(tmp_path, profiles="baseline")
    succeed(VCPE, "run", campaign, "-i", tmp_path / "hosts.yml", "-o", tmp_path / "run")
    assert (list(finished(tmp_path / "run")), footprint()) == (["00001"], no_lab)
    assert f"-W [127.0.0.1]:{sshd.port} jump" in succeed("ps", "-ww", "-eo", "args=")


def waits_for_the_tester():
    return any(line.startswith("flock --shared --wait") for line in succeed("ps", "-eo", "args=").splitlines())
