"""Tasks and losses from outside the project, which let tests see into a job or make it go wrong."""

import errno
import multiprocessing
import os
import signal
import time
from pathlib import Path

import psutil
import torch
from safetensors.torch import save_file

from imsl.models.losses.joint_softmax_focal import JointSoftmaxFocalLoss
from imsl.systems.head_ranker import HeadRanker

PLUGINS = __name__


class GradientRecordingRanker(HeadRanker):
    def build_module(self):
        module = super().build_module()

        def record(optimizer):
            if module.global_rank == 0:
                save_file({name: w.grad.clone() for name, w in module.named_parameters()}, self.config.gradient_path)

        module.on_before_optimizer_step = record
        return module


class MeetingRanker(HeadRanker):
    """Goes on only once a second job has come this far, which cannot happen if jobs take turns."""

    def build_module(self):
        place = Path(self.config.meeting_path)
        (place / f"{self.config.seed}.here").touch()
        for _ in range(1200):
            if len(list(place.glob("*.here"))) == 2:
                return super().build_module()
            time.sleep(0.1)
        raise TimeoutError("no other job came")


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
        if self.fault == "wandb":
            for helper in psutil.Process().children(recursive=True):
                helper.kill()
        if self.fault == "disk":
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))
        if self.fault == "host_memory":
            torch.empty(2**58)
        if self.fault == "memory":
            raise torch.OutOfMemoryError("CUDA out of memory.")
        return super().forward(scores, targets, mask) * (torch.nan if self.fault == "diverge" else 1)


class InterruptedRanker(HeadRanker):
    """Sends itself a signal, once. The file `signal_path` says which, at what moment, and after how many steps."""

    def interrupt(self, moment):
        order = Path(self.config.signal_path)
        if os.environ["RANK"] == "0" and order.exists():
            name, *when = order.read_text().split()
            if when == [moment, str(self.module.global_step)]:
                order.unlink()
                os.kill(os.getpid(), signal.Signals[name])

    def build_module(self):
        self.module = module = super().build_module()
        start, save = module.on_train_batch_start, torch.save

        def starting(batch, index):
            self.interrupt("step")
            start(batch, index)

        def saving(checkpoint, stream):
            stream.write(b"half a checkpoint")
            stream.flush()
            self.interrupt("checkpoint")
            stream.seek(0)
            save(checkpoint, stream)

        module.on_train_batch_start, torch.save = starting, saving
        module.on_validation_start = lambda: self.interrupt("validation")
        module.on_predict_start = lambda: self.interrupt("prediction")
        return module


class SignalledRanker(HeadRanker):
    """In its third step, the signal `signal_name` reaches the command, the fork server and the rank, as from Slurm."""

    def build_module(self):
        module = super().build_module()

        def starting(batch, index):
            if module.global_step == 2:
                for process in (os.getppid(), os.getpid(), multiprocessing.parent_process().pid):
                    os.kill(process, signal.Signals[self.config.signal_name])
                time.sleep(1)  # a long step, for which the command must wait

        module.on_train_batch_start = starting
        return module
