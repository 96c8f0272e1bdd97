"""CSV of readings for people, and of triage episodes for `vitalgate policy train`."""

import csv
import io
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field

from pydantic_core import from_json
from sqlalchemy import select

from gateway.domain.decisions import TRIAGE_FEATURES
from gateway.domain.times import HOUR, rfc3339
from gateway.domain.vitals import VITALS
from gateway.hospital.db.database import Database
from gateway.hospital.db.tables import aside, events
from gateway.hospital.storage.finding import Sought, Stored, following

# Time with no decision, beyond this, is more likely a sensor left off than a state that lasted.
_LONGEST_STEP = 24 * HOUR


def as_csv(rows: Iterable[Sequence[object]]) -> str:
    buffer = io.StringIO()
    csv.writer(buffer).writerows(rows)
    return buffer.getvalue()


def inert(text: str) -> str:
    """A spreadsheet would run a cell that starts like a formula."""
    return (
        f"'{text}"
        if text.lstrip().startswith(("=", "+", "-", "@")) or text.startswith(("\t", "\r"))
        else text
    )


def readings_csv(database: Database, patients: Iterable[str]) -> Iterator[str]:
    """In pieces, so that memory stays flat and a slow reader holds no transaction. `replay` reads it."""
    yield as_csv([("patient", "time", *VITALS, "sensor", "time_trusted", "flags")])
    for patient in patients:
        for page in pages_of_readings(database, patient):
            yield as_csv(
                (
                    patient,
                    rfc3339(each.time),
                    *(f"{each.values[vital]:g}" if vital in each.values else "" for vital in VITALS),
                    inert(each.sensor),
                    int(each.trusted),
                    inert(" ".join(from_json(each.details or "{}").get("flags", ()))),
                )
                for each in page
            )


def pages_of_readings(database: Database, patient: str) -> Iterator[list[Stored]]:
    page: list[Stored] = []
    while True:
        with database.reading() as sql:
            page = following(sql, Sought(patient), page)
        if not page:
            return
        yield page


@dataclass(slots=True)
class _Episode:
    # Each decision's time, state and action.
    steps: list[tuple[float, Mapping[str, str], str]] = field(default_factory=list)

    def rows(self, number: int, end: float, costs: Mapping[str, float]) -> Iterator[Sequence[object]]:
        for (time, state, action), until in zip(
            self.steps, [*(step[0] for step in self.steps[1:]), end], strict=True
        ):
            hours = min(until - time, _LONGEST_STEP) / HOUR
            cost = hours * costs.get(state["level"], 0) + costs.get(action, 0)
            yield (
                number,
                *(inert(state.get(name, "")) for name in TRIAGE_FEATURES),
                inert(action),
                f"{cost:.6g}",
            )


def episodes_csv(database: Database, patients: Iterable[str], costs: Mapping[str, float]) -> Iterator[str]:
    """An episode runs from leaving Normal to being Normal again. One that has not ended is left out.

    `costs` has the cost of an hour at each level, and of taking each action. No row names a patient.
    """
    yield as_csv([("episode", *TRIAGE_FEATURES, "action", "cost")])
    e, number = events.c, 0
    for patient in patients:
        own = select(e.time, e.body).where(e.patient == patient, e.type == "decision", e.trusted)
        with database.reading() as sql:
            decisions = sql.execute(own.order_by(e.time, e.seq)).all()
        episode = _Episode()
        for time, body in decisions:
            record = from_json(body)
            state = (record["decision"] or {}).get("features", {})
            if state.get("level") in ("serious", "emergent"):
                episode.steps.append((time, state, record["action"]))
                continue
            # A decision made with no policy has no state, and an episode with a hole would mislead.
            if episode.steps and state:
                number += 1
                yield as_csv(episode.rows(number, time, costs))
            episode = _Episode()


def set_aside(database: Database) -> Iterator[dict[str, object]]:
    with database.reading() as sql:
        for row in sql.execute(select(aside).order_by(aside.c.key), execution_options={"yield_per": 100}):
            yield row._asdict() | {"received": rfc3339(row.received)}
