"""The LightningModule of a classifier: a yes or a no about two texts, or one of any number of classes."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn
from torch.nn.functional import cross_entropy

from context_probe.config import ContextConfig
from context_probe.predictors import no_and_yes
from imsl.data.metrics import multiclass_metrics
from imsl.models.backbone import Backbone
from imsl.models.batch import Batch
from imsl.models.logits import class_logits
from imsl.training.module import Output, TaskModule


class PairClassifier(TaskModule):
    """`head` turns a pooled state into logits for any number of classes, of which `positive` means yes."""

    reads = "pooled"
    order: list[int] | None = None

    def __init__(self, backbone: Backbone, config: ContextConfig, head: nn.Module, positive: int = 1) -> None:
        super().__init__(backbone, config)
        self.head, self.positive, self.rule = head, positive, config.rule
        self.train()

    def keep_classes_apart(self, order: Sequence[int]) -> None:
        """Scores every class, in place of yes against the rest. `order` gives the head's output for each label."""
        self.order = list(order)
        self.measure_with(multiclass_metrics)

    def features(self, batch: Batch) -> Tensor:
        """[examples, hidden]"""
        return self.backbone.pooled(batch.text)[batch.sequence_index[:, 0]]

    def forward(self, batch: Batch) -> Tensor:
        features = self.features(batch)
        with torch.autocast(features.device.type, enabled=False):
            logits = class_logits(self.head(features))
        return logits if self.order is None else logits[:, self.order]

    def batch_loss(self, batch: Batch) -> Tensor:
        logits = self(batch)
        if self.order is None:
            no = torch.cat([logits[:, : self.positive], logits[:, self.positive + 1 :]], 1)
            logits = torch.stack([no.logsumexp(1), logits[:, self.positive]], 1)
        logits, labels = batch.biased(logits), batch.targets[:, 0].long()
        if batch.weights is None:
            return cross_entropy(logits, labels)
        return (cross_entropy(logits, labels, reduction="none") * batch.weights).mean()

    def score(self, batch: Batch) -> list[Output]:
        probabilities = self(batch).float().softmax(1).tolist()
        if self.order is not None:
            return [{"scores": tuple(row)} for row in probabilities]
        return [{"scores": no_and_yes(row, self.positive, self.rule)} for row in probabilities]
