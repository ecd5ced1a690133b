"""Deciding, before training starts, which examples go into which pack of which step on which rank.

Every rank computes the same plan from the seed, so all take the same, known number of steps, and a resumed
run finds its place from the step count alone.
"""

import math
from collections import deque
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from imsl.core.batch import Item
from imsl.core.errors import require_number
from imsl.core.tokens import TokenTable

LOOK_AHEAD = 32  # examples searched for one that still fits; enough to fill a pack to within a few percent

Items = list[Item]
Step = list[Items]  # one pack for each rank and accumulation slot
Size = Callable[[Item], int]


@dataclass(frozen=True)
class Batching:
    """`size` examples a step over all devices or, without it, one pack of `tokens` on each device."""

    tokens: int = 2048
    size: int | None = None
    evaluation_tokens: int = 4096

    def __post_init__(self) -> None:
        require_number("batch.tokens", self.tokens, 1, whole=True)
        require_number("batch.evaluation_tokens", self.evaluation_tokens, 1, whole=True)
        if self.size is not None:
            require_number("batch.size", self.size, 1, whole=True)


def size_in(table: TokenTable) -> Size:
    lengths = table.lengths.tolist()
    return lambda item: sum(lengths[row] for row in item.rows)


def fill_packs(items: Sequence[Item], size: Size, budget: int) -> list[Items]:
    """Whole examples, nearly in order, in packs of at most `budget` tokens. A larger example gets its own pack."""
    waiting = deque((item, size(item)) for item in items)
    packs = []
    while waiting:
        first, used = waiting.popleft()
        pack = [first]
        passed_over: list[tuple[Item, int]] = []
        while waiting and len(passed_over) < LOOK_AHEAD:
            item, tokens = entry = waiting.popleft()
            if used + tokens <= budget:
                pack.append(item)
                used += tokens
            else:
                passed_over.append(entry)
        waiting.extendleft(reversed(passed_over))
        packs.append(pack)
    return packs


def plan_epochs(epochs: Sequence[Items], size: Size, batching: Batching, slots: int) -> list[list[Step]]:
    """The steps of each epoch, equally many in all. `slots` is ranks times accumulated batches."""
    if count := batching.size:
        return [[_balance(items[i : i + count], size, slots) for i in range(0, len(items), count)] for items in epochs]
    packed = [fill_packs(items, size, batching.tokens) for items in epochs]
    total = math.ceil(max(map(len, packed)) / slots) * slots
    evened = (_split_until(packs, total) for packs in packed)
    return [[packs[start : start + slots] for start in range(0, total, slots)] for packs in evened]


def _balance(items: Items, size: Size, slots: int) -> Step:
    """Share one step's examples out so that no rank waits long for another."""
    step: Step = [[] for _ in range(slots)]
    loads = [0] * slots
    for item in sorted(items, key=size, reverse=True):
        lightest = loads.index(min(loads))
        step[lightest].append(item)
        loads[lightest] += size(item)
    return step


def _split_until(packs: list[Items], total: int) -> list[Items]:
    """Halve the fullest packs until there are `total`. With too few examples, some packs are empty."""
    while len(packs) < total:
        index = max(range(len(packs)), key=lambda i: (len(packs[i]), i))
        half = math.ceil(len(packs[index]) / 2)
        packs = [*packs[:index], packs[index][:half], *packs[index + 1 :], packs[index][half:]]
    return packs
