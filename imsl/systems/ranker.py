"""What the trained systems for choices share: the backbone reads each candidate together with the example's fields."""

import random
from abc import abstractmethod
from collections.abc import Collection, Mapping, Sequence
from dataclasses import asdict
from functools import partial
from itertools import chain
from typing import Annotated, Any, Literal

import torch
from torch import Tensor, nn

from imsl.config.schema import NEEDS_TRAINING, JobConfig, StoriesConfig
from imsl.config.types import Component, Mark
from imsl.data.examples import Example
from imsl.data.metrics import ranking_metrics
from imsl.data.tokens import TokenTable, in_chunks
from imsl.errors import InputError
from imsl.models.batch import TEXT, Batch, Item, targets_and_mask
from imsl.models.losses.joint_softmax_focal import JointSoftmaxFocalLoss, alpha_matters
from imsl.systems.encoding import candidates
from imsl.systems.encoding.blanks import has_blanks, with_blank_filled
from imsl.systems.encoding.candidates import CandidateEncoder, Triple, TripleEncoder, two_texts
from imsl.systems.encoding.items import Inputs
from imsl.systems.model import ModelSystem
from imsl.training.module import SystemModule


class RankerStories(StoriesConfig):
    encoding: Literal["story", "question"] = "story"


class RankerConfig(JobConfig):
    stories: Annotated[RankerStories, Mark.OF_MODEL] = RankerStories()
    loss: Annotated[Component | None, NEEDS_TRAINING] = None
    # Whether the model reads a sentence with each candidate in its blank. A job sets it if its data has blanks, and
    # a saved model keeps it, so that it gets the input that it was trained with.
    fills_blanks: bool = False


class RankingModule(SystemModule):
    """Its forward pass gives a score for each candidate, as [examples, candidates], which `loss` is given."""

    metrics = staticmethod(ranking_metrics)
    loss: nn.Module

    def batch_loss(self, batch: Batch) -> Tensor:
        scores = batch.biased(self(batch))
        if batch.weights is None:
            return self.loss(scores, batch.targets, batch.mask)

        # A repair weights each example. A loss gives only its mean, so each example gets a call of its own.
        counts = [self.loss_terms([item]) for item in batch.items]
        totals = []
        for index, count in enumerate(counts):
            own = slice(index, index + 1)
            totals.append(count * self.loss(scores[own], batch.targets[own], batch.mask[own]))
        return (torch.stack(totals) * batch.weights).sum() / max(1, sum(counts))

    def loss_terms(self, items: Sequence[Item]) -> int:
        count = getattr(self.loss, "count", None)
        return int(count(*targets_and_mask(items))) if count else len(items)


class Ranker(ModelSystem):
    """A system that is trained to give the right candidate the highest score."""

    config: RankerConfig
    shapes = ("choice",)

    @property
    @abstractmethod
    def encoder(self) -> TripleEncoder:
        """Makes one sequence of a candidate and the example's fields."""

    def build_loss(self) -> nn.Module:
        """A ready-made model that is only scored needs none."""
        return self.config.loss.create() if self.config.loss else nn.Identity()

    def inputs_of(self, example: Example) -> list[Triple]:
        first, second = two_texts(example)
        return [(first, candidate, second) for candidate in example.candidates]

    def tables(self, inputs: Inputs) -> Mapping[str, TokenTable]:
        triples = list(map(with_blank_filled, inputs)) if self.config.fills_blanks else list(inputs)
        encode = partial(in_chunks, partial(self.encoder, self.source.tokenizer), triples)
        return {TEXT: self.cached_table([asdict(self.encoder), triples], encode, candidates.__file__)}

    def draw(self, item: Item, generator: random.Random) -> Item:
        """The candidates in a new order, or a head that reads them together would learn where the right ones stand."""
        order = generator.sample(range(len(item.rows)), len(item.rows))
        most = self.config.stories.max_hypotheses
        if len(order) > most:
            # A story that is cut keeps a best and a worst candidate, so that it still has something to teach.
            best = max(order, key=item.targets.__getitem__)
            worst = min(order, key=item.targets.__getitem__)
            order = list(dict.fromkeys([best, worst, *order]))[:most]
            generator.shuffle(order)

        rows = tuple(item.rows[index] for index in order)
        targets = tuple(item.targets[index] for index in order)
        bias = tuple(item.bias[index] for index in order) if item.bias else ()
        return Item(rows, targets, item.weight, bias)

    def check(self) -> None:
        if self.trains and not self.config.loss:
            raise InputError("loss=… is required.")
        self.build_loss()
        super().check()

    def keys_to_store(self, typed: Collection[str]) -> dict[str, Any]:
        keys = super().keys_to_store(typed)
        if not self.saved and has_blanks(self.corpus):
            keys["fills_blanks"] = True
        return keys

    def other_inputs(self) -> Mapping[str, Any]:
        """A job that cuts inputs in its own way must not pass for a stored one that left it to the tokenizer."""
        encoder = self.encoder
        if isinstance(encoder, CandidateEncoder):
            triples = chain.from_iterable(map(self.inputs_of, chain(*self.corpus.splits.values())))
            if encoder.cuts_any(self.source.tokenizer, triples):
                return {"cutting": "around the candidate"}
        return {}

    def idle_keys(self) -> dict[str, str]:
        loss = self.config.loss
        if not (self.trains and loss and loss.load() is JointSoftmaxFocalLoss):
            return {}
        has_use_for_alpha = any(alpha_matters(example.candidate_grades or ()) for example in self.data.training)
        if has_use_for_alpha and self.config.stories.max_hypotheses > 2:
            return {}
        reason = (
            "with one right and one wrong candidate, α cancels out of the loss, and no training example has more. "
            "Leave it out, or train on whole stories with stories.unit=story and stories.max_rows=2 or more"
        )
        return {"loss.alpha": reason}
