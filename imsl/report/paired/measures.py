"""The metric of a comparison: its names in different tools, and each system's values under it."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from difflib import get_close_matches

import numpy as np

from imsl.data.metrics import Floats, auc, centred_auc
from imsl.errors import InputError
from imsl.report.metric_names import TITLES
from imsl.report.paired.macro_f1 import macro_f1_by_example
from imsl.report.sources.sheets import AnswerSheet, Objects, Scoring, SeenExample, some_of
from imsl.report.wording import counted

# Our names for the metrics of lm-evaluation-harness.
OUR_NAMES = {"acc": "plain_accuracy", "acc_norm": "character_accuracy", "acc_mutual_info": "pmi_accuracy"}
# The accuracies of a language model, by how its log-likelihoods choose an answer.
LIKELIHOOD_ACCURACIES = {"plain_accuracy", "character_accuracy", "normalised_accuracy", "pmi_accuracy", "acc_bytes"}
# These are no means of stored values. They are computed from the answers or scores behind an accuracy.
AUCS = {"auc": auc, "centred_auc": centred_auc}
MACRO_F1 = "macro_f1"
MOST_CLASSES = 2000  # more different labels are taken for free answers
FEW_OF_A_CLASS = 10  # examples. With fewer, the simulated intervals of a macro-F1 miss far too often


def our_name(metric: str) -> str:
    return OUR_NAMES.get(metric, metric)


def _kind(metric: str) -> str:
    """Our name for a metric, without the harness's filter, as in `exact_match,strict-match`."""
    return our_name(metric.partition(",")[0])


@dataclass(frozen=True)
class ComparedMetric:
    """The metric of a comparison, under the name that the user or the first source gives it."""

    name: str
    higher_is_better: bool = True

    @property
    def is_accuracy(self) -> bool:
        return _kind(self.name) in {"accuracy", *LIKELIHOOD_ACCURACIES}

    @property
    def counts_right_answers(self) -> bool:
        """Whether the score behind it says of each example that its answer is right, or that it is wrong."""
        return self.is_accuracy or _kind(self.name) in {"exact_match", MACRO_F1, *AUCS}

    @property
    def title(self) -> str:
        """For a heading, such as "Accuracy"."""
        return "Accuracy" if self.is_accuracy else TITLES.get(_kind(self.name), self.name)

    @property
    def noun(self) -> str:
        """For a sentence, such as "accuracy" or "AUC"."""
        title = self.title
        if title == self.name:  # a name of the user's, which may be any word
            return f"{title} score"
        if title in ("AUC", "F1"):
            return title
        return title[0].lower() + title[1:]

    def values(self, scoring: Scoring, examples: Sequence[SeenExample]) -> Floats:
        """`[seeds, examples]`, where the mean of a row is that seed's figure."""
        if self.name == MACRO_F1 and scoring.answers is not None:
            return _macro_f1_values(scoring.answers, scoring.values, examples)
        if self.name in AUCS and scoring.predictions is not None:
            return np.stack([AUCS[self.name](list(row)) for row in scoring.predictions])
        return scoring.values

    def doubts(self, examples: Sequence[SeenExample]) -> list[str]:
        """Why its intervals cannot be trusted on these examples, if they cannot."""
        if self.name != MACRO_F1:
            return []
        rarest, count = Counter(example.right[0].casefold() for example in examples).most_common()[-1]
        if count >= FEW_OF_A_CLASS:
            return []
        return [f"The class {rarest} has only {counted(count, 'example')}, so the intervals may be too narrow."]


def choose_metric(sheets: Sequence[AnswerSheet], examples: Sequence[SeenExample], wanted: str | None) -> ComparedMetric:
    """The metric `wanted`, or else the first that all the systems have. Raises InputError if a system lacks it."""
    name = wanted or _default(sheets)
    for sheet in sheets:
        if not scoring_name(sheet, name):
            raise _lacking(sheet, name, shared_metrics(sheets, examples))
    if name == MACRO_F1 and not _have_classes(examples):
        raise InputError(
            "metric=macro_f1 needs one label for each example, out of classes that all the examples share. "
            f"These systems have: {', '.join(shared_metrics(sheets, examples))}."
        )
    scorings = [sheet.scorings[scoring_name(sheet, name)] for sheet in sheets]
    return ComparedMetric(name, all(scoring.higher_is_better for scoring in scorings))


def shared_metrics(sheets: Sequence[AnswerSheet], examples: Sequence[SeenExample]) -> list[str]:
    """The values that the key `metric` can take for these systems."""
    computed = [MACRO_F1, *AUCS] if _have_classes(examples) else [*AUCS]
    names = [*_stored_names(sheets), *computed]
    return [name for name in dict.fromkeys(names) if all(scoring_name(sheet, name) for sheet in sheets)]


