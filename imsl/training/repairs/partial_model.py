"""The repairs that use a model of the partial input."""

import math
from dataclasses import replace
from typing import Annotated

from pydantic import Field

from imsl.config.types import Share, checked
from imsl.data.splits import shuffled
from imsl.training.repairs.base import Repair, TrainingExample, TrainingSet

SMALLEST_PROBABILITY = 1e-4  # or one overconfident mistake of the partial model would rule a step


class Reweight(Repair):
    """Weights an example's loss by `1 − b(y)`, where `b` is the partial model (Clark et al. 2019)."""

    def __call__(self, data: TrainingSet) -> list[TrainingExample]:
        return [
            replace(example, weight=max(SMALLEST_PROBABILITY, 1 - example.partial_probability))
            for example in data.examples
        ]


class ProductOfExperts(Repair):
    """Takes the loss on `logits + log b`, so the model learns what `b` leaves unexplained (Clark et al. 2019)."""

    def __call__(self, data: TrainingSet) -> list[TrainingExample]:
        return [
            replace(example, bias=tuple(math.log(max(p, SMALLEST_PROBABILITY)) for p in example.partial))
            for example in data.examples
        ]


class Filter(Repair):
    """Drops the `share` of the examples whose label the partial model finds likeliest (Le Bras et al. 2020)."""

    writes_examples = True

    @checked("repair")
    def __init__(self, share: Annotated[Share, Field(lt=1)] = 0.5) -> None:
        self.share = share

    def __call__(self, data: TrainingSet) -> list[TrainingExample]:
        # Examples with the same partial input tie, and all seeds keep the same ones.
        indices = shuffled(range(len(data.examples)), "filter ")
        hardest = sorted(indices, key=lambda index: data.examples[index].partial_probability)
        count = max(1, round((1 - self.share) * len(indices)))
        return [data.examples[index] for index in sorted(hardest[:count])]
