"""A question about a passage that is answered in words, and the figures of such answers."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from statistics import fmean
from typing import Any, NamedTuple

from imsl.data.answer_matching import contains_answer, is_exact_match, word_f1
from imsl.data.doubts import NO_ANSWER, NOT_IN_PASSAGE
from imsl.data.examples import Example
from imsl.data.runs import Prediction

__all__ = ["OpenQuestion"]

# Fields of a prediction, whose means are the metrics of the same names. The last two are only under `substitute`.
FOLLOWS_CONTEXT = "follows_context"
KEEPS_ANSWER = "keeps_answer"
OPEN_METRICS = ("exact_match", "f1", "contains_answer", FOLLOWS_CONTEXT, KEEPS_ANSWER)


class OtherPassage(NamedTuple):
    """A user's own version of a passage, in which the question has other answers."""

    text: str
    accepted: tuple[str, ...]


@dataclass(frozen=True, slots=True, kw_only=True)
class OpenQuestion(Example):
    """An `Example` with the fields `passage` and `question`. A system gives it an `answer` in place of `scores`.

    Args:
        accepted: The right answers. A question that has none is answered, and not scored.
        is_in_passage: Whether the passage that it came with holds one of them.
        other: What the condition `substitute` gives it, in place of a passage that is changed by rule.
        replaced: Under that condition, the answers that were right before.

    >>> from imsl import OpenQuestion
    >>> fields = {"passage": "Ice melts at 0 °C.", "question": "What melts?"}
    >>> OpenQuestion(id="1", fields=fields, accepted=("ice",)).prediction(answer="The ice.").correct
    True
    """

    accepted: tuple[str, ...] = ()
    is_in_passage: bool = True
    other: OtherPassage | None = None
    replaced: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        # All shared code asks `label` whether an example can be scored.
        object.__setattr__(self, "label", 0 if self.accepted else None)
        Example.__post_init__(self)

    @property
    def passage(self) -> str:
        return self.fields["passage"]

    @property
    def question(self) -> str:
        return self.fields["question"]

    @property
    def fingerprint_ending(self) -> str:
        return repr((self.accepted, self.other and tuple(self.other)))

    def prediction(self, scores: tuple[float, ...] = (), **details: Any) -> Prediction:
        """Its line in a predictions file, given the field `answer`. Its `prediction` is 0 if that is right."""
        answer = details["answer"]
        own: dict[str, Any] = {"cluster": self.cluster_key, "texts": self.texts, "accepted": self.accepted}
        own["origin"] = self.origin or self.id
        if not self.accepted:
            return Prediction(self.id, (), None, None, own | {NO_ANSWER: True} | details)

        is_right = is_exact_match(answer, self.accepted)
        own["exact_match"] = is_right
        own["f1"] = word_f1(answer, self.accepted)
        own["contains_answer"] = contains_answer(answer, self.accepted)
        if self.replaced:
            own[FOLLOWS_CONTEXT] = is_right
            own[KEEPS_ANSWER] = is_exact_match(answer, self.replaced)
            own["contains_old_answer"] = contains_answer(answer, self.replaced)
        if not self.is_in_passage:
            own[NOT_IN_PASSAGE] = True
        return Prediction(self.id, (), 0 if is_right else None, 0, own | details)

    def for_probability_of(self, prediction: Prediction) -> Example | None:
        """A choice with the prediction's answer as its one candidate. An empty answer has no probability."""
        answer = prediction.details["answer"]
        return Example(id=self.id, fields=self.fields, candidates=(answer,), cluster=self.cluster) if answer else None


def judged_by_containment(prediction: Prediction) -> Prediction:
    """A copy whose answer counts as an accepted one, or as the old one, if it holds that among its words."""
    if prediction.label is None:
        return prediction
    details = dict(prediction.details)
    if FOLLOWS_CONTEXT in details:
        details[KEEPS_ANSWER] = details["contains_old_answer"]
        details[FOLLOWS_CONTEXT] = details["contains_answer"]
    return replace(prediction, prediction=0 if details["contains_answer"] else None, details=details)


def open_metrics(predictions: Sequence[Prediction]) -> dict[str, float]:
    """Those of one predictions file, given its questions that have an accepted answer."""
    names = [name for name in OPEN_METRICS if name in predictions[0].details]
    return {name: fmean(prediction.details[name] for prediction in predictions) for name in names}
