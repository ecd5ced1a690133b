"""The LightningDataModule that studies build on. It shards its own batches, so nothing is padded or scored twice."""

import itertools
import math
import random
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import lightning as L

from imsl.config.schema import JobConfig
from imsl.data.doubts import CUT, LEAKED, TRAINED_ON
from imsl.data.files import fingerprint
from imsl.data.memory import gc_paused
from imsl.data.protocols import Example
from imsl.data.tokens import TokenTable
from imsl.errors import InputError
from imsl.models.batch import TEXT, Batch, Item, Origin, collate
from imsl.training.plan import Items, Size, Step, fill_packs, plan_epochs, size_in
from imsl.training.restorable import task_from_checkpoint

Tokenize = Callable[[Sequence[Any]], Mapping[str, TokenTable]]  # from inputs to tables with a row for each


@dataclass(frozen=True)
class DataSummary:
    """What `run.json` says about the data.

    Args:
        label: Its name in reports.
        source: `real`, or `demo` for a sample that stands in for a corpus.
        fingerprint: A digest of the whole source, before a fraction is drawn. It counts in the job's id.
        counts: Of the examples, by split.
        notes: What a user should know about it.
        fields: What the texts of an example are called.
        classes: The names of the classes, in the order of the scores. A choice has none.
        condition: That of the training data, unless it is intact.
        partial_input: What is left of an example without its context, in words, if anything is.
        default_class: The index of the label that an example has when its context has nothing to do with it.

    >>> imsl.build(*quick)[1].summary.counts["dev"]
    60
    """

    label: str
    source: str
    fingerprint: str
    counts: Mapping[str, int]
    notes: Sequence[str] = ()
    fields: Sequence[str] = ()
    classes: Sequence[str] = ()
    condition: str | None = None
    partial_input: str | None = None
    default_class: int | None = None


@dataclass(frozen=True)
class EncodedData:
    """A corpus as token tables, and items that point into them.

    Args:
        tables: By name. The backbone reads `TEXT`.
        train: An item for each training example.
        evaluation: By split, an item for each of its examples.

    >>> encoded = imsl.build(*quick)[1].encoded
    >>> list(encoded.tables), len(encoded.train)
    (['text'], 100)
    """

    tables: Mapping[str, TokenTable]
    train: Sequence[Item]
    evaluation: Mapping[str, Sequence[Item]] = field(default_factory=dict)


@dataclass(frozen=True)
class Batches:
    """A sized stream of batches, started afresh for each pass."""

    count: int
    start: Callable[[], Iterator[Batch]]

    def __len__(self) -> int:
        return self.count

    def __iter__(self) -> Iterator[Batch]:
        return self.start()


