"""The test against chance, and the words in which each kind of report gives its outcome."""

from types import SimpleNamespace

import numpy as np
import pytest
from scipy import stats
from statsmodels.stats.inter_rater import cohens_kappa

from imsl.data.runs import Prediction
from imsl.diagnosis import answers as diagnosis
from imsl.report.chance import Standing, against_chance
from imsl.report.changes import ConditionPredictions
from imsl.report.claims import Claim, Comparison, judge
from imsl.report.estimates import Estimate
from imsl.report.gains import Probed, corrected, gains_summary
from imsl.report.wording import chance_clause


def predictions_of(table, copies=1):
    """From counts by [label, answer]. The copies of an example are one cluster."""
    size = len(table)
    cells = [cell for cell, count in np.ndenumerate(table) for _ in range(count)]
    return [
        Prediction(f"{index}.{copy}", tuple(np.eye(size)[answer]), answer, label, {"cluster": f"c{index}"})
        for index, (label, answer) in enumerate(cells)
        for copy in range(copies)
    ]


def of_classes(table):
    return against_chance([predictions_of(table)], has_classes=True)


def of_choices(table):
    return against_chance([predictions_of(table)], has_classes=False)


@pytest.mark.parametrize(
    ("table", "standing"),
    [
        ([[4, 16], [16, 964]], Standing.ABOVE),
        ([[10, 0], [60, 130]], Standing.ABOVE),
        ([[1, 9], [9, 181]], Standing.UNCLEAR),
        ([[0, 20], [0, 980]], Standing.UNCLEAR),  # a constant answer
        ([[3, 47], [47, 3]], Standing.BELOW),
        ([[0, 30], [30, 140]], Standing.BELOW),  # 70% right, but never on the rare class
    ],
)
def test_two_classes_get_fisher_s_test(table, standing):
    test = of_classes(table)
    assert test.p_value == pytest.approx(stats.fisher_exact(table).pvalue, rel=1e-9, abs=0)
    assert test.standing is standing


def test_more_classes_get_the_test_of_kappa():
    table = [[30, 20, 15], [22, 31, 17], [18, 21, 26]]
    assert of_classes(table).p_value == pytest.approx(cohens_kappa(np.array(table)).pvalue_two_sided)


def test_a_tie_is_a_wrong_answer_that_no_class_gets():
    ties = [Prediction(f"tie{index}", (0.5, 0.5), None, index % 2) for index in range(100)]
    test = against_chance([predictions_of([[60, 40], [35, 65]]) + ties], has_classes=True)
    expected = cohens_kappa(np.array([[60, 40, 50], [35, 65, 50], [0, 0, 0]]))
    assert test.p_value == pytest.approx(expected.pvalue_two_sided)
    assert against_chance([ties], has_classes=True).standing is Standing.BELOW


@pytest.mark.parametrize(
    "table", [[[19, 5], [3, 13]], [[11, 9], [9, 11]], [[3, 47], [47, 3]], np.full((4, 4), 5) + 4 * np.eye(4, dtype=int)]
)
def test_choices_get_the_binomial_test(table):
    expected = stats.binomtest(int(np.trace(table)), int(np.sum(table)), 1 / len(table)).pvalue
    assert of_choices(table).p_value == pytest.approx(expected, rel=1e-9, abs=0)


def test_always_choosing_the_usual_position_does_not_beat_chance():
    test = of_choices([[80, 0], [20, 0]])
    assert (test.standing, test.chance) == (Standing.UNCLEAR, pytest.approx(0.8))


@pytest.mark.parametrize("has_classes", [True, False])
def test_copies_of_an_example_or_of_a_seed_add_no_evidence(has_classes):
    table = [[12, 8], [6, 14]]
    plain = against_chance([predictions_of(table)], has_classes=has_classes)
    for runs in ([predictions_of(table, copies=5)], [predictions_of(table)] * 3):
        assert against_chance(runs, has_classes=has_classes).p_value == pytest.approx(plain.p_value)


def test_without_labels_there_is_no_test():
    assert against_chance([[Prediction("a", (1.0, 0.0), 0, None)]], has_classes=True) is None
    assert against_chance([], has_classes=False) is None


