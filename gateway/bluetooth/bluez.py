"""What bleak does not offer: the state of BlueZ and its adapters, and subscriptions that outlive a link."""

import asyncio
import logging
import re
from collections.abc import AsyncIterator, Callable, Iterator
from contextlib import asynccontextmanager, suppress
from typing import Any

from bleak.exc import BleakDBusError, BleakError
from dbus_fast import BusType, DBusFastError, Message, MessageType, Variant, unpack_variants
from dbus_fast.aio import MessageBus

from gateway.bluetooth import timeouts
from gateway.domain.errors import VitalgateError

ADAPTER, DEVICE, CHARACTERISTIC = "org.bluez.Adapter1", "org.bluez.Device1", "org.bluez.GattCharacteristic1"
_PROPERTIES, _OBJECTS = "org.freedesktop.DBus.Properties", "org.freedesktop.DBus.ObjectManager"
_BUS = "org.freedesktop.DBus"

# All that a call through bleak can raise. It asserts, and looks up stale keys, when a link dies under it.
FAULTS = (BleakError, DBusFastError, OSError, EOFError, AssertionError, KeyError)

# Their warnings name devices by address, and repeat what the radio reports.
for _library in ("bleak", "dbus_fast"):
    logging.getLogger(_library).setLevel(logging.CRITICAL)

Properties = dict[str, Any]


class Unavailable(VitalgateError):
    """Bluetooth as a whole is not working."""


def explain(error: BaseException) -> str:
    """A fault in words, without the device's address."""
    if isinstance(error, TimeoutError):
        return "no answer in time"
    return re.sub(r"(?i)[0-9a-f]{2}([:_-][0-9a-f]{2}){5}", "...", str(error)) or type(error).__name__


async def _hung_up(bus: MessageBus) -> None:
    with suppress(*FAULTS):
        await bus.wait_for_disconnect()  # type: ignore[no-untyped-call]


async def hang_up(bus: MessageBus) -> None:
    bus.disconnect()
    await asyncio.wait([asyncio.create_task(_hung_up(bus))], timeout=timeouts.DISCONNECT)


class Objects:
    """Everything that BlueZ had on the bus at one moment."""

    def __init__(self, by_path: dict[str, dict[str, Properties]]) -> None:
        self._by_path = by_path

    def under(self, parent: str, interface: str) -> Iterator[tuple[str, Properties]]:
        for path, interfaces in self._by_path.items():
            if interface in interfaces and f"{path}/".startswith(f"{parent}/"):
                yield path, interfaces[interface]


