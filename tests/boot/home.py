"""A booted gateway, with the broker and the SMS service that it talks to on the host."""

import asyncio
import json
from contextlib import asynccontextmanager
from dataclasses import dataclass

import tomlkit

from tests.boot.machine import PATIENCE, Machine
from tests.support.gateway import AMBULANCE, DOCTOR, RELATIVE, Subscriber
from tests.support.network import FaultyLink, Mosquitto, until
from tests.support.sms import SmsEndpoint

CONFIG = "/etc/vitalgate/config.toml"
CMDLINE = "console=serial0,115200 console=tty1 root=PARTUUID=0a0b0c0d-02 rootfstype=ext4 rootwait"
# For an image's script: makes Debian differ as Raspberry Pi OS does.
LIKE_A_PI = f"""
    echo 'options rfkill default_state=0' >/etc/modprobe.d/rfkill_default.conf
    mkdir -p /usr/lib/systemd/journald.conf.d /boot/firmware
    printf '[Journal]\\nStorage=volatile\\n' >/usr/lib/systemd/journald.conf.d/40-rpi-volatile-storage.conf
    echo '{CMDLINE}' >/boot/firmware/cmdline.txt
"""
_STORED = """runuser -u vitalgate -- python3 -Sc "import sqlite3
database = sqlite3.connect('file:/var/lib/vitalgate/vitalgate.db?mode=ro', uri=True)
print(*database.execute('SELECT body FROM records'))"
"""


@dataclass
class Home:
    machine: Machine
    broker: Mosquitto
    # The gateway's way to the broker as the hospital's. As the home's own, it reaches it directly.
    uplink: FaultyLink
    hospital: Subscriber
    sms: SmsEndpoint

    async def init(self):
        """Answers `vitalgate init`."""
        patient = ["p-001", "Test Patient", "1 Example Street", "999"]
        contacts = [DOCTOR, "", RELATIVE, "Test Relative", "", AMBULANCE]
        answers = ["home-17", "Europe/London", *patient, self.uplink.url, "", *contacts, "http", self.sms.url]
        await self.machine.run("sudo vitalgate init", "\n".join([*answers, ""]))

    async def configure(self, **tables):
        """A list goes before the tables of that name. The file is left root's, as `sudo cp` leaves one."""
        config = tomlkit.parse(await self.machine.run(f"cat {CONFIG}")).unwrap()
        for name, table in tables.items():
            config[name] = table + config.get(name, []) if isinstance(table, list) else table
        await self.machine.run(f"rm {CONFIG}; umask 077; cat >{CONFIG}", tomlkit.dumps(config))

    async def service(self, setting):
        return await self.machine.run(f"systemctl show --value -p {setting} vitalgate")

    async def doctor(self):
        said = await self.machine.run("sudo vitalgate doctor --json", statuses=(0, 1))
        print(said)
        results = (json.loads(line) for line in said.splitlines() if line.startswith("{"))
        return {each["part"]: each["verdict"] for each in results}

    async def hears(self, temperature, **values):
        """The sensor `patch` repeats a reading until it is stored. Give each a new temperature."""
        message = json.dumps({"temperature": temperature, **values, "spot_check": True})
        value = f'"temperature":{temperature}'
        # Python starts slowly there, so grep looks first.
        look = f"! grep -qsF '{value}' /var/lib/vitalgate/vitalgate.db* || {_STORED}"
        async with asyncio.timeout(PATIENCE):
            while value not in await self.machine.run(look):
                await self.hospital.client.publish("home/patch", message, qos=1)
                await asyncio.sleep(3)

    def received(self, vital):
        return {each["values"][vital] for each in self.hospital.readings if vital in each["values"]}

    async def everyone_is_texted(self):
        await until(lambda: all(map(self.sms.to, (DOCTOR, RELATIVE, AMBULANCE))), PATIENCE)


@asynccontextmanager
async def booted_home(image, *more_ports, **options):
    with Mosquitto(image.disk.parent) as broker:
        async with (
            FaultyLink(broker.port) as uplink,
            Subscriber(broker.port) as hospital,
            SmsEndpoint() as sms,
            Machine(image, [broker.port, uplink.port, sms.port, *more_ports], **options) as machine,
        ):
            yield Home(machine, broker, uplink, hospital, sms)
