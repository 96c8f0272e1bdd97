"""What the pager tells the ward pages about each alert: how its texts fared, and whom it pages next."""

from collections.abc import Iterable, Iterator

from sqlalchemy import Connection, select, update

from gateway.alerts.alert import Alert
from gateway.alerts.outbox import retries
from gateway.domain.careplan import Contact
from gateway.domain.records import SmsRecord
from gateway.hospital.care import reach
from gateway.hospital.care.alerts import OPEN
from gateway.hospital.care.pageable import key_in, source_of
from gateway.hospital.care.pager_state import PagerState
from gateway.hospital.db.tables import alerts

# The pager's clock and the wall's drift apart a little between steps.
_SAME_TIME = 2.0
_a = alerts.c

# A time on the wall clock, and the names of those who are texted then.
_Planned = tuple[float, list[str]]


def note_text(sql: Connection, state: PagerState, text: SmsRecord) -> None:
    """A text that stands for several alerts counts for each."""
    for name in (name for name, page in state.paged.items() if page == text.alert):
        for key in _alerts_behind(state, name):
            reach.texted(sql, key, "hospital", text, state.clock.wall)


def note_next_rounds(sql: Connection, state: PagerState) -> None:
    planned = {
        key: (_next_round(state, page), _next_retry(state, page))
        for name, page in state.open_pages().items()
        for key in _alerts_behind(state, name)
    }
    for key, *noted in sql.execute(select(_a.key, _a.next_page, _a.next_retry).where(OPEN)).all():
        page, retry = planned.get(key, (None, None))
        if not all(map(_is_same, (page, retry), noted)):
            sql.execute(update(alerts).where(_a.key == key).values(next_page=page, next_retry=retry))


def _alerts_behind(state: PagerState, name: str) -> Iterator[int]:
    return (key_in(each) for each in state.covers.get(name, [name]) if source_of(each) == "alert")


def _next_round(state: PagerState, page: Alert) -> _Planned | None:
    if (due := page.next_round()) is None:
        return None
    return _planned(state, due, page.turn_of("doctor", page.ladder.rungs["doctor"].rounds + 1))


def _next_retry(state: PagerState, page: Alert) -> _Planned | None:
    if not (failed := retries(state.desk.texts.values(), page.id, state.clock.now)):
        return None
    return _planned(state, min(due for due, _ in failed), (contact for _, contact in failed))


def _planned(state: PagerState, due: float, contacts: Iterable[Contact]) -> _Planned:
    return state.clock.wall + due - state.clock.now, [contact.name for contact in contacts]


def _is_same(new: _Planned | None, noted: _Planned | None) -> bool:
    return abs(new[0] - noted[0]) < _SAME_TIME and new[1] == noted[1] if new and noted else new == noted
