"""Inspect's logs, which its own library reads. That is the optional extra `inspect`."""

import json
import math
import re
import sys
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path
from statistics import fmean
from string import ascii_uppercase
from typing import Any

import numpy as np

from imsl.data.rows import text_lines
from imsl.errors import InputError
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

LOG_NAME = re.compile(r"\d{4}-\d\d-\d\dT\d\d-\d\d-\d\d.*_.*\.json")
JSON_LOG_START = re.compile(rb'\s*\{\s*"version"\s*:\s*\d+\s*,\s*"status"')
TRANSCRIPT = {"messages", "events", "store", "attachments"}  # most of a log's size, and of no use here
# What Inspect counts these values as. Its own function would count any other word as 0, which must not pass unseen.
CREDIT = {"C": 1.0, "P": 0.5, "I": 0.0, "N": 0.0, "yes": 1.0, "true": 1.0, "no": 0.0, "false": 0.0}

Epochs = Sequence[Any]  # the `EvalSample` of each epoch of one example


class UnfinishedLogError(InputError):
    """The evaluation failed, was cancelled or is still running."""


def is_inspect_log(file: Path) -> bool:
    """By its name, or by its first bytes if it is JSON and has been renamed."""
    if file.suffix.lower() == ".eval" or LOG_NAME.fullmatch(file.name):
        return True
    if file.suffix.lower() != ".json":
        return False
    with file.open("rb") as stream:
        return bool(JSON_LOG_START.match(stream.read(200)))


def read_inspect_log(file: Path) -> TaskLog:
    """One model's answers to one task. An example's value is the mean over its epochs."""
    log = _opened(file)
    task = log.eval.task
    scored: dict[str, list[Any]] = defaultdict(list)
    for sample in log.samples:
        if sample.scores:
            scored[str(sample.id)].append(sample)
    if not scored:
        raise UnfinishedLogError(f"{file} has no scored sample. Score it with `inspect score`.")
    _require_whole(log, file)

    by_example = list(scored.values())
    examples = [_example(epochs[0], file, task) for epochs in by_example]
    scorings, unusable = _scorings(by_example, examples)
    figures = means_of(scorings)
    main_scorer = next(iter(scorings), None)
    if main_scorer and _reports_accuracy(log, main_scorer):
        scorings = {"accuracy": scorings[main_scorer], **scorings}

    doubts = []
    flags = []
    failed = [sample for sample in log.samples if not sample.scores]
    if failed:
        count = f"{len(failed):,} of {len(log.samples):,}"
        ids = dict.fromkeys(str(sample.id) for sample in failed)
        doubts.append(f"{count} samples ended in an error or have no score, and are left out (ids: {some_of(ids)}).")
        flags.append(f"{count} not scored")

    model = log.eval.model
    arguments = ", ".join(f"{name}={value}" for name, value in log.eval.task_args_passed.items())
    generation = log.eval.model_generate_config.model_dump(exclude_none=True)
    sheet = AnswerSheet(
        name=Path(model).name,
        source=str(file),
        examples=examples,
        scorings=scorings,
        traits={"model": model, "task": task, "arguments": arguments, "time": log.eval.created[:19]},
        facts={"Data": task},
        doubts=doubts,
        flags=flags,
        notes=_notes_on_epochs(log, file),
        stored_figures=figures,
        unusable=unusable,
    )
    return TaskLog(sheet, file, task, f"{model} {log.eval.model_args} {generation}", log.eval.run_id, log.eval.created)


def _opened(file: Path) -> Any:
    """The `EvalLog` of a finished evaluation."""
    try:
        from inspect_ai.log import read_eval_log
    except ImportError as error:
        raise InputError(f"{file} is a log of Inspect. To read it, type: pip install inspect-ai") from error

    is_json = file.suffix.lower() == ".json"
    try:
        log = read_eval_log(file, format="json" if is_json else "eval", exclude_fields=TRANSCRIPT)
    except Exception as error:  # the library passes on the errors of its archive, its JSON parser and its schema
        place = f"{file}{_broken_line(file) if is_json else ''}"
        reason = " ".join(str(error).split())[:150]
        raise InputError(f"{place} is not a whole log of Inspect ({reason}). Copy the file again.") from error
    if log.status != "success":
        raise UnfinishedLogError(f"{file} has the status {log.status}. Finish it with `inspect eval-retry`.")
    if not log.samples:
        raise UnfinishedLogError(f"{file} has no samples. Run `inspect eval` without --no-log-samples.")
    return log


def _broken_line(file: Path) -> str:
    """Where a file stops being JSON, if it does. Inspect's own error does not say."""
    try:
        json.loads("".join(text_lines(file)))
    except json.JSONDecodeError as error:
        return f", line {error.lineno},"
    return ""


