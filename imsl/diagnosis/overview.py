"""Several diagnoses in one table."""

from collections.abc import Sequence

from imsl.diagnosis import answers
from imsl.diagnosis.page import Diagnosis
from imsl.report.dots import Dot, dot_plot
from imsl.report.exhibit import Cell, Exhibit, Interval, Summary, Table, grouped
from imsl.report.variants import STAND_IN


def overview(diagnoses: Sequence[Diagnosis]) -> Exhibit:
    needs, reads, rightly = ([answer.question] for answer in diagnoses[0].answers)
    columns = grouped(needs, "answer", "whole", "partial", "chance", "constant", "gain", "bits")
    columns += [*grouped(reads, "answer", "changed"), *grouped(rightly, "answer", "pair accuracy")]
    caption = (
        "Whole and partial are the accuracies of models of those inputs, in percent, and chance and constant those of "
        "guessing and of the best constant answer. Gains are in points. Brackets hold 95% intervals."
    )
    table = Table.of(caption, ["Data", "Model", *columns], map(_row, diagnoses))
    notes = dict.fromkeys(note for d in diagnoses for note in d.notes if note.startswith(STAND_IN))
    setting = f"Models: {'; '.join(dict.fromkeys(d.model_name for d in diagnoses))}."
    return Exhibit("diagnoses", "All diagnoses", setting, (table,), notes=tuple(notes), summary=_summary(diagnoses))


def _summary(diagnoses: Sequence[Diagnosis]) -> Summary:
    labels = [diagnosis.evidence.data["label"] for diagnosis in diagnoses]
    if len(set(labels)) < len(labels):
        labels = [f"{label} ({number})" for number, label in enumerate(labels, 1)]
    named = dict(zip(labels, diagnoses, strict=True))
    needing = sum(d.answers[0].verdict == answers.YES for d in diagnoses)
    reading = sum(d.answers[1].verdict in (answers.YES, answers.IN_PART) for d in diagnoses)
    answer = (
        f"The context raises accuracy on ordinary examples in {needing} of the {len(diagnoses)} diagnoses. "
        f"The model reads it, at least in part, in {reading}."
    )
    dots: dict[str, list[Dot]] = {label: [*d.accuracies.values(), d.baselines.constant] for label, d in named.items()}
    series = ("Whole input", "Without the context", "The best constant answer")
    figure = dot_plot("Accuracy of models that were trained on each input, with its 95% interval.", dots, None, series)
    points = tuple((f"{label}:", answers.conclusion(*diagnosis.answers)) for label, diagnosis in named.items())
    return Summary("Does the data need its context, and does the model read it?", answer, points, figure)


def _row(diagnosis: Diagnosis) -> tuple[Cell, ...]:
    (needs, *others), evidence, baselines = diagnosis.answers, diagnosis.evidence, diagnosis.baselines
    accuracies = (*(100 * sample.mean for sample in diagnosis.accuracies.values()), *baselines.by_name.values())
    gain = (Interval.of(needs.figure), answers.usable_bits(evidence)) if needs.figure else (None, None)
    shares = (cell for a in others for cell in (a.headline, answers.percent(a.figure) if a.figure else None))
    return evidence.data["label"], diagnosis.model_name, needs.headline, *accuracies, *gain, *shares
