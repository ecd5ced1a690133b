"""The answer to which class is the hardest."""

from types import SimpleNamespace

import pytest

from imsl.data.runs import Prediction
from imsl.report.classes import _summary


@pytest.mark.parametrize(
    ("answers", "sentence"),
    [
        ([0, 1, 2], "None is: Mine gets 100.0% of each class right."),
        ([0, 1, 1], "Mine does worst on the class c, of which it gets 0.0% right."),
        ([0, 0, 0], "Mine does worst on the classes b and c, and gets 0.0% of each right."),
    ],
)
def test_classes_that_tie_are_equally_hard(answers, sentence):
    predictions = [Prediction(str(label), (0, 0, 0), answer, label) for label, answer in enumerate(answers)]
    system = SimpleNamespace(label="Mine", classes="abc", by_seed={0: predictions}, accuracy=SimpleNamespace(mean=0))
    assert _summary([system]).answer == sentence
