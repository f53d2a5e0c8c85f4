"""Ansible is quick between trials, and quiet in them."""

import gc
import os
from typing import Any

from ansible import constants
from ansible.plugins.callback import CallbackBase
from ansible.template import Templar, trust_as_template

from ansible_collections.vcpe.lab.plugins.plugin_utils.action import OWN_CPUS

DOCUMENTATION = """
name: pace
type: aggregate
short_description: Look for results often, except while frames are timed
description:
  - Each task waits for Ansible's next look at its results, and a block has dozens of tasks.
  - With this plugin, Ansible waits 50 ms or its internal_poll_interval only in the tasks that are tagged timed.
  - It also loads Ansible's filters and tests once, and not in each task.
  - In a local lab it keeps Ansible off the CPU that the switch polls on, where each command would wait its turn.
"""

_BRISK_S = 0.001
_QUIET_S = 0.05
# One filter of Ansible's and one of ours, and one test. Each loads all the others of its kind.
_USES_PLUGINS = "{} | default(none) | vcpe.lab.pick({}) is defined"


class CallbackModule(CallbackBase):
    CALLBACK_VERSION = 2.0
    CALLBACK_TYPE = "aggregate"
    CALLBACK_NAME = "vcpe.lab.pace"
    CALLBACK_NEEDS_ENABLED = True

    def __init__(self) -> None:
        super().__init__()
        self._quiet_s = max(_QUIET_S, constants.DEFAULT_INTERNAL_POLL_INTERVAL)
        # By default, Python's collector takes a fifth of the time that the plugins need to load.
        gc.set_threshold(100_000)

    def v2_playbook_on_start(self, playbook: Any) -> None:
        """Each task runs in a fork of this process, and would load again whatever is not loaded here."""
        Templar().evaluate_expression(trust_as_template(_USES_PLUGINS))

    def v2_playbook_on_task_start(self, task: Any, is_conditional: bool) -> None:
        constants.DEFAULT_INTERNAL_POLL_INTERVAL = self._quiet_s if "timed" in task.tags else _BRISK_S

    def v2_playbook_on_play_start(self, play: Any) -> None:
        os.sched_setaffinity(0, OWN_CPUS)

    def v2_runner_on_ok(self, result: Any) -> None:
        if "polled_cpus" in result.result:
            os.sched_setaffinity(0, OWN_CPUS - set(result.result["polled_cpus"]) or OWN_CPUS)
