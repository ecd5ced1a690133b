"""The cheap models that an audit and a diagnosis look for shortcuts with. They train in seconds."""

from collections.abc import Sequence
from itertools import pairwise
from typing import Any

import numpy as np
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.multiclass import OneVsRestClassifier
from sklearn.neighbors import NearestNeighbors
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from imsl.data.phrases.words import words

FEWEST_ROWS = 20  # to train on
MOST_TRAINING_ROWS = 50_000
MOST_KNOWN_TEXTS = 10_000  # each new text is compared with all of them


def with_pairs(keys: Sequence[str]) -> list[str]:
    """A text's bag of words: its words and its pairs of neighbours. The empty word keeps any bag from being empty."""
    return ["", *keys, *map(" ".join, pairwise(keys))]


def fit_linear_model(inputs: Sequence[Any], targets: Sequence[Any], has_classes: bool) -> Any:
    """A logistic regression on arrays of numbers, or on the TF-IDF of bags of words.

    The `targets` are classes, or else say whether each candidate is right.
    """
    features = StandardScaler() if isinstance(inputs[0], np.ndarray) else TfidfVectorizer(analyzer=list)
    regression = LogisticRegression(solver="liblinear", random_state=0)
    return make_pipeline(features, OneVsRestClassifier(regression) if has_classes else regression).fit(inputs, targets)


def most_similar(known: Sequence[str], texts: Sequence[str]) -> list[int]:
    """For each of the `texts`, the index of the `known` one whose bag of words is nearest to its own."""
    vectorizer = TfidfVectorizer(analyzer=lambda text: with_pairs(words(text).keys))
    index = NearestNeighbors(n_neighbors=1, metric="cosine").fit(vectorizer.fit_transform(known[:MOST_KNOWN_TEXTS]))
    return index.kneighbors(vectorizer.transform(texts), return_distance=False)[:, 0].tolist()
