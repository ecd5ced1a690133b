"""A table of token sequences in which a start that neighbours share, such as solved examples, is stored once."""

from array import array
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from imsl.data.tokens import Encoded, TokenTable

NO_ROW = -1


@dataclass(frozen=True)
class PrefixTable(TokenTable):
    """Each row holds only the tokens that follow what it shares with the row before it.

    So `lengths` are the tokens that a model must compute anew if it goes through the rows in their order.

    Args:
        shared: For each row, how many of its first tokens are those of the row before it.
        parents: For each row, the nearest earlier row that holds the last of those shared tokens itself.

    >>> table = PrefixTable.of([Encoded([5, 6, 7], [0, 0, 1]), Encoded([5, 6, 8], [0, 0, 1])])
    >>> table.ids.tolist(), table.select([1]).ids.tolist()
    ([5, 6, 7, 8], [5, 6, 8])
    """

    shared: np.ndarray
    parents: np.ndarray

    @classmethod
    def of(cls, sequences: Iterable[Encoded]) -> "PrefixTable":
        """Sequences that start alike should be neighbours, as they are when their texts are sorted."""
        shared = array("q")
        parents = array("q")

        def endings() -> Iterator[Encoded]:
            previous = Encoded([], [])
            for row, sequence in enumerate(sequences):
                count = min(
                    common_start(previous.ids, sequence.ids),
                    common_start(previous.token_type_ids, sequence.token_type_ids),
                )
                parent = row - 1
                while parent != NO_ROW and shared[parent] >= count:
                    parent = parents[parent]
                shared.append(count)
                parents.append(parent)
                yield Encoded(sequence.ids[count:], sequence.token_type_ids[count:], sequence.truncated)
                previous = sequence

        own = TokenTable.of(endings())
        return cls(own.ids, own.token_type_ids, own.offsets, own.truncated, np.array(shared), np.array(parents))

    def select(self, rows: Sequence[int]) -> TokenTable:
        places = [self._places_of(row) for row in rows]
        offsets = np.cumsum([0, *map(len, places)])
        source = np.concatenate(places)
        return TokenTable(self.ids[source], self.token_type_ids[source], offsets, self.truncated[list(rows)])

    def packing_key(self, rows: Sequence[int]) -> tuple[int, ...]:
        return tuple(rows)  # neighbours share their starts, which matters more than their lengths

    def _places_of(self, row: int) -> np.ndarray:
        """Where all the tokens of a row are stored. They are collected from its end, parent by parent."""
        pieces = []
        missing = self.shared[row] + self.lengths[row]
        while row != NO_ROW:
            pieces.append(self.offsets[row] + np.arange(missing - self.shared[row]))
            missing = self.shared[row]
            row = self.parents[row]
        return np.concatenate(pieces[::-1])


def common_start(one: Sequence[object], other: Sequence[object]) -> int:
    """The number of tokens, or characters, before the first that differs."""
    for place, (first, second) in enumerate(zip(one, other, strict=False)):
        if first != second:
            return place
    return min(len(one), len(other))
