"""The schema. Times are seconds since 1970. A change here needs a migration."""

from hashlib import blake2b
from typing import Any

from sqlalchemy import (
    JSON,
    BigInteger,
    Boolean,
    Column,
    Double,
    Index,
    Integer,
    LargeBinary,
    MetaData,
    Row,
    Table,
    Text,
    false,
    text,
)

from gateway.domain.vitals import VITALS

AnyRow = Row[*tuple[Any, ...]]

metadata = MetaData()
_Serial = BigInteger().with_variant(Integer, "sqlite")


def key_of(gateway: str, name: str) -> int:
    """The key of a gateway's run or alert. It is the same on every receiver, and after a restore."""
    return int.from_bytes(blake2b(f"{gateway}/{name}".encode(), digest_size=8).digest()) >> 1


def checked_key(digits: str) -> int:
    """From an address. A number too large for the column becomes one that no row has."""
    return int(digits) if int(digits) < 2**63 else -1


def _key(name: str, kind: Any = Text) -> Column[Any]:
    return Column(name, kind, primary_key=True, autoincrement=kind is _Serial)


def _required(name: str, kind: Any = Text, **options: Any) -> Column[Any]:
    return Column(name, kind, nullable=False, **options)


def _where(name: str, condition: str, *columns: str) -> Index:
    return Index(name, *columns, sqlite_where=text(condition), postgresql_where=text(condition))


def _record_columns() -> list[Column[Any]]:
    return [
        _key("run", BigInteger),
        _key("seq", BigInteger),
        _required("patient"),
        _required("time", Double),
        _required("trusted", Boolean),
        # Seconds added to the gateway's own stamp. Null where that was trusted from the start.
        Column("shift", Double),
        # When the hospital stored it, or last put its time right.
        _required("updated", Double),
    ]


patients = Table(
    "patients",
    metadata,
    _key("id"),
    _required("name"),
    Column("birth_date", Text),
    Column("gender", Text),
    Column("gateway", Text, unique=True),
    # These three repeat the newest care plan, so that the ward can be sorted without reading it.
    _required("plan_version", BigInteger, default=0),
    _required("status", default="active"),
    Column("away_until", Text),
    # The level and its reasons, and the place in the gateway's records that they come from.
    _required("level", default="unknown"),
    _required("reasons", JSON, default=[]),
    Column("level_run", BigInteger),
    _required("level_seq", BigInteger, default=0),
    _required("level_time", Double, default=0),
    # Counts the changes that open pages should show at once.
    _required("revision", BigInteger, default=0),
    # The login of the user on whose caseload they are.
    Column("nurse", Text),
    Column("hospital_number", Text),
    # Their name and numbers as `care.search` compares them.
    _required("search_words", server_default=""),
)

gateways = Table(
    "gateways",
    metadata,
    _key("id"),
    _required("online", Boolean, default=False),
    Column("last_contact", Double),
    Column("summary", JSON(none_as_null=True)),
    # The last record that its newest manifest counted, and when that came, by the hospital's clock.
    Column("manifest_run", BigInteger),
    Column("manifest_seq", BigInteger),
    Column("manifest_time", Double),
    # JSON of `ingest.copies.Heard`.
    Column("heard", Text),
    # When the gateway that it replaces stopped, if it had not connected by then.
    Column("awaited_since", Double),
    # Whether its summary shows a problem, so that the fleet is put in order without reading every one.
    Column("reports_trouble", Boolean),
)

assignments = Table(
    "assignments",
    metadata,
    _key("gateway"),
    _key("patient"),
    Column("ended", Double),
    # From then on: the revision of each alert that the order to stop covers, the version of the plan that
    # stands in for that order with older software, a `care.retirement.Stage`, and when it was confirmed.
    Column("seen", JSON(none_as_null=True)),
    Column("version", BigInteger),
    Column("retirement", Text, index=True),
    Column("confirmed", Double),
)

runs = Table(
    "runs",
    metadata,
    _key("key", BigInteger),
    _required("gateway"),
    # JSON: the sequence numbers that are stored or set aside, those that the gateway has lost, and the
    # jumps of its clock.
    _required("held"),
    _required("gone"),
    _required("steps"),
    # A manifest has named a later run.
    _required("over", Boolean),
)

# A search for a vital that is seldom measured must not read the streams around it.
SELDOM = [name for name in VITALS if name not in ("heart_rate", "spo2")]
readings = Table(
    "readings",
    metadata,
    *_record_columns(),
    _required("sensor"),
    *(Column(name, Double) for name in VITALS),
    # JSON: the record's other fields.
    Column("details", Text),
    Index("readings_by_time", "patient", "time"),
    Index("readings_by_update", "patient", "updated"),
    *(_where(f"readings_of_{name}", f"{name} IS NOT NULL", "patient", "time") for name in SELDOM),
)

