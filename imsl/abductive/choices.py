"""A user's multiple-choice questions: any number of candidates, with or without a context."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from string import ascii_uppercase
from typing import Annotated, Any

from pydantic import Field

from imsl.abductive.copies import without_copies
from imsl.abductive.stories import Story, StoryCorpus, one_hot
from imsl.config.types import HeldOutShare, Whole, checked
from imsl.data.cases import Case, Cases, raw_rows_of
from imsl.data.division import Division, Folds, clusters_of
from imsl.data.files import fingerprint
from imsl.data.lots import DivisionRule, key_under
from imsl.data.rows import DEFAULT_ENCODING
from imsl.data.splits import unique_ids
from imsl.data.tables.columns import ColumnMap, Layout, Record, candidates_of, grades_of, letters_of
from imsl.data.tables.labels import LABEL_COLUMNS, Question, chosen_indices, labels_by_split, require_labels
from imsl.data.tables.reader import Reader, Source, column_note, file_note, name_of
from imsl.data.text_keys import TextKey, text_key

CHOICES = Layout(
    usual={
        "id": (),
        "context": ("passage", "article", "paragraph", "ctx", "premise", "story", "startphrase", "sentence", "text"),
        "question": ("question_stem", "stem", "query", "goal", "prompt"),
        "candidates": ("choices", "options", "endings", "answers", "hypotheses", "continuations"),
        "cluster": (),
        "label": (*LABEL_COLUMNS, "answer_key", "answer_index", "answer_right_ending"),
    },
    required=(("candidates", "candidate1", "candidate2"),),
    series=("candidate", "choice", "option", "answer", "ending", "sol", "solution", "alternative", "hyp", "hypothesis"),
    list_role="candidates",
    lettered=True,
)
PARTS = ("context", "candidate")


@dataclass(frozen=True)
class Choice(Story):
    """A story whose `obs1` is the context and whose `obs2` is the question. Either may be empty."""

    group: str = ""

    @property
    def cluster(self) -> str:
        return self.group

    def case(self, where: str) -> Case:
        case = super().case(where)
        return replace(case, context=tuple(filter(None, case.context)), group=self.group)


@checked("data")
def read_choices(
    path: Source | None = None,
    columns: ColumnMap | None = None,
    encoding: str = DEFAULT_ENCODING,
    sheet: str | None = None,
    first_label: int | None = None,
    split: bool = True,
    validation_share: HeldOutShare | None = 0.0,
    test_share: Annotated[HeldOutShare, Field(ge=0.001)] = 0.1,
    folds: Folds | None = None,
    fold: Whole | None = None,
    split_seed: Whole = 0,
    division: DivisionRule = "by_lot",
) -> StoryCorpus:
    """Questions with two or more candidates each. One table is divided by context, and a folder keeps its splits.

    Args:
        path: A file, a folder of splits, a hub id, a `Dataset`, a DataFrame or a list of dicts.
        columns: Your column, or list of columns, for each role, if not a usual one. See docs/choices-and-texts.md.
        encoding: Of a text file.
        sheet: Of a workbook that has several.
        first_label: Whether labels count from 0 or 1, if they do not show it.
        split: Whether to divide the rows for training.
        validation_share: The share of the training rows that chooses checkpoints.
        test_share: The share that is held out, if no labelled dev or test file is there.
        folds: The number of folds of a cross-validation.
        fold: The one that is held out, from 0.
        split_seed: Decides which rows are held out.
        division: `by_lot`, under which an edit moves only the rows that it touches, or `by_size`, for exact sizes.

    >>> rows = [{"question": "What melts?", "choices": ["Rock", "Ice", "Wood"], "answer": "B"}]
    >>> read_choices(rows, split=False).evaluation["test"][0].label
    1
    """
    divider = Division(split, validation_share, test_share, folds, fold, split_seed, division)
    name = name_of(path, "choices")
    reader = Reader(CHOICES.mapped(columns), encoding, sheet)
    records = reader.load(tables := reader.tables(path))
    parts, fields, notes = _choices_from(records, first_label, key_under(division))
    if training := divider.training_table(parts):
        require_labels(records[training], [row.grades for row in parts[training]])
    splits, dividing = divider.apply(name, parts, lambda row: row.cluster)
    notes += file_note(path, tables) + dividing
    train = tuple(row for row in splits.pop("train", ()) if row.grades)
    evaluation = {part: tuple(rows) for part, rows in sorted(splits.items())}
    return without_copies(StoryCorpus(name, "real", train, evaluation, tuple(notes), fields, divider.digest(parts)))


@raw_rows_of(read_choices)
def _raw_rows(data: Mapping[str, Any]) -> Cases:
    reader = Reader(CHOICES.mapped(data["columns"]), data["encoding"], data["sheet"])
    records = reader.load(tables := reader.tables(data["path"]))
    parts, _, notes = _choices_from(records, data["first_label"])
    splits = {
        part: [row.case(Path(record.where).name) for row, record in zip(rows, records[part], strict=True)]
        for part, rows in parts.items()
    }
    return Cases(name_of(data["path"], "choices"), "real", PARTS, splits, notes + file_note(data["path"], tables))


def context_and_question(record: Record) -> tuple[str, str]:
    """A question that stands alone is the candidates' context."""
    context, question = record.optional("context"), record.optional("question")
    return (context, question) if "context" in record.columns else (question, "")


