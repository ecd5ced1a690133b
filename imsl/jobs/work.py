"""A rough measure of a job's arithmetic, from its config and a sample of its texts. Only its ratios matter."""

from collections.abc import Sequence
from statistics import fmean

from imsl.data.examples import Example
from imsl.systems.model import ModelSystem

SAMPLE_SIZE = 200
USUAL_CHARACTERS = 100
USUAL_BATCH = 32


def work_of(system: ModelSystem) -> float:
    """Weights times the characters that pass through them. A backward pass counts as two forward passes."""
    weights = system.source.weight_count
    all_weights = weights.trained + weights.frozen
    files = list(system.data.evaluation.values())
    characters = sum(_mean_length(examples) * len(examples) for examples in files)

    if system.trains:
        # LoRA needs no gradients of the weights, but it passes through all of them on the way back.
        backward = 1 if system.config.tuning.method == "lora" else 2 * weights.trained / max(1, all_weights)
        length = _mean_length(files[0] if files else [])
        characters += _rows_passed(system) * length * (1 + backward)
    return characters * all_weights


def _mean_length(examples: Sequence[Example]) -> float:
    sample = examples[:: max(1, len(examples) // SAMPLE_SIZE)]
    return fmean([sum(map(len, example.all_texts)) for example in sample] or [USUAL_CHARACTERS])


def _rows_passed(system: ModelSystem) -> int:
    """Over all of training, which ends at the first of its limits."""
    trainer = system.config.trainer
    rows = len(system.data.training_rows) or system.data.summary.counts.get("train", 0)
    limits = []
    if trainer.max_epochs and trainer.max_epochs > 0:
        limits.append(rows * trainer.max_epochs)
    if trainer.max_steps > 0:
        limits.append(trainer.max_steps * (system.config.batch.size or USUAL_BATCH))
    return min(limits, default=rows)
