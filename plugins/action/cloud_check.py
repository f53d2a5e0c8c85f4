"""Refuse what an existing cloud cannot do, before anything is changed."""

from ansible_collections.vcpe.lab.plugins.plugin_utils.action import LabAction, Outcome
from vcpe.campaign.plan import Block
from vcpe.cloud import api, lookup
from vcpe.cloud.chain_plan import plan_chain
from vcpe.lab.declared import Declared
from vcpe.lab.rack import own_steps
from vcpe.lab.survey import Survey


class ActionModule(LabAction):
    runs_in_check_mode = True

    def perform(self, survey: Survey, hosts: list[Declared], blocks: list[Block] | None) -> Outcome:
        cloud = api.connect(survey.declared)
        for profile, topology in dict.fromkeys(own_steps(survey.declared, hosts, blocks)):
            lookup.check_plan(cloud, plan_chain(survey, profile, topology, {}))
        return {}
