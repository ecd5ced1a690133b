import pytest

from imsl.data.runs import Prediction
from imsl.report.baselines import Baselines
from imsl.report.changes import ConditionPredictions
from imsl.report.explorer import explore
from imsl.report.gains import Probed
from imsl.report.probes import conditions_exhibit
from imsl.report.wording import condition_clause, with_condition
from tests.report.examples import NAMING, answered, answers


def test_examples_of_one_cluster_count_as_one():
    def width(cluster):
        by_condition = {
            "none": [answered(index, index % 2, cluster=cluster(index)) for index in range(200)],
            "remove": [answered(index, (index + (index < 60)) % 2, cluster=cluster(index)) for index in range(200)],
        }
        gain = ConditionPredictions({name: {0: row} for name, row in by_condition.items()}).change("remove").gain
        assert gain.value == pytest.approx(-0.3)
        return gain.interval()[1] - gain.value

    assert width(lambda index: f"c{index // 10}") > 3 * width(lambda index: "")


def test_one_degenerate_seed_is_flagged():
    by_seed = {0: [answered(0, 0), answered(1, 1)], 1: [answered(0, 1), answered(1, 1)]}
    assert ConditionPredictions({"none": by_seed}).flags("none") == ["one class only (1 of 2 seeds)"]


def test_runs_share_their_texts():
    sizes = [len(explore([(f"run {n}", answers(300)) for n in range(count)], NAMING)) for count in (1, 20)]
    assert sizes[1] < 1.3 * sizes[0]


def test_an_accuracy_below_the_constant_answer_is_flagged():
    predictions = [Prediction(str(n), (0.0, 1.0), n % 2, int(n < 7)) for n in range(10)]  # right on 4, and 7 are yes
    found = ConditionPredictions({"none": {0: predictions}})
    assert (found.flags("none"), found.baselines) == (["below the constant answer"], Baselines(50.0, 70.0))


def test_a_baseline_without_the_context_does_not_answer_for_the_model():
    found = answers(300).predictions
    bare = Probed(
        "Bare", "1", ConditionPredictions(dict.fromkeys(["none", "remove"], found["none"])), is_trained_intact=False
    )
    model = Probed("Mine", "1", ConditionPredictions({"none": found["none"], "swap_1": found["remove"]}))
    assert conditions_exhibit("", "", "", [bare, model], NAMING).summary.answer.startswith(
        "Mine goes from 100.0% to 79.9%"
    )


@pytest.mark.parametrize("name", ["remove_stopwords", "insert_random"])
def test_a_user_s_condition_is_given_no_meaning(name):
    assert condition_clause(name) == f"the input is changed by {name}"


def test_one_model_s_summary_is_about_the_removal_of_its_context():
    found = answers(300).predictions
    model = Probed("Mine", "1", ConditionPredictions({name: found[name] for name in ("none", "same", "remove")}))
    summary = conditions_exhibit("", "", "", [model], NAMING, data="mine.csv").summary
    assert summary.question == "Does accuracy on mine.csv change when the context is removed?"
    assert summary.answer.startswith("Mine goes from 100.0% to 79.9% right. That is a clear loss, -20.1 points")
    assert [(heading, text[:15]) for heading, text in summary.points] == [
        ("When the input is changed by same:", "no clear change")
    ]


@pytest.mark.parametrize(
    ("name", "words"),
    [
        ("partial", "with the context removed"),
        ("swap_1", "with the context swapped"),
        ("remove_random", "with the context removed and the idiom replaced by random letters"),
    ],
)
def test_a_training_condition_is_given_in_words(name, words):
    assert with_condition(name) == words


def test_what_a_constant_answer_gets_in_each_class_is_computed():
    labels_by_class = {"easy": [1, 1, 1, 1], "mixed": [0, 0, 0, 1]}
    predictions = []
    for subset, labels in labels_by_class.items():
        for index, label in enumerate(labels):
            predictions.append(Prediction(f"{subset}{index}", (0.0, 1.0), 1, label, {"subset": subset}))
    model = Probed("Mine", "1", ConditionPredictions({"none": {0: predictions}}))
    caption = conditions_exhibit("", "", "", [model], NAMING).tables[1].caption
    assert caption.endswith("The best constant answer, “yes”, gets 100 in easy, and 25 in mixed.")
