"""Made-up models get the right verdict, and a sound benchmark is seldom accused of a shortcut."""

from collections import Counter
from dataclasses import dataclass, field
from pathlib import Path

import pytest

from imsl.api.ready_made_diagnosis import DiagnosedData, plan_probes
from imsl.api.training import composer_for
from imsl.config.schema import JobConfig
from imsl.data.runs import Run
from imsl.diagnosis.bag_of_words import BagOfWords
from imsl.jobs.evaluating import evaluate
from imsl.report.context_use.exhibit import ContextUse
from imsl.report.context_use.models import DiagnosedModel
from imsl.report.variants import Variant
from imsl.systems.base import build_system
from tests import made_up_models as made_up

TRIALS = 20


@dataclass(frozen=True)
class RunInMemory(Run):
    """The hundreds of run folders would take minutes to write."""

    by_name: dict = field(default_factory=dict)

    def prediction_names(self):
        return list(self.by_name)

    def predictions(self, name):
        return self.by_name[name]


class Trials:
    """Diagnoses functions on made-up rows, with the config that the command would give them."""

    def __init__(self, folder, data, first_rows):
        self.folder = folder
        self.count = 0
        overrides = [f"data={data}", f"data.path={self._written(first_rows)}", "system=predictor"]
        composer = composer_for("diagnose", overrides, (), lambda: False)
        self.config = JobConfig.of(plan_probes(composer, ["tests.made_up_models.reader"], overrides, None)[0].config)

    def _written(self, rows):
        self.count += 1
        return made_up.write(self.folder / f"{self.count}.jsonl", rows)

    def diagnose(self, rows, functions, conditions=None):
        config = self.config.replace({"data.path": str(self._written(rows))})
        config = config.replace({"conditions": conditions or config.conditions})
        data = DiagnosedData(config)
        bag = BagOfWords.of(data.corpus, data.examples, "test")
        return ContextUse([self._model(config, name) for name in functions], [bag.result])

    def _model(self, config, name):
        system = build_system(config.replace({"predictor._target_": f"tests.made_up_models.{name}"}))
        record = {"status": "finished", "data": vars(system.data.summary)}
        run = RunInMemory(Path(name), system.config.to_dict(), record, {}, evaluate(system))
        return DiagnosedModel(name, Variant(name, (run,)), "test")


def findings(trials, make_rows, functions):
    """For each function, how often it got each verdict."""
    counts = {name: Counter() for name in functions}
    for seed in range(TRIALS):
        for model, verdict in trials.diagnose(make_rows(seed), functions).verdicts.items():
            counts[model.label][verdict.answer, verdict.finding] += 1
    return counts


def test_choices(tmp_path):
    truth = {
        "reader": ("yes", "reads the context"),
        "reciter": ("no", "answers from memory"),
        "options_only": ("no", "answers from the candidates alone"),
        "guesser": ("no finding", "is not shown to beat chance"),
    }
    trials = Trials(tmp_path, "choices", made_up.choices(40, 0))
    counts = findings(trials, lambda seed: made_up.choices(400, seed, shortcut=0.8), truth)
    assert {name: own for name, own in counts.items() if own[truth[name]] < TRIALS - 1} == {}


def test_open_questions(tmp_path):
    truth = {
        "open_reader": ("yes", "answers from the passage"),
        "open_reciter": ("no", "answers from memory"),
        "stubborn_reader": ("in part", "answers from the passage, unless it knows an answer"),
        "open_guesser": ("no finding", "is not shown to beat chance"),
    }
    trials = Trials(tmp_path, "questions", made_up.questions(40, 0))
    counts = findings(trials, lambda seed: made_up.questions(200, seed), truth)
    assert {name: own for name, own in counts.items() if own[truth[name]] < TRIALS - 1} == {}


@pytest.mark.parametrize(("shortcut", "count", "fewest", "most"), [(0.0, 100, 0, 6), (0.3, 10, 10, 10)])
def test_a_shortcut_is_found_where_there_is_one(tmp_path, shortcut, count, fewest, most):
    trials = Trials(tmp_path, "choices", made_up.choices(40, 0))
    accused = 0
    for seed in range(count):
        use = trials.diagnose(made_up.choices(150, seed, shortcut), ["reader", "guesser"], ["partial"])
        accused += use.shortcut.sentence.startswith("The partial input beats chance")
    assert fewest <= accused <= most


def test_a_right_candidate_that_always_stands_first_hides_nothing(tmp_path):
    rows = made_up.choices(120, 0, shortcut=0.6)
    for row in rows:
        row["choices"].insert(0, row["choices"].pop("ABCD".index(row["answer"])))
        row["answer"] = "A"
    use = Trials(tmp_path, "choices", rows).diagnose(rows, ["reader", "guesser"])
    assert [verdict.answer for verdict in use.verdicts.values()] == ["yes", "no finding"]
    assert [result.name for result in use.shortcut.above_chance] == ["a bag of words"]


@pytest.mark.parametrize(("data", "function"), [("choices", "guesser"), ("questions", "open_guesser")])
def test_a_question_with_several_passages_is_no_shortcut(tmp_path, data, function):
    trials = Trials(tmp_path, data, getattr(made_up, data)(40, 0))
    accused = 0
    for seed in range(10):
        once = getattr(made_up, data)(40, seed)
        rows = [row | {"id": f"{row['id']}.{n}", "context": f"{row['context']} {n}"} for row in once for n in range(6)]
        accused += bool(trials.diagnose(rows, [function]).shortcut.above_chance)
    assert accused <= 1


def test_answers_in_sentences_and_objections(tmp_path):
    rows = made_up.questions(200, 0)
    use = Trials(tmp_path, "questions", rows).diagnose(rows, ["wordy_reader", "objector"])
    wordy, objector = use.verdicts.values()
    assert wordy.answer == "yes" and wordy.evidence.startswith("its reply holds the right answer in")
    assert (objector.answer, objector.finding) == ("in part", "often fails to follow a passage that is changed")