def test_the_words_never_contradict_the_interval():
    standings = set()
    for right in range(17):
        first, second = right // 2, right - right // 2
        test = of_choices([[first, 8 - first], [8 - second, second]])
        low, high = test.accuracy.interval()
        assert (test.standing is Standing.BELOW) == (high < 0.5)
        assert (test.standing is Standing.UNCLEAR) == (low <= 0.5 <= high)
        standings.add(test.standing)
    assert standings == set(Standing)
    assert chance_clause(of_choices([[6, 2], [2, 6]])) == (
        "too close to chance to call: guessing gets 50.0%, and the test, which is stricter than the interval, "
        "gives p = 0.077"
    )


def test_always_naming_the_rare_class_is_below_chance():
    assert chance_clause(of_classes([[10, 0], [90, 0]])) == "below chance: guessing gets 50.0%"


BACKWARDS, RANDOM, GOOD = [[3, 47], [47, 3]], [[25, 25], [25, 25]], [[45, 5], [5, 45]]


def test_a_claim_names_the_side_that_is_below_chance():
    sides = {"Ours": of_classes(RANDOM), "Theirs": of_classes(BACKWARDS)}
    comparison = Comparison.of("Ours minus theirs", Estimate(0.44, ((1e-3, 99),), covers_seeds=False), sides)
    [verdict] = judge([Claim("ours", "Ours is better.", (comparison,))])
    assert verdict.outcome == "withheld"
    assert verdict.evidence.startswith("Below chance: Theirs. Not shown to beat chance: Ours.")


def test_a_summary_of_gains_says_below_chance():
    def probed(label, table):
        by_seed = {0: predictions_of(table)}
        return Probed(label, "1", ConditionPredictions({"none": by_seed, "remove": by_seed}))

    def summary(*models):
        return gains_summary("the data", models, ["remove"], corrected(models))

    assert "below chance: guessing gets 50.0%" in summary(probed("A", BACKWARDS)).answer
    assert summary(probed("A", BACKWARDS), probed("B", GOOD)).points == (("Below chance:", "A."),)


def evidence_of(files, groups=()):
    """As much of a diagnosis's evidence as its answers need."""
    by_file = {name: {0: predictions} for name, predictions in files.items()}
    model = SimpleNamespace(classes=("no", "yes"), predictions=by_file.get, record={})
    pairs = by_file["test"], by_file["test"]
    changes = {0: [(prediction, 0.5) for prediction in files["test"]]}
    about = {"split": "test", "contrast": "contrast", "data": {"default_class": None}}
    return SimpleNamespace(whole=model, model=model, pairs=pairs, groups=groups, changes=changes, **about)


def test_a_diagnosis_says_below_chance():
    evidence = evidence_of({"test": predictions_of(BACKWARDS), "contrast": []})
    answers = [ask(evidence) for ask in (diagnosis.needs_context, diagnosis.reads_context, diagnosis.reads_rightly)]
    for answer in answers:
        assert answer.verdict == diagnosis.NO_FINDING
        assert answer.reason.endswith(
            "gets 6.0% (95% interval 2.8 to 12.5) right, which is below chance: guessing gets 50.0%"
        )
    assert diagnosis.conclusion(*answers).startswith("The model of the whole input is below chance")


def test_a_diagnosis_says_below_chance_of_a_contrast_set():
    groups = [
        [Prediction(f"{index}.{label}", (0.9, 0.1), 0, label, {"cluster": f"c{index}"}) for label in (0, 1)]
        for index in range(30)
    ]
    files = {"test": predictions_of(GOOD), "contrast": [prediction for group in groups for prediction in group]}
    rightly = diagnosis.reads_rightly(evidence_of(files, groups))
    assert rightly.sentence.startswith(
        "No: it is below chance, as it gets 0.0% (95% interval 0.0 to 11.4) of 30 contrast groups"
    )
    needs = diagnosis.DiagnosisAnswer("", diagnosis.YES, "")
    reads = diagnosis.DiagnosisAnswer("", diagnosis.NO, "", rightly.figure)
    assert diagnosis.conclusion(needs, reads, rightly).endswith("On the contrast set it is below chance.")
