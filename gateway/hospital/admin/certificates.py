"""The hospital's own certificate authority, for the broker and its clients."""

import ipaddress
from collections.abc import Sequence
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import NamedTuple

from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec
from cryptography.x509.oid import ExtendedKeyUsageOID, NameOID

from gateway.domain.errors import VitalgateError

_AUTHORITY_LASTS, _OTHERS_LAST = timedelta(days=20 * 365), timedelta(days=5 * 365)
# A gateway that starts before its clock is set must not find the certificates too new.
_VALID_FROM = datetime(1970, 1, 1, tzinfo=UTC)
_AS_A_CLIENT = x509.ExtendedKeyUsage([ExtendedKeyUsageOID.CLIENT_AUTH])


class Credentials(NamedTuple):
    certificate: x509.Certificate
    key: ec.EllipticCurvePrivateKey

    @property
    def certificate_pem(self) -> str:
        return self.certificate.public_bytes(serialization.Encoding.PEM).decode()

    @property
    def key_pem(self) -> str:
        pem, pkcs8 = serialization.Encoding.PEM, serialization.PrivateFormat.PKCS8
        return self.key.private_bytes(pem, pkcs8, serialization.NoEncryption()).decode()


def new_authority(name: str) -> Credentials:
    return _issue(name, None, [])


def load_authority(certificate_file: Path, key_file: Path) -> Credentials:
    try:
        key = serialization.load_pem_private_key(key_file.read_bytes(), None)
        certificate = x509.load_pem_x509_certificate(certificate_file.read_bytes())
    except OSError as error:
        raise VitalgateError(
            f"no kit's files can be made, as {error.filename} cannot be read ({error.strerror});"
            " ask whoever runs the server to mend that, or to use its commands"
        ) from None
    except (ValueError, TypeError) as error:
        raise VitalgateError(f"cannot read the certificate authority named in [homes]: {error}") from None
    if not isinstance(key, ec.EllipticCurvePrivateKey):
        raise VitalgateError(f"{key_file} is not an elliptic-curve key, as `hospital init` makes")
    return Credentials(certificate, key)


def for_client(authority: Credentials, name: str) -> Credentials:
    """The broker takes `name` as the user's name. It cannot serve, so no home can pose as the broker."""
    return _issue(name, authority, [_AS_A_CLIENT])


def renewed(authority: Credentials, name: str, key: ec.EllipticCurvePublicKey) -> str:
    """A client's certificate, as PEM, for a key that stays with its owner."""
    certificate = _certify(name, key, authority.key, authority.certificate, [_AS_A_CLIENT])
    return certificate.public_bytes(serialization.Encoding.PEM).decode()


def for_server(authority: Credentials, host: str) -> Credentials:
    name: x509.GeneralName
    try:
        name = x509.IPAddress(ipaddress.ip_address(host))
    except ValueError:
        name = x509.DNSName(host.encode("idna").decode())
    use = x509.ExtendedKeyUsage([ExtendedKeyUsageOID.SERVER_AUTH])
    return _issue("vitalgate broker", authority, [use, x509.SubjectAlternativeName([name])])


def _issue(name: str, authority: Credentials | None, extensions: Sequence[x509.ExtensionType]) -> Credentials:
    key = ec.generate_private_key(ec.SECP256R1())
    issuer, signer = authority or (None, key)
    return Credentials(_certify(name, key.public_key(), signer, issuer, extensions), key)


def _certify(
    name: str,
    key: ec.EllipticCurvePublicKey,
    signer: ec.EllipticCurvePrivateKey,
    issuer: x509.Certificate | None,
    extensions: Sequence[x509.ExtensionType],
) -> x509.Certificate:
    root = issuer is None
    subject = x509.Name([x509.NameAttribute(NameOID.COMMON_NAME, name)])
    builder = x509.CertificateBuilder(
        issuer_name=issuer.subject if issuer else subject,
        subject_name=subject,
        public_key=key,
        serial_number=x509.random_serial_number(),
        not_valid_before=_VALID_FROM,
        not_valid_after=datetime.now(UTC) + (_AUTHORITY_LASTS if root else _OTHERS_LAST),
    )
    usage = x509.KeyUsage(
        digital_signature=True,
        key_cert_sign=root,
        crl_sign=root,
        content_commitment=False,
        key_encipherment=False,
        data_encipherment=False,
        key_agreement=False,
        encipher_only=False,
        decipher_only=False,
    )
    for critical in (x509.BasicConstraints(ca=root, path_length=0 if root else None), usage):
        builder = builder.add_extension(critical, critical=True)
    own = x509.SubjectKeyIdentifier.from_public_key(key)
    issuers = _key_identifier(issuer) if issuer else own
    for extension in (
        own,
        x509.AuthorityKeyIdentifier.from_issuer_subject_key_identifier(issuers),
        *extensions,
    ):
        builder = builder.add_extension(extension, critical=False)
    return builder.sign(signer, hashes.SHA256())


def _key_identifier(certificate: x509.Certificate) -> x509.SubjectKeyIdentifier:
    """An authority made elsewhere may derive it otherwise, and a chain is found only if the two agree."""
    try:
        return certificate.extensions.get_extension_for_class(x509.SubjectKeyIdentifier).value
    except x509.ExtensionNotFound:
        return x509.SubjectKeyIdentifier.from_public_key(certificate.public_key())
