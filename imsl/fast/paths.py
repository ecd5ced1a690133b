"""The fast paths by name, and how a job goes on without one. No torch: the command itself reads this."""

from pathlib import Path
from typing import Any

# The setting that turns each off, and with it those that build on it. They are tried in this order.
SWITCHES: dict[str, tuple[str, Any]] = {
    "bfloat16": ("trainer.precision", "32-true"),
    "oneDNN": ("backbone.kernels", "default"),
    "packed": ("execution", "padded"),
    "shared prefixes": ("execution", "padded"),
    "cached layers": ("backbone.cache_gb", 0),
    "graph": ("backbone.cuda_graph", False),
    "compiled graph": ("backbone.compile", False),
}


def override_for(path: str) -> str:
    key, value = SWITCHES[path]
    return f"{key}={str(value).lower()}"


def trial_file(folder: Path, rank: int) -> Path:
    """Names the path that a rank is trying, in case that kills the rank."""
    return folder / f".draft-trial-{rank}"
