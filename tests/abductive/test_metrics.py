import numpy as np
import pytest
from sklearn.metrics import roc_auc_score

from imsl.abductive.stories import story
from imsl.data.metrics import accuracy, auc, centred_auc, flips
from imsl.data.runs import Prediction, winner


def pair(scores, label, swapped=None):
    return Prediction("id", tuple(scores), winner(scores), label, {"swapped_scores": swapped or scores})


def test_a_tie_is_not_a_win():
    assert accuracy([pair((1, 1), 0), pair((1, 1), 1), pair((2, 1), 0), pair((2, 1), 1)]).mean() == 0.25


@pytest.mark.parametrize("size", [1, 1e4])
def test_auc_equals_scikit_learn_s_even_where_a_sigmoid_saturates(size):
    generator = np.random.default_rng(0)
    labels = generator.integers(0, 2, 200)
    correct = np.eye(2)[labels]
    scores = size * (generator.normal(size=(200, 2)) + correct + 3 * generator.normal(size=(200, 1))).round(1)
    predictions = [pair(row.tolist(), int(label)) for row, label in zip(scores, labels, strict=True)]
    centred = scores - scores.mean(1, keepdims=True)
    assert auc(predictions).mean() == pytest.approx(roc_auc_score(correct.ravel(), scores.ravel()))
    assert centred_auc(predictions).mean() == pytest.approx(roc_auc_score(correct.ravel(), centred.ravel()))


def test_auc_of_stories_with_several_answers():
    stories = [story("a", "", "", ("x",) * 4, grades=(1, 0, 1, 0)), story("b", "", "", ("x",) * 3, grades=(0, 1, 0))]
    predictions = [stories[0].prediction((3.0, 1.0, 0.5, 0.0)), stories[1].prediction((2.0, 1.5, -1.0))]
    expected = roc_auc_score([1, 0, 1, 0, 0, 1, 0], [3, 1, 0.5, 0, 2, 1.5, -1])
    assert auc(predictions).mean() == pytest.approx(expected)


def test_flip_rate_counts_changed_answers():
    assert flips([pair((2, 1), 0, (1, 2)), pair((2, 1), 0, (5, 1)), pair((0, 1), 0), pair((0, 1), 1)]).mean() == 0.25
