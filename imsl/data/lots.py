"""Holding out clusters by lot. Each draws its own, so an edit to the data moves only the clusters that it touches."""

from collections.abc import Collection
from typing import Annotated, Literal

from imsl.data.splits import random_bytes
from imsl.data.stored_default import StoredDefault
from imsl.data.text_keys import TextKey, letters_key, text_key

# The key `data.division`. Under `by_size`, the parts have exact sizes, so any edit deals all the clusters anew.
DivisionRule = Annotated[Literal["by_lot", "by_size"], StoredDefault("by_size")]


def key_under(rule: str) -> TextKey:
    """What tells the texts of two clusters apart. Stored runs were divided `by_size`, and must keep their splits."""
    return text_key if rule == "by_lot" else _letters_or_all


def _letters_or_all(text: str) -> str:
    return letters_key(text) or text


def lot(cluster: str, purpose: str, seed: int) -> float:
    """A number from 0 to 1 that looks random, and depends on nothing but the three arguments."""
    drawn = random_bytes(f"{purpose} {seed} {cluster}")[:6]
    return int.from_bytes(drawn) / 256 ** len(drawn)


def held_out_by_lot(clusters: Collection[str], share: float, purpose: str, seed: int) -> set[str]:
    """About `share` of two or more distinct clusters. `purpose` names the split, so that each draws afresh.

    Among very few clusters, the lots may leave one side empty. It then gets the cluster that came nearest.
    """
    lots = {cluster: lot(cluster, purpose, seed) for cluster in clusters}
    ordered = sorted(lots, key=lots.__getitem__)
    count = sum(drawn < share for drawn in lots.values())
    count = min(max(count, 1), len(ordered) - 1)
    return set(ordered[:count])


def fold_by_lot(clusters: Collection[str], folds: int, fold: int, seed: int) -> set[str]:
    """The clusters of one fold. Where so few clusters would leave a fold empty, they are dealt out in turn."""
    lots = {cluster: lot(cluster, "fold", seed) for cluster in clusters}
    fold_of = {cluster: int(drawn * folds) for cluster, drawn in lots.items()}
    if len(set(fold_of.values())) < folds:
        ordered = sorted(lots, key=lots.__getitem__)
        return set(ordered[fold::folds])
    return {cluster for cluster, own in fold_of.items() if own == fold}
