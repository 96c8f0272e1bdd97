"""The early-warning model as a document: a few like networks whose log odds are averaged, and a threshold."""

from array import array
from functools import cache, cached_property, partial
from importlib.resources import files
from itertools import pairwise
from typing import Annotated, Literal

import numpy as np
from pydantic import AfterValidator, Field, PlainSerializer, StringConstraints

from gateway.domain.model import Model
from gateway.networks.network import Ensemble
from gateway.networks.stored import restored
from gateway.risk.foresight.features import FEATURE_COUNT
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


class WarningModel(Model):
    name: Literal["early-warning"]
    # Changes with the meaning of the features, so that no gateway misreads a model.
    format: Literal[1]
    version: int = Field(strict=True, ge=1, le=2**31)
    trained_on: Sentence
    credit: Sentence
    threshold: float = Field(strict=True, gt=0, lt=1)
    networks: tuple[Layers, ...] = Field(min_length=1, max_length=10, fail_fast=True)

    @cached_property
    def scorer(self) -> Scorer:
        return Scorer(Ensemble([restored(map(dict, layers), np.float32) for layers in self.networks]))


@cache
def shipped_model() -> WarningModel:
    return WarningModel.model_validate_json(files(__package__).joinpath("early-warning.json").read_bytes())
