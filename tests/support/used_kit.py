"""The files of a gateway that has had a patient."""

import tomlkit

from tests.support.gateway import CONTACTS, configuration

PRIVATE = ["p-001", "Test Patient", "Example Street", "Test Relative", *(each["phone"] for each in CONTACTS)]
IN_THE_STATE = (
    *("vitalgate.db", "vitalgate.db-wal", "vitalgate.db.corrupt-1", "state.reserve", "tablet"),
    *("stethoscope/done/1-Test Patient.wav", "inbox/.hidden", "of-a-later-release"),
)
BESIDE_THE_CONFIGURATION = ("config.toml.bak", ".config.toml.swp", "home-17/config.toml")
THE_KITS = ("state/policies/triage", "state/secrets/password", "gateway.key", "home-18/config.toml")


def put(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)


def used_kit(folder):
    """Returns its configuration. The patient is in every place that they can be."""
    mqtt = {"url": "mqtt://127.0.0.1:9", "username": "kit", "password": {"file": "state/secrets/password"}}
    text = "# Ring Test Relative first.\n" + tomlkit.dumps(configuration(mqtt=mqtt))
    for name in ("config.toml", "run/state.reserve", *BESIDE_THE_CONFIGURATION):
        put(folder / name, text)
    for name in IN_THE_STATE:
        put(folder / "state" / name, text)
    for name in THE_KITS:
        put(folder / name, "kept")
    return folder / "config.toml"


def traces(folder):
    def all_of(path):
        return str(path.relative_to(folder)) + (path.read_text(errors="replace") if path.is_file() else "")

    return {path.name for path in folder.rglob("*") if any(word in all_of(path) for word in PRIVATE)}
