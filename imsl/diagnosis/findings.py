"""Duplicates, conflicting labels, overlap between splits, and the balance and order of the labels."""

from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import combinations, pairwise

from scipy.stats import binomtest

from imsl.data.cases import Case, Cases
from imsl.data.phrases.words import whole_occurrences
from imsl.data.tables.labels import MERGED
from imsl.data.tables.parts import WHOLE
from imsl.data.text_keys import letters_key
from imsl.report.wording import counted

SIGNIFICANCE = 0.001
FEWEST_FOR_PLACEHOLDERS = 10  # fewer rows can share a label by chance
UNBALANCED_FROM = 1.3  # times the share that the commonest label would have in a balanced split
SHOWN = 5

Groups = Sequence[Sequence[Case]]


@dataclass(frozen=True)
class Finding:
    check: str
    split: str
    count: int
    total: int
    message: str
    against: str | None = None  # the other split
    groups: Groups = field(default=(), compare=False, repr=False)  # all the rows behind it, with those they repeat
    extent: float | None = None  # from 0 to 1, if it is not the share of the rows

    @property
    def examples(self) -> list[str]:
        """Where to look first."""
        return [
            f"{' and '.join(dict.fromkeys([group[0].where, group[-1].where]))}: {_excerpt(group[0])}"
            for group in self.groups[:SHOWN]
        ]

    def with_splits(self, group: Sequence[Case]) -> list[tuple[str, Case]]:
        """Each row of one of its groups, after the name of that row's own split."""
        if self.against is None:
            return [(self.split, case) for case in group]
        earlier, later = group
        return [(self.against, earlier), (self.split, later)]


def of_split(split: str, noun: str) -> str:
    """Such as "dev rows". A file that is not divided has no split to name."""
    return noun if split == WHOLE else f"{split.removesuffix(f' {WHOLE}')} {noun}"


def singly(cases: Iterable[Case]) -> Groups:
    return [[case] for case in cases]


def label_counts(cases: Iterable[Case]) -> dict[str, int]:
    return dict(sorted(Counter(label_of(case) for case in cases if _has_a_label(case)).items()))


def _has_a_label(case: Case) -> bool:
    """An open question has answers instead, which are too many to count one by one."""
    return case.correct is not None and case.accepted is None


def label_of(case: Case) -> str:
    assert case.correct is not None
    if case.label is not None:
        return case.label
    if len(case.correct) == 1:
        return "yes" if case.correct[0] else "no"
    return "+".join(f"candidate {place}" for place, right in enumerate(case.correct, 1) if right) or "none"


def has_placeholders(cases: Sequence[Case]) -> bool:
    counts = label_counts(cases)
    return len(counts) == 1 and sum(counts.values()) >= FEWEST_FOR_PLACEHOLDERS


def find_faults(data: Cases) -> list[Finding]:
    findings: list[Finding] = []
    is_merged = any(note.startswith(MERGED) for note in data.notes)
    for split, cases in data.splits.items():
        findings += _repeats(split, cases)
        findings += _open_answers(split, cases) if data.is_open else _labels(split, cases, is_merged)
    for earlier, later in combinations(data.splits, 2):
        findings += _overlap(data, earlier, later)
    return [finding for finding in findings if finding.count]


def _groups(cases: Iterable[Case], key: Callable[[Case], Hashable]) -> list[list[Case]]:
    groups = defaultdict(list)
    for case in cases:
        groups[key(case)].append(case)
    return [group for group in groups.values() if len(group) > 1]


def _excerpt(case: Case) -> str:
    text = " ".join(" ".join(case.context or case.candidates).split())
    return text if len(text) <= 80 else f"{text[:80]}…"


def _repeats(split: str, cases: Sequence[Case]) -> Iterator[Finding]:
    total, rows = len(cases), of_split(split, "rows")
    copies = _groups(cases, lambda case: case.key)
    count = sum(len(group) - 1 for group in copies)
    exact = total - len({(case.context, case.candidates) for case in cases})
    message = f"{count:,} of {total:,} {rows} repeat the texts of an earlier row ({exact:,} letter for letter)."
    yield Finding("duplicates", split, count, total, message, groups=copies)

    labelled = ([case for case in group if case.correct is not None] for group in copies)
    conflicts = [group for group in labelled if len({case.answer for case in group}) > 1]
    message = f"The same texts have different labels in {counted(len(conflicts), 'set')} of {rows}."
    yield Finding("conflicting_labels", split, len(conflicts), total, message, groups=conflicts)

    equal = [case for case in cases if len(set(case.candidate_keys)) < len(case.candidates)]
    message = f"{len(equal):,} of {total:,} {rows} offer the same candidate twice."
    yield Finding("equal_candidates", split, len(equal), total, message, groups=singly(equal))


