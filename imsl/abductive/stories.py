"""Stories: two observations and the hypotheses that might explain them."""

import hashlib
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

from imsl.core.files import fingerprint

CORRECT_ABOVE = 0.5  # a hypothesis that wins more than half of its rows counts as correct


@dataclass(frozen=True)
class Story:
    """One row of a file, or all the rows about one pair of observations."""

    id: str
    obs1: str
    obs2: str
    hypotheses: tuple[str, ...]
    grades: tuple[float, ...] | None = None  # from 0 to 1 for each hypothesis; None without labels

    @property
    def label(self) -> int | None:
        """The place of the best hypothesis."""
        return None if self.grades is None else self.grades.index(max(self.grades))


@dataclass(frozen=True)
class StoryCorpus:
    """Rows as the files give them. Training rows with the same `id` and observations are one story."""

    label: str
    source: str
    train: tuple[Story, ...]
    evaluation: Mapping[str, tuple[Story, ...]]

    @cached_property
    def fingerprint(self) -> str:
        splits = {"train": self.train, **self.evaluation}
        return fingerprint({name: [list(vars(row).values()) for row in rows] for name, rows in splits.items()})


def one_hot(index: int, size: int) -> tuple[float, ...]:
    return tuple(float(place == index) for place in range(size))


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


def draw_fraction(groups: Sequence[list[Story]], fraction: float, seed: int) -> list[list[Story]]:
    """Whole stories. For one seed, a smaller fraction lies inside a larger one, whatever the order of the file."""

    def place(group: list[Story]) -> bytes:
        return hashlib.sha256(f"{seed}\n{group[0].obs1}\n{group[0].obs2}".encode()).digest()

    return sorted(groups, key=place)[: max(1, round(fraction * len(groups)))]
