"""A short form of `python -m benchmarks.calibration`, and proof that its check can fail."""

from dataclasses import replace

import pytest

from benchmarks import calibration
from benchmarks.calibration import CHANCE_CHECKS, COMPARISON_CHECKS, COMPARISONS, WITHOUT_SKILL, print_table
from benchmarks.simulation import NoSkill, TwoSystems
from imsl.report import chance, estimates
from imsl.report.clusters import Clusters
from imsl.report.statistics import compare

TRIALS, NOISE = 150, 0.04  # about two standard errors of so few trials
FALSE_ALARMS, *_ = COMPARISON_CHECKS
[CHANCE_ALARMS] = CHANCE_CHECKS


@pytest.mark.parametrize("design", COMPARISONS, ids=lambda design: design.name)
def test_comparisons_err_no_more_than_their_targets(design):
    for check in COMPARISON_CHECKS:
        if check.target is not None:
            assert max(check.rate(design, count, TRIALS) for count in (6, 40)) <= check.target + NOISE, check.title


@pytest.mark.parametrize("design", WITHOUT_SKILL, ids=lambda design: design.name)
def test_a_model_without_skill_seldom_differs_from_chance(design):
    assert CHANCE_ALARMS.rate(design, 100, TRIALS) <= CHANCE_ALARMS.target + NOISE


def test_two_equally_good_classifiers_seldom_differ_in_macro_f1():
    alarms = calibration.MACRO_F1_CHECKS[0]
    for design in calibration.CLASSIFIERS:
        assert alarms.rate(design, 40, TRIALS) <= alarms.target + NOISE, design.name


def test_with_forty_clusters_the_test_is_nearly_as_powerful_as_a_paired_t_test():
    [power_lost] = (check for check in COMPARISON_CHECKS if check.trial is calibration.power_lost)
    assert power_lost.rate(TwoSystems("clusters of 8", size=8), 40) <= 0.05


def test_the_check_fails_for_a_test_that_ignores_clusters(monkeypatch):
    monkeypatch.setattr(Clusters, "effective_size", lambda self, values, variance: len(values))
    monkeypatch.setattr(Clusters, "design_effect", lambda self, residuals: 1.0)
    assert print_table([TwoSystems("clusters", size=8)], [FALSE_ALARMS], [estimates.FEW_CLUSTERS])
    assert print_table([NoSkill("clusters", size=8, labels=(0.9, 0.1), answers=(0.9, 0.1))], CHANCE_CHECKS, [40])


def test_the_check_fails_for_a_normal_approximation_on_rare_classes(monkeypatch):
    rare = NoSkill("rare", labels=(0.9, 0.05, 0.05), answers=(0.9, 0.05, 0.05))
    assert CHANCE_ALARMS.rate(rare, 20, TRIALS) <= CHANCE_ALARMS.target
    monkeypatch.setattr(chance, "SMALL_VARIANCE", 0)
    assert CHANCE_ALARMS.rate(rare, 20, 500) > CHANCE_ALARMS.target


def test_the_command_fails_for_a_test_that_ignores_seeds(monkeypatch, capsys):
    def as_one_seed(*samples):
        return compare(*(replace(side, values=side.values.mean(axis=0, keepdims=True), seeds=(0,)) for side in samples))

    monkeypatch.setattr(calibration, "compare", as_one_seed)
    only = {"COMPARISONS": COMPARISONS[-1:], "COMPARISON_CHECKS": [FALSE_ALARMS], "COMPARISON_SIZES": [60]}
    for name, value in (only | {"WITHOUT_SKILL": [], "CLASSIFIERS": []}).items():
        monkeypatch.setattr(calibration, name, value)
    assert calibration.main() == 1
    assert "Above its target: 3 seeds that differ, 60 clusters" in capsys.readouterr().err