class TaskDataModule(L.LightningDataModule):
    """Batches for any Trainer, on any number of ranks, in an order that follows from the seed.

    Args:
        config: Gives the seed and the size of a batch.
        summary: What `run.json` says about the data.
        encode: Tokenises the examples. It is called when the first batch is needed.
        evaluation: The examples to score, by the name of their predictions file. The split `validation`, or else
            `dev`, is what `validate` scores. `test` scores the others, and `predict` all.

    >>> _, data = imsl.build(*quick)
    >>> list(data.evaluation), len(data.train_dataloader()), len(next(iter(data.train_dataloader())).items)
    (['dev', 'test'], 25, 4)
    """

    def __init__(
        self,
        config: JobConfig,
        summary: DataSummary,
        encode: Callable[[], EncodedData],
        evaluation: Mapping[str, Sequence[Example]] | None = None,
    ) -> None:
        super().__init__()
        self.allow_zero_length_dataloader_with_multiple_devices = True
        self.save_hyperparameters(config.to_dict(), logger=False)
        if config.limit:  # such runs must not meet those on all examples in one table
            summary = replace(summary, fingerprint=fingerprint([summary.fingerprint, config.limit]))
        self.config, self.summary, self._encode, self.evaluation = config, summary, encode, evaluation or {}
        self._in_training: dict[str, set[str]] = {}  # by split, the ids of the examples that were trained on
        self._plans: dict[int, list[list[Step]]] = {}

    @classmethod
    def load_from_checkpoint(cls, checkpoint_path: Any, *, trust_code: bool = False, **changes: Any) -> Any:  # type: ignore[override]
        """The data module that a checkpoint was trained with. The arguments are those of the module's method."""
        return task_from_checkpoint(checkpoint_path, cls.CHECKPOINT_HYPER_PARAMS_KEY, trust_code, changes)[0].data

    @property
    def validation_split(self) -> str:
        return "validation" if "validation" in self.evaluation else "dev"

    @cached_property
    def encoded(self) -> EncodedData:
        with gc_paused():
            return self._encode()

    def encode_with(self, encode: Callable[[], EncodedData]) -> None:
        """Gives the same examples to a model that reads them in another way, such as through a prompt."""
        self._encode = encode

    def epoch_items(self, generator: random.Random) -> list[Item]:
        """The training examples of one epoch, in their order."""
        return generator.sample(self.encoded.train, len(self.encoded.train))

    def draw(self, item: Item, generator: random.Random) -> Item:
        """The form that a training example takes in one epoch."""
        return item

    def details(self, split: str, example: Any) -> Mapping[str, Any]:
        """Further fields for the example's prediction."""
        return {}

    def trained_digests(self) -> frozenset[str]:
        """The `row_digest` of each row that the job trains on. A data module that does not know them has none."""
        return frozenset()

    def digests_in_training_split(self) -> frozenset[str]:
        """Likewise of the rows that it could train on, so that every seed and fraction scores the same examples."""
        return self.trained_digests()

    def scored_digests(self) -> Mapping[str, Mapping[str, str]]:
        """By split and id, the `row_digest` of each labelled example to score, as it was before any condition."""
        return {}

    @property
    def keeps_leaks(self) -> bool:
        """Whether the data follows a paper whose figures count the rows that were trained on."""
        return False

    def leave_out(self, trained: Collection[str]) -> None:
        """Marks the examples whose digests are among `trained`, so that no figure counts them."""
        for split, digests in self.scored_digests().items():
            self._in_training[split] = {id for id, digest in digests.items() if digest in trained}

    @property
    def left_out(self) -> dict[str, list[str]]:
        """By split, the ids of the examples that no figure counts."""
        if self.keeps_leaks:
            return {}
        return {split: sorted(ids) for split, ids in self._in_training.items() if ids}

    def training_mark(self, name: str, id: str) -> dict[str, bool]:
        """The field that a prediction in the file `name` gets if its example is in the training data."""
        split = name.partition(".")[0]
        if id not in self._in_training.get(split, ()):
            return {}
        return {LEAKED if self.keeps_leaks else TRAINED_ON: True}

    def plan(self, micro_batches: int = 1) -> list[list[Step]]:
        """The steps of the epochs that the config asks for. `micro_batches` is ranks times accumulated batches."""
        if micro_batches not in self._plans:
            epochs = self.config.trainer.max_epochs
            if epochs is None or epochs < 0:
                epochs = math.ceil(self.config.trainer.max_steps / len(self._plan([0], micro_batches)[0]))
            self._plans[micro_batches] = self._plan(range(max(1, epochs)), micro_batches)
        return self._plans[micro_batches]

    def train_dataloader(self) -> Batches:
        trainer, (rank, ranks) = self.trainer, self._rank_and_count
        accumulated = trainer.accumulate_grad_batches if trainer else 1
        plan, passes = self.plan(ranks * accumulated), itertools.count()

        def batches() -> Iterator[Batch]:
            epoch = trainer.current_epoch if trainer else next(passes)
            # Past the plan, steps of a token budget could be more in number, so they repeat its epochs.
            is_new = epoch >= len(plan) and self.config.batch.size
            steps = self._plan([epoch], ranks * accumulated)[0] if is_new else plan[epoch % len(plan)]
            for step in steps[self._steps_done() :]:
                for items in step[rank::ranks]:
                    yield collate(self.encoded.tables, items, step=step)

        return Batches(len(plan[0]) * accumulated, batches)

    def val_dataloader(self) -> Batches:
        return self.loader([name for name in self.evaluation if name == self.validation_split])

    def test_dataloader(self) -> Batches:
        return self.loader([name for name in self.evaluation if name != self.validation_split] or list(self.evaluation))

    def predict_dataloader(self) -> Batches:
        return self.loader(list(self.evaluation))

    def loader(self, splits: Sequence[str]) -> Batches:
        """This rank's share of the splits' distinct inputs, in the same packs for any number of ranks or row order."""
        packs: list[tuple[Items, list[list[Origin]]]] = []
        # The validation split is always packed by itself, so that its scores are the same to the bit.
        for is_validation in (True, False):
            origins = self._origins([name for name in splits if (name == self.validation_split) == is_validation])
            items = sorted((item for item, _ in origins.values()), key=lambda item: (self._size(item), item.rows))
            for pack in fill_packs(items, self._size, int(self.config.batch.evaluation_tokens)):
                packs.append((pack, [origins[item.rows][1] for item in pack]))
        rank, ranks = self._rank_and_count
        mine = (packs + [([], [])] * (-len(packs) % ranks))[rank::ranks]
        return Batches(len(mine), lambda: (collate(self.encoded.tables, items, origins=at) for items, at in mine))

    def _origins(self, splits: Sequence[str]) -> dict[tuple[int, ...], tuple[Item, list[Origin]]]:
        found: dict[tuple[int, ...], tuple[Item, list[Origin]]] = {}
        is_cut = self.encoded.tables[TEXT].truncated
        for split in splits:
            encoded = zip(self.evaluation[split], self.encoded.evaluation[split], strict=True)
            for line, (example, item) in enumerate(encoded):
                details = {**self.details(split, example), **self.training_mark(split, getattr(example, "id", ""))}
                if any(is_cut[row] for row in item.rows):
                    details[CUT] = True
                origin = Origin(split, line, example, details)
                found.setdefault(item.rows, (item, []))[1].append(origin)
        return found

    def _plan(self, epochs: Iterable[int], micro_batches: int) -> list[list[Step]]:
        orders = []
        for epoch in epochs:
            generator = random.Random(f"{self.config.seed}/epoch/{epoch}")
            orders.append([self.draw(item, generator) for item in self.epoch_items(generator)])
        if len(set(map(len, orders))) > 1:
            raise InputError("Every epoch must have equally many examples, and the repair's epochs do not.")
        return plan_epochs(orders, self._size, self.config.batch, micro_batches)

    def _steps_done(self) -> int:
        """Of the present epoch, which a resumed run has begun."""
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
