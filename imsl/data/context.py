"""The conditions `partial` and `swap_N`, which take an example's context away whatever its corpus calls that."""

import re
from dataclasses import dataclass

from imsl.data.fields import FieldChange

PARTIAL, SWAP = "partial", "swap"
NO_PARTIAL_INPUT = (
    "has no context to take away. That needs two texts, a text with a phrase, or candidates with a context. "
    "Name the missing column as data.columns.text2, data.columns.idiom or data.columns.context."
)


@dataclass(frozen=True)
class ContextChange:
    """Leaves only the partial input, or gives it the context of an example from another cluster.

    Args:
        change: `partial` or `swap`.
        draw: Which of several independent swaps it is, from 1.
        field: The field that is the context. By default, the corpus says what is.

    >>> ContextChange.parse("swap_2"), ContextChange("partial").name
    (ContextChange(change='swap', draw=2, field=None), 'partial')
    """

    change: str
    draw: int = 1
    field: str | None = None

    @classmethod
    def parse(cls, name: str) -> "ContextChange | None":
        if found := re.fullmatch(rf"{SWAP}_([1-9][0-9]?)", name):
            return cls(SWAP, int(found[1]))
        return cls(name) if name == PARTIAL else None

    @property
    def name(self) -> str:
        return self.change if self.change == PARTIAL else f"{self.change}_{self.draw}"

    def of_field(self, field: str) -> FieldChange:
        return FieldChange("remove" if self.change == PARTIAL else "swap", field)

    def own_seed(self, seed: int) -> int:
        """A job's seed is below 2^32, so no two draws share theirs."""
        return seed + (self.draw - 1) * 2**32
