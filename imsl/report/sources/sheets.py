"""One system's answers, in the form that a comparison takes from every source.

A field that a source does not give stays empty. Nothing is filled in for it.
"""

import sys
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cache
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from imsl.data.metrics import Floats
from imsl.errors import InputError

Objects = NDArray[np.object_]
Positions = Sequence[int] | NDArray[np.intp]
MOST_NAMED = 5  # of the ids that a message lists


class SeenExample(NamedTuple):
    """What a source says about one example."""

    id: str
    where: str  # such as "log.jsonl, line 7"
    task: str = ""
    right: tuple[str, ...] = ()  # the names of its right answers
    options: tuple[str, ...] = ()  # the names of all the answers that it allows: classes, or numbered candidates
    has_classes: bool = False
    is_open: bool = False  # whether it is known to be answered in free words
    texts: Mapping[str, str] = {}  # its input, by the names of the fields
    candidates: tuple[str, ...] = ()
    are_candidates_prompted: bool = False  # whether a prompt has worded them, perhaps as mere letters
    columns: Mapping[str, str] = {}  # anything else by which the examples could be sliced
    cluster: str = ""


@dataclass(frozen=True, eq=False)
class Scoring:
    """How a system did under one metric. Each array is `[seeds, examples]`.

    Args:
        values: From 0 to 1. Their mean is the metric.
        answers: The names of the answers behind the values. None stands for a tie or an unreadable reply.
        predictions: Those of one of our runs, for a metric that needs the candidates' scores.
        higher_is_better: False for a metric such as a rate of errors.
    """

    values: Floats
    answers: Objects | None = None
    predictions: Objects | None = None
    higher_is_better: bool = True

    def select(self, positions: Positions) -> Self:
        """The same for the examples at those positions."""
        return replace(
            self,
            values=self.values[:, positions],
            answers=None if self.answers is None else self.answers[:, positions],
            predictions=None if self.predictions is None else self.predictions[:, positions],
        )


@dataclass(frozen=True, eq=False)
class AnswerSheet:
    """A row of a comparison: one system's answers to its labelled examples.

    Args:
        name: What the tables call it.
        source: The file or folder that it was read from.
        examples: In the order of the arrays in `scorings`.
        scorings: By the name of the metric. The source's main one comes first.
        seeds: One for each row of those arrays. A source without seeds has one row.
        seeds_text: For the column Seeds. It is empty if the source names none.
        usual_name: Its name before the user gave it another.
        traits: Facts that can tell it from another system of the same name, the most telling first.
        facts: For the line under a table, such as `{"Data": "PIQA"}`.
        backbone: The pretrained model that one of our runs starts from.
        doubts: Sentences that must stand wherever its figures do.
        flags: The same in a few words, for its row.
        notes: Anything else that a reader should know.
        stored_figures: Each seed's value of the other metrics that its source reports.
        unusable: Why each of the source's other metrics cannot be compared.
        condition_file: The predictions of one of our runs, if they are under a condition, such as `test.remove`.
        is_ensemble: Whether it averages the seeds of the row above it.
    """

    name: str
    source: str
    examples: Sequence[SeenExample]
    scorings: Mapping[str, Scoring]
    seeds: tuple[int, ...] = (0,)
    seeds_text: str = ""
    usual_name: str = ""
    traits: Mapping[str, str] = field(default_factory=dict)
    facts: Mapping[str, str] = field(default_factory=dict)
    backbone: str = ""
    doubts: Sequence[str] = ()
    flags: Sequence[str] = ()
    notes: Sequence[str] = ()
    stored_figures: Mapping[str, Sequence[float]] = field(default_factory=dict)
    unusable: Mapping[str, str] = field(default_factory=dict)
    condition_file: str = ""
    is_ensemble: bool = False

    @property
    def tasks(self) -> list[str]:
        return list(dict.fromkeys(example.task for example in self.examples if example.task))

    def select(self, positions: Positions) -> Self:
        """The same for the examples at those positions."""
        examples = [self.examples[position] for position in positions]
        scorings = {name: scoring.select(positions) for name, scoring in self.scorings.items()}
        return replace(self, examples=examples, scorings=scorings)


def object_rows(rows: Sequence[Sequence[Any]]) -> Objects:
    """An array of `[seeds, examples]` that holds the objects as they are."""
    array = np.empty((len(rows), len(rows[0])), dtype=object)
    for number, row in enumerate(rows):
        array[number] = row
    return array


@cache
def numbered_options(count: int) -> tuple[str, ...]:
    """The names of the answers to an example with that many candidates."""
    return tuple(f"candidate {number}" for number in range(1, count + 1))


def flat_texts(values: Mapping[str, Any], prefix: str = "") -> dict[str, str]:
    """A document or its metadata as texts, with a dotted name for what is nested."""
    texts: dict[str, str] = {}
    for name, value in values.items():
        if isinstance(value, dict):
            texts |= flat_texts(value, f"{prefix}{name}.")
        elif value is not None:
            # Every system repeats the same texts, and interning keeps one copy of each.
            texts[sys.intern(f"{prefix}{name}")] = sys.intern(str(value))
    return texts


def means_of(scorings: Mapping[str, Scoring]) -> dict[str, list[float]]:
    """Each seed's figure under each metric."""
    return {name: scoring.values.mean(axis=1).tolist() for name, scoring in scorings.items()}


def some_of(names: Iterable[str], separator: str = ", ") -> str:
    """The first few names, and how many more there are."""
    every = list(names)
    shown = separator.join(every[:MOST_NAMED])
    if len(every) <= MOST_NAMED:
        return shown
    return f"{shown} and {len(every) - MOST_NAMED:,} more"


def require_distinct_ids(examples: Iterable[SeenExample], remedy: str) -> None:
    """Refuses a source that has an id twice, since nothing says which of its rows to pair."""
    first_with: dict[tuple[str, str], SeenExample] = {}
    repeats = []
    for example in examples:
        if first_with.setdefault((example.task, example.id), example) is not example:
            repeats.append(example)
    if not repeats:
        return

    repeat = repeats[0]
    message = (
        f"{repeat.where}: the id {repeat.id} is repeated. It is also at {first_with[repeat.task, repeat.id].where}."
    )
    repeated_ids = dict.fromkeys(example.id for example in repeats)
    if len(repeated_ids) > 1:
        message += f" The repeated ids are {some_of(repeated_ids)}."
    raise InputError(f"{message} {remedy}")
