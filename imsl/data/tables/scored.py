"""Candidates that come as a mapping from each text to its score, such as `{"honey": 1, "wool": 0}`."""

import re
from collections.abc import Mapping, Sequence
from numbers import Real
from typing import Any

from imsl.data.rows import column_key
from imsl.errors import InputError


def scores_by_text(cell: Mapping[Any, Any], stems: Sequence[str], has_label: bool, where: str) -> dict[str, float]:
    """Each candidate's score. Empty if the values are the candidates, as in `{"A": 12, "B": 15}`.

    `stems` may stand before the number or letter of a place, as `option` does. `has_label` says if the row has a
    column of labels.
    """
    # Parquet gives each row the keys of all rows, with None under those that it lacks.
    given = {str(key): value for key, value in cell.items() if value is not None}
    scores = {key: float(value) for key, value in given.items() if _is_number(value)}
    if not scores:
        return {}
    are_all_numbers = len(scores) == len(given)
    if _are_places(list(given), stems):
        if not are_all_numbers or set(scores.values()) != {0, 1}:
            return {}
        if len(scores) > 2:  # as candidates, the values would repeat one another
            return scores
        if has_label:
            return {}
    elif are_all_numbers and all(0 <= score <= 1 for score in scores.values()):
        return scores
    raise InputError(
        f"{where}: in {str(given)[:80]}, the candidates could be the keys or the values. Give each text a score from "
        "0 to 1, or write the candidates as a list and the right one in a column named label."
    )


def _is_number(value: Any) -> bool:
    return value in ("0", "1") if isinstance(value, str) else isinstance(value, Real)


def _are_places(keys: Sequence[str], stems: Sequence[str]) -> bool:
    """Whether they only say where each candidate stands: A and B, 1 and 2, or option1 and option2."""
    stem = re.compile(rf"^(?:{'|'.join(stems)})")
    places = {stem.sub("", column_key(key)) for key in keys}
    if all(re.fullmatch("[a-z]", place) for place in places):
        return True
    return any(places == {str(first + index) for index in range(len(keys))} for first in (0, 1))
