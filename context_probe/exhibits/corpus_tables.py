"""Tables 3 to 7 and the idiomaticity figures: what the data and the configs say, with no predictions."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import zip_longest
from statistics import fmean
from typing import Any

from context_probe.exhibits import published
from context_probe.exhibits.corpus_runs import READY_MADE, SYSTEM_NAMES, CorpusRuns
from imsl.report.exhibit import BACKBONE, Cell, Exhibit, Rank, Summary, Table, grouped
from imsl.report.variants import Variant
from imsl.report.wording import listed

NO_FACTS = "No run on this corpus has finished, so nothing is measured."
PAPER_CORPUS = "The paper's figures (Cheng and Bhat 2024) are for the whole public corpus."
_SETTINGS = {"optimizer.lr": "Learning rate", "batch.size": "Batch size", "optimizer.weight_decay": "Weight decay"}


def indicative_words(runs: CorpusRuns) -> Exhibit:
    body: list[tuple[Cell, ...]] = []
    for name, quoted in published.FACTS["indicative_words"].items():
        found = runs.facts.get("indicative_words", {}).get(name, ())
        ours = [(word["word"], float(word["probability"]), word["count"]) for word in found]
        rows = zip_longest(ours, quoted, fillvalue=(None,) * 3)
        body += [(name, rank, *measured, *theirs) for rank, (measured, theirs) in enumerate(rows, 1)]
    figures = grouped(["Measured", "Paper"], "word", "P(class|word)", "count")
    caption = (
        "For each class, the idiom words that point to it most, among those seen at least 4 times in it. "
        f"Articles and the commonest function words are set aside. {PAPER_CORPUS}"
    )
    strongest = [f"“{word}” points most to {name}" for name, rank, word, *_ in body if rank == 1 and word]
    answer = f"{listed(strongest)}." if strongest else "None is seen often enough to say."
    question = f"Which words of the idioms in {runs.data_name} point to a class?"
    table = replace(Table.of(caption, ["Class", "Rank", *figures], body), quotes_data=True)
    return _exhibit(runs, table, question, answer)


def distribution(key: str, runs: CorpusRuns) -> Exhibit:
    quoted = published.FACTS[key]
    measured = runs.facts.get(key, {"counts": [(), ()]})["counts"]
    edges = quoted["edges"]
    bins = [f"{low + 1} to {high}" for low, high in zip([0, *edges], edges, strict=False)] + [f"over {edges[-1]}"]
    body = tuple(zip_longest(bins, measured[1], quoted["entailment"], measured[0], quoted["non_entailment"]))
    figures = grouped(["entailment", "non-entailment"], "measured", "paper")
    caption = f"Evaluation examples of each label. Non-entailment includes antonyms. {PAPER_CORPUS}"
    notes = [quoted["remark"]]
    for name, size in (("entailment", 528), ("non_entailment", 629)):
        if sum(quoted[name]) != size:
            notes.append(f"The paper's {name.replace('_', '-')} counts add up to {sum(quoted[name])}, not its {size}.")
    shares = [f"{yes / (yes + no):.0%} at {name}" for name, no, yes in zip(bins, *measured, strict=False) if yes + no]
    question = f"Does the label in {runs.data_name} go with the {key.replace('_', ' ')}?"
    answer = f"Counting the {quoted['unit'].lower()}, the share that is labelled entailment is {', '.join(shares)}."
    return _exhibit(runs, Table.of(caption, [quoted["unit"], *figures], body), question, answer, notes)


def idiomaticity(runs: CorpusRuns) -> Exhibit:
    found: Mapping[str, Any] = runs.facts.get("idiomaticity", {})
    means = [None if found.get(key) is None else 100 * found[key] for key in ("mean_over_idioms", "mean_over_examples")]
    counts = found.get("idioms"), found.get("matched_idioms"), runs.facts.get("labelled"), found.get("matched_examples")
    row = (runs.corpus_name, *counts, *means, published.FACTS["idiomaticity"].get(runs.corpus))
    uses = grouped(["Figurative uses (%)"], "over idioms", "over examples", "paper")
    columns = ("Corpus", *grouped(["Idioms", "Examples"], "all", "matched"), *uses)
    caption = (
        f"The mean share of an idiom's uses that are figurative in {found.get('source', 'MAGPIE')}, for the "
        f"evaluation examples whose idiom is listed there. {PAPER_CORPUS} It does not say what it averages over."
    )
    question = f"How often are the idioms of {runs.data_name} used figuratively?"
    answer = "That could not be measured." if means[0] is None else f"In {means[0]:.1f}% of their uses, on average."
    notes = [found["missing"]] if "missing" in found else []
    return _exhibit(runs, Table.of(caption, columns, [row]), question, answer, notes)


def hyperparameters(runs: CorpusRuns) -> Exhibit:
    models = [model for model in runs.models if model.system != READY_MADE]
    quoted = published.FACTS["hyperparameters"][runs.corpus]
    body, other = list[tuple[Cell, ...]](), []
    for model in models:
        config = dict(model.variant.config) if model.variant else {}
        if model.variant and (config.get("trainer.max_epochs") == 0 or not model.variant.count("train")):
            config = {key: config.get(key) for key in ("batch.size", "backbone.name")}  # nothing was trained
        theirs = quoted.get(SYSTEM_NAMES.get(model.system), [None] * len(_SETTINGS))
        pairs = [(_number(config.get(key)), _number(paper)) for key, paper in zip(_SETTINGS, theirs, strict=True)]
        if any(used and paper and used != paper for used, paper in pairs):
            other.append(model.label)
        figures = [figure for pair in pairs for figure in pair]
        body.append((model.label, model.seeds, *figures, *_training_done(model.variant), config.get("backbone.name")))
    columns = ("System", "Seeds", *grouped(_SETTINGS.values(), "used", "paper"), "Epochs", "Steps", BACKBONE)
    caption = "The settings of the runs, beside those of Cheng and Bhat (2024). Epochs and steps are those done."
    remark = published.FACTS["hyperparameter_remarks"][runs.corpus]
    answer = f"They differ for {listed(other)}." if other else "They are, wherever both are known."
    question = f"Are the learning rate, batch size and weight decay on {runs.data_name} the paper's?"
    summary = Summary(question, answer, rank=Rank.DETAIL)
    return runs.exhibit(models, [Table.of(caption, columns, body)], notes=[remark], summary=summary)


def _training_done(variant: Variant | None) -> tuple[Cell, Cell]:
    """The epochs and the steps, as means over the seeds. A run that did not record them gives its limits."""
    if not variant or not variant.finished:
        return None, None
    if all(done := [run.record.get("training") for run in variant.finished]):
        return f"{fmean(run['epochs'] for run in done if run):.3g}", round(fmean(run["steps"] for run in done if run))
    epochs, steps = variant.config["trainer.max_epochs"], variant.config["trainer.max_steps"]
    return (epochs, None) if steps == -1 else (None, f"at most {steps}")


def _number(value: object) -> Cell:
    return f"{value:g}" if isinstance(value, float) else value if isinstance(value, int | str) else None


def _exhibit(runs: CorpusRuns, table: Table, question: str, answer: str, notes: Sequence[str] = ()) -> Exhibit:
    if not runs.facts:
        return runs.exhibit([], [table], notes=[NO_FACTS, *notes])
    return runs.exhibit([], [table], notes=notes, summary=Summary(question, answer, rank=Rank.DETAIL))
