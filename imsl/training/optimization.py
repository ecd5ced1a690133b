"""The optimiser that a config names, and its schedule."""

import math
from collections.abc import Container, Iterable

import torch
from torch import Tensor

from imsl.config.schema import OptimizerConfig


def create_optimizer(
    settings: OptimizerConfig, weights: Iterable[Tensor], pretrained: Container[Tensor] = (), fused: bool = False
) -> torch.optim.Optimizer:
    """New weights learn at `head_lr`. Biases and norms have no weight decay."""
    groups: dict[tuple[float, float], list[Tensor]] = {}
    for weight in weights:
        if weight.requires_grad:
            rate = settings.lr if weight in pretrained or settings.head_lr is None else settings.head_lr
            groups.setdefault((rate, settings.weight_decay if weight.ndim > 1 else 0.0), []).append(weight)
    is_default_adamw = settings.load() is torch.optim.AdamW and not {"fused", "foreach"} & settings.model_fields_set
    kernels = {"fused": fused, "foreach": not fused} if is_default_adamw else {}
    parameters = [{"params": group, "lr": rate, "weight_decay": decay} for (rate, decay), group in groups.items()]
    return settings.create(parameters, **kernels)


def rate_factor(settings: OptimizerConfig, step: int, steps: int) -> float:
    """A linear warm-up over the share `warmup` of the steps, then a linear decay or none."""
    warmup_steps = math.ceil(settings.warmup * steps)
    if step < warmup_steps:
        return (step + 1) / warmup_steps
    return 1.0 if settings.schedule == "constant" else max(0.0, (steps - step) / max(1, steps - warmup_steps))