def _labels(split: str, cases: Sequence[Case], is_merged: bool) -> Iterator[Finding]:
    labelled = [case for case in cases if case.correct is not None]
    counts, total = label_counts(labelled), len(labelled)
    if not counts:
        return
    missing, rows = [case for case in cases if case.correct is None], of_split(split, "rows")
    message = f"{len(missing):,} of {len(cases):,} {rows} lack a label."
    yield Finding("missing_labels", split, len(missing), len(cases), message, groups=singly(missing))
    commonest = max(counts, key=counts.__getitem__)
    if has_placeholders(cases):
        message = (
            f"All {total:,} {rows} have the label {commonest!r}. These are placeholders, or the rows are "
            "arranged by their answer. No baseline is scored against them."
        )
        yield Finding("placeholder_labels", split, total, total, message, groups=singly(labelled))
        return
    classes = len(counts) if labelled[0].label is not None else 2
    even = sum(1 / max(classes, len(case.candidates)) for case in labelled) / total
    is_above_even = binomtest(counts[commonest], total, even, alternative="greater").pvalue < SIGNIFICANCE
    # Where several labels were read as no, an excess of no is our doing, and a note says so.
    if is_above_even and not (is_merged and commonest == "no") and counts[commonest] >= UNBALANCED_FROM * even * total:
        message = f"{counts[commonest] / total:.1%} of the {total:,} {of_split(split, 'labels')} are {commonest!r}."
        common = singly(case for case in labelled if label_of(case) == commonest)
        yield Finding("unbalanced_labels", split, counts[commonest], total, message, groups=common)
    if total > 2:
        same = sum(label_of(one) == label_of(other) for one, other in pairwise(labelled))
        chance = sum((count / total) ** 2 for count in counts.values())
        if abs(same / (total - 1) - chance) > 0.1 and binomtest(same, total - 1, chance).pvalue < SIGNIFICANCE:
            message = (
                f"The order of the {rows} gives labels away: {same / (total - 1):.1%} have the label of the row "
                f"before, where shuffled rows would have {chance:.1%}."
            )
            yield Finding("ordered_labels", split, max(same, total - 1 - same), total - 1, message, groups=[labelled])


def _open_answers(split: str, cases: Sequence[Case]) -> Iterator[Finding]:
    """Questions without an answer, and answers that cannot be read from the passage, or that need not be."""
    missing = []
    absent = []
    given_away = []
    for case in cases:
        (passage,), (question,) = case.context, case.candidates
        if not case.accepted:
            missing.append(case)
        elif not any(whole_occurrences(answer, passage) for answer in case.accepted):
            absent.append(case)
        elif any(whole_occurrences(answer, question) for answer in case.accepted):
            given_away.append(case)

    checks = (
        ("missing_labels", missing, "have no accepted answer"),
        ("answers_not_in_passage", absent, "have an answer that is not in their passage"),
        ("answers_in_question", given_away, "name their own answer"),
    )
    for check, found, what in checks:
        message = f"{len(found):,} of {len(cases):,} {of_split(split, 'questions')} {what}."
        yield Finding(check, split, len(found), len(cases), message, groups=singly(found))


def _overlap(data: Cases, earlier: str, later: str) -> Iterator[Finding]:
    before, cases = data.splits[earlier], data.splits[later]

    def shared(check: str, what: str, key: Callable[[Case], Hashable], exact: Callable[[Case], Hashable]) -> Finding:
        first = {key(case): case for case in reversed(before) if key(case) is not None}
        found = [(first[key(case)], case) for case in cases if key(case) in first]
        verbatim = set(map(exact, before))
        message = (
            f"{len(found):,} of {len(cases):,} {later} rows share their {what} with {earlier} "
            f"({sum(exact(case) in verbatim for _, case in found):,} letter for letter)."
        )
        return Finding(check, later, len(found), len(cases), message, earlier, found)

    yield shared("shared_rows", "texts", lambda case: case.key, lambda case: (case.context, case.candidates))
    yield shared("shared_contexts", data.parts[0], lambda case: case.context_key or None, lambda case: case.context)
    yield shared(
        "shared_phrases", "idiom", lambda case: case.phrase and letters_key(case.phrase), lambda case: case.phrase
    )
    if not (has_placeholders(before) or has_placeholders(cases)):
        known = {case.key: case for case in before if case.correct is not None}
        labelled = ((known[case.key], case) for case in cases if case.correct is not None and case.key in known)
        differing = [(other, case) for other, case in labelled if other.answer != case.answer]
        message = f"{len(differing):,} of {len(cases):,} {later} rows occur in {earlier} with another label."
        yield Finding("conflicting_labels", later, len(differing), len(cases), message, earlier, differing)
