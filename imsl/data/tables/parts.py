"""Which parts of a data set are its splits. A part is one of a folder's tables, or a split of a data set on the hub."""

import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from fnmatch import fnmatchcase
from itertools import chain
from typing import Any

from imsl.data.tables.sources import TableSource, joined
from imsl.errors import InputError

SPLIT_NAMES = {"train": ("train", "training"), "dev": ("validation", "valid", "val", "dev"), "test": ("test",)}
WHOLE = "all"  # the name of a table that comes undivided

# For `train`, `dev` and `test`: the name of a part, a pattern such as `train_r*`, or a list of those. An empty list
# leaves the split out, and None leaves it to the usual names.
SplitMap = Mapping[str, Any]

_ROUND = re.compile(r"(r|round)\d+")


@dataclass(frozen=True)
class Part:
    name: str  # such as `train`, which files of several formats may share
    label: str  # what tells it from every other part, such as `train.tsv`
    table: TableSource
    is_file: bool = False


def split_named(name: str) -> str | None:
    """The split that has exactly this name, as `dev` has `validation`."""
    return next((split for split, names in SPLIT_NAMES.items() if name.lower() in names), None)


@dataclass(frozen=True)
class PartChooser:
    """Finds the splits among the `parts` of the data set `source`.

    Args:
        source: For messages.
        parts: Of several with one name, the first is read.
        given: What the user has chosen.
        key: What the user types to choose, with `{split}` for the split's name.
    """

    source: str
    parts: Sequence[Part]
    given: SplitMap
    key: str = "data.splits.{split}"

    def choose(self) -> dict[str, list[Part]]:
        """The parts of each split that has any."""
        for split in self.given:
            if split not in SPLIT_NAMES:
                raise InputError(f"data.splits.{split} means nothing. The splits are {', '.join(SPLIT_NAMES)}.")

        named: dict[str, list[Part]] = {}
        taken: set[str] = set()
        for split, patterns in self.given.items():
            if patterns is None:
                continue
            named[split] = self._matching(split, patterns)
            for part in named[split]:
                if part.name in taken:
                    raise InputError(f"data.splits gives {part.label} to two splits. Give each its own rows.")
            taken.update(part.name for part in named[split])

        free = [part for part in self.parts if part.name not in taken]
        chosen = {split: named[split] if split in named else self._usual(split, free) for split in SPLIT_NAMES}
        return {split: parts for split, parts in chosen.items() if parts}

    def tables(self, notes: list[str]) -> dict[str, TableSource]:
        """The table of each split. Adds to `notes` whatever the names alone do not make plain."""
        chosen = self.choose()
        tables = {}
        for split, parts in chosen.items():
            versions = self._versions(split, parts)
            read = [own[0] for own in versions]
            tables[split] = self._table(split, versions)
            is_inferred = self.given.get(split) is None and any(split_named(part.name) != split for part in read)
            if is_inferred:
                notes.append(f"{split} is {_listed(read)}.")

        used = {part.label for part in chain(*chosen.values())}
        skipped = [part for part in self.parts if part.label not in used]
        if skipped and tables:
            notes.append(
                f"These parts of {self.source} are skipped: {_listed(skipped)}. "
                f"To read one, name it, such as {self._typed(_likeliest_split(skipped[0]) or 'test', skipped[0])}."
            )
        return tables

    def _matching(self, split: str, patterns: Any) -> list[Part]:
        found: dict[str, Part] = {}
        for pattern in patterns if isinstance(patterns, list | tuple) else [patterns]:
            matches = [part for part in self.parts if _matches(part, str(pattern))]
            if not matches:
                key = self.key.format(split=split)
                raise InputError(f"{key}: {self.source} has no part {pattern}. It has: {_listed(self.parts)}.")
            found |= {part.label: part for part in matches}
        return list(found.values())

    def _usual(self, split: str, free: Sequence[Part]) -> list[Part]:
        exact = [part for part in free if split_named(part.name) == split]
        if exact and not exact[0].is_file:
            # MMLU has both `validation` and `dev`, and the second is only a few solved examples for a prompt.
            name = min((part.name for part in exact), key=lambda name: SPLIT_NAMES[split].index(name.lower()))
            return [part for part in exact if part.name == name]
        # Beside a file with a plain name, one such as test_predictions.csv is seldom a split.
        if exact or any(part.is_file and split_named(part.name) for part in self.parts):
            return exact

        alike = [part for part in free if _likeliest_split(part) == split]
        matched = [part for part in alike if "matched" in _words(part.name)]  # MNLI's, whose genres are train's
        alike = matched or alike
        are_rounds = all(any(map(_ROUND.fullmatch, _words(part.name))) for part in alike)  # ANLI's, which add up
        stems = {tuple(word for word in _words(part.name) if not _ROUND.fullmatch(word)) for part in alike}
        if len({part.name for part in alike}) > 1 and not (are_rounds and len(stems) == 1):
            raise InputError(
                f"In {self.source}, {_listed(alike)} could each be {split}. Choose one, such as "
                f"{self._typed(split, alike[0])}. A list, or a pattern with *, joins several."
            )
        return alike

    def _versions(self, split: str, parts: Sequence[Part]) -> list[list[Part]]:
        """For each table of a split, the parts that claim to be it, such as dev.jsonl, dev.tsv and valid.csv."""
        by_name = defaultdict(list)
        for part in parts:
            is_by_usual_name = self.given.get(split) is None and split_named(part.name)
            by_name[split if is_by_usual_name else part.name].append(part)
        return list(by_name.values())

    def _table(self, split: str, versions: Sequence[Sequence[Part]]) -> TableSource:
        """The first version of each table, joined. The other versions are its twins."""
        tables = []
        for index in range(max(map(len, versions))):
            tables.append(joined([own[min(index, len(own) - 1)].table for own in versions]))
        with_twins = max(versions, key=len)
        return replace(tables[0], twins=tuple(tables[1:]), remedy=self._typed(split, with_twins[0]))

    def _typed(self, split: str, part: Part) -> str:
        return f"{self.key.format(split=split)}={part.label}"


def _matches(part: Part, pattern: str) -> bool:
    return pattern in (part.name, part.label) or fnmatchcase(part.label, pattern) or fnmatchcase(part.name, pattern)


def _words(name: str) -> list[str]:
    return re.findall(r"[^\W_]+", name.lower())


def _likeliest_split(part: Part) -> str | None:
    """The one split that a name such as `validation_matched` mentions."""
    splits = set(filter(None, map(split_named, _words(part.name))))
    return splits.pop() if len(splits) == 1 else None


def _listed(parts: Sequence[Part], most: int = 12) -> str:
    more = f" and {len(parts) - most:,} more" if len(parts) > most else ""
    return ", ".join(part.label for part in parts[:most]) + more
