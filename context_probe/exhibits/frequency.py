"""Figures 6 and 7: how common the idioms are, and accuracy by that."""

import math
from collections.abc import Mapping, Sequence
from functools import partial
from statistics import fmean, median

import numpy as np
from matplotlib.figure import Figure as Canvas
from matplotlib.ticker import MaxNLocator

from context_probe.exhibits.corpus_runs import CorpusRuns, Model
from context_probe.exhibits.corpus_tables import NO_FACTS
from context_probe.exhibits.parts import FAMILY, PartGain, cells_of
from imsl.data.runs import Prediction
from imsl.report.changes import INTACT, Change, Filter
from imsl.report.exhibit import Column, Exhibit, Figure, Rank, Spread, Summary, Table
from imsl.report.figures import COLOURS, MARKERS, wrapped
from imsl.report.gains import GAIN_COLUMNS, baselines_of, gain_caption
from imsl.report.wording import counted, listed

BANDS = 4
PANELS_ACROSS = 3
SIDES = (INTACT, "remove")
SOURCES = {
    "COCA": "The idioms' counts are those that Cheng and Bhat (2024) took from COCA, a corpus of American English.",
    "MAGPIE": "An idiom's count is the number of its sentences in MAGPIE, a corpus of idioms in use. "
    "That is a sample of uses, so its counts are a rough guide.",
}


def accuracy_by_frequency(runs: CorpusRuns) -> Exhibit:
    if reason := _obstacle(runs):
        return runs.exhibit([], [], notes=[reason])
    models, bands = [model for model in runs.models if model.variant], subsets(runs)
    changes = {
        model: {name: model.answers.change("remove", where=where) for name, where in bands.items()} for model in models
    }
    drawn = {model: by_band for model, by_band in changes.items() if any(by_band.values())}
    rows = [(model, band) for model in models for band in (bands if model in drawn else [""])]
    gains = [PartGain(model, "remove", bands.get(band), subset_name(runs, band)) for model, band in rows]
    body = []
    for (model, band), part, gain in zip(rows, gains, cells_of(runs, gains), strict=True):
        accuracies = [model.accuracy_cell(side, part.where, subset=part.subset) if band else None for side in SIDES]
        body.append((model.label, band, model.seeds, *accuracies, *gain, "; ".join(model.answers.flags("remove"))))
    sides = (Column(name, "Accuracy", baselines=baselines_of(models), names_conditions=True) for name in SIDES)
    caption = (
        "Accuracy in percent with and without context, by idiom frequency. The foot is about all examples. "
        + gain_caption(FAMILY)
    )
    table = Table.of(caption, ("System", "Occurrences", "Seeds", *sides, *GAIN_COLUMNS, "Flags"), body)
    if not drawn:
        return runs.exhibit(models, [table], notes=[source_note(runs)])
    caption = "Accuracy with and without context, by quartile of idiom frequency. The table has the intervals."
    size = 6.5, 0.7 + 1.55 * math.ceil(len(drawn) / PANELS_ACROSS)
    figure = Figure(caption, partial(_draw_accuracy, drawn, runs.facts["frequency"]["source"]), size)
    means = {
        band: fmean(change.gain.value for change in found)
        for band in bands
        if (found := [change for by_band in drawn.values() if (change := by_band[band])])
    }
    by_band = listed([f"{100 * mean:+z.1f} points for those that occur {band} times" for band, mean in means.items()])
    question = f"On {runs.data_name}, does the context matter less for common idioms?"
    answer = (
        f"On average over {counted(len(drawn), 'model')}, removing it changes accuracy by {by_band}. "
        f"The counts are from {runs.facts['frequency']['source']}."
    )
    summary = Summary(question, answer, (), figure, baselines_of(models), rank=Rank.DETAIL)
    return runs.exhibit(models, [table], [figure], [source_note(runs)], summary)


def subsets(runs: CorpusRuns) -> dict[str, Filter]:
    """The quartiles of frequency, under the names of their ranges."""
    if _obstacle(runs):
        return {}
    frequency = runs.facts["frequency"]
    bands = _bands({id: frequency["counts"][idiom] for id, idiom in frequency["idiom_of"].items()})
    return {name: partial(_is_among, ids) for name, ids in bands.items()}


def subset_name(runs: CorpusRuns, band: str) -> str:
    """What the explorer calls a quartile."""
    return f"idiom occurs {band} times in {runs.facts['frequency']['source']}"


