"""The keys of metrics.json in plain words, for headings and captions."""

import re
from collections.abc import Iterable

TITLES = {
    "accuracy": "Accuracy",
    "auc": "AUC",
    "calibration_error": "Calibration error",
    "centred_auc": "Centred AUC",
    "character_accuracy": "Accuracy by likelihood per character",
    "contains_answer": "Share with an accepted answer",
    "exact_match": "Exact match",
    "f1": "F1",
    "flip_rate": "Share of flipped answers",
    "follows_context": "Share that follows the passage",
    "keeps_answer": "Share that keeps the old answer",
    "macro_f1": "Macro-F1",
    "normalised_accuracy": "Accuracy by likelihood per token",
    "ordered_share": "Ordered share",
    "pair_accuracy": "Pair accuracy",
    "place_bias": "Bias towards a place",
    "plain_accuracy": "Accuracy by likelihood",
    "pmi_accuracy": "Accuracy by PMI",
    "unparsable_rate": "Share of unreadable replies",
}
MEANINGS = {
    "auc": "AUC is how often a right candidate outscores a wrong one, over all examples.",
    "centred_auc": "Centred AUC takes each example's mean score away first.",
    "flip_rate": "An answer is flipped if it changes when the candidates come in another order.",
    "calibration_error": "The calibration error is the mean gap between the confidence in an answer and its accuracy.",
    "place_bias": "The bias towards a place is the share of the answers that must move to choose all places alike.",
    "pmi_accuracy": "PMI is an answer's log-likelihood less that without the question.",
    "pair_accuracy": "Pair accuracy is the share of the contrast groups that are wholly right.",
    "ordered_share": "The ordered share is that of the contrast pairs whose scores are in the right order.",
}


def metric_title(key: str) -> str:
    """The heading for a key such as `flip_rate`. One of another tool, or of the user's own, keeps its name."""
    if key in TITLES:
        return TITLES[key]
    place = re.fullmatch(r"place_(\d+)_rate", key)
    return f"Share of answers in place {place[1]}" if place else key


def metric_meanings(keys: Iterable[str]) -> str:
    """A sentence for each of those metrics whose title does not explain it."""
    return " ".join(MEANINGS[key] for key in dict.fromkeys(keys) if key in MEANINGS)
