"""The LightningDataModule for IMPLI, FNB, FLUTE and users' files, under every condition."""

from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from functools import cached_property

from context_probe.conditions import Condition
from context_probe.corpus import Corpus
from context_probe.records import IdiomPair
from imsl.core.batch import Item
from imsl.core.datamodule import DataSummary, EncodedData, TaskDataModule, choose_splits, nested_share
from imsl.core.errors import InputError
from imsl.core.plan import Batching
from imsl.core.tokens import TokenTable


class IdiomDataModule(TaskDataModule):
    validation_split = "validation"

    def __init__(
        self,
        corpus: Corpus,
        tokenize: Callable[[Sequence[IdiomPair]], Mapping[str, TokenTable]],
        batching: Batching,
        conditions: Sequence[Condition],
        training_condition: Condition | None,
        *,
        label: str,
        fraction: float = 1.0,
        seed: int = 0,
        splits: Sequence[str] | None = None,
    ) -> None:
        """Without a `training_condition` nothing is trained, and only the evaluation splits are used."""
        super().__init__(batching, seed)
        self.corpus, self.tokenize, self.label = corpus, tokenize, label
        self.notes = list(corpus.notes)
        self.splits = choose_splits({name: corpus.splits[name] for name in corpus.evaluation_splits}, splits)
        self.drawn: list[IdiomPair] = []
        self.training: list[IdiomPair] = []
        self.evaluation: dict[str, list[IdiomPair]] = {}
        if training_condition:
            self.drawn = _draw(corpus.splits.get("train", ()), fraction, seed)
            self.training = self._perturb("train", self.drawn, training_condition)
            if not self.training:
                raise InputError(f"{label} has no training example under the condition {training_condition.name}.")
            if validation := self._perturb("validation", corpus.splits.get("validation", ()), training_condition):
                self.evaluation["validation"] = validation
        for split, examples in self.splits.items():
            # A split whose labels are withheld gets predictions to submit, but no conditions to compare.
            withheld = split != corpus.headline and all(example.label is None for example in examples)
            for condition in conditions[:1] if withheld else conditions:
                name = split if condition.name == "none" else f"{split}.{condition.name}"
                self.evaluation[name] = self._perturb(split, examples, condition)

    def _perturb(self, split: str, examples: Sequence[IdiomPair], condition: Condition) -> list[IdiomPair]:
        results = [condition.apply(example, self.seed) for example in examples]
        if lost := [example for example, result in zip(examples, results, strict=True) if result is None]:
            self.notes.append(
                f"{len(lost):,} of {len(examples):,} {split} examples have no span and are left out under "
                f"{condition.name}, such as {lost[0].origin or lost[0].id}. `imsl preview` shows them."
            )
        return [result for result in results if result is not None]

    @cached_property
    def summary(self) -> DataSummary:
        counts = {
            "train": len(self.training),
            "available_train": len(self.corpus.splits.get("train", ())),
            "validation": len(self.evaluation.get("validation", ())),
            **{split: len(examples) for split, examples in self.splits.items()},
        }
        return DataSummary(self.label, self.corpus.source, self.corpus.fingerprint, counts, self.notes)

    def encode(self) -> EncodedData:
        # Two parts, cached apart: each seed shuffles the evaluation examples anew, but trains on the same ones.
        learning = _distinct([*self.training, *self.evaluation.get("validation", ())])
        scored = _distinct(example for split in self.evaluation.values() for example in split)
        parts = [learning, {key: example for key, example in scored.items() if key not in learning}]
        row_of = {key: row for row, key in enumerate(key for part in parts for key in part)}
        encoded = [self.tokenize(list(part.values())) for part in parts if part]
        tables = {name: TokenTable.joined([part[name] for part in encoded]) for name in encoded[0]}

        def items(split: Sequence[IdiomPair]) -> list[Item]:
            return [Item((row_of[example.texts, example.spans],), (float(example.label or 0),)) for example in split]

        evaluation = {name: items(split) for name, split in self.evaluation.items()}
        return EncodedData(tables, sorted(items(self.training)), evaluation)


def _distinct(examples: Iterable[IdiomPair]) -> dict[Hashable, IdiomPair]:
    return dict(sorted({(example.texts, example.spans): example for example in examples}.items()))


def _draw(examples: Sequence[IdiomPair], fraction: float, seed: int) -> list[IdiomPair]:
    """Whole clusters, so that a sentence's two labels stay together."""
    clusters = set(nested_share({example.cluster for example in examples}, str, fraction, seed))
    return [example for example in examples if example.cluster in clusters]
