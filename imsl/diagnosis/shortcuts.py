"""How far one gets without reading both texts: cheap baselines, and the words that give a label away."""

from collections import Counter
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache
from itertools import product
from statistics import fmean
from typing import Any

import numpy as np
from scipy.stats import norm

from imsl.data.cases import Case, Cases
from imsl.data.phrases.words import words
from imsl.data.splits import random_bytes
from imsl.diagnosis.findings import SIGNIFICANCE, has_placeholders, label_of
from imsl.diagnosis.word_models import FEWEST_ROWS, MOST_TRAINING_ROWS, fit_linear_model, most_similar, with_pairs
from imsl.report.chance import Standing
from imsl.report.statistics import Sample, compare, estimate

HELD_OUT = "held-out "  # the start of the name of a part of the training rows
HELD_OUT_SHARE = 0.2
FEWEST_OCCURRENCES = 20
MOST_ARTEFACTS = 20

Words = Callable[[str], tuple[str, ...]]


@dataclass(frozen=True)
class Shortcut:
    baseline: str
    split: str
    rows: int
    accuracy: float
    low: float  # of the 95% interval, clustered by context
    high: float
    constant: float  # the accuracy of the best constant answer on these rows
    beats_constant: bool
    chance: float
    solved: Sequence[Case] = field(default=(), compare=False, repr=False)  # the rows that it gets right

    @property
    def flag(self) -> str:
        """Says so if its whole interval lies below guessing."""
        return Standing.BELOW.value if self.high < self.chance else ""


@dataclass(frozen=True)
class Artefact:
    word: str
    candidates: int
    correct_share: float
    expected_share: float
    z: float
    label: str = "correct"  # the one that the word goes with, and that `correct_share` is the share of

    def for_the_others(self, labels: Collection[str]) -> "Artefact":
        """The same finding about a word that avoids its label, and so goes with the rest of the `labels`."""
        others = [label for label in labels if label != self.label]
        name = others[0] if len(others) == 1 else f"any but {self.label}"
        return Artefact(self.word, self.candidates, 1 - self.correct_share, 1 - self.expected_share, -self.z, name)


def word_reader() -> Words:
    return cache(lambda text: words(text).keys)


def scorable(data: Cases) -> dict[str, list[Case]]:
    """The rows with real labels, by split."""
    splits = {}
    for name, rows in data.splits.items():
        if has_placeholders(rows):
            continue
        cases = [case for case in rows if case.correct]
        if data.is_choice:  # a choice needs a right and a wrong candidate
            cases = [case for case in cases if len(set(case.correct or ())) == 2]
        if cases:
            splits[name] = cases
    return splits


def find_shortcuts(data: Cases, read: Words) -> list[Shortcut]:
    """What cheap baselines score. They are trained on the first split, and scored on the others and on part of it."""
    other_splits = scorable(data)
    first = next(iter(data.splits))
    in_random_order = sorted(other_splits.pop(first, []), key=_lot_of)
    held = [case for case in in_random_order if _lot_of(case) < HELD_OUT_SHARE]
    rest = in_random_order[len(held) :]

    shortcuts: list[Shortcut] = []
    if held and _is_enough(rest):
        shortcuts += _trial(data, rest[:MOST_TRAINING_ROWS], {HELD_OUT + first: held}, read)
    if other_splits and _is_enough(in_random_order):
        shortcuts += _trial(data, in_random_order[:MOST_TRAINING_ROWS], other_splits, read)
    return shortcuts


def _is_enough(training: Sequence[Case]) -> bool:
    """Whether a baseline can be trained on these rows."""
    return len(training) >= FEWEST_ROWS and len(set(_targets(training[:MOST_TRAINING_ROWS]))) > 1


def _lot_of(case: Case) -> float:
    """A random number from 0 to 1, which is the same for all the rows of a cluster."""
    return int.from_bytes(random_bytes(case.cluster)[:6]) / 256**6


def _targets(cases: Sequence[Case]) -> list[bool | str]:
    """For each candidate, whether it is correct, or else its class."""
    targets: list[bool | str] = []
    for case in cases:
        targets += [case.label or is_right for is_right in case.correct or ()]
    return targets


def _views(data: Cases, read: Words) -> dict[str, Callable[[Case, str], Any]]:
    """What each baseline sees of a candidate: numbers, or a bag of words."""

    def context(case: Case) -> tuple[str, ...]:
        return tuple(word for text in case.context for word in read(text))

    def overlap(case: Case, text: str) -> list[float]:
        own = set(read(text))
        return [len(own.intersection(context(case))) / max(1, len(own))]

    def changed(case: Case, text: str) -> list[str]:
        before, after = set(context(case)), set(read(text))
        return ["", *(f"-{word}" for word in before - after), *(f"+{word}" for word in after - before)]

    views: dict[str, Callable[[Case, str], Any]] = {
        "length": lambda case, text: np.log1p([len(text), len(read(text)), len(context(case))]),
    }
    every = [case for cases in data.splits.values() for case in cases]
    has_context = any(case.context for case in every)
    if has_context:
        views["word overlap"] = lambda case, text: np.array(overlap(case, text))
    if has_context or data.is_choice:  # the words of a lone text are its whole input, and so no shortcut
        views[f"{data.parts[1]} only"] = lambda case, text: with_pairs(read(text))
    if any(case.phrase and case.label for case in every):
        views["phrase only"] = lambda case, text: with_pairs(read(case.phrase or ""))
    if has_context and not data.is_choice:  # candidates share their context, so it cannot choose between them
        views[f"{data.parts[0]} only"] = lambda case, text: with_pairs(context(case))
    if data.parts[0] == "premise":
        views["changed words only"] = changed
    return views


