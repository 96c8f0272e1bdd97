"""Every topic is `vitalgate/v1/<gateway id>/<channel>`."""

from typing import Literal

PREFIX = "vitalgate/v1"

Upward = Literal["readings", "events", "status", "manifest", "fetch"]
# Each of these is a signed envelope, under `down/`. It is "receipt", or a key of `orders.ORDERS`.
# Only `releases.PIECE` is not, as it is part of a file that is signed.
Downward = str


def up(gateway: str, channel: Upward) -> str:
    return f"{PREFIX}/{gateway}/{channel}"


def down(gateway: str, channel: Downward) -> str:
    return f"{PREFIX}/{gateway}/down/{channel}"
