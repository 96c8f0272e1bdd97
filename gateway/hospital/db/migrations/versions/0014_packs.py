"""Settled streams are kept in packs. The server packs the readings that are already there as it runs."""

import sqlalchemy as sa
from alembic import op

revision = "0014"
down_revision = "0013"


def upgrade() -> None:
    op.create_table(
        "packs",
        sa.Column("run", sa.BigInteger, primary_key=True, autoincrement=False),
        sa.Column("last_seq", sa.BigInteger, primary_key=True, autoincrement=False),
        *(sa.Column(name, sa.BigInteger, nullable=False) for name in ("first_seq", "hour", "number")),
        *(
            sa.Column(name, sa.Double, nullable=False)
            for name in ("first_time", "first_update", "last_update")
        ),
        *(sa.Column(name, sa.Text, nullable=False) for name in ("patient", "vitals")),
        sa.Column("seldom", sa.Boolean),
        sa.Column("correctable", sa.Boolean, nullable=False),
        sa.Column("body", sa.LargeBinary, nullable=False),
    )
    op.create_index("packs_by_hour", "packs", ["patient", "hour"])
    op.create_index("packs_by_update", "packs", ["patient", "last_update"])
    seldom = sa.text("seldom IS NOT NULL")
    op.create_index(
        "packs_of_seldom", "packs", ["patient", "hour"], sqlite_where=seldom, postgresql_where=seldom
    )
