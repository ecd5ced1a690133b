"""The heads of transformers' sequence classifiers as functions of one pooled state, for the families that we know."""

from collections.abc import Callable
from typing import Any

from torch import Tensor, nn
from transformers import PretrainedConfig


class _OnFirstToken(nn.Module):
    """Gives a pooled state to a module that picks the first of a sequence's states."""

    def __init__(self, inner: nn.Module) -> None:
        super().__init__()
        self.inner = inner

    def forward(self, pooled: Tensor) -> Tensor:
        return self.inner(pooled[:, None])


# For each family, the modules that lead from the pooled state to the logits.
HEADS: dict[str, Callable[[Any], list[nn.Module]]] = {
    **dict.fromkeys(["roberta", "xlm-roberta", "camembert", "electra"], lambda m: [_OnFirstToken(m.classifier)]),
    "bert": lambda m: [_OnFirstToken(m.bert.pooler), m.dropout, m.classifier],
    "deberta-v2": lambda m: [_OnFirstToken(m.pooler), m.dropout, m.classifier],
    "distilbert": lambda m: [m.pre_classifier, nn.ReLU(), m.dropout, m.classifier],
    "modernbert": lambda m: [m.head, m.drop, m.classifier],
    "bart": lambda m: [m.classification_head],
}


def head_pooling(config: PretrainedConfig) -> str:
    """The pooling that the head was trained on."""
    if config.is_encoder_decoder:
        return "last"
    return "mean" if getattr(config, "classifier_pooling", None) == "mean" else "first"
