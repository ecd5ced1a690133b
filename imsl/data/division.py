"""Dividing a user's choices or texts into splits or folds. A cluster stays whole, and the rows' order has no say."""

import heapq
from collections import Counter, defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Annotated, Any

from pydantic import Field

from imsl.data.files import fingerprint
from imsl.data.lots import fold_by_lot, held_out_by_lot
from imsl.data.protocols import AnyRow
from imsl.data.splits import MOST_FOLDS, shuffled
from imsl.data.tables.labels import UNLABELLED, unlabelled_note
from imsl.data.text_keys import TextKey
from imsl.errors import InputError

Folds = Annotated[int, Field(strict=True, ge=2, le=MOST_FOLDS)]
DEFAULT_SHARE = 0.1
# A short text that so many rows share is an instruction, such as "Which is likelier?", and does not tie them together.
INSTRUCTION_SHARE, INSTRUCTION_ROWS, INSTRUCTION_LETTERS = 0.2, 10, 100
ClusterOf = Callable[[Any], str]


def clusters_of(
    given: Sequence[str], first_texts: Sequence[str], other_texts: Sequence[Sequence[str]], text_key: TextKey
) -> tuple[list[str], list[str]]:
    """What each row shares with those that depend on it (the user's cluster, or else its first text), and notes."""
    keys = list(map(text_key, first_texts))
    counts, most = Counter(keys), max(INSTRUCTION_ROWS, INSTRUCTION_SHARE * len(keys))
    loose = {key for key, count in counts.items() if count > most and len(key) <= INSTRUCTION_LETTERS} - {""}
    clusters = [
        own or fingerprint(key if key and key not in loose else [key, *sorted(map(text_key, others))])
        for own, key, others in zip(given, keys, other_texts, strict=True)
    ]
    notes = [
        f"{counts[key]:,} rows share the text {first_texts[keys.index(key)]!r}. It is taken for an instruction, so "
        "they may be in different splits. If they belong together, name their column as data.columns.cluster."
        for key in sorted(() if all(given) else loose)
    ]
    return clusters, notes


def headline_of(splits: Mapping[str, Sequence[AnyRow]]) -> str:
    """The split that tables report."""
    present = [name for name in ("test", "dev") if name in splits]
    return next((name for name in present if _labelled(splits[name])), present[0])


@dataclass(frozen=True)
class Division:
    """The keys of `data` that divide it. conf/data/texts.yaml says what each means."""

    split: bool
    validation_share: float | None
    test_share: float
    folds: int | None
    fold: int | None
    seed: int
    rule: str  # the key `division`

    def __post_init__(self) -> None:
        if self.folds is None and self.fold is not None:
            raise InputError("data.fold needs data.folds, the number of folds.")
        dividing = {"folds": self.folds, "validation_share": self.validation_share, "split_seed": self.seed}
        if not self.split and (key := next(filter(dividing.get, dividing), None)):
            raise InputError(f"data.{key} has no effect where the rows are not divided. Add data.split=true.")
        if self.folds is not None and self.fold not in range(self.folds):
            raise InputError(f"One job takes one fold. Give data.fold, from 0 to {self.folds - 1}.")

    def digest(self, tables: Mapping[str, Sequence[Any]]) -> str:
        """Of the examples and of which are scored. All the folds of a cross-validation share it."""
        rows = {name: sorted(map(repr, examples)) for name, examples in tables.items()}
        chooses_scored_rows = self.split and (len(tables) == 1 or self._holds_out(tables))
        if not chooses_scored_rows:
            return fingerprint([rows, [False]])
        choice: list[object] = [self.test_share, self.folds, self.seed]
        if self.rule == "by_lot":
            choice.append(self.rule)
        return fingerprint([rows, choice])

    def _holds_out(self, tables: Mapping[str, Sequence[Any]]) -> bool:
        """Whether `test_share` of the training rows must be set aside, for want of others with labels."""
        others = (rows for name, rows in tables.items() if name != "train" and len(tables) > 1)
        return self.split and not self.folds and not any(map(_labelled, others))

    def training_table(self, tables: Mapping[str, Any]) -> str | None:
        """The name of the one whose rows are trained on, if any are."""
        names = list(tables) if len(tables) == 1 else [name for name in tables if name == "train"]
        return names[0] if self.split and names else None

    def apply(
        self, name: str, tables: Mapping[str, Sequence[AnyRow]], cluster: ClusterOf
    ) -> tuple[dict[str, Sequence[AnyRow]], list[str]]:
        """The splits, and notes on how they came about. `tables` are the files, by split."""
        splits, notes = self._divided(name, tables, cluster)
        return splits, notes + _unscored_notes(splits)

    def _divided(
        self, name: str, tables: Mapping[str, Sequence[AnyRow]], cluster: ClusterOf
    ) -> tuple[dict[str, Sequence[AnyRow]], list[str]]:
        is_single = len(tables) == 1
        if self.test_share != DEFAULT_SHARE and not self._holds_out(tables):
            raise InputError("data.test_share has no effect: the rows to score are a fold, or are given as they are.")
        if not self.split and is_single:
            return {"test": next(iter(tables.values()))}, []
        if not self.split:
            return dict(tables), ["The rows of train are not scored."] if "train" in tables else []
        if not is_single and (self.folds or "train" not in tables):
            fault = "has splits already, and data.folds divides one table" if self.folds else "has no train split"
            raise InputError(f"{name} {fault}. Give a single file, which is then divided.")
        rows = next(iter(tables.values())) if is_single else tables["train"]
        splits = {} if is_single else {split: part for split, part in tables.items() if split != "train"}
        training, notes = _labelled(rows), _overlap_notes(rows, splits, cluster)
        if self.folds:
            training, splits["test"] = self._fold(name, training, cluster, self.folds)
            notes.append(f"Each of {self.folds} folds is held out in turn. Rows of one cluster share their fold.")
        elif self._holds_out(tables):
            if len(splits) == 2:
                raise InputError("Neither dev nor test has labels. Label one of them, or take dev out of the folder.")
            held = "dev" if "test" in splits else "test"
            training, splits[held] = self._hold_out(name, training, cluster, self.test_share, "test")
            notes.append(f"{len(splits[held]):,} of {len(rows):,} rows are held out for {held}, by cluster.")
        if self.validation_share is None and len(splits) == 2 and all(map(_labelled, splits.values())):
            splits["validation"] = _labelled(splits["dev"])
            notes.append("Checkpoints are chosen on dev, so only test gives an unbiased figure.")
        elif share := DEFAULT_SHARE if self.validation_share is None else self.validation_share:
            training, splits["validation"] = self._hold_out(name, training, cluster, share, "validation")
        if unlabelled := [row for row in rows if row.label is None]:
            splits[UNLABELLED] = unlabelled
            notes.append(unlabelled_note(len(unlabelled)))
        return {"train": training, **splits}, notes

    def _hold_out(
        self, name: str, rows: Sequence[AnyRow], cluster: ClusterOf, share: float, purpose: str
    ) -> tuple[list[AnyRow], list[AnyRow]]:
        """The rest, and about `share` of the rows."""
        sizes = _sizes_by_label(name, rows, cluster, self.seed, 2)
        if self.rule == "by_lot":
            return _apart(rows, cluster, held_out_by_lot(sizes, share, purpose, self.seed))
        return _apart(rows, cluster, _held_out_by_size(sizes, share))

    def _fold(
        self, name: str, rows: Sequence[AnyRow], cluster: ClusterOf, folds: int
    ) -> tuple[list[AnyRow], list[AnyRow]]:
        """The rest, and the rows of the job's fold."""
        sizes = _sizes_by_label(name, rows, cluster, self.seed, folds)
        if self.rule == "by_lot":
            return _apart(rows, cluster, fold_by_lot(sizes, folds, self.fold or 0, self.seed))
        return _apart(rows, cluster, _fold_by_size(sizes, folds, self.fold or 0))


