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
    if not any(example.group for example in examples):
        return list(names)
    from scipy.cluster.hierarchy import DisjointSet  # slow to import, and most data has no groups

    links = DisjointSet(names)
    first_of_group: dict[str, str] = {}
    for name, example in zip(names, examples, strict=True):
        if example.group:
            links.merge(name, first_of_group.setdefault(example.group, name))

    new_names: dict[str, str] = {}
    for linked in links.subsets():
        new_names |= dict.fromkeys(linked, min(linked))
    return [new_names[name] for name in names]


def with_linked_clusters(examples: Sequence[Example]) -> list[Example]:
    """The examples, with one cluster for all those that are linked by their groups and their clusters."""
    if not any(example.group for example in examples):
        return list(examples)
    names = linked_names([example.cluster_key for example in examples], examples)
    return [replace(example, cluster=name) for example, name in zip(examples, names, strict=True)]
