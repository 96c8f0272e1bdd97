"""The monitor's state on disk. It is read section by section, so that one bad thing costs only itself."""

from functools import cache
from typing import Any

from pydantic import TypeAdapter, ValidationError
from pydantic_core import from_json

from gateway.alerts.stored import Json
from gateway.domain.errors import VitalgateError
from gateway.domain.model import STORED
from gateway.monitor import format_1
from gateway.monitor.state import State
from gateway.risk.concern import Concern, Stage

Path = tuple[Any, ...]
_EACH = "*"
# What is given up when something inside it cannot be read: the first of these that holds it.
_SECTIONS: tuple[Path, ...] = (
    ("desk", "alerts", _EACH),
    ("desk", "texts", _EACH),
    ("desk", _EACH),
    ("risk", "concerns", "open", _EACH),
    ("risk", "concerns", _EACH),
    ("risk", _EACH),
    (_EACH,),
)


def dump_state(state: State) -> bytes:
    return _adapter().dump_json(state)


def load_state(stored: bytes | str, earlier: State | None = None) -> State:
    """A section that cannot be read is reported as lost, and goes back to what it was `earlier`."""
    try:
        data = from_json(stored)
    except ValueError:
        data = None
    if not isinstance(data, dict) or not isinstance(data.get("patient"), str):
        raise VitalgateError("the saved state is not readable")
    lost: list[str] = []
    if data.pop("format", None) == 1:
        for section, convert in format_1.CONVERSIONS.items():
            try:
                convert(data)
            except (LookupError, TypeError, AttributeError, ValueError):
                lost.append(section)
    state = _validated(data, lost, from_json(dump_state(earlier)) if earlier else {})
    state.lost_sections = list(dict.fromkeys(lost))
    _mend(state)
    return state


def _validated(data: Json, lost: list[str], earlier: Json) -> State:
    while True:
        try:
            return _adapter().validate_python(data, context=STORED)
        except ValidationError as error:
            *parents, name = _section_of(error.errors()[0]["loc"])
        holder, its_earlier = data, earlier
        for parent in parents:
            holder, its_earlier = holder[parent], its_earlier.get(parent, {})
        del holder[name]
        if name in its_earlier:
            holder[name] = its_earlier.pop(name)
        lost.append(".".join(map(str, (*parents, name)[:2])))


def _section_of(place: Path) -> Path:
    return next(
        place[: len(section)]
        for section in _SECTIONS
        if len(place) >= len(section) and all(a in (_EACH, b) for a, b in zip(section, place, strict=False))
    )


def _mend(state: State) -> None:
    """Concerns and alerts each know enough to stand in for the other, so losing one ends no emergency."""
    desk, concerns = state.desk, state.risk.concerns
    concerns.open = {concern.key: concern for concern in concerns.open.values()}
    desk.texts = {key: text for key, text in desk.texts.items() if text.alert in (None, *desk.alerts)}
    for key, text in desk.texts.items():
        text.id = key
    for key, alert in desk.alerts.items():
        alert.id = key
        is_backed = any(
            each.urgency >= alert.response.urgency for c in alert.causes for each in concerns.of(c)
        )
        if alert.response.urgent and alert.causes and not (alert.ending or alert.advised or is_backed):
            cause, reason = next(iter(alert.causes.items()))
            stage = Stage.TAKEN if alert.responder else Stage.OPEN
            concern = Concern(cause, alert.kind, reason, state.clock.now, stage=stage)
            concerns.open[concern.key] = concern
    concerns.changed |= bool(state.lost_sections)


@cache
def _adapter() -> TypeAdapter[State]:
    return TypeAdapter(State)
