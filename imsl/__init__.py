"""Abductive reasoning on ART, and the core that both studies share. See docs/python.md."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from imsl.abductive.losses.joint_softmax_focal import JointSoftmaxFocalLoss
    from imsl.core.errors import InputError
    from imsl.entry.models import load

__version__ = "0.1.0"
__all__ = ["InputError", "JointSoftmaxFocalLoss", "load"]

# Imported on first use, because torch takes seconds and every command passes through here.
_HOMES = {
    "InputError": "imsl.core.errors",
    "JointSoftmaxFocalLoss": "imsl.abductive.losses.joint_softmax_focal",
    "load": "imsl.entry.models",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'imsl' has no attribute {name!r}")
    return getattr(import_module(_HOMES[name]), name)


def __dir__() -> list[str]:
    return sorted({*globals(), *__all__})
