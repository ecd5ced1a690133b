"""Conditions on a whole field: `remove_FIELD`, `shuffle_FIELD` and `swap_FIELD`."""

import random
import re
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace

from imsl.data.examples import Example
from imsl.data.forms import form_of
from imsl.errors import InputError

CHANGES = ("remove", "shuffle", "swap")
CONDITION_NAME = re.compile(rf"({'|'.join(CHANGES)})_(\w+)")
_JOINT = "\0"  # between the texts of fields that are swapped together


@dataclass(frozen=True)
class FieldChange:
    """Empties a field, shuffles its words, or gives it the text of an example from another cluster.

    Args:
        change: `remove`, `shuffle` or `swap`.
        field: Such as `context` or `premise`. `both` stands for two fields, and `candidates` can be shuffled.

    >>> weather = Example(id="a", fields={"text": "It rains."})
    >>> music = Example(id="b", fields={"text": "Al sings."})
    >>> [example.texts for example in FieldChange("swap", "text").apply_all([weather, music], seed=0)]
    [('Al sings.',), ('It rains.',)]
    """

    change: str
    field: str

    @classmethod
    def parse(cls, name: str) -> "FieldChange | None":
        """The change with that name, or None if the name is of another kind."""
        found = CONDITION_NAME.fullmatch(name)
        return cls(found[1], found[2]) if found else None

    @property
    def name(self) -> str:
        return f"{self.change}_{self.field}"

    def apply_all(self, examples: Sequence[Example], seed: int) -> list[Example | None]:
        """Each example of a split after the change. It is None where no other cluster has a text to swap in."""
        if not examples:
            return []
        if self.name == "shuffle_candidates" and examples[0].candidates:
            return [_with_candidates_shuffled(example, seed) for example in examples]

        sides = sides_of(self.field, examples[0].field_names, self.name)
        if self.change == "swap":
            return _swapped(examples, sides, seed)

        changed: list[Example | None] = []
        for example in examples:
            for side in sides:
                text = shuffled_words(example.texts[side], seed) if self.change == "shuffle" else ""
                example = example.with_text(side, text)
            changed.append(example)
        return changed


def names_of_fields(field_names: tuple[str, ...]) -> dict[str, tuple[int, ...]]:
    """Every name that a condition may use for these fields, with the indices of those that it stands for."""
    if not field_names:
        return {}
    every_side = tuple(range(len(field_names)))
    names = {name: (side,) for side, name in enumerate(field_names)}
    other_names: dict[str, tuple[int, ...]] = {}

    if form_of(field_names).shape == "choice":
        other_names["context"] = every_side
        # A lone question is read as the context, whatever its column was called.
        other_names["question"] = every_side if len(field_names) == 1 else ()
    elif len(field_names) == 2:
        other_names["context"] = (0,)
    if field_names[0] == "text":
        other_names["premise"] = (0,)
        other_names["hypothesis"] = every_side[1:]
    if len(field_names) == 2:
        other_names["both"] = every_side

    return names | {name: sides for name, sides in other_names.items() if sides and name not in names}


def sides_of(field: str, field_names: tuple[str, ...], typed: str) -> tuple[int, ...]:
    """The indices of the fields that the name `field` stands for. A refusal quotes what the user `typed`."""
    names = names_of_fields(field_names)
    if field not in names:
        raise InputError(
            f"{typed}: this data has no field {field}. A field is a role, not a column. "
            f"It has: {', '.join(names) or 'none that can be changed'}."
        )
    return names[field]


def shuffled_words(text: str, seed: int) -> str:
    """The words in a random order, which is the same wherever that text occurs."""
    words = text.split()
    random.Random(f"{seed}\n{text}").shuffle(words)
    return " ".join(words)


def swapped_texts(texts: Sequence[str], clusters: Sequence[str], seed: int) -> list[str | None]:
    """For each text, another that its own cluster does not have, or None if there is none.

    The draw does not depend on the order of the texts, and takes no longer for a larger pool.
    """
    pool = sorted(set(texts) - {""})
    place_of = {text: place for place, text in enumerate(pool)}
    own_places: dict[str, set[int]] = defaultdict(set)
    for text, cluster in zip(texts, clusters, strict=True):
        if text:
            own_places[cluster].add(place_of[text])

    # For each of a cluster's own texts, how many foreign ones stand before it in the pool.
    foreign_before: dict[str, list[int]] = defaultdict(list)
    for cluster, places in own_places.items():
        foreign_before[cluster] = [place - count for count, place in enumerate(sorted(places))]

    swapped: list[str | None] = []
    for text, cluster in zip(texts, clusters, strict=True):
        foreign_count = len(pool) - len(foreign_before[cluster])
        if foreign_count == 0:
            swapped.append(None)
            continue
        # Draw the n-th foreign text, and find its place by skipping the own ones that stand before it.
        number = random.Random(f"{seed}\n{cluster}\n{text}").randrange(foreign_count)
        swapped.append(pool[number + bisect_right(foreign_before[cluster], number)])
    return swapped


def _swapped(examples: Sequence[Example], sides: Sequence[int], seed: int) -> list[Example | None]:
    """Two fields that are swapped come from one and the same other example."""
    joined = [_JOINT.join(example.texts[side] for side in sides) for example in examples]
    clusters = [example.cluster_key for example in examples]

    changed: list[Example | None] = []
    for example, other in zip(examples, swapped_texts(joined, clusters, seed), strict=True):
        if other is None:
            changed.append(None)
            continue
        for side, text in zip(sides, other.split(_JOINT, len(sides) - 1), strict=True):
            example = example.with_text(side, text)
        changed.append(example)
    return changed


def _with_candidates_shuffled(example: Example, seed: int) -> Example:
    candidates = tuple(shuffled_words(text, seed) for text in example.candidates)
    return replace(example, candidates=candidates)
