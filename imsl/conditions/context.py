"""The conditions `partial` and `swap_N`, which take an example's context away, whatever its corpus calls that."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from imsl.conditions.fields import FieldChange, swapped_texts
from imsl.conditions.marked import context_sides, only_marked_words
from imsl.data.examples import Example
from imsl.data.forms import TEXTS

PARTIAL = "partial"
SWAP = "swap"
NO_PARTIAL_INPUT = (
    "has no context to take away. That needs two texts, a text with a phrase, or candidates with a context. "
    "Name the missing column as data.columns.text2, data.columns.idiom or data.columns.context."
)
OR_NAME_GROUPS = "If a column links each text with an edited twin, name it as data.columns.group."  # for a diagnosis
_SLOT = "\0"  # where the phrase stands in a context


@dataclass(frozen=True)
class ContextChange:
    """Leaves only the partial input, or gives it the context of an example from another cluster.

    Args:
        change: `partial` or `swap`.
        draw: Which of several independent swaps it is, from 1.
        field: The field that is the context. With None, the context is whatever surrounds the marked phrase.

    >>> ContextChange.parse("swap_2")
    ContextChange(change='swap', draw=2, field=None)
    """

    change: str
    draw: int = 1
    field: str | None = None

    @classmethod
    def parse(cls, name: str) -> "ContextChange | None":
        """The change with that name, or None if the name is of another kind."""
        if name == PARTIAL:
            return cls(PARTIAL)
        found = re.fullmatch(rf"{SWAP}_([1-9][0-9]?)", name)
        return cls(SWAP, int(found[1])) if found else None

    @property
    def name(self) -> str:
        return PARTIAL if self.change == PARTIAL else f"{SWAP}_{self.draw}"

    def apply_all(self, examples: Sequence[Example], seed: int) -> list[Example | None]:
        """Each example of a split after the change. It is None where the example has no context to change."""
        # A job's seed is below 2^32, so no two draws share theirs.
        own_seed = seed + (self.draw - 1) * 2**32

        if self.field:
            change = "remove" if self.change == PARTIAL else "swap"
            return FieldChange(change, self.field).apply_all(examples, own_seed)
        if self.change == PARTIAL:
            return [_phrase_alone(example) for example in examples]

        contexts = [_around_phrase(example) for example in examples]
        clusters = [example.cluster_key for example in examples]
        changed: list[Example | None] = []
        for example, context in zip(examples, swapped_texts(contexts, clusters, own_seed), strict=True):
            changed.append(_in_context(example, context) if context and example.has_span else None)
        return changed


def _phrase_alone(example: Example) -> Example | None:
    sides = context_sides(example)
    if not all(example.spans[side] for side in sides):
        return None
    bare = only_marked_words(example)
    if example.form is TEXTS and example.idiom and len(sides) == 1:
        # The citation form, since an inflection or a capital letter would tell of the context.
        return bare.with_text(example.idiom_side, example.idiom, ((0, len(example.idiom)),))
    return bare


def _around_phrase(example: Example) -> str:
    """The text that holds the phrase, with a slot in the phrase's place. It is empty if there is no phrase."""
    if not example.has_span:
        return ""
    spans = example.spans[example.idiom_side]
    before = example.idiom_text[: spans[0][0]]
    after = example.idiom_text[spans[-1][1] :]
    return before.replace(_SLOT, " ") + _SLOT + after


def _in_context(example: Example, context: str) -> Example:
    """Puts the example's phrase into the slot of another context. Its other text then no longer follows from it."""
    before, _, after = context.partition(_SLOT)
    spans = example.spans[example.idiom_side]
    phrase = example.idiom_text[spans[0][0] : spans[-1][1]]
    shift = len(before) - spans[0][0]
    moved = tuple((start + shift, end + shift) for start, end in spans)
    return example.with_text(example.idiom_side, before + phrase + after, moved)
