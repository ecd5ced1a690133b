"""The LightningModule for NLI and for continuations: a yes or a no about two texts."""

import torch
from torch import Tensor, nn
from torch.nn.functional import cross_entropy

from imsl.core.backbone import Backbone
from imsl.core.batch import Batch
from imsl.core.module import Optimization, Output, TaskModule


class PairClassifier(TaskModule):
    """`head` turns a pooled state into logits for any number of classes, of which `positive` means yes."""

    reads = "pooled"

    def __init__(
        self, backbone: Backbone, head: nn.Module, optimization: Optimization, seed: int = 0, positive: int = 1
    ) -> None:
        super().__init__(backbone, optimization, seed)
        self.head, self.positive = head, positive
        self.train()

    def features(self, batch: Batch) -> Tensor:
        """[examples, hidden]"""
        return self.backbone.pooled(batch.text)[batch.slots[:, 0]]

    def forward(self, batch: Batch) -> Tensor:
        features = self.features(batch)
        with torch.autocast(features.device.type, enabled=False):
            return self.head(features)

    def _no_and_yes(self, values: Tensor) -> tuple[Tensor, Tensor]:
        return torch.cat([values[:, : self.positive], values[:, self.positive + 1 :]], 1), values[:, self.positive]

    def batch_loss(self, batch: Batch) -> Tensor:
        no, yes = self._no_and_yes(self(batch))
        return cross_entropy(torch.stack([no.logsumexp(1), yes], 1), batch.targets[:, 0].long())

    def score(self, batch: Batch) -> list[Output]:
        """The probabilities of the likeliest other class and of yes, so yes wins only as the likeliest of all."""
        no, yes = self._no_and_yes(self(batch).float().softmax(1))
        return [{"scores": tuple(pair)} for pair in torch.stack([no.amax(1), yes], 1).tolist()]
