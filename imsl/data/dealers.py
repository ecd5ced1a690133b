"""The rules by which the splitter chooses the clusters to hold out. The key `data.division` names one."""

import heapq
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from imsl.data.examples import Example
from imsl.data.linking import linked_names
from imsl.data.lots import fold_by_lot, held_out_by_lot
from imsl.data.splits import shuffled
from imsl.errors import InputError


class Dealt(NamedTuple):
    rest: list[Example]
    held: list[Example]


@dataclass(frozen=True)
class Dealer:
    """Holds out whole groups of rows. A group is a cluster, unless a subclass ties more rows together.

    Args:
        rule: Under `by_lot`, each group draws its own lot, so an edit moves no other group. Under `by_size`, the
            parts have exact sizes and the labels in proportion, so any edit deals all the groups anew.
        seed: Decides the lots, or the order in which the groups are dealt.
    """

    rule: str = "by_lot"
    seed: int = 0

    def groups_of(self, rows: Sequence[Example]) -> list[str]:
        """For each row, the name of the group that it must stay with."""
        return [row.cluster_key for row in rows]

    def hold_out(
        self,
        name: str,
        rows: Sequence[Example],
        share: float,
        purpose: str,
        whole: Sequence[Example],
        share_left: float = 1.0,
    ) -> Dealt:
        """Holds out some of the `rows` of the data set `name`.

        Args:
            name: For messages.
            rows: Those that are still to be had.
            share: How much to hold out.
            purpose: The name of the split, so that each split draws its lots afresh.
            whole: The rows before any were held out.
            share_left: If `share` is one of the whole, then how much of the whole `rows` are.
        """
        groups = self._at_least(2, name, rows)
        if self.rule == "by_lot":
            held = held_out_by_lot(set(groups), share / share_left, purpose, self.seed)
            return apart(rows, groups, held)
        if any(row.group for row in rows):  # a subclass's own way of dealing would part the rows of a contrast group
            return self._evenly(rows, groups, share / share_left)
        return self.hold_out_by_size(rows, share, purpose, whole)

    def hold_out_by_size(self, rows: Sequence[Example], share: float, purpose: str, whole: Sequence[Example]) -> Dealt:
        """Holds out a part of an exact size."""
        return self._evenly(rows, self.groups_of(rows), share)

    def _evenly(self, rows: Sequence[Example], groups: Sequence[str], share: float) -> Dealt:
        """Goes through the groups label by label, and takes one whenever less than `share` has been taken so far."""
        sizes = self._sizes_by_label(rows, groups)
        held: set[str] = set()
        taken = 0
        passed = 0
        for group, size in sizes.items():
            passed += size
            if taken + size / 2 < share * passed:
                held.add(group)
                taken += size
        if not held:
            held.add(min(sizes, key=sizes.__getitem__))
        return apart(rows, groups, held)

    def fold(self, name: str, rows: Sequence[Example], folds: int, fold: int) -> Dealt:
        """Holds out the fold with the number `fold`, of `folds` in all."""
        groups = self._at_least(folds, name, rows)
        if self.rule == "by_lot":
            return apart(rows, groups, fold_by_lot(set(groups), folds, fold, self.seed))

        # Each group joins the fold that is smallest so far.
        fold_sizes = [(0, number) for number in range(folds)]
        held = set()
        for group, size in self._sizes_by_label(rows, groups).items():
            fold_size, smallest = fold_sizes[0]
            heapq.heapreplace(fold_sizes, (fold_size + size, smallest))
            if smallest == fold:
                held.add(group)
        return apart(rows, groups, held)

    def _at_least(self, fewest: int, name: str, rows: Sequence[Example]) -> list[str]:
        """The rows' groups, if there are enough different ones."""
        groups = linked_names(self.groups_of(rows), rows)
        if len(set(groups)) < fewest:
            raise InputError(
                f"{name} has {len(set(groups))} clusters of labelled rows to divide, and needs {fewest}: too few to "
                "set some aside. Rows that share their first text are one cluster. Give more rows or, for choices and "
                "texts, name a column of clusters as data.columns.cluster."
            )
        return groups

    def _sizes_by_label(self, rows: Sequence[Example], groups: Sequence[str]) -> dict[str, int]:
        """The groups' sizes, ordered by their lowest label and else at random. Dealing in this order stratifies."""
        labels = defaultdict(list)
        for row, group in zip(rows, groups, strict=True):
            labels[group].append(row.label or 0)
        at_random = shuffled(labels, f"{self.seed} ")
        ordered = sorted(at_random, key=lambda group: min(labels[group]))
        return {group: len(labels[group]) for group in ordered}


def apart(rows: Sequence[Example], groups: Sequence[str], held: set[str]) -> Dealt:
    """Parts the rows by whether their entry in `groups` is among the `held` ones."""
    dealt = Dealt([], [])
    for row, group in zip(rows, groups, strict=True):
        side = dealt.held if group in held else dealt.rest
        side.append(row)
    return dealt
