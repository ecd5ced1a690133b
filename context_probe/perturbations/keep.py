import math
from dataclasses import dataclass

from context_probe.perturbations.base import UnderProtocol, keep_only, require_narrative, require_spans
from context_probe.records import IdiomPair
from context_probe.spans.words import chunks
from imsl.errors import require_number


@dataclass(frozen=True)
class Keep(UnderProtocol):
    """Only the last `percent` of a narrative's words remain, rounded up.

    Under `paper` the cut may fall in or after the idiom. Under `corrected` it moves back until the idiom is whole.

    Args:
        percent: From 1 to 100.
        protocol: `paper` keeps the faults of the paper's rules, and `corrected` mends them. See docs/corpora.md.

    >>> example = IdiomPair(id="1", kind="narrative", texts=("It got late. Jo hit the hay.", "She slept."),
    ...                     spans=(((16, 27),), ()))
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

    def __call__(self, example: IdiomPair, seed: int) -> IdiomPair:
        require_narrative(example, "keep")
        starts = [start for start, _ in chunks(example.idiom_text)]
        kept = math.ceil(len(starts) * self.percent / 100)
        if self.percent == 100:
            return example
        cut = starts[-kept] if kept < len(starts) else 0
        if self.protocol == "corrected":
            spans = require_spans(example, example.idiom_side)
            for start, end in reversed(spans):
                if start < cut and (cut < end or (start, end) == spans[-1]):
                    cut = max((word for word in starts if word <= start), default=start)
        return keep_only(example, example.idiom_side, [(cut, len(example.idiom_text))])
