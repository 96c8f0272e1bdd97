"""The gateway's support key, and the key that its next certificate will be for. Neither leaves the home."""

import asyncio
from contextlib import suppress
from pathlib import Path
from typing import Self

from pydantic import BaseModel, ValidationError

from gateway.daemon.support import folder, programs
from gateway.domain.errors import VitalgateError
from gateway.domain.signatures import new_private_key, public_key
from gateway.uplink.broker import Broker
from gateway.wire.messages import Identity


class Keys(BaseModel):
    gateway: str = ""
    private_key: str
    # PEM.
    next_private_key: str = ""
    identity: Identity

    @classmethod
    def of(cls, state_dir: Path) -> Self:
        """New ones, if there are none. The hospital learns of them from the next manifest."""
        with suppress(OSError, ValidationError):
            return cls.model_validate_json(_path(state_dir).read_bytes())
        key = new_private_key()
        return cls(private_key=key, identity=Identity(key=public_key(key)))

    async def brought_up_to_date(self, state_dir: Path, gateway: str, broker: Broker) -> Self:
        """Without a disk they last until the next restart, which is enough to ask what is wrong."""
        keys = self
        with suppress(OSError, VitalgateError):
            certificate = await asyncio.to_thread(_first_certificate, broker.cert_file)
            if (gateway, certificate) != (self.gateway, self.identity.certificate):
                identity = Identity(key=self.identity.key, certificate=certificate)
                made = {"gateway": gateway, "identity": identity, "next_private_key": ""}
                if key_file := broker.key_file or broker.cert_file:
                    made |= await programs.vouch(identity, gateway, key_file)
                keys = self.model_validate(dict(self) | made)
                await asyncio.to_thread(folder.write, _path(state_dir), keys.model_dump_json())
        return keys


def _path(state_dir: Path) -> Path:
    return folder.folder_in(state_dir) / "keys.json"


def _first_certificate(file: Path | None) -> str:
    """The same file may hold the private key."""
    if not file:
        return ""
    begin, end = "-----BEGIN CERTIFICATE-----", "-----END CERTIFICATE-----"
    return f"{begin}{file.read_text('latin-1').partition(begin)[2].partition(end)[0]}{end}\n"
