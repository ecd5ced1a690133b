"""Joins the logs of one model on several tasks into one system, and keeps its repeated runs apart."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from fnmatch import fnmatchcase
from pathlib import Path
from typing import NamedTuple

import numpy as np

from imsl.report.sources.sheets import AnswerSheet, Scoring, means_of, some_of


class TaskLog(NamedTuple):
    """One file of the harness or of Inspect: a model's answers to a task."""

    sheet: AnswerSheet
    file: Path
    task: str
    model: str  # with its arguments
    run: str  # shared by the logs of one command
    started: str  # sorts by time


def is_wanted(task: str, patterns: Sequence[str]) -> bool:
    """Whether the key `task` lets a task in. A log that names no task is always read."""
    if not patterns or not task:
        return True
    return any(fnmatchcase(task, pattern) for pattern in patterns)


def sheets_of_logs(logs: Sequence[TaskLog]) -> list[AnswerSheet]:
    """A system for each model in each folder, in the order in which they ran.

    A model that has answered a task twice gets a system for each run. They may differ in anything, such as the prompt,
    so they are neither averaged nor is one of them picked.
    """
    by_model = defaultdict(list)
    for log in sorted(logs, key=lambda log: (log.started, log.file)):
        by_model[log.file.parent, log.model].append(log)

    groups = []
    for own_logs in by_model.values():
        groups += _without_repeated_tasks(own_logs)
    groups.sort(key=lambda group: group[0].started)
    return [_joined(group) for group in groups]


def _without_repeated_tasks(logs: list[TaskLog]) -> list[list[TaskLog]]:
    """One model's logs as one group, or else as a group for each command, or else each by itself."""
    if _has_distinct_tasks(logs):
        return [logs]
    by_run = defaultdict(list)
    for log in logs:
        by_run[log.run].append(log)
    if all(map(_has_distinct_tasks, by_run.values())):
        return list(by_run.values())
    return [[log] for log in logs]


def _has_distinct_tasks(logs: Sequence[TaskLog]) -> bool:
    return len({log.task for log in logs}) == len(logs)


def _joined(logs: Sequence[TaskLog]) -> AnswerSheet:
    """The examples of all the tasks together, under the metrics that every one of them has."""
    first = logs[0].sheet
    if len(logs) == 1:
        return first

    examples = []
    doubts = []
    flags = []
    notes: list[str] = []
    unusable: dict[str, str] = {}
    metrics: dict[str, Scoring] = {}
    for log in logs:
        examples += list(log.sheet.examples)
        doubts += [f"In {log.task}: {doubt}" for doubt in log.sheet.doubts]
        flags += [f"{flag} in {log.task}" for flag in log.sheet.flags]
        notes += log.sheet.notes
        unusable |= log.sheet.unusable
        metrics |= log.sheet.scorings

    scorings = {}
    for metric in metrics:
        lacking = [log.task for log in logs if metric not in log.sheet.scorings]
        if lacking:
            unusable.setdefault(metric, f"It is not among the metrics of {some_of(lacking)}. Choose with task=NAME.")
        else:
            scorings[metric] = _joined_scoring([log.sheet.scorings[metric] for log in logs])

    return replace(
        first,
        source=str(logs[0].file.parent),
        examples=examples,
        scorings=scorings,
        traits={**first.traits, "task": ""},
        facts={**first.facts, "Data": some_of(sorted(log.task for log in logs))},
        doubts=doubts,
        flags=flags,
        notes=notes,
        stored_figures=means_of(scorings),
        unusable=unusable,
    )


def _joined_scoring(parts: Sequence[Scoring]) -> Scoring:
    values = np.hstack([part.values for part in parts])
    known_answers = [part.answers for part in parts if part.answers is not None]
    answers = np.hstack(known_answers) if len(known_answers) == len(parts) else None
    return Scoring(values, answers, higher_is_better=parts[0].higher_is_better)
