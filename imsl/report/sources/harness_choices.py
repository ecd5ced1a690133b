"""The candidates, labels and answers of a multiple-choice task in a log of lm-evaluation-harness.

The log has each candidate's log-likelihood and whether the answer was right, but not the answer itself. So answers and
labels are worked out here, and are kept only if they agree with what the harness has logged for every document.
"""

import re
import sys
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from imsl.report.sources.sheets import SeenExample

NUMBERS = re.compile(r"\d+|\[\d+(, \d+)*\]", re.ASCII)  # one index, or a list of them


class ScoredOptions(NamedTuple):
    """One document's candidates."""

    scores: list[float]  # their log-likelihoods
    texts: tuple[str, ...]  # empty where the candidates are different prompts for one ending, as in WinoGrande

    @property
    def likeliest(self) -> int:
        return _first_best(self.scores)


def scored_options(line: Mapping[str, Any], delimiter: str) -> ScoredOptions | None:
    """Those of a line of samples, or None if its task is not multiple choice.

    `delimiter` is what the harness has put before each candidate.
    """
    responses = line["filtered_resps"]
    if len(responses) < 2 or not isinstance(responses[0], list):
        return None
    count = len(responses)
    if "acc_mutual_info" in line:
        count //= 2  # each candidate is scored a second time, without the prompt
    scores = [float(response[0]) for response in responses[:count]]

    arguments = line.get("arguments")
    if not isinstance(arguments, dict):
        return ScoredOptions(scores, ())
    requests = list(arguments.values())[:count]
    if len(requests) < count or requests[0]["arg_0"] != requests[-1]["arg_0"]:
        return ScoredOptions(scores, ())
    texts = [sys.intern(request["arg_1"].removeprefix(delimiter)) for request in requests]
    return ScoredOptions(scores, tuple(texts))


def right_options(
    options: Sequence[ScoredOptions | None], targets: Sequence[str], accuracies: Sequence[Any]
) -> list[tuple[int, ...]]:
    """For each document, the places of its right candidates. They are empty if the log does not show them.

    A task's targets are either places or the right candidates' texts. One such as "2" could be both, so the reading is
    chosen for the whole file.
    """
    for reading in (_as_places, _as_text):
        places = []
        for own, target, accuracy in zip(options, targets, accuracies, strict=True):
            if own is None:
                break
            right = reading(target, own)
            if not right or accuracy not in (None, own.likeliest in right):
                break
            places.append(right)
        if len(places) == len(targets):
            return places
    return [()] * len(targets)


def _as_places(target: str, options: ScoredOptions) -> tuple[int, ...]:
    if not NUMBERS.fullmatch(target):
        return ()
    places = tuple(map(int, target.strip("[]").split(",")))
    return places if max(places) < len(options.scores) else ()


def _as_text(target: str, options: ScoredOptions) -> tuple[int, ...]:
    texts = [text.strip() for text in options.texts]
    return (texts.index(target.strip()),) if target.strip() in texts else ()


def chosen_options(
    metric: str, options: Sequence[ScoredOptions | None], examples: Sequence[SeenExample], values: Sequence[float]
) -> list[str] | None:
    """The name of each document's answer under `acc` or `acc_norm`, or None if they are not known."""
    answers = []
    for own, example, value in zip(options, examples, values, strict=True):
        if own and metric == "acc":
            place = own.likeliest
        elif own and metric == "acc_norm" and own.texts:
            by_character = [score / max(1, len(text)) for score, text in zip(own.scores, own.texts, strict=True)]
            place = _first_best(by_character)
        else:
            return None

        answer = example.options[place]
        if example.right and (answer in example.right) != value:
            return None
        answers.append(answer)
    return answers


def _first_best(scores: list[float]) -> int:
    """The harness gives a tie to the first candidate."""
    return scores.index(max(scores))
