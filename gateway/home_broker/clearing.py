"""Takes back what a home's broker retains of the patient, and of the gateway that watched them."""

from collections.abc import Iterable

import aiomqtt
import structlog

from gateway.home_broker import discovery
from gateway.home_broker.connection import Connection
from gateway.home_broker.settings import HomeBrokerSettings, MqttSensor

log = structlog.get_logger()


async def clear(gateway: str, broker: HomeBrokerSettings, sensors: Iterable[MqttSensor]) -> None:
    """One try, as the kit may have left that home for good."""
    own = (*discovery.entities(gateway, broker.discovery_prefix, ""), *discovery.Topics.of(gateway))
    try:
        async with Connection(broker, gateway, "erasure", lambda _: None).client() as client:
            for topic in (*own, *(sensor.topic for sensor in sensors)):
                await client.publish(topic, b"", qos=1, retain=True)
    except aiomqtt.MqttError as error:
        log.warning("the home's broker keeps its retained messages", reason=str(error))
