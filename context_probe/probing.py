"""Probe any function from texts to probabilities. See docs/reference/library.md."""

import io
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import chain
from pathlib import Path

from rich.console import Console

from context_probe.corpora import papers_conditions
from context_probe.readers.user import examples_from
from context_probe.readers.user_examples import LABEL_NAMES
from imsl.conditions.condition import INTACT, Condition
from imsl.config.schema import Rule
from imsl.config.types import Count, Whole, checked
from imsl.data.corpus import ProtocolName
from imsl.data.examples import Example, with_unique_ids
from imsl.data.forms import NARRATIVES
from imsl.data.runs import Prediction
from imsl.data.splits import in_parts
from imsl.data.tables.reader import Source
from imsl.errors import InputError
from imsl.report import terminal
from imsl.report.changes import ConditionPredictions
from imsl.report.exhibit import Exhibit
from imsl.report.explorer import Naming
from imsl.report.gains import Probed
from imsl.report.probes import conditions_exhibit, conditions_table, flag_notes
from imsl.report.publish import PIPED_WIDTH, write_report
from imsl.systems.asking import Asker, Predictor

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
    removed: float | None = None  # the share of the words that the condition takes away


class ProbeResult(Mapping[str, ConditionResult]):
    """A result for each condition. It prints as a table."""

    def __init__(self, model: Probed, setting: str, naming: Naming) -> None:
        self._model, self._setting, self._naming = model, setting, naming
        self._results = {condition: _result(model.answers, condition) for condition in model.answers.predictions}

    def __getitem__(self, condition: str) -> ConditionResult:
        return self._results[condition]

    def __iter__(self) -> Iterator[str]:
        return iter(self._results)

    def __len__(self) -> int:
        return len(self._results)

    def __repr__(self) -> str:
        tables, text = (conditions_table([self._model]),), io.StringIO()
        exhibit = Exhibit("probe", _TITLE, self._setting, tables, notes=tuple(flag_notes(tables)))
        terminal.show([exhibit], Console(file=text, width=PIPED_WIDTH, force_jupyter=False, color_system=None))
        return text.getvalue().strip()

    def write(self, folder: str | Path) -> Path:
        """Write the tables and the page with its example explorer, and return the page."""
        exhibit = conditions_exhibit("probe", "All conditions", self._setting, [self._model], self._naming)
        return write_report([exhibit], Path(folder).expanduser(), _TITLE)


@checked("")
def probe(
    predict: Predictor,
    examples: Source,
    *,
    conditions: Sequence[str | Condition] | None = None,
    protocol: ProtocolName = "corrected",
    seed: int = 42,
    batch_size: Count = 32,
    name: str = "model",
    positive_class: Whole | None = None,
    rule: Rule = "argmax",
) -> ProbeResult:
    """Ask `predict` about `examples`, intact and under each condition.

    Args:
        predict: Takes a list of pairs of texts, and gives for each the probability of label 1, or that of each class.
            It sees each distinct pair once.
        examples: `Example` records, or mappings, a `datasets.Dataset`, a DataFrame or a file with the usual columns.
        conditions: Names such as `remove`, or `Condition` objects. By default, the paper's.
        protocol: `paper` shuffles, cuts and draws strings as the authors did.
        seed: Of shuffling and random strings.
        batch_size: The most pairs in one call.
        name: The model's, in the table and the page.
        positive_class: Which class means yes, from 0. It is needed where there are more than two.
        rule: With more than two classes, yes must beat each other one (`argmax`), or all together (`threshold`).

    >>> from context_probe import probe
    >>> rows = [{"premise": "He kicked the bucket.", "hypothesis": "He died.", "label": "entailment"}]
    >>> result = probe(lambda pairs: [first.startswith("He") for first, _ in pairs], rows, conditions=["remove"])
    >>> result["none"].accuracy, result["remove"].accuracy
    (1.0, 0.0)
    """
    if not callable(predict):
        raise InputError(f"predict must be a function, not a {type(predict).__name__}. Call probe(predict, examples).")
    records = _records(examples)
    form = records[0].form
    if conditions is None:
        conditions = papers_conditions(form)
    elif isinstance(conditions, str):
        conditions = [conditions]

    inputs = {}
    for wanted in (INTACT, *conditions):
        condition = Condition.parse(wanted, protocol) if isinstance(wanted, str) else wanted
        inputs[condition.name] = [example for example in condition.apply_all(records, seed) if example]

    # All conditions at once, so that an input which several share is asked about only once.
    every = list(chain(*inputs.values()))
    scores = Asker(predict, batch_size, positive=positive_class, rule=rule).scores(every)
    predictions = in_parts(map(Example.prediction, every, scores), inputs)

    answers = ConditionPredictions({condition: {seed: rows} for condition, rows in predictions.items()})
    setting = f"Protocol: {protocol}. Seed: {seed}. Data: {len(records):,} examples."
    naming = Naming(records[0].field_names, LABEL_NAMES["narrative" if form is NARRATIVES else "pair"])
    return ProbeResult(Probed(name, "1", answers), setting, naming)


def _records(examples: Source) -> list[Example]:
    records = examples_from(examples)
    if len({record.form for record in records}) > 1:
        raise InputError("examples holds both pairs and narratives. Probe each kind by itself.")
    return with_unique_ids(records)


def _result(answers: ConditionPredictions, condition: str) -> ConditionResult:
    accuracy, change = answers.accuracy(condition), answers.change(condition)
    gain = change.gain if change else None
    return ConditionResult(
        predictions=tuple(answers.examples(condition)),
        accuracy=accuracy.mean if accuracy else None,
        gain=gain.value if gain else None,
        interval=gain.interval() if gain else None,
        p_value=gain.p_value() if gain else None,
        flips=answers.flips(condition),
        flipped=tuple(after.id for before, after in answers.pairs(condition) if before.prediction != after.prediction),
        removed=answers.removed(condition),
    )
