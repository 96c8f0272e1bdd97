"""What a release holds, as its signed `release.json` says, and whether that suits a gateway."""

import platform
import sys
from collections.abc import Collection
from typing import Annotated

from packaging.version import Version
from pydantic import AfterValidator, BaseModel, StringConstraints

from gateway.domain.errors import VitalgateError

CONTENTS = "release.json"
# Raspberry Pi OS and Debian, 12 and 13.
USUAL_PLATFORMS = ("aarch64-3.11", "aarch64-3.13")

WheelName = Annotated[str, StringConstraints(pattern=r"^[A-Za-z0-9][\w.+!-]*\.whl$")]


class Refused(VitalgateError):
    """This release is not to be installed, and nothing has been changed."""


def this_platform() -> str:
    return f"{platform.machine()}-{sys.version_info.major}.{sys.version_info.minor}"


class Contents(BaseModel):
    version: Annotated[str, StringConstraints(max_length=64), AfterValidator(lambda text: str(Version(text)))]
    extras: tuple[str, ...]
    # For each processor and Python, every wheel that it needs.
    platforms: dict[str, tuple[WheelName, ...]]

    def wheels_for(self, platform: str, extras: Collection[str], running: str) -> tuple[str, ...]:
        if Version(self.version) <= Version(running):
            raise Refused(f"it is not newer than {running}, which is running")
        if platform not in self.platforms:
            made_for = ", ".join(self.platforms)
            raise Refused(f"it is for {made_for}; make it again with --platform {platform}")
        if lacking := sorted(set(extras) - set(self.extras)):
            raise Refused(f"it lacks an extra that this gateway has; make it again with --with {lacking[0]}")
        return self.platforms[platform]
