"""The data module that both studies build on. It shards its own batches, so nothing is padded or scored twice."""

import hashlib
import math
import random
from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Container, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, TypeVar

import lightning as L

from imsl.core.batch import TEXT, Batch, Item, collate
from imsl.core.errors import InputError, require_choice, require_number
from imsl.core.plan import Batching, Items, Size, Step, fill_packs, plan_epochs, size_in
from imsl.core.tokens import TokenTable


@dataclass(frozen=True)
class DataSummary:
    """What `run.json` says about the data."""

    label: str
    source: str  # "demo" or "real"
    fingerprint: str  # of the whole source, before a fraction is drawn
    counts: Mapping[str, int]
    notes: Sequence[str] = ()


@dataclass(frozen=True)
class EncodedData:
    tables: Mapping[str, TokenTable]
    train: Sequence[Item]
    evaluation: Mapping[str, Sequence[Item]] = field(default_factory=dict)  # by the name of the predictions file


Split = TypeVar("Split")
Group = TypeVar("Group")


def choose_splits(available: Mapping[str, Split], names: Sequence[str] | None) -> dict[str, Split]:
    """The evaluation splits that the key `evaluate` names; all of them by default."""
    if names is None:
        return dict(available)
    if not isinstance(names, list | tuple) or not names:
        example = f"evaluate=[{next(iter(available))}]"
        raise InputError(f"evaluate={names} must be a list of one split or more, such as {example}.")
    for name in names:
        require_choice("evaluate", name, available)
    return {name: available[name] for name in names}


def nested_share(groups: Collection[Group], key: Callable[[Group], str], fraction: float, seed: int) -> list[Group]:
    """For one seed, a smaller fraction lies inside a larger one, whatever the order of the groups."""
    require_number("data.fraction", fraction, 1e-6, 1)
    return shuffled(groups, key, seed)[: max(1, round(fraction * len(groups)))]


def shuffled(groups: Collection[Group], key: Callable[[Group], str], seed: int | str) -> list[Group]:
    """In a random order that depends on the seed and their keys alone."""
    return sorted(groups, key=lambda group: hashlib.sha256(f"{seed}\n{key(group)}".encode()).digest())


class Batches:
    """A sized stream of batches, started afresh for each pass."""

    def __init__(self, count: int, start: Callable[[], Iterator[Batch]]) -> None:
        self._count, self._start = count, start

    def __len__(self) -> int:
        return self._count

    def __iter__(self) -> Iterator[Batch]:
        return self._start()


class TaskDataModule(L.LightningDataModule, ABC):
    validation_split: str  # scored after each epoch

    def __init__(self, batching: Batching, seed: int) -> None:
        super().__init__()
        self.allow_zero_length_dataloader_with_multiple_devices = True
        self.batching, self.seed = batching, seed
        self._plan: list[list[Step]] | None = None

    @property
    @abstractmethod
    def summary(self) -> DataSummary: ...

    @abstractmethod
    def encode(self) -> EncodedData: ...

    def draw(self, item: Item, generator: random.Random) -> Item:
        """The form that a training example takes in one epoch."""
        return item

    @cached_property
    def encoded(self) -> EncodedData:
        return self.encode()

    def plan(self, trainer: L.Trainer) -> list[list[Step]]:
        if self._plan is None:
            slots = trainer.world_size * trainer.accumulate_grad_batches

            def plan_for(epochs: int) -> list[list[Step]]:
                return plan_epochs([self._epoch(epoch) for epoch in range(epochs)], self._size, self.batching, slots)

            epochs = trainer.max_epochs
            if epochs is None or epochs < 0:
                epochs = math.ceil(trainer.max_steps / len(plan_for(1)[0]))
            self._plan = plan_for(max(1, epochs))
        return self._plan

    def train_dataloader(self) -> Batches:
        trainer = self._trainer
        plan, slots = self.plan(trainer), trainer.accumulate_grad_batches

        def batches() -> Iterator[Batch]:
            steps_per_epoch = math.ceil(trainer.num_training_batches / slots)
            done = trainer.global_step - trainer.current_epoch * steps_per_epoch
            for step in plan[trainer.current_epoch % len(plan)][done:]:
                weights = self._weights(step)
                for index in range(trainer.global_rank, len(step), trainer.world_size):
                    yield collate(self.encoded.tables, step[index], weights[index])

        return Batches(len(plan[0]) * slots, batches)

    def val_dataloader(self) -> Batches:
        return self.shard(self.encoded.evaluation.get(self.validation_split, ()))

    def predict_dataloader(self) -> Batches:
        # The validation split is packed as after an epoch, so its scores are the same to the bit either way.
        validation = {item.rows for item in self.encoded.evaluation.get(self.validation_split, ())}
        items = self.unscored(self._module.outputs)
        return self.shard([i for i in items if i.rows in validation], [i for i in items if i.rows not in validation])

    def unscored(self, scored: Container[tuple[int, ...]]) -> Items:
        """The last epoch's validation has scored some examples already."""
        return [item for items in self.encoded.evaluation.values() for item in items if item.rows not in scored]

    def shard(self, *groups: Sequence[Item]) -> Batches:
        """This rank's share of the distinct inputs. The packs are the same for any number of ranks or row order."""
        rank, ranks = self._trainer.global_rank, self._trainer.world_size
        packs = []
        for items in groups:
            distinct = sorted({item.rows: item for item in items}.values(), key=lambda i: (self._size(i), i.rows))
            packs += fill_packs(distinct, self._size, self.batching.evaluation_tokens)
        packs += [[]] * (-len(packs) % ranks)
        mine = packs[rank::ranks]
        return Batches(len(mine), lambda: (collate(self.encoded.tables, pack) for pack in mine))

    def _epoch(self, epoch: int) -> Items:
        generator = random.Random(f"{self.seed}/epoch/{epoch}")
        order = generator.sample(self.encoded.train, len(self.encoded.train))
        return [self.draw(item, generator) for item in order]

    @cached_property
    def _size(self) -> Size:
        return size_in(self.encoded.tables[TEXT])

    def _weights(self, step: Step) -> list[float]:
        """DDP and accumulation average the packs' losses; these weights make that the mean over the whole step."""
        if len(step) == 1:
            return [1.0]
        terms = [self._module.loss_terms(pack, self.encoded.tables) if pack else 0 for pack in step]
        return [count * len(step) / max(1, sum(terms)) for count in terms]

    @property
    def _trainer(self) -> L.Trainer:
        assert self.trainer is not None, "batches are made for a Trainer"
        return self.trainer

    @property
    def _module(self) -> Any:
        return self._trainer.lightning_module
