"""One page of each kind. Each function takes an empty folder and the `imsl` command, and returns its page.

No model is trained or loaded for them.
"""

import pandas

from context_probe.exhibits import CATALOGUE
from imsl.abductive import exhibits as abductive
from imsl.api.comparing import compare
from imsl.api.trained_diagnosis import Plan, trained_result
from imsl.diagnosis.next_step import Typed
from imsl.report.general import ON_CONTRAST, general_catalogue
from imsl.report.publish import write_report
from tests import known_truth
from tests import made_up_models as made_up
from tests.browser import made_up_runs
from tests.context_probe.exhibits.synthetic import right_unless, write_run
from tests.report import synthetic
from tests.report.examples import SCRIPT

SEEDS = (0, 1)
NEXT = {"A": "B", "B": "C", "C": "D", "D": "A"}  # a wrong answer for each right one
MODELS = "tests.made_up_models"
# The files that the commands are given, and the one that a diagnosis advises the user to write.
USERS_FILES = {"idioms.csv", "proverbs.csv", "mine.csv", "boxes.jsonl", "marbles.jsonl", "contrast.csv"}


def table3(folder, _):
    """IMSL has a clear lead, and each system has several seeds."""
    runs = []
    for system in synthetic.SYSTEMS:
        skill = 2.0 if system == "imsl" else 0.5
        runs += [synthetic.write_run(folder / "runs", system, seed=s, skill=skill, has_texts=True) for s in SEEDS]
    return write_report(abductive.build(runs, ["table3", "figure6"]), folder / "report", "Table 3")


def context(folder, _):
    answers = {"bart": right_unless(none=6, remove=30), "pier": right_unless(none=20, remove=18)}
    runs = [write_run(folder / "runs", system, "impli", answer) for system, answer in answers.items()]
    runs.append(write_run(folder / "runs", answer=answers["bart"], trained="remove"))
    names = [f"context-{name}" for name in ("table8", "figure2", "figure6", "seen", "grid", "claims", "conditions")]
    return write_report(CATALOGUE.draw(runs, names), folder / "report", "The context study")


def probe(folder, _):
    conditions = ["partial", "swap_1", "shuffle", "remove_random"]
    runs = [made_up_runs.write_run(folder / "runs", 0.9, seed, conditions=conditions) for seed in SEEDS]
    runs.append(made_up_runs.write_run(folder / "runs", 0.5, condition="partial", conditions=["partial"]))
    exhibits = general_catalogue("texts").draw(runs, ["texts-conditions", "texts-classes"])
    return write_report(exhibits, folder / "report", "Context probe")


def repairs(folder, _):
    """They are judged on a contrast set."""
    runs = []
    for repair, skill in {None: 0.6, "class_weights": 0.65, "resample": 0.95}.items():
        runs += [made_up_runs.write_run(folder / "runs", skill, seed, repair=repair) for seed in SEEDS]
    return write_report(ON_CONTRAST.draw(runs, ["repairs"]), folder / "report", "Repairs")


def comparison(folder, _):
    """One system has a clear lead, and one lacks some examples."""
    rows = pandas.DataFrame(made_up.choices(120, 0)).rename(columns={"answer": "label"}).drop(columns="choices")
    tables = []
    for every, size in ((2, 120), (3, 120), (20, 117)):
        predictions = [NEXT[label] if number % every == 0 else label for number, label in enumerate(rows["label"])]
        tables.append(rows.assign(prediction=predictions)[:size])
    names = ["baseline-7b", "meta-llama/Llama-3.1-8B-Instruct-with-a-very-long-name", "ours"]
    return compare(*tables, names=names, pairs="all", by="label").save(folder / "report")


def audit(folder, imsl):
    rows = known_truth.rows(400, phrase_agrees=0.95, cue_agrees=1, seed=0)
    file = known_truth.write(folder / "mine.csv", [*rows, *rows[:3]])
    assert imsl("audit", "data=texts", f"data.path={file}", f"output={folder / 'report'}") == 0
    return folder / "report/index.html"


def trained_diagnosis(folder, _):
    """It has several seeds and a contrast set."""
    return _diagnose(folder, {"idioms.csv": 0.9})


def overview(folder, _):
    return _diagnose(folder, {"idioms.csv": 0.9, "proverbs.csv": 0.7})


def _diagnose(folder, skills):
    plans = []
    runs = []
    for label, skill in skills.items():
        for condition, scored in ((None, "swap_1"), ("partial", "partial")):
            options = {"label": label, "condition": condition, "conditions": [scored]}
            runs += [made_up_runs.write_run(folder / "runs", skill, seed, **options) for seed in SEEDS]
        runs.append(runs[-1])  # as the one fold of the partial model
        typed = Typed([], ["data=texts", f"data.path={label}"], [], [])
        jobs = {"whole": SEEDS, "partial": SEEDS, "folds": [0]}  # only their numbers count
        plans.append(Plan(jobs, typed, "test", "contrast", swaps=1))
    return trained_result(plans, runs, folder / "report").save()


def ready_made_diagnosis(folder, imsl):
    file = made_up.write(folder / "boxes.jsonl", made_up.choices(80, 0, shortcut=0.5))
    models = f"models=[{MODELS}.reader,{MODELS}.options_only]"
    assert imsl("diagnose", "data=choices", f"data.path={file}", models, *_predictor(folder)) == 0
    return folder / "reports/diagnosis/index.html"


def open_questions(folder, imsl):
    models = f"models=[{MODELS}.open_reader,{MODELS}.open_reciter]"
    assert imsl("diagnose", *_marbles(folder), models, *_predictor(folder)) == 0
    return folder / "reports/diagnosis/index.html"


def attribution(folder, imsl):
    model = f"model={MODELS}.open_reader_with_probabilities"
    assert imsl("attribute", *_marbles(folder), model, *_predictor(folder)) == 0
    return folder / "reports/attribution/index.html"


def _marbles(folder):
    rows = [row | {"context": f"{row['context']} {SCRIPT}"} for row in made_up.questions(40, 0)]
    return ["data=questions", f"data.path={made_up.write(folder / 'marbles.jsonl', rows)}"]


def _predictor(folder):
    return ["system=predictor", "logger=csv", f"output={folder}"]


BUILDERS = (
    table3,
    context,
    probe,
    repairs,
    comparison,
    audit,
    trained_diagnosis,
    overview,
    ready_made_diagnosis,
    open_questions,
    attribution,
)
KINDS = {builder.__name__: builder for builder in BUILDERS}
