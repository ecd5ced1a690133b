"""Pairs the systems' examples by id, and makes sure that an id stands for the same example in all of them."""

import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from imsl.errors import InputError
from imsl.report.paired.spelling import respell
from imsl.report.sources.sheets import AnswerSheet, SeenExample, some_of

ADVICE = "Compare runs on the same data, divided in the same way."
SHOWN_CHARACTERS = 60


class UnmatchedExample(NamedTuple):
    """An example that only some of the systems have."""

    id: str
    missing_from: list[str]


@dataclass(frozen=True)
class Matching:
    """Systems on the examples that they all have.

    Args:
        sheets: Each has those examples in the same order, and names its answers as `examples` do.
        examples: With what any of the sources knows about each.
        unmatched: The examples that are left out.
        doubts: A sentence for each system that lacks some of those.
        unchecked: The systems that share neither labels nor texts with the others, so that only their ids are compared.
    """

    sheets: list[AnswerSheet]
    examples: list[SeenExample]
    unmatched: list[UnmatchedExample]
    doubts: list[str]
    unchecked: list[str]


def match_examples(sheets: Sequence[AnswerSheet]) -> Matching:
    """Raises InputError if the systems share no example, or if one id stands for different examples."""
    by_task = _ids_need_tasks(sheets)
    positions = [_positions_by_id(sheet, by_task) for sheet in sheets]
    everywhere = set(positions[0]).intersection(*positions[1:])
    ids = [id for id in positions[0] if id in everywhere]
    if not ids:
        raise _nothing_shared(sheets, positions, by_task)

    unmatched = _unmatched(sheets, positions, everywhere)
    narrowed = [sheet.select([own[id] for id in ids]) for sheet, own in zip(sheets, positions, strict=True)]

    # The others are held to the source that knows most about the answers.
    reference = max(narrowed, key=_knowledge)
    examples = [example._replace(id=id) for example, id in zip(reference.examples, ids, strict=True)]
    matched = []
    unchecked = []
    for sheet in narrowed:
        if sheet is reference:
            matched.append(sheet)
            continue
        if not _can_be_checked(sheet.examples[0], examples[0]):
            unchecked.append(sheet.name)
        _require_same_inputs(sheet, examples, reference.name)
        matched.append(_with_same_labels(sheet, examples, reference.name))
        examples = list(map(_merged, examples, sheet.examples))
    return Matching(matched, examples, unmatched, _doubts(sheets, unmatched, len(ids)), unchecked)


def _ids_need_tasks(sheets: Sequence[AnswerSheet]) -> bool:
    """Whether an id needs its task's name, as it does where every task numbers its examples from 0."""
    with_several = [sheet for sheet in sheets if len(sheet.tasks) > 1]
    if with_several and all(sheet.tasks for sheet in sheets):
        return True
    return any(len({example.id for example in sheet.examples}) < len(sheet.examples) for sheet in with_several)


def _positions_by_id(sheet: AnswerSheet, by_task: bool) -> dict[str, int]:
    positions = {}
    for position, example in enumerate(sheet.examples):
        id = f"{example.task}/{example.id}" if by_task and example.task else example.id
        positions[id] = position
    return positions


def _nothing_shared(sheets: Sequence[AnswerSheet], positions: Sequence[dict[str, int]], by_task: bool) -> InputError:
    lines = ["These systems have no labelled example in common."]
    for sheet, own in zip(sheets, positions, strict=True):
        lines.append(f"  {sheet.name} has {len(own):,}, with the ids {some_of(own)}.")
    lines.append(f"{ADVICE} Choose one task with task=NAME." if by_task else ADVICE)
    return InputError("\n".join(lines))


def _unmatched(
    sheets: Sequence[AnswerSheet], positions: Sequence[dict[str, int]], everywhere: set[str]
) -> list[UnmatchedExample]:
    left_out: dict[str, None] = {}
    for own in positions:
        left_out |= dict.fromkeys(id for id in own if id not in everywhere)

    unmatched = []
    for id in left_out:
        lacking = [sheet for sheet, own in zip(sheets, positions, strict=True) if id not in own]
        unmatched.append(UnmatchedExample(id, [sheet.name for sheet in lacking if not sheet.is_ensemble]))
    return unmatched


