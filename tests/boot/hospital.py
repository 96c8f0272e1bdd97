"""The tutorial with both units in their sandboxes. Too slow for `make test-all`: name this file to run it."""

import asyncio

import pytest

from drills import tutorial
from tests.boot.image import build
from tests.boot.machine import PATIENCE, Machine

pytestmark = [pytest.mark.slow, pytest.mark.timeout(6 * PATIENCE)]


async def follow(machine, steps):
    for commands, shown, may_take_a_while in steps:
        async with asyncio.timeout(PATIENCE):
            while tutorial.lacking(shown, said := await machine.run(commands)):
                assert may_take_a_while, f"`{commands}` said:\n{said}"
                await asyncio.sleep(3)


async def test_a_kit_is_enrolled_raises_an_alert_is_erased_and_passed_on(tmp_path):
    # The card has no wheels for training, so the last two steps, which update a policy, are left out.
    _installing, *steps, _training, _updated = tutorial.steps()
    image = build(tmp_path, "scripts/install --hospital; scripts/install")
    async with Machine(image, megabytes=1024) as machine:
        await machine.run("systemctl is-system-running --wait")
        await follow(machine, steps + tutorial.DISCHARGE + tutorial.PASSING_ON)
