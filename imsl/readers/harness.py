"""`data=harness`: a task of lm-evaluation-harness as a corpus of choices, whose prompt stays the task's own."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field

from imsl.config.types import FilePath, checked
from imsl.data import fingerprints
from imsl.data.clustering import with_clusters
from imsl.data.corpus import Corpus
from imsl.data.examples import Example
from imsl.data.files import fingerprint
from imsl.data.options import are_letters
from imsl.data.prefix_table import common_start
from imsl.data.splits import in_parts
from imsl.data.text_keys import text_key
from imsl.errors import InputError
from imsl.readers.choices import CHOICE_COLUMNS
from imsl.readers.harness_task import Document, HarnessTask, Rendering

__all__ = ["read_harness"]

SAMPLE_SIZE = 20  # of the documents that show which columns a prompt is made of
_MARK = "\u2063"  # an invisible character, which no text is likely to hold


@dataclass(frozen=True, kw_only=True)
class HarnessCorpus(Corpus):
    """A corpus that can have its task word any of its examples, also after a condition has changed them.

    Args:
        task: The harness's.
        documents: By the `origin` of their example.
        columns: For each field, its column in the documents. Without any, the context is the task's whole question.
    """

    task: HarnessTask
    documents: Mapping[str, Document] = field(repr=False)
    columns: Mapping[str, str]

    def render(self, example: Example, is_solved: bool = False) -> Rendering:
        """The example as it is now, in the task's words."""
        document = dict(self.documents[example.origin])
        for name, column in self.columns.items():
            if example.fields[name] != _text_in(document, column):
                document[column] = example.fields[name]
        try:
            own = self.task.render(document, is_solved)
        except Exception as error:  # the task's code may count on what a condition has removed
            raise InputError(
                f"{self.name} cannot word {example.origin} under one of the conditions ({type(error).__name__}: "
                f"{error}). Choose others with conditions=[…], or write a prompt.template."
            ) from error

        if own.ending is not None:
            return self._with_beginnings(example, own.ending)
        question = own.question if self.columns else example.fields["context"]
        return Rendering(question, example.candidates)

    def _with_beginnings(self, example: Example, ending: str) -> Rendering:
        """The reverse of `_split_beginnings`."""
        context = example.fields["context"]
        after = self.task.separator + ending
        if not all(candidate.endswith(after) for candidate in example.candidates):  # their words have been shuffled
            return Rendering(context.rstrip(), example.candidates)
        gap = " " if context[-1:].strip() else ""  # shuffling the context's words loses the space after them
        beginnings = [context + gap + candidate.removesuffix(after) for candidate in example.candidates]
        return Rendering("", beginnings, ending)


@checked("data")
def read_harness(
    task: str,
    include_path: FilePath = None,
    columns: Mapping[str, str | None] | None = None,
) -> Corpus:
    """A multiple-choice task of lm-evaluation-harness. An example's id is its `doc_id` in the harness's logs.

    Args:
        task: Its name, such as `openbookqa`.
        include_path: A folder with tasks of your own.
        columns: The columns of the task's data that are its `context` and its `question`, for the conditions.
    """
    loaded = HarnessTask.load(task, include_path)
    documents = loaded.documents()
    scored = documents.get("test") or documents["dev"]
    own_columns = _field_columns(loaded, scored[:SAMPLE_SIZE], columns or {})

    examples = []
    by_origin = {}
    wordings = []
    for split, rows in documents.items():
        for number, document in enumerate(rows):
            origin = f"{split} document {number}"
            rendering = loaded.render(document, is_solved=split == "train")
            examples.append(_example(loaded, document, rendering, own_columns, str(number), origin))
            by_origin[origin] = document
            around = loaded.instruction(document), loaded.answer_start(document, is_solved=split == "train")
            wordings.append(fingerprint([rendering, around]))
    examples, notes = with_clusters(examples, text_key)

    splits = in_parts(examples, documents)
    notes += _notes(examples, own_columns) + loaded.notes()
    digest = fingerprint([fingerprints.of_choices(splits), wordings, loaded.separator, loaded.between_examples])
    return HarnessCorpus(
        name=task, splits=splits, notes=notes, digest=digest, task=loaded, documents=by_origin, columns=own_columns
    )


def _example(
    task: HarnessTask, document: Document, rendering: Rendering, columns: Mapping[str, str], id: str, origin: str
) -> Example:
    candidates = tuple(rendering.choices)
    if rendering.ending is not None:
        context, candidates = _split_beginnings(rendering.choices, task.separator + rendering.ending)
        fields = {"context": context}
    elif columns:
        fields = {name: _text_in(document, column) for name, column in columns.items()}
    else:
        fields = {"context": rendering.question}

    right = task.right_options(document, rendering.choices)
    grades = tuple(float(index in right) for index in range(len(candidates))) if right else None
    return Example(id=id, fields=fields, candidates=candidates, grades=grades, origin=origin)


def _split_beginnings(beginnings: Sequence[str], ending: str) -> tuple[str, tuple[str, ...]]:
    """The whole words that the beginnings share, as a context, and the rest of each sentence, as its candidates."""
    shared = beginnings[0][: common_start(min(beginnings), max(beginnings))]
    context = shared[: shared.rfind(" ") + 1]
    return context, tuple(beginning.removeprefix(context) + ending for beginning in beginnings)


def _text_in(document: Document, column: str) -> str:
    return str(document[column] or "")


def _field_columns(task: HarnessTask, sample: Sequence[Document], given: Mapping[str, str | None]) -> dict[str, str]:
    """For each field, its column. They are among those that the task's question is made of."""
    chosen = {role: column for role, column in given.items() if column}
    shown = [] if task.task.multiple_input else _shown_columns(task, sample)
    for role, column in chosen.items():
        if column not in shown:
            raise InputError(
                f"data.columns.{role}: the question of {task.name} is not made of a text column {column!r}. "
                f"It has: {', '.join(shown) or 'none'}."
            )

    def length(column: str) -> int:
        return sum(len(_text_in(document, column)) for document in sample)

    others = sorted((column for column in shown if column not in chosen.values()), key=length, reverse=True)
    usual = {role: names[0] for role, names in CHOICE_COLUMNS.roles(others).items()}
    question = chosen.get("question") or usual.get("question")
    context = chosen.get("context") or usual.get("context")
    # A column with another name is the context if it is the longest. Shorter ones may be options that are listed.
    if not context and others and others[0] != question and (not question or length(others[0]) > length(question)):
        context = others[0]
    # As in a user's file, a question that stands alone is the candidates' context.
    return dict(zip(("context", "question"), filter(None, (context, question)), strict=False))


def _shown_columns(task: HarnessTask, sample: Sequence[Document]) -> list[str]:
    """The columns whose text appears in the question, which is found by marking each in turn."""
    shown = []
    for document in sample:
        for column, value in document.items():
            if isinstance(value, str) and column not in shown:
                with suppress(Exception):  # a column that must keep its value, such as a label, is no text
                    if _MARK in task.render({**document, column: value + _MARK}).question:
                        shown.append(column)
    return shown


def _notes(examples: Sequence[Example], columns: Mapping[str, str]) -> list[str]:
    notes = []
    if columns:
        roles = ", and ".join(f"{name} is the column {column}" for name, column in columns.items())
        notes.append(f"For the conditions, {roles}.")
    if are_letters(examples[0].candidates):
        notes.append(
            "The candidates are letters. Only a language model, under the task's own prompt, sees the options."
        )
    return notes
