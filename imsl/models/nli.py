"""Keeping the head of a natural language inference (NLI) classifier, so that a ranker starts from what it knows."""

from torch import Tensor, nn
from transformers import PretrainedConfig, PreTrainedModel

from imsl.models.packed_heads import HEADS, head_pooling

# By name, since NLI models differ in the order of their classes.
ENTAILMENT, OPPOSITES = "entailment", ("contradiction", "not_entailment", "non_entailment")


def nli_classes(config: PretrainedConfig) -> tuple[int, int] | None:
    """The classes for entailment and for its opposite, if this is an NLI classifier of a family in `HEADS`."""
    classes = {str(name).casefold(): int(index) for index, name in (config.id2label or {}).items()}
    opposite = next((classes[name] for name in OPPOSITES if name in classes), None)
    classifies = any(name.endswith("ForSequenceClassification") for name in config.architectures or ())
    if classifies and config.model_type in HEADS and ENTAILMENT in classes and opposite is not None:
        return classes[ENTAILMENT], opposite
    return None


class EntailmentScore(nn.Module):
    """`weight` times the entailment logit less the contradiction logit, from the classifier's own head."""

    def __init__(self, classifier: PreTrainedModel, weight: float) -> None:
        super().__init__()
        classes = nli_classes(classifier.config)
        assert classes is not None, "the caller has checked that this is an NLI model"
        self.entailment, self.opposite = classes
        self.pooling, self.weight = head_pooling(classifier.config), weight
        self.logits = nn.Sequential(*HEADS[classifier.config.model_type](classifier)).float().train()

    def forward(self, pooled: Tensor) -> Tensor:
        logits = self.logits(pooled)
        return self.weight * (logits[:, self.entailment] - logits[:, self.opposite])
