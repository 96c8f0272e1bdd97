"""Wires the parts together, and runs them until told to stop."""

import asyncio
import fcntl
import os
import signal
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from functools import partial
from pathlib import Path
from secrets import token_hex
from typing import TYPE_CHECKING

import structlog

from gateway import systemd
from gateway.bluetooth.settings import SensorSettings
from gateway.daemon import stethoscope
from gateway.daemon.config import Config, VoiceSettings, load_config, load_config_to_start
from gateway.daemon.control import Control
from gateway.daemon.hub import Hub
from gateway.daemon.inputs import Input, Source
from gateway.daemon.releases import Releases
from gateway.daemon.support.agent import Agent
from gateway.daemon.system_clock import SystemClock
from gateway.daemon.updates import Updates
from gateway.daemon.waveforms import Waveforms
from gateway.domain.errors import VitalgateError
from gateway.domain.events import Emit, Event, Health, PlanOffered, Tick
from gateway.domain.plan_parts import set_aside
from gateway.domain.sensors import SCREEN_SERVER
from gateway.monitor.step import Setup
from gateway.sensor_rows import without_secrets
from gateway.sms.courier import Courier
from gateway.store.store import Store
from gateway.store.upkeep import Upkeep
from gateway.supervisor import Supervisor
from gateway.uplink.uplink import Hooks, Uplink
from gateway.wire.messages import Receipt

if TYPE_CHECKING:
    from gateway.bluetooth.radio import Listener

log = structlog.get_logger()

_RELOADED_PARTS = ("sms", "uplink", "updates", "upkeep")
LISTENING_WITHIN = 1.0


