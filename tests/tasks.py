"""A job's task and batches, without running the job."""

from imsl.core.batch import collate
from imsl.core.weights import open_task
from imsl.entry.checks import check
from imsl.entry.compose import Composer, Invocation


def job_of(overrides):
    return check(Composer(Invocation(), "train", has_gpu=lambda: False).job(overrides))


def task_of(overrides):
    return open_task(job_of(overrides).config)


def first_batch(task, size=4, capacities=()):
    return collate(task.data.encoded.tables, task.data.encoded.train[:size], capacities=capacities)


def gradients(module, batch):
    module.zero_grad()
    module.batch_loss(batch).backward()
    return {name: weight.grad for name, weight in module.named_parameters() if weight.requires_grad}
