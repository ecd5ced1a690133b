import math
from itertools import product

import numpy as np
import pytest
from scipy import optimize, stats
from sklearn.metrics import roc_auc_score
from statsmodels.stats.contingency_tables import mcnemar
from statsmodels.stats.proportion import proportion_confint

from benchmarks.simulation import TwoSystems
from imsl.data.metrics import accuracy, auc, centred_auc
from imsl.data.runs import Prediction, winner
from imsl.errors import InputError
from imsl.report.clusters import Clusters
from imsl.report.statistics import Sample, compare, estimate, holm, mcnemar_by_seed, t_interval

IDS = tuple(map(str, range(100)))


def sample_of(*seeds, clusters=None):
    values = np.array(seeds, dtype=float)
    return Sample(values, tuple(range(len(seeds))), tuple(map(str, range(values.shape[1]))), clusters)


def paired(both, only_first, only_second, neither):
    """Two systems' answers, from the counts of who is right."""
    counts = (both, only_first, only_second, neither)
    return np.repeat([1, 1, 0, 0], counts), np.repeat([1, 0, 1, 0], counts)


def plain_difference(*counts):
    return compare(*map(sample_of, paired(*counts)))


@pytest.mark.parametrize(("right", "size"), [(6, 100), (32, 40), (0, 12), (12, 12), (1, 1), (3, 7), (1187, 1532)])
def test_a_plain_accuracy_has_wilson_s_interval(right, size):
    share = estimate(sample_of(np.arange(size) < right))
    for level in (0.05, 0.001):
        assert share.interval(level) == pytest.approx(proportion_confint(right, size, level, "wilson"), abs=1e-8)


@pytest.mark.parametrize(
    "counts",
    [(60, 15, 5, 20), (900, 3, 12, 85), (30, 6, 0, 4), (50, 4, 4, 2), (500, 140, 20, 9), (10, 7, 1, 2), (5, 30, 1, 3)],
)
def test_a_plain_difference_has_mcnemar_s_test(counts):
    expected = mcnemar(np.reshape(counts, (2, 2)), exact=sum(counts) < 40, correction=False).pvalue
    assert plain_difference(*counts).p_value() == pytest.approx(expected, rel=1e-6, abs=0)


@pytest.mark.parametrize("counts", [(60, 15, 5, 20), (900, 3, 12, 85), (30, 6, 0, 4), (8, 9, 1, 3), (40, 0, 0, 10)])
def test_a_plain_difference_has_tango_s_interval(counts):
    """At each end, the score statistic is 1.96. Here its likeliest shares come from a search, and not a formula."""
    both, gained, lost, neither = counts
    size = sum(counts)

    def score(difference):
        def misfit(share_lost):
            shares = [share_lost + difference, share_lost, 1 - 2 * share_lost - difference]
            return -np.dot([gained, lost, both + neither], np.log(shares))

        bounds = max(0, -difference), (1 - difference) / 2
        share_lost = optimize.minimize_scalar(misfit, bounds=bounds, options={"xatol": 1e-10}).x
        return (gained - lost - size * difference) / math.sqrt(size * (2 * share_lost + difference * (1 - difference)))

    assert list(map(score, plain_difference(*counts).interval())) == pytest.approx([1.95996, -1.95996], abs=1e-4)


def test_an_interval_leaves_out_zero_exactly_when_the_test_rejects():
    differences = [plain_difference(*counts) for counts in product((5, 60), range(9), (0, 1), (2,))]
    rng = np.random.default_rng(0)
    for design in (TwoSystems("clusters", size=5, skew=1.0), TwoSystems("seeds", size=4, seeds=3)):
        differences += [compare(*design.accuracies(rng, count, lead=0.6)) for count in range(1, 60)]
    for difference in differences:
        low, high = difference.interval()
        assert (low > 0 or high < 0) == (difference.p_value() < 0.05)


def test_clusters_and_seeds_go_over_into_the_plain_case():
    first, second = paired(60, 15, 5, 20)

    def figures(seeds, clusters=None):
        ours, theirs = (sample_of(*[side] * seeds, clusters=clusters) for side in (first, second))
        difference = compare(ours, theirs)
        return [*estimate(ours).interval(), *difference.interval(), difference.p_value()]

    assert figures(seeds=3) == pytest.approx(figures(seeds=1))
    assert figures(seeds=1, clusters=IDS) == pytest.approx(figures(seeds=1))
    assert figures(seeds=1, clusters=("1", *IDS[1:])) == pytest.approx(figures(seeds=1), abs=0.002)


def test_copies_of_an_example_do_not_narrow_an_interval():
    for first in (np.ones(40), np.arange(40) > 1, np.zeros(40)):
        intervals = []
        for copies in (1, 10):
            ids, clusters = tuple(map(str, range(40 * copies))), tuple(np.repeat(IDS[:40], copies))
            sides = (Sample(np.repeat(side, copies)[None] * 1.0, (0,), ids, clusters) for side in (first, np.ones(40)))
            intervals.append(compare(*sides).interval())
        assert intervals[0] == pytest.approx(intervals[1], abs=1e-6) and np.ptp(intervals[0]) > 0.05


