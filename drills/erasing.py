"""The power goes at each step of erasing a patient, on a real file system."""

import os
from contextlib import ExitStack
from itertools import count
from unittest import mock

from drills.machine import Card
from drills.trial import drill, run
from gateway.daemon import erasure
from gateway.daemon.vacant import has_no_patient, is_erasing
from gateway.domain.errors import VitalgateError
from tests.support.used_kit import THE_KITS, traces, used_kit


def _erase_until_a_cut(card, config, step):
    """False if there are fewer steps than that."""
    calls = count()

    def or_cut(real):
        def call(*arguments):
            if next(calls) == step:
                card.cut_power()
            return real(*arguments)

        return call

    with ExitStack() as patches:
        for name in ("fsync", "unlink", "rmdir", "replace"):
            patches.enter_context(mock.patch.object(os, name, or_cut(getattr(os, name))))
        try:
            erasure.begin(config, config.parent / "state", "p-001", 1)
            erasure.finish(config)
        except (OSError, VitalgateError):
            if next(calls) <= step:
                raise
            return True
    card.cut_power()
    return False


@drill
async def erasure_cuts(trial):
    card, untouched, wrong = Card(trial.folder / "card"), [], []
    for step in count():
        config = used_kit(folder := trial.folder / "card" / str(step))
        run("sync", "--file-system", folder)
        before = traces(folder)
        with mock.patch.dict(os.environ, RUNTIME_DIRECTORY=str(folder / "run")):
            was_cut = _erase_until_a_cut(card, config, step)
            card.mount_again()
            # The real one is in memory.
            run("rm", "-rf", folder / "run")
            if is_erasing(config):
                erasure.finish(config)
            if has_no_patient(config):
                is_right = not traces(folder) and not erasure.leftovers(config)
            else:
                untouched.append(step)
                is_right = was_cut and traces(folder) >= before
        if not is_right or {(folder / name).read_text() for name in THE_KITS} != {"kept"}:
            wrong.append(step)
        if not was_cut:
            break
    trial.measured("steps at which the power was cut", step, least=20)
    trial.measured("that came too soon, and left the patient whole", len(untouched), least=1)
    trial.none("that left them partly erased, or harmed the kit's own files", wrong)