def _unscored_notes(splits: Mapping[str, Sequence[AnyRow]]) -> list[str]:
    counts = {name: len(splits[name]) - len(_labelled(splits[name])) for name in ("dev", "test") if name in splits}
    return [
        f"{count:,} of {len(splits[name]):,} {name} rows have no label. They are predicted, and not scored."
        for name, count in counts.items()
        if count
    ]


def _labelled(rows: Sequence[AnyRow]) -> list[AnyRow]:
    return [row for row in rows if row.label is not None]


def _overlap_notes(training: Sequence[AnyRow], splits: Mapping[str, Sequence[AnyRow]], cluster: ClusterOf) -> list[str]:
    seen = set(map(cluster, training))
    counts = {name: sum(cluster(row) in seen for row in rows) for name, rows in splits.items()}
    return [
        f"{count:,} of {len(splits[name]):,} {name} rows share their cluster with train. `imsl audit` shows them."
        for name, count in counts.items()
        if count
    ]


def _sizes_by_label(name: str, rows: Sequence[AnyRow], cluster: ClusterOf, seed: int, fewest: int) -> dict[str, int]:
    """The clusters' sizes, label by label and else at random. Dealing them out in this order stratifies."""
    labels = defaultdict(list)
    for row in rows:
        labels[cluster(row)].append(row.label or 0)
    if len(labels) < fewest:
        raise InputError(
            f"{name} has {len(labels)} clusters of labelled rows to divide, and needs {fewest}. Rows that share their "
            "first text are one cluster. Give more rows, or name a column of clusters as data.columns.cluster."
        )
    return {key: len(labels[key]) for key in sorted(shuffled(labels, f"{seed} "), key=lambda key: min(labels[key]))}


def _apart(rows: Sequence[AnyRow], cluster: ClusterOf, held: set[str]) -> tuple[list[AnyRow], list[AnyRow]]:
    return [row for row in rows if cluster(row) not in held], [row for row in rows if cluster(row) in held]


def _held_out_by_size(sizes: Mapping[str, int], share: float) -> set[str]:
    held: set[str] = set()
    taken = seen = 0
    for key, size in sizes.items():
        seen += size
        if taken + size / 2 < share * seen:
            held.add(key)
            taken += size
    return held or {min(sizes, key=sizes.__getitem__)}


def _fold_by_size(sizes: Mapping[str, int], folds: int, fold: int) -> set[str]:
    """Each cluster joins the fold that is smallest so far."""
    loads = [(0, number) for number in range(folds)]
    held = set()
    for key, size in sizes.items():
        load, smallest = loads[0]
        heapq.heapreplace(loads, (load + size, smallest))
        if smallest == fold:
            held.add(key)
    return held
