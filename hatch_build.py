"""What the build does beyond pyproject.toml."""

import platform
from importlib.util import find_spec
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface


class BuildHook(BuildHookInterface):
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        if version == "standard":
            # The manual's first page. An editable install reads the clone's own.
            build_data["force_include"]["README.md"] = "healthposts/packaged/README.md"
        # Stop an install that cannot succeed, before pip buries the cause under a list of torch's old versions.
        if (platform.system(), platform.machine()) == ("Darwin", "x86_64") and not find_spec("torch"):
            raise SystemExit(
                "healthposts needs torch, which has no build for Intel Macs. On Apple silicon, use an arm64 Python: "
                "this one is for Intel. On an Intel Mac, use a Linux container, or install a torch of your own "
                "and pass pip --no-build-isolation."
            )
