"""What an accuracy must beat to mean anything: guessing, and giving every example the same answer."""

import math
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from statistics import fmean

from imsl.data.answer_matching import answer_key
from imsl.data.runs import Prediction

CHANCE, CONSTANT = "Chance", "The best constant answer"


@dataclass(frozen=True)
class Baselines:
    """Two accuracies, in percent."""

    chance: float
    constant: float

    @classmethod
    def of(cls, predictions: Iterable[Prediction]) -> "Baselines | None":
        """On the labelled examples among one seed's predictions, if there are any."""
        if not (labelled := [p for p in predictions if p.label is not None]):
            return None
        if not labelled[0].scores:
            return cls.of_open_questions(labelled)
        right = Counter(index for p in labelled for index in p.answers)
        chance = fmean(len(p.answers) / len(p.scores) for p in labelled)
        return cls(100 * chance, 100 * max(right.values()) / len(labelled))

    @classmethod
    def of_open_questions(cls, predictions: Sequence[Prediction]) -> "Baselines":
        """They have no options to draw from. A guesser does best by always giving the commonest answer."""
        accepted_for: Counter[str] = Counter()  # by answer, the number of questions
        for prediction in predictions:
            accepted_for.update(set(map(answer_key, prediction.details["accepted"])))
        commonest = 100 * max(accepted_for.values()) / len(predictions)
        return cls(commonest, commonest)

    @classmethod
    def of_groups(cls, groups: Sequence[Sequence[Prediction]]) -> "Baselines":
        """For the share of a contrast set's groups that are wholly right."""
        chance = fmean(math.prod(len(p.answers) / len(p.scores) for p in group) for group in groups)
        right = Counter(index for group in groups for index in set.intersection(*({*p.answers} for p in group)))
        return cls(100 * chance, 100 * max(right.values(), default=0) / len(groups))

    @property
    def by_name(self) -> dict[str, float]:
        return {CHANCE: self.chance, CONSTANT: self.constant}

    @property
    def sentence(self) -> str:
        return f"Guessing gets {self.chance:.1f}% right, and the best constant answer gets {self.constant:.1f}%."

    def exceeds(self, accuracy: float) -> bool:
        """Whether the constant answer is better than that percentage, by more than a rounding error."""
        return accuracy < self.constant - 1e-6