def _require_whole(log: Any, file: Path) -> None:
    """Each sample is there once in each of its epochs, and there are as many as the log's results count."""
    by_epoch = defaultdict(list)
    for number, sample in enumerate(log.samples, 1):
        by_epoch[sample.epoch].append(SeenExample(str(sample.id), f"{file}, entry {number} of its samples"))
    for examples in by_epoch.values():
        require_distinct_ids(examples, "Give each sample an id of its own.")

    if log.results and len(log.samples) < log.results.completed_samples:
        raise InputError(
            f"{file} holds {len(log.samples):,} samples, and its results count {log.results.completed_samples:,}. "
            "Copy the file again."
        )


def _example(sample: Any, file: Path, task: str) -> SeenExample:
    targets = [sample.target] if isinstance(sample.target, str) else sample.target
    candidates = tuple(map(sys.intern, sample.choices or ()))
    options = numbered_options(len(candidates))
    right = tuple(_answer_name(target, options) for target in targets if target.strip())
    # Several letters must all be answered together, so those are no choice of one candidate.
    if len(right) > 1 or not set(right) <= set(options):
        options = ()

    if isinstance(sample.input, str):
        text = sample.input
    else:  # a system message is part of the prompt, and may differ between the systems
        text = "\n".join(message.text for message in sample.input if message.role != "system")
    return SeenExample(
        id=str(sample.id),
        where=f"{file}, sample {sample.id}",
        task=task,
        right=right,
        options=options,
        texts={"input": sys.intern(text)},
        candidates=candidates,
        columns=flat_texts(sample.metadata or {}),
    )


def _answer_name(text: str, options: Sequence[str]) -> str:
    """Inspect gives a candidate by its letter."""
    by_letter = dict(zip(ascii_uppercase, options, strict=False))
    return by_letter.get(text.strip().upper(), text.strip())


def _scorings(
    by_example: Sequence[Epochs], examples: Sequence[SeenExample]
) -> tuple[dict[str, Scoring], dict[str, str]]:
    """The metrics that can be compared, and why each other one cannot."""
    scorings = {}
    unusable = {}
    for name in _values_of(by_example[0][0]):
        try:
            values = [_mean_credit(name, *pair) for pair in zip(by_example, examples, strict=True)]
        except InputError as error:
            unusable[name] = str(error)
            continue
        answers = _answers(name, by_example, examples)
        scorings[name] = Scoring(np.array([values]), object_rows([answers]) if answers else None)
    return scorings, unusable


def _values_of(sample: Any) -> dict[str, Any]:
    """By the scorer's name, or as SCORER.KEY where a scorer gives several values."""
    values: dict[str, Any] = {}
    for scorer, score in sample.scores.items():
        if isinstance(score.value, dict):
            values |= {f"{scorer}.{key}": value for key, value in score.value.items()}
        else:
            values[scorer] = score.value
    return values


def _mean_credit(name: str, epochs: Epochs, example: SeenExample) -> float:
    credits = []
    for sample in epochs:
        value = _values_of(sample).get(name)
        credit = _credit(value)
        if not 0 <= credit <= 1:
            raise InputError(f"{example.where}: {name} is {str(value)[:40]}, which is no number from 0 to 1.")
        credits.append(credit)
    return fmean(credits)


def _credit(value: Any) -> float:
    """A score as a number, which is NaN if it is none."""
    if isinstance(value, str):
        value = CREDIT.get(value, CREDIT.get(value.lower(), value))
    try:
        return float(value)
    except (TypeError, ValueError):
        return math.nan


def _answers(scorer: str, by_example: Sequence[Epochs], examples: Sequence[SeenExample]) -> list[str | None] | None:
    """What the scorer has taken for each answer. With several epochs, an example has no single one."""
    answers = []
    for epochs, example in zip(by_example, examples, strict=True):
        score = epochs[0].scores.get(scorer)
        if len(epochs) > 1 or score is None or score.answer is None:
            return None
        answers.append(_answer_name(score.answer, example.options) or None)
    return answers


def _reports_accuracy(log: Any, scorer: str) -> bool:
    scores = log.results.scores if log.results else ()
    return any(score.name == scorer and "accuracy" in score.metrics for score in scores)


def _notes_on_epochs(log: Any, file: Path) -> list[str]:
    epochs = log.eval.config.epochs or 1
    if epochs == 1:
        return []
    note = f"In {file.name}, each example has the mean of its {epochs} epochs, and counts once."
    other_reducers = [name for name in log.eval.config.epochs_reducer or () if name != "mean"]
    if other_reducers:
        note += f" Inspect's own figure uses {', '.join(other_reducers)} instead."
    return [note]
