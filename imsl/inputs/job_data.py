"""A job's examples, ready for any system: those that it trains on, and those that it scores."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

from imsl.conditions.condition import Condition
from imsl.conditions.context import ContextChange
from imsl.data.contrast import is_contrast
from imsl.data.doubts import LEAKED, TRAINED_ON
from imsl.data.examples import Example
from imsl.data.tables.labels import UNLABELLED
from imsl.data.text_keys import TextKey, text_key
from imsl.data.trained_rows import row_digest
from imsl.inputs.context import Context


@dataclass(frozen=True)
class DataSummary:
    """What `run.json` says about the data.

    Args:
        label: Its name in reports.
        source: `real`, or `demo` for a sample that stands in for a corpus.
        fingerprint: A digest of the whole source, before a fraction is drawn. It counts in the job's id.
        counts: Of the training rows, and of the examples in each predictions file.
        notes: What a user should know about it.
        fields: What the texts of an example are called.
        classes: The names of the classes, in the order of the scores. A choice has none.
        condition: That of the training data, unless it is intact.
        partial_input: What is left of an example without its context, in words, if anything is.
        default_class: The index of the label that an example has when its context has nothing to do with it.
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
class JobData:
    """What `imsl.inputs.preparing.prepare` makes of a corpus for one job.

    Args:
        summary: For run.json.
        training: The examples to train on, under the job's own condition and before any repair.
        training_rows: The corpus's rows that those come from, intact.
        evaluation: The examples to score, by the name of their predictions file, such as `test.remove`.
        intact: By split and id, the examples to score as they were before any condition.
        validation_split: The name in `evaluation` that chooses checkpoints, if the job has it.
        context: What the conditions `partial` and `swap_N` take away.
        seed: Of the conditions.
        text_key: Says when two texts are the same, for the groups of a contrast set.
        stand_ins: How the data falls short of a paper's, a sentence each.
        other_inputs: Digests of what decides the result and is not in the summary's fingerprint.
        keeps_leaks: Whether the data follows a paper whose figures count the rows that were trained on.
        trained_on: By split, the ids of the examples whose labels the system has seen.
        own_details: By id, further fields for the predictions of some examples.
    """

    summary: DataSummary
    training: Sequence[Example] = ()
    training_rows: Sequence[Example] = ()
    evaluation: Mapping[str, Sequence[Example]] = field(default_factory=dict)
    intact: Mapping[str, Mapping[str, Example]] = field(default_factory=dict)
    validation_split: str = "validation"
    context: Context = field(default_factory=Context)
    seed: int = 0
    text_key: TextKey = text_key
    stand_ins: Sequence[str] = ()
    other_inputs: Mapping[str, Any] = field(default_factory=dict)
    keeps_leaks: bool = False
    trained_on: Mapping[str, Collection[str]] = field(default_factory=dict)
    own_details: Mapping[str, Mapping[str, Any]] = field(default_factory=dict)

    def changed(self, change: ContextChange, examples: Sequence[Example]) -> list[Example | None]:
        """Each example without its context or with another, or None where it has none."""
        return self.context.apply(Condition(change), examples, self.seed)

    def digests_among(self, rows: Sequence[Example]) -> frozenset[str]:
        """The digests of those `rows` that may also be among the examples to score."""
        # A corpus may have 170,000 rows. Only one that starts like a scored example can be one, and that is quicker.
        starts = set()
        for examples in self.intact.values():
            starts |= {text_key(_start_of(example)) for example in examples.values()}
        return frozenset(digest_of(row) for row in rows if text_key(_start_of(row)) in starts)

    def leaving_out(self, digests: Collection[str]) -> "JobData":
        """A copy in which no figure counts the examples that have one of these digests."""
        if not digests:
            return self
        trained_on = {}
        for split, examples in self.intact.items():
            labelled = [example for example in examples.values() if example.answers]
            trained_on[split] = {example.id for example in labelled if digest_of(example) in digests}
        return replace(self, trained_on=trained_on)

    @property
    def left_out(self) -> dict[str, list[str]]:
        """By split, the ids of the examples that no figure counts."""
        if self.keeps_leaks:
            return {}
        return {split: sorted(ids) for split, ids in self.trained_on.items() if ids}

    def details(self, name: str, example: Example) -> dict[str, Any]:
        """What the job knows about an example of the predictions file `name`, as further fields of its prediction."""
        split = name.partition(".")[0]
        # A condition may have changed the texts that say which cluster an example is in.
        intact = self.intact.get(split, {}).get(example.id, example)
        details: dict[str, Any] = {"cluster": intact.cluster_key, **self.own_details.get(example.id, {})}

        if example.id in self.trained_on.get(split, ()):
            details[LEAKED if self.keeps_leaks else TRAINED_ON] = True
        if example.candidates and is_contrast(split):
            details["candidates"] = tuple(map(self.text_key, intact.candidates))
        if self.summary.classes:
            own_class = UNLABELLED if example.label is None else self.summary.classes[example.label]
            details["subset"] = example.subset or own_class
            details |= self._seen_in_training(intact)
        return details

    def _seen_in_training(self, example: Example) -> dict[str, bool | None]:
        """Whether the example's sentence, and its idiom, occur in the training rows. None where that is not known."""
        if not self.training_rows:
            return {"seen_sentence": None, "seen_idiom": None}
        idiom = example.idiom_key
        return {
            "seen_sentence": text_key(example.idiom_text) in self._trained_sentences,
            "seen_idiom": idiom in self._trained_idioms if idiom else None,
        }

    @cached_property
    def _trained_sentences(self) -> set[str]:
        return {text_key(row.idiom_text) for row in self.training_rows}

    @cached_property
    def _trained_idioms(self) -> set[str | None]:
        return {row.idiom_key for row in self.training_rows}


def digest_of(example: Example) -> str:
    """Equal for two examples with the same texts, whatever their labels and the order of their candidates."""
    return row_digest(example.texts, example.candidates)


def _start_of(example: Example) -> str:
    return next(iter(example.fields.values()), "")
