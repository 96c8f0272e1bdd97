"""The MQTT contract as JSON Schema, made from the models that both ends use."""

import json
from typing import Any

from pydantic import TypeAdapter

from gateway.domain.records import EventRecord
from gateway.domain.signatures import Envelope
from gateway.wire import topics
from gateway.wire.messages import Manifest, Order, Receipt, Status
from gateway.wire.orders import ORDERS
from gateway.wire.parts import Part
from gateway.wire.records import Header, ReadingRecord
from gateway.wire.releases import Want
from gateway.wire.support import Outcome, Secrets

_SIGNED: tuple[type[Order], ...] = (Receipt, *(row.model for row in ORDERS.values() if row.model))
_MODELS: tuple[Any, ...] = (
    Header,
    ReadingRecord,
    Part,
    EventRecord,
    Status,
    Manifest,
    Want,
    Envelope,
    *_SIGNED,
)
# These travel inside text.
_MODELS += (Outcome, Secrets)


def _batch_of(record: dict[str, Any], **beside: dict[str, Any]) -> dict[str, Any]:
    return {
        "type": "object",
        "properties": {"records": {"type": "array", "items": record}, **beside},
        "required": ["records"],
    }


def schema() -> str:
    """Each channel's payload is the definition of the channel's name."""
    found, document = TypeAdapter.json_schemas(
        [(model, "validation", TypeAdapter(model)) for model in _MODELS]
    )
    of = {model: each for (model, _), each in found.items()}
    upward = {
        "readings": _batch_of(of[ReadingRecord], part=of[Part]),
        "events": _batch_of({"allOf": [of[Header], of[EventRecord]]}),
        "status": of[Status],
        "manifest": of[Manifest],
        "fetch": of[Want],
    }
    channels = {
        name: {"description": f"{topics.PREFIX}/<gateway>/{name}", **each} for name, each in upward.items()
    }
    for order in _SIGNED:
        payload = {"contentMediaType": "application/json", "contentSchema": of[order]}
        channels[order.channel] = {
            "description": topics.down("<gateway>", order.channel),
            "allOf": [of[Envelope], {"properties": {"payload": payload}}],
        }
    whole = {
        "$schema": "https://json-schema.org/draft/2020-12/schema",
        "title": "vitalgate's MQTT messages, version 1",
        "$defs": channels | document["$defs"],
    }
    return json.dumps(whole, indent=1) + "\n"