def _doubts(sheets: Sequence[AnswerSheet], unmatched: Sequence[UnmatchedExample], shared: int) -> list[str]:
    if not unmatched:
        return []
    systems_by_ids: dict[tuple[str, ...], list[str]] = {}
    for sheet in sheets:
        lacking = tuple(example.id for example in unmatched if sheet.name in example.missing_from)
        if lacking:
            systems_by_ids.setdefault(lacking, []).append(sheet.name)

    sentences = [f"Only the {shared:,} of {shared + len(unmatched):,} examples that all the systems have are compared."]
    for ids, names in systems_by_ids.items():
        sentences.append(f"Missing from {some_of(names, '; ')}: {some_of(ids)}.")
    return [" ".join(sentences)]


def _knowledge(sheet: AnswerSheet) -> tuple[bool, bool, bool]:
    example = sheet.examples[0]
    return bool(example.right and example.options), bool(example.right), example.has_classes


def _can_be_checked(example: SeenExample, known: SeenExample) -> bool:
    has_labels = bool(example.right and known.right)
    has_candidates = bool(example.candidates and known.candidates)
    return has_labels or has_candidates or bool(example.texts.keys() & known.texts.keys())


def _require_same_inputs(sheet: AnswerSheet, examples: Sequence[SeenExample], reference: str) -> None:
    """Two data sets may number their rows alike, so an id alone does not show that two examples are the same."""
    faults = {}
    for position, (example, known) in enumerate(zip(sheet.examples, examples, strict=True)):
        fault = _difference_of_input(example, known)
        if fault:
            faults[position] = fault
    if faults:
        raise _not_the_same(sheet, examples, reference, list(faults), next(iter(faults.values())))


def _difference_of_input(example: SeenExample, known: SeenExample) -> str | None:
    """In words, or None if what both sources say about the input agrees."""
    if example.texts == known.texts and example.candidates == known.candidates:
        return None
    shared_fields = [name for name in example.texts if name in known.texts]
    for name in shared_fields:
        if _plain(example.texts[name]) != _plain(known.texts[name]):
            return f"its {name} is {_contrasted(example.texts[name], known.texts[name])}"

    # One prompt may offer the candidates' texts and another their letters. The document decides then.
    are_prompted = example.are_candidates_prompted or known.are_candidates_prompted
    if not (example.candidates and known.candidates) or (are_prompted and shared_fields):
        return None
    if sorted(map(_plain, example.candidates)) == sorted(map(_plain, known.candidates)):
        return None
    return f"its candidates are {_contrasted(' | '.join(example.candidates), ' | '.join(known.candidates))}"


def _plain(text: str) -> str:
    """Our readers trim texts and compose their accents, and other tools do not."""
    return " ".join(unicodedata.normalize("NFC", text).split())


def _contrasted(text: str, other: str) -> str:
    """Both texts, from shortly before the place where they part."""
    common = 0
    while common < min(len(text), len(other)) and text[common] == other[common]:
        common += 1
    start = max(0, common - SHOWN_CHARACTERS // 2)
    return f"{_excerpt(text, start)!r} and not {_excerpt(other, start)!r}"


def _excerpt(text: str, start: int) -> str:
    before = "…" if start else ""
    after = "…" if len(text) > start + SHOWN_CHARACTERS else ""
    return before + text[start : start + SHOWN_CHARACTERS] + after


def _with_same_labels(sheet: AnswerSheet, examples: Sequence[SeenExample], reference: str) -> AnswerSheet:
    respelled = respell(sheet, examples)
    if respelled.mislabelled:
        position = respelled.mislabelled[0]
        labels = _contrasted(", ".join(sheet.examples[position].right), ", ".join(examples[position].right))
        raise _not_the_same(sheet, examples, reference, respelled.mislabelled, f"its label is {labels}")
    return respelled.sheet


def _not_the_same(
    sheet: AnswerSheet, examples: Sequence[SeenExample], reference: str, positions: Sequence[int], fault: str
) -> InputError:
    """`fault` is about the first of the `positions`."""
    first = positions[0]
    lines = [
        f"The example {examples[first].id} is not the same one for {reference} and {sheet.name}.",
        f"At {sheet.examples[first].where}, {fault} as at {examples[first].where}.",
    ]
    if len(positions) > 1:
        ids = some_of(examples[position].id for position in positions)
        lines.append(f"{len(positions):,} of the {len(examples):,} examples differ so: {ids}.")
    return InputError("\n".join([*lines, ADVICE]))


def _merged(known: SeenExample, example: SeenExample) -> SeenExample:
    """What is known about an example, with any texts that only a further source has."""
    if not example.texts.keys() <= known.texts.keys():
        known = known._replace(texts={**example.texts, **known.texts})
    if example.candidates and not known.candidates and not known.has_classes:
        known = known._replace(candidates=example.candidates, are_candidates_prompted=example.are_candidates_prompted)
    return known
