"""What the perturbations around a phrase share: their protocol, their random draws, and cutting a text."""

import hashlib
from collections.abc import Iterable
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

from imsl.data.examples import Example, Span
from imsl.data.forms import NARRATIVES
from imsl.data.phrases.words import touching
from imsl.errors import InputError, require_choice


@dataclass(frozen=True, kw_only=True)
class UnderProtocol:
    """`paper` keeps the faults of the rules of Cheng and Bhat (2024), and `corrected` mends them."""

    protocol: str = "paper"

    def __post_init__(self) -> None:
        require_choice("data.protocol", self.protocol, ("paper", "corrected"))


def require_narrative(example: Example, name: str) -> None:
    if example.form is not NARRATIVES:
        raise InputError(f"perturbation={name} applies to narratives, not to pairs. Choose none, remove or shuffle.")


def draw(example: Example, seed: int, *purpose: object) -> bytes:
    """32 random bytes that depend on the arguments alone.

    Examples of one cluster share them, so that the two continuations of a narrative follow the same perturbed text.
    """
    digest = _start_of_digest(seed, example.cluster_key).copy()
    digest.update(f"{purpose!r})".encode())
    return digest.digest()


@lru_cache(maxsize=16)
def _start_of_digest(seed: int, cluster: str) -> Any:
    """Cached, because a cluster's name is as long as its text, and each of the text's words has a draw."""
    return hashlib.sha256(f"({seed!r}, {cluster!r}, ".encode())


def keep_only(example: Example, side: int, parts: Iterable[Span]) -> Example:
    """Cuts the field with the index `side` down to `parts`, joined by spaces, and its spans to what is left of them."""
    source = example.texts[side]
    source_spans = example.spans[side]
    text = ""
    spans = []
    for first, stop in parts:
        if text:
            text += " "
        shift = len(text) - first
        for index in touching(source_spans, (first, stop)):
            start = max(source_spans[index][0], first)
            end = min(source_spans[index][1], stop)
            if start < end:
                spans.append((start + shift, end + shift))
        text += source[first:stop]
    return example.with_text(side, text, tuple(spans))
