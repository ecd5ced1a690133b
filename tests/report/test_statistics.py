import math

import numpy as np
import pytest
from scipy import stats
from sklearn.metrics import roc_auc_score

from imsl.data.metrics import accuracy, auc, centred_auc
from imsl.data.runs import Prediction, winner
from imsl.errors import InputError
from imsl.report.statistics import Sample, compare, estimate, holm, mcnemar_by_seed

SIZE = 240
IDS = tuple(map(str, range(SIZE)))


def simulated_pair(rng, seeds, seed_spread=0.0, cluster_size=1, lead=0.0, other_seeds=None):
    """Two systems' right and wrong answers. They share each example's ease, and have their own strong clusters."""
    cluster = np.arange(SIZE) // cluster_size
    ease = rng.normal(size=SIZE)

    def system(numbers, skill):
        liking = 0.8 * rng.normal(size=cluster[-1] + 1)[cluster]
        seed_noise = seed_spread * rng.normal(size=(len(numbers), 1)) + 0.5 * rng.normal(size=(len(numbers), SIZE))
        clusters = tuple(cluster) if cluster_size > 1 else None
        return Sample((skill + ease + liking + seed_noise > 0).astype(float), tuple(numbers), IDS, clusters)

    return system(range(seeds), 0.7 + lead), system(other_seeds or range(seeds), 0.7)


def share_rejected(differences, null=0.0):
    intervals = np.array([difference.interval() for difference in differences])
    return np.mean((intervals[:, 0] > null) | (intervals[:, 1] < null))


@pytest.mark.parametrize(
    ("seeds", "seed_spread", "cluster_size", "other_seeds", "rate"),
    [
        *((1, 0.0, size, None, 0.05) for size in (1, 6, 12, 24, 48, 80)),  # down to 3 clusters
        (2, 0.5, 1, None, 0.05),
        (3, 0.3, 1, None, 0.05),
        # With two sources of error that both matter, the rule errs on the safe side.
        (2, 0.0, 1, None, 0.012),
        *((3, 0.3, size, None, 0.02) for size in (24, 80)),
        (4, 0.3, 6, None, 0.03),
        (5, 0.0, 1, None, 0.035),
        (5, 0.3, 1, None, 0.035),
        (5, 0.3, 6, None, 0.035),
        (5, 0.3, 1, (7, 8, 9), 0.02),
    ],
)
def test_without_a_true_difference_tests_reject_at_the_stated_rate(seeds, seed_spread, cluster_size, other_seeds, rate):
    rng = np.random.default_rng(0)
    pairs = (simulated_pair(rng, seeds, seed_spread, cluster_size, other_seeds=other_seeds) for _ in range(1500))
    assert share_rejected(compare(*pair) for pair in pairs) == pytest.approx(rate, rel=0.21)


def test_the_simulation_catches_a_test_that_ignores_seeds_or_clusters():
    rng = np.random.default_rng(0)

    def naive(pair):
        return compare(*(Sample(side.values.mean(axis=0, keepdims=True), (0,), IDS) for side in pair))

    assert share_rejected(naive(simulated_pair(rng, 5, seed_spread=0.3)) for _ in range(300)) > 0.2
    assert share_rejected(naive(simulated_pair(rng, 1, cluster_size=6)) for _ in range(300)) > 0.1


def test_the_detectable_difference_is_found_about_four_times_in_five():
    rng = np.random.default_rng(0)
    differences = [compare(*simulated_pair(rng, 5, seed_spread=0.1)) for _ in range(600)]
    detectable = np.mean([difference.detectable() for difference in differences])
    assert 0.73 < share_rejected(differences, null=-detectable) < 0.87


def test_one_seed_is_the_paired_t_test_and_says_that_it_covers_no_seeds():
    first, second = simulated_pair(np.random.default_rng(1), 1, lead=0.3)
    difference, expected = compare(first, second), stats.ttest_rel(first.values[0], second.values[0])
    assert difference.interval() == pytest.approx(tuple(expected.confidence_interval()), abs=1e-3)
    assert difference.p_value() == pytest.approx(expected.pvalue, rel=0.1)
    assert not difference.covers_seeds


def test_the_p_value_is_five_percent_at_the_ends_of_the_interval():
    difference = compare(*simulated_pair(np.random.default_rng(2), 3, seed_spread=0.2))
    assert [difference.p_value(end) for end in difference.interval()] == pytest.approx([0.05, 0.05])
    assert difference.covers_seeds


def test_agreement_on_a_few_examples_is_not_certainty():
    same = Sample(np.ones((2, 10)), (0, 1), IDS[:10])
    difference = compare(same, same)
    assert difference.p_value() == 1
    assert difference.interval()[1] > 0.2


def test_different_examples_are_refused():
    with pytest.raises(InputError, match="different examples"):
        compare(Sample(np.ones((1, 2)), (0,), ("a", "b")), Sample(np.ones((1, 2)), (0,), ("a", "c")))


def test_mcnemar_and_holm_match_worked_values():
    first = Sample(np.array([[1.0] * 7 + [0, 1, 0]]), (3,), IDS[:10])
    second = Sample(np.array([[0.0] * 7 + [1, 1, 0]]), (3,), IDS[:10])
    assert mcnemar_by_seed(first, second) == {3: pytest.approx(2 * (1 + 8) / 2**8)}
    assert holm([0.04, 0.01, 0.03]) == pytest.approx([0.06, 0.03, 0.06])


def scored(rng, size, candidates=(2,), decimals=8):
    predictions = []
    for index in range(size):
        count = rng.choice(candidates)
        label = int(rng.integers(count))
        scores = (rng.normal(size=count) + rng.normal() + (np.arange(count) == label)).round(decimals).tolist()
        predictions.append(Prediction(str(index), tuple(scores), winner(scores), label, {"story": index // 2}))
    return predictions


def test_auc_agrees_with_scikit_learn_with_ties_and_any_number_of_candidates():
    predictions = scored(np.random.default_rng(0), 80, candidates=(2, 4), decimals=0)
    right = [index == p.label for p in predictions for index in range(len(p.scores))]
    pooled = [score for p in predictions for score in p.scores]
    centred = [score - np.mean(p.scores) for p in predictions for score in p.scores]
    assert auc(predictions).mean() == pytest.approx(roc_auc_score(right, pooled))
    assert centred_auc(predictions).mean() == pytest.approx(roc_auc_score(right, centred))


@pytest.mark.parametrize("metric", [auc, centred_auc])
def test_the_standard_error_of_an_auc_is_its_spread_over_data_sets(metric):
    rng = np.random.default_rng(0)
    means = [estimate(Sample.of({0: scored(rng, 60)}, metric)) for _ in range(250)]
    claimed = math.sqrt(np.mean([mean.sources[0][0] - 1 / 60**2 for mean in means]))
    assert claimed == pytest.approx(np.std([mean.value for mean in means]), rel=0.12)


def test_a_sample_pairs_by_id_skips_unlabelled_examples_and_counts_a_tie_as_wrong():
    rows = [
        Prediction("a", (1.0, 0.0), 0, 0, {"story": 1}),
        Prediction("b", (1.0, 1.0), None, 0, {"story": 2}),
        Prediction("c", (1.0, 0.0), 0, None, {"story": 2}),
    ]
    result = Sample.of({1: rows[::-1], 0: rows}, accuracy, cluster="story")
    assert (result.values.tolist(), result.seeds, result.clusters) == ([[1, 0], [1, 0]], (0, 1), ("1", "2"))
    assert Sample.of({0: rows[2:]}, accuracy) is None
