"""How much memory and disk a backbone needs, worked out from its config, before its weights are downloaded."""

from functools import cache
from typing import NamedTuple

import torch

from imsl.core.backbone import load_model
from imsl.models.tuning import Tuning

TRAINED_BYTES = 16  # a float32 weight, its gradient, and AdamW's two moments


class WeightCount(NamedTuple):
    trained: int
    frozen: int

    def memory_bytes(self, frozen_dtype: torch.dtype, trains: bool = True) -> int:
        """A lower bound: the head and the activations come on top."""
        return self.trained * (TRAINED_BYTES if trains else 4) + self.frozen * frozen_dtype.itemsize


@cache
def count_weights(name: str, tuning: Tuning) -> WeightCount:
    with torch.device("meta"):
        model = load_model(name, weights=False)
        tuning.apply(model)
    trained = model.num_parameters(only_trainable=True)
    return WeightCount(trained, model.num_parameters() - trained)
