"""A condition: a change to the context, crossed with keeping or replacing the marked phrase."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace

from imsl.conditions.base import MissingSpanError, Perturbation, SplitChange
from imsl.conditions.context import ContextChange
from imsl.conditions.fields import FieldChange
from imsl.conditions.phrase import Intact, Keep, RandomIdiom, Remove, Sentence, Shuffle
from imsl.conditions.substitute import Substitute
from imsl.data.examples import Example
from imsl.errors import InputError, require_choice

__all__ = ["Condition"]

INTACT = Intact.name
# The usual conditions for examples with a marked phrase.
AROUND_PHRASE = ("remove", "shuffle", "random", "remove_random")


@dataclass(frozen=True)
class Condition:
    """What is done to the examples of a split before a system sees them.

    Args:
        perturbation: What is done to the context.
        idiom: `kept`, or `random` to replace the marked phrase with random letters.

    >>> from imsl.conditions.condition import Condition
    >>> from imsl.conditions.phrase import Remove
    >>> Condition(Remove(), idiom="random").name
    'remove_random'
    """

    perturbation: Perturbation | SplitChange
    idiom: str = "kept"

    def __post_init__(self) -> None:
        require_choice("idiom", self.idiom, ("kept", "random"))

    @classmethod
    def parse(cls, name: str, protocol: str = "paper") -> "Condition":
        """The built-in condition with that name.

        Args:
            name: Such as `shuffle`, `keep_30`, `remove_random` or `swap_premise`.
            protocol: `paper` keeps the faults of the paper's rules, and `corrected` mends them.
                See docs/reference/conditions.md.

        >>> from imsl.conditions.condition import Condition
        >>> Condition.parse("keep_30").perturbation
        Keep(protocol='paper', percent=30)
        """
        of_context = INTACT if name == "random" else name.removesuffix("_random")
        idiom = "kept" if of_context == name else "random"

        share = re.fullmatch(r"keep_([0-9]{1,3})", of_context)
        if share:
            return cls(Keep(int(share[1]), protocol=protocol), idiom)
        for perturbation in (Intact, Remove, Shuffle, Sentence):
            if perturbation.name == of_context:
                return cls(perturbation(protocol=protocol), idiom)
        if name == Substitute.name:
            return cls(Substitute())
        change = ContextChange.parse(of_context) or FieldChange.parse(of_context)
        if change:
            return cls(change, idiom)
        raise InputError(
            f"{name} is not a condition. Choose none, partial, swap_1, remove_FIELD, shuffle_FIELD or swap_FIELD. "
            "Around a marked phrase, there are also random, remove, shuffle, sentence and keep_PERCENT, and a name may "
            "end in _random. Open questions have substitute. One of your own is named by its file in the config "
            "group `perturbation`."
        )

    @property
    def name(self) -> str:
        return condition_name(self.perturbation.name, self.idiom)

    @property
    def needs_phrase(self) -> bool:
        """Whether it is a built-in condition that works around a marked phrase."""
        return self.idiom == "random" or isinstance(self.perturbation, Remove | Shuffle | Sentence | Keep)

    @property
    def requirement(self) -> str:
        """What an example lacks if the condition does not apply to it, for messages."""
        if isinstance(self.perturbation, Substitute):
            return "fitting substitute for their answer"
        return "text to swap with" if self.name.startswith("swap_") and self.idiom == "kept" else "span"

    def with_context(self, field: str | None) -> "Condition":
        """Tells `partial` and `swap_N` which field is the context. Any other condition stays as it is."""
        if isinstance(self.perturbation, ContextChange):
            return replace(self, perturbation=replace(self.perturbation, field=field))
        return self

    def apply(self, example: Example, seed: int) -> Example | None:
        """The example under this condition, or None if it lacks a span that the condition needs."""
        return self.apply_all([example], seed)[0]

    def apply_all(self, examples: Sequence[Example], seed: int) -> list[Example | None]:
        """`apply` for each example of a split. A swap finds its texts among them."""
        if isinstance(self.perturbation, SplitChange):
            changed = self.perturbation.apply_all(examples, seed)
        else:
            changed = [_unless_span_is_missing(self.perturbation, example, seed) for example in examples]
        if self.idiom == "kept":
            return changed

        replacing = RandomIdiom(protocol=getattr(self.perturbation, "protocol", "corrected"))
        results: list[Example | None] = []
        for before, after in zip(examples, changed, strict=True):
            if after is None or not before.has_span:
                results.append(None)
            elif after.has_span:
                results.append(replacing(after, seed))
            else:  # the paper's `keep` can cut the whole phrase away, which leaves nothing to replace
                results.append(after)
        return results


def condition_name(perturbation: str, idiom: str) -> str:
    """The name of the condition that crosses the perturbation of that name with `idiom`."""
    if idiom == "kept":
        return perturbation
    return "random" if perturbation == INTACT else f"{perturbation}_random"


def _unless_span_is_missing(perturbation: Perturbation, example: Example, seed: int) -> Example | None:
    try:
        return perturbation(example, seed)
    except MissingSpanError:
        return None
