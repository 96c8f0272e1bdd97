"""A restore gives nobody a way in: a password or token works only if the replaced database had it too."""

from typing import NamedTuple

from sqlalchemy import Connection, delete, select, update

from gateway.hospital.admin import accounts, staff
from gateway.hospital.admin.accounts import User
from gateway.hospital.care import revoked
from gateway.hospital.db.tables import AnyRow, audit, drafts, kits, secrets, users
from gateway.hospital.storage import erased

_u, _s = users.c, secrets.c


class Access(NamedTuple):
    # Each one's role and password, by login.
    users: dict[str, AnyRow]
    removed: set[str]
    # The digests of all secrets.
    secrets: set[str]
    revoked_gateways: set[str]
    erased_patients: dict[str, float]


# The restored and upgraded database, and who had access to the one that it replaces.
Restored = tuple[Connection, Access]
# Where the database is lost or cannot be read.
UNKNOWN = Access({}, set(), set(), set(), {})


def read(sql: Connection) -> Access:
    """It asks only for what every release's database has."""
    return Access(
        {row.login: row for row in sql.execute(select(_u.login, _u.role, _u.password))},
        set(sql.scalars(select(audit.c.detail).where(audit.c.action == staff.REMOVED))),
        set(sql.scalars(select(_s.digest))),
        revoked.every(sql),
        erased.every(sql),
    )


def narrow_to(sql: Connection, present: Access) -> list[str]:
    """Returns what to tell."""
    sql.execute(delete(secrets).where(_s.kind.in_(accounts.SIGN_INS)))
    sql.execute(delete(kits))
    sql.execute(delete(drafts))
    notices = ["Every sign-in and sign-in link has ended."]
    for digest, owner in sql.execute(select(_s.digest, _s.owner).order_by(_s.owner)).all():
        if digest not in present.secrets:
            sql.execute(delete(secrets).where(_s.digest == digest))
            notices.append(f"A token of {owner} has ended. If it needs one, run `token add`.")
    restored = accounts.list_users(sql)
    notices += filter(None, [_narrow_user(sql, user, present) for user in restored])
    newer = sorted(present.users.keys() - {user.login for user in restored})
    return notices + [f"The user {login} is not in the backup. Run `user add`." for login in newer]


def _narrow_user(sql: Connection, user: User, present: Access) -> str | None:
    now = present.users.get(user.login)
    if now is None and user.login in present.removed:
        accounts.remove_user(sql, user.login)
        return f"The user {user.login} was removed after the backup, and stays removed."
    sql.execute(update(users).where(_u.login == user.login).values(password=now.password if now else None))
    if now is None:
        return f"The user {user.login} has no password. Run `user link`, or `user remove` if they have left."
    if now.role != user.role:
        accounts.save_user(sql, user.model_copy(update={"role": now.role}))
    return None
