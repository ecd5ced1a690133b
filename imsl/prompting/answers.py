"""Reading a language model's answers, and the figures that only such a model has."""

import re
from collections.abc import Sequence
from statistics import fmean

import numpy as np

from imsl.data.cases import comparison_key
from imsl.data.metrics import accuracy, macro_f1, multiclass_metrics
from imsl.data.runs import Prediction, winner

_THINKING = re.compile(r"<think>.*?(</think>|$)", re.DOTALL)
_MARKS = r"[\s*_`\"'(\[]*"
# A letter counts where it is announced, stands alone or leads the reply. "A man…" does not choose A.
_LETTERS = (
    rf"(?i:answer|option|choice)(?: is| would be)?{_MARKS}:?{_MARKS}([A-Z])(?![\w'’]|(?<=[AI]) (?!because|is\b)[a-z])",
    rf"^{_MARKS}([A-Za-z])[\s*_`\"'.:)\]]*$",
    rf"^{_MARKS}([A-Z])[*_]*(?:[.:)\]\n]| - )",
)


def read_reply(reply: str, options: Sequence[str], lettered: bool) -> int | None:
    """The place of the one option that the reply gives, by its letter or its text. None if it gives none or several."""
    reply = _THINKING.sub("", reply).strip()
    keys, key = list(map(comparison_key, options)), comparison_key(reply)
    is_letter = lettered and len(key) == 1 and key.isalpha()
    if keys.count(key) == 1 and not is_letter:
        return keys.index(key)
    listed = set(re.findall(r"^\W*([A-Z])[.)] ", reply, re.MULTILINE))
    if lettered and (len(listed) > 1 or re.search(r"\b[A-Z]\)? (?:or|and) \(?[A-Z]\b", reply)):
        return None  # it repeats the list, or hedges
    for pattern in _LETTERS if lettered else ():
        if places := {ord(letter.upper()) - ord("A") for letter in re.findall(pattern, reply)} & {*range(len(options))}:
            return places.pop() if len(places) == 1 else None
    if re.search(r"(?i)\b(not|neither|cannot)\b|n['’]t\b", _without(reply, options)):
        return _leading(reply, options)
    named = [place for place, option in enumerate(options) if _mention(option).search(reply)]
    longest = [p for p in named if not any(q != p and _mention(options[p]).search(options[q]) for q in named)]
    return longest[0] if len(longest) == 1 else _leading(reply, options)


def _mention(option: str) -> re.Pattern[str]:
    return re.compile(rf"(?<!\w){re.escape(option.rstrip('.'))}(?!\w)", re.IGNORECASE)


def _without(reply: str, options: Sequence[str]) -> str:
    for option in options:
        reply = _mention(option).sub("", reply)
    return reply


def _leading(reply: str, options: Sequence[str]) -> int | None:
    """The option that is the reply's first clause, as in "No, it does not."."""
    first, keys = comparison_key(re.split(r"[,.;:!\n]", reply)[0]), list(map(comparison_key, options))
    return keys.index(first) if keys.count(first) == 1 else None


def language_model_metrics(predictions: Sequence[Prediction], has_classes: bool) -> dict[str, float]:
    details, figures = predictions[0].details, {"accuracy": float(accuracy(predictions).mean())}
    if "reply" in details:
        figures |= {"macro_f1": macro_f1(predictions)} if has_classes else {}
        figures["unparsable_rate"] = fmean(p.prediction is None for p in predictions)
    else:
        figures = multiclass_metrics(predictions) if has_classes else figures
        for kind in ("plain", "normalised"):
            figures[f"{kind}_accuracy"] = fmean(winner(p.details[f"{kind}_scores"]) in p.answers for p in predictions)
    return figures | (_place_metrics(predictions) if "rotated_predictions" in details else {})


def _place_metrics(predictions: Sequence[Prediction]) -> dict[str, float]:
    """Over all rotations each option stands in each place once, so a model without bias picks all places alike."""
    width = max(len(p.scores) for p in predictions)
    picked, expected = np.zeros(width), np.zeros(width)
    for prediction in predictions:
        count = len(prediction.scores)
        for rotation, option in enumerate(prediction.details["rotated_predictions"]):
            if option is not None:
                picked[(option - rotation) % count] += 1
                expected[:count] += 1 / count
    figures = {"flip_rate": fmean(len(set(p.details["rotated_predictions"])) > 1 for p in predictions)}
    if total := picked.sum():
        figures["place_bias"] = float(np.abs(picked - expected).sum() / (2 * total))
        figures |= {f"place_{place}_rate": float(count / total) for place, count in enumerate(picked, 1)}
    return figures


def rotated_back(places: Sequence[int | None], count: int) -> dict[str, list[int | None]]:
    """A prediction's field that says which option was chosen in each rotation, if there were several."""
    options = [None if place is None else (place + rotation) % count for rotation, place in enumerate(places)]
    return {"rotated_predictions": options} if len(places) > 1 else {}