class Daemon:
    def __init__(self, path: Path, source: Source | None = None) -> None:
        """`source` takes the place of Bluetooth."""
        self._path, self._config, self._source = path, load_config_to_start(path), source
        self._folder = self._config.gateway.state_dir
        self.ready, self.reload_wanted = asyncio.Event(), asyncio.Event()
        self.hub = Hub(SystemClock(), lambda hub: Store(self._folder, token_hex(8), hub.emit))
        self._parts = Supervisor(self.hub.emit)
        self._control = Control(self._folder, self.hub)
        self._waveforms = Waveforms(self.hub.emit)
        self.is_erasing = False
        self._releases = Releases(
            self._folder, lambda: any(a.response.urgent for a in self.hub.view().alerts)
        )
        self.hub.release_report = self._releases.report
        self._rewiring, self._discharge_changed = asyncio.Lock(), asyncio.Event()
        self._support = Agent(self)
        self.restarting = False

    @property
    def path(self) -> Path:
        return self._path

    @property
    def config(self) -> Config:
        return self._config

    def announce(self) -> None:
        self._uplink.announce_soon()

    def restart(self) -> None:
        self.restarting = True
        self._stop.set()

    async def run(self, stop: asyncio.Event) -> None:
        """It also ends by itself, once it has begun to erase the patient."""
        self._stop = stop
        with only_daemon_in(self._folder):
            await asyncio.to_thread(self._releases.before_start)
            await self._start()
            self.ready.set()
            systemd.notify("READY=1")
            log.info("monitoring", gateway=self._config.gateway.id, sensors=len(self._config.sensors))
            try:
                await stop.wait()
            finally:
                # Told that it is stopping, systemd would end the process that takes its place.
                systemd.notify("RELOADING=1" if self.restarting else "STOPPING=1")
                await self._parts.stop(*self._parts.names - {"store"})
                await self._parts.stop("store")
                await self.hub.store.close()
                await asyncio.to_thread(self._releases.after_stop)
        log.info("stopped")

    async def _start(self) -> None:
        hub = self.hub
        setup = self._prepare()
        hub.restore(setup, await hub.store.recover())
        self._parts.start("store", hub.store.run)
        self._parts.start("control", self._control.run)
        self._parts.start("tick", self._tick)
        self._parts.start("waveforms", self._waveforms.run)
        self._parts.start("reload", self._reload_on_request)
        self._launch(setup)
        self._parts.start("releases", partial(self._releases.run, lambda: self._config.policy.usb))
        self._parts.start("discharge", self._follow_discharge)
        await self._collect_unless_discharged()
        # A command may follow READY at once. Monitoring never waits long for that.
        with suppress(TimeoutError):
            await asyncio.wait_for(self._control.listening.wait(), LISTENING_WITHIN)

    def _inputs(self, config: Config) -> dict[str, Input]:
        """By the name of its part."""
        inbox = stethoscope.Stethoscope(self._folder / stethoscope.FOLDER, self.hub.emit)
        radio = (config.sensors_of(SensorSettings), config.pendants, config.bluetooth, config.zone)
        inputs, listener = {"stethoscope": Input(lambda _: inbox.run())}, None
        if config.pendants:
            from gateway.buttons.pendants import Pendants

            # It listens to the radio, so the two are made anew together.
            listener = pendants = Pendants(config.pendants, self._folder, self.hub.emit)
            inputs["pendants"] = Input(
                lambda _: pendants.run(), radio, tuple(b.part for b in config.pendants)
            )
        if wired := [button for button in config.buttons if button.input]:
            from gateway.buttons.wired import read_all

            inputs["wired-buttons"] = Input(partial(read_all, wired), wired, tuple(b.part for b in wired))
        inputs["sensors"] = Input(
            self._source or partial(self._read_sensors, listener), radio, ("bluetooth",)
        )
        if config.home_mqtt:
            from gateway.daemon import home_broker

            inputs.update(home_broker.parts(config, config.home_mqtt, self.hub))
        return inputs

    async def _collect_unless_discharged(self) -> None:
        inputs = self._inputs(self._config)
        if self.hub.monitor.has_ended:
            await self._stop_inputs(inputs)
            if "erasure" not in self._parts.names:
                self._parts.start("erasure", self._await_erasure)
            return
        await self._parts.stop("erasure")
        for name, each in inputs.items():
            if name not in self._parts.names:
                self._parts.start(name, partial(each.source, self._waveforms.emit))

    async def _stop_inputs(self, inputs: dict[str, Input]) -> None:
        await self._parts.stop(*inputs)
        for name, each in inputs.items():
            for part in (*each.reports, f"task:{name}"):
                self.hub.emit(Health(part, None))

    async def _follow_discharge(self) -> None:
        while True:
            await self._discharge_changed.wait()
            async with self._rewiring:
                await self._collect_unless_discharged()
            self._discharge_changed.clear()

    async def _await_erasure(self) -> None:
        from gateway.daemon.leaving import begin_erasing_when_told

        await begin_erasing_when_told(self._path, lambda: self._config, self.hub)
        self.is_erasing = True
        self._stop.set()

    def _prepare(self) -> Setup:
        config, hub = self._config, self.hub
        self._courier = Courier(config.sms, hub.emit, lambda: hub.clock.trusted)
        self._updates = Updates(config.policy, self._folder, config.gateway.id, hub.emit)
        hub.send, hub.expects_receipts = self._courier.submit, config.hospital.key is not None
        hub.paired = tuple(map(without_secrets, config.sensors))
        hub.policy_keys = config.policy.keys
        return config.setup(self._updates.current())

    def _launch(self, setup: Setup) -> None:
        config, hub = self._config, self.hub
        hub.start(setup)
        self._report_limits()
        hooks = Hooks(
            self._from_uplink,
            hub.summary,
            hub.check_deliveries,
            self._updates.offer,
            self._hear,
            hub.wanted_plan,
            on_release=self._releases.obey,
            pieces=self._releases.pieces,
            on_support=self._support.offer,
            support_news=self._support.news,
        )
        self._uplink = uplink = Uplink(config.gateway.id, config.mqtt, config.hospital.key, hub.store, hooks)
        upkeep = Upkeep(hub.store, config.store, hub.delivered, hub.elapsed, hub.emit)
        runs = (self._courier.run, uplink.run, self._updates.run, upkeep.run)
        for name, run in zip(_RELOADED_PARTS, runs, strict=True):
            self._parts.start(name, run)
        if config.hospital.key and "support" not in self._parts.names:
            self._parts.start("support", self._support.run)
            self._parts.start("logbook", self._support.logbook.run)
        if config.voice:
            self._parts.start("voice", partial(self._speak, config.voice))
        self._parts.start("screen", self._serve_screen)

    async def _serve_screen(self) -> None:
        self._control.tablet = None
        if settings := self._config.screen:
            from gateway.screen.server import Screen
            from gateway.screen.tablet import Tablet

            if settings.tablet:
                patient = self._config.patient.id
                self._control.tablet = await asyncio.to_thread(
                    Tablet, self._folder, patient, settings.tablet.url
                )
            await Screen(settings, self._config.wording, self.hub).run(self._control.tablet)
        elif SCREEN_SERVER in self.hub.view().problems:
            self.hub.emit(Health(SCREEN_SERVER, None))

    def _hear(self, receipt: Receipt) -> None:
        self.hub.hear(receipt)
        self._support.hear_receipt()

    def _from_uplink(self, event: Event) -> None:
        self.hub.emit(event)
        if isinstance(event, PlanOffered):
            self._report_limits()

    def _report_limits(self) -> None:
        keys = ", ".join(set_aside(self.hub.view().plan))
        problem = f"the care plan's {keys} cannot be used, so the default applies; correct the plan"
        if keys:
            log.error("limits are set aside, and the defaults apply", limits=keys)
        self.hub.emit(Health("configuration:limits", problem if keys else None))

    async def _reload_on_request(self) -> None:
        while True:
            await self.reload_wanted.wait()
            self.reload_wanted.clear()
            async with self._rewiring:
                await self._reload()

    async def _reload(self) -> None:
        old = self._config
        try:
            new = await asyncio.to_thread(load_config, self._path)
            if (new.gateway.id, new.gateway.state_dir, new.patient.id) != (
                old.gateway.id,
                self._folder,
                old.patient.id,
            ):
                raise VitalgateError("a new gateway id, state_dir or patient id needs a restart")
        except VitalgateError as error:
            log.error("the old configuration stays in force", reason=str(error))
            self.hub.emit(Health("configuration", "a change was refused; run `vitalgate check`"))
            return
        await self._rewire(new)

    async def take_on(self, config: Config) -> None:
        async with self._rewiring:
            await self._rewire(config)

    async def _rewire(self, new: Config) -> None:
        """The sensors stay connected unless their own settings changed."""
        old = self._config
        before, after = self._inputs(old), self._inputs(new)
        changed = (name for name in before.keys() & after if before[name].settings != after[name].settings)
        await self._stop_inputs({name: before[name] for name in before.keys() - after})
        await self._parts.stop("uplink", "updates", "upkeep", "voice", "screen", *changed)
        await self._parts.stop("sms")
        self._config = new
        self._launch(self._prepare())
        await self._collect_unless_discharged()
        log.info("configuration reloaded")
        if new.care_plan != old.care_plan and self.hub.view().plan_is_the_hospitals:
            log.warning("the changed contacts or plan are not used, as the hospital's care plan is in force")

    async def _read_sensors(self, listener: "Listener | None", emit: Emit) -> None:
        config, hub = self._config, self.hub
        if (sensors := config.sensors_of(SensorSettings)) or listener:
            from gateway.bluetooth.radio import Radio

            await Radio(
                sensors, config.bluetooth, config.zone, emit, lambda: hub.clock.trusted, listener
            ).run()

    async def _speak(self, settings: VoiceSettings) -> None:
        from gateway.voice.speaker import Speaker
        from gateway.voice.voice import Voice

        config, speaker = self._config, Speaker(**settings.model_dump())
        night = partial(self.hub.clock.is_night, config.zone)
        await Voice(speaker, self.hub, config.wording, night, config.to_press).run()

    async def _tick(self) -> None:
        while True:
            self.hub.clock.check()
            self.hub.emit(Tick())
            if self.hub.monitor.has_ended == ("sensors" in self._parts.names):
                self._discharge_changed.set()
            if self._parts.is_steady("sms"):
                systemd.notify("WATCHDOG=1")
            await asyncio.sleep(1)


