"""The LightningModule of IMSL and its rivals: backbone, pooling, a head across hypotheses, a loss."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn

from imsl.abductive.heads.order import reverse
from imsl.config.schema import JobConfig
from imsl.data.metrics import ranking_metrics
from imsl.models.backbone import Backbone
from imsl.models.batch import Batch, Item, targets_and_mask
from imsl.models.nli import EntailmentScore
from imsl.training.module import Output, TaskModule


class RankingModule(TaskModule):
    """Its forward pass gives a score for each hypothesis, [stories, hypotheses], which `loss` is given."""

    metrics = staticmethod(ranking_metrics)
    loss: nn.Module

    def batch_loss(self, batch: Batch) -> Tensor:
        scores = batch.biased(self(batch))
        if batch.weights is None:
            return self.loss(scores, batch.targets, batch.mask)
        # Any loss gives only its mean, so each example gets a call of its own.
        counts = [self.loss_terms([item]) for item in batch.items]
        parts = zip(counts, scores.split(1), batch.targets.split(1), batch.mask.split(1), strict=True)
        totals = torch.stack([count * self.loss(*example) for count, *example in parts])
        return (totals * batch.weights).sum() / max(1, sum(counts))

    def loss_terms(self, items: Sequence[Item]) -> int:
        count = getattr(self.loss, "count", None)
        return int(count(*targets_and_mask(items))) if count else len(items)


class HypothesisScorer(RankingModule):
    """With `entailment`, the backbone's own NLI head scores each hypothesis, and `head` adds to that score."""

    def __init__(
        self,
        backbone: Backbone,
        config: JobConfig,
        head: nn.Module,
        loss: nn.Module,
        entailment: EntailmentScore | None = None,
    ) -> None:
        super().__init__(backbone, config)
        self.head, self.loss, self.entailment = head, loss, entailment

    def refine(self, states: Tensor, batch: Batch) -> Tensor:
        """The token states that are pooled for the head."""
        return states

    def encode(self, batch: Batch) -> tuple[Tensor, Tensor | float]:
        """The head's vectors, [stories, hypotheses, hidden], and the scores that it adds to."""
        states = self.backbone(batch.text)
        vectors = self.backbone.pool(self.refine(states, batch), batch.text)[batch.sequence_index]
        if self.entailment is None:
            return vectors, 0.0
        with torch.autocast(states.device.type, enabled=False):
            base = self.entailment(self.backbone.pool(states, batch.text, self.entailment.pooling))
        return vectors, base[batch.sequence_index]

    def scores(self, vectors: Tensor, mask: Tensor) -> Tensor:
        # In half precision, close scores would round into ties.
        with torch.autocast(vectors.device.type, enabled=False):
            return self.head(vectors, mask)

    def forward(self, batch: Batch) -> Tensor:
        vectors, base = self.encode(batch)
        return base + self.scores(vectors, batch.mask)

    def pretrained_parameters(self) -> set[Tensor]:
        return {*self.backbone.parameters(), *(self.entailment.parameters() if self.entailment else ())}

    def score(self, batch: Batch) -> list[Output]:
        (vectors, base), mask = self.encode(batch), batch.mask
        scores = (base + self.scores(vectors, mask)).tolist()
        swapped = (base + reverse(self.scores(reverse(vectors, mask), mask), mask)).tolist()
        return [
            {"scores": tuple(given[: len(item.rows)]), "swapped_scores": tuple(other[: len(item.rows)])}
            for item, given, other in zip(batch.items, scores, swapped, strict=True)
        ]
