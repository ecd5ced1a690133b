"""The LightningModule of IMSL and its rivals: backbone, pooling, a head across hypotheses, a loss."""

from collections.abc import Mapping, Sequence

import torch
from torch import Tensor, nn

from imsl.abductive.heads.order import reverse
from imsl.core.backbone import Backbone
from imsl.core.batch import Batch, Item, targets_and_mask
from imsl.core.module import Optimization, Output, TaskModule
from imsl.core.tokens import TokenTable
from imsl.models.nli import EntailmentScore


class HypothesisScorer(TaskModule):
    """With `entailment`, the backbone's own NLI head scores each hypothesis, and `head` adds to that score."""

    def __init__(
        self,
        backbone: Backbone,
        head: nn.Module,
        loss: nn.Module,
        optimization: Optimization,
        seed: int = 0,
        entailment: EntailmentScore | None = None,
    ) -> None:
        super().__init__(backbone, optimization, seed)
        self.head, self.loss, self.entailment = head, loss, entailment

    def refine(self, states: Tensor, batch: Batch) -> Tensor:
        """The token states that are pooled for the head."""
        return states

    def encode(self, batch: Batch) -> tuple[Tensor, Tensor | float]:
        """The head's vectors, [stories, hypotheses, hidden], and the scores that it adds to."""
        states = self.backbone(batch.text)
        vectors = self.backbone.pool(self.refine(states, batch), batch.text)[batch.slots]
        if self.entailment is None:
            return vectors, 0.0
        with torch.autocast(states.device.type, enabled=False):
            return vectors, self.entailment(self.backbone.pool(states, batch.text, self.entailment.pooling))[
                batch.slots
            ]

    def scores(self, vectors: Tensor, mask: Tensor) -> Tensor:
        # In half precision, close scores would round into ties.
        with torch.autocast(vectors.device.type, enabled=False):
            return self.head(vectors, mask)

    def forward(self, batch: Batch) -> Tensor:
        vectors, base = self.encode(batch)
        return base + self.scores(vectors, batch.mask)

    def pretrained_parameters(self) -> set[Tensor]:
        return {*self.backbone.parameters(), *(self.entailment.parameters() if self.entailment else ())}

    def batch_loss(self, batch: Batch) -> Tensor:
        return self.loss(self(batch), batch.targets, batch.mask)

    def loss_terms(self, items: Sequence[Item], tables: Mapping[str, TokenTable]) -> int:
        count = getattr(self.loss, "count", None)
        return int(count(*targets_and_mask(items))) if count else len(items)

    def score(self, batch: Batch) -> list[Output]:
        (vectors, base), mask = self.encode(batch), batch.mask
        scores = (base + self.scores(vectors, mask)).tolist()
        swapped = (base + reverse(self.scores(reverse(vectors, mask), mask), mask)).tolist()
        return [
            {"scores": tuple(given[: len(item.rows)]), "swapped_scores": tuple(other[: len(item.rows)])}
            for item, given, other in zip(batch.items, scores, swapped, strict=True)
        ]
