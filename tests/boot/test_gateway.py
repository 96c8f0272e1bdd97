"""One gateway's life under a real systemd. The tests share its machine, and each goes on from the last."""

import asyncio

import pytest
import pytest_asyncio
from bumble.transport import open_transport

from gateway.devices import heart_rate
from tests.bluetooth.vm.air import Air, Peripheral
from tests.bluetooth.vm.guest import in_use
from tests.boot.home import LIKE_A_PI, booted_home
from tests.boot.image import build
from tests.boot.machine import PATIENCE
from tests.lung.sounds import breathing, save
from tests.policy.signing import PUBLIC, signed
from tests.sms.mock_modem import MockModem
from tests.support.emergencies import SHOCK
from tests.support.gateway import AMBULANCE, DOCTOR
from tests.support.network import free_port, until

pytestmark = [pytest.mark.slow, pytest.mark.timeout(4 * PATIENCE), pytest.mark.asyncio(loop_scope="module")]

GROUP = "/sys/fs/cgroup/system.slice/vitalgate.service"
POLKIT_RULE = "/etc/polkit-1/rules.d/50-vitalgate-modem.rules"
MEBIBYTE = 2**20


@pytest_asyncio.fixture(scope="module", loop_scope="module")
async def home(tmp_path_factory):
    image = build(tmp_path_factory.mktemp("boot"), f"{LIKE_A_PI} scripts/install")
    async with booted_home(image) as home:
        yield home
        print(await home.machine.run("journalctl --no-hostname -u vitalgate"))


async def test_it_waits_for_a_configuration(home):
    await home.machine.run("systemctl is-system-running --wait")
    assert (await home.service("ActiveState"), await home.service("NRestarts")) == ("inactive", "0")


async def test_the_readmes_steps_with_an_adapter_that_starts_blocked(home):
    air, port = Air(), free_port()
    strap = Peripheral(air, "Strap", "F0:F1:F2:F3:F4:F5", "180d", "2a37", "NOTIFY")
    await strap.device.power_on()
    await home.init()
    async with await open_transport(f"tcp-server:127.0.0.1:{port}") as wire:
        air.attach(wire)
        await home.machine.plug_serial("radio", port)
        await home.machine.until("ls /dev/serial/by-id/*radio*")
        await home.machine.run("systemd-run btattach --bredr /dev/serial/by-id/*radio*")
        await home.machine.until("bluetoothctl --timeout 2 show | grep -q 'Powered: yes'")
        async with in_use(strap, lambda: heart_rate.encode(70)):
            assert "heart rate 70/min" in await home.machine.run(f"sudo vitalgate pair {strap.address}")
            await home.machine.run("sudo systemctl start vitalgate")
            await until(lambda: home.received("heart_rate"), PATIENCE)
            # As systemd-rfkill does when it restores a state from before the install.
            await home.machine.run("echo 1 | tee /sys/class/rfkill/*/soft")
            await home.machine.until("grep -q 0 /sys/class/rfkill/*/soft")
        async with in_use(strap, lambda: heart_rate.encode(71)):
            await until(lambda: 71 in home.received("heart_rate"), PATIENCE)
            verdicts = await home.doctor()
        await home.machine.unplug("radio")
    assert {part for part, verdict in verdicts.items() if verdict != "ok"} == {"clock"}
    assert {"system", "service", "radio hci0", "memory cap", "journal", "sensor heart-rate"} <= set(verdicts)


async def test_a_reload_takes_a_file_of_roots_without_a_restart(home):
    process = await home.service("MainPID")
    patch = {"name": "patch", "device": "mqtt", "topic": "home/patch"}
    await home.configure(home_mqtt={"url": home.broker.url}, sensors=[patch], policy={"keys": [PUBLIC]})
    await home.machine.run("sudo systemctl reload vitalgate")
    await home.hears(temperature=36.5)
    assert await home.service("MainPID") == process