def histogram(runs: CorpusRuns) -> Exhibit:
    if reason := _obstacle(runs):
        return runs.exhibit([], [], notes=[reason])
    counts = list(runs.facts["frequency"]["counts"].values())
    width = max(1, int(MaxNLocator(12, integer=True).tick_values(0, max(counts) + 1)[1]))
    heights = np.bincount(np.array(counts) // width).tolist()
    body = tuple((_span(index * width, (index + 1) * width - 1), height) for index, height in enumerate(heights))
    table = Table.of("Idioms of the evaluation set by frequency.", ["Occurrences", "Idioms"], body)

    def draw(canvas: Canvas) -> None:
        axes = canvas.subplots()
        axes.bar(np.arange(len(heights)) * width - 0.5, heights, width, align="edge", edgecolor="white")
        axes.set(xlabel=wrapped(f"Occurrences in {runs.facts['frequency']['source']}", 80), ylabel="Idioms")
        axes.locator_params(integer=True)
        axes.grid(axis="y")

    figure = Figure(table.caption, draw, (4.2, 2.6))
    answer = (
        f"In {runs.facts['frequency']['source']}, its {len(counts):,} listed idioms occur from {min(counts):,} to "
        f"{max(counts):,} times. The median is {median(counts):,g}."
    )
    summary = Summary(f"How common are the idioms of {runs.data_name}?", answer, (), figure, rank=Rank.DETAIL)
    return runs.exhibit([], [table], [figure], [source_note(runs)], summary)


def _obstacle(runs: CorpusRuns) -> str | None:
    if not runs.facts:
        return NO_FACTS
    frequency, remedy = runs.facts["frequency"], "Give a table of idiom counts in frequency_path."
    if "missing" in frequency:
        return f"Not drawn. {frequency['missing']} {remedy}"
    return None if frequency["counts"] else f"Not drawn. No idiom is listed in {frequency['source']}. {remedy}"


def source_note(runs: CorpusRuns) -> str:
    """Where the idioms' counts come from, and how many examples have one."""
    frequency = runs.facts["frequency"]
    source = frequency["source"]
    sentences = [
        SOURCES.get(source, f"The idioms' counts come from {source}."),
        f"They cover the idioms of {len(frequency['idiom_of']):,} of the {runs.facts['labelled']:,} examples.",
    ]
    if runs.corpus == "impli" and source != "COCA":
        sentences.append("The paper used COCA, for about 200 examples.")
    return " ".join(sentences)


def _bands(counts: Mapping[str, int]) -> dict[str, set[str]]:
    """The ids in each quartile, under the name of its range. Equal counts stay together."""
    edges = np.quantile(list(counts.values()), np.arange(1, BANDS) / BANDS)
    positions = dict(zip(counts, np.searchsorted(edges, list(counts.values())).tolist(), strict=True))
    groups = [{id for id in counts if positions[id] == band} for band in sorted({*positions.values()})]
    return {_span(min(counts[id] for id in ids), max(counts[id] for id in ids)): ids for ids in groups}


def _span(low: int, high: int) -> str:
    return f"{low:,}" if low == high else f"{low:,} to {high:,}"


def _is_among(ids: set[str], prediction: Prediction) -> bool:
    return prediction.id in ids


def _accuracies(change: Change | None) -> Sequence[Spread | None]:
    return (Spread.of(change.before), Spread.of(change.after)) if change else (None, None)


def _draw_accuracy(changes: Mapping[Model, Mapping[str, Change | None]], source: str, canvas: Canvas) -> None:
    across = min(PANELS_ACROSS, len(changes))
    panels = canvas.subplots(math.ceil(len(changes) / across), across, sharey=True, squeeze=False).ravel()
    for axes, (model, by_band) in zip(panels, changes.items(), strict=False):
        for side, spreads in enumerate(zip(*map(_accuracies, by_band.values()), strict=True)):
            axes.plot([s.mean if s else np.nan for s in spreads], marker=MARKERS[side], color=COLOURS[side])
        axes.set_xticks(range(len(by_band)), [name.replace(" to ", "–\n") for name in by_band], fontsize=7.5)
        axes.set(title=wrapped(model.label, 26), xlim=(-0.4, len(by_band) - 0.6))
        axes.grid(axis="y")
    low, high = panels[0].get_ylim()
    slack = max(0, 20 - (high - low)) / 2  # on a narrower axis, noise would look like a pattern
    panels[0].set_ylim(max(-3, low - slack), min(103, high + slack))
    for axes in panels[len(changes) :]:
        axes.remove()
    for axes in panels[: len(changes) : across]:
        axes.set_ylabel("Accuracy (%)")
    panels[len(changes) - 1 - (len(changes) - 1) % across].set_xlabel(wrapped(f"Occurrences in {source}", 30))
    canvas.legend(panels[0].lines, ["With context", "Without context"], loc="outside upper right", ncols=2)
