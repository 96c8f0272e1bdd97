"""A hospital and one home as `init` and `enrol` make them: the real programs, and mosquitto with TLS."""

import asyncio
import json
import sys
import tomllib
from contextlib import AsyncExitStack, asynccontextmanager
from dataclasses import dataclass
from pathlib import Path

from click.testing import CliRunner
from sqlalchemy import select

from gateway.cli import main
from gateway.daemon.control_client import ask
from gateway.hospital.db import tables
from gateway.hospital.db.database import Database
from gateway.hospital.settings import Settings
from gateway.settings import load
from tests.hospital.servers import Server, ShippedBroker
from tests.hospital.test_websockets import enrol, init
from tests.support.bluez import FakeBluez
from tests.support.gateway import Gateway
from tests.support.network import free_port, until
from tests.support.sms import SmsEndpoint

HOME, ENGINEER = "home-1", "+12025550177"
CUFF = {"name": "cuff", "address": "F0:F1:F2:F3:F4:F5", "device": "blood-pressure", "silent_after": "2 d"}
SITE = Path("site/hospital.toml")


@dataclass
class Rig:
    settings: Settings
    database: Database
    gateway: Gateway
    bluez: FakeBluez
    cuff: object
    sms: SmsEndpoint
    # Every message that the broker has carried.
    carried: list

    async def support(self, *words, typed=None):
        """`vitalgate hospital support WORDS`, as click's result."""
        line = ["hospital", "support", *map(str, words)]
        return await asyncio.to_thread(CliRunner().invoke, main, line, typed, catch_exceptions=False)

    async def order(self, job, *words, typed=None):
        result = await self.support(job, HOME, *words, "--json", typed=typed)
        assert result.stdout.strip(), result.output
        return json.loads(result.stdout)

    def rows(self, table):
        with self.database.reading() as sql:
            return sql.execute(select(table)).all()

    async def comes_to(self, order, state):
        def reached():
            return next(
                (r for r in self.rows(tables.support_orders) if (r.id, r.state) == (order, state)), None
            )

        return await until(reached, 60)

    async def status(self):
        return await asyncio.to_thread(ask, self.gateway.state_dir, "status")

    async def sensors(self):
        return (await self.status())["paired"]


async def _eavesdrop(client, carried):
    async for message in client.messages:
        carried.append(message)


@asynccontextmanager
async def rig(prelude=""):
    """In the present folder. `prelude` is Python that runs before the daemon."""
    init()
    enrol(HOME)
    SITE.write_text(SITE.read_text().replace("port = 8470", f"port = {free_port()}"))
    settings, acl = load(Settings, SITE), Path("site/broker/acl")
    acl.write_text(acl.read_text() + "topic read #\n")
    config, carried = tomllib.loads(Path(HOME, "config.toml").read_text()), []
    async with AsyncExitStack() as stack:
        stack.enter_context(ShippedBroker(SITE.parent, int(config["mqtt"]["url"].rpartition(":")[2])))
        listener = await stack.enter_async_context(settings.mqtt.client("eavesdropper"))
        await listener.subscribe("#")
        stack.callback(asyncio.create_task(_eavesdrop(listener, carried)).cancel)
        bluez, sms = [await stack.enter_async_context(each) for each in (FakeBluez(), SmsEndpoint())]
        cuff = bluez.add(CUFF["address"], "2a35", services=["1810"])
        config["gateway"]["state_dir"] = "state"
        config |= {"sensors": [CUFF], "sms": [{"provider": "http", "url": sms.url}]}
        program = [sys.executable, "-c", f"{prelude}\nfrom gateway.cli import main\nmain()", "run"]
        await stack.enter_async_context(Server(SITE, "--no-pages"))
        gateway = Gateway(Path(HOME).absolute(), config, bluez.address, program)
        await stack.enter_async_context(gateway)
        database = stack.enter_context(Database(settings.hospital))
        made = Rig(settings, database, gateway, bluez, cuff, sms, carried)
        await until(lambda: made.rows(tables.identities), 60)
        await cuff.subscribed("2a35")
        yield made
