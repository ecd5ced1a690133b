"""A condition is a perturbation of the context, crossed with keeping or replacing the idiom."""

import re
from collections.abc import Iterable
from dataclasses import dataclass

from context_probe.perturbations import Intact, Keep, RandomIdiom, Remove, Sentence, Shuffle
from context_probe.perturbations.base import MissingSpanError, Perturbation
from context_probe.records import IdiomPair, Kind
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

    perturbation: Perturbation
    idiom: str = "kept"

    def __post_init__(self) -> None:
        require_choice("idiom", self.idiom, ("kept", "random"))

    @property
    def name(self) -> str:
        return condition_name(self.perturbation.name, self.idiom)

    def apply(self, example: IdiomPair, seed: int) -> IdiomPair | None:
        """The perturbed example, or None if it lacks a span that this needs.

        Args:
            example: It is not changed.
            seed: Of shuffling and random strings.

        >>> print(Condition.parse("remove").apply(IdiomPair(id="1", kind="pair", texts=("No span.", "None.")), 0))
        None
        """
        if self.idiom == "random" and not example.has_span:
            return None
        try:
            perturbed = self.perturbation(example, seed)
        except MissingSpanError:
            return None
        # The paper's `keep` can cut the whole idiom away, which leaves nothing to replace.
        if self.idiom == "random" and perturbed.has_span:
            return RandomIdiom(protocol=getattr(self.perturbation, "protocol", "corrected"))(perturbed, seed)
        return perturbed

    @classmethod
    def parse(cls, name: str, protocol: str = "paper") -> "Condition":
        """The condition whose `name` is given.

        Args:
            name: Such as `shuffle`, `keep_30` or `remove_random`.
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
        raise InputError(
            f"{name} is not a condition. Choose none, random, remove, shuffle, sentence or keep_PERCENT; "
            "the last four may end in _random. One of your own is named by its file in the config group `perturbation`."
        )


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
