import os
import socket
from contextlib import suppress


def is_there() -> bool:
    return bool(os.environ.get("NOTIFY_SOCKET"))


def notify(state: str) -> None:
    """Tell systemd something, such as "READY=1". Outside systemd it does nothing."""
    address = os.environ.get("NOTIFY_SOCKET")
    if not address:
        return
    # If systemd cannot hear, its own time-outs deal with it.
    with suppress(OSError), socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as channel:
        channel.sendto(
            state.encode(), socket.MSG_DONTWAIT, "\0" + address[1:] if address[0] == "@" else address
        )
