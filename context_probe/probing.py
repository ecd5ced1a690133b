"""Probe any function from texts to probabilities. See docs/probe-api.md."""

import io
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
from rich.console import Console

from context_probe.conditions import Condition, study_conditions
from context_probe.readers.user import examples_from
from context_probe.readers.user_examples import LABEL_NAMES
from context_probe.records import FIELD_NAMES, PROTOCOLS, IdiomPair, Kind, with_unique_ids
from imsl.core.errors import InputError, require_choice, require_number
from imsl.core.runs import Prediction, winner
from imsl.core.tabular.sources import Source
from imsl.report import terminal
from imsl.report.conditions import INTACT, Outcomes
from imsl.report.exhibit import Exhibit
from imsl.report.explorer import Naming
from imsl.report.probes import Probed, conditions_exhibit, conditions_table, flag_notes
from imsl.report.publish import PIPED_WIDTH, write_report

Texts = tuple[str, str]
Predict = Callable[[list[Texts]], Any]

SUM_TOLERANCE = 0.02  # half precision and rounded answers do not add up to exactly 1
_WANTED = "For each input, return the probability of label 1, or the two probabilities of labels 0 and 1."
_TITLE = "Does the model read the context?"


@dataclass(frozen=True)
class ConditionResult:
    """Figures are fractions. Those that need labels, or a condition other than the intact one, are otherwise None."""

    predictions: tuple[Prediction, ...]  # of the examples that could be perturbed, in their order
    accuracy: float | None
    gain: float | None
    interval: tuple[float, float] | None
    p_value: float | None  # not corrected for the number of conditions
    flips: float | None
    flipped: tuple[str, ...]  # ids


class ProbeResult(Mapping[str, ConditionResult]):
    """A result for each condition. It prints as a table."""

    def __init__(self, model: Probed, setting: str, naming: Naming) -> None:
        self._model, self._setting, self._naming = model, setting, naming

    @cached_property
    def _results(self) -> dict[str, ConditionResult]:
        return {condition: _result(self._model.outcomes, condition) for condition in self._model.outcomes.predictions}

    def __getitem__(self, condition: str) -> ConditionResult:
        return self._results[condition]

    def __iter__(self) -> Iterator[str]:
        return iter(self._results)

    def __len__(self) -> int:
        return len(self._results)

    def __repr__(self) -> str:
        tables, text = (conditions_table([self._model]),), io.StringIO()
        exhibit = Exhibit("probe", _TITLE, self._setting, tables, notes=tuple(flag_notes(tables)))
        terminal.show(exhibit, Console(file=text, width=PIPED_WIDTH, force_jupyter=False, color_system=None))
        return text.getvalue().strip()

    def write(self, folder: str | Path) -> Path:
        """Write the tables and the page with its example explorer, and return the page."""
        exhibit = conditions_exhibit("probe", "All conditions", self._setting, [self._model], self._naming)
        return write_report([exhibit], Path(folder).expanduser(), _TITLE)


def probe(
    predict: Predict,
    examples: Source,
    *,
    conditions: Sequence[str | Condition] | None = None,
    protocol: str = "corrected",
    seed: int = 42,
    batch_size: int = 32,
    name: str = "model",
) -> ProbeResult:
    """Ask `predict` about `examples`, intact and under each condition.

    `predict` takes a list of up to `batch_size` pairs of texts, and sees each distinct pair once. `examples` are
    `IdiomPair` records, or mappings, a `datasets.Dataset`, a DataFrame or a file with the usual columns.
    """
    require_choice("protocol", protocol, PROTOCOLS)
    require_number("batch_size", batch_size, 1, whole=True)
    if not callable(predict):
        raise InputError(f"predict must be a function, not a {type(predict).__name__}. Call probe(predict, examples).")
    records = _records(examples)
    kind = records[0].kind
    inputs = {
        condition.name: [changed for record in records if (changed := condition.apply(record, seed))]
        for condition in _conditions(conditions, kind, protocol)
    }
    distinct = list(dict.fromkeys(example.texts for members in inputs.values() for example in members))
    scores: dict[Texts, tuple[float, ...]] = {}
    for start in range(0, len(distinct), batch_size):
        batch = distinct[start : start + batch_size]
        scores.update(zip(batch, _checked(predict(list(batch)), batch), strict=True))

    outcomes = Outcomes(
        {key: {seed: [_prediction(e, scores[e.texts]) for e in found]} for key, found in inputs.items()}
    )
    setting = f"Protocol: {protocol}. Seed: {seed}. Data: {len(records):,} examples."
    return ProbeResult(Probed(name, "1", outcomes), setting, Naming(FIELD_NAMES[kind], LABEL_NAMES[kind]))


def _records(examples: Source) -> list[IdiomPair]:
    records = examples_from(examples)
    if len({record.kind for record in records}) > 1:
        raise InputError("examples holds both pairs and narratives. Probe each kind by itself.")
    return with_unique_ids(records)


def _conditions(wanted: Sequence[str | Condition] | None, kind: Kind, protocol: str) -> Iterable[Condition]:
    if wanted is None:
        return study_conditions(kind, protocol)
    listed = [INTACT, *([wanted] if isinstance(wanted, str) else wanted)]
    parsed = (Condition.parse(item, protocol) if isinstance(item, str) else item for item in listed)
    return {condition.name: condition for condition in parsed}.values()


def _checked(returned: Any, batch: Sequence[Texts]) -> list[tuple[float, ...]]:
    """The probabilities of labels 0 and 1 for each input."""
    try:
        # `tolist` also reads a tensor that needs gradients or lies on a GPU.
        values = np.array([item.tolist() if hasattr(item, "tolist") else item for item in returned])
    except (TypeError, ValueError):
        values = np.array(None)
    if values.dtype.kind not in "biuf" or isinstance(returned, Mapping):
        raise InputError(f"predict returned {repr(returned)[:100]}, which is not a list of numbers. {_WANTED}")
    if values.shape not in {(len(batch),), (len(batch), 1), (len(batch), 2)}:
        hint = " With three classes, return that of entailment." if values.shape == (len(batch), 3) else ""
        raise InputError(f"predict returned the shape {values.shape} for {len(batch)} inputs. {_WANTED}{hint}")
    scores = []
    for texts, row in zip(batch, values.astype(float).reshape(len(batch), -1).tolist(), strict=True):
        pair = (1 - row[0], row[0]) if len(row) == 1 else tuple(row)
        if not (all(0 <= value <= 1 for value in pair) and abs(sum(pair) - 1) <= SUM_TOLERANCE):
            raise InputError(
                f"predict returned {row} for {repr(texts)[:200]}. Probabilities lie between 0 and 1, and two add up "
                "to 1. Apply a softmax or a sigmoid to logits."
            )
        scores.append(pair)
    return scores


def _prediction(example: IdiomPair, scores: tuple[float, ...]) -> Prediction:
    details = {"subset": example.subset, "cluster": example.cluster, "texts": example.texts, "spans": example.spans}
    return Prediction(example.id, scores, winner(scores), example.label, details)


def _result(outcomes: Outcomes, condition: str) -> ConditionResult:
    accuracy, change = outcomes.accuracy(condition), outcomes.change(condition)
    gain = change.gain if change else None
    return ConditionResult(
        predictions=tuple(outcomes.examples(condition)),
        accuracy=accuracy.mean if accuracy else None,
        gain=gain.value if gain else None,
        interval=gain.interval() if gain else None,
        p_value=gain.p_value() if gain else None,
        flips=outcomes.flips(condition),
        flipped=tuple(after.id for before, after in outcomes.pairs(condition) if before.prediction != after.prediction),
    )
