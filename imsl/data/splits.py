"""Drawing groups of examples at random, in a way that depends on their keys and a seed, and never on their order."""

import hashlib
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence, Sized
from itertools import islice
from typing import TypeVar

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


def in_parts(items: Iterable[Group], like: Mapping[str, Sized]) -> dict[str, list[Group]]:
    """Cuts a flat list into parts that have the names and the sizes of those in `like`."""
    remaining = iter(items)
    return {name: list(islice(remaining, len(part))) for name, part in like.items()}


def unique_ids(ids: Sequence[str]) -> list[str]:
    """Numbers the repeats of an id (`a`, `a.2`), passing over numbers that are ids of the user's own."""
    taken = set(ids)
    counts: Counter[str] = Counter()
    unique = []
    for id in ids:
        counts[id] += 1
        while counts[id] > 1 and f"{id}.{counts[id]}" in taken:
            counts[id] += 1
        unique.append(id if counts[id] == 1 else f"{id}.{counts[id]}")
    return unique
