"""The LightningModule of IMSL and its rivals: backbone, pooling, a head across hypotheses, a loss."""

from collections.abc import Mapping, Sequence

import torch
from torch import Tensor, nn

from imsl.abductive.heads.order import reverse
from imsl.core.backbone import Backbone
from imsl.core.batch import Batch, Item, targets_and_mask
from imsl.core.module import Optimization, Output, TaskModule
from imsl.core.tokens import TokenTable


class HypothesisScorer(TaskModule):
    def __init__(
        self, backbone: Backbone, head: nn.Module, loss: nn.Module, optimization: Optimization, seed: int = 0
    ) -> None:
        super().__init__(backbone, optimization, seed)
        self.head, self.loss = head, loss

    def token_states(self, batch: Batch) -> Tensor:
        return self.backbone(batch.text)

    def vectors(self, batch: Batch) -> Tensor:
        """[stories, hypotheses, hidden]"""
        return self.backbone.pool(self.token_states(batch), batch.text)[batch.slots]

    def scores(self, vectors: Tensor, mask: Tensor) -> Tensor:
        # In half precision, close scores would round into ties.
        with torch.autocast(vectors.device.type, enabled=False):
            return self.head(vectors, mask)

    def forward(self, batch: Batch) -> Tensor:
        return self.scores(self.vectors(batch), batch.mask)

    def batch_loss(self, batch: Batch) -> Tensor:
        return self.loss(self(batch), batch.targets, batch.mask)

    def loss_terms(self, items: Sequence[Item], tables: Mapping[str, TokenTable]) -> int:
        count = getattr(self.loss, "count", None)
        return int(count(*targets_and_mask(items))) if count else len(items)

    def score(self, batch: Batch) -> list[Output]:
        vectors, mask = self.vectors(batch), batch.mask
        scores = self.scores(vectors, mask).tolist()
        swapped = reverse(self.scores(reverse(vectors, mask), mask), mask).tolist()
        return [
            {"scores": tuple(given[: len(item.rows)]), "swapped_scores": tuple(other[: len(item.rows)])}
            for item, given, other in zip(batch.items, scores, swapped, strict=True)
        ]
