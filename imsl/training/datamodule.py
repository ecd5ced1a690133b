"""The LightningDataModule of every job. It shares out its own batches, so nothing is padded or scored twice."""

import itertools
import math
import random
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import lightning as L

from imsl.config.schema import JobConfig
from imsl.data.doubts import CUT
from imsl.data.memory import gc_paused
from imsl.data.tokens import TokenTable
from imsl.errors import InputError
from imsl.inputs.job_data import JobData
from imsl.models.batch import TEXT, Batch, Item, Origin, collate
from imsl.training.plan import Size, Step, fill_packs, plan_epochs, size_in
from imsl.training.repairs import TrainingExample
from imsl.training.restorable import system_from_checkpoint
from imsl.training.training_set import repair_of, repaired

__all__ = ["DataModule"]

Rows = tuple[int, ...]  # of the token tables, which are an item's input


@dataclass(frozen=True)
class EncodedData:
    """A job's examples as token tables, and items that point into them.

    Args:
        tables: By name. The backbone reads `TEXT`.
        train: An item for each training example.
        evaluation: By the name of a predictions file, an item for each of its examples.
    """

    tables: Mapping[str, TokenTable]
    train: Sequence[Item]
    evaluation: Mapping[str, Sequence[Item]] = field(default_factory=dict)


@dataclass(frozen=True)
class Batches:
    """A stream of batches that knows its length, and is started afresh for each pass."""

    count: int
    start: Callable[[], Iterator[Batch]]

    def __len__(self) -> int:
        return self.count

    def __iter__(self) -> Iterator[Batch]:
        return self.start()


