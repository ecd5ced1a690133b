"""What the conditions on a marked phrase have in common: which words are the phrase, and which its context."""

from imsl.conditions.base import MissingSpanError
from imsl.data.examples import Example, Spans
from imsl.data.forms import PAIRS, TEXTS


def context_sides(example: Example) -> tuple[int, ...]:
    """The indices of the fields whose unmarked words are context.

    Both texts of a pair are, and both of two texts that each have the phrase. A narrative's continuation never is.
    """
    both_have_phrase = example.form is TEXTS and sum(map(bool, example.spans)) == 2
    if example.form is PAIRS or both_have_phrase:
        return 0, 1
    return (example.idiom_side,)


def require_spans(example: Example, side: int) -> Spans:
    """The spans of the field with the index `side`. Raises `MissingSpanError` if it has none."""
    if not example.spans or not example.spans[side]:
        raise MissingSpanError(f"{example.id} has no span to keep. Give it one in data.span_overrides.")
    return example.spans[side]


def only_marked_words(example: Example) -> Example:
    """The example without the context of its phrase. Marked words that stood apart are joined by a space."""
    for side in context_sides(example):
        require_spans(example, side)
        phrases = [" ".join(marked.split()) for marked in example.marked(side)]
        spans = []
        start = 0
        for phrase in phrases:
            spans.append((start, start + len(phrase)))
            start += len(phrase) + 1
        example = example.with_text(side, " ".join(phrases), tuple(spans))
    return example
