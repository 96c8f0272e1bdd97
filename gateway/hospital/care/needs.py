"""Who needs a person, and how soon. It is the order of the ward and of the worklist."""

from collections import Counter
from collections.abc import Callable, Iterable
from enum import IntEnum, auto
from functools import cache
from typing import Any, NamedTuple

from sqlalchemy import (
    ColumnElement,
    Connection,
    Executable,
    GenerativeSelect,
    Select,
    Subquery,
    case,
    false,
    func,
    literal,
    null,
    select,
    union_all,
)

from gateway.domain.responses import Response
from gateway.hospital.care import alerts, census, kinds, messages, retirement, reviews
from gateway.hospital.care.whom import Whom
from gateway.hospital.db import tables
from gateway.hospital.db.parameters import FIRST, LIMIT, NOW

_p, _a, _r = tables.patients.c, tables.alerts.c, tables.reviews.c


class Need(IntEnum):
    """The most pressing first. A patient has the first that fits."""

    EMERGENT_UNANSWERED = auto()
    EMERGENT = auto()
    ALERT_UNANSWERED = auto()
    SERIOUS_UNTAKEN = auto()
    SERIOUS = auto()
    MESSAGE_UNREAD = auto()
    OFFLINE = auto()
    UNKNOWN = auto()
    REVIEW_UNTAKEN = auto()
    NORMAL = auto()
    AWAY = auto()
    DISCHARGED = auto()
    KIT_AWAITED = auto()


STATES = ("emergent", "serious", "offline", "unknown", "normal", "away", "discharged", census.KIT_AWAITED)
UNANSWERED = (Need.EMERGENT_UNANSWERED, Need.ALERT_UNANSWERED)
_ALL = 2**31 - 1
_GOING_ON = (alerts.OPEN, alerts.UNCONFIRMED)
# False once they are discharged and nothing of theirs is left open.
ON_THE_WARD = (
    (_p.status != "discharged")
    | _p.id.in_(select(tables.assignments.c.patient).where(retirement.IS_LISTED))
    | _p.id.in_(union_all(*(select(_a.patient).where(each) for each in _GOING_ON)))
)

# The number of the part of a list that a patient is in, or null for one whom it leaves out.
# It is given the columns of `_facts`, with `need`.
Parts = Callable[[Any], ColumnElement[int]]


class Listed(NamedTuple):
    need: Need
    state: str
    part: int
    id: str

    @property
    def is_unanswered(self) -> bool:
        return self.need in UNANSWERED


class Group(NamedTuple):
    """Patients who are alike, counted."""

    need: Need
    state: str
    # None if the list leaves them out.
    part: int | None
    # They are among those whom the list is about.
    within: bool
    number: int


class Roll(NamedTuple):
    page: list[Listed]
    # Everyone is in one of these, listed or not.
    groups: list[Group]

    @property
    def emergencies(self) -> int:
        return sum(each.number for each in self.groups if each.state == "emergent")

    @property
    def unanswered(self) -> int:
        return sum(each.number for each in self.groups if each.need in UNANSWERED)

    @property
    def unanswered_beyond(self) -> int:
        """No choice of patients hides that somebody else has nobody."""
        return sum(each.number for each in self.groups if each.need in UNANSWERED and each.part is None)

    @property
    def by_state(self) -> Counter[str]:
        """Of those whom the list is about."""
        return _summed((each.state, each.number) for each in self.groups if each.within)

    @property
    def by_part(self) -> Counter[int]:
        return _summed((each.part, each.number) for each in self.groups if each.part is not None)


def _summed(numbers: Iterable[tuple[Any, int]]) -> Counter[Any]:
    return sum((Counter({key: number}) for key, number in numbers), Counter())


def on_the_ward(patient: Any) -> ColumnElement[int]:
    """The `Parts` of a list that has only one."""
    return case((patient.on_the_ward, 0))


def roll(
    sql: Connection,
    instant: census.Instant,
    whom: Whom,
    parts: Parts,
    first: int,
    limit: int | None,
    **more: str,
) -> Roll:
    """A page of a list, by part, need and name, with everyone counted. `more` are parameters of `parts`."""
    asked = {
        **instant._asdict(),
        **whom.parameters,
        **more,
        "first": first,
        "limit": _ALL if limit is None else limit,
    }
    rows = sql.execute(_statement(whom.condition, parts), asked).all()
    return Roll(
        [Listed(Need(need), state, part, patient) for need, state, part, _, _, patient, _ in rows if patient],
        [Group(Need(need), *rest) for need, *rest, patient, _ in rows if not patient],
    )