async def test_a_policy_on_a_usb_stick_comes_into_force(home, tmp_path):
    (policy := tmp_path / "triage-2.vgpolicy").write_bytes(signed())
    await home.machine.plug_stick(policy)
    [update] = await until(lambda: home.hospital.of_type("update"), PATIENCE)
    assert (update["subject"], update["version"], update["accepted"]) == ("triage", 2, True)
    assert "ro,nosuid,nodev,noexec" in await home.machine.run("grep vitalgate-usb /proc/mounts")
    await home.machine.unplug("stick")
    await home.machine.until("! grep -q vitalgate-usb /proc/[0-9]*/mounts")


async def test_the_memory_cap_kills_the_lung_worker_and_spares_the_daemon(home, tmp_path):
    machine, process = home.machine, await home.service("MainPID")
    assert await machine.run(f"cat {GROUP}/memory.max") == str(400 * MEBIBYTE)
    recording = save(tmp_path / "chest.wav", breathing())
    # Room for a worker to start, but not to finish.
    held = int(await machine.run(f"sed -n 's/^anon //p' {GROUP}/memory.stat"))
    await machine.run(f"echo {held + 16 * MEBIBYTE} >{GROUP}/memory.max")
    await machine.copy(recording, "/root")
    await machine.run("install -o vitalgate /root/chest.wav /var/lib/vitalgate/stethoscope")
    await machine.until(f"grep -q 'oom_kill [1-9]' {GROUP}/memory.events")
    await machine.run(f"echo {400 * MEBIBYTE} >{GROUP}/memory.max; touch /var/lib/vitalgate/stethoscope/*")
    await until(lambda: home.hospital.of_type("lung"), PATIENCE)
    assert "oom_score_adj:1000" in await machine.run("dmesg | grep 'Memory cgroup out of memory'")
    assert await home.service("MainPID") == process


async def test_the_watchdog_replaces_a_hung_daemon(home):
    await home.machine.run("systemctl kill --signal STOP vitalgate")
    await home.machine.until("systemctl show -p NRestarts vitalgate | grep -q =1")
    await home.hears(temperature=36.6)
    log = await home.machine.run("journalctl -u vitalgate")
    # The signal also wakes the stopped threads, which can cut the list of where they were short.
    assert "Watchdog timeout (limit 1min)" in log and "(most recent call first)" in log


async def test_the_modem_texts_only_with_the_polkit_rule(home):
    machine, modem, port = home.machine, MockModem(), free_port()
    # A real modem is known by its driver. A serial adapter must be named.
    rule = 'ATTRS{serial}=="modem", ENV{ID_MM_DEVICE_PROCESS}="1"\n'
    await machine.write("/etc/udev/rules.d/78-modem.rules", rule)
    await machine.run(f"udevadm control --reload; mv {POLKIT_RULE} /root")
    async with await asyncio.start_server(modem.serve, "127.0.0.1", port):
        await machine.plug_serial("modem", port)
        await machine.until("mmcli -m any")
        await home.configure(sms=[{"provider": "modem"}])
        await machine.run("sudo systemctl reload vitalgate")
        assert "install the polkit rule" in await machine.run("sudo vitalgate doctor", statuses=(0, 1))
        await machine.run(f"mv /root/*.rules {POLKIT_RULE}")
        await machine.until("mmcli -m any | grep -q 'state: .*registered'")
        modem.receive(DOCTOR, "STATUS")
        await until(lambda: modem.words(DOCTOR), PATIENCE)
        await machine.unplug("modem")


async def test_an_emergency_outlives_a_reboot_and_a_power_cut(home):
    home.sms.status, home.uplink.stalled = 503, True
    await home.hears(temperature=37.1, **SHOCK)
    await until(lambda: any(each.get("to") == AMBULANCE for each in home.sms.attempts), PATIENCE)
    await home.machine.reboot()
    await home.hears(temperature=37.2)
    await home.machine.cut_power()
    assert not home.sms.to(AMBULANCE) and not {37.1, 37.2} & home.received("temperature")
    home.sms.status = 200
    home.uplink.reset()
    await home.machine.boot()
    await home.everyone_is_texted()
    await until(lambda: {37.1, 37.2} <= home.received("temperature"), PATIENCE)
    assert "alert opened" in await home.machine.run("journalctl -b -2 -u vitalgate")
