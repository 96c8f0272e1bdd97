"""A row of `[[sensors]]`, whose `device` says which keys it has."""

from typing import Annotated, Any

from pydantic import PlainValidator, ValidationInfo

from gateway.bluetooth.settings import SensorSettings
from gateway.buttons.settings import ButtonSettings
from gateway.devices.table import DEVICES
from gateway.domain.sensors import BUTTONS, MQTT
from gateway.home_broker.settings import MqttSensor

AnySensor = SensorSettings | ButtonSettings | MqttSensor
# Any other device is read over a Bluetooth connection.
_MODELS: dict[str, type[AnySensor]] = {**dict.fromkeys(BUTTONS, ButtonSettings), MQTT: MqttSensor}
SECRETS = {"pin", "key"}
# These are about one device, and do not pass to its replacement.
OF_THE_DEVICE = {"user", "pin", "key", "address", "input"}
OF_THE_DEVICE |= MqttSensor.model_fields.keys() - SensorSettings.model_fields.keys()


def _of_its_kind(table: object, info: ValidationInfo) -> AnySensor:
    device = table.get("device") if isinstance(table, dict) else getattr(table, "device", None)
    return _MODELS.get(str(device), SensorSettings).model_validate(table, context=info.context)


SensorRow = Annotated[AnySensor, PlainValidator(_of_its_kind)]


def alike(one: str, other: str) -> bool:
    """At one address they would give each reading or press twice, and the copy would confirm it."""
    first, second = (DEVICES[each].vital if each in DEVICES else None for each in (one, other))
    return first == second


def without_secrets(sensor: AnySensor) -> dict[str, Any]:
    """As the hospital may know it."""
    return sensor.model_dump(mode="json", exclude_defaults=True, exclude=SECRETS)
