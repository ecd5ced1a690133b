from context_probe.perturbations.base import UnderProtocol
from context_probe.records import IdiomPair


class Intact(UnderProtocol):
    """The example as it is.

    Args:
        protocol: `paper` keeps the faults of the paper's rules, and `corrected` mends them. See docs/corpora.md.

    >>> example = IdiomPair(id="1", kind="narrative", texts=("It got late. Jo hit the hay.", "She slept."),
    ...                     spans=(((16, 27),), ()))
    >>> Intact()(example, seed=0) == example
    True
    """

    name = "none"

    def __call__(self, example: IdiomPair, seed: int) -> IdiomPair:
        return example
