"""Dividing a user's rows into splits or folds. A cluster stays whole, and the order of the rows has no say."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Annotated, NamedTuple

from pydantic import Field

from imsl.data import fingerprints
from imsl.data.corpus import TrainingNote
from imsl.data.dealers import Dealer, Dealt
from imsl.data.examples import Example, with_unique_ids
from imsl.data.files import fingerprint
from imsl.data.splits import MOST_FOLDS
from imsl.data.tables.labels import UNLABELLED, unlabelled_note
from imsl.errors import InputError

Folds = Annotated[int, Field(strict=True, ge=2, le=MOST_FOLDS)]
Tables = Mapping[str, Sequence[Example]]  # the rows of a user's files, by the split that each file is named after
KEPT_TOGETHER = "Rows that belong together, such as those with the same first text, are not parted."
DEFAULT_SHARE = 0.1


class Divided(NamedTuple):
    splits: dict[str, Sequence[Example]]
    notes: list[str]  # on how they came about


@dataclass(frozen=True, kw_only=True)
class Splitter:
    """The keys of `data` that divide it.

    Args:
        dealer: Decides which clusters are held out.
        split: Whether to divide the rows at all. If not, all are scored.
        test_share: The share that is held out to be scored, unless a file with labels is there for that.
        dev_share: If it is given, so much is held out as `dev` unless there is such a file, and `test` comes on top.
        validation_share: The share of the remaining rows that chooses checkpoints. With None, a labelled `dev` does
            so if a labelled `test` is there too, and else a tenth.
        folds: The number of folds of a cross-validation, which takes the place of the shares that are scored.
        fold: The one that is held out as `test`, from 0.
        without_leaks: Given the training rows and the rows to score, returns those that may be trained on.
        undivided_name: The split that one table becomes if it is not divided.
    """

    dealer: Dealer
    split: bool = True
    test_share: float = DEFAULT_SHARE
    dev_share: float | None = None
    validation_share: float | None = 0.0
    folds: int | None = None
    fold: int | None = None
    without_leaks: Callable[[Sequence[Example], Sequence[Example]], Sequence[Example]] | None = None
    undivided_name: str = "test"
    _notes: list[str] = field(default_factory=list, init=False)

    def __post_init__(self) -> None:
        if self.folds is None and self.fold is not None:
            raise InputError("data.fold needs data.folds, the number of folds.")
        if self.folds is not None and not self.split:
            raise _needs_split("folds")
        if self.folds is not None and self.fold not in range(self.folds):
            raise InputError(f"One job takes one fold. Give data.fold, from 0 to {self.folds - 1}.")

    def refuse_idle_keys(self, tables: Tables) -> None:
        """Refuses a share or a seed that is not at its default, and that cannot affect these tables."""
        if not self.split and self.validation_share:
            raise _needs_split("validation_share")
        if not self.split and self.dealer.seed:
            raise _needs_split("split_seed")
        if self.test_share != DEFAULT_SHARE and not self._holds_out(tables):
            raise InputError("data.test_share has no effect: the rows to score are a fold, or are given as they are.")

    def training_table(self, tables: Mapping[str, object]) -> str | None:
        """The name of the table whose rows are trained on, if any are."""
        if not self.split:
            return None
        if len(tables) == 1:
            return next(iter(tables))
        return "train" if "train" in tables else None

    def digest(self, tables: Tables) -> str:
        """A fingerprint of the rows, and of which are scored. All the folds of a cross-validation share it."""
        chooses_scored_rows = self.split and (len(tables) == 1 or self._holds_out(tables))
        if not chooses_scored_rows:
            return fingerprints.of_tables(tables, [False])
        division: list[object] = [self.test_share, self.folds, self.dealer.seed]
        if self.dealer.rule == "by_lot":
            division.append(self.dealer.rule)
        return fingerprints.of_tables(tables, division)

    def divide(self, name: str, tables: Tables) -> Divided:
        """The splits of the data set `name`. One table is divided, and a folder keeps the splits that it has."""
        self._notes.clear()
        splits = self._divided(name, tables) if self.split else self._undivided(tables)
        for split in ("dev", "test"):
            rows = splits.get(split, ())
            unscored = sum(not row.answers for row in rows)
            if unscored:
                lack = "label, or no right or no wrong candidate" if rows[0].candidates else "label"
                self._notes.append(
                    f"{unscored:,} of {len(rows):,} {split} rows have no {lack}. They are predicted, and not scored."
                )
        return Divided(splits, list(self._notes))

    def _undivided(self, tables: Tables) -> dict[str, Sequence[Example]]:
        if len(tables) == 1:
            (rows,) = tables.values()
            return {self.undivided_name: rows}
        if "train" in tables:
            self._notes.append("The rows of train are not scored.")
        return dict(tables)

    def _divided(self, name: str, tables: Tables) -> dict[str, Sequence[Example]]:
        own = self.training_table(tables)
        if self.folds and len(tables) > 1:
            raise InputError(f"{name} has splits already, and data.folds divides one table. Give a single file.")
        if own is None:
            raise InputError(
                f"{name} has no train split. Name its part with data.splits.train=NAME, or give a single file, "
                "which is then divided."
            )

        splits = {split: rows for split, rows in tables.items() if split != own}
        whole = labelled(tables[own])
        training: Sequence[Example] = whole
        if not self.without_leaks:
            self._note_overlap(training, splits)

        # First the rows to score,
        if self.folds:
            training, held = self.dealer.fold(name, training, self.folds, self.fold or 0)
            splits["test"] = _with_ids_for_pooling(held, whole)
            self._notes.append(f"Each of {self.folds} folds is held out in turn. {KEPT_TOGETHER}")
        else:
            training = self._hold_out_for_scoring(name, whole, splits)
        if self.without_leaks:
            scored = [row for rows in splits.values() for row in rows]
            training = self.without_leaks(training, scored)

        # and then those that choose checkpoints, which must never be the ones that tables report.
        given = [split for split in ("dev", "test") if labelled(tables.get(split, ()))]
        share = DEFAULT_SHARE if self.validation_share is None else self.validation_share
        if self.validation_share is None and len(given) == 2:
            splits["validation"] = labelled(splits["dev"])
            self._notes.append(TrainingNote("Checkpoints are chosen on dev, so only test gives an unbiased figure."))
        elif share:
            training, splits["validation"] = self.dealer.hold_out(name, training, share, "validation", whole)

        unlabelled = [row for row in tables[own] if row.label is None]
        if unlabelled:
            splits[UNLABELLED] = unlabelled
            self._notes.append(unlabelled_note(len(unlabelled)))
        return {"train": training, **splits}

    def _hold_out_for_scoring(
        self, name: str, whole: Sequence[Example], splits: dict[str, Sequence[Example]]
    ) -> Sequence[Example]:
        """Adds the splits that the files lack to `splits`, and returns the rest of the `whole` training table."""
        training = whole
        share_left = 1.0
        for split, share in self._missing_splits(splits).items():
            # Each share is one of the whole table, and earlier splits have taken theirs.
            purpose = split if self.dev_share else "test"
            dealt: Dealt = self.dealer.hold_out(name, training, share, purpose, whole, share_left)
            training, splits[split] = dealt
            share_left -= share
            self._notes.append(f"{len(dealt.held):,} of {len(whole):,} rows are held out for {split}. {KEPT_TOGETHER}")
        return training

    def _missing_splits(self, given: Tables) -> dict[str, float]:
        """The splits to score that must be made of training rows, each with its share of them."""
        if self.dev_share:
            if "dev" in given:
                return {}
            if "test" in given or not self.test_share:
                return {"dev": self.dev_share}
            return {"dev": self.dev_share, "test": self.test_share}

        if any(labelled(rows) for rows in given.values()):
            return {}
        if "dev" in given and "test" in given:
            raise InputError("Neither dev nor test has labels. Label one of them, or take dev out of the folder.")
        return {"dev" if "test" in given else "test": self.test_share}

    def _holds_out(self, tables: Tables) -> bool:
        """Whether a share of the training rows is held out to be scored."""
        own = self.training_table(tables)
        given = {split: rows for split, rows in tables.items() if split != own}
        return self.split and not self.folds and bool(self._missing_splits(given))

    def _note_overlap(self, training: Sequence[Example], splits: Tables) -> None:
        if not splits:
            return
        seen = {row.cluster_key for row in training}
        for split, rows in splits.items():
            shared = sum(row.cluster_key in seen for row in rows)
            if shared:
                note = (
                    f"{shared:,} of {len(rows):,} {split} rows belong together with a training row, as rows with the "
                    "same first text do. `imsl audit` shows the shared texts."
                )
                self._notes.append(TrainingNote(note))


def labelled(rows: Sequence[Example]) -> list[Example]:
    return [row for row in rows if row.label is not None]


def _with_ids_for_pooling(fold: Sequence[Example], whole: Sequence[Example]) -> Sequence[Example]:
    """A report joins the folds' predictions, so no id may recur in another fold. Training rows often share theirs."""
    if len({row.id for row in whole} - {""}) == len(whole):
        return fold
    return with_unique_ids(replace(row, id=fingerprint(row.all_texts)) for row in fold)


def _needs_split(key: str) -> InputError:
    return InputError(f"data.{key} has no effect where the rows are not divided. Add data.split=true.")