class DataModule(L.LightningDataModule):
    """Batches for any Trainer, on any number of ranks, in an order that follows from the seed.

    `validate` scores the validation split, `test` scores the other splits, and `predict` scores all.

    Args:
        config: Gives the seed, the repair and the size of a batch.
        data: The examples.
        encode: The system's way to tokenise them, given the training examples. It is called for the first batch.
        draw: The system's way to vary a training item from epoch to epoch.
    """

    def __init__(
        self,
        config: JobConfig,
        data: JobData,
        encode: Callable[[Sequence[TrainingExample]], EncodedData],
        draw: Callable[[Item, random.Random], Item],
    ) -> None:
        super().__init__()
        self.allow_zero_length_dataloader_with_multiple_devices = True
        self.save_hyperparameters(config.to_dict(), logger=False)
        self.config = config
        self.data = data
        self.repair = repair_of(config, data)
        self._encode = encode
        self._draw = draw
        self._plans: dict[int, list[list[Step]]] = {}

    @classmethod
    def load_from_checkpoint(cls, checkpoint_path: Any, *, trust_code: bool = False, **changes: Any) -> Any:  # type: ignore[override]
        """The data module that a checkpoint was trained with. The arguments are those of the module's method."""
        system, _ = system_from_checkpoint(checkpoint_path, cls.CHECKPOINT_HYPER_PARAMS_KEY, trust_code, changes)
        return system.datamodule

    @cached_property
    def training_examples(self) -> Sequence[TrainingExample]:
        return repaired(self.repair, self.config, self.data)

    @cached_property
    def encoded(self) -> EncodedData:
        with gc_paused():
            return self._encode(self.training_examples)

    def plan(self, micro_batches: int = 1) -> list[list[Step]]:
        """The steps of each epoch that the config asks for. `micro_batches` is ranks times accumulated batches."""
        if micro_batches not in self._plans:
            epochs = self.config.trainer.max_epochs
            if epochs is None or epochs < 0:
                (first_epoch,) = self._plan([0], micro_batches)
                epochs = math.ceil(self.config.trainer.max_steps / len(first_epoch))
            self._plans[micro_batches] = self._plan(range(max(1, epochs)), micro_batches)
        return self._plans[micro_batches]

    def epoch_items(self, generator: random.Random) -> list[Item]:
        """The training items of one epoch, in their order."""
        items = self.encoded.train
        if self.repair is None:
            return generator.sample(items, len(items))
        return [items[index] for index in self.repair.epoch(self.training_examples, generator)]

    def train_dataloader(self) -> Batches:
        trainer = self.trainer
        rank, ranks = self._rank_and_count
        accumulated = trainer.accumulate_grad_batches if trainer else 1
        plan = self.plan(ranks * accumulated)
        passes = itertools.count()

        def batches() -> Iterator[Batch]:
            epoch = trainer.current_epoch if trainer else next(passes)
            # A user's own Trainer may go on past the plan. New steps of a token budget could be more in number than
            # the length that it was told, so those repeat the plan's epochs.
            if epoch >= len(plan) and self.config.batch.size:
                (steps,) = self._plan([epoch], ranks * accumulated)
            else:
                steps = plan[epoch % len(plan)]
            for step in steps[self._steps_done() :]:
                for items in step[rank::ranks]:
                    yield collate(self.encoded.tables, items, step=step)

        return Batches(len(plan[0]) * accumulated, batches)

    def val_dataloader(self) -> Batches:
        return self.loader([name for name in self.data.evaluation if name == self.data.validation_split])

    def test_dataloader(self) -> Batches:
        others = [name for name in self.data.evaluation if name != self.data.validation_split]
        return self.loader(others or list(self.data.evaluation))

    def predict_dataloader(self) -> Batches:
        return self.loader(list(self.data.evaluation))

    def loader(self, names: Sequence[str]) -> Batches:
        """This rank's share of the distinct inputs of those predictions files.

        The packs are the same for any number of ranks and any order of the rows, and so are the scores.
        """
        validation = [name for name in names if name == self.data.validation_split]
        others = [name for name in names if name != self.data.validation_split]
        # The validation split is always packed by itself, so that its scores are the same to the bit.
        packs = self._packs(validation) + self._packs(others)

        # Every rank must take equally many steps, so empty packs fill the last round.
        rank, ranks = self._rank_and_count
        packs += [{}] * (-len(packs) % ranks)
        own_packs = packs[rank::ranks]

        def batches() -> Iterator[Batch]:
            for pack in own_packs:
                yield collate(self.encoded.tables, list(pack), origins=list(pack.values()))

        return Batches(len(own_packs), batches)

    def _packs(self, names: Sequence[str]) -> list[dict[Item, list[Origin]]]:
        """Packs of distinct inputs. Each input comes with all the examples that it stands for."""
        table = self.encoded.tables[TEXT]
        items: dict[Rows, Item] = {}
        origins: dict[Rows, list[Origin]] = {}
        for name in names:
            examples = self.data.evaluation[name]
            for line, (example, item) in enumerate(zip(examples, self.encoded.evaluation[name], strict=True)):
                details = self.data.details(name, example)
                if any(table.truncated[row] for row in item.rows):
                    details[CUT] = True
                items.setdefault(item.rows, item)
                origins.setdefault(item.rows, []).append(Origin(name, line, example, details))

        in_order = sorted(items.values(), key=lambda item: table.packing_key(item.rows))
        packs = []
        for pack in fill_packs(in_order, self._size, int(self.config.batch.evaluation_tokens)):
            packs.append({item: origins[item.rows] for item in pack})
        return packs

    def _plan(self, epochs: Iterable[int], micro_batches: int) -> list[list[Step]]:
        orders = []
        for epoch in epochs:
            generator = random.Random(f"{self.config.seed}/epoch/{epoch}")
            orders.append([self._draw(item, generator) for item in self.epoch_items(generator)])
        if len(set(map(len, orders))) > 1:
            raise InputError("Every epoch must have equally many examples, and the repair's epochs do not.")
        return plan_epochs(orders, self._size, self.config.batch, micro_batches)

    def _steps_done(self) -> int:
        """How many steps of the present epoch a resumed run had taken before it stopped."""
        if self.trainer is None or not self.trainer.training:
            return 0
        steps_per_epoch = math.ceil(self.trainer.num_training_batches / self.trainer.accumulate_grad_batches)
        return max(0, self.trainer.global_step - self.trainer.current_epoch * steps_per_epoch)

    @cached_property
    def _size(self) -> Size:
        return size_in(self.encoded.tables[TEXT])

    @property
    def _rank_and_count(self) -> tuple[int, int]:
        return (self.trainer.global_rank, self.trainer.world_size) if self.trainer else (0, 1)
