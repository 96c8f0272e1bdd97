"""Each gateway's support key. The broker may have made one up, so `doubt_about` comes before any trust."""

from base64 import b64decode
from contextlib import suppress
from pathlib import Path

from cryptography import x509
from cryptography.exceptions import InvalidSignature, UnsupportedAlgorithm
from cryptography.hazmat.primitives import hashes
from cryptography.hazmat.primitives.asymmetric import ec
from cryptography.x509.oid import NameOID
from sqlalchemy import Connection, select

from gateway.domain.errors import VitalgateError
from gateway.domain.times import DAY
from gateway.hospital import clock
from gateway.hospital.db.statements import upsert
from gateway.hospital.db.tables import identities
from gateway.wire.messages import Identity

# A kit may lie in a cupboard for months between patients.
RENEW_BEFORE = 365 * DAY
_TROUBLE_BEFORE = 30 * DAY
_i = identities.c


def of(sql: Connection, gateway: str) -> Identity | None:
    body = sql.scalar(select(_i.body).where(_i.gateway == gateway))
    return Identity.model_validate_json(body) if body else None


def keep(sql: Connection, gateway: str, identity: Identity) -> None:
    if identity == of(sql, gateway):
        return
    times: dict[str, float | None] = {"expires": None, "renew_after": None}
    with suppress(ValueError, x509.InvalidVersion):
        expires = _certificate_in(identity).not_valid_after_utc.timestamp()
        times = {"expires": expires, "renew_after": expires - RENEW_BEFORE}
    upsert(sql, identities, {"gateway": gateway, "body": identity.model_dump_json()} | times)


def expiring(sql: Connection) -> list[tuple[str, float]]:
    soon = select(_i.gateway, _i.expires).where(_i.expires < clock.now() + _TROUBLE_BEFORE)
    return [(gateway, expires) for gateway, expires in sql.execute(soon)]


def doubt_about(identity: Identity, gateway: str, ca_file: Path | None) -> str | None:
    """None if the holder of this gateway's certificate, from the hospital's own authority, signed it."""
    if not ca_file:
        return "no `ca_file` is named under [homes]"
    if not identity.signature:
        return "it showed no certificate from this hospital"
    try:
        authority = x509.load_pem_x509_certificate(ca_file.read_bytes())
    except (OSError, ValueError):
        raise VitalgateError(f"cannot read the certificate in {ca_file}, which [homes] names") from None
    try:
        certificate = _certificate_in(identity)
        certificate.verify_directly_issued_by(authority)
        key = certificate.public_key()
        if not isinstance(key, ec.EllipticCurvePublicKey):
            return "its certificate has a kind of key that this hospital does not issue"
        key.verify(b64decode(identity.signature), identity.vouched(gateway), ec.ECDSA(hashes.SHA256()))
    except (ValueError, TypeError, InvalidSignature, UnsupportedAlgorithm, x509.InvalidVersion):
        return "its key is not signed under this hospital's authority"
    if [name.value for name in certificate.subject.get_attributes_for_oid(NameOID.COMMON_NAME)] != [gateway]:
        return "it showed another's certificate"
    return (
        "its certificate has expired" if certificate.not_valid_after_utc.timestamp() < clock.now() else None
    )


def _certificate_in(identity: Identity) -> x509.Certificate:
    return x509.load_pem_x509_certificate(identity.certificate.encode())
