"""A job's system and batches, without running the job."""

import torch

from imsl.jobs.checks import check
from imsl.jobs.compose import Composer, Invocation
from imsl.jobs.job import Job
from imsl.models.batch import collate
from imsl.systems.base import build_system
from imsl.training.accelerate import accelerate


def job_of(overrides=(), config=None):
    """The checked job of a command's overrides, or of a stored config."""
    if config:
        return check(Job("stored", config))
    return check(Composer(Invocation(overrides), "train", has_gpu=lambda: False).jobs()[0])


def system_of(overrides):
    return build_system(job_of(overrides).config)


def tuned_by(method, layers=1):
    return [f"tuning.method={method}", *([f"tuning.layers={layers}"] if method == "top" else [])]


def first_batch(system, size=4, split=None):
    data = system.datamodule.encoded
    return collate(data.tables, (data.evaluation[split] if split else data.train)[:size])


def accelerated(system, module, folder):
    return accelerate(system, module, [system.datamodule.encoded.train[:2]], ddp=False, folder=folder)


def gradients(module, batch):
    module.zero_grad()
    module.batch_loss(batch).backward()
    return {name: weight.grad for name, weight in module.named_parameters() if weight.requires_grad}


def margins(run):
    """The loss cannot see a shift of all scores, so AdamW moves the head's bias by rounding noise alone."""
    return torch.tensor([first - second for first, second in (p.scores for p in run.predictions("dev"))])
