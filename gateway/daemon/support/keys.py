"""The gateway's support key, and the key that its next certificate will be for. Neither leaves the home.

`cryptography` takes megabytes, so it is imported only when the certificate is new.
"""

from base64 import b64encode
from contextlib import suppress
from pathlib import Path
from typing import Self

from pydantic import BaseModel, ValidationError

from gateway.daemon.support import folder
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

    def brought_up_to_date(self, state_dir: Path, gateway: str, broker: Broker) -> Self:
        """Without a disk they last until the next restart, which is enough to ask what is wrong."""
        keys = self
        with suppress(OSError, VitalgateError):
            certificate = (
                _first_certificate(broker.cert_file.read_text("latin-1")) if broker.cert_file else ""
            )
            if (gateway, certificate) != (self.gateway, self.identity.certificate):
                keys = self._vouched_for(gateway, certificate, broker.key_file or broker.cert_file)
                folder.write(_path(state_dir), keys.model_dump_json())
        return keys

    def _vouched_for(self, gateway: str, certificate: str, key_file: Path | None) -> Self:
        identity, next_key = Identity(key=self.identity.key, certificate=certificate), ""
        if key_file:
            next_key = _sign(identity, gateway, key_file)
        return self.model_copy(
            update={"gateway": gateway, "identity": identity, "next_private_key": next_key}
        )


def _path(state_dir: Path) -> Path:
    return folder.folder_in(state_dir) / "keys.json"


def _first_certificate(pem: str) -> str:
    """The same file may hold the private key."""
    begin, end = "-----BEGIN CERTIFICATE-----", "-----END CERTIFICATE-----"
    return f"{begin}{pem.partition(begin)[2].partition(end)[0]}{end}\n"


def _sign(identity: Identity, gateway: str, key_file: Path) -> str:
    """Gives it a next key, and returns the private half. Only the hospital's kind of key can sign."""
    from cryptography.hazmat.primitives import hashes, serialization
    from cryptography.hazmat.primitives.asymmetric import ec

    present = serialization.load_pem_private_key(key_file.read_bytes(), None)
    if not isinstance(present, ec.EllipticCurvePrivateKey):
        return ""
    key, pem = ec.generate_private_key(ec.SECP256R1()), serialization.Encoding.PEM
    public = key.public_key().public_bytes(pem, serialization.PublicFormat.SubjectPublicKeyInfo)
    identity.next_key = public.decode()
    identity.signature = b64encode(
        present.sign(identity.vouched(gateway), ec.ECDSA(hashes.SHA256()))
    ).decode()
    return key.private_bytes(pem, serialization.PrivateFormat.PKCS8, serialization.NoEncryption()).decode()
