"""Where nothing is trained, every row of a user's file is an evaluation example."""

from collections.abc import Sequence
from typing import Any

from imsl.core.build import Config
from imsl.entry.compose import key_of


def unsplit(data: Config, overrides: Sequence[str]) -> dict[str, Any]:
    asked = "data.split" in map(key_of, overrides)
    return {**data, "split": False} if "split" in data and not asked else dict(data)
