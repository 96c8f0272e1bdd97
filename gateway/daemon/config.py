"""The gateway's configuration file."""

from collections import Counter
from collections.abc import Mapping
from functools import cached_property
from itertools import combinations
from pathlib import Path
from typing import Self, TypeVar
from zoneinfo import ZoneInfo

from pydantic import ConfigDict, Field, field_validator, model_validator

from gateway.alerts.wording import Wording
from gateway.bluetooth.settings import BluetoothSettings, SensorSettings
from gateway.buttons.settings import ButtonSettings
from gateway.daemon.support.amendments import Amended, Tables, Written, stored
from gateway.daemon.updates import PolicySettings
from gateway.daemon.vacant import WAITING, is_vacant, state_dir
from gateway.domain.careplan import MUST_RUN, CarePlan, Contacts, Patient, PlanSettings
from gateway.domain.decisions import Policy
from gateway.domain.errors import VitalgateError
from gateway.domain.letters import Way
from gateway.domain.model import Identifier, M, Model, validated
from gateway.domain.sensors import ALL_RIGHT_BUTTON
from gateway.domain.signatures import PublicKey
from gateway.home_broker.settings import HomeBrokerSettings, MqttSensor
from gateway.monitor.step import Setup
from gateway.screen.settings import ScreenSettings
from gateway.sensor_rows import AnySensor, SensorRow
from gateway.settings import LocalPath, TimeZone
from gateway.sms.settings import Providers
from gateway.store.upkeep import StoreSettings
from gateway.tomlfile import read_toml
from gateway.uplink.broker import BrokerSettings

Kind = TypeVar("Kind")


class GatewaySettings(Model):
    id: Identifier
    state_dir: LocalPath
    timezone: TimeZone


class HospitalSettings(Model):
    # Signs receipts, answers and care plans. Without it the gateway takes none of them.
    key: PublicKey | None = None


class VoiceSettings(Model):
    # As `aplay -L` and `espeak-ng --voices` name them.
    device: str = Field("default", pattern=r"^[ -~]+$", max_length=200)
    accent: Identifier = "en-gb"
    words_per_minute: int = Field(140, ge=100, le=250)


class Config(Model):
    gateway: GatewaySettings
    patient: Patient
    sensors: tuple[SensorRow, ...] = ()
    mqtt: BrokerSettings
    home_mqtt: HomeBrokerSettings | None = None
    contacts: Contacts
    sms: Providers
    plan: PlanSettings = Field(default_factory=PlanSettings)
    hospital: HospitalSettings = Field(default_factory=HospitalSettings)
    policy: PolicySettings = Field(default_factory=PolicySettings)
    bluetooth: BluetoothSettings = Field(default_factory=BluetoothSettings)
    store: StoreSettings = Field(default_factory=StoreSettings)
    voice: VoiceSettings | None = None
    screen: ScreenSettings | None = None
    wording: Wording = Field(default_factory=dict)

    @field_validator("sensors")
    @classmethod
    def _are_distinct(cls, sensors: tuple[AnySensor, ...]) -> tuple[AnySensor, ...]:
        for name, count in Counter(sensor.name for sensor in sensors).items():
            if count > 1:
                raise ValueError(f"{count} sensors are named {name}; give each its own name")
        for source, count in Counter(s.source for s in sensors if isinstance(s, ButtonSettings)).items():
            if count > 1:
                raise ValueError(
                    f'{source} is listed twice; help and "I am all right" each need their own button'
                )
        measuring = [s for s in sensors if isinstance(s, SensorSettings)]
        for button in (s for s in sensors if isinstance(s, ButtonSettings)):
            if button.address in {s.address for s in measuring}:
                raise ValueError(f"{button.name} has a sensor's address; find its own with `vitalgate pair`")
        for (address, vital), count in Counter((s.address, s.expectation().vital) for s in measuring).items():
            if count > 1:
                raise ValueError(
                    f"{address} is listed twice for {vital}, so each reading would confirm itself"
                )
        for one, other in combinations((s for s in sensors if isinstance(s, MqttSensor)), 2):
            if one.overlaps(other):
                raise ValueError(
                    f"{one.name} and {other.name} share a topic, so a message would count twice;"
                    " give each its own topic, or its own `values` and `actions`"
                )
        return sensors

    @model_validator(mode="after")
    def _sensors_have_a_broker(self) -> Self:
        if self.sensors_of(MqttSensor) and not self.home_mqtt:
            raise ValueError('a sensor with device = "mqtt" needs a broker; add [home_mqtt] with its `url`')
        return self

    def sensors_of(self, kind: type[Kind]) -> list[Kind]:
        return [sensor for sensor in self.sensors if isinstance(sensor, kind)]

    @cached_property
    def care_plan(self) -> CarePlan:
        return CarePlan.of(self.plan, self.patient, self.contacts)

    @property
    def zone(self) -> ZoneInfo:
        return ZoneInfo(self.gateway.timezone)

    @property
    def buttons(self) -> list[ButtonSettings]:
        return self.sensors_of(ButtonSettings)

    @property
    def pendants(self) -> list[ButtonSettings]:
        return [button for button in self.buttons if button.address]

    @property
    def to_press(self) -> list[set[str]]:
        """Each "I am all right" in the home, as the parts that it depends on."""
        screens = [self.screen.depends_on] if self.screen else []
        buttons = [each.depends_on for each in self.buttons if each.device == ALL_RIGHT_BUTTON]
        by_mqtt = [each.depends_on for each in self.sensors_of(MqttSensor) if each.button == "all-right"]
        return buttons + by_mqtt + screens

    def setup(self, policies: Mapping[str, Policy]) -> Setup:
        sensors = [each.expectation() for each in (*self.sensors, self.screen) if each]
        tables: dict[Way, object] = {"screen": self.screen, "voice": self.voice}
        return Setup(
            self.care_plan,
            self.zone,
            sensors,
            self.wording,
            policies,
            providers=[each.name for each in self.sms],
            fitted=[way for way, table in tables.items() if table],
        )


class VacantConfig(Model):
    """All that is used until the next patient's configuration replaces it."""

    model_config = ConfigDict(extra="ignore")

    gateway: GatewaySettings
    mqtt: BrokerSettings


def _amended(model: type[M], path: Path, context: Mapping[str, object] | None = None) -> Amended[M]:
    written = Written(read_toml(path), path.absolute().parent)

    def validate(tables: Tables) -> M:
        return validated(model, tables, str(path), {"folder": written.folder, **(context or {})})

    return Amended(validate(written.tables), written, validate).with_those_that_fit(stored(state_dir(path)))


def load_amended(path: Path, context: Mapping[str, object] | None = None) -> Amended[Config]:
    """The file, with what the hospital has changed from afar."""
    if is_vacant(read_toml(path)):
        raise VitalgateError(WAITING)
    return _amended(Config, path, context)


def load_vacant(path: Path) -> VacantConfig:
    return _amended(VacantConfig, path).config


def load_config(path: Path) -> Config:
    return load_amended(path).config


def load_config_to_start(path: Path) -> Config:
    """A limit that an earlier release took is only set aside: an upgrade must not end the monitoring."""
    return load_amended(path, MUST_RUN).config
