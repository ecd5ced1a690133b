"""Comparing systems on the same examples, wherever their predictions were made. See docs/reference/comparisons.md."""

import os
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from itertools import chain
from pathlib import Path
from typing import Literal, TypeAlias

import pandas

from imsl.config.types import Flag, Section
from imsl.data.folds import PooledRun
from imsl.data.memory import gc_paused
from imsl.data.rows import DEFAULT_ENCODING
from imsl.data.runs import Run
from imsl.data.tables.writing import write_table
from imsl.errors import InputError
from imsl.report import latex
from imsl.report.contrast_sets import contrast_exhibit
from imsl.report.exhibit import Exhibit, Table
from imsl.report.leads import comparison_exhibit
from imsl.report.paired import frames
from imsl.report.paired.contest import Contest, ContestRules, hold_contest
from imsl.report.paired.disagreements import Disagreements, RowsOfFile
from imsl.report.paired.measures import our_name, shared_metrics
from imsl.report.paired.slices import Slice, slices_by
from imsl.report.prompts import prompt_exhibits
from imsl.report.publish import write_report
from imsl.report.ranking import ranking_exhibit
from imsl.report.slicing import slices_exhibit
from imsl.report.sources.finding import FoundPredictions, find_predictions
from imsl.report.sources.gathering import gather
from imsl.report.sources.plain_tables import TableOptions, read_table
from imsl.report.variants import Variant, settings

DIFFERENCES, UNMATCHED = "differences.csv", "unmatched.csv"
SHOWN_EXAMPLES, SHOWN_CHARACTERS = 5, 100

Predictions: TypeAlias = str | os.PathLike[str] | Run | pandas.DataFrame


class CompareOptions(Section):
    """What is compared, and how. conf/compare.yaml says what each key means."""

    metric: str | None
    names: list[str] | dict[str, str] | None
    baseline: str | None
    pairs: Literal["baseline", "all"]
    by: str | None
    cluster: str | None
    ensemble: Flag
    split: str | None
    task: list[str] | str | None
    columns: dict[str, str | None]
    encoding: str
    sheet: str | None


