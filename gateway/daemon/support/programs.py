"""Jobs that run in a process of their own: they must not share the daemon's scanner or hold up its loop."""

import asyncio
import json
import sys
from asyncio.subprocess import PIPE
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

from gateway.bluetooth import timeouts
from gateway.domain.errors import VitalgateError
from gateway.wire.messages import Identity
from gateway.wire.support import Pairing, Scan

# Beyond the time that the job itself is given.
_PATIENCE = 120.0


class Said(NamedTuple):
    summary: str
    lines: tuple[str, ...] = ()


async def doctor(config_path: Path) -> Said:
    results = await _run("gateway", "doctor", "--json", f"--config={config_path}")
    lines = []
    for each in results:
        lines.append(f"{each['verdict']:8} {each['part']}: {each['finding']}")
        if each["remedy"]:
            lines.append(f"{'':8} To mend: {each['remedy']}")
    found = [
        f"{heading}: {parts}"
        for verdict, heading in (("problem", "these need mending"), ("warning", "these have warnings"))
        if (parts := ", ".join(each["part"] for each in results if each["verdict"] == verdict))
    ]
    return Said("; ".join(found) or "nothing needs mending", tuple(lines))


async def scan(job: Scan, adapter: str | None) -> Said:
    """The other devices are the household's and the neighbours', and none of the hospital's business."""
    words = [f"--seconds={job.seconds}", *([f"--adapter={adapter}"] if adapter else [])]
    found = await _run("gateway", "scan", "--json", *words, seconds=job.seconds)
    lines = tuple(
        f"{each['address']}  {each['device']}  {each['name'] or '-'}  "
        + ("connected" if each["signal"] is None else f"{each['signal']} dBm")
        for each in found
        if each["device"]
    )
    return Said(f"{len(lines)} of the {len(found)} devices nearby are of a known kind", lines)


async def bond(job: Pairing, adapter: str | None, passkey: str) -> dict[str, Any]:
    given = {"job": job.model_dump(), "adapter": adapter, "passkey": passkey}
    seconds = 2 * job.seconds + timeouts.PAIR
    return (await _run("gateway.daemon.support.bonding", given=given, seconds=seconds))[0]


async def vouch(identity: Identity, gateway: str, key_file: Path) -> dict[str, Any]:
    """`cryptography` would take 9 MiB of the daemon's memory for good."""
    given = {"identity": identity.model_dump(), "gateway": gateway, "key_file": str(key_file)}
    return (await _run("gateway.daemon.support.vouching", given=given))[0]


async def _run(module: str, *words: str, given: object = None, seconds: float = 0.0) -> list[dict[str, Any]]:
    """Its lines of JSON. `given` goes by a pipe, as any user can read a command line."""
    line = (sys.executable, "-P", "-m", module, *words)
    try:
        process = await asyncio.create_subprocess_exec(*line, stdin=PIPE, stdout=PIPE, stderr=PIPE)
    except OSError as error:
        raise VitalgateError(f"it could not be started ({error.strerror})") from None
    try:
        async with asyncio.timeout(seconds + _PATIENCE):
            output, errors = await process.communicate(json.dumps(given).encode())
    except TimeoutError:
        raise VitalgateError("it did not finish in time") from None
    finally:
        with suppress(ProcessLookupError):
            process.kill()
        await process.wait()
    if process.returncode and not output:
        reason = " ".join(("\n" + errors.decode(errors="replace")).partition("\nError: ")[2].split())
        raise VitalgateError(reason or f"it failed with the status {process.returncode}")
    return [json.loads(each) for each in output.splitlines()]
