"""The metric that a callback monitors, as early stopping does, must be one that the job logs."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager

import lightning as L
from lightning.pytorch.utilities.exceptions import MisconfigurationException

from imsl.config.schema import JobConfig
from imsl.config.targets import foreign_targets
from imsl.data.metrics import multiclass_metrics, ranking_metrics
from imsl.data.runs import Prediction
from imsl.errors import InputError

TRAINING_METRICS = ("train/loss", "train/learning_rate")
COUNTERS = ("step", "epoch")  # which ModelCheckpoint offers by itself


def check_monitors(config: JobConfig, callbacks: Sequence[L.Callback], split: str | None) -> None:
    """Refuses, before any training, a metric that no built-in system logs. `split` is the validation split.

    A user's own system or callback may log anything, so such a job is left to `explaining_monitors`.
    """
    are_lightning_s = all(type(callback).__module__.startswith("lightning.") for callback in callbacks)
    if foreign_targets(config.task.to_dict()) or not are_lightning_s:
        return
    known = [*_validation_metrics(split), *TRAINING_METRICS]
    for name, callback in zip(config.callbacks, callbacks, strict=True):
        monitor = getattr(callback, "monitor", None)
        if monitor is None or monitor in known or monitor in COUNTERS:
            continue
        is_class_accuracy = str(monitor).startswith(f"{split}/") and str(monitor).endswith("_accuracy")
        is_learning_rate = str(monitor).startswith("lr-")  # as LearningRateMonitor logs it
        if not (is_class_accuracy or is_learning_rate):
            raise InputError(f"callbacks.{name}.monitor={monitor} is never logged. Choose one of: {', '.join(known)}.")


@contextmanager
def explaining_monitors(trainer: L.Trainer) -> Iterator[None]:
    """Turns Lightning's error about a metric that was not logged into a message that names those that were."""
    try:
        yield
    except (RuntimeError, MisconfigurationException) as error:
        logged = trainer.callback_metrics
        for callback in trainer.callbacks:  # type: ignore[attr-defined]
            monitor = getattr(callback, "monitor", None)
            if monitor and monitor not in logged and str(monitor) in str(error):
                raise InputError(
                    f"{type(callback).__name__} has monitor={monitor}, which this job does not log. "
                    f"Choose one of: {', '.join(logged)}."
                ) from error
        raise


def _validation_metrics(split: str | None) -> list[str]:
    """The names under which a ranker or a classifier logs its metrics on that split, such as `dev/accuracy`."""
    if split is None:
        return []
    # Measuring one made-up prediction gives the names. A ranker also scores its candidates in the other order.
    scores = (1.0, 0.0)
    made_up = [Prediction("", scores, prediction=0, label=0, details={"swapped_scores": scores})]
    metrics = ranking_metrics(made_up) | multiclass_metrics(made_up)
    return [f"{split}/{name}" for name in metrics]
