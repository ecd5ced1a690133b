"""Stories: two observations and the hypotheses that might explain them."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from imsl.data.cases import Case, Cases
from imsl.data.files import fingerprint
from imsl.data.rows import column_key
from imsl.data.runs import Prediction, winner
from imsl.data.text_keys import TextKey, text_key

CORRECT_ABOVE = 0.5  # a hypothesis that wins more than half of its rows counts as correct
PARTS = ("observations", "hypothesis")
OBSERVATIONS = ("obs1", "obs2")


@dataclass(frozen=True)
class Story:
    """One row of a file, or all the rows about one pair of observations.

    Args:
        id: Names it in the predictions.
        obs1: The first observation.
        obs2: The second.
        hypotheses: What may have happened between them.
        grades: From 0 to 1 for each hypothesis, or None without labels.

    >>> story = Story("1", "It grew dark.", "Tom got wet.", ("He slept.", "It rained."), (0.0, 1.0))
    >>> story.label, story.prediction((0.2, 0.9)).correct
    (1, True)
    """

    id: str
    obs1: str
    obs2: str
    hypotheses: tuple[str, ...]
    grades: tuple[float, ...] | None = None

    @property
    def label(self) -> int | None:
        """The index of the best hypothesis."""
        return None if self.grades is None else self.grades.index(max(self.grades))

    @property
    def answers(self) -> tuple[int, ...]:
        """The indices of the correct hypotheses. Empty if all are correct, as such a story cannot be got wrong."""
        indices = tuple(index for index, grade in enumerate(self.grades or ()) if grade > CORRECT_ABOVE)
        return indices if len(indices) < len(self.hypotheses) else ()

    @property
    def cluster(self) -> str:
        """Shared by rows that are not independent."""
        return fingerprint(observations_key(self, column_key))

    def prediction(self, scores: tuple[float, ...], **details: Any) -> Prediction:
        """With several correct hypotheses, the label is the one that scored best, and `answers` lists them all."""
        label = max(self.answers, key=scores.__getitem__, default=None)
        several = {"answers": self.answers} if len(self.answers) > 1 else {}
        return Prediction(self.id, scores, winner(scores), label, details | several)

    def case(self, where: str) -> Case:
        correct = None if self.grades is None else tuple(grade > CORRECT_ABOVE for grade in self.grades)
        return Case(where, (self.obs1, self.obs2), self.hypotheses, correct)


@dataclass(frozen=True)
class StoryCorpus:
    """Rows as the files give them. Training rows with the same `id` and observations are one story.

    Args:
        label: Its name in reports.
        source: `real`, or `demo` for a sample that stands in for a corpus.
        train: The rows to train on.
        evaluation: The rows to score, by split. Exhibits show `dev` and `test`, and `validation` chooses checkpoints.
        notes: How the files were read, for the user.
        fields: What `obs1` and `obs2` are called in conditions, as far as the rows have them.
        digest: The fingerprint, if it is not that of these very splits.
        has_merged_copies: Whether a row listed a candidate twice, and now has it once.

    >>> story = Story("1", "It grew dark.", "Tom got wet.", ("He slept.", "It rained."), (0.0, 1.0))
    >>> list(StoryCorpus("mine", "real", (story,), {"dev": (story,)}).cases().splits)
    ['train', 'dev']
    """

    label: str
    source: str
    train: tuple[Story, ...]
    evaluation: Mapping[str, tuple[Story, ...]]
    notes: tuple[str, ...] = ()
    fields: tuple[str, ...] = OBSERVATIONS
    digest: str = ""
    has_merged_copies: bool = False

    def texts_of(self, story: Story) -> tuple[str, ...]:
        """Its fields, and then its hypotheses."""
        return (*(story.obs1, story.obs2)[: len(self.fields)], *story.hypotheses)

    @cached_property
    def fingerprint(self) -> str:
        splits = {} if self.digest else {"train": self.train, **self.evaluation}
        return self.digest or fingerprint({name: [[*vars(r).values()] for r in rows] for name, rows in splits.items()})

    def cases(self) -> Cases:
        splits = {
            name: [story.case(f"{name}, row {number}") for number, story in enumerate(stories, 1)]
            for name, stories in {"train": self.train, **self.evaluation}.items()
            if stories
        }
        return Cases(self.label, self.source, PARTS, splits, self.notes)


def one_hot(index: int, size: int) -> tuple[float, ...]:
    return tuple(float(other == index) for other in range(size))


def group_rows(rows: Iterable[Story]) -> list[list[Story]]:
    groups: dict[tuple[str, str, str], list[Story]] = defaultdict(list)
    for row in rows:
        groups[row.id, row.obs1, row.obs2].append(row)
    return list(groups.values())


def merge(rows: Sequence[Story]) -> Story:
    """One story from its rows. A hypothesis's grade is its wins divided by its appearances."""
    results: dict[str, list[float]] = defaultdict(list)
    for row in rows:
        assert row.grades is not None, "training rows have labels"
        for hypothesis, grade in zip(row.hypotheses, row.grades, strict=True):
            results[hypothesis].append(grade)
    grades = tuple(sum(wins) / len(wins) for wins in results.values())
    return Story(rows[0].id, rows[0].obs1, rows[0].obs2, tuple(results), grades)


def observations_key(story: Story, key: TextKey = text_key) -> str:
    """Equal for rows about the same observations, whatever their case and punctuation."""
    return f"{key(story.obs1)} {key(story.obs2)}"
