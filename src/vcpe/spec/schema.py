"""A JSON Schema of campaign files, for editors."""

import json

from vcpe.spec.loader import THROUGH_CHAINS, THROUGH_WAN


def schema_text() -> str:
    schema = {"$schema": "http://json-schema.org/draft-07/schema#", "title": "A vcpe campaign", "type": "object"}
    choice = {"if": {"required": ["network"]}, "then": THROUGH_WAN.schema, "else": THROUGH_CHAINS.schema}
    return json.dumps(schema | choice, indent=1) + "\n"
