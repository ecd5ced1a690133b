"""Opening the input of `imsl predict` in the form that its model reads."""

from collections.abc import Mapping
from contextlib import suppress
from functools import partial
from typing import Any, Literal, NamedTuple

from imsl.api.models import form_of_model
from imsl.config.schema import JobConfig
from imsl.config.targets import import_target
from imsl.config.types import Flag, Section
from imsl.data.forms import NARRATIVES, PAIRS
from imsl.data.questions import Questions
from imsl.data.rows import DEFAULT_ENCODING
from imsl.data.tables.columns import Layout, Record
from imsl.data.tables.parts import SPLIT_NAMES, WHOLE
from imsl.data.tables.reader import Reader, first_fit
from imsl.data.tables.roles import GROUP
from imsl.data.tables.sources import TableSource
from imsl.errors import InputError

ONLY_IN_TRAINING = ("label", "cluster", GROUP)  # roles whose columns a new file need not have


class InputConfig(Section):
    encoding: str = DEFAULT_ENCODING
    sheet: str | None = None
    header: Flag = True
    revision: str | None = None
    first_label: Literal[0, 1] | None = None
    language: str | None = None
    columns: dict[str, Any]

    @property
    def named_columns(self) -> dict[str, Any]:
        return {role: name for role, name in self.columns.items() if name is not None}


class PredictConfig(Section):
    """conf/predict.yaml says what each key means."""

    model: str
    input: str
    output: str
    input_split: str | None
    device: str
    precision: str
    trust_code: bool
    knowledge_path: str | None
    overwrite: bool = False
    data: InputConfig


class Table(NamedTuple):
    """One table of the input, with a reader that has found its columns."""

    reader: Reader
    source: TableSource

    @property
    def first_record(self) -> Record:
        return next(self.reader.records(self.source))


class Input(NamedTuple):
    questions: Questions
    table: Table


def open_input(request: PredictConfig, model: JobConfig) -> Input:
    """The first reading that fits the model with that config. A column mapped in training needs no mapping."""
    # A model that says no or yes takes pairs and narratives alike. Any other takes the form that it was trained on.
    own_form = form_of_model(model)
    trained = model.data.to_dict()
    language = request.data.language or trained.get("language", "en")

    readings = {}
    for form in (PAIRS, NARRATIVES) if own_form.is_yes_or_no else (own_form,):
        questions = import_target(form.questions)(model, language)
        readings[form.name] = partial(_read_as, questions, request, trained.get("columns") or {})
    return first_fit(readings)


def _read_as(questions: Questions, request: PredictConfig, mapped: Mapping[str, Any]) -> Input:
    """With the columns that were `mapped` in training if the input has them, and else without."""
    given = request.data.named_columns
    remembered = {role: name for role, name in mapped.items() if role not in ONLY_IN_TRAINING}
    if mapped.get("label"):
        # Beside a column of wrong answers, the label's column holds one of the candidates.
        with suppress(InputError):
            table = open_table(request, questions.layout, remembered | {"label": mapped["label"]} | given)
            if table.first_record.has_distractors:
                return Input(questions, table)
    with suppress(InputError):
        return Input(questions, open_table(request, questions.layout, remembered | given))
    return Input(questions, open_table(request, questions.layout, given))


def open_table(request: PredictConfig, layout: Layout, columns: Mapping[str, Any]) -> Table:
    """Raises InputError unless the input has the layout's roles, and all the `columns` that are named for them."""
    data = request.data
    reader = Reader(
        layout.mapped(columns),
        data.encoding,
        data.sheet,
        key="input",
        header=data.header,
        splits=_only(request.input_split),
        revision=data.revision,
        split_key="input_split",
    )
    source = _one_of(reader.tables(request.input), request.input_split)
    table = Table(reader.fitted_to([source]), source)
    table.reader.layout.check_chosen(source.name, list(table.first_record.row.values))
    return table


def _only(part: str | None) -> dict[str, Any]:
    """The `splits` of a reader that reads only that split or part, so that nothing about the others can stop it."""
    if part in (None, WHOLE):
        return {}
    none_of_them: dict[str, Any] = {split: [] for split in SPLIT_NAMES}
    return none_of_them | ({part: None} if part in SPLIT_NAMES else {"test": part})


def _one_of(tables: dict[str, TableSource], split: str | None) -> TableSource:
    is_other_split = split in SPLIT_NAMES and split not in tables
    if len(tables) > 1 or is_other_split:
        raise InputError(f"input holds {', '.join(tables)}. Choose one, such as input_split={list(tables)[-1]}.")
    return next(iter(tables.values()))
