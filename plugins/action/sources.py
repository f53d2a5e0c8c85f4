"""Put a C program's sources on the host, unless it is already built from them."""

from ansible_collections.vcpe.lab.plugins.plugin_utils.action import LabAction, Outcome
from vcpe.lab import sources
from vcpe.lab.host import CACHE_DIR, words
from vcpe.resources import resource


class ActionModule(LabAction):
    runs_in_check_mode = True

    def perform(self, source: str, program: str, libraries: list[str]) -> Outcome:
        versions = [words("pkg-config", "--modversion", library) for library in libraries]
        built_against = self.host.attempt("\n".join(["uname -m", *versions])).stdout
        folder = sources.build_folder(CACHE_DIR, resource(source), built_against)
        stale = not self.host.succeeds(words("test", "-x", folder / program))
        if stale and not self.check_mode:
            sources.upload(self.host, resource(source), folder)
        return {"changed": stale, "folder": str(folder), "path": str(folder / program)}
