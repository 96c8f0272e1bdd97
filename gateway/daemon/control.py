"""Serves the commands that talk to the running daemon: status, report, alert, button, import and screen."""

import asyncio
import os
import socket
from abc import ABC, abstractmethod
from contextlib import closing, suppress
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

from pydantic import Field, NonNegativeFloat, PositiveFloat, TypeAdapter, ValidationError
from pydantic_core import to_json

from gateway.alerts.correspondence import LONGEST_TEXT
from gateway.alerts.desk import LONGEST_SILENCE
from gateway.alerts.words.understanding import understand
from gateway.daemon.control_client import LONGEST_REQUEST, address, peer_user
from gateway.daemon.fitness import fitness_of
from gateway.daemon.hub import Hub
from gateway.domain.errors import VitalgateError
from gateway.domain.events import Answered, ButtonTestEnded, ButtonTestStarted, Silenced, Tick, TypedAtHome
from gateway.domain.legible import legible_json
from gateway.domain.levels import Role
from gateway.domain.model import Model, Text, mistakes
from gateway.domain.reading import IMPORTED, Reading
from gateway.domain.responses import EMERGENCY
from gateway.domain.times import Duration, Moment, format_duration, rfc3339
from gateway.domain.vitals import VITALS, VitalName, describe, screen
from gateway.wire.wording import basis, with_ages

if TYPE_CHECKING:
    from gateway.screen.tablet import Tablet

_REQUEST_WITHIN = 5.0
_MOST_AT_ONCE = 32
# A batch holds up live readings for as long as it takes, which must be a few milliseconds.
IMPORT_BATCH = 50


def _refuse_if_discharged(hub: Hub) -> None:
    if hub.monitor.has_ended:
        number = hub.view().plan.emergency_number
        raise VitalgateError(f"this gateway no longer monitors anyone; if you need help, ring {number}")


class Status(Model):
    command: Literal["status"]

    def carry_out(self, hub: Hub) -> dict[str, Any]:
        hub.emit(Tick())
        view = hub.view()
        return hub.summary().model_dump() | {
            "values": view.values,
            "ages": view.ages,
            "in_words": {
                "values": with_ages(view.values, view.ages),
                "usual": [
                    f"{describe(vital, view.usual[vital].value)}, {basis(view.usual[vital])}"
                    for vital in VITALS
                    if vital in view.usual
                ],
            },
            "news2": view.news2,
            "action": view.action,
            "illustrative": bool(view.decision and view.decision.illustrative),
            "alerts": [
                {"code": a.code, "kind": a.response.kind, "causes": a.causes, "responder": a.responder}
                for a in view.alerts
            ],
            "unsent_texts": view.unsent_texts,
            "button_test_seconds": round(view.button_test_for),
            "clock_trusted": hub.clock.trusted,
            "contacts": view.plan.contacts,
            "language": view.plan.patient.language,
        }


class AskFitness(Model):
    command: Literal["fitness"]

    def carry_out(self, hub: Hub) -> dict[str, Any]:
        return fitness_of(hub).model_dump()


class Report(Model):
    command: Literal["report"]
    text: str = Field(max_length=LONGEST_TEXT)

    def carry_out(self, hub: Hub) -> dict[str, Any]:
        _refuse_if_discharged(hub)
        hub.emit(TypedAtHome(self.text))
        view = hub.view()
        read = understand(
            self.text, emergency_number=view.plan.emergency_number, languages=[view.plan.patient.language]
        )
        return {
            "understood": read.whole,
            "symptoms": read.symptoms,
            "values": read.reading.values if read.reading else {},
            "problems": read.problems,
            "level": view.level,
            "reasons": view.reasons,
            "checking": any(alert.response.emergency_after for alert in view.alerts if not alert.responder),
            "emergency_number": view.plan.emergency_number,
        }


class Answer(Model):
    command: Literal["answer"]
    alert: Text | None = None
    by: Text | None = None
    role: Role | None = None
    answer: Literal["acknowledge", "false_alarm", "close"]

    def carry_out(self, hub: Hub) -> dict[str, Any]:
        view = hub.view()
        candidates = [alert for alert in view.alerts if alert.response is EMERGENCY] or view.alerts
        alert = view.alert(self.alert) if self.alert else candidates[0] if len(candidates) == 1 else None
        if alert is None:
            codes = ", ".join(f"{alert.code} ({alert.response.title.lower()})" for alert in view.alerts)
            raise VitalgateError(f"give the code of an open alert: {codes}" if codes else "no alert is open")
        known = next((c for c in view.plan.contacts if c.name.casefold() == (self.by or "").casefold()), None)
        # Someone at the keyboard in the home is not taken for a clinician unless they say so.
        role = self.role or (known.role if known else "relative")
        if self.answer != "acknowledge" and role != "doctor":
            raise VitalgateError(
                "only a clinician can end an alert; if you are one, add --by NAME --role doctor"
            )
        by = known.name if known else self.by or "someone at the home"
        hub.emit(Answered(alert.id, by, role, self.answer))
        after = hub.view().alert(alert.id)
        return {
            "code": alert.code,
            "by": by,
            "role": role,
            "repeats_stopped": after is None or bool(after.responder),
        }


