"""Tasks and losses from outside the project, which let tests see into a job or make it go wrong."""

import errno
import os
import signal
from pathlib import Path

import torch
from safetensors.torch import save_file

from context_probe.task import ContextTask
from imsl.abductive.losses.joint_softmax_focal import JointSoftmaxFocalLoss
from imsl.abductive.task import RankingTask

PLUGINS = __name__


class GradientRecordingTask(RankingTask):
    def build_module(self):
        module = super().build_module()

        def record(optimizer):
            if module.global_rank == 0:
                save_file({name: w.grad.clone() for name, w in module.named_parameters()}, self.config["gradient_path"])

        module.on_before_optimizer_step = record
        return module


class Counting:
    def build_module(self):
        module = super().build_module()
        score = module.score

        def counted(batch):
            with Path(self.config["scored_path"]).open("a") as log:
                log.write("".join(f"{item.rows}\n" for item in batch.items))
            return score(batch)

        module.score = counted
        return module


class CountingImslTask(Counting, RankingTask):
    pass


class CountingBartTask(Counting, ContextTask):
    pass


class FaultyLoss(JointSoftmaxFocalLoss):
    def __init__(self, gamma, alpha, fault):
        super().__init__(gamma, alpha)
        self.fault = fault

    def forward(self, scores, targets, mask):
        is_last_rank = int(os.environ.get("RANK", 0)) == int(os.environ.get("WORLD_SIZE", 1)) - 1
        if self.fault == "raise" and is_last_rank:
            raise ZeroDivisionError("a bug in the loss")
        if self.fault == "die" and is_last_rank:
            os.kill(os.getpid(), signal.SIGKILL)
        if self.fault == "disk":
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))
        if self.fault == "memory":
            raise torch.OutOfMemoryError("CUDA out of memory.")
        return super().forward(scores, targets, mask) * (torch.nan if self.fault == "diverge" else 1)


class InterruptedTask(RankingTask):
    """Sends itself the signal that the file `signal_path` names, at the step that it names, once."""

    def build_module(self):
        module, order = super().build_module(), Path(self.config["signal_path"])
        start = module.on_train_batch_start

        def interrupt(batch, index):
            if module.global_rank == 0 and order.exists():
                name, step = order.read_text().split()
                if module.global_step == int(step):
                    order.unlink()
                    os.kill(os.getpid(), signal.Signals[name])
            start(batch, index)

        module.on_train_batch_start = interrupt
        return module
