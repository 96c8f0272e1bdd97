"""Writes what `pair` has found into the configuration."""

from collections.abc import Mapping
from itertools import count
from pathlib import Path
from typing import Any

import tomlkit

from gateway.bluetooth.settings import device_address
from gateway.buttons.settings import ButtonSettings
from gateway.cli.init import save_config
from gateway.daemon.config import Config
from gateway.daemon.support.amendments import path_of
from gateway.daemon.vacant import state_dir
from gateway.sensor_rows import OF_THE_DEVICE, AnySensor, alike


def free_name(config: Config, kind: str) -> str:
    names = (kind if number == 1 else f"{kind}-{number}" for number in count(1))
    taken = {each.name for each in config.sensors}
    return next(name for name in names if name not in taken)


def _is_twin(table: Mapping[str, Any], fields: Mapping[str, Any]) -> bool:
    if "address" in table:
        return device_address(table["address"]) == fields.get("address") and alike(
            table["device"], fields["device"]
        )
    return "input" in table and table["input"] == fields.get("input")


def add(sensor: AnySensor, path: Path) -> None:
    """Comments and layout are kept, and so is the schedule of a sensor that is replaced."""
    document = tomlkit.parse(path.read_text(encoding="utf-8-sig"))
    fields = sensor.model_dump(mode="json", exclude_defaults=True)
    if isinstance(sensor, ButtonSettings) and sensor.key:
        fields["key"] = sensor.key.get_secret_value()
    tables = document.get("sensors", [])
    named = [each for each in tables if each["name"] == sensor.name]
    twins = [each for each in tables if each["name"] != sensor.name and _is_twin(each, fields)]
    if named or twins:
        table, *others = named + twins
        for other in others:
            del tables[tables.index(other)]
        for stale in OF_THE_DEVICE & table.keys() - fields.keys():
            del table[stale]
        table.update(fields)
    elif "sensors" in document:
        tables.append(fields)
    else:
        document["sensors"] = [fields]
    save_config(path, document.as_string())
    # Its table may be as it was before the hospital changed the sensor, which would leave that in force.
    path_of(state_dir(path), "sensors", sensor.name).unlink(missing_ok=True)
