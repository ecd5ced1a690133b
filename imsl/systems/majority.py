"""The baseline that reads nothing."""

from collections import Counter
from collections.abc import Sequence

from imsl.data.examples import Example, Output, one_hot
from imsl.inputs.job_data import JobData
from imsl.systems.base import System


class Majority(System):
    """Always answers with the candidate in the place that is most often right in the training rows."""

    shapes = ("choice",)

    def predict(self, examples: Sequence[Example]) -> list[Output]:
        wins = Counter(row.label for row in self.data.training_rows)
        outputs = []
        for example in examples:
            size = len(example.candidates)
            best_place = max(range(size), key=wins.__getitem__)
            outputs.append({"scores": one_hot(best_place, size)})
        return outputs

    def seen_rows(self, data: JobData) -> frozenset[str]:
        return data.digests_among(self.corpus.train)