# Streamed readings leave `readings` for these once they have settled. Read both through `storage.finding`.
packs = Table(
    "packs",
    metadata,
    _key("run", BigInteger),
    _key("last_seq", BigInteger),
    *(_required(name, BigInteger) for name in ("first_seq", "hour", "number")),
    *(_required(name, Double) for name in ("first_time", "first_update", "last_update")),
    _required("patient"),
    # The names of those that it holds, each between spaces. `seldom` is null unless one is in `SELDOM`.
    _required("vitals"),
    Column("seldom", Boolean),
    # It holds a stamp that the gateway did not trust.
    _required("correctable", Boolean),
    _required("body", LargeBinary),
    Index("packs_by_hour", "patient", "hour"),
    Index("packs_by_update", "patient", "last_update"),
    _where("packs_of_seldom", "seldom IS NOT NULL", "patient", "hour"),
)

events = Table(
    "events",
    metadata,
    *_record_columns(),
    _required("type"),
    _required("body"),
    Index("events_by_type", "patient", "type", "time"),
)

# Of large records that are not whole yet.
parts = Table(
    "parts",
    metadata,
    _key("run", BigInteger),
    _key("seq", BigInteger),
    _key("number", BigInteger),
    _required("gateway", index=True),
    _required("total", BigInteger),
    _required("text"),
)

aside = Table(
    "aside",
    metadata,
    _key("key", _Serial),
    _required("gateway", index=True),
    # Null for a message in which no record could be told apart.
    Column("record", Text),
    _required("received", Double),
    _required("reason"),
    _required("body"),
)


def _summary(name: str) -> Table:
    sums = (*(_required(each, Double) for each in ("low", "high", "total")), _required("number", BigInteger))
    keys = (_key("patient"), _key("start", BigInteger), _key("vital"))
    return Table(name, metadata, *keys, *sums, sqlite_with_rowid=False)


# Each vital's readings, summed over five minutes and over an hour.
periods, hours = _summary("periods"), _summary("hours")

latest = Table(
    "latest",
    metadata,
    _key("patient"),
    _key("vital"),
    _required("time", Double),
    _required("value", Double),
    Column("interval", Double),
    sqlite_with_rowid=False,
)

plans = Table(
    "plans",
    metadata,
    _key("patient"),
    _key("version", BigInteger),
    _required("body"),
    _required("author"),
    _required("time", Double),
)

policies = Table(
    "policies",
    metadata,
    _key("name"),
    _key("version", BigInteger),
    _required("body"),
    # Homes enrolled later get it too.
    _required("for_all", Boolean),
)

orders = Table(
    "orders",
    metadata,
    _key("gateway"),
    _key("channel"),
    # A policy's name, an alert's id, or else the channel again.
    _key("subject"),
    Column("version", BigInteger),
    # JSON, signed as it is sent. A policy's is in `policies`.
    Column("body", Text),
    # "due", "sent", "unlisted", "confirmed" or "refused".
    _required("state", index=True),
    _required("refusal", default=""),
)

alerts = Table(
    "alerts",
    metadata,
    _key("key", BigInteger),
    _required("gateway"),
    _required("alert"),
    _required("patient", index=True),
    # The gateway's kinds, and the hospital's own "quiet".
    _required("kind"),
    _required("causes", JSON),
    _required("reasons", JSON),
    _required("opened", Double, index=True),
    _required("changed", Double),
    # When a clinician first answered it, here or at the gateway.
    Column("answered", Double),
    # Known to be going on, and not just old news from a backlog.
    _required("live", Boolean),
    Column("responder", Text),
    Column("ending", Text),
    # The gateway's count of further signs, the last at which it got worse, and the time of the newest.
    _required("revision", BigInteger, server_default="0"),
    _required("worse_at", BigInteger, server_default="0"),
    Column("last_sign", Double),
    # The ending was given here, and the gateway may yet refuse it.
    _required("unconfirmed", Boolean, server_default=false(), index=True),
    # The serial of the ward's last answer, and whoever last handed it back or was taken over from.
    _required("ward_serial", BigInteger, server_default="0"),
    Column("former_responder", Text),
    # When the hospital next pages about it, and whom. Null while no round is to come.
    Column("next_page", JSON(none_as_null=True)),
    # The same for the texts that have failed.
    Column("next_retry", JSON(none_as_null=True)),
    _where("alerts_open", "ending IS NULL", "gateway"),
)

# How each alert stands with each person whom the "home" or the "hospital" has texted about it.
reach = Table(
    "reach",
    metadata,
    _key("alert", BigInteger),
    _key("sender"),
    _key("role"),
    _key("name"),
    # Of the last text, and its place: its time, and its number among the gateway's records.
    Column("outcome", Text),
    _required("time", Double),
    _required("seq", BigInteger),
    # An earlier text got through.
    _required("was_reached", Boolean),
    # Their last answer, as an alert record's change, and its time.
    Column("answer", Text),
    _required("answered", Double),
)

