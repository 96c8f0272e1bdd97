"""The guest's radio: a bumble controller on /dev/vhci, and peripherals within its reach."""

import asyncio
from contextlib import suppress

from bumble import data_types, hci
from bumble.controller import Controller
from bumble.core import UUID, AdvertisingData, BaseBumbleError
from bumble.device import Device, DeviceConfiguration
from bumble.gatt import Characteristic, Service
from bumble.link import LocalLink
from bumble.pairing import PairingConfig, PairingDelegate
from bumble.transport import open_transport
from bumble.transport.common import AsyncPipeSink


class _Adapter(Controller):
    def on_hci_reset_command(self, command):
        """bumble would go on scanning, and then refuse to start a scan."""
        self.le_scan_enable = False
        return super().on_hci_reset_command(command)


class Air(LocalLink):
    async def attach_to_kernel(self):
        self.attach(await open_transport("vhci"))

    def attach(self, wire):
        """Puts the gateway's own controller at the end of this HCI transport."""
        self._wire = wire
        controller = _Adapter("gateway", wire.source, wire.sink, self, public_address="00:11:22:33:44:55")
        # bumble claims these two without doing enough of them for BlueZ.
        controller.le_features &= ~(hci.LeFeatureMask.LL_PRIVACY | hci.LeFeatureMask.LE_EXTENDED_ADVERTISING)

    def send_acl_data(self, sender, destination, transport, data):
        """bumble labels data with the sender's random address, but BlueZ connects from its public one."""
        connection = sender.le_connections.get(destination)
        if connection and (receiver := self.find_le_controller(destination)):
            loop = asyncio.get_running_loop()
            loop.call_soon(receiver.on_link_acl_data, connection.self_address, transport, data)


class Screen(PairingDelegate):
    def __init__(self, passkey):
        super().__init__(self.IoCapability.DISPLAY_OUTPUT_ONLY)
        self._passkey = passkey

    async def generate_passkey(self):
        return self._passkey


class Peripheral:
    """One service with one characteristic that notifies or indicates."""

    def __init__(self, air, name, address, service, characteristic, sends_by, passkey=None):
        self.address = address
        controller = Controller(name, link=air)
        config = DeviceConfiguration(
            name=name,
            address=hci.Address(address),
            advertising_interval_min=200,
            advertising_interval_max=200,
        )
        self.device = Device.from_config_with_hci(config, controller, AsyncPipeSink(controller))
        self.measurement = Characteristic(UUID(characteristic), Characteristic.Properties[sends_by], 0, b"")
        self.device.add_service(Service(UUID(service), [self.measurement]))
        self.device.pairing_config_factory = lambda _: PairingConfig(
            mitm=passkey is not None,
            identity_address_type=PairingConfig.AddressType.RANDOM,
            delegate=PairingDelegate() if passkey is None else Screen(passkey),
        )
        advertised = [
            data_types.Flags(AdvertisingData.Flags(6)),
            data_types.CompleteLocalName(name),
            data_types.CompleteListOf16BitServiceUUIDs([UUID(service)]),
        ]
        self.device.advertising_data = bytes(AdvertisingData(advertised))

    @property
    def links(self):
        return list(self.device.connections.values())

    async def appear(self):
        if not self.links and not self.device.is_advertising:
            await self.device.start_advertising()

    async def leave(self):
        await self.device.stop_advertising()
        for link in self.links:
            # The gateway may be ending the same link.
            with suppress(BaseBumbleError, TimeoutError):
                await asyncio.wait_for(link.disconnect(), 30)
