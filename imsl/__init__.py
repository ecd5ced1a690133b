"""Which candidate is best, and does a model read its context? See docs/build-on-it.md."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from imsl.errors import InputError, JobError

if TYPE_CHECKING:
    from imsl.api.comparing import ComparisonResult, compare
    from imsl.api.diagnosing import diagnose
    from imsl.api.models import load
    from imsl.api.training import build, results, train
    from imsl.data.corpus import Corpus
    from imsl.data.examples import Example
    from imsl.data.open_questions import OpenQuestion
    from imsl.diagnosis.result import DiagnosisResult
    from imsl.models.losses.joint_softmax_focal import JointSoftmaxFocalLoss

__version__ = "0.2.0"
__all__ = [
    "ComparisonResult",
    "Corpus",
    "DiagnosisResult",
    "Example",
    "InputError",
    "JobError",
    "JointSoftmaxFocalLoss",
    "OpenQuestion",
    "build",
    "compare",
    "diagnose",
    "load",
    "results",
    "train",
]

# Imported on first use, because torch takes seconds and every command passes through here.
_LAZY = {
    "ComparisonResult": "imsl.api.comparing",
    "Corpus": "imsl.data.corpus",
    "DiagnosisResult": "imsl.diagnosis.result",
    "Example": "imsl.data.examples",
    "JointSoftmaxFocalLoss": "imsl.models.losses.joint_softmax_focal",
    "OpenQuestion": "imsl.data.open_questions",
    "build": "imsl.api.training",
    "compare": "imsl.api.comparing",
    "diagnose": "imsl.api.diagnosing",
    "load": "imsl.api.models",
    "results": "imsl.api.training",
    "train": "imsl.api.training",
}


def __getattr__(name: str) -> Any:
    if name not in _LAZY:
        raise AttributeError(f"module 'imsl' has no attribute {name!r}")
    return getattr(import_module(_LAZY[name]), name)


def __dir__() -> list[str]:
    return sorted({*globals(), *__all__})
