"""A program that makes the next certificate's key, and signs the identity with the present one."""

import json
import sys
from base64 import b64encode
from pathlib import Path

from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec

from gateway.wire.messages import Identity


def vouch(identity: dict[str, str], gateway: str, key_file: str) -> dict[str, object]:
    """The fields of `Keys` that change. Only the kind of key that the hospital issues can sign."""
    present = serialization.load_pem_private_key(Path(key_file).read_bytes(), None)
    if not isinstance(present, ec.EllipticCurvePrivateKey):
        return {}
    key, pem = ec.generate_private_key(ec.SECP256R1()), serialization.Encoding.PEM
    public = key.public_key().public_bytes(pem, serialization.PublicFormat.SubjectPublicKeyInfo)
    private = key.private_bytes(pem, serialization.PrivateFormat.PKCS8, serialization.NoEncryption())
    signed = Identity(**identity | {"next_key": public.decode()})
    signed.signature = b64encode(present.sign(signed.vouched(gateway), ec.ECDSA(hashes.SHA256()))).decode()
    return {"identity": signed.model_dump(), "next_private_key": private.decode()}


if __name__ == "__main__":
    print(json.dumps(vouch(**json.load(sys.stdin))))
