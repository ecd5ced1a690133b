from context_probe.perturbations.base import UnderProtocol, context_sides, require_spans
from context_probe.records import IdiomPair


class Remove(UnderProtocol):
    """Only the idiom remains and, in a pair, the words that replace it. The protocols differ in their spans alone.

    Args:
        protocol: `paper` keeps the faults of the paper's rules, and `corrected` mends them. See docs/corpora.md.

    >>> example = IdiomPair(id="1", kind="narrative", texts=("It got late. Jo hit the hay.", "She slept."),
    ...                     spans=(((16, 27),), ()))
    >>> Remove()(example, seed=0).texts
    ('hit the hay', 'She slept.')
    """

    name = "remove"

    def __call__(self, example: IdiomPair, seed: int) -> IdiomPair:
        for side in context_sides(example):
            require_spans(example, side)
            phrases = [" ".join(marked.split()) for marked in example.marked(side)]
            spans, start = [], 0
            for phrase in phrases:
                spans.append((start, start + len(phrase)))
                start += len(phrase) + 1
            example = example.with_text(side, " ".join(phrases), tuple(spans))
        return example
