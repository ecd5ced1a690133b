"""A user's stories: a row for each story, or a row for each hypothesis."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from statistics import fmean
from typing import Annotated, Any

from pydantic import Field

from imsl.abductive.copies import without_copies
from imsl.abductive.stories import PARTS, Story, StoryCorpus, observations_key, one_hot
from imsl.config.types import Amount, HeldOutShare, Whole, checked
from imsl.data.cases import Cases, raw_rows_of
from imsl.data.lots import DivisionRule, held_out_by_lot
from imsl.data.rows import DEFAULT_ENCODING, column_key
from imsl.data.splits import shuffled
from imsl.data.tables.columns import ColumnMap, Layout, Record, candidates_of, check_count
from imsl.data.tables.labels import (
    LABEL_COLUMNS,
    UNLABELLED,
    BinaryLabels,
    Question,
    chosen_index,
    first_number,
    labels_by_split,
    require_labels,
    unlabelled_note,
)
from imsl.data.tables.reader import WHOLE, Reader, Source, column_note, file_note, name_of, read_records
from imsl.data.text_keys import text_key
from imsl.errors import InputError

STORIES = Layout(
    usual={
        "story_id": ("id",),
        "obs1": ("observation_1", "o1", "first_observation"),
        "obs2": ("observation_2", "o2", "second_observation"),
        "hypothesis": ("hyp", "candidate"),
        "hypotheses": ("hyps", "candidates", "choices", "options"),
        "label": LABEL_COLUMNS,
    },
    required=(("obs1",), ("obs2",), ("hyp1", "hyp2", "hypothesis", "hypotheses")),
    series=("hyp", "hypothesis", "h", "candidate", "choice", "option"),
    list_role="hypotheses",
)


@checked("data")
def read_stories(
    path: Source | None = None,
    columns: ColumnMap | None = None,
    encoding: str = DEFAULT_ENCODING,
    sheet: str | None = None,
    first_label: int | None = None,
    positive_label: Any = None,
    split: bool = True,
    dev_share: Annotated[Amount, Field(ge=0.001, le=0.45)] = 0.1,
    test_share: Annotated[Amount, Field(le=0.45)] = 0.1,
    split_seed: Whole = 0,
    validation_share: HeldOutShare = 0.0,
    division: DivisionRule = "by_lot",
) -> StoryCorpus:
    """One table is divided by story; a folder keeps its splits. Without `split`, every row is in `dev`.

    Args:
        path: A file, a folder of splits, a hub id, a `Dataset`, a DataFrame or a list of dicts.
        columns: Your column's name for each role, where it is not a usual one. See docs/your-data.md.
        encoding: Of a text file.
        sheet: Of a workbook that has several.
        first_label: Whether labels count from 0 or 1, if they do not show it.
        positive_label: The label that means yes, if it is none of the usual words.
        split: Whether to divide the rows for training.
        dev_share: The share of the stories that is held out, if there is no dev file.
        test_share: The same for test.
        split_seed: Decides which stories are held out.
        validation_share: The share of the training stories that chooses recipes and checkpoints.
        division: `by_lot`, under which an edit moves only the rows that it touches, or `by_size`, for exact sizes.

    >>> rows = [{"obs1": "Clouds came.", "obs2": "Al got wet.", "hyp1": "It rained.", "hyp2": "He hid.", "label": "A"}]
    >>> read_stories(rows, split=False).evaluation["dev"][0].label
    0
    """
    reader = Reader(STORIES.mapped(columns), encoding, sheet)
    records = reader.load(tables := reader.tables(path))
    name = name_of(path, "stories")
    parts, notes = stories_from(records, first_label, positive_label, training=(WHOLE, "train") if split else ())
    notes += file_note(path, tables)
    if split and (own := next((part for part in (WHOLE, "train") if part in parts), None)):
        notes += set_aside_unlabelled(parts, own)
    if not split:
        parts = {"dev": [story for stories in parts.values() for story in stories]}
    elif WHOLE not in parts and "train" not in parts:
        raise InputError(f"{path} has no train split. Add one, or give a single file, which is then divided.")
    elif "dev" not in parts:
        shares = {"dev": dev_share, **({} if "test" in parts or not test_share else {"test": test_share})}
        parts |= divide(name, parts.pop(WHOLE, []) or parts["train"], shares, split_seed, division)
        held = " and ".join(f"{len(parts[part]):,} for {part}" for part in shares)
        notes.append(f"Rows are held out by story: {held}.")
    evaluation = {part: with_distinct_ids(stories) for part, stories in sorted(parts.items()) if part != "train"}
    for part, stories in evaluation.items():
        if part != UNLABELLED and (unscored := sum(not story.answers for story in stories)):
            notes.append(
                f"{unscored:,} of {len(stories):,} {part} stories are predicted but not scored: "
                "they have no label, or lack a correct or a wrong hypothesis."
            )
    corpus = StoryCorpus(name, "real", tuple(parts.get("train", ())), evaluation, tuple(notes))
    corpus = with_validation(corpus, validation_share if split else 0, split_seed, division)
    # Where each hypothesis has a label of its own, copies with different labels are votes.
    has_own_labels = is_long(next(iter(records.values()))[0])
    return without_copies(corpus, fmean if has_own_labels else max)


@raw_rows_of(read_stories)
def _raw_rows(data: Mapping[str, Any]) -> Cases:
    records = read_records(STORIES, data, data["path"])
    stories, notes = stories_from(records, data["first_label"], data["positive_label"])
    splits = {}
    for name, rows in records.items():
        first_rows: dict[object, Record] = {}
        for number, record in enumerate(rows):
            first_rows.setdefault(story_key(record) if is_long(record) else number, record)
        where = (Path(row.where).name for row in first_rows.values())
        splits[name] = list(map(Story.case, stories[name], where))
    return Cases(name_of(data["path"], "stories"), "real", PARTS, splits, notes)


def set_aside_unlabelled(parts: dict[str, list[Story]], training: str) -> list[str]:
    """Moves the rows of that split which have no label into a split of their own, and returns a note on it."""
    if not (unlabelled := [story for story in parts[training] if story.grades is None]):
        return []
    parts[training], parts[UNLABELLED] = [s for s in parts[training] if s.grades is not None], unlabelled
    return [unlabelled_note(len(unlabelled))]


def with_validation(corpus: StoryCorpus, share: float, seed: int, rule: str) -> StoryCorpus:
    """That share of the training stories becomes the split `validation`, so that dev need not choose a recipe."""
    if not share:
        return corpus
    parts = divide(corpus.label, corpus.train, {"validation": share}, seed, rule)
    # A row with two equal hypotheses cannot be got right. It stays with training, which drops and counts it.
    equal = [row for row in parts["validation"] if len(set(row.hypotheses)) == 1]
    validation = with_distinct_ids([row for row in parts["validation"] if len(set(row.hypotheses)) > 1])
    return replace(corpus, train=(*parts["train"], *equal), evaluation={"validation": validation, **corpus.evaluation})


def is_long(record: Record) -> bool:
    """Does the row hold only one of its story's hypotheses?"""
    return not record.candidate_roles and "hypotheses" not in record.columns


