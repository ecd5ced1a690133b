"""Deciding, before training starts, which examples go into which pack of which step on which rank.

Every rank computes the same plan from the seed, so all take the same, known number of steps, and a resumed
run finds its place from the step count alone.
"""

import math
from collections import deque
from collections.abc import Callable, Sequence

from imsl.config.schema import BatchConfig
from imsl.data.tokens import TokenTable
from imsl.models.batch import Item

LOOK_AHEAD = 32  # examples searched for one that still fits; enough to fill a pack to within a few percent

Items = list[Item]
Step = list[Items]  # one pack for each rank and accumulated batch
Size = Callable[[Item], int]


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


def plan_epochs(epochs: Sequence[Items], size: Size, batch: BatchConfig, micro_batches: int) -> list[list[Step]]:
    """The steps of each epoch, equally many in all. `micro_batches` is ranks times accumulated batches."""
    if count := batch.size:
        steps = [[items[start : start + count] for start in range(0, len(items), count)] for items in epochs]
        return [[_balance(step, size, micro_batches) for step in epoch] for epoch in steps]
    packed = [fill_packs(items, size, batch.pack_tokens) for items in epochs]
    total = math.ceil(max(map(len, packed)) / micro_batches) * micro_batches
    evened = (_split_until(packs, total) for packs in packed)
    return [[packs[start : start + micro_batches] for start in range(0, total, micro_batches)] for packs in evened]


def _balance(items: Items, size: Size, micro_batches: int) -> Step:
    """Share one step's examples out so that no rank waits long for another."""
    step: Step = [[] for _ in range(micro_batches)]
    loads = [0] * micro_batches
    for item in sorted(items, key=size, reverse=True):
        lightest = loads.index(min(loads))
        step[lightest].append(item)
        loads[lightest] += size(item)
    return step


def _split_until(packs: list[Items], total: int) -> list[Items]:
    """Halve the fullest packs until there are `total`. With too few examples, some packs are empty."""
    while len(packs) < total:
        fullest = max(reversed(range(len(packs))), key=lambda index: len(packs[index]))  # the last of equals
        pack, half = packs[fullest], math.ceil(len(packs[fullest]) / 2)
        packs[fullest] = pack[:half]
        packs.append(pack[half:])
    return packs