@dataclass(frozen=True, eq=False, repr=False)
class ComparisonResult:
    """What `imsl.compare` returns. Its figures are fractions, as in metrics.json, and each interval is a 95% one."""

    _contest: Contest
    _by: str | None
    _slices: Sequence[Slice]
    _of_runs: Sequence[Exhibit]  # what only our own runs can show: their contrast sets and their prompts

    @property
    def metric(self) -> str:
        """The name of the metric that is compared."""
        return self._contest.metric.name

    @property
    def other_metrics(self) -> list[str]:
        """The other values that `metric` could take for these systems."""
        shared = shared_metrics(self._contest.matching.sheets, self._contest.examples)
        return [name for name in shared if our_name(name) != our_name(self.metric)]

    @cached_property
    def systems(self) -> pandas.DataFrame:
        """By its name, each system's `value` from `low` to `high`, and its `difference` from the baseline."""
        return frames.systems_frame(self._contest)

    @cached_property
    def pairs(self) -> pandas.DataFrame:
        """Each pair that was tested: the `difference` of `system` from `against`, with `holm_p` and a `verdict`."""
        return frames.pairs_frame(self._contest)

    @cached_property
    def slices(self) -> pandas.DataFrame:
        """The figures of each system in each slice. It has no rows without `by`."""
        return frames.slices_frame(self._slices)

    @cached_property
    def differences(self) -> pandas.DataFrame:
        """The examples on which the systems' answers differ."""
        return pandas.DataFrame(self._differing.rows, columns=self._differing.columns)

    @cached_property
    def unmatched(self) -> pandas.DataFrame:
        """The `id` of each example that is left out, and the systems that it is `missing_from`."""
        return pandas.DataFrame(self._unmatched.rows, columns=self._unmatched.columns)

    @property
    def notes(self) -> tuple[str, ...]:
        """What a reader must know. Those that must stand beside the figures start with "Doubt:"."""
        return self._contest.notes

    @property
    def latex(self) -> str:
        """The table for a paper."""
        exhibit = self.exhibits[0]
        return latex.table_file(exhibit.tables[0], exhibit)

    @cached_property
    def exhibits(self) -> list[Exhibit]:
        """The sections of its page, for a report of your own."""
        main = comparison_exhibit("comparison", self._contest)
        exhibits = [replace(main, tables=(*main.tables, *self._first_differences()), files=self._files())]
        if self._contest.ranks:
            exhibits.append(ranking_exhibit("ranking", self._contest))
        if self._by:
            exhibits.append(slices_exhibit("slices", self._contest, self._by, self._slices))
        return [*(replace(exhibit, is_open=True) for exhibit in exhibits), *self._of_runs]

    @gc_paused()
    def save(self, output: str | os.PathLike[str] = "comparison", title: str = "Comparison") -> Path:
        """Writes the page, the tables and the lists of examples into the folder `output`, and returns the page."""
        return write_report(self.exhibits, Path(output).expanduser(), title)

    def __repr__(self) -> str:
        shown = self.systems[["value", "low", "high", "difference", "holm_p", "verdict", "flags"]]
        return "\n".join([shown.to_string(float_format="{:.3f}".format), self._contest.setting, *self._contest.doubts])

    def _files(self) -> dict[str, Callable[[Path], object]]:
        lists = {DIFFERENCES: self._differing}
        if self._unmatched.rows:
            lists[UNMATCHED] = self._unmatched
        return {name: partial(write_table, names=own.columns, rows=own.rows) for name, own in lists.items()}

    @cached_property
    def _differing(self) -> RowsOfFile:
        return Disagreements(self._contest).as_rows()

    @cached_property
    def _unmatched(self) -> RowsOfFile:
        rows = []
        for example in self._contest.matching.unmatched:
            rows.append({"id": example.id, "missing_from": "; ".join(example.missing_from)})
        return RowsOfFile(["id", "missing_from"], rows)

    def _first_differences(self) -> list[Table]:
        columns, rows = self._differing
        if not rows:
            return []
        caption = (
            f"The systems' answers differ on {len(rows):,} of {len(self._contest.examples):,} examples, which are all "
            f"in {DIFFERENCES}. These are the first."
        )
        cells = [[_shortened(row.get(column)) for column in columns] for row in rows[:SHOWN_EXAMPLES]]
        return [replace(Table.of(caption, columns, cells, "examples"), quotes_data=True)]


def compare(
    *predictions: Predictions | Sequence[Predictions],
    metric: str | None = None,
    names: Sequence[str] | Mapping[str, str] | None = None,
    baseline: str | None = None,
    pairs: Literal["baseline", "all"] = "baseline",
    by: str | None = None,
    cluster: str | None = None,
    ensemble: bool = False,
    split: str | None = None,
    task: str | Sequence[str] | None = None,
    columns: Mapping[str, str] | None = None,
    encoding: str = DEFAULT_ENCODING,
    sheet: str | None = None,
) -> ComparisonResult:
    """Does what `imsl compare` does, and returns the figures as DataFrames. It writes nothing until you `save` it.

    Raises `InputError` for a mistake in the input, such as an id that stands for different examples.

    Args:
        predictions: Each is a `Run`, a DataFrame, a list of those, or the path of runs, logs or a table.
            A table has the columns id, label and prediction, or id and correct.
        metric: Such as `macro_f1` or `acc_norm`. By default, the first that all the systems have.
        names: One for each system in order, or a mapping from a part of a system's name to its new one.
        baseline: A part of the name of the system that the others are compared with. By default, the first.
        pairs: With `all`, every pair is tested and the systems are ranked.
        by: A column. The systems are also compared within each of its values.
        cluster: A column whose equal values mark examples that are not independent.
        ensemble: Whether runs with several seeds get a row for their ensemble.
        split: Which predictions of runs are compared. By default `test` if all have its labels, and else `dev`.
        task: Which tasks of the harness's or Inspect's logs are read. A name may hold a `*`.
        columns: What the tables call a column, such as `{"label": "truth"}`.
        encoding: Of the tables.
        sheet: Of the Excel workbooks.

    >>> import pandas
    >>> from imsl import compare
    >>> ours = pandas.DataFrame({"id": range(100), "correct": [True] * 80 + [False] * 20})
    >>> theirs = pandas.DataFrame({"id": range(100), "correct": [True] * 70 + [False] * 30})
    >>> result = compare(theirs, ours, names=["Theirs", "Ours"])
    >>> result.pairs[["system", "difference", "verdict"]].to_dict("records")
    [{'system': 'Ours', 'difference': 0.1, 'verdict': 'better'}]
    """
    options = {
        "metric": metric,
        "names": names,
        "baseline": baseline,
        "pairs": pairs,
        "by": by,
        "cluster": cluster,
        "ensemble": ensemble,
        "split": split,
        "task": task,
        "columns": columns or {},
        "encoding": encoding,
        "sheet": sheet,
    }
    flat: list[Predictions] = []
    for given in predictions:
        flat += given if isinstance(given, list | tuple) else [given]
    checked = CompareOptions.of(options)
    return compare_found(find_all(flat, checked), checked)


