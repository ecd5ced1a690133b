from imsl.conditions.marked import require_spans
from imsl.conditions.phrase.base import UnderProtocol, keep_only, require_narrative
from imsl.data.examples import Example, Span
from imsl.data.phrases.words import sentences, touching


class Sentence(UnderProtocol):
    """Only the sentences of a narrative that hold the idiom remain.

    Args:
        protocol: `paper` keeps the faults of the paper's rules, and `corrected` mends them.
            See docs/reference/conditions.md.

    >>> from imsl import Example
    >>> from imsl.conditions.phrase import Sentence
    >>> fields = {"narrative": "It got late. Jo hit the hay.", "continuation": "She slept."}
    >>> example = Example(id="1", fields=fields, spans=(((16, 27),), ()))
    >>> Sentence()(example, seed=0).texts[0]
    'Jo hit the hay.'
    """

    name = "sentence"

    def __call__(self, example: Example, seed: int) -> Example:
        require_narrative(example, self.name)
        text = example.idiom_text
        spans = require_spans(example, example.idiom_side)
        parts: list[Span] = []
        for start, end in sentences(text):
            if not touching(spans, (start, end)):
                continue
            follows_the_last = parts and parts[-1][1] == start
            if follows_the_last:  # they become one part, so that the space between them stays as it is
                start = parts.pop()[0]
            parts.append((start, end))
        trimmed = [(start, start + len(text[start:end].rstrip())) for start, end in parts]
        return keep_only(example, example.idiom_side, trimmed)
