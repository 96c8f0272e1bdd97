"""The installer itself under a real systemd. Too slow for `make test-all`: name this file to run it."""

import pytest

from tests.boot.home import CMDLINE, LIKE_A_PI, booted_home
from tests.boot.image import build
from tests.boot.machine import PATIENCE
from tests.policy.signing import PUBLIC, signed
from tests.support.gateway import AMBULANCE
from tests.support.network import until
from tests.support.release import RELEASE, unpack_release

pytestmark = [pytest.mark.slow, pytest.mark.timeout(6 * PATIENCE)]


async def test_the_first_release_upgrades_whole_in_an_emergency_and_is_then_removed(tmp_path):
    unpack_release(old := tmp_path / "old", RELEASE, ".")
    # Its unit would restart until there is a configuration, which emulation has no time for.
    image = build(tmp_path, f"{LIKE_A_PI} ../old/scripts/install; systemctl disable vitalgate", {"old": old})
    async with booted_home(image, kernel_options="cgroup_disable=memory") as home:
        machine = home.machine
        home.sms.status, home.uplink.stalled = 503, True
        await home.init()
        await home.configure(policy={"keys": [PUBLIC]})
        await machine.write("/root/triage-2.vgpolicy", signed())
        await machine.run("systemctl enable --now vitalgate; vitalgate policy install triage-2.vgpolicy")
        await machine.run("vitalgate report weight 81.5 kg; vitalgate report chest-pain")
        await until(lambda: any(each.get("to") == AMBULANCE for each in home.sms.attempts), PATIENCE)

        # Emulation has no time to compile modules that are never imported.
        said = await machine.run("sudo PIP_COMPILE=0 vitalgate/scripts/install")
        assert "vitalgate runs with" in said and "Reboot once" in said
        verdicts = await home.doctor()
        assert (verdicts["memory cap"], verdicts["journal"], verdicts["database"]) == ("warning", "ok", "ok")
        assert await machine.run("cat /boot/firmware/cmdline.txt") == f"{CMDLINE} cgroup_enable=memory"
        # As the Pi's own kernel would take that line. Debian's has no such option.
        machine.kernel_options = ""
        await machine.cut_power()
        home.sms.status = 200
        home.uplink.reset()
        await machine.boot()
        await home.everyone_is_texted()
        assert "chest pain" in home.sms.to(AMBULANCE)[0]
        await until(lambda: home.received("weight") == {81.5}, PATIENCE)
        assert '"triage": 2' in await machine.run("vitalgate status --json")
        assert (
            len({each["code"] for each in home.hospital.of_type("alert") if each["kind"] == "emergency"}) == 1
        )
        assert (await home.doctor())["memory cap"] == "ok"

        await machine.run("sudo vitalgate/scripts/install --remove; test -s /var/lib/vitalgate/vitalgate.db")
        assert await machine.run("cat /boot/firmware/cmdline.txt") == CMDLINE
        assert not await machine.run(
            "find /etc/* /opt /usr/local -path /etc/vitalgate -prune -o -name '*vitalgate*' -print"
        )
        await machine.run("pgrep -u vitalgate", statuses=(1,))
