import math
from dataclasses import dataclass

from imsl.conditions.marked import require_spans
from imsl.conditions.phrase.base import UnderProtocol, keep_only, require_narrative
from imsl.data.examples import Example
from imsl.data.phrases.words import chunks
from imsl.errors import require_number


@dataclass(frozen=True)
class Keep(UnderProtocol):
    """Only the last `percent` of a narrative's words remain, rounded up.

    Under `paper` the cut may fall in or after the idiom. Under `corrected` it moves back until the idiom is whole.

    Args:
        percent: From 1 to 100.
        protocol: `paper` keeps the faults of the paper's rules, and `corrected` mends them.
            See docs/reference/conditions.md.

    >>> from imsl import Example
    >>> from imsl.conditions.phrase import Keep
    >>> fields = {"narrative": "It got late. Jo hit the hay.", "continuation": "She slept."}
    >>> example = Example(id="1", fields=fields, spans=(((16, 27),), ()))
    >>> Keep(50)(example, seed=0).texts[0]
    'Jo hit the hay.'
    """

    percent: int = 50

    def __post_init__(self) -> None:
        super().__post_init__()
        require_number("perturbation.percent", self.percent, 1, 100, whole=True)

    @property
    def name(self) -> str:
        return f"keep_{self.percent}"

    def __call__(self, example: Example, seed: int) -> Example:
        require_narrative(example, "keep")
        if self.percent == 100:
            return example
        word_starts = [start for start, _ in chunks(example.idiom_text)]
        kept = math.ceil(len(word_starts) * self.percent / 100)
        cut = word_starts[-kept] if kept < len(word_starts) else 0

        if self.protocol == "corrected":
            spans = require_spans(example, example.idiom_side)
            for start, end in reversed(spans):
                cuts_through = start < cut < end
                loses_last_occurrence = start < cut and (start, end) == spans[-1]
                if cuts_through or loses_last_occurrence:
                    cut = max((word for word in word_starts if word <= start), default=start)
        return keep_only(example, example.idiom_side, [(cut, len(example.idiom_text))])