@pytest.mark.parametrize(("size", "clusters", "exact"), [(4, 4, 0.125), (100, 2, 0.5), (100, 1, 1.0), (70, 7, 1 / 64)])
def test_few_clusters_give_the_exact_p_and_an_interval_of_possible_values(size, clusters, exact):
    names = tuple(str(index % clusters) for index in range(size))
    wrong, right = (Sample(np.full((1, size), value), (0,), IDS[:size], names) for value in (0.0, 1.0))
    difference = compare(wrong, right)
    assert difference.p_value() == pytest.approx(exact) == mcnemar_by_seed(wrong, right)[0]
    low, high = difference.interval()
    assert low == -1 < high <= 1 and (high < 0) == (exact < 0.05)
    low, high = estimate(right).interval()
    assert 0 <= low < 0.7 and high == 1


def test_the_permutation_p_is_scipy_s():
    first, second = TwoSystems("clusters", size=6).accuracies(np.random.default_rng(3), 10, lead=0.8)
    totals = np.bincount(np.array(first.clusters, dtype=int), first.values[0] - second.values[0])
    expected = stats.permutation_test((totals,), np.sum, permutation_type="samples").pvalue
    fractions = (first.values[0] - second.values[0]) / 7
    assert Clusters.of(first.clusters, 60).sign_flip_p(fractions) == pytest.approx(expected)
    assert mcnemar_by_seed(first, second)[0] == pytest.approx(expected)


def test_the_detectable_difference_is_found_about_four_times_in_five():
    rng, design = np.random.default_rng(0), TwoSystems("single examples")
    detectable = np.mean([compare(*design.accuracies(rng, 1000)).detectable() for _ in range(20)])
    differences = [compare(*design.accuracies(rng, 1000, design.lead_for(detectable))) for _ in range(200)]
    assert 0.73 < np.mean([difference.p_value() < 0.05 for difference in differences]) < 0.9
    assert not differences[0].covers_seeds


@pytest.mark.parametrize("size", [50, 105, 1000])
def test_systems_that_seldom_disagree_get_a_detectable_difference_that_could_be_found(size):
    def difference(only_first):
        return compare(*map(sample_of, paired(size - only_first - 5, only_first, 0, 5)))

    fewest_to_be_found = next(count for count in range(1, 10) if difference(count).p_value() < 0.05)
    power = stats.binom.sf(fewest_to_be_found - 1, size, difference(1).detectable())
    assert 0.8 <= power < 0.99


def test_the_p_value_is_five_percent_at_the_ends_of_the_interval():
    design = TwoSystems("seeds that differ", size=4, seeds=3, seed_spread=0.3)
    difference = compare(*design.accuracies(np.random.default_rng(2), 60))
    assert [difference.p_value(end) for end in difference.interval()] == pytest.approx([0.05, 0.05], abs=1e-5)
    assert difference.covers_seeds


def test_agreement_on_a_few_examples_is_not_certainty():
    same = Sample(np.ones((2, 10)), (0, 1), IDS[:10])
    difference = compare(same, same)
    assert difference.p_value() == 1
    assert difference.interval()[1] > 0.2


def test_seeds_whose_means_are_equal_by_luck_leave_the_error_of_the_examples():
    rng = np.random.default_rng(0)
    answers = (np.arange(len(IDS)) < 0.7 * len(IDS)).astype(float)
    first, second = (Sample(np.stack([rng.permutation(answers) for _ in range(2)]), (0, 1), IDS) for _ in range(2))

    # Unrelated mistakes make each of a system's answers an independent one.
    margin = 1.96 * math.sqrt(0.7 * 0.3 / first.values.size)
    assert np.ptp(estimate(first).interval()) / 2 == pytest.approx(margin, rel=0.15)
    assert np.ptp(t_interval(first)) / 2 == pytest.approx(margin, rel=0.15)
    assert np.ptp(compare(first, second).interval()) / 2 == pytest.approx(math.sqrt(2) * margin, rel=0.15)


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
    claimed = math.sqrt(np.mean([mean.sources[0][0] for mean in means]))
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


def test_a_t_interval_has_no_bounds_and_covers_the_seeds():
    values = np.random.default_rng(0).normal(3, 2, len(IDS))
    low, high = t_interval(Sample(values[None], (0,), IDS))
    assert (low, high) == pytest.approx(stats.ttest_1samp(values, 0).confidence_interval())
    between = stats.t.ppf(0.975, 2) / math.sqrt(3)  # of seeds whose figures have a standard deviation of 1
    wider = t_interval(Sample(values + np.array([[-1], [0], [1]]), (0, 1, 2), IDS))
    assert wider[1] - values.mean() == pytest.approx(math.hypot(high - values.mean(), between))