class Silence(Model):
    command: Literal["silence"]
    alert: Text
    duration: Duration
    by: Text

    def carry_out(self, hub: Hub) -> dict[str, Any]:
        alert = hub.view().alert(self.alert)
        if alert is None:
            raise VitalgateError(f"no open alert has the code {self.alert}; see `vitalgate status`")
        if not alert.response.can_be_silenced:
            raise VitalgateError("an urgent alert cannot be silenced; answer it with `vitalgate alert ack`")
        if self.duration > LONGEST_SILENCE:
            raise VitalgateError(f"a silence lasts {format_duration(LONGEST_SILENCE)} at the most")
        for cause in list(alert.causes):
            hub.emit(Silenced(cause, self.duration, self.by, alert.response.urgency))
        return {"causes": list(alert.causes)}


class ButtonTest(Model):
    command: Literal["button_test"]
    action: Literal["start", "look", "end"]

    def carry_out(self, hub: Hub) -> dict[str, Any]:
        urgent = any(alert.response.urgent for alert in hub.view().alerts)
        if self.action == "start":
            _refuse_if_discharged(hub)
            if urgent:
                raise VitalgateError("an urgent alert is open, so any press is real; test when it has ended")
            hub.emit(ButtonTestStarted())
        elif self.action == "end":
            hub.emit(ButtonTestEnded())
        view = hub.view()
        left = 0 if urgent else view.button_test_for
        return {"seconds_left": left, "tested": view.button_tested, "urgent": urgent}


class Import(Model):
    command: Literal["import"] = "import"
    patient: str
    # Unix time, what was measured, the stream's interval, and the flags.
    readings: list[tuple[NonNegativeFloat, dict[VitalName, float], PositiveFloat | None, tuple[str, ...]]] = (
        Field(max_length=IMPORT_BATCH)
    )
    # A restart goes through the readings since the last snapshot again, so now and then one is asked for.
    snapshot: bool = False

    def carry_out(self, hub: Hub) -> dict[str, Any]:
        """Nothing is taken while earlier readings wait for the disk, so an empty batch shows them stored."""
        if "disk" in hub.view().problems:
            raise VitalgateError("the gateway cannot store readings; see `vitalgate status`")
        if hub.store.waiting > (4 * IMPORT_BATCH if self.readings else 0):
            return {"taken": False}
        self.take(hub, hub.clock.now())
        return {"taken": True}

    def take(self, hub: Hub, at: Moment) -> None:
        _refuse_if_discharged(hub)
        if self.patient != hub.view().plan.patient.id:
            raise VitalgateError("the running gateway watches another patient than this configuration names")
        if (latest := max((past[0] for past in self.readings), default=0)) > at.wall:
            raise VitalgateError(f"{rfc3339(latest)} is in the future")
        for time, measured, interval, flags in self.readings:
            values, artefacts = screen(measured)
            hub.step(Reading("file", values, artefacts, interval, (IMPORTED, *flags), age=at.wall - time), at)
        if self.snapshot:
            hub.store.want_snapshot()


class PairTablet(Model):
    command: Literal["tablet"]
    act: Literal["pair", "forget"]

    def apply_to(self, tablet: "Tablet | None") -> dict[str, Any]:
        if tablet is None:
            raise VitalgateError("add a [screen.tablet] table to the configuration, and reload the gateway")
        if self.act == "forget":
            tablet.forget()
            return {}
        code = tablet.invite(asyncio.get_running_loop().time())
        return {"code": code, "url": tablet.url, "lasts": format_duration(tablet.CODE_LASTS)}


Request = Annotated[
    Status | AskFitness | Report | Answer | Silence | ButtonTest | Import | PairTablet,
    Field(discriminator="command"),
]


class Answering(ABC):
    """The socket, for whoever answers on it."""

    def __init__(self, state_dir: Path) -> None:
        self._state_dir = state_dir
        self._serving, self.listening = 0, asyncio.Event()

    @abstractmethod
    def _answer(self, line: bytes) -> dict[str, Any]: ...

    async def run(self) -> None:
        listener = socket.create_server(address(self._state_dir), family=socket.AF_UNIX)
        server = await asyncio.start_unix_server(self._serve, sock=listener, limit=LONGEST_REQUEST)
        self.listening.set()
        try:
            await asyncio.Future()
        finally:
            server.close()

    async def _serve(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        self._serving += 1
        # The command that went away, or sent too much, has nobody left to tell.
        with closing(writer), suppress(OSError, asyncio.LimitOverrunError, asyncio.IncompleteReadError):
            try:
                if (
                    peer_user(writer.get_extra_info("socket")) in (0, os.getuid())
                    and self._serving <= _MOST_AT_ONCE
                ):
                    async with asyncio.timeout(_REQUEST_WITHIN):
                        writer.write(to_json(self._answer(await reader.readuntil())) + b"\n")
                        await writer.drain()
            finally:
                self._serving -= 1


class Control(Answering):
    def __init__(self, state_dir: Path, hub: Hub) -> None:
        super().__init__(state_dir)
        self._hub = hub
        self.tablet: Tablet | None = None
        self._requests: TypeAdapter[Request] = TypeAdapter(Request, config={"defer_build": True})

    def _answer(self, line: bytes) -> dict[str, Any]:
        try:
            request = self._requests.validate_json(legible_json(line))
            return (
                request.apply_to(self.tablet)
                if isinstance(request, PairTablet)
                else request.carry_out(self._hub)
            )
        except ValidationError as error:
            return {"error": "; ".join(mistakes(error)[:10])}
        except VitalgateError as error:
            return {"error": str(error)}
