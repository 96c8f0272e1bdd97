"""`vitalgate hospital`: the server, and looking after it."""

from gateway.cli import LazyGroup

command = LazyGroup(
    "gateway.cli.hospital.",
    {
        "init": "Write a new hospital's configuration, keys and broker settings.",
        "serve": "Receive from the homes, serve the pages and page those on call.",
        "enrol": "Add a patient and their gateway, and write its configuration.",
        "assign": "Give an enrolled patient another gateway, or new credentials.",
        "discharge": "End a patient's monitoring and free their gateway.",
        "forget": "Stop waiting for a retired gateway that is broken or switched off.",
        "kits": "Show whether each returned kit has erased its patient, or tell one to.",
        "revoke": "Shut out a gateway whose kit is lost or stolen.",
        "user": "Add, list and remove the people who sign in.",
        "token": "Add and remove tokens for the FHIR API and the metrics.",
        "reader": "Add, list and remove read-only credentials for the broker.",
        "policy": "Send a signed policy or model to the gateways.",
        "release": "Roll a signed release of the software out to the gateways, in stages.",
        "fleet": "Show each gateway's health.",
        "export": "Write readings, training episodes, unusable records or all on one patient.",
        "erase": "Erase everything that is held on a discharged patient.",
        "storage": "Show the database's size and what is kept. Pack or compact it.",
        "support": "Look after a gateway from afar: doctor, log, restart, sensors, SMS.",
        "backup": "Write the database, keys and configuration to one file.",
        "restore": "Put a backup in place of the database, keys and configuration.",
        "schema": "Print the MQTT contract as JSON Schema.",
    },
    name="hospital",
    help="Run and manage the hospital's server.",
)