reviews = Table(
    "reviews",
    metadata,
    _key("key", _Serial),
    _required("patient", index=True),
    _required("cause"),
    _required("reasons", JSON),
    Column("decision", JSON(none_as_null=True)),
    # The key of the alert that closing this review closes.
    Column("alert", BigInteger),
    _required("opened", Double),
    Column("owner", Text),
    _required("note", default=""),
    _required("snoozed_until", Double, default=0),
    Column("outcome", Text),
    Column("closed", Double),
    # Each cause with its reasons, and when it was last asked for. Null where `cause` and `opened` say it all.
    Column("findings", JSON(none_as_null=True)),
    Column("asked", Double),
    # The place of that request in the gateway's records.
    Column("asked_run", BigInteger),
    Column("asked_seq", BigInteger),
    # Counts the times that it has told a clinician something new.
    _required("revision", BigInteger, server_default="0"),
    # Set when it loses its owner. Until then the wait for one counts from `opened`.
    Column("untaken_since", Double),
    _where("reviews_open", "closed IS NULL", "opened"),
    _where("reviews_closed", "closed IS NOT NULL", "closed"),
)

letters = Table(
    "letters",
    metadata,
    _key("patient"),
    _key("number", BigInteger),
    _required("author"),
    _required("text"),
    _required("written", Double),
    # How the home passes it on, once it is delivered, and the time of each `LetterChange`.
    Column("ways", JSON(none_as_null=True)),
    _required("changes", JSON),
)

# What each gateway says that its support key is. It is checked whenever it is used.
identities = Table(
    "identities",
    metadata,
    _key("gateway"),
    _required("body"),
    # When its certificate expires, and when to try to renew that.
    Column("expires", Double),
    Column("renew_after", Double, index=True),
)

support_orders = Table(
    "support_orders",
    metadata,
    _key("id"),
    _required("gateway"),
    # Whom the gateway said that it watched.
    _required("patient"),
    _required("author"),
    _required("made", Double),
    _required("until", Double),
    # The job, and all of it but its secrets in words.
    _required("kind"),
    _required("words"),
    # The order's JSON, until it has ended.
    Column("body", Text),
    # The support key that must sign its outcome, and whether a certificate vouched for that.
    _required("key"),
    _required("vouched", Boolean),
    # It unlocks the outcome, and is kept until that has come.
    Column("reply_key", Text),
    # A `support.progress.State`.
    _required("state", index=True),
    _required("summary", default=""),
    Column("lines", JSON(none_as_null=True)),
    Index("support_orders_by_gateway", "gateway", "state"),
)

# What the hospital did about a patient, for the timeline.
notes = Table(
    "notes",
    metadata,
    _key("key", _Serial),
    _required("patient"),
    _required("time", Double),
    _required("text"),
    # For what a clinician wrote: a `care.entries.Kind`, and their name.
    Column("kind", Text),
    Column("author", Text),
    Index("notes_by_time", "patient", "time"),
    _where("notes_written", "kind IS NOT NULL", "patient", "time"),
)

# Each is in `readings` too.
typed_readings = Table(
    "typed_readings",
    metadata,
    _key("patient"),
    _key("number", BigInteger),
    _required("taken", Double),
    _required("measured", JSON),
    _required("flags", JSON),
    _required("author"),
    _required("typed", Double),
    # When the gateway said that it had judged it.
    Column("judged", Double),
    Column("withdrawn_by", Text),
)

# From each enrolment or readmission to its discharge.
stays = Table("stays", metadata, _key("patient"), _key("began", Double), Column("ended", Double))

# Who may download a gateway's files, and until when. The files themselves are never kept.
kits = Table(
    "kits",
    metadata,
    _key("gateway"),
    _required("patient"),
    _required("login"),
    _required("until", Double),
    _required("websockets", Boolean),
)

# Enrolments that wait to be confirmed.
drafts = Table(
    "drafts", metadata, _key("id"), _required("login"), _required("until", Double), _required("body")
)

# The routing table, the rota, the pager's state and each patient's usual.
documents = Table("documents", metadata, _key("name"), _required("version", BigInteger), _required("body"))

# What each running process last said was wrong with it.
servers = Table("servers", metadata, _key("id"), _required("time", Double), _required("problems", JSON))

users = Table(
    "users", metadata, _key("login"), _required("name"), _required("role"), Column("password", Text)
)

secrets = Table(
    "secrets",
    metadata,
    _key("digest"),
    _required("kind"),
    _required("owner", index=True),
    _required("expires", Double),
)

audit = Table(
    "audit",
    metadata,
    _key("key", _Serial),
    _required("time", Double, index=True),
    _required("who"),
    _required("address"),
    _required("action"),
    Column("patient", Text, index=True),
    _required("detail"),
)
