"""The folders that `hospital init` and `hospital enrol` write."""

import json
import shutil
import textwrap
import tomllib
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from importlib.resources import files
from pathlib import Path
from string import Template
from typing import Any
from urllib.parse import urlsplit

import tomlkit
from yarl import URL

from gateway.domain.careplan import CarePlan
from gateway.domain.errors import VitalgateError
from gateway.domain.model import validated
from gateway.domain.signatures import new_private_key
from gateway.hospital.admin import certificates
from gateway.hospital.admin.enrolment import HOSPITAL_NAME, gateway_tables
from gateway.hospital.settings import Settings
from gateway.settings import is_loopback
from gateway.wire.messages import LARGEST_MESSAGE

_ROOM_FOR_THE_TOPIC = 1024
NO_WEBSOCKETS = (
    "the broker offers no WebSockets; enable that listener in mosquitto.conf, "
    "and set `websockets_url` under [homes]"
)


@contextmanager
def fresh_folder(folder: Path) -> Iterator[None]:
    """Keys are never overwritten, and a failure leaves nothing behind."""
    try:
        was_there = folder.exists()
        folder.mkdir(parents=True, exist_ok=True)
        if any(folder.iterdir()):
            raise VitalgateError(f"{folder} is not empty; name a new folder")
    except OSError as error:
        raise VitalgateError(f"cannot make {folder}: {error.strerror}") from None
    try:
        yield
    except BaseException:
        # One that the installer made keeps its owner and mode.
        for path in list(folder.iterdir()) if was_there else [folder]:
            if path.is_dir():
                shutil.rmtree(path, ignore_errors=True)
            else:
                path.unlink()
        raise


def write_files(folder: Path, texts: Mapping[str, str], *, mode: int) -> None:
    for name, text in texts.items():
        path = folder / name
        try:
            path.parent.mkdir(exist_ok=True)
            path.touch(mode)
            path.write_text(text, encoding="utf-8")
        except OSError as error:
            raise VitalgateError(f"cannot write {path}: {error.strerror}") from None


def _shipped(file: str, **fields: object) -> str:
    return Template((files(__package__) / "shipped" / file).read_text()).substitute(fields)


def write_hospital(
    folder: Path,
    name: str,
    broker_url: str,
    server_port: int,
    timezone: str,
    state_dir: str,
    websockets_port: int | None,
) -> None:
    host, port = _broker_address(broker_url)
    if port == server_port:
        raise VitalgateError("the homes and the servers each need a port of their own; change --server-port")
    if websockets_port in (port, server_port):
        raise VitalgateError("WebSockets need a port of their own; change --websockets-port")
    authority, of_servers = map(certificates.new_authority, ("vitalgate homes", "vitalgate servers"))
    broker, own = certificates.for_server(authority, host), certificates.for_client(of_servers, HOSPITAL_NAME)
    given = {"name": name, "broker_url": broker_url, "timezone": timezone, "state_dir": state_dir}
    given["server_url"] = str(URL(broker_url).with_port(server_port))
    websockets_url = URL.build(scheme="wss", host=host, port=websockets_port, path="/mqtt")
    config = _shipped(
        "hospital.toml",
        websockets=f'{"" if websockets_port else "# "}websockets_url = "{websockets_url}"',
        **{key: json.dumps(text, ensure_ascii=False) for key, text in given.items()},
    )
    listening = {
        "folder": folder.absolute() / "broker",
        "bind": f" {host}" if is_loopback(host) else "",
        "largest_packet": LARGEST_MESSAGE + _ROOM_FOR_THE_TOPIC,
    }
    websockets = _shipped("websockets.conf", port=websockets_url.port, **listening)
    mosquitto = _shipped(
        "mosquitto.conf",
        port=port,
        server_port=server_port,
        **listening,
    ) + (websockets if websockets_port else _commented_out(websockets))
    private = {
        "hospital.toml": config,
        "common.toml": _shipped("common.toml"),
        "signing.key": new_private_key() + "\n",
        "ca.key": authority.key_pem,
        "hospital.key": own.key_pem,
        "broker/broker.key": broker.key_pem,
    }
    public = {
        "hospital.pem": own.certificate_pem,
        "broker/ca.pem": authority.certificate_pem,
        "broker/servers-ca.pem": of_servers.certificate_pem,
        "broker/broker.pem": broker.certificate_pem,
        "broker/acl": _shipped("acl"),
        "broker/mosquitto.conf": mosquitto,
    }
    write_private(folder, private)
    write_files(folder, public, mode=0o644)
    validated(Settings, tomllib.loads(config), "the new configuration", {"folder": folder})


def _commented_out(lines: str) -> str:
    return textwrap.indent(lines, "# ", lambda line: line[0].isalpha())


def _broker_address(url: str) -> tuple[str, int]:
    try:
        parts = urlsplit(url)
        if parts.scheme == "mqtts" and parts.hostname and parts.hostname.encode("idna"):
            return parts.hostname, parts.port or 8883
    except ValueError:
        pass
    raise VitalgateError(
        'write the broker\'s address as the homes will reach it, like "mqtts://broker.example"'
    )


def authority_of(settings: Settings) -> certificates.Credentials | None:
    certificate, key = settings.homes.ca_file, settings.homes.ca_key_file
    return certificates.load_authority(certificate, key) if certificate and key else None


def write_private(folder: Path, texts: Mapping[str, str]) -> None:
    write_files(folder, texts, mode=0o600)


def home_files(
    settings: Settings,
    gateway: str,
    plan: CarePlan,
    more: Mapping[str, Any],
    *,
    websockets: bool = False,
) -> dict[str, str]:
    """`more` holds the tables that the hospital does not decide, such as the sensors and SMS providers."""
    tables, homes = gateway_tables(settings, gateway, plan), settings.homes
    if websockets and not homes.websockets_url:
        raise VitalgateError(NO_WEBSOCKETS)
    if websockets:
        tables["mqtt"]["url"] = homes.websockets_url
    texts = {}
    if authority := authority_of(settings):
        own = certificates.for_client(authority, gateway)
        texts = {
            "ca.pem": authority.certificate_pem,
            "gateway.pem": own.certificate_pem,
            "gateway.key": own.key_pem,
        }
        tables["mqtt"] |= {"ca_file": "ca.pem", "cert_file": "gateway.pem", "key_file": "gateway.key"}
    if isinstance(own_settings := more.get("gateway"), dict):
        tables["gateway"] |= own_settings | {"id": gateway}
    if homes.policy_keys and isinstance(policy := more.get("policy", {}), dict):
        tables["policy"] = {"keys": list(homes.policy_keys)} | policy
    config = tomlkit.dumps(tables | {name: table for name, table in more.items() if name not in tables})
    return texts | {"config.toml": config}
