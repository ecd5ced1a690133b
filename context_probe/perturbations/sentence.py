from context_probe.perturbations.base import UnderProtocol, keep_only, require_narrative, require_spans
from context_probe.records import IdiomPair, Span
from context_probe.spans.words import sentences, touching


class Sentence(UnderProtocol):
    """Only the sentences of a narrative that hold the idiom remain.

    Args:
        protocol: `paper` keeps the faults of the paper's rules, and `corrected` mends them. See docs/corpora.md.

    >>> example = IdiomPair(id="1", kind="narrative", texts=("It got late. Jo hit the hay.", "She slept."),
    ...                     spans=(((16, 27),), ()))
    >>> Sentence()(example, seed=0).texts[0]
    'Jo hit the hay.'
    """

    name = "sentence"

    def __call__(self, example: IdiomPair, seed: int) -> IdiomPair:
        require_narrative(example, self.name)
        text, spans = example.idiom_text, require_spans(example, example.idiom_side)
        parts: list[Span] = []
        for start, end in sentences(text):
            if touching(spans, (start, end)):
                parts.append((parts.pop()[0] if parts and parts[-1][1] == start else start, end))
        trimmed = [(start, start + len(text[start:end].rstrip())) for start, end in parts]
        return keep_only(example, example.idiom_side, trimmed)
