"""The files that lm-evaluation-harness writes with `--log_samples`. They are read without importing it.

For each model it makes a folder. Each run leaves a `results_TIME.json` there, and a `samples_TASK_TIME.jsonl` for each
task. A line of samples holds one document under one filter.
"""

import json
import math
import re
import sys
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from pydantic_core import from_json

from imsl.data.rows import read_lines, text_lines
from imsl.errors import InputError
from imsl.report.sources.harness_choices import ScoredOptions, chosen_options, right_options, scored_options
from imsl.report.sources.sheets import (
    AnswerSheet,
    Scoring,
    SeenExample,
    flat_texts,
    means_of,
    numbered_options,
    object_rows,
    require_distinct_ids,
    some_of,
)
from imsl.report.sources.tasks import TaskLog

TIME = r"\d{4}-\d\d-\d\dT\d\d-\d\d-\d\d(?:\.\d+)?"
SAMPLES_NAME = re.compile(rf"samples_(?P<task>.+)_(?P<time>{TIME})\.jsonl")
RESULTS_NAME = re.compile(rf"results_(?P<time>{TIME})\.json")
NEEDED_FIELDS = ("doc_id", "doc", "target", "filtered_resps")
ACCURACIES = ("acc", "acc_norm", "exact_match")
ONLY_FILTER = "none"
RERUN = "Copy the file again, or run lm_eval again with --log_samples."


class _LoggedDocument(NamedTuple):
    """One line of a file of samples."""

    id: str
    where: str
    texts: Mapping[str, str]
    target: str
    options: ScoredOptions | None  # of a multiple-choice task
    reply: str | None  # of a generative task
    metrics: Mapping[str, Any]


@dataclass(frozen=True)
class HarnessResults:
    """The file of results beside a file of samples. Its `content` is empty if there is no such file."""

    file: Path
    content: Mapping[str, Any]

    @classmethod
    def beside(cls, samples: Path) -> "HarnessResults":
        name = SAMPLES_NAME.fullmatch(samples.name)
        if not name:
            return cls(samples, {})
        # With `--output_path NAME.json`, the file is called NAME_TIME.json.
        file = next(samples.parent.glob(f"*_{name['time']}.json"), None)
        if not file:
            return cls(samples, {})
        try:
            return cls(file, json.loads("".join(text_lines(file))))
        except json.JSONDecodeError as error:
            raise InputError(f"{file}, line {error.lineno}: not JSON ({error.msg}). {RERUN}") from error

    def get(self, *keys: str) -> Any:
        """The value under those nested keys, or None."""
        value: Any = self.content
        for key in keys:
            value = value.get(key) if isinstance(value, dict) else None
        return value


def is_samples_file(file: Path) -> bool:
    """By its name, or by its first line if it has been renamed."""
    if SAMPLES_NAME.fullmatch(file.name):
        return True
    if file.suffix.lower() != ".jsonl":
        return False
    with file.open("rb") as lines:
        first_line = lines.readline()
    return b'"doc_id"' in first_line and b'"filtered_resps"' in first_line


def task_of(file: Path) -> str:
    """The task in the name of a file of samples. It is empty if the file has been renamed."""
    name = SAMPLES_NAME.fullmatch(file.name)
    return name["task"] if name else ""


def read_samples(file: Path) -> TaskLog:
    """One model's answers to one task."""
    task = task_of(file)
    results = HarnessResults.beside(file)
    by_filter = _documents_by_filter(file, results.get("configs", task, "target_delimiter"))
    documents = next(iter(by_filter.values()))
    examples = _examples(documents, task)
    require_distinct_ids(examples, RERUN)
    _require_whole(by_filter, results, task)

    scorings = {}
    unusable = {}
    doubts = []
    for filter_name, filtered in by_filter.items():
        for metric in filtered[0].metrics:
            name = metric if len(by_filter) == 1 else f"{metric},{filter_name}"
            fault = _fault_of(metric, filtered)
            if fault:
                unusable[name] = fault
                continue
            higher_is_better = results.get("higher_is_better", task, metric) is not False
            scorings[name] = _scoring(metric, filtered, examples, higher_is_better)
            doubts += _doubts(name, scorings[name], results.get("results", task, f"{metric},{filter_name}"))

    name_parts = SAMPLES_NAME.fullmatch(file.name)
    time = name_parts["time"] if name_parts else ""
    model = results.get("model_name") or _model_by_path(file)
    arguments = str(results.get("config", "model_args") or "")
    shots = results.get("n-shot", task)
    traits = {
        "model": model,
        "task": task,
        "shots": "" if shots is None else f"{shots}-shot",
        "chat": "chat template" if results.get("chat_template") else "",
        "time": time.partition(".")[0],
    }
    sheet = AnswerSheet(
        name=Path(model).name or model,
        source=str(file),
        examples=examples,
        scorings=scorings,
        traits=traits,
        facts={"Data": task},
        doubts=doubts,
        stored_figures=means_of(scorings),
        unusable=unusable,
    )
    return TaskLog(sheet, file, task, model=f"{model} {arguments}", run=time, started=time)


def _model_by_path(file: Path) -> str:
    """The harness names a model's folder after it, with `__` for each slash. A renamed file speaks for itself."""
    if not SAMPLES_NAME.fullmatch(file.name):
        return file.stem
    return file.resolve().parent.name.replace("__", "/")


