from context_probe.perturbations.base import UnderProtocol
from context_probe.records import IdiomPair


class Intact(UnderProtocol):
    """The example as it is."""

    name = "none"

    def __call__(self, example: IdiomPair, seed: int) -> IdiomPair:
        return example
