"""Chance for a comparison. It is known only if a source says which answers each example allows."""

import math
from collections.abc import Sequence

from imsl.data.runs import Prediction
from imsl.report.baselines import Baselines
from imsl.report.chance import ChanceTest, against_chance
from imsl.report.sources.sheets import Scoring, SeenExample


class Guessing:
    """What the `examples` allow without reading them. `clusters` has each one's cluster, if they have any."""

    def __init__(self, examples: Sequence[SeenExample], clusters: Sequence[str] | None) -> None:
        self.examples = examples
        self.clusters = clusters or [example.id for example in examples]
        self.is_known = all(example.options and example.right for example in examples)

    def baselines(self) -> Baselines | None:
        if not self.is_known:
            return None
        return Baselines.of(self._predictions([None] * len(self.examples)))

    def test(self, scoring: Scoring) -> ChanceTest | None:
        """A system's accuracy against chance, if its answers are known."""
        if not self.is_known or scoring.answers is None:
            return None
        test = against_chance(map(self._predictions, scoring.answers), has_classes=self.examples[0].has_classes)
        # A scorer may have judged the answers by a rule of its own, which this test knows nothing of.
        if test and not math.isclose(test.accuracy.value, scoring.values.mean(), abs_tol=1e-9):
            return None
        return test

    def _predictions(self, answers: Sequence[str | None]) -> list[Prediction]:
        """The answers as our runs store them. Chance depends only on the number of scores, so those are all zero."""
        predictions = []
        for example, answer, cluster in zip(self.examples, answers, self.clusters, strict=True):
            options = example.options
            right = [options.index(name) for name in example.right]
            place = options.index(answer) if answer in options else None
            label = place if place in right else right[0]
            details = {"answers": right, "cluster": cluster}
            predictions.append(Prediction(example.id, (0.0,) * len(options), place, label, details))
        return predictions
