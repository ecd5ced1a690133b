"""The examples behind an accuracy, for the explorer: a model's mistakes."""

from collections import Counter, defaultdict
from collections.abc import Sequence

from imsl.data.contrast import GroupMetric, all_right, contrast_groups
from imsl.data.runs import Prediction
from imsl.report.changes import BySeed
from imsl.report.comparison import given_name, named_texts, right_names
from imsl.report.explorer import RIGHT_ANSWER, ListedExample, RowList, Tag
from imsl.report.variants import Variant
from imsl.report.wording import counted


def has_texts(by_seed: BySeed) -> bool:
    """Whether the predictions hold their examples' texts, without which no mistake can be shown."""
    return bool(by_seed) and all(row and "texts" in row[0].details for row in by_seed.values())


def wrong_groups(by_seed: BySeed, group_metric: GroupMetric | None = None) -> list[list[list[Prediction]]]:
    """The contrast groups that miss on the metric in any seed, those that most seeds miss first.

    Without a metric, each example is a group by itself. An example is given as its prediction in each seed.
    """
    failures, answers = Counter[tuple[str, ...]](), defaultdict(list)
    for row in by_seed.values():
        groups = contrast_groups(row).values() if group_metric else ([p] for p in row if p.label is not None)
        failures.update(tuple(p.id for p in group) for group in groups if (group_metric or all_right)(group) < 1)
        for prediction in row:
            answers[prediction.id].append(prediction)
    return [[answers[id] for id in ids] for ids, _ in failures.most_common()]


def mistakes(title: str, variant: Variant, by_seed: BySeed, group_metric: GroupMetric | None = None) -> RowList:
    entries = [[example_row(variant, example) for example in group] for group in wrong_groups(by_seed, group_metric)]
    return RowList(title + f", in any of {len(by_seed)} seeds" * (len(by_seed) > 1), entries)


def example_row(variant: Variant, predictions: Sequence[Prediction]) -> ListedExample:
    """`predictions` has one for each seed."""
    example = predictions[0]
    texts = named_texts(example.details.get("texts", ()), variant.fields)
    if words := phrase_of(example):
        texts["phrase"] = words
    right = right_names(example, variant.classes)
    heading = "The model chose" if example.scores else "The model answered"
    texts[heading] = answers_of_seeds(predictions, variant.classes)
    texts[RIGHT_ANSWER] = ", ".join(right) or "not given"

    has_candidates = bool(example.scores) and not variant.classes
    if not has_candidates:
        return ListedExample.of(example.id, texts)

    tags = [Tag.right(name) for name in right]
    for name, count in _counts_of_answers(predictions, variant.classes):
        is_unanimous = count == len(predictions)
        tags.append(Tag.chosen(name) if is_unanimous else Tag.chosen(name, f"{count} of {len(predictions)} seeds"))
    return ListedExample.of(example.id, texts, tags)


def answers_of_seeds(predictions: Sequence[Prediction], classes: Sequence[str]) -> str:
    """Such as "literal (2 seeds), figurative (1 seed)"."""
    counts = _counts_of_answers(predictions, classes)
    return ", ".join(f"{name} ({counted(n, 'seed')})" if len(predictions) > 1 else name for name, n in counts)


def _counts_of_answers(predictions: Sequence[Prediction], classes: Sequence[str]) -> list[tuple[str, int]]:
    return Counter(given_name(prediction, classes) for prediction in predictions).most_common()


def phrase_of(example: Prediction) -> str:
    """The idiom's dictionary form, or else the words that are marked."""
    spanned = zip(example.details.get("texts", ()), example.details.get("spans") or (), strict=False)
    marked = (text[start:end] for text, spans in spanned for start, end in spans)
    return example.details.get("idiom") or " … ".join(marked)
