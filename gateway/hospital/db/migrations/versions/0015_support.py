"""Support from afar: each gateway's identity, and the orders with their outcomes."""

import sqlalchemy as sa
from alembic import op

revision = "0015"
down_revision = "0014"


def upgrade() -> None:
    op.create_table(
        "identities",
        sa.Column("gateway", sa.Text, primary_key=True),
        sa.Column("body", sa.Text, nullable=False),
        sa.Column("expires", sa.Double),
        sa.Column("renew_after", sa.Double, index=True),
    )
    op.create_table(
        "support_orders",
        sa.Column("id", sa.Text, primary_key=True),
        sa.Column("gateway", sa.Text, nullable=False),
        sa.Column("patient", sa.Text, nullable=False),
        sa.Column("author", sa.Text, nullable=False),
        sa.Column("made", sa.Double, nullable=False),
        sa.Column("until", sa.Double, nullable=False),
        sa.Column("kind", sa.Text, nullable=False),
        sa.Column("words", sa.Text, nullable=False),
        sa.Column("body", sa.Text),
        sa.Column("key", sa.Text, nullable=False),
        sa.Column("vouched", sa.Boolean, nullable=False),
        sa.Column("reply_key", sa.Text),
        sa.Column("state", sa.Text, nullable=False, index=True),
        sa.Column("summary", sa.Text, nullable=False),
        sa.Column("lines", sa.JSON(none_as_null=True)),
        sa.Index("support_orders_by_gateway", "gateway", "state"),
    )
