"""Conditions on a whole field, for either shape of problem: `remove_FIELD`, `shuffle_FIELD` and `swap_FIELD`."""

import random
import re
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass

from imsl.errors import InputError

CHANGES = ("remove", "shuffle", "swap")
CONDITION_NAME = re.compile(rf"({'|'.join(CHANGES)})_(\w+)")


@dataclass(frozen=True)
class FieldChange:
    """Empties a field, shuffles its words, or gives it the text of an example from another cluster.

    Args:
        change: `remove`, `shuffle` or `swap`.
        field: A role, such as `context` or `premise`.

    >>> FieldChange("swap", "premise").apply(["It rains.", "Al sings."], clusters=["a", "b"], seed=0)
    ['Al sings.', 'It rains.']
    """

    change: str
    field: str

    @classmethod
    def parse(cls, name: str) -> "FieldChange | None":
        found = CONDITION_NAME.fullmatch(name)
        return cls(found[1], found[2]) if found else None

    @property
    def name(self) -> str:
        return f"{self.change}_{self.field}"

    def apply(self, texts: Sequence[str], clusters: Sequence[str], seed: int) -> list[str | None]:
        """The field's new text in each example of a split. It is None where no other cluster has another text."""
        if self.change == "swap":
            return swapped_texts(texts, clusters, seed)
        return [shuffled_words(text, seed) if self.change == "shuffle" else "" for text in texts]


def require_field(field: str, fields: Collection[str], typed: str) -> None:
    if field not in fields:
        raise InputError(
            f"{typed}: this data has no field {field}. A field is a role, not a column. "
            f"It has: {', '.join(fields) or 'none that can be changed'}."
        )


def shuffled_words(text: str, seed: int) -> str:
    words = text.split()
    random.Random(f"{seed}\n{text}").shuffle(words)
    return " ".join(words)


def swapped_texts(texts: Sequence[str], clusters: Sequence[str], seed: int) -> list[str | None]:
    """Each is drawn from the distinct texts that its own cluster lacks, whatever the order of the examples."""
    pool = sorted(set(texts) - {""})
    place_of, places = {text: place for place, text in enumerate(pool)}, defaultdict[str, set[int]](set)
    for text, cluster in zip(texts, clusters, strict=True):
        places[cluster].update([place_of[text]] if text else [])
    # For each of a cluster's own texts, how many foreign ones stand before it. A draw then skips the own ones.
    before = {cluster: [place - n for n, place in enumerate(sorted(own))] for cluster, own in places.items()}

    def draw(text: str, cluster: str) -> str | None:
        if not (foreign := len(pool) - len(before[cluster])):
            return None
        number = random.Random(f"{seed}\n{cluster}\n{text}").randrange(foreign)
        return pool[number + bisect_right(before[cluster], number)]

    return list(map(draw, texts, clusters))