def story_key(record: Record) -> tuple[str, str, str]:
    """What the rows of one story share. A column named just `id` numbers the rows, as likely as not."""
    is_plain_id = column_key(record.columns.get("story_id", "")) == "id" and "story_id" not in record.layout.chosen
    story_id = "" if is_plain_id and is_long(record) else record.optional("story_id")
    return story_id, record.text("obs1"), record.text("obs2")


def stories_from(
    records: Mapping[str, Sequence[Record]],
    first_label: int | None = None,
    positive_label: Any = None,
    training: Sequence[str] = (),
) -> tuple[dict[str, list[Story]], list[str]]:
    """Each split's stories in the order of their first rows, and notes. The `training` splits need some labels."""
    every = [record for rows in records.values() for record in rows]
    binary_labels = BinaryLabels(positive_label, graded=True)
    labels = labels_by_split(records, binary_labels if is_long(every[0]) else None)
    for part in sorted(records.keys() & training):
        require_labels(records[part], labels[part])
    if other := next((record for record in every if is_long(record) != is_long(every[0])), None):
        raise InputError(f"{other.where}: the hypotheses stand in other columns than in {every[0].where}.")
    if is_long(every[0]):
        stories = {part: _long_stories(rows, labels[part], binary_labels) for part, rows in records.items()}
        notes = binary_labels.notes((label for part in labels.values() for label in part), "correct")
        if alone := [story for part in stories.values() for story in part if len(story.hypotheses) == 1]:
            notes.append(
                f"{len(alone):,} stories have only one hypothesis, such as {alone[0].obs1[:60]!r}. "
                "The rows of a story must agree in story_id, obs1 and obs2."
            )
    else:
        hypotheses = {part: [candidates_of(row) for row in rows] for part, rows in records.items()}
        questions = {part: list(map(Question, records[part], hypotheses[part], labels[part])) for part in records}
        first, notes = first_number((question for part in questions.values() for question in part), first_label)
        stories = {part: [_wide_story(question, first) for question in rows] for part, rows in questions.items()}
    return stories, notes + column_note(every)


