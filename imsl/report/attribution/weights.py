"""From a model's scores with sentences left out to a weight for each sentence."""

import math
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.special import logsumexp
from sklearn.linear_model import Lasso

from imsl.conditions.ablation import ContextSentence
from imsl.data.phrases.words import touching, whole_occurrences
from imsl.data.probabilities import log_probabilities
from imsl.data.runs import Prediction
from imsl.report.comparison import has_probabilities

SPARSITY = 0.01  # the Lasso's alpha, as in Cohen-Wang et al. (2024)
SMALLEST_DOUBT = 1e-7  # float32 cannot tell a probability that is any nearer to 1


@dataclass(frozen=True)
class Attribution:
    """What one answer rests on.

    Args:
        answer: The model's prediction for the intact example.
        sentences: Of its context.
        weights: For each sentence, how much it adds to the log-odds of that answer.
    """

    answer: Prediction
    sentences: Sequence[ContextSentence]
    weights: Sequence[float]

    def text(self, sentence: ContextSentence) -> str:
        return str(self.answer.details["texts"][sentence.side][sentence.start : sentence.end])

    @property
    def first(self) -> int | None:
        """The index of the sentence that adds most. None if two tie, or if none adds anything."""
        most = max(self.weights)
        return self.weights.index(most) if most > 0 and self.weights.count(most) == 1 else None

    @property
    def rests_on_one(self) -> bool:
        """Whether the first sentence adds more than all the others together add or take away."""
        return self.first is not None and 2 * max(self.weights) > sum(map(abs, self.weights))

    @cached_property
    def holding_answer(self) -> set[int]:
        """For an open question, the indices of the sentences in which an accepted answer stands."""
        spans = [(sentence.start, sentence.end) for sentence in self.sentences if sentence.side == 0]
        holding: set[int] = set()
        for accepted in self.answer.details.get("accepted", ()):
            for place in whole_occurrences(accepted, self.answer.details["texts"][0]):
                holding.update(touching(spans, place))
        return holding


def attributions(answers: Sequence[Prediction], ablations: Sequence[Prediction]) -> list[Attribution]:
    """For each of a run's `answers` that has `ablations`, in their order."""
    by_example = defaultdict(list)
    for ablation in ablations:
        by_example[ablation.details["of"]].append(ablation)

    found = []
    for answer in answers:
        own = by_example.get(answer.id)
        if own:
            sentences = [ContextSentence(*place) for place in own[0].details["sentences"]]
            log_odds = [_log_odds(ablation, answer) for ablation in own]
            omissions = [ablation.details["omitted"] for ablation in own]
            found.append(Attribution(answer, sentences, sentence_weights(len(sentences), omissions, log_odds)))
    return found


def sentence_weights(count: int, omissions: Sequence[Sequence[int]], log_odds: Sequence[float]) -> list[float]:
    """How much each of `count` sentences adds to the log-odds of an answer.

    Args:
        count: The number of sentences.
        omissions: For each ablation, the indices of the sentences that it leaves out. The first leaves out none.
        log_odds: Of the answer under each.

    >>> sentence_weights(2, [[], [0], [1]], [3.0, 2.5, -1.0])
    [0.5, 4.0]
    """
    if [list(omitted) for omitted in omissions[1:]] == [[index] for index in range(count)]:
        return [log_odds[0] - without for without in log_odds[1:]]

    # There are fewer ablations than sentences, so only a sparse model can be fitted.
    is_present = np.ones((len(omissions), count))
    for row, omitted in zip(is_present, omissions, strict=True):
        row[list(omitted)] = 0
    return Lasso(SPARSITY, max_iter=20_000).fit(is_present, log_odds).coef_.tolist()


def _log_odds(ablation: Prediction, answer: Prediction) -> float:
    """Of the answer that the model gave to the intact example."""
    if not answer.scores:  # of an open question, whose one score is that answer's log-probability
        (log_probability,) = ablation.scores
        return log_probability - math.log(max(-math.expm1(log_probability), SMALLEST_DOUBT))

    assert answer.prediction is not None, "a tie is not attributed"
    logs = log_probabilities(ablation.scores, is_choice=not has_probabilities(ablation))
    return float(logs[answer.prediction] - logsumexp(np.delete(logs, answer.prediction)))
