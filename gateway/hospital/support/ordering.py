"""The service behind `hospital support`: making, cancelling and reading support orders."""

from collections.abc import Sequence
from contextlib import suppress
from secrets import token_hex
from typing import Any, NamedTuple

from cryptography.exceptions import UnsupportedAlgorithm
from cryptography.hazmat.primitives.asymmetric.ec import EllipticCurvePublicKey
from cryptography.hazmat.primitives.serialization import load_pem_public_key
from sqlalchemy import Connection, Select, insert, select

from gateway.domain.errors import VitalgateError
from gateway.domain.model import Model, validated
from gateway.domain.signatures import new_private_key, public_key
from gateway.domain.times import DAY, HOUR, roughly
from gateway.hospital import clock
from gateway.hospital.admin import certificates, folders
from gateway.hospital.admin.actor import Actor
from gateway.hospital.care import revoked
from gateway.hospital.care.census import reachable
from gateway.hospital.db.tables import AnyRow, gateways, patients, support_orders
from gateway.hospital.settings import Settings
from gateway.hospital.support import identities, progress
from gateway.hospital.support.progress import IS_OPEN, State
from gateway.sensor_rows import SECRETS
from gateway.sms.settings import Providers
from gateway.wire import support as jobs
from gateway.wire.messages import KNOCK, Identity
from gateway.wire.support import Job, Secrets, SupportOrder

USUALLY_WITHIN, AT_MOST_WITHIN = HOUR, 7 * DAY
MOST_OPEN = 10
_s = support_orders.c


class _Provider(Model):
    sms: Providers


class _Addressee(NamedTuple):
    patient: str
    identity: Identity
    # Why its identity may be the broker's invention, if it may.
    doubt: str | None


def order(
    sql: Connection,
    settings: Settings,
    actor: Actor,
    gateway: str,
    job: Job,
    secrets: Secrets | None = None,
    within: float = USUALLY_WITHIN,
) -> str:
    """Returns the order's id. It is dropped unless the gateway takes it `within` so many seconds."""
    if within > AT_MOST_WITHIN:
        raise VitalgateError(f"an order may wait for at most {roughly(AT_MOST_WITHIN)}")
    if isinstance(job, jobs.SensorChange | jobs.Pairing) and (bare := SECRETS & job.settings.keys()):
        raise VitalgateError(
            f"a {min(bare)} must not travel in the clear; give it with `--secret {min(bare)}`"
        )
    if secrets and secrets.provider:
        validated(_Provider, {"sms": [secrets.provider]}, "the provider")
    to, locked = _addressee(sql, settings, gateway, job.kind), ""
    if secrets and secrets != Secrets():
        _require_proof(to, gateway, "no secret can be sent to")
        locked = jobs.lock(secrets, to.identity.key)
    now, words, reply_key = clock.now(), _in_words(job, secrets or Secrets()), new_private_key()
    about: dict[str, Any] = {"id": token_hex(6), "gateway": gateway, "patient": to.patient, "made": now}
    made = SupportOrder(**about, token=KNOCK, reply_key=public_key(reply_key), job=job, secrets=locked)
    what = {"author": actor.name, "kind": job.kind, "words": words, "body": made.model_dump_json()}
    keys = {"key": to.identity.key, "vouched": not to.doubt, "reply_key": reply_key}
    sql.execute(
        insert(support_orders).values(**about, **what, **keys, until=now + within, state=State.WAITING)
    )
    progress.send(sql, made, KNOCK)
    actor.did(sql, "gave a support order", to.patient, f"{gateway} {made.id}: {words}")
    return made.id


def renew(
    sql: Connection, settings: Settings, actor: Actor, gateway: str, within: float = USUALLY_WITHIN
) -> str:
    """The certificate is for a key that the gateway made, and of no use to anyone else."""
    to = _addressee(sql, settings, gateway, "renew")
    _require_proof(to, gateway, "no certificate can be issued to")
    if waiting := sql.scalar(select(_s.id).where(_s.gateway == gateway, _s.kind == "renew", IS_OPEN)):
        raise VitalgateError(f"the order {waiting} is already renewing it")
    if not (authority := folders.authority_of(settings)):
        raise VitalgateError("this server issues no certificates; name `ca_key_file` under [homes]")
    certificate = certificates.renewed(authority, gateway, _next_key(to.identity))
    return order(sql, settings, actor, gateway, jobs.Renewal(certificate=certificate), within=within)


