"""The early-warning model as a document: a few like networks whose log odds are averaged, and thresholds."""

from array import array
from functools import cache, cached_property, partial
from importlib.resources import files
from itertools import pairwise
from typing import Annotated, Literal, Self

import numpy as np
from pydantic import AfterValidator, Field, PlainSerializer, StringConstraints, model_validator

from gateway.domain.model import Model
from gateway.networks.network import Ensemble
from gateway.networks.stored import restored
from gateway.risk.foresight.features import FEATURE_COUNT, NORMS
from gateway.risk.foresight.kits import Kit
from gateway.risk.foresight.warning import Scorer

WIDTHS = (FEATURE_COUNT, 64, 32, 1)
LONGEST_TEXT = 1000

# The bounds keep every score finite and quick to compute, whatever a document holds.
Weight = Annotated[float, Field(strict=True, ge=-1000, le=1000)]
# Held as arrays, which take a quarter of the memory.
Weights = Annotated[
    tuple[Weight, ...],
    Field(max_length=max(WIDTHS), fail_fast=True),
    AfterValidator(partial(array, "d")),
    PlainSerializer(list),
]
Sentence = Annotated[str, StringConstraints(min_length=1, max_length=LONGEST_TEXT)]
Threshold = Annotated[float, Field(strict=True, gt=0, lt=1)]


class Layer(Model):
    # A row for each input, a column for each unit.
    weights: tuple[Weights, ...] = Field(max_length=max(WIDTHS), fail_fast=True)
    biases: Weights


def _fit_together(layers: tuple[Layer, ...]) -> tuple[Layer, ...]:
    shapes = [(len(layer.weights), {len(row) for row in (*layer.weights, layer.biases)}) for layer in layers]
    if shapes != [(inputs, {units}) for inputs, units in pairwise(WIDTHS)]:
        raise ValueError(f"its layers must lead from {' to '.join(map(str, WIDTHS))} values")
    return layers


Layers = Annotated[tuple[Layer, ...], Field(fail_fast=True), AfterValidator(_fit_together)]


def _are_inputs(vitals: tuple[str, ...]) -> tuple[str, ...]:
    if not set(vitals) <= set(NORMS):
        raise ValueError(f"the vitals are {', '.join(NORMS)}")
    return vitals


class KitThreshold(Model):
    vitals: Annotated[
        tuple[str, ...], Field(max_length=len(NORMS), fail_fast=True), AfterValidator(_are_inputs)
    ]
    worn: bool
    # None keeps the warning from the level.
    threshold: Threshold | None


class WarningModel(Model):
    name: Literal["early-warning"]
    # Changes with the meaning of the features or keys, so that no gateway misreads a model. 2 added `kits`.
    format: Literal[1, 2]
    version: int = Field(strict=True, ge=1, le=2**31)
    trained_on: Sentence
    credit: Sentence
    # For any kit that is not among `kits`.
    threshold: Threshold
    kits: tuple[KitThreshold, ...] = Field(
        (), max_length=100, fail_fast=True, exclude_if=lambda kits: not kits
    )
    networks: tuple[Layers, ...] = Field(min_length=1, max_length=10, fail_fast=True)

    @model_validator(mode="after")
    def _format_tells_of_kits(self) -> Self:
        if self.kits and self.format == 1:
            raise ValueError("a model with `kits` is format 2")
        return self

    def threshold_for(self, kit: Kit) -> float | None:
        return self._thresholds.get(kit, self.threshold)

    @cached_property
    def _thresholds(self) -> dict[Kit, float | None]:
        return {Kit(frozenset(each.vitals), each.worn): each.threshold for each in self.kits}

    @cached_property
    def scorer(self) -> Scorer:
        return Scorer(Ensemble([restored(map(dict, layers), np.float32) for layers in self.networks]))


@cache
def shipped_model() -> WarningModel:
    return WarningModel.model_validate_json(files(__package__).joinpath("early-warning.json").read_bytes())
