"""A job's task and batches, without running the job."""

import torch

from imsl.jobs.checks import check
from imsl.jobs.compose import Composer, Invocation
from imsl.models.batch import collate
from imsl.training.accelerate import accelerate
from imsl.training.task import open_task


def job_of(overrides):
    return check(Composer(Invocation(overrides), "train", has_gpu=lambda: False).jobs()[0])


def task_of(overrides):
    return open_task(job_of(overrides).config)


def tuned_by(method, layers=1):
    return [f"tuning.method={method}", *([f"tuning.layers={layers}"] if method == "top" else [])]


def first_batch(task, size=4, split=None):
    data = task.data.encoded
    return collate(data.tables, (data.evaluation[split] if split else data.train)[:size])


def accelerated(task, module, folder):
    return accelerate(task, module, [task.data.encoded.train[:2]], ddp=False, folder=folder)


def gradients(module, batch):
    module.zero_grad()
    module.batch_loss(batch).backward()
    return {name: weight.grad for name, weight in module.named_parameters() if weight.requires_grad}


def margins(run):
    """The loss cannot see a shift of all scores, so AdamW moves the head's bias by rounding noise alone."""
    return torch.tensor([first - second for first, second in (p.scores for p in run.predictions("dev"))])
