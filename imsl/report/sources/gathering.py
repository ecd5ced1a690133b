"""The rows of a comparison, from our runs and from other predictions, in the order in which they were named."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from imsl.errors import InputError
from imsl.report.caveats import caveats
from imsl.report.comparison import contenders_of, in_order_of_running
from imsl.report.sources.finding import FoundPredictions
from imsl.report.sources.own_runs import ensemble_sheet, sheet_of
from imsl.report.sources.sheets import AnswerSheet
from imsl.report.variants import LEFT_OUT, Variant, settings


class Gathered(NamedTuple):
    sheets: list[AnswerSheet]
    notes: list[str]  # on what was found and has no row


def gather(arguments: Sequence[FoundPredictions], split: str | None, ensembles: bool) -> Gathered:
    """Runs that differ only in their seed make one row, even if different arguments hold them.

    Args:
        arguments: What each argument of the comparison holds.
        split: Which predictions of our runs are compared.
        ensembles: Whether each of our systems with several seeds also gets a row for their ensemble.
    """
    places = _variants_with_places(arguments)
    notes = caveats([variant for variant in places if not variant.finished])
    foreign: list[AnswerSheet] = []
    for found in arguments:
        notes += found.notes
        foreign += found.sheets

    count = sum(len(variant.finished) for variant in places) + sum(len(sheet.seeds) for sheet in foreign)
    if count < 2:
        state = "".join(f" {note}" for note in [*caveats(list(places)), *notes] if note.startswith(LEFT_OUT))
        raise InputError(
            f"A comparison needs two finished runs or more. Name them as runs=[A,B] or models=[A,B].{state}"
        )
    if split and not places:
        raise InputError("split has no effect: it chooses among the predictions of a run folder, and none is named.")

    by_argument: list[list[AnswerSheet]] = [[] for _ in arguments]
    for system in contenders_of(list(places), split):
        # A variant keeps all the predictions that it has read. Those of a copy are freed before the next is read.
        copy = replace(system, variant=Variant(system.variant.id, system.variant.runs))
        sheet = sheet_of(copy)
        rows = by_argument[places[system.variant]]
        rows.append(sheet)
        if ensembles and len(sheet.seeds) > 1 and not sheet.examples[0].is_open:
            rows.append(ensemble_sheet(copy, sheet))

    sheets = []
    for rows, found in zip(by_argument, arguments, strict=True):
        sheets += [*rows, *found.sheets]
    if ensembles and not any(sheet.is_ensemble for sheet in sheets):
        notes.append("There is no ensemble: it needs the probabilities of several seeds, which only run folders have.")
    return Gathered(sheets, notes)


def _variants_with_places(arguments: Sequence[FoundPredictions]) -> Mapping[Variant, int]:
    """Each variant, in the order of running, with the number of the first argument that holds one of its runs."""
    runs = []
    place_by_path: dict[Path, int] = {}
    for place, found in enumerate(arguments):
        for run in found.runs:
            runs.append(run)
            place_by_path.setdefault(run.path, place)

    variants: list[Variant] = []
    for setting in settings(runs):
        variants += setting.variants
    return {variant: min(place_by_path[run.path] for run in variant.runs) for variant in in_order_of_running(variants)}
