"""The exhibit of the paper's claims, with which the study's report opens."""

from dataclasses import replace

from context_probe.exhibits import published
from context_probe.exhibits.corpus_runs import CorpusRuns, Model
from context_probe.exhibits.removal_claims import REMOVE, chosen_models, correction, verdicts
from context_probe.exhibits.results import Contrast
from imsl.report.changes import INTACT
from imsl.report.exhibit import SPREAD, Cell, Column, Exhibit, Interval, Linked, Rank, Table, grouped
from imsl.report.gains import baselines_of, gains_summary

REMOVAL = Contrast((REMOVE,))
GROUPS = "The paper calls a model idiom-aware if it was trained on the meanings of idioms, and else general."


def exhibit(runs: CorpusRuns) -> Exhibit:
    judged, gains = verdicts(runs), REMOVAL.gain_table(runs)
    notes = [f"The verdicts are corrected over these {len(judged)} claims, tested or not."]
    if runs.corpus != "impli":
        notes.append("The paper rests these claims on IMPLI. On this corpus it reports that most models lose.")
    chosen = chosen_models(runs)
    models = [model for model in runs.models if model.system in judged and chosen.get(model.system) is model]
    if summary := gains_summary(runs.data_name, models, [REMOVE], correction(runs, INTACT).p_values, rank=Rank.MAIN):
        main = [judged[name].point for name in ("general", "idiom_aware") if judged[name].outcome != "not tested"]
        summary = replace(summary, points=(*summary.points, *main), background=GROUPS if main else "")
    tables = *gains.tables, _accuracies(runs)
    return replace(gains, tables=tables, verdicts=(*judged.values(),), notes=(*notes, *gains.notes), summary=summary)


def _accuracies(runs: CorpusRuns) -> Table:
    def row(model: Model) -> tuple[Cell | Linked, ...]:
        change, quoted = model.answers.change(REMOVE), REMOVAL.quoted(runs, model, REMOVE)[0]
        gain = Linked(Interval.of(change.gain) if change else None, model.filters(REMOVE, answers="flipped"))
        return model.label, model.seeds, model.accuracy_cell(INTACT), model.accuracy_cell(REMOVE), gain, quoted

    baselines = baselines_of(runs.models)
    accuracies = (Column.of_accuracy(title, "Accuracy", baselines) for title in ("with context", "without"))
    caption = f"{SPREAD} The gain without context is in points, with its paired 95% interval. {published.CAPTION}"
    columns = ("System", "Seeds", *accuracies, *grouped(["Gain"], "measured", "paper"))
    return Table.of(caption, columns, map(row, runs.models), "accuracy")
