"""Results split by whether an example's sentence, and its idiom, were in the training data."""

from context_probe.exhibits.corpus_runs import CorpusRuns, Model, is_trained
from context_probe.exhibits.parts import FAMILY, PartGain, cells_of
from imsl.report.changes import INTACT, having
from imsl.report.dots import dot_plot
from imsl.report.exhibit import CONDITION, Cell, Exhibit, Linked, Rank, Summary, Table
from imsl.report.gains import GAIN_COLUMNS, baselines_of, gain_caption

CONDITIONS = ("remove", "shuffle")
GROUPS = {"seen": True, "unseen": False}
SUBSETS = {
    f"{group} {what}": having(f"seen_{what}", value)
    for what in ("sentence", "idiom")
    for group, value in GROUPS.items()
}


def exhibit(runs: CorpusRuns) -> Exhibit | None:
    if not (models := [model for model in runs.models if model.variant and is_trained(model.variant)]):
        return None
    notes = [
        "Seen means among the examples that the model was trained on. The validation split, and rows outside "
        "data.fraction, are not among them, so a note on the whole training file can count more as seen.",
        "Seen and unseen examples differ in their classes and difficulty too, so a gap is not all due to memory.",
        "An example whose idiom is unknown, or that only some seeds trained on, is in neither group.",
    ]
    tables = [_table(runs, models, what) for what in ("sentence", "idiom")]
    return runs.exhibit(models, tables, notes=notes, summary=_summary(runs, models))


def _summary(runs: CorpusRuns, models: list[Model]) -> Summary:
    question = f"Is accuracy on {runs.data_name} higher on sentences that were seen in training?"
    samples = {m.label: [m.answers.accuracy(INTACT, SUBSETS[f"{group} sentence"]) for group in GROUPS] for m in models}
    if not (gaps := [100 * (seen.mean - unseen.mean) for seen, unseen in samples.values() if seen and unseen]):
        return Summary(question, "That cannot be told: no model has labelled examples of both kinds.", rank=Rank.DETAIL)
    answer = (
        f"It is higher for {sum(gap > 0 for gap in gaps)} of {len(gaps)} models. Seen minus unseen is from "
        f"{min(gaps):+z.1f} to {max(gaps):+z.1f} points. These gaps are not tested, as the examples differ."
    )
    baselines = baselines_of(models)
    figure = dot_plot("Accuracy on intact input, with its 95% interval.", samples, baselines, list(GROUPS))
    return Summary(question, answer, (), figure, baselines, rank=Rank.DETAIL)


def _table(runs: CorpusRuns, models: list[Model], what: str) -> Table:
    rows: list[tuple[tuple[Cell | Linked, ...], str]] = []
    gains = []
    for model in models:
        for group in GROUPS if model.answers.predictions else [None]:
            where = SUBSETS.get(subset := f"{group} {what}")
            intact = model.answers.accuracy(INTACT, where)
            accuracy = model.accuracy_cell(INTACT, where, subset=subset)
            baselines = accuracy.baselines if intact else None
            beside = (baselines.chance, baselines.constant) if baselines else (None, None)
            start = (model.label, group, model.seeds, len(intact.ids) if intact else group and 0, accuracy, *beside)
            for condition in CONDITIONS if intact else [None]:
                rows.append(((*start, condition), "; ".join(model.answers.flags(condition or INTACT))))
                gains.append(PartGain(model, condition or INTACT, where, subset))
    body = ((*start, *gain, flags) for (start, flags), gain in zip(rows, cells_of(runs, gains), strict=True))
    titles = ("System", what.capitalize(), "Seeds", "Examples", "Intact accuracy", "Chance", "Constant", CONDITION)
    caption = (
        f"By whether the example's {what} occurs in the training data. Accuracy is in percent, beside that of guessing "
        f"and of the best constant answer on those examples. {gain_caption(FAMILY)}"
    )
    return Table.of(caption, [*titles, *GAIN_COLUMNS, "Flags"], body, what)
