"""Drawing groups of examples at random, in a way that depends on their keys and a seed, and never on their order."""

import hashlib
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from typing import TypeVar

from imsl.errors import require_choice

Group = TypeVar("Group")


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


def choose_splits(available: Mapping[str, Group], names: Sequence[str] | None) -> dict[str, Group]:
    """The evaluation splits that the key `evaluate` names; all of them by default."""
    for name in names or ():
        require_choice("evaluate", name, available)
    return {name: available[name] for name in names or available}
