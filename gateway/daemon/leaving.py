"""The last thing that a discharged gateway does for its patient: it waits until it may erase them."""

import asyncio
from collections.abc import Callable
from pathlib import Path

import structlog

from gateway.daemon import erasure
from gateway.daemon.config import Config
from gateway.daemon.hub import Hub
from gateway.domain.errors import VitalgateError
from gateway.domain.events import Health
from gateway.home_broker.clearing import clear
from gateway.home_broker.settings import MqttSensor

log = structlog.get_logger()

_LOOK_EVERY, _RETRY_EVERY = 1.0, 30.0


async def begin_erasing_when_told(path: Path, configured: Callable[[], Config], hub: Hub) -> None:
    while True:
        await asyncio.sleep(_LOOK_EVERY)
        config = configured()
        if hub.may_erase() and config.home_mqtt:
            await clear(config.gateway.id, config.home_mqtt, config.sensors_of(MqttSensor))
        # Nothing is awaited from here on, so no readmission or text can come between.
        if not hub.may_erase():
            continue
        try:
            erasure.begin(path, config.gateway.state_dir, config.patient.id, config.plan.version)
        except (OSError, VitalgateError) as error:
            hub.emit(Health("erasure", f"it cannot begin: {error}"))
            await asyncio.sleep(_RETRY_EVERY)
        else:
            log.info("erasing the patient, as the hospital has ordered")
            return
