"""The LightningModule for NLI and for continuations: a yes or a no about two texts."""

import torch
from torch import Tensor, nn
from torch.nn.functional import cross_entropy

from context_probe.config import ContextConfig
from context_probe.predictors import no_and_yes
from imsl.models.backbone import Backbone
from imsl.models.batch import Batch
from imsl.training.module import Output, TaskModule


class PairClassifier(TaskModule):
    """`head` turns a pooled state into logits for any number of classes, of which `positive` means yes."""

    reads = "pooled"

    def __init__(self, backbone: Backbone, config: ContextConfig, head: nn.Module, positive: int = 1) -> None:
        super().__init__(backbone, config)
        self.head, self.positive, self.rule = head, positive, config.rule
        self.train()

    def features(self, batch: Batch) -> Tensor:
        """[examples, hidden]"""
        return self.backbone.pooled(batch.text)[batch.sequence_index[:, 0]]

    def forward(self, batch: Batch) -> Tensor:
        features = self.features(batch)
        with torch.autocast(features.device.type, enabled=False):
            return self.head(features)

    def batch_loss(self, batch: Batch) -> Tensor:
        logits = self(batch)
        no, yes = torch.cat([logits[:, : self.positive], logits[:, self.positive + 1 :]], 1), logits[:, self.positive]
        return cross_entropy(torch.stack([no.logsumexp(1), yes], 1), batch.targets[:, 0].long())

    def score(self, batch: Batch) -> list[Output]:
        probabilities = self(batch).float().softmax(1).tolist()
        return [{"scores": no_and_yes(row, self.positive, self.rule)} for row in probabilities]
