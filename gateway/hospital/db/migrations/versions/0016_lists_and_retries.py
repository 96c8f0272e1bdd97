"""When a failed text is next tried, and indexes that spare the lists what is closed or past."""

import sqlalchemy as sa
from alembic import op

revision = "0016"
down_revision = "0015"


def upgrade() -> None:
    op.add_column("alerts", sa.Column("next_retry", sa.JSON(none_as_null=True)))
    closed = sa.text("closed IS NOT NULL")
    op.create_index("reviews_closed", "reviews", ["closed"], sqlite_where=closed, postgresql_where=closed)
    op.create_index("ix_assignments_retirement", "assignments", ["retirement"])
