"""Trying an amendment out. It is written down only once it has proved itself, so a power cut undoes it."""

import asyncio
from collections.abc import Awaitable, Callable
from contextlib import suppress
from pathlib import Path
from typing import Protocol

from gateway.daemon.config import Config, load_amended
from gateway.daemon.hub import Hub
from gateway.daemon.support import amendments, folder
from gateway.daemon.support.amendments import Amended, Amendment, Section, Tables
from gateway.domain.careplan import MUST_RUN
from gateway.domain.errors import VitalgateError
from gateway.domain.times import MINUTE, roughly
from gateway.wire.support import SupportOrder

RECEIPT_WITHIN = 2 * MINUTE
_LOOK_EVERY = 0.25


class Undone(VitalgateError):
    """It was in force, and has been taken back."""


class Host(Protocol):
    """What support needs of the daemon."""

    hub: Hub

    @property
    def path(self) -> Path: ...

    @property
    def config(self) -> Config: ...

    async def take_on(self, config: Config) -> None: ...

    def announce(self) -> None:
        """Has a manifest sent soon."""

    def restart(self) -> None: ...


async def ready_to_change(host: Host) -> Amended[Config]:
    """The configuration that a reload or a restart would bring, if now is a safe time for one."""
    try:
        loaded = await asyncio.to_thread(load_amended, host.path, MUST_RUN)
    except VitalgateError as error:
        raise VitalgateError(f"someone at the home must first mend the configuration: {error}") from None
    new, old = ((c.gateway, c.patient.id, c.mqtt, c.hospital) for c in (loaded.config, host.config))
    if new != old:
        raise VitalgateError(
            "config.toml has been given another gateway, patient, broker or hospital, which is not yet in"
            " force; someone at the home must restart the service"
        )
    # The updater would take a restart for a crash, and a sensor's removal for a fault.
    if (release := host.hub.release_report()) and release.row.is_underway:
        raise VitalgateError("a release of the software is being tried; order it again once that has ended")
    _refuse_during_an_alert(host.hub)
    return loaded


def _refuse_during_an_alert(hub: Hub) -> None:
    """A review or a fault is no bar: it may wait for the very reading or text that the order is to mend."""
    if codes := [alert.code for alert in hub.view().alerts if alert.response.urgent]:
        raise VitalgateError(
            f"the alert {codes[0]} is open, and urgent; tell the ward, and order it again once that has ended"
        )


class Trial:
    def __init__(
        self, host: Host, order: SupportOrder, loaded: Amended[Config], receipt: asyncio.Event
    ) -> None:
        """`receipt` is set whenever one comes."""
        self._host, self._order, self._loaded, self._receipt = host, order, loaded, receipt
        self.hub, self.config = host.hub, loaded.config

    def present(self, section: Section, name: str) -> Tables | None:
        return amendments.row_of(self._loaded.written.under(self._loaded.in_force), section, name)

    async def propose(self, section: Section, name: str, table: Tables | None, first: bool = False) -> Config:
        """Raises if the configuration would not be valid."""
        loaded, order = self._loaded, self._order
        first |= any(each.first for each in loaded.in_force if (each.section, each.name) == (section, name))
        over = await asyncio.to_thread(loaded.written.digest, section, name)
        self._amendment = Amendment(
            section=section, name=name, table=table, first=first, over=over, order=order.id, made=order.made
        )
        try:
            self._proposed = (await asyncio.to_thread(loaded.with_all, self._amendment)).config
        except VitalgateError as error:
            raise VitalgateError(f"with that change, {error}") from None
        return self._proposed

    async def run(self, proof: Callable[[], Awaitable[None]] | None = None) -> None:
        """Keeps what was proposed if `proof` raises nothing and the hospital is still heard."""
        host, before, new = self._host, self._host.config, self._amendment
        _refuse_during_an_alert(host.hub)
        try:
            await host.take_on(self._proposed)
            self._receipt.clear()
            if proof:
                await proof()
            await self._hear_the_hospital()
            if host.config is not self._proposed:
                raise VitalgateError("the configuration was reloaded at the home meanwhile")
            path = amendments.path_of(before.gateway.state_dir, new.section, new.name)
            await asyncio.to_thread(folder.write, path, new.model_dump_json())
        except Exception as error:
            if host.config is self._proposed:
                await host.take_on(before)
            if isinstance(error, VitalgateError):
                raise Undone(str(error)) from None
            raise

    async def _hear_the_hospital(self) -> None:
        """The uplink is new, so only a receipt shows that the broker lets it in and passes its messages."""
        with suppress(TimeoutError):
            async with asyncio.timeout(RECEIPT_WITHIN):
                while not self._receipt.is_set():
                    # An alert must not wait on a certificate that may never be let in.
                    if self._amendment.section == "mqtt":
                        _refuse_during_an_alert(self.hub)
                    await asyncio.sleep(_LOOK_EVERY)
                return
        problem = self.hub.view().problems.get("hospital", "no receipt came")
        raise VitalgateError(f"the hospital was not heard for {roughly(RECEIPT_WITHIN)}: {problem}")