def _next_key(identity: Identity) -> EllipticCurvePublicKey:
    with suppress(ValueError, UnsupportedAlgorithm):
        if isinstance(key := load_pem_public_key(identity.next_key.encode()), EllipticCurvePublicKey):
            return key
    raise VitalgateError("the key that it offers for its next certificate is not an elliptic-curve key")


def _addressee(sql: Connection, settings: Settings, gateway: str, kind: str) -> _Addressee:
    """It locks the gateway first, as a receiver does."""
    row = sql.execute(select(gateways.c.summary).where(gateways.c.id == gateway).with_for_update()).first()
    if not row:
        raise _unknown(gateway)
    revoked.check_is_not(sql, gateway)
    if not row.summary:
        raise VitalgateError(
            f"{gateway} has been erased, or has not connected since it was assigned; it takes orders once it"
            " runs with a patient's files"
        )
    patient = row.summary["patient"]
    in_use = select(patients.c.id).where(patients.c.id == patient, patients.c.gateway == gateway)
    if kind in progress.ABOUT_SENSORS and not sql.scalar(in_use):
        raise VitalgateError(f"{gateway} is not now the kit of {patient}; see `vitalgate hospital fleet`")
    if kind not in (row.summary.get("understands") or {}).get("jobs", ()):
        raise VitalgateError(f"the software of {gateway} is too old to take this order; upgrade it first")
    if not (identity := identities.of(sql, gateway)):
        raise VitalgateError(f"{gateway} has not sent its support key yet; it does every ten minutes")
    if len(still_open(sql, gateway)) >= MOST_OPEN:
        raise VitalgateError(f"{MOST_OPEN} orders are open for {gateway}; wait, or cancel some")
    doubt = identities.doubt_about(identity, gateway, settings.homes.ca_file)
    return _Addressee(patient, identity, doubt)


def _unknown(gateway: str) -> VitalgateError:
    return VitalgateError(f"no gateway is called {gateway}; see `vitalgate hospital fleet`")


def _require_proof(to: _Addressee, gateway: str, consequence: str) -> None:
    if to.doubt:
        raise VitalgateError(f"{consequence} {gateway}, as its key could be the broker's: {to.doubt}")


def _in_words(job: Job, secrets: Secrets) -> str:
    """As the audit trail has it: of the secrets, only their names."""
    given = job.model_dump(exclude_defaults=True, exclude={"certificate"})
    name, settings = given.pop("name", None), given.pop("settings", {})
    hidden = [*secrets.sensor, *(["passkey"] if secrets.passkey else [])]
    shown = given | settings | dict.fromkeys(hidden, "(secret)")
    shown |= {"provider": secrets.provider["provider"]} if secrets.provider else {}
    return " ".join(filter(None, (job.kind, name, *(f"{key}={value}" for key, value in shown.items()))))


def cancel(sql: Connection, actor: Actor, identifier: str) -> None:
    row = one(sql, identifier)
    sql.execute(select(gateways.c.id).where(gateways.c.id == row.gateway).with_for_update())
    if row.state not in (State.WAITING, State.SENT):
        raise VitalgateError(f"it is too late: the order {identifier} is {row.state}")
    progress.give_up(sql, _s.id == identifier, "it was cancelled", by=actor.login)


def one(sql: Connection, identifier: str) -> AnyRow:
    if not (row := sql.execute(_listed().where(_s.id == identifier)).first()):
        raise VitalgateError(f"there is no order {identifier}; see `vitalgate hospital support list`")
    return row


def read(sql: Connection, actor: Actor, identifier: str) -> AnyRow:
    """A log tells of the patient's alerts, so a look at one is audited."""
    row = one(sql, identifier)
    if row.lines:
        actor.did(sql, "read a support order's outcome", row.patient, f"{row.gateway} {row.id}")
    return row


def newest(sql: Connection, gateway: str | None, limit: int) -> list[AnyRow]:
    """Oldest first."""
    if gateway and not sql.scalar(select(gateways.c.id).where(gateways.c.id == gateway)):
        raise _unknown(gateway)
    listed = _listed().where(_s.gateway == gateway) if gateway else _listed()
    return list(reversed(sql.execute(listed.order_by(_s.made.desc()).limit(limit)).all()))


def still_open(sql: Connection, gateway: str) -> Sequence[AnyRow]:
    """In the order of their turns."""
    return sql.execute(_listed().where(_s.gateway == gateway, IS_OPEN).order_by(_s.made)).all()


def _listed() -> Select[*tuple[Any, ...]]:
    online = reachable(clock.now()).label("online")
    in_use = progress.KIT_IS_STILL_THEIRS.label("in_use")
    return select(support_orders, online, in_use).join(gateways, gateways.c.id == _s.gateway)
