"""`data=harness`: a task of lm-evaluation-harness as a corpus of choices, whose prompt stays the task's own."""

from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import chain

from imsl.config.types import FilePath, checked
from imsl.data import fingerprints
from imsl.data.clustering import with_clusters
from imsl.data.corpus import Corpus, TrainingNote
from imsl.data.examples import Example
from imsl.data.files import fingerprint
from imsl.data.options import are_letters
from imsl.data.prefix_table import common_start
from imsl.data.splits import in_parts
from imsl.data.text_keys import text_key
from imsl.errors import InputError
from imsl.readers.harness_fields import field_columns
from imsl.readers.harness_task import Document, HarnessTask, Rendering

__all__ = ["read_harness"]

SAMPLE_SIZE = 20  # of the documents that show which columns a prompt is made of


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
        question = own.question if self.columns else example.fields.get("context", "")
        return Rendering(question, example.candidates)

    def repeated_rows(self, suspects: Collection[str], digest_of: Callable[[Example], str]) -> frozenset[str]:
        """Of those digests, the ones of scored examples that the task words exactly as one of its training rows.

        An example's fields need not hold all of its prompt, so equal fields alone prove nothing.
        """

        def wordings(examples: Iterable[Example]) -> dict[str, str]:
            among = [example for example in examples if digest_of(example) in suspects]
            return {fingerprint(self.render(example)): digest_of(example) for example in among}

        of_training = wordings(self.train)
        scored = wordings(chain(*self.evaluation.values()))
        return frozenset(digest for wording, digest in scored.items() if wording in of_training)

    def _with_beginnings(self, example: Example, ending: str) -> Rendering:
        """The reverse of `_split_beginnings`."""
        context = example.fields.get("context", "")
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
    own_columns = field_columns(loaded, scored[:SAMPLE_SIZE], columns or {})

    splits: dict[str, list[Example]] = {}
    by_origin = {}
    wordings = []
    for split, rows in documents.items():
        splits[split] = []
        for number, document in enumerate(rows):
            origin = f"{split} document {number}"
            try:
                rendering = loaded.render(document, is_solved=split == "train")
                example = _example(loaded, document, rendering, own_columns, str(number), origin)
                around = loaded.instruction(document), loaded.answer_start(document, is_solved=split == "train")
            except InputError:
                raise
            except Exception as error:  # a task is code, which may fail in any way
                if split == "train":  # the harness itself words only those that it draws
                    continue
                raise InputError(f"{task} cannot word its {origin} ({type(error).__name__}: {error}).") from error
            splits[split].append(example)
            by_origin[origin] = document
            wordings.append(fingerprint([rendering, around]))

    examples = list(chain(*splits.values()))
    if not any(any(example.texts) for example in examples):
        examples = [replace(example, fields={}) for example in examples]
    examples, notes = with_clusters(examples, text_key)
    splits = in_parts(examples, splits)

    notes += _notes(examples, own_columns) + loaded.notes()
    unworded = len(documents.get("train", ())) - len(splits.get("train", ()))
    if unworded:
        notes.append(TrainingNote(f"{unworded:,} training documents are left out, since the task cannot word them."))
    of_examples = loaded.separator, loaded.between_examples, loaded.takes_first_examples
    digest = fingerprint([fingerprints.of_choices(splits), wordings, of_examples])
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


def _notes(examples: Sequence[Example], columns: Mapping[str, str]) -> list[str]:
    notes = []
    if columns:
        roles = ", and ".join(f"{name} is the column {column}" for name, column in columns.items())
        notes.append(f"For the conditions, {roles}. The rest of the task's prompt stays as it is.")
    elif not examples[0].fields:
        notes.append("The task asks no question. All of its text is in the candidates, so it has no context to change.")
    if are_letters(examples[0].candidates):
        notes.append(
            "The candidates are letters. Only a language model, under the task's own prompt, sees the options."
        )
    return notes
