"""Keeping the rows of a contrast group together, along with whatever else belongs with any of them."""

from collections.abc import Sequence
from dataclasses import replace

from imsl.data.examples import Example


def linked_names(names: Sequence[str], examples: Sequence[Example]) -> list[str]:
    """Given the name of each example's cluster, returns new names under which no group spans two clusters.

    Clusters that a group links take the least of their names, so the order of the rows has no say.

    >>> twins = [Example(id=text, fields={"text": text}, group="1") for text in ("Good.", "Bad.")]
    >>> linked_names(["good", "bad"], twins)
    ['bad', 'bad']
    """
    return joined_names(names, [example.group for example in examples])


def joined_names(names: Sequence[str], links: Sequence[str]) -> list[str]:
    """New names for the rows' clusters, under which rows with the same link are in one. An empty link joins nothing."""
    if not any(links):
        return list(names)
    from scipy.cluster.hierarchy import DisjointSet  # slow to import, and most data has no groups

    clusters = DisjointSet(names)
    first_with_link: dict[str, str] = {}
    for name, link in zip(names, links, strict=True):
        if link:
            clusters.merge(name, first_with_link.setdefault(link, name))

    new_names: dict[str, str] = {}
    for linked in clusters.subsets():
        new_names |= dict.fromkeys(linked, min(linked))
    return [new_names[name] for name in names]


def with_linked_clusters(examples: Sequence[Example]) -> list[Example]:
    """The examples, with one cluster for all those that are linked by their groups and their clusters."""
    if not any(example.group for example in examples):
        return list(examples)
    names = linked_names([example.cluster_key for example in examples], examples)
    return [replace(example, cluster=name) for example, name in zip(examples, names, strict=True)]