def _trial(
    data: Cases, training: Sequence[Case], evaluation: Mapping[str, Sequence[Case]], read: Words
) -> Iterator[Shortcut]:
    for split, cases in evaluation.items():
        yield _result("majority", split, cases, _constant(training, cases, data.is_choice), data.is_choice)
    if data.is_open:
        yield from _similar_questions(training, evaluation)
        return
    for name, view in _views(data, read).items():
        seen = [view(case, text) for case in training for text in case.candidates]
        has_classes = training[0].label is not None
        model = fit_linear_model(seen, _targets(training), has_classes)
        for split, cases in evaluation.items():
            inputs = [view(case, text) for case in cases for text in case.candidates]
            if has_classes:
                right = [float(label == case.label) for label, case in zip(model.predict(inputs), cases, strict=True)]
            else:
                scores = iter(model.decision_function(inputs))
                right = [_credit(case, [next(scores) for _ in case.candidates]) for case in cases]
            yield _result(name, split, cases, right, data.is_choice)


def _similar_questions(training: Sequence[Case], evaluation: Mapping[str, Sequence[Case]]) -> Iterator[Shortcut]:
    """For open questions, the baseline that gives the answer of the training question with the most similar words."""
    known = [case.candidates[0] for case in training]
    for split, cases in evaluation.items():
        right = []
        for case, index in zip(cases, most_similar(known, [case.candidates[0] for case in cases]), strict=True):
            right.append(float(bool(case.answer & training[index].answer)))
        yield _result("question only", split, cases, right, is_choice=False)


def _credit(case: Case, scores: Sequence[float]) -> float:
    """Candidates that tie share the answer, as if it were drawn at random."""
    assert case.correct is not None
    if len(scores) == 1:
        return float((scores[0] > 0) == case.correct[0])
    best = max(scores)
    return float(np.mean([right for score, right in zip(scores, case.correct, strict=True) if score == best]))


def _constant(training: Sequence[Case], cases: Sequence[Case], is_choice: bool) -> list[float]:
    """Which of `cases` the commonest answer of `training` gets right."""
    if not is_choice:
        counts = Counter(_targets(training))
        answer = max(sorted(counts), key=counts.__getitem__)
        return [float(right == answer) for right in _targets(cases)]

    wins: Counter[int] = Counter()
    for case in training:
        wins.update(place for place, is_right in enumerate(case.correct or ()) if is_right)
    credits = []
    for case in cases:
        if case.correct:
            likeliest_place = max(range(len(case.correct)), key=wins.__getitem__)
            credits.append(float(case.correct[likeliest_place]))
    return credits


def _result(name: str, split: str, cases: Sequence[Case], right: Sequence[float], is_choice: bool) -> Shortcut:
    """A baseline's figures, given the credit that it got for each case."""
    ids = tuple(case.where for case in cases)
    clusters = tuple(case.cluster for case in cases)
    ours = Sample(np.array([right]), (0,), ids, clusters)
    constant = Sample(np.array([_constant(cases, cases, is_choice)]), (0,), ids, clusters)
    lead = compare(ours, constant)
    low, high = estimate(ours).interval()

    if is_choice:
        chance = fmean(sum(case.correct or ()) / len(case.candidates) for case in cases)
    else:
        chance = 1 / max(2, len({case.label for case in cases}))
    return Shortcut(
        baseline=name,
        split=split,
        rows=len(cases),
        accuracy=ours.mean,
        low=low,
        high=high,
        constant=constant.mean,
        beats_constant=lead.value > 0 and lead.p_value() < 2 * SIGNIFICANCE,  # the test is one-sided
        chance=chance,
        solved=[case for case, credit in zip(cases, right, strict=True) if credit == 1],
    )


def find_artefacts(data: Cases, read: Words) -> list[Artefact]:
    """Words of the first split's candidates that go with one label, at Bonferroni's level for the whole vocabulary."""
    candidates = _labelled_candidates(data)
    size_of = Counter(label for _, label in candidates)
    if len(size_of) < 2:
        return []

    occurrences: Counter[str] = Counter()
    with_label: Counter[tuple[str, str]] = Counter()
    for text, label in candidates:
        present = set(read(text))
        occurrences.update(present)
        with_label.update((word, label) for word in present)
    frequent = {word: count for word, count in occurrences.items() if count >= FEWEST_OCCURRENCES}

    labels = sorted(size_of)
    if len(labels) == 2:  # a word that goes with one of two labels avoids the other, so one test is enough
        labels = labels[:1]
    threshold = norm.isf(0.025 / max(1, len(frequent) * len(labels)))

    artefacts = []
    for (word, count), label in product(frequent.items(), labels):
        share = with_label[word, label] / count
        expected = size_of[label] / len(candidates)
        z = (share - expected) / (expected * (1 - expected) / count) ** 0.5
        if abs(z) > threshold and count * min(expected, 1 - expected) >= 1:  # below that, z is far from normal
            artefact = Artefact(word, count, share, expected, z, label)
            artefacts.append(artefact if z > 0 else artefact.for_the_others(size_of))
    return sorted(artefacts, key=lambda artefact: (-artefact.z, artefact.word))[:MOST_ARTEFACTS]


def _labelled_candidates(data: Cases) -> list[tuple[str, str]]:
    """The text and the label of each candidate in the first split. One that recurs with its context counts once."""
    distinct = {}
    for case in scorable(data).get(next(iter(data.splits)), []):
        for key, text, is_right in zip(case.candidate_keys, case.candidates, case.correct or (), strict=True):
            label = ("correct" if is_right else "wrong") if data.is_choice else label_of(case)
            distinct[case.context_key, key, label] = text, label
    return list(distinct.values())
