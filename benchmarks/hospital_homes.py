"""Thousands of homes in one process, each with its own certificate and connection.

They speak just enough MQTT to publish, so that the machine's time goes to the hospital and its broker.
"""

import asyncio
import json
import ssl
import time
from datetime import UTC, datetime
from functools import cached_property

from gateway.hospital.admin import certificates
from gateway.wire import topics
from gateway.wire.messages import MANIFEST_INTERVAL
from gateway.wire.records import batch
from tests.hospital.homes import Home

_CONNECT, _PUBLISH_QOS_1, _SUBSCRIBE = 0x10, 0x32, 0x82


def _packet(kind, body):
    length, header = len(body), [kind]
    while length > 127:
        header.append(length & 127 | 128)
        length >>= 7
    return bytes([*header, length]) + body


def _string(text):
    return len(text).to_bytes(2) + text.encode()


class StreamingHome(Home, asyncio.Protocol):
    def __init__(self, gateway, patient):
        super().__init__(gateway, patient)
        # What its manifests say: always, and while all is not normal.
        self.standing, self.summary = {}, {}
        self.readings_sent, self.receipts = 0, 0
        self._packets = 0

    async def connect(self, folder, authority, port):
        own, file = certificates.for_client(authority, self.gateway), folder / "client.pem"
        file.write_text(own.certificate_pem + own.key_pem)
        tls = ssl.create_default_context(cadata=authority.certificate_pem)
        tls.load_cert_chain(file)
        self._link, _ = await asyncio.get_running_loop().create_connection(
            lambda: self, "127.0.0.1", port, ssl=tls
        )
        self._link.write(_packet(_CONNECT, _string("MQTT") + b"\x04\x02\x00\x00" + _string(self.gateway)))
        self._link.write(_packet(_SUBSCRIBE, b"\x00\x01" + _string(topics.down(self.gateway, "+")) + b"\x00"))

    def data_received(self, data):
        self.receipts += data.count(b"/down/receipt")

    def publish(self, channel, payload):
        self._packets = self._packets % 65535 + 1
        topic = _string(topics.up(self.gateway, channel))
        self._link.write(_packet(_PUBLISH_QOS_1, topic + self._packets.to_bytes(2) + payload))

    @cached_property
    def _blank_reading(self):
        blanks = {"id": f"{self.run}-%d", "time": "%s", "values": {"spo2": "%d", "heart_rate": "%d"}}
        real = Home(self.gateway, self.patient).reading()
        return json.dumps(json.loads(real) | blanks, separators=(",", ":")).replace('"%d"', "%d")

    def next_reading(self, stamp, turn):
        """As `reading` makes it, in a tenth of the time."""
        self.runs[self.run] += 1
        return (self._blank_reading % (self.runs[self.run], stamp, 95 + turn % 4, 60 + turn % 31)).encode()

    def report(self):
        self.publish("manifest", self.manifest(**self.standing | self.summary))

    def tell(self, *events):
        self.publish("events", batch(map(self.record, events)))


async def stay_online(homes):
    """With no readings, so that a server's CPU time is its pages'."""
    while True:
        for home in homes:
            home.publish("status", b'{"online": true}')
        await asyncio.sleep(MANIFEST_INTERVAL)


async def stream(homes, at_once=1):
    """Each home sends a message a second, with so many readings in it, and a manifest every 30 s."""
    began, sent = time.monotonic(), 0
    while True:
        stamp = datetime.now(UTC).isoformat(timespec="milliseconds")
        for turn in range(sent, sent := int((time.monotonic() - began) * len(homes))):
            second, number = divmod(turn, len(homes))
            home = homes[number]
            home.publish("readings", batch(home.next_reading(stamp, turn) for _ in range(at_once)))
            home.readings_sent += at_once
            if (second + number) % MANIFEST_INTERVAL == 0:
                home.report()
        await asyncio.sleep(0.01)
