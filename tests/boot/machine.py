"""A Debian machine under qemu, with systemd as process 1. It reaches only chosen ports of the host."""

import asyncio
import json
import os
import shutil
import subprocess
import tempfile
from pathlib import Path

from tests.support.network import free_port

# Emulation on a busy host is very slow.
PATIENCE = 600
# Not `kvm` by default: inside another virtual machine it can start, and then never boot.
_ACCELERATOR = os.environ.get("BOOT_ACCEL", "tcg")
_BOARDS = {
    "amd64": ("-machine q35 -cpu Nehalem", "ttyS0"),
    # A Pi 3's or Zero 2's processor.
    "arm64": ("-machine virt -cpu cortex-a53", "ttyAMA0"),
}
_QUICKER = "mitigations=off no_timer_check cryptomgr.notests init_on_alloc=0 audit=0 noresume"
_UNHURRIED = f"systemd.default_timeout_start_sec={PATIENCE}"
_SSH_LOST = 255


class Machine:
    """`async with Machine(image, reaches=[broker.port]) as machine` boots it, and cuts its power afterwards.

    Each port in `reaches` is the same port of the guest's loopback, from the end of each `boot()`.
    """

    def __init__(self, image, reaches=(), megabytes=512, kernel_options=""):
        self.image, self.reaches, self.megabytes = image, reaches, megabytes
        self.kernel_options = kernel_options
        self.console = image.disk.with_name("console.log")
        self._port, self._qemu, self._link = free_port(), None, None

    async def __aenter__(self):
        # A socket's path must be short.
        self._sockets = Path(tempfile.mkdtemp(prefix="boot-"))
        try:
            await self.boot()
        except BaseException:
            await self.__aexit__()
            raise
        return self

    async def __aexit__(self, *_):
        await self.cut_power()
        shutil.rmtree(self._sockets)

    async def boot(self):
        """Returns once it takes commands. Its services may still be starting."""
        board, console = _BOARDS[self.image.system.architecture]
        [kernel], [initrd] = (self.image.base.glob(f"boot/{name}-*") for name in ("vmlinuz", "initrd.img"))
        options = f"root=/dev/vda console={console} quiet panic=-1 {_QUICKER} {_UNHURRIED}"
        line = f"""
            qemu-system-{self.image.system.cpu} {board} -accel {_ACCELERATOR} -m {self.megabytes}
            -nodefaults -no-user-config -no-reboot -display none -kernel {kernel} -initrd {initrd}
            -chardev file,id=console,path={self.console},append=on -serial chardev:console
            -qmp unix:{self._sockets}/qmp,server,nowait
            -drive file={self.image.disk},format=raw,if=virtio,cache=unsafe
            -device virtio-rng-pci -device qemu-xhci -device virtio-net-pci,netdev=net,romfile=
            -netdev user,id=net,restrict=on,hostfwd=tcp:127.0.0.1:{self._port}-:22
        """
        self._qemu = await _start(*line.split(), "-append", f"{options} {self.kernel_options}")
        forwards = [f"-R127.0.0.1:{port}:127.0.0.1:{port}" for port in self.reaches]
        async with asyncio.timeout(PATIENCE):
            while not (self._sockets / "ssh").exists():
                assert self._qemu.returncode is None, self.console.read_text(errors="replace")
                if not self._link or self._link.returncode is not None:
                    self._link = await _start(*self._ssh("-MNq", "-oConnectTimeout=10", *forwards))
                await asyncio.sleep(0.5)

    async def cut_power(self):
        """Whatever the guest had not yet written to its disk is lost."""
        for process in filter(None, (self._qemu, self._link)):
            if process.returncode is None:
                process.kill()
            await process.wait()
        (self._sockets / "ssh").unlink(missing_ok=True)

    async def reboot(self):
        await self.run("systemctl --no-block reboot", statuses=(0, _SSH_LOST))
        await asyncio.wait_for(self._qemu.wait(), PATIENCE)
        await self.cut_power()
        await self.boot()

    async def run(self, script, typed=b"", statuses=(0,)):
        """Runs shell commands as root. Returns what they printed, errors too."""
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
        process = await asyncio.create_subprocess_exec(*self._ssh(), f"set -e; {script}", **pipes)
        said, _ = await process.communicate(typed.encode() if isinstance(typed, str) else typed)
        said = said.decode(errors="replace").strip()
        assert process.returncode in statuses, f"`{script}` ended with {process.returncode}:\n{said}"
        return said

    async def until(self, script):
        """Runs shell commands again until they succeed, and returns what they then printed."""
        wait = f"[ $SECONDS -lt {PATIENCE} ] || break; sleep 3"
        return await self.run(
            f'until said=$({script} 2>&1); do {wait}; done; echo "$said"; [ $SECONDS -lt {PATIENCE} ]'
        )

    async def write(self, path, content):
        await self.run(f"mkdir -p $(dirname {path}); cat >{path}", content)

    async def copy(self, source, into):
        """Copies a file or folder of the host's into a folder of the guest's."""
        archive = subprocess.check_output(["tar", "-cC", source.parent, source.name])
        await self.run(f"mkdir -p {into}; tar -xoC {into}", archive)

    async def plug_stick(self, *files):
        """Plugs in a FAT stick with these files and folders of the host's. `unplug("stick")` pulls it."""
        stick = self.image.disk.with_name("stick.img")
        stick.unlink(missing_ok=True)
        subprocess.run(["/sbin/mkfs.vfat", "-C", stick, "524288"], check=True, stdout=subprocess.DEVNULL)
        subprocess.run(["mcopy", "-s", "-i", stick, *files, "::"], check=True)
        await self._tell_qemu(f"drive_add 0 if=none,id=stick,format=raw,file={stick}", "OK")
        await self._tell_qemu("device_add usb-storage,id=stick,drive=stick,removable=on")

    async def plug_serial(self, name, port):
        """Plugs in a USB serial adapter, whose other end connects to this port of the host's loopback."""
        await self._tell_qemu(f"chardev-add socket,id={name},host=127.0.0.1,port={port}")
        await self._tell_qemu(f"device_add usb-serial,id={name},serial={name},chardev={name}")

    async def unplug(self, name):
        await self._tell_qemu(f"device_del {name}")

    async def _tell_qemu(self, command, expected=""):
        reader, writer = await asyncio.open_unix_connection(self._sockets / "qmp")
        order = {"execute": "human-monitor-command", "arguments": {"command-line": command}, "id": 1}
        writer.write((json.dumps({"execute": "qmp_capabilities"}) + json.dumps(order)).encode())
        while "id" not in (answer := json.loads(await reader.readline())):
            pass
        writer.close()
        assert answer["return"].strip() == expected, answer

    def _ssh(self, *options):
        return [
            *("ssh", "-F/dev/null", f"-i{self.image.base}/root/.ssh/key", f"-S{self._sockets}/ssh"),
            *("-oBatchMode=yes", "-oStrictHostKeyChecking=no", "-oUserKnownHostsFile=/dev/null"),
            *("-oKexAlgorithms=curve25519-sha256", f"-p{self._port}", *options, "root@127.0.0.1"),
        ]


async def _start(*line):
    return await asyncio.create_subprocess_exec(*line, stdin=subprocess.DEVNULL)
