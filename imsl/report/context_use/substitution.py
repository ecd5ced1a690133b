"""What a model answers when the passage gives its question another answer."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from imsl.conditions.substitute import Substitute
from imsl.data.metrics import Floats, Metric
from imsl.data.open_questions import FOLLOWS_CONTEXT, KEEPS_ANSWER
from imsl.data.runs import Prediction
from imsl.report.changes import restricted
from imsl.report.context_use.models import DiagnosedModel
from imsl.report.statistics import Sample


def stored(field: str) -> Metric:
    """The metric whose value each prediction has in that field."""

    def metric(predictions: Sequence[Prediction]) -> Floats:
        return np.array([prediction.details[field] for prediction in predictions], dtype=float)

    return metric


@dataclass(frozen=True)
class Substitution:
    """For each question, whether the model `follows` the changed passage, and whether it `keeps` the old answer."""

    follows: Sample
    keeps: Sample

    @classmethod
    def of(cls, model: DiagnosedModel) -> "Substitution | None":
        """On all the questions that have a substitute, if there are any."""
        follows = model.sample([Substitute.name], stored(FOLLOWS_CONTEXT))
        keeps = model.sample([Substitute.name], stored(KEEPS_ANSWER))
        return cls(follows, keeps) if follows and keeps else None

    def in_conflict(self, model: DiagnosedModel) -> "Substitution | None":
        """On those that the model gets right without a passage. Only there do its memory and the passage conflict."""
        if model.partial is None:
            return None
        known = _ids_where(model.partial) & set(self.follows.ids)
        return Substitution(restricted(self.follows, known), restricted(self.keeps, known)) if known else None

    @cached_property
    def decided(self) -> Sample:
        """`follows` for the questions that got one of the two answers. Any other shows only that it is hard."""
        return restricted(self.follows, _ids_where(self.follows) | _ids_where(self.keeps))

    @property
    def size(self) -> int:
        return len(self.follows.ids)


def _ids_where(sample: Sample) -> set[str]:
    """Of the examples that count as 1 in half of the seeds or more."""
    return {id for id, mean in zip(sample.ids, sample.values.mean(axis=0), strict=True) if mean >= 0.5}
