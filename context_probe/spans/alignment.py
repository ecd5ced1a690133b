"""How the two texts of a pair differ."""

from typing import NamedTuple

import regex
from rapidfuzz.distance import Indel

from imsl.data.examples import Span, Spans
from imsl.data.phrases.words import touching, words

# A word or two that both sides share within a rewrite, such as "the" or "of the", is chance and not context.
_LONGEST_CHANCE_RUN = 2
_SENTENCE_END = regex.compile(r"\p{Sentence_Terminal}")
_SPACE_SEPARATED = regex.compile(r"\S+")


def trim_shared_words(first: str, second: str) -> tuple[Spans, Spans]:
    """Cheng and Bhat's rule: cut the space-separated words shared at the start, then at the end, but leave one."""
    left, right = (list(_SPACE_SEPARATED.finditer(text)) for text in (first, second))
    spare = min(len(left), len(right)) - 1
    if spare < 0:
        return (), ()
    head = tail = 0
    while head < spare and left[head][0].lower() == right[head][0].lower():
        head += 1
    while head + tail < spare and left[-1 - tail][0].lower() == right[-1 - tail][0].lower():
        tail += 1
    return ((left[head].start(), left[-1 - tail].end()),), ((right[head].start(), right[-1 - tail].end()),)


class Edit(NamedTuple):
    """Words `first` up to `stop` of one text became words `other_first` up to `other_stop` of the other."""

    first: int
    stop: int
    other_first: int
    other_stop: int

    def touches(self, first: int, stop: int) -> bool:
        return self.first <= stop and first <= self.stop


class Alignment:
    """The edits that turn a text into another, word by word, whatever their case, spacing and punctuation."""

    def __init__(self, text: str, other: str) -> None:
        self.words, self.other_words = words(text), words(other)
        self.edits: list[Edit] = []
        for step in Indel.opcodes(self.words.keys, self.other_words.keys):
            if step.tag == "equal":
                continue
            edit = Edit(step.src_start, step.src_end, step.dest_start, step.dest_end)
            if self.edits and self._are_one(self.edits[-1], edit, other):
                before = self.edits.pop()
                edit = Edit(before.first, edit.stop, before.other_first, edit.other_stop)
            self.edits.append(edit)

    def _are_one(self, before: Edit, after: Edit, other: str) -> bool:
        if after.first - before.stop > _LONGEST_CHANCE_RUN:
            return False
        # A sentence added in front is no part of a rewrite near the start of the next one.
        around = self.other_words.spans[max(0, before.other_stop - 1) : before.other_stop + 1]
        return len(around) < 2 or not _SENTENCE_END.search(other, around[0][1], around[1][0])

    def counterpart(self, first: int, stop: int) -> Span | None:
        """What the other text has in place of words `first` up to `stop`: at least one word, if it has any."""
        touching = [edit for edit in self.edits if edit.touches(first, stop)]
        earlier = [edit for edit in self.edits if edit.stop < first]
        shift = earlier[-1].other_stop - earlier[-1].stop if earlier else 0
        other_first, other_stop = first + shift, stop + shift
        if touching:
            other_first = touching[0].other_first - max(0, touching[0].first - first)
            other_stop = touching[-1].other_stop + max(0, stop - touching[-1].stop)
        if not self.other_words.keys:
            return None
        if other_first == other_stop:
            other_first = max(0, other_first - 1)
            other_stop = other_first + 1
        return self.other_words.span(other_first, other_stop)

    def counterparts(self, spans: Spans) -> Spans:
        """The words of the other text that replace those under `spans`."""
        found: list[Span] = []
        for span in spans:
            inside = touching(self.words.spans, span)
            if inside and (other := self.counterpart(inside[0], inside[-1] + 1)):
                found.append((found.pop()[0] if found and other[0] < found[-1][1] else other[0], other[1]))
        return tuple(found)