class Bluez:
    def __init__(self, bus: MessageBus) -> None:
        self._bus = bus
        self._listeners: dict[str, Callable[[bytes], None]] = {}
        self.adapter = ""
        # Set, with the reason in `loss`, once the service or the adapter has gone.
        self.lost = asyncio.Event()
        self.loss = ""
        self.export = bus.export
        bus.add_message_handler(self._on_message)

    async def call(
        self,
        path: str,
        interface: str,
        member: str,
        signature: str = "",
        *body: object,
        to: str = "org.bluez",
        seconds: float | None = None,
    ) -> list[Any]:
        async with asyncio.timeout(seconds or timeouts.CALL):
            reply = await self._bus.call(
                Message(to, path, interface, member, signature=signature, body=[*body])
            )
        if reply.error_name:
            raise BleakDBusError(reply.error_name, reply.body)
        return list(reply.body)

    async def objects(self) -> Objects:
        try:
            return Objects(unpack_variants((await self.call("/", _OBJECTS, "GetManagedObjects"))[0]))
        except FAULTS as error:
            # systemd does not start it on a machine that has had no adapter since it booted.
            raise Unavailable(
                f"the Bluetooth service does not answer ({explain(error)});"
                " plug in the adapter, or run: systemctl restart bluetooth"
            ) from None

    async def take_adapter(self, wanted: str | None) -> None:
        """Choose an adapter, switch it on, and from then on watch it and the service."""
        await self._match(f"sender='{_BUS}',member='NameOwnerChanged',arg0='org.bluez'")
        usable = {
            path: adapter
            for path, adapter in sorted((await self.objects()).under("", ADAPTER))
            if wanted in (None, path.rpartition("/")[2], adapter.get("Address"))
            and "central" in adapter.get("Roles", ["central"])
        }
        if not usable:
            which = (
                "the configured Bluetooth adapter is missing" if wanted else "there is no Bluetooth adapter"
            )
            raise Unavailable(f"{which}; plug it in")
        self.adapter = max(usable, key=lambda path: usable[path]["Powered"])
        if not usable[self.adapter]["Powered"]:
            await self.power(True)
        await self._match(f"member='PropertiesChanged',path='{self.adapter}'")
        await self._match(f"member='InterfacesRemoved',arg0path='{self.adapter}'")

    async def set(self, path: str, interface: str, name: str, value: Variant) -> None:
        await self.call(path, _PROPERTIES, "Set", "ssv", interface, name, value)

    async def power(self, on: bool) -> None:
        try:
            await self.set(self.adapter, ADAPTER, "Powered", Variant("b", on))
        except FAULTS as error:
            raise Unavailable(
                f"the Bluetooth adapter cannot be switched {'on' if on else 'off'} ({explain(error)}); "
                "run `rfkill unblock bluetooth`, or plug it in again"
            ) from None

    async def forget(self, device: str) -> None:
        """Drops the device's cached services, and its bond with them."""
        await self.call(self.adapter, ADAPTER, "RemoveDevice", "o", device)

    async def listen(self, characteristic: str, listener: Callable[[bytes], None]) -> None:
        """Subscribe for as long as this connection to the bus lasts.

        A bonded cuff may indicate the moment its link is encrypted. BlueZ confirms that, so the cuff deletes
        the reading, but passes it on only to a client that had subscribed before.
        """
        if characteristic not in self._listeners:
            await self._match(f"member='PropertiesChanged',path='{characteristic}'")
        self._listeners[characteristic] = listener
        try:
            await self.call(characteristic, CHARACTERISTIC, "StartNotify")
        except BleakDBusError as error:
            if error.dbus_error != "org.bluez.Error.InProgress":
                raise

    async def watch_bus(self) -> None:
        await _hung_up(self._bus)
        self._lose("the system bus has stopped")

    async def _match(self, rule: str) -> None:
        await self.call("/org/freedesktop/DBus", _BUS, "AddMatch", "s", f"type='signal',{rule}", to=_BUS)

    def _lose(self, reason: str) -> None:
        self.loss = self.loss or reason
        self.lost.set()

    def _on_message(self, message: Message) -> None:
        if message.message_type is not MessageType.SIGNAL:
            return
        match message.member, message.body:
            case "PropertiesChanged", [_, {"Value": value}, _] if message.path in self._listeners:
                self._listeners[message.path](bytes(value.value))
            case "PropertiesChanged", [_, {"Powered": powered}, _] if not powered.value:
                self._lose("the Bluetooth adapter was switched off")
            case "InterfacesRemoved", [self.adapter, interfaces] if ADAPTER in interfaces:
                self._lose("the Bluetooth adapter was removed")
            case "NameOwnerChanged", [_, old_owner, _] if old_owner:
                self._lose("the Bluetooth service has stopped")


@asynccontextmanager
async def open_bluez(adapter: str | None) -> AsyncIterator[Bluez]:
    """BlueZ with a powered adapter, or `Unavailable`."""
    try:
        async with asyncio.timeout(timeouts.CALL):
            bus = await MessageBus(bus_type=BusType.SYSTEM).connect()
    except FAULTS as error:
        raise Unavailable(
            f"the system bus cannot be reached ({explain(error)}); install and start dbus and bluez"
        ) from None
    bluez = Bluez(bus)
    watcher = asyncio.create_task(bluez.watch_bus())
    try:
        await bluez.take_adapter(adapter)
        yield bluez
    finally:
        await hang_up(bus)
        watcher.cancel()