def _by_its_own_letters(question: Question) -> Question:
    """A list that has a letter or number beside each text says itself which candidate a label means."""
    letters = letters_of(question.record)[: len(ascii_uppercase)]
    if question.label not in letters:
        return question
    return Question(question.record, [""] * len(question.candidates), ascii_uppercase[letters.index(question.label)])


def _grades(question: Question, index: int | None) -> tuple[float, ...] | None:
    """By the row's label, which picks the candidate at `index`, or else by any scores that its candidates have."""
    return grades_of(question.record) if index is None else one_hot(index, len(question.candidates))


def _choices_from(
    records: Mapping[str, Sequence[Record]], first_label: int | None, key: TextKey = text_key
) -> tuple[dict[str, list[Choice]], tuple[str, ...], list[str]]:
    """Each split's rows, the fields that they have, and notes."""
    every, labels = [record for rows in records.values() for record in rows], labels_by_split(records)
    candidates, texts = list(map(candidates_of, every)), list(map(context_and_question, every))
    questions = list(map(Question, every, candidates, (label for part in labels.values() for label in part)))
    if any(q.label for q in questions) and all(q.label in ("", *q.candidates) for q in questions):
        # The labels are texts, so a -1 that is among the candidates is an answer, and no mark of a missing one.
        questions = [
            replace(q, label=own) if (own := q.record.optional("label")) in q.candidates else q for q in questions
        ]
    indices, notes = chosen_indices(list(map(_by_its_own_letters, questions)), first_label)
    contexts, rest = [text[0] for text in texts], [(t[1], *own) for t, own in zip(texts, candidates, strict=True)]
    # By content and not by row number, so that runs on other divisions of the file can be compared.
    ids = unique_ids([r.optional("id") or fingerprint([c, *t]) for r, c, t in zip(every, contexts, rest, strict=True)])
    clusters, clustering = clusters_of([record.optional("cluster") for record in every], contexts, rest, key)
    every_grades = map(_grades, questions, indices)
    rows = (
        Choice(id, *text, own, grades, cluster)
        for id, text, own, grades, cluster in zip(ids, texts, candidates, every_grades, clusters, strict=True)
    )
    fields = ("context", "question") if any(text[1] for text in texts) else ("context",) if any(contexts) else ()
    if not fields:
        notes.append("There is no context: the candidates are all that a model sees. data.columns.context names one.")
    return (
        {part: [next(rows) for _ in some] for part, some in records.items()},
        fields,
        notes + clustering + column_note(every),
    )
