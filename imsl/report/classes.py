"""The exhibit of classifiers of texts: macro-F1, calibration, and which classes are taken for which."""

from collections.abc import Callable, Sequence
from functools import partial
from itertools import cycle
from statistics import fmean, stdev

import numpy as np
from matplotlib.figure import Figure as Canvas

from imsl.data.metrics import CALIBRATION_BINS, calibration_bins, calibration_error, confusion_matrix, macro_f1
from imsl.data.runs import Prediction
from imsl.report.baselines import Baselines
from imsl.report.caveats import caveats
from imsl.report.comparison import Contender, short_name
from imsl.report.exhibit import SPREAD, Column, Exhibit, Figure, Rank, Spread, Summary, Table, grouped
from imsl.report.figures import GREY, MARKERS, wrapped
from imsl.report.wording import listed

MOST_COLUMNS = 20  # of a confusion matrix. With more classes, it lists the commonest mistakes


def classes_exhibit(name: str, systems: Sequence[Contender]) -> Exhibit:
    calibrated = [system for system in systems if "reply" not in _all(system)[0].details]  # a reply has no probability
    matrices = [_confusions(system, f"confusion-{number}") for number, system in enumerate(systems, 1)]
    rows = (
        (
            s.label,
            Spread.of(s.accuracy),
            _spread(s, macro_f1),
            _spread(s, calibration_error) if s in calibrated else None,
        )
        for s in systems
    )
    caption = (
        f"{SPREAD} The calibration error is the mean gap between the confidence in an answer and its accuracy, over "
        f"{CALIBRATION_BINS} bins of confidence."
    )
    accuracy = Column.of_accuracy("Accuracy", "", Baselines.of(systems[0].answers.values()))
    columns = ("System", accuracy, Column("Macro-F1", best="highest"), Column("Calibration error", best="lowest"))
    tables = Table.of(caption, columns, rows), *matrices
    caption = "Accuracy in each bin of confidence. A marker's area grows with the bin's share of the examples."
    figures = (Figure(caption, partial(_draw, calibrated), (6.5, 3.4), "calibration"),) if calibrated else ()
    notes = tuple(caveats([system.variant for system in systems]))
    title = "Classes and calibration"
    return Exhibit(name, title, _describe(systems), tables, figures, notes=notes, summary=_summary(systems))


def _describe(systems: Sequence[Contender]) -> str:
    variants = [system.variant for system in systems]
    facts = {
        "Data": [variant.record["data"]["label"] for variant in variants],
        "Split": [system.split for system in systems],
        "Folds": [str(variant.config["data.folds"]) for variant in variants if variant.config.get("data.folds")],
        "Labelled examples": [f"{len(systems[0].accuracy.ids):,}"],
        "Models": [short_name(variant.backbone) for variant in variants if variant.backbone],
    }
    return " ".join(f"{name}: {', '.join(dict.fromkeys(values))}." for name, values in facts.items() if values)


def _summary(systems: Sequence[Contender]) -> Summary:
    best = max(systems, key=lambda system: system.accuracy.mean)
    counts = confusion_matrix(_all(best))
    recalls = {best.classes[index]: row[index] / row.sum() for index, row in enumerate(counts) if row.any()}
    lowest = min(recalls.values())
    hardest = [name for name, recall in recalls.items() if recall == lowest]
    if len(hardest) == len(recalls):
        answer = f"None is: {best.label} gets {lowest:.1%} of each class right."
    elif len(hardest) > 1:
        answer = f"{best.label} does worst on the classes {listed(hardest)}, and gets {lowest:.1%} of each right."
    else:
        answer = f"{best.label} does worst on the class {hardest[0]}, of which it gets {lowest:.1%} right."
    return Summary("Which class is the hardest?", answer, rank=Rank.DETAIL)


def _all(system: Contender) -> list[Prediction]:
    return [prediction for row in system.by_seed.values() for prediction in row]


def _spread(system: Contender, metric: Callable[[Sequence[Prediction]], float]) -> Spread:
    values = [100 * metric(row) for row in system.by_seed.values()]
    return Spread(fmean(values), stdev(values) if len(values) > 1 else None)


def _confusions(system: Contender, name: str) -> Table:
    counts, answers = confusion_matrix(_all(system)), [*system.classes, "no answer"]
    summed = f", summed over {len(system.by_seed)} seeds" if len(system.by_seed) > 1 else ""
    if len(system.classes) > MOST_COLUMNS:
        wrong = sorted((-n, label, given) for (label, given), n in np.ndenumerate(counts) if n and label != given)
        mistakes = ((answers[label], answers[given], -int(n)) for n, label, given in wrong[:100])
        caption = f"The commonest mistakes of {system.label}{summed}."
        return Table.of(caption, ["Label", "Predicted", "Examples"], mistakes, name)
    width = len(answers) if counts[:, -1].any() else len(answers) - 1
    sizes = counts.sum(1) + counts.sum(0)[:-1]
    rows = (
        (label, *counts[index, :width].tolist(), float(200 * counts[index, index] / size) if size else None)
        for index, (label, size) in enumerate(zip(system.classes, sizes, strict=True))
    )
    caption = f"The confusion matrix of {system.label}: examples by label and prediction{summed}. F1 is in percent."
    return Table.of(caption, ["Label", *grouped(["Predicted"], *answers[:width]), "F1"], rows, name)


def _draw(systems: Sequence[Contender], canvas: Canvas) -> None:
    axes = canvas.subplots()
    axes.plot([0, 100], [0, 100], color=GREY, linestyle=":", linewidth=1, label="Perfect calibration")
    for system, marker in zip(systems, cycle(MARKERS), strict=False):
        shares, confidence, right = calibration_bins(_all(system))
        (line,) = axes.plot(100 * confidence, 100 * right, linewidth=1, label=wrapped(system.label, 32))
        axes.scatter(100 * confidence, 100 * right, 8 + 150 * shares, line.get_color(), marker=marker, clip_on=False)
    axes.set(xlabel="Confidence (%)", ylabel="Accuracy (%)", xlim=(0, 100), ylim=(0, 100), aspect="equal")
    axes.grid()
    canvas.legend(loc="outside right center")
