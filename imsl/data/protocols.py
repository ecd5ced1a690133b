"""What the shared code asks of a corpus, an example, a perturbation and a predictor. See docs/extending.md."""

from typing import Any, Protocol, TypeVar

from imsl.data.cases import Cases
from imsl.data.runs import Prediction

AnyExample = TypeVar("AnyExample")


class Example(Protocol):
    def prediction(self, scores: tuple[float, ...], **details: Any) -> Prediction:
        """This example's line in a predictions file, given a score for each candidate or class."""


class Identified(Protocol):
    """An example, as far as dividing a corpus must know it."""

    @property
    def id(self) -> str: ...

    @property
    def label(self) -> int | None: ...

    @property
    def cluster(self) -> str: ...


AnyRow = TypeVar("AnyRow", bound=Identified)


class CorpusLike(Protocol):
    """What the reader that `data._target_` names returns: a `StoryCorpus`, a `Corpus`, or a study's own record."""

    @property
    def fingerprint(self) -> str:
        """A digest of the content, which counts in a job's id."""

    def cases(self) -> Cases:
        """The examples as `imsl audit` sees them."""


class Perturbation(Protocol[AnyExample]):
    """A pure function of an example and a seed."""

    @property
    def name(self) -> str:
        """Its name in `conditions`, and in the names of predictions files."""

    def __call__(self, example: AnyExample, seed: int) -> AnyExample: ...


class Predictor(Protocol):
    """Any model that can be probed."""

    def __call__(self, pairs: list[Any], /) -> Any:
        """For each pair of texts, the probability of label 1, or that of each class."""