def with_distinct_ids(rows: Sequence[Story]) -> tuple[Story, ...]:
    """A prediction is named by its story's id if those tell the rows apart, else by its row number."""
    if len({row.id for row in rows} - {""}) == len(rows):
        return tuple(rows)
    return tuple(replace(row, id=str(number)) for number, row in enumerate(rows, 1))


def _wide_story(question: Question, first: int) -> Story:
    index = chosen_index(question, first)
    grades = None if index is None else one_hot(index, len(question.candidates))
    return Story(*story_key(question.record), tuple(question.candidates), grades)


def _long_stories(records: Sequence[Record], labels: Sequence[str], binary_labels: BinaryLabels) -> list[Story]:
    groups: dict[tuple[str, str, str], list[tuple[Record, float | None]]] = defaultdict(list)
    for record, label in zip(records, labels, strict=True):
        group = groups[story_key(record)]
        group.append((record, binary_labels(record, label)))
        check_count(record.where, len(group))
    stories = []
    for key, group in groups.items():
        grades = tuple(grade for _, grade in group if grade is not None)
        if 0 < len(grades) < len(group):
            blank = next(record for record, grade in group if grade is None)
            raise InputError(f"{blank.where}: no label, though other rows of this story have one. Fill it in.")
        stories.append(Story(*key, tuple(record.text("hypothesis") for record, _ in group), grades or None))
    return stories


def divide(
    name: str, stories: Sequence[Story], shares: Mapping[str, float], seed: int, rule: str
) -> dict[str, list[Story]]:
    """The split `train`, and one for each of `shares`. Rows with the same observations stay together."""
    keys = [observations_key(story, text_key if rule == "by_lot" else column_key) for story in stories]
    clusters = set(keys)
    sizes = {part: max(1, round(share * len(clusters))) for part, share in shares.items()}
    home_of = _homes_by_lot(clusters, shares, seed) if rule == "by_lot" else _homes_by_size(clusters, sizes, seed)
    parts: dict[str, list[Story]] = {part: [] for part in ("train", *shares)}
    for story, key in zip(stories, keys, strict=True):
        parts[home_of.get(key, "train")].append(story)
    if not all(parts.values()):
        raise InputError(f"{name} has {len(clusters)} different stories: too few to set some aside. Give more rows.")
    return parts


def _homes_by_lot(clusters: set[str], shares: Mapping[str, float], seed: int) -> dict[str, str]:
    """The split of each cluster that is held out."""
    home_of: dict[str, str] = {}
    share_left = 1.0
    for part, share in shares.items():
        held = held_out_by_lot(clusters - home_of.keys(), share / share_left, part, seed)
        home_of |= dict.fromkeys(held, part)
        share_left -= share
    return home_of


def _homes_by_size(clusters: set[str], sizes: Mapping[str, int], seed: int) -> dict[str, str]:
    homes = [part for part, size in sizes.items() for _ in range(size)]
    return dict(zip(shuffled(clusters, f"{seed} "), homes, strict=False))