@cache
def _statement(within: ColumnElement[bool], parts: Parts) -> Executable:
    """One pass over the patients, of whom only the page and the counts leave the database."""
    going_on = (select(_a.patient).where(each, _a.kind != kinds.QUIET.kind) for each in _GOING_ON)
    has_news = _p.id.in_(union_all(*going_on, select(_r.patient).where(reviews.OPEN_OR_UNREAD)))
    # Most have nothing open, and are spared a dozen look-ups each.
    facts = _once(
        union_all(
            _facts(_p.id.in_, within).where(has_news), _facts(lambda _: false(), within).where(~has_news)
        )
    )
    c = _once(select(facts, _need(facts.c).label("need"))).c
    part = case((c.within, parts(c))).label("part")
    everyone = select(c.need, c.state, part, c.within, c.id, c.search_words).cte("everyone").c
    alike = (everyone.need, everyone.state, everyone.part, everyone.within)
    # Search words have no case or accents, so that Élodie does not come after Zoë.
    order = ("part", "need", "search_words", "id")
    listed = select(*alike, literal(1).label("number"), everyone.id, everyone.search_words).where(
        everyone.part.is_not(None)
    )
    page = select(listed.order_by(*order).offset(FIRST).limit(LIMIT).subquery())
    return union_all(page, select(*alike, func.count(), null(), null()).group_by(*alike)).order_by(*order)


def _once(rows: GenerativeSelect) -> Subquery:
    """An offset stops the database from working a column out again wherever it is used."""
    return rows.offset(0).subquery()


def _facts(among: census.Among, within: ColumnElement[bool]) -> Select[*tuple[Any, ...]]:
    def has_an_alert(
        test: Callable[[Response], bool], *conditions: ColumnElement[bool]
    ) -> ColumnElement[bool]:
        theirs = select(_a.patient).where(kinds.whose_row(test), *conditions)
        return among(theirs.where(alerts.OPEN)) | among(theirs.where(alerts.UNCONFIRMED))

    def has_an_entry(*conditions: ColumnElement[bool]) -> ColumnElement[bool]:
        return among(select(_r.patient).where(reviews.OPEN_OR_UNREAD, *conditions))

    taken, owned = _a.responder.is_not(None), _r.owner.is_not(None)
    state = census.state(among)
    facts = {
        "state": case((census.AWAITS_A_KIT & (state == "offline"), census.KIT_AWAITED), else_=state),
        "within": within,
        "on_the_ward": ON_THE_WARD,
        "unanswered": has_an_alert(_needs_a_person, ~taken),
        # Somebody has taken an urgent alert of theirs.
        "in_hand": has_an_alert(_needs_a_person, taken),
        # Somebody has taken an alert or a review, urgent or not.
        "attended": has_an_alert(lambda row: bool(row.level), taken)
        | has_an_entry(~messages.IS_MESSAGE, owned),
        "untaken_review": has_an_entry(~messages.IS_MESSAGE, ~owned),
        "unread": has_an_entry(messages.IS_MESSAGE),
        "entry_due": has_an_entry(_r.snoozed_until <= NOW),
    }
    columns = (fact.label(name) for name, fact in facts.items())
    return select(_p.id, _p.search_words, _p.level, *columns).select_from(census.WITH_GATEWAY)


def _needs_a_person(row: Response) -> bool:
    """A silent gateway is Offline, and an outage must not bury everyone else."""
    return kinds.asks_for_an_answer(row) and row is not kinds.QUIET


def _need(patient: Any) -> ColumnElement[int]:
    state = patient.state
    unheard = (state == "offline") | (state == census.KIT_AWAITED)
    serious = (state == "serious") | ((patient.level == "serious") & unheard)
    fits = {
        Need.EMERGENT_UNANSWERED: (state == "emergent") & (patient.unanswered | ~patient.in_hand),
        Need.EMERGENT: state == "emergent",
        Need.ALERT_UNANSWERED: patient.unanswered,
        Need.SERIOUS_UNTAKEN: serious & (patient.untaken_review | ~patient.attended),
        Need.SERIOUS: serious,
        Need.MESSAGE_UNREAD: patient.unread,
        Need.OFFLINE: state == "offline",
        Need.UNKNOWN: state == "unknown",
        Need.REVIEW_UNTAKEN: patient.untaken_review,
        Need.NORMAL: state == "normal",
        Need.AWAY: state == "away",
        Need.DISCHARGED: state == "discharged",
        Need.KIT_AWAITED: state == census.KIT_AWAITED,
    }
    return case(*((fits[need], need.value) for need in Need))
