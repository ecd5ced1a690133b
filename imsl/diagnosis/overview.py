"""The exhibits of a page of diagnoses: one for each, after a summary of them all if there are several."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from imsl.data.doubts import DOUBT
from imsl.diagnosis import answers
from imsl.diagnosis.lists import CONTRAST, PARTIAL, UNCHANGED, WHOLE
from imsl.diagnosis.page import Diagnosis
from imsl.report.context_use.grades import IN_PART, YES
from imsl.report.dots import Dot, dot_plot
from imsl.report.exhibit import Cell, Exhibit, Interval, Linked, Percent, Summary, Table, grouped
from imsl.report.explorer import list_rows
from imsl.report.variants import STAND_IN


def exhibits(diagnoses: Sequence[Diagnosis]) -> list[Exhibit]:
    labels = [diagnosis.evidence.data["label"] for diagnosis in diagnoses]
    if len(set(labels)) < len(labels):
        labels = [f"{label} ({number})" for number, label in enumerate(labels, 1)]
    named = dict(zip(labels, diagnoses, strict=True))
    explorer = list_rows("Examples", {k: rows for label, d in named.items() for k, rows in d.lists(label).items()})
    each = [diagnosis.exhibit() for diagnosis in diagnoses]
    every = [_overview(named), *each] if len(each) > 1 else each
    return [replace(exhibit, explorer=explorer, shared_explorer="diagnoses") for exhibit in every]


def _overview(named: Mapping[str, Diagnosis]) -> Exhibit:
    diagnoses = named.values()
    needs, reads, rightly = (answer.question for answer in next(iter(diagnoses)).answers)
    caption = (
        f"{needs} Whole and Partial are the accuracies of models of those inputs, in percent, and Constant that of "
        "the best constant answer. Gain is what the context adds in points, and Bits what it adds to the "
        "probability of the label, where one bit doubles it. Each has its 95% interval."
    )
    titles = ("Data", "Answer", "Whole", "Partial", "Chance", "Constant", "Gain", "Bits")
    of_data = Table.of(caption, titles, ((label, *_data_cells(d)) for label, d in named.items()))
    caption = (
        "Changed is the share of the answers that another example's context changes. Pair accuracy is the share of "
        "the contrast groups that are wholly right. Each is in percent, with its 95% interval."
    )
    columns = ["Data", "Model", *grouped([reads], "answer", "changed"), *grouped([rightly], "answer", "pair accuracy")]
    of_models = Table.of(caption, columns, ((label, *_model_cells(d)) for label, d in named.items()), "models")
    notes = tuple(dict.fromkeys(note for d in diagnoses for note in d.notes if note.startswith(STAND_IN)))
    for label, diagnosis in named.items():
        notes += tuple(f"{note} The data is {label}." for note in diagnosis.notes if note.startswith(DOUBT))
    setting = f"Models: {'; '.join(dict.fromkeys(d.model_name for d in diagnoses))}."
    return Exhibit("diagnoses", "All diagnoses", setting, (of_data, of_models), notes=notes, summary=_summary(named))


def _summary(named: Mapping[str, Diagnosis]) -> Summary:
    diagnoses = named.values()
    needing = sum(d.answers[0].verdict == YES for d in diagnoses)
    reading = sum(d.answers[1].verdict in (YES, IN_PART) for d in diagnoses)
    answer = (
        f"The context clearly raises accuracy on ordinary examples in {needing} of the {len(diagnoses)} diagnoses. "
        f"The model reads it, at least in part, in {reading}."
    )
    dots: dict[str, list[Dot]] = {label: [*d.accuracies.values(), d.baselines.constant] for label, d in named.items()}
    series = ("Whole input", "Without the context", "The best constant answer")
    figure = dot_plot("Accuracy of models that were trained on each input, with its 95% interval.", dots, None, series)
    points = tuple((f"{label}:", diagnosis.conclusion) for label, diagnosis in named.items())
    return Summary("Does the data need its context, and does the model read it?", answer, points, figure)


def _data_cells(diagnosis: Diagnosis) -> tuple[Cell | Linked, ...]:
    needs, (whole, partial) = diagnosis.answers[0], diagnosis.accuracies.values()
    accuracies = diagnosis.linked(100 * whole.mean, WHOLE), diagnosis.linked(100 * partial.mean, PARTIAL)
    gain = (Interval.of(needs.figure), answers.usable_bits(diagnosis.evidence)) if needs.figure else (None, None)
    return needs.headline, *accuracies, *diagnosis.baselines.by_name.values(), *gain


def _model_cells(diagnosis: Diagnosis) -> list[Cell | Linked]:
    cells: list[Cell | Linked] = [diagnosis.model_name]
    for answer, kind in zip(diagnosis.answers[1:], (UNCHANGED, CONTRAST), strict=True):
        cells += [answer.headline, diagnosis.linked(Percent.of(answer.figure) if answer.figure else None, kind)]
    return cells
