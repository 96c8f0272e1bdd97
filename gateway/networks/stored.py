"""The one file format: JSON, with a `format`, a list of `networks`, and whatever else their model needs.

A network is a list of layers. A layer has the fields of `Layer`, less any that have their default.
"""

import json
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import fields
from pathlib import Path
from typing import Any, Final

import numpy as np
from numpy.typing import DTypeLike

from gateway.domain.errors import VitalgateError
from gateway.networks.network import Layer, Network

FORMAT: Final = 2
_DECIMALS = 5


def restored(layers: Iterable[Mapping[str, Any]], precision: DTypeLike) -> Network:
    return Network(
        [
            Layer(**{**layer, **{name: np.array(layer[name], precision) for name in ("weights", "biases")}})
            for layer in layers
        ]
    )


def stored(network: Network) -> list[dict[str, Any]]:
    return [
        {
            field.name: value.astype(float).round(_DECIMALS).tolist() if is_array else value
            for field in fields(layer)
            if (is_array := isinstance(value := getattr(layer, field.name), np.ndarray))
            or value != field.default
        }
        for layer in network.layers
    ]


def read(path: Path, precision: DTypeLike) -> tuple[list[Network], dict[str, Any]]:
    """The networks, and the file's other keys. A signed model is checked by its own class instead."""
    document = json.loads(path.read_bytes())
    if document.pop("format", None) != FORMAT:
        raise VitalgateError(f"{path} is not a format {FORMAT} model; fit it again with `vitalgate train`")
    return [restored(layers, precision) for layers in document.pop("networks")], document


def write(path: Path, networks: Sequence[Network], **others: object) -> None:
    document = {"format": FORMAT, **others, "networks": [stored(network) for network in networks]}
    path.write_text(json.dumps(document, separators=(",", ":")) + "\n")