@gc_paused()
def find_all(predictions: Sequence[Predictions], options: CompareOptions) -> list[FoundPredictions]:
    """What each of them holds. A path that is named twice counts once."""
    table_options = TableOptions(options.metric, options.columns, options.encoding, options.sheet)
    tasks = [options.task] if isinstance(options.task, str) else options.task or []

    found = []
    paths: set[Path] = set()
    for number, given in enumerate(predictions, 1):
        if isinstance(given, Run):
            found.append(FoundPredictions(runs=given.folds if isinstance(given, PooledRun) else [given]))
        elif isinstance(given, pandas.DataFrame):
            sheet = read_table(_with_index_as_column(given), f"table {number}", table_options)
            found.append(FoundPredictions(sheets=[sheet]))
        elif not isinstance(given, str | os.PathLike):
            raise InputError(f"Predictions are a path, a Run or a DataFrame, and not a {type(given).__name__}.")
        else:
            path = Path(given).expanduser()
            if path.resolve() not in paths:
                found.append(find_predictions(path, tasks, table_options))
            paths.add(path.resolve())
    return found


@gc_paused()
def compare_found(found: Sequence[FoundPredictions], options: CompareOptions) -> ComparisonResult:
    """The rows are in the order of `found`."""
    sheets, notes = gather(found, options.split, options.ensemble)
    rules = ContestRules(options.metric, options.names, options.baseline, options.pairs == "all", options.cluster)
    contest = hold_contest(sheets, rules, notes)
    slices = slices_by(contest, options.by) if options.by else []
    runs = list(chain.from_iterable(argument.runs for argument in found))
    return ComparisonResult(contest, options.by, slices, [*_contrast_exhibits(runs), *prompt_exhibits(runs)])


def _contrast_exhibits(runs: Sequence[Run]) -> list[Exhibit]:
    """One for each data set whose contrast set those runs have scored."""
    variants_by_data: dict[str, list[Variant]] = defaultdict(list)
    for setting in settings(runs):
        variants_by_data[setting.fingerprint] += setting.variants

    exhibits: list[Exhibit] = []
    for variants in variants_by_data.values():
        exhibit = contrast_exhibit(f"contrast-{len(exhibits) + 1}" if exhibits else "contrast", variants)
        if exhibit:
            exhibits.append(exhibit)
    return exhibits


def _with_index_as_column(frame: pandas.DataFrame) -> pandas.DataFrame:
    """An index that has a name may be the ids. A nameless one is not taken for them: that would pair rows by guess."""
    names = frame.index.names
    is_named = all(names) and not any(name in frame.columns for name in names)
    return frame.reset_index() if is_named else frame


def _shortened(text: str | None) -> str | None:
    if text is None or len(text) <= SHOWN_CHARACTERS:
        return text
    return f"{text[:SHOWN_CHARACTERS]}…"
