"""Users, passwords, sessions, sign-in links and API tokens. Only digests of the secrets are stored."""

import time
from functools import cache
from hashlib import sha256
from secrets import token_urlsafe
from typing import Literal, NamedTuple

from nacl.exceptions import InvalidkeyError
from nacl.pwhash import argon2id
from sqlalchemy import ColumnElement, Connection, bindparam, delete, insert, select, update

from gateway.domain.errors import VitalgateError
from gateway.domain.model import Identifier, Model, Text
from gateway.domain.times import DAY, HOUR
from gateway.hospital.admin import audit
from gateway.hospital.care import caseloads, reviews
from gateway.hospital.db.parameters import NOW
from gateway.hospital.db.statements import upsert
from gateway.hospital.db.tables import secrets, users

UserRole = Literal["clinician", "engineer", "admin"]
# A "recovery" session began with a link, and may set a password without knowing the old one.
Kind = Literal["link", "session", "recovery", "api", "metrics"]

CLINICAL: tuple[UserRole, ...] = ("clinician", "admin")
SIGN_INS: tuple[Kind, ...] = ("link", "session", "recovery")
# An "api" token reads FHIR and the metrics, and a "metrics" token only those.
TOKENS: tuple[Kind, ...] = ("api", "metrics")
SHORTEST_PASSWORD = 12
_LIFETIME: dict[Kind, float] = {
    "link": DAY,
    "session": 12 * HOUR,
    "recovery": 12 * HOUR,
    "api": 365 * DAY,
    "metrics": 365 * DAY,
}
_s = secrets.c

_SESSION = (
    select(users.c.login, users.c.name, users.c.role, _s.kind)
    .join(secrets, _s.owner == users.c.login)
    .where(_s.digest == bindparam("digest"), _s.kind.in_(("session", "recovery")), _s.expires > NOW)
)


class User(Model):
    login: Identifier
    name: Text
    role: UserRole


class Session(NamedTuple):
    user: User
    token: str
    recovering: bool


def save_user(sql: Connection, user: User) -> None:
    if user.role not in CLINICAL:
        _hand_back_duties(sql, user.login)
    upsert(sql, users, user.model_dump())


def list_users(sql: Connection) -> list[User]:
    return [
        User(**row._asdict())
        for row in sql.execute(select(users.c.login, users.c.name, users.c.role).order_by("login"))
    ]


def remove_user(sql: Connection, login: str) -> None:
    _must_exist(sql, login)
    _hand_back_duties(sql, login)
    sql.execute(delete(users).where(users.c.login == login))
    _sign_out_everywhere(sql, login)


def _hand_back_duties(sql: Connection, login: str) -> None:
    if name := sql.scalar(select(users.c.name).where(users.c.login == login, users.c.role.in_(CLINICAL))):
        reviews.hand_back(sql, name)
        caseloads.release(sql, login, name)


def sign_in_path(sql: Connection, login: str) -> str:
    _must_exist(sql, login)
    return f"/sign-in/{issue(sql, 'link', login)}"


def _must_exist(sql: Connection, login: str) -> None:
    if not sql.scalar(select(users.c.login).where(users.c.login == login)):
        raise VitalgateError(f"there is no user {login}; see `vitalgate hospital user list`")


def _sign_out_everywhere(sql: Connection, login: str) -> None:
    sql.execute(delete(secrets).where(_s.owner == login, _s.kind.in_(SIGN_INS)))


def issue(sql: Connection, kind: Kind, owner: str) -> str:
    token, now = token_urlsafe(32), time.time()
    sql.execute(delete(secrets).where(_s.expires < now))
    sql.execute(
        insert(secrets).values(digest=_digest(token), kind=kind, owner=owner, expires=now + _LIFETIME[kind])
    )
    return token


def _digest(token: str) -> str:
    return sha256(token.encode(errors="replace")).hexdigest()


def _is(token: str, *kinds: Kind) -> ColumnElement[bool]:
    return (_s.digest == _digest(token)) & _s.kind.in_(kinds) & (_s.expires > time.time())


def use_up(sql: Connection, token: str, *kinds: Kind) -> str | None:
    """Returns its owner, once."""
    owner: str | None = sql.scalar(delete(secrets).where(_is(token, *kinds)).returning(_s.owner))
    return owner


def session_of(sql: Connection, token: str) -> Session | None:
    row = sql.execute(_SESSION, {"digest": _digest(token), "now": time.time()}).first()
    return (
        Session(User(login=row.login, name=row.name, role=row.role), token, row.kind == "recovery")
        if row
        else None
    )


def api_client(sql: Connection, token: str, kinds: tuple[Kind, ...] = ("api",)) -> str | None:
    name: str | None = sql.scalar(select(_s.owner).where(_is(token, *kinds)))
    return name


def revoke_api_tokens(sql: Connection, name: str) -> None:
    if not sql.execute(delete(secrets).where(_s.owner == name, _s.kind.in_(TOKENS))).rowcount:
        raise VitalgateError(f"no token is named {name}")


def hash_password(password: str) -> str:
    if len(password) < SHORTEST_PASSWORD or len(set(password)) < 5:
        raise VitalgateError(f"a password needs {SHORTEST_PASSWORD} characters or more; a few words do well")
    return argon2id.str(password.encode()).decode()


def set_password(sql: Connection, login: str, hashed: str, address: str = "") -> str:
    """Ends every session of the user's and any lockout, and returns a new session."""
    audit.record(sql, login, address, audit.NEW_PASSWORD)
    sql.execute(update(users).where(users.c.login == login).values(password=hashed))
    _sign_out_everywhere(sql, login)
    return issue(sql, "session", login)


def password_matches(sql: Connection, login: str, password: str) -> bool:
    """Takes as long for an unknown user as for a known one."""
    hashed = sql.scalar(select(users.c.password).where(users.c.login == login))
    try:
        return argon2id.verify((hashed or _nobodys_hash()).encode(), password.encode())
    except InvalidkeyError:
        return False


@cache
def _nobodys_hash() -> str:
    return hash_password(token_urlsafe())
