"""Drawing groups of examples at random, in a way that depends on their keys and a seed, and never on their order."""

import hashlib
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from typing import TypeVar

from imsl.data.protocols import AnyRow
from imsl.errors import require_choice

Group = TypeVar("Group")
MOST_FOLDS = 100
CONTRAST_SPLITS = ("contrast_dev", "contrast")


def random_bytes(text: str) -> bytes:
    return hashlib.sha256(text.encode()).digest()


def shuffled(groups: Iterable[Group], salt: str, key: Callable[[Group], str] = str) -> list[Group]:
    """`salt` holds the seed. Its exact text decides the released splits."""
    return sorted(groups, key=lambda group: random_bytes(salt + key(group)))


def nested_share(
    groups: Collection[Group], fraction: float, seed: int, key: Callable[[Group], str] = str
) -> list[Group]:
    """For one seed, a smaller fraction lies inside a larger one."""
    return shuffled(groups, f"{seed}\n", key)[: max(1, round(fraction * len(groups)))]


def held_out_groups(sizes: Mapping[str, int], total: int, seed: int) -> set[str]:
    """The keys of groups whose sizes add up to `total` at most, or else one of the smallest group."""
    held, room = set(), max(total, min(sizes.values()))
    for key in shuffled(sizes, f"{seed} "):
        if sizes[key] <= room:
            held.add(key)
            room -= sizes[key]
    return held


def choose_splits(
    available: Mapping[str, Sequence[AnyRow]], names: Sequence[str] | None, limit: int | None = None
) -> dict[str, Sequence[AnyRow]]:
    """The evaluation splits that the key `evaluate` names, all by default, with at most `limit` examples each."""
    for name in names or ():
        require_choice("evaluate", name, available)
    chosen = {name: available[name] for name in names or available}
    if not limit:
        return chosen
    return {
        name: (_whole_groups if name in CONTRAST_SPLITS else _limited)(rows, limit) for name, rows in chosen.items()
    }


def _whole_groups(examples: Sequence[AnyRow], limit: int) -> list[AnyRow]:
    drawn = held_out_groups(Counter(example.cluster for example in examples), limit, 0)
    return [example for example in examples if example.cluster in drawn]


def _limited(examples: Sequence[AnyRow], limit: int) -> list[AnyRow]:
    """Drawn from all over the file, whose start may be of one class. A smaller limit lies inside a larger one."""
    drawn = set(shuffled((example.id for example in examples), "limit ")[:limit])
    return [example for example in examples if example.id in drawn]


def unique_ids(ids: Sequence[str]) -> list[str]:
    """Numbers the repeats of an id (`a`, `a.2`), passing over numbers that are ids of the user's own."""
    taken, counts, unique = set(ids), Counter[str](), []
    for id in ids:
        counts[id] += 1
        while counts[id] > 1 and f"{id}.{counts[id]}" in taken:
            counts[id] += 1
        unique.append(id if counts[id] == 1 else f"{id}.{counts[id]}")
    return unique