def _documents_by_filter(file: Path, delimiter: str | None) -> dict[str, list[_LoggedDocument]]:
    by_filter = defaultdict(list)
    for where, text in read_lines(file):
        line = _parsed(where, text)
        try:
            document = _document(where, line, " " if delimiter is None else delimiter)
        except (AttributeError, LookupError, TypeError, ValueError) as error:
            raise InputError(f"{where} is not as lm-evaluation-harness writes it ({error!r}). {RERUN}") from error
        by_filter[str(line.get("filter", ONLY_FILTER))].append(document)
    if not by_filter:
        raise InputError(f"{file} has no samples. {RERUN}")
    return by_filter


def _parsed(where: str, text: str) -> Mapping[str, Any]:
    try:
        line = from_json(text, cache_strings="keys")  # faster than the standard library's, which a large log needs
    except ValueError as error:
        raise InputError(f"{where} is cut off, or is not JSON. It ends with {text[-40:]!r}. {RERUN}") from error
    missing = [name for name in NEEDED_FIELDS if not isinstance(line, dict) or name not in line]
    if missing:
        raise InputError(f"{where} is no sample of lm-evaluation-harness: it has no {', '.join(missing)}. {RERUN}")
    return line


def _document(where: str, line: Mapping[str, Any], delimiter: str) -> _LoggedDocument:
    responses = line["filtered_resps"]
    is_generated = len(responses) == 1 and isinstance(responses[0], str)
    return _LoggedDocument(
        id=sys.intern(str(int(line["doc_id"]))),
        where=where,
        texts=flat_texts(line["doc"]),
        target=str(line["target"]),
        options=scored_options(line, delimiter),
        reply=responses[0].strip() if is_generated else None,
        metrics={name: line[name] for name in _metric_names(line)},
    )


def _metric_names(line: Mapping[str, Any]) -> list[str]:
    """Earlier versions of the harness do not list them, but they are the only numbers beside the id."""
    if "metrics" in line:
        return line["metrics"]
    return [name for name, value in line.items() if name not in NEEDED_FIELDS and isinstance(value, int | float)]


def _require_whole(by_filter: Mapping[str, Sequence[_LoggedDocument]], results: HarnessResults, task: str) -> None:
    """A file that was cut at the end of a line is still valid JSON, but it lacks documents."""
    first_name, first = next(iter(by_filter.items()))
    ids = [document.id for document in first]
    for name, documents in by_filter.items():
        if [document.id for document in documents] != ids:
            raise InputError(
                f"{documents[-1].where}: the filter {name} ends here with {len(documents):,} documents, which are not "
                f"the {len(ids):,} of the filter {first_name}. {RERUN}"
            )

    expected = results.get("results", task, "sample_len") or results.get("n-samples", task, "effective")
    if isinstance(expected, int) and len(ids) < expected:
        raise InputError(
            f"{first[-1].where}: the samples end here after {len(ids):,} documents, and {results.file.name} "
            f"counts {expected:,}. {RERUN}"
        )

    # The results have a key METRIC,FILTER for each figure.
    scored_filters = {key.partition(",")[2] for key in results.get("results", task) or () if "," in key}
    lost_filters = sorted(scored_filters - by_filter.keys())
    if lost_filters and ONLY_FILTER not in by_filter:
        last = list(by_filter.values())[-1][-1]
        raise InputError(
            f"{last.where}: the samples end here without the filter {some_of(lost_filters)}, which "
            f"{results.file.name} has. {RERUN}"
        )


def _examples(documents: Sequence[_LoggedDocument], task: str) -> list[SeenExample]:
    right_places = right_options(
        [document.options for document in documents],
        [document.target for document in documents],
        [document.metrics.get("acc") for document in documents],
    )
    examples = []
    for document, places in zip(documents, right_places, strict=True):
        if document.options:
            options = numbered_options(len(document.options.scores))
            right = tuple(options[place] for place in places)
            candidates = document.options.texts
        else:
            options = candidates = ()
            right = (document.target.strip(),)
        example = SeenExample(
            document.id,
            document.where,
            task,
            right,
            options,
            texts=document.texts,
            candidates=candidates,
            are_candidates_prompted=True,
        )
        examples.append(example)
    return examples


def _fault_of(metric: str, documents: Sequence[_LoggedDocument]) -> str | None:
    """Why a metric cannot be compared, if it cannot. BLEU and perplexity are no means of shares, for example."""
    faulty = [document for document in documents if not _is_share(document.metrics.get(metric))]
    if not faulty:
        return None
    value = faulty[0].metrics.get(metric)
    fault = f"{faulty[0].where}: {metric} is {str(value)[:40]}, which is no number from 0 to 1."
    if metric in ACCURACIES and len(faulty) < len(documents):  # damage, which must not just change the default metric
        raise InputError(f"{fault} {RERUN}")
    return fault


def _is_share(value: Any) -> bool:
    return isinstance(value, int | float) and 0 <= value <= 1


def _scoring(
    metric: str, documents: Sequence[_LoggedDocument], examples: Sequence[SeenExample], higher_is_better: bool
) -> Scoring:
    """The values are always the logged ones. The answers are given only where they are known."""
    values = [float(document.metrics[metric]) for document in documents]
    answers: Sequence[str | None] | None
    if all(document.reply is not None for document in documents):
        answers = [document.reply for document in documents]
    else:
        answers = chosen_options(metric, [document.options for document in documents], examples, values)
    answer_rows = object_rows([answers]) if answers else None
    return Scoring(np.array([values]), answer_rows, higher_is_better=higher_is_better)


def _doubts(name: str, scoring: Scoring, reported: Any) -> list[str]:
    """A task may aggregate in another way than by the mean, and a file may have been edited."""
    mean = float(scoring.values.mean())
    if not isinstance(reported, int | float) or math.isclose(mean, reported, abs_tol=1e-6):
        return []
    return [f"The harness reports {reported:.4g} as {name}, but the mean of its samples is {mean:.4g}."]
