"""The guests' real agent and the host's question, joined by pipes that stand for the serial line."""

import os
import subprocess
from pathlib import Path

import pytest

from support import ROOT
from support.samples import shell_host
from vcpe.audit.system import parse_system
from vcpe.errors import LabError
from vcpe.runtimes import guests


@pytest.fixture
def ask(tmp_path):
    agent = guests.Agent.in_folder(tmp_path)
    os.mkfifo(agent.inlet)
    os.mkfifo(agent.outlet)

    def through(line, question):
        serve = f"sh {ROOT}/vnf_images/guest/agent <{agent.inlet} | {line} 1<>{agent.outlet}"
        with subprocess.Popen(["timeout", "60", "sh", "-c", serve]), Path(agent.inlet).open("w"):
            return shell_host(tmp_path).output(guests.query_script("r1", agent, question), "ask")

    return through


def test_the_state_crosses_the_line_at_less_than_half_its_size(ask, tmp_path):
    answer = ask(f"tee {tmp_path}/line", "state")
    assert os.getpid() in {task.pid for task in parse_system(answer).tasks}
    assert (tmp_path / "line").stat().st_size < len(answer) / 2


def test_lines_of_the_console_and_of_an_earlier_answer_are_no_part_of_it(ask):
    answer = ask(r"sed -u 's/^/EAL: a message\n0123abcd AAAA\n0123abcd end\n/'", "counters")
    assert answer.startswith("Inter-|")
    assert "EAL" not in answer


@pytest.mark.parametrize("line", ["sed -u 2d", "sed -u '2s/..../&a message /4'", "sed -u '/ end$/!d'"])
def test_a_damaged_answer_is_refused(ask, line):
    with pytest.raises(LabError, match="r1 does not answer, or its answer is damaged"):
        ask(line, "counters")
