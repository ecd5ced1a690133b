"""A corpus, split and ready for a model, and what its evaluation examples share with its training examples."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from context_probe.records import IdiomPair, Kind, case_of
from imsl.data.cases import Cases
from imsl.data.files import fingerprint
from imsl.data.text_keys import text_key

TRAINING_SPLITS = ("train", "validation")


@dataclass(frozen=True, kw_only=True)
class Corpus:
    """Pairs or narratives, by split.

    Args:
        name: Its name in reports.
        protocol: `paper` or `corrected`, which its perturbations follow.
        source: `real`, or `demo` for a sample that stands in for a corpus.
        label_names: Of label 0, of label 1, and of any further class.
        splits: `train`, `validation` for choosing checkpoints, and those to score.
        headline: The split that tables report.
        notes: Faults of the data and rows that were dropped, for the user.
        digest: The fingerprint, if it is not that of these very splits.

    >>> splits = {"test": (IdiomPair(id="1", kind="pair", texts=("Jo hit the hay.", "Jo slept."), label=1),)}
    >>> Corpus(name="mine", protocol="corrected", source="real", label_names=("no", "yes"), splits=splits,
    ...        headline="test").kind
    'pair'
    """

    name: str
    protocol: str
    source: str
    label_names: tuple[str, ...]
    splits: Mapping[str, tuple[IdiomPair, ...]]
    headline: str
    notes: tuple[str, ...] = ()
    digest: str = ""

    @property
    def field_names(self) -> tuple[str, ...]:
        return self.splits[self.headline][0].field_names

    @property
    def kind(self) -> Kind:
        return self.splits[self.headline][0].kind

    @property
    def evaluation_splits(self) -> tuple[str, ...]:
        return tuple(name for name in self.splits if name not in TRAINING_SPLITS)

    @property
    def counts(self) -> dict[str, int]:
        return {name: len(examples) for name, examples in self.splits.items()}

    @cached_property
    def fingerprint(self) -> str:
        """A digest of every split's texts, spans and labels, whatever their order."""
        if self.digest:
            return self.digest
        rows = {name: [repr((e.texts, e.spans, e.label)) for e in examples] for name, examples in self.splits.items()}
        return fingerprint({name: sorted(texts) for name, texts in rows.items()})

    @cached_property
    def details_fingerprint(self) -> str:
        """A digest of the examples' other fields."""
        examples = (example for split in self.splits.values() for example in split)
        return fingerprint(
            sorted(repr((e.id, e.label, e.kind, e.idiom_side, e.idiom, e.subset, e.cluster)) for e in examples)
        )

    def cases(self) -> Cases:
        splits = {name: [case_of([e]) for e in examples] for name, examples in self.splits.items() if examples}
        return Cases(self.name, self.source, self.splits[self.headline][0].case_parts, splits, self.notes)


class Seen(NamedTuple):
    sentence: bool
    idiom: bool | None  # None where the example's idiom is not known


def seen_in_training(examples: Iterable[IdiomPair], training: Sequence[IdiomPair]) -> dict[str, Seen]:
    """By id, whether each example's sentence (or narrative) and its idiom occur in `training`. Pass intact examples."""
    sentences, idioms = {text_key(e.idiom_text) for e in training}, {e.idiom_key for e in training}
    return {
        e.id: Seen(text_key(e.idiom_text) in sentences, e.idiom_key in idioms if e.idiom_key else None)
        for e in examples
    }