@contextmanager
def only_daemon_in(folder: Path) -> Iterator[None]:
    with ExitStack() as held:
        try:
            folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            descriptor = os.open(folder, os.O_RDONLY)
            held.callback(os.close, descriptor)
            fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
            folder.chmod(0o700)
        except BlockingIOError:
            raise VitalgateError(f"another gateway is running on {folder}; stop it first") from None
        except OSError as error:
            log.error("cannot use the state folder; monitoring starts all the same", error=error.strerror)
        yield


async def serve(path: Path) -> bool:
    """Run until SIGTERM or SIGINT. SIGHUP reloads. True if it stopped so as to erase the patient."""
    loop, stop, daemon = asyncio.get_running_loop(), asyncio.Event(), Daemon(path)

    def stop_for_good() -> None:
        daemon.restarting = False
        stop.set()

    loop.add_signal_handler(signal.SIGTERM, stop_for_good)
    loop.add_signal_handler(signal.SIGINT, stop_for_good)
    loop.add_signal_handler(signal.SIGHUP, daemon.reload_wanted.set)
    await daemon.run(stop)
    if daemon.restarting and not daemon.is_erasing:
        # In place, so that it comes back whatever started it.
        os.execv(sys.executable, [sys.executable, *sys.orig_argv[1:]])
    return daemon.is_erasing
