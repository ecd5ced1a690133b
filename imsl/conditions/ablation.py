"""Leaving out sentences of an example's context, to see which of them an answer rests on."""

import random
from collections.abc import Container, Sequence
from typing import NamedTuple

from imsl.conditions.phrase.base import keep_only
from imsl.data.examples import Example, Span
from imsl.data.phrases.words import sentences, touching


class ContextSentence(NamedTuple):
    """The characters from `start` to `end` of the field with the index `side`."""

    side: int
    start: int
    end: int


def sentences_of(example: Example, sides: Sequence[int]) -> list[ContextSentence]:
    """Those of the fields `sides` that can be left out. One with a marked phrase cannot: it is what is asked about."""
    found = []
    for side in sides:
        text = example.texts[side]
        for span in sentences(text) if text.strip() else ():
            if not touching(example.spans[side], span):
                found.append(ContextSentence(side, *span))
    return found


def draw_omissions(count: int, draws: int, seed: str) -> list[list[int]]:
    """For each ablation of a context with `count` sentences, the indices of those that it leaves out.

    The first leaves out none. Then each sentence is left out in turn or, if there are more than `draws`, so many
    random halves are (Cohen-Wang et al. 2024).
    """
    if count <= draws:
        return [[], *([index] for index in range(count))]
    generator = random.Random(seed)
    omissions: list[list[int]] = [[]]
    for _ in range(draws):
        omissions.append([index for index in range(count) if generator.random() < 0.5])
    return omissions


def without(example: Example, omitted: Sequence[ContextSentence]) -> Example:
    """The example without those sentences. The others keep their order, and what stands between neighbours."""
    for side in dict.fromkeys(sentence.side for sentence in omitted):
        starts = {sentence.start for sentence in omitted if sentence.side == side}
        example = keep_only(example, side, _stretches(example.texts[side], starts))
    return example


def _stretches(text: str, omitted_starts: Container[int]) -> list[Span]:
    """The runs of sentences that stay, each without the white space at its end."""
    stretches: list[Span] = []
    for start, end in sentences(text):
        if start in omitted_starts:
            continue
        if stretches and stretches[-1][1] == start:
            start = stretches.pop()[0]
        stretches.append((start, end))
    return [(start, start + len(text[start:end].rstrip())) for start, end in stretches]
