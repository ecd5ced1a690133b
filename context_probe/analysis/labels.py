"""What gives a label away: the words of an idiom, its length, and how often it recurs."""

from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from typing import Any

from imsl.data.examples import Example
from imsl.data.phrases.words import chunks, words

TOP_WORDS = 10
LEAST_OCCURRENCES = 4
# The paper names "a" and "the", and keeps "as", "do", "over" and "someone", which the usual long lists would drop.
STOP_WORDS = frozenset(
    {"a", "an", "the", "and", "or", "of", "to", "in", "on", "at", "for", "with", "by", "be", "it", "'s", "n't"}
)


def indicative_words(examples: Sequence[Example], label_names: Sequence[str]) -> dict[str, list[dict[str, Any]]]:
    """For each class, the idiom words with the highest P(class | word). A word counts once in an example."""
    by_class: dict[str, Counter[str]] = defaultdict(Counter)
    for example in examples:
        name = example.subset or label_names[example.label or 0]
        by_class[name].update({*words(example.phrase).keys} - STOP_WORDS)
    totals = sum(by_class.values(), Counter[str]())
    return {
        name: [
            {"word": word, "probability": counts[word] / totals[word], "count": counts[word]}
            for word in sorted(counts, key=lambda word: (-counts[word] / totals[word], -counts[word], word))
            if counts[word] >= LEAST_OCCURRENCES
        ][:TOP_WORDS]
        for name, counts in sorted(by_class.items())
    }


def distributions(examples: Sequence[Example]) -> dict[str, dict[str, Any]]:
    """Examples of label 0 and of label 1 in bins that end at `edges`, with one more bin for the rest."""
    with_idiom = [example for example in examples if example.idiom_key]
    repeats = Counter(example.idiom_key for example in with_idiom)
    return {
        "sample_length": _binned(examples, range(10, 101, 10), lambda example: len(chunks(example.idiom_text))),
        "idiom_length": _binned(with_idiom, range(10, 41, 10), lambda example: len(example.phrase)),
        "idiom_multiplicity": _binned(with_idiom, range(2, 11, 2), lambda example: repeats[example.idiom_key]),
    }


def _binned(examples: Sequence[Example], edges: range, size: Callable[[Example], int]) -> dict[str, Any]:
    found = Counter((example.label, bisect_left(edges, size(example))) for example in examples)
    counts = [[found[label, position] for position in range(len(edges) + 1)] for label in (0, 1)]
    return {"edges": list(edges), "counts": counts}