def scoring_name(sheet: AnswerSheet, metric: str) -> str:
    """Which of a system's scorings gives the metric. It is empty if none does."""
    own = _own_name(sheet, metric)
    if own:
        return own

    main = _own_name(sheet, "accuracy") or _own_name(sheet, "acc") or _own_name(sheet, "exact_match")
    if not main or metric == "accuracy":
        return main
    if metric == MACRO_F1:
        return main if sheet.scorings[main].answers is not None else ""
    if metric in AUCS:
        return main if sheet.scorings[main].predictions is not None else ""

    # A system that gives its answer directly has only one accuracy, and meets a language model with that.
    has_likelihoods = any(_kind(name) in LIKELIHOOD_ACCURACIES for name in sheet.scorings)
    if _kind(metric) in LIKELIHOOD_ACCURACIES and not has_likelihoods:
        return main
    return main if _kind(metric) == "exact_match" and main == "accuracy" else ""


def substitutes(sheets: Sequence[AnswerSheet], metric: ComparedMetric) -> dict[str, list[str]]:
    """The systems that are measured by another metric than the comparison's own, by the name of that one."""
    systems_by_name: dict[str, list[str]] = {}
    for sheet in sheets:
        name = scoring_name(sheet, metric.name)
        is_computed = metric.name == MACRO_F1 or metric.name in AUCS
        if not is_computed and _kind(name) != _kind(metric.name):
            systems_by_name.setdefault(name, []).append(sheet.name)
    return systems_by_name


def _own_name(sheet: AnswerSheet, metric: str) -> str:
    """What the system's source calls that very metric. It is empty if there is none, or one for several filters."""
    if metric in sheet.scorings:
        return metric
    names = [name for name in sheet.scorings if our_name(metric) in (our_name(name), _kind(name))]
    return names[0] if len(names) == 1 else ""


def _stored_names(sheets: Sequence[AnswerSheet]) -> list[str]:
    """Each metric of any of the systems once, under the first name that a source has for it."""
    names: dict[str, str] = {}
    for sheet in sheets:
        for name in sheet.scorings:
            names.setdefault(our_name(name), name)
    return list(names.values())


def _default(sheets: Sequence[AnswerSheet]) -> str:
    names = _stored_names(sheets)
    for name in names:
        if all(_own_name(sheet, name) for sheet in sheets):
            return name

    # `accuracy` comes last. It could set one language model's normalised answers against another's plain ones.
    for name in sorted(names, key=lambda name: name == "accuracy"):
        if all(scoring_name(sheet, name) for sheet in sheets):
            return name

    lines = ["These systems have no metric in common that is a number from 0 to 1 for each example."]
    reasons: dict[str, str] = {}
    for sheet in sheets:
        lines.append(f"  {sheet.name} has: {', '.join(sheet.scorings) or 'none'}.")
        reasons |= sheet.unusable
    lines += [f"{name}: {reason}" for name, reason in reasons.items()]
    raise InputError("\n".join(lines))


def _lacking(sheet: AnswerSheet, metric: str, shared: Sequence[str]) -> InputError:
    filtered = [name for name in sheet.scorings if _kind(name) == _kind(metric)]
    if len(filtered) > 1 and "," not in metric:
        return InputError(f"metric={metric}: {sheet.name} has it for several filters. Choose {' or '.join(filtered)}.")

    if metric in sheet.unusable:
        reason = f"It cannot be compared for {sheet.name}. {sheet.unusable[metric]}"
    elif metric == MACRO_F1:
        reason = f"It needs each example's answer, which {sheet.source} does not give."
    elif metric in AUCS:
        reason = f"It needs one of our runs with a score for each candidate, which {sheet.name} is not."
    elif metric in sheet.stored_figures:
        reason = "It has no value for each example, so it cannot be paired. For a part of the examples, use by=COLUMN."
    else:
        reason = f"{sheet.name} does not have it. It has {some_of(sheet.scorings) or 'none'}."
        close = get_close_matches(metric, shared, n=1)
        if close:
            reason += f" Did you mean {close[0]}?"
    return InputError(f"metric={metric}: {reason}\nAll these systems have: {', '.join(shared) or 'none'}.")


def _have_classes(examples: Sequence[SeenExample]) -> bool:
    """The harness and Inspect pose a classification as a choice in which every example has the same candidates."""
    first = examples[0]
    if not all(len(example.right) == 1 and example.candidates == first.candidates for example in examples):
        return False
    if first.is_open:
        return False
    return len({example.right for example in examples}) <= MOST_CLASSES


def _macro_f1_values(answers: Objects, credits: Floats, examples: Sequence[SeenExample]) -> Floats:
    """The classes are those that a source names, and else the labels. Any other answer is wrong, and is no class."""
    label_names = [example.right[0].casefold() for example in examples]
    class_names = dict.fromkeys([*label_names, *(option.casefold() for option in examples[0].options)])
    codes = {name: code for code, name in enumerate(class_names)}
    labels = np.array([codes[name] for name in label_names])

    rows = []
    for own_answers, own_credits in zip(answers, credits, strict=True):
        answered = np.array([codes.get((answer or "").casefold(), len(codes)) for answer in own_answers])
        answered = np.where(own_credits == 1, labels, answered)  # a scorer may have accepted "(B)" for "B"
        rows.append(macro_f1_by_example(labels, answered, len(codes)))
    return np.stack(rows)
