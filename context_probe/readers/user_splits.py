"""Dividing a user's pairs or narratives into splits that share no idiom and no text."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import NamedTuple

from context_probe.readers import splitting
from context_probe.records import IdiomPair
from imsl.data.lots import held_out_by_lot
from imsl.data.tables.labels import UNLABELLED, unlabelled_note
from imsl.data.tables.reader import WHOLE
from imsl.data.text_keys import letters_key, text_key
from imsl.errors import InputError

FEWEST_IDIOMS_TO_HOLD_OUT = 10


class Shares(NamedTuple):
    """The keys of `data` that divide it."""

    validation: float
    test: float
    seed: int
    rule: str


def divide(
    given: Mapping[str, list[IdiomPair]], protocol: str, shares: Shares, notes: list[str]
) -> tuple[dict[str, list[IdiomPair]], str]:
    """The splits and the headline's name. Checkpoints are never chosen on the split that tables report."""
    rows = given.get(WHOLE) or given["train"]
    training, unlabelled = ([e for e in rows if (e.label is None) == lacks] for lacks in (False, True))
    notes += [unlabelled_note(len(unlabelled))] if unlabelled else []
    key = text_key if shares.rule == "by_lot" else letters_key
    cleaned = splitting.clean(training, text_key)
    notes += cleaned.note("The training data", protocol)
    training = sorted(cleaned.kept if protocol == "corrected" else training, key=lambda example: example.id)
    total, evaluation = len(training), {name: given[name] for name in ("dev", "test") if name in given}
    scored = [name for name, part in evaluation.items() if any(example.label is not None for example in part)]
    headline = scored[-1] if scored else "dev" if "test" in evaluation else "test"
    if not scored:
        if headline in evaluation:
            raise InputError("Neither dev nor test has labels. Label one of them, or take dev out of the folder.")
        training, evaluation[headline] = _hold_out(training, shares.test, total, shares, headline, notes)
    apart = splitting.without_sentences_of([e for part in evaluation.values() for e in part], training, key)
    if shared := len(training) - len(apart):
        fate = "kept" if protocol == "paper" else "dropped (data.protocol=paper keeps them)"
        notes.append(f"{shared:,} training examples share a text with an evaluation example. They are {fate}.")
    training = training if protocol == "paper" else apart
    if len(scored) == 2:
        validation = [example for example in evaluation.pop("dev") if example.label is not None]
    else:
        training, validation = _hold_out(training, shares.validation, total, shares, "validation", notes)
    if len({example.label for example in training}) < 2:
        raise InputError(
            f"Of {len(rows):,} examples, {len(training):,} are left to train on, and "
            f"they do not have both labels. Give more rows of each label.\n{' '.join(notes)}"
        )
    return {
        "train": training,
        "validation": validation,
        **evaluation,
        **({UNLABELLED: unlabelled} if unlabelled else {}),
    }, headline


def _hold_out(
    examples: Sequence[IdiomPair], share: float, total: int, shares: Shares, name: str, notes: list[str]
) -> tuple[list[IdiomPair], list[IdiomPair]]:
    """The rest, and the examples of the split `name`. `total` is the number of examples before any were held out."""
    if not share:
        return list(examples), []
    if len({example.cluster for example in examples}) < 2:
        raise InputError(f"There are too few different texts to set some aside for {name}. Give more rows.")
    if shares.rule == "by_lot":
        held, by_idiom = _by_lot(examples, share, name, shares.seed)
    else:
        held, by_idiom = _by_size(examples, max(1, round(share * total)), shares.seed)
    notes.append(f"{len(held):,} examples are held out for {name}, by {'idiom and text' if by_idiom else 'text'}.")
    ids = {example.id for example in held}
    return [e for e in examples if e.id not in ids], [e for e in examples if e.id in ids]


def _by_lot(examples: Sequence[IdiomPair], share: float, name: str, seed: int) -> tuple[list[IdiomPair], bool]:
    """The examples to hold out, and whether each idiom's went together.

    With few idioms, that would leave each split to one of them, so then only the examples of a text go together.
    """
    groups = splitting.linked_groups(examples)
    with_idioms = [group for group in groups if any(key.startswith(splitting.IDIOM) for key in group)]
    by_idiom = len(with_idioms) >= FEWEST_IDIOMS_TO_HOLD_OUT
    if not by_idiom:
        groups = [{example.cluster} for example in examples]

    name_of: dict[str, str] = {}
    for group in groups:
        idioms = [key for key in group if key.startswith(splitting.IDIOM)]
        name_of |= dict.fromkeys(group, min(idioms or group))  # so a new sentence for an idiom moves none of its others
    held = held_out_by_lot(set(name_of.values()), share, name, seed)
    return [example for example in examples if name_of[example.cluster] in held], by_idiom


def _by_size(examples: Sequence[IdiomPair], wanted: int, seed: int) -> tuple[list[IdiomPair], bool]:
    """As `_by_lot`, for about `wanted` examples."""
    held: list[IdiomPair] = []
    if len({example.idiom_key for example in examples}) >= FEWEST_IDIOMS_TO_HOLD_OUT:
        with suppress(InputError):  # shared sentences link all the idioms
            held = splitting.hold_out(examples, wanted, seed)[1]
    if wanted / 2 <= len(held) <= max(2 * wanted, len(examples) / 4):
        return held, True
    without_idioms = [replace(example, idiom=None, spans=((), ())) for example in examples]
    return splitting.hold_out(without_idioms, wanted, seed)[1], False
