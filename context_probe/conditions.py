"""A condition is a perturbation of the context, crossed with keeping or replacing the idiom."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

from context_probe.context import with_context_changed, with_field_changed
from context_probe.perturbations import Intact, Keep, RandomIdiom, Remove, Sentence, Shuffle
from context_probe.perturbations.base import MissingSpanError, Perturbation
from context_probe.records import IdiomPair, Kind
from imsl.data.context import ContextChange
from imsl.data.fields import CHANGES, FieldChange
from imsl.errors import InputError, require_choice

_FOR_PAIRS = ("none", "remove", "shuffle", "random", "remove_random")
_STUDY: dict[Kind, tuple[str, ...]] = {
    "pair": _FOR_PAIRS,
    "narrative": (*_FOR_PAIRS, "sentence", "sentence_random", *(f"keep_{percent}" for percent in range(10, 100, 10))),
}


@dataclass(frozen=True)
class Condition:
    """A perturbation and what becomes of the idiom. Random strings follow its `protocol`, or else `corrected`.

    Args:
        perturbation: What is done to the context.
        idiom: `kept`, or `random` to replace it with random letters.

    >>> Condition(Remove(), idiom="random").name
    'remove_random'
    """

    perturbation: Perturbation | FieldChange | ContextChange
    idiom: str = "kept"

    def __post_init__(self) -> None:
        require_choice("idiom", self.idiom, ("kept", "random"))

    @property
    def name(self) -> str:
        return condition_name(self.perturbation.name, self.idiom)

    def with_context(self, field: str | None) -> "Condition":
        """Tells `partial` and `swap_N` which field is the context."""
        if isinstance(self.perturbation, ContextChange):
            return replace(self, perturbation=replace(self.perturbation, field=field))
        return self

    def apply(self, example: IdiomPair, seed: int) -> IdiomPair | None:
        """The perturbed example, or None if it lacks a span that this needs.

        Args:
            example: It is not changed.
            seed: Of shuffling and random strings.

        >>> print(Condition.parse("remove").apply(IdiomPair(id="1", kind="pair", texts=("No span.", "None.")), 0))
        None
        """
        return self.apply_all([example], seed)[0]

    def apply_all(self, examples: Sequence[IdiomPair], seed: int) -> list[IdiomPair | None]:
        """`apply` for a whole split, among whose examples a swap finds its texts."""
        if isinstance(self.perturbation, FieldChange):
            changed = with_field_changed(self.perturbation, examples, seed)
        elif isinstance(self.perturbation, ContextChange):
            changed = with_context_changed(self.perturbation, examples, seed)
        else:
            changed = [_unless_span_is_missing(self.perturbation, example, seed) for example in examples]
        return [
            after and self._with_idiom(before, after, seed) for before, after in zip(examples, changed, strict=True)
        ]

    def _with_idiom(self, example: IdiomPair, perturbed: IdiomPair, seed: int) -> IdiomPair | None:
        if self.idiom == "random" and not example.has_span:
            return None
        # The paper's `keep` can cut the whole idiom away, which leaves nothing to replace.
        if self.idiom == "random" and perturbed.has_span:
            return RandomIdiom(protocol=getattr(self.perturbation, "protocol", "corrected"))(perturbed, seed)
        return perturbed

    @classmethod
    def parse(cls, name: str, protocol: str = "paper") -> "Condition":
        """The condition whose `name` is given.

        Args:
            name: Such as `shuffle`, `keep_30`, `remove_random` or `swap_premise`.
            protocol: `paper` keeps the faults of the paper's rules, and `corrected` mends them. See docs/corpora.md.

        >>> Condition.parse("keep_30").perturbation
        Keep(protocol='paper', percent=30)
        """
        context = Intact.name if name == "random" else name.removesuffix("_random")
        idiom = "kept" if context == name else "random"
        if share := re.fullmatch(r"keep_([0-9]{1,3})", context):
            return cls(Keep(int(share[1]), protocol=protocol), idiom)
        for perturbation in (Intact, Remove, Shuffle, Sentence):
            if perturbation.name == context:
                return cls(perturbation(protocol=protocol), idiom)
        if change := ContextChange.parse(context) or FieldChange.parse(context):
            return cls(change, idiom)
        raise InputError(
            f"{name} is not a condition. Choose none, random, remove, shuffle, sentence, keep_PERCENT, partial, "
            "swap_1, remove_FIELD, shuffle_FIELD or swap_FIELD; all but the first two may end in _random. "
            "One of your own is named by its file in the config group `perturbation`."
        )


def _unless_span_is_missing(perturbation: Perturbation, example: IdiomPair, seed: int) -> IdiomPair | None:
    try:
        return perturbation(example, seed)
    except MissingSpanError:
        return None


def text_conditions(examples: Sequence[IdiomPair]) -> list[str]:
    """What a probe tries on texts: each change to each field, and those around the phrase if there is one."""
    fields = examples[0].field_names
    changes = CHANGES if len(fields) > 1 else ["shuffle"]  # without its one text, an example says nothing
    around_phrase = _FOR_PAIRS if any(example.has_span for example in examples) else ()
    return [*around_phrase, *(f"{change}_{field}" for change in changes for field in fields)]


def condition_name(perturbation: str, idiom: str) -> str:
    return perturbation if idiom == "kept" else "random" if perturbation == Intact.name else f"{perturbation}_random"


def study_conditions(kind: Kind, protocol: str = "paper") -> tuple[Condition, ...]:
    """The conditions behind the paper's tables, the intact one first."""
    require_choice("kind", kind, _STUDY)
    return tuple(Condition.parse(name, protocol) for name in _STUDY[kind])


def chosen_conditions(wanted: Iterable[str | Condition] | None, kind: Kind, protocol: str) -> list[Condition]:
    """The intact one, then those that are `wanted`, each once. By default, the paper's."""
    listed = [Intact.name, *(study_conditions(kind, protocol) if wanted is None else wanted)]
    parsed = (Condition.parse(item, protocol) if isinstance(item, str) else item for item in listed)
    return list({condition.name: condition for condition in parsed}.values())
