"""Does a model read the context of an idiom?"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from context_probe.probing import probe

__all__ = ["probe"]


def __getattr__(name: str) -> Any:
    # Imported on first use, so that the package's other modules start quickly.
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module("context_probe.probing"), name)
