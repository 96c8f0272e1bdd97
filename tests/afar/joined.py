"""A real agent, monitor and hospital logic, with function calls in place of the broker and the daemon."""

import asyncio
import json

import tomlkit

from gateway.daemon.config import load_config
from gateway.daemon.support.agent import Agent
from gateway.domain.signatures import public_key
from gateway.hospital.admin import certificates
from gateway.hospital.admin.actor import Actor
from gateway.hospital.support import ordering
from gateway.hospital.support.progress import OPEN
from gateway.wire.messages import KNOCK, SupportNews, open_order
from gateway.wire.support import SupportOrder
from tests.hospital.linked import LinkedHome
from tests.support.gateway import configuration
from tests.support.network import until

ENGINEER = Actor("An Engineer", "engineer", "local")
CUFF = {"name": "cuff", "address": "F0:F1:F2:F3:F4:F5", "device": "blood-pressure"}


class Joined:
    """It is the agent's `Host` too."""

    def __init__(self, ward, folder, authority):
        self.ward, self.wire, self.path = ward, ward.enrol(), folder / "config.toml"
        self.linked = LinkedHome(ward)
        self.hub, self.state_dir = self.linked.hub, folder / "state"
        self.state_dir.mkdir(parents=True)
        self.install(certificates.for_client(authority, "home-17"))
        self.tables = configuration(sensors=[CUFF])
        self.tables["mqtt"] = {"url": "mqtts://127.0.0.1:9", "ca_file": "../ca.pem", "cert_file": "own.pem"}
        self.configure()
        self.restarts, self.carried, self.is_cut_off = 0, [], lambda: False

    def install(self, credentials):
        self.path.with_name("own.pem").write_text(credentials.certificate_pem + credentials.key_pem)

    def configure(self, **changes):
        self.path.write_text(tomlkit.dumps(self.tables | changes))

    async def take_on(self, config):
        self.config = config

    def announce(self):
        pass

    def restart(self):
        self.restarts += 1

    async def start(self):
        self.config = load_config(self.path)
        self.agent = Agent(self)
        self._running = asyncio.create_task(self.agent.run())
        await until(self.agent.news)
        self.talk()

    async def cut_the_power(self):
        self._running.cancel()
        await asyncio.wait([self._running])
        assert self._running.cancelled()

    def manifest(self, news=None, **changes):
        """Returns the support orders that reply to it."""
        summary = {"understands": self.hub.summary().understands} | changes
        manifest = json.loads(self.wire.manifest(**summary))
        manifest["support"] = news.model_dump() if isinstance(news, SupportNews) else news
        self.carried.append(json.dumps(manifest).encode())
        self.ward.send(self.wire, "manifest", self.carried[-1])
        sent = [sealed for _, channel, sealed in self.ward.orders_sent() if channel == "support"]
        self.carried += sent
        key = public_key(self.ward.settings.hospital.signing_key.get_secret_value())
        orders = [open_order(SupportOrder, sealed, "home-17", key) for sealed in sent]
        return [order for order in orders if order.token != KNOCK]

    def talk(self):
        if not self.is_cut_off():
            orders = self.manifest(self.agent.news())
            self.agent.hear_receipt()
            for order in orders:
                self.agent.offer(order)

    async def talk_until(self, condition):
        async with asyncio.timeout(30):
            while not condition():
                self.talk()
                await asyncio.sleep(0.02)

    def give(self, job, secrets=None, **terms):
        return self.ward.do(ordering.order, self.ward.settings, ENGINEER, "home-17", job, secrets, **terms)

    def renew(self):
        return self.ward.do(ordering.renew, self.ward.settings, ENGINEER, "home-17")

    def row(self, order):
        return self.ward.do(ordering.one, order)

    async def end_of(self, order):
        await self.talk_until(lambda: self.row(order).state not in OPEN)
        return self.row(order)

    async def order(self, job, secrets=None):
        return await self.end_of(self.give(job, secrets))
