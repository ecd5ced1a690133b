"""Comparing runs, sweeps and models on the same examples."""

import os
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from imsl.config.types import Flag, Section
from imsl.data.files import atomic
from imsl.data.outputs import remember, require_replaceable
from imsl.data.runs import NAMING_KEYS, STAGES, Run, find_runs
from imsl.data.tables.writing import write_table
from imsl.errors import InputError
from imsl.report.caveats import caveats
from imsl.report.comparison import Contender, differences, in_order_of_running, systems_of
from imsl.report.exhibit import Table
from imsl.report.leads import comparison_exhibit
from imsl.report.publish import is_report, publish
from imsl.report.variants import LEFT_OUT, Variant, settings

DIFFERENCES, SHOWN = "differences.csv", 5


class CompareConfig(Section):
    """conf/compare.yaml says what each key means."""

    runs: list[str] | str
    models: list[str] | str
    split: str | None
    baseline: str | None
    ensemble: Flag
    output: str
    title: str


def runs_in(folder: str | os.PathLike[str]) -> list[Run]:
    runs = [run for run in find_runs(folder) if run.config.keys() >= NAMING_KEYS and run.path.parent.name != STAGES]
    if not runs:
        raise InputError(f"runs: there is no run folder in {folder}. A model that has not been run goes into `models`.")
    return runs


def compare_runs(groups: Sequence[Sequence[Run]], request: CompareConfig) -> Path:
    """Writes and prints the comparison, and returns its page. The rows are in the order of `groups`."""
    variants = _variants(groups)
    if sum(len(variant.finished) for variant in variants) < 2:
        state = "".join(f" {note}" for note in caveats(variants) if note.startswith(LEFT_OUT))
        raise InputError(
            f"A comparison needs two finished runs or more. Name them as runs=[A,B] or models=[A,B].{state}"
        )
    systems, notes = systems_of(variants, request.split, request.ensemble)
    notes += caveats([variant for variant in variants if not variant.finished])
    exhibit = comparison_exhibit("comparison", systems, _baseline(systems, request.baseline), notes)
    rows, output = differences(systems), Path(request.output).expanduser()
    names = list(dict.fromkeys(["id", "label", *(name for row in rows for name in row)]))
    if rows:
        caption = (
            f"The systems' answers differ on {len(rows):,} of {len(systems[0].answers):,} examples, which are all in "
            f"{DIFFERENCES}. These are the first. A system with several seeds answers as their ensemble."
        )
        first = Table.of(caption, names, (tuple(_short(row.get(n)) for n in names) for row in rows[:SHOWN]), "examples")
        exhibit = replace(exhibit, tables=(*exhibit.tables, first))
    require_replaceable([output / DIFFERENCES], is_report(output))
    page = publish([exhibit], output, request.title)
    with atomic(output / DIFFERENCES) as draft:
        write_table(draft, names, rows)
    remember([output / DIFFERENCES])
    return page


def _variants(groups: Sequence[Sequence[Run]]) -> list[Variant]:
    place = {run.path: number for number, runs in reversed([*enumerate(groups)]) for run in runs}
    found = [variant for setting in settings(run for runs in groups for run in runs) for variant in setting.variants]
    return sorted(in_order_of_running(found), key=lambda variant: min(place[run.path] for run in variant.runs))


def _baseline(systems: Sequence[Contender], wanted: str | None) -> Contender:
    if wanted is None:
        return systems[0]
    exact = [system for system in systems if system.label == wanted]
    found = exact or [system for system in systems if wanted in system.label and not system.is_ensemble]
    if len(found) != 1:
        labels = "".join(f"\n  {system.label}" for system in systems)
        raise InputError(
            f"baseline={wanted} is part of {len(found)} rows' names, and must be of one. They are:{labels}"
        )
    return found[0]


def _short(text: str | None) -> str | None:
    return text if text is None or len(text) <= 100 else f"{text[:100]}…"
