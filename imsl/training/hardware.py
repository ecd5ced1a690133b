"""Turning `auto` into the devices, precision and execution that this machine gives a job."""

import os
import shutil
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from typing import Any

import psutil
import torch

from imsl.config.schema import JobConfig, TrainerConfig
from imsl.errors import InputError
from imsl.fast import cpu
from imsl.fast.attention import has_flash_attention
from imsl.models.source import HALF_PRECISIONS

OLDER_BUILD = "pip install --force-reinstall torch==2.13.0 --index-url https://download.pytorch.org/whl/cu126"
FEWEST_CPU_PROCESSES_ALLOWED = 8  # more processes than cores is slow, but it is how DDP is tried out


def gpu_count() -> int:
    return torch.cuda.device_count()


@cache
def require_working_gpu(index: int) -> None:
    """A driver that is too old, or a build without kernels for this card, shows only when a kernel runs."""
    try:
        torch.ones(1, device=torch.device("cuda", index)).add(1).item()
    except RuntimeError as error:
        raise InputError(
            f"GPU {index} cannot run PyTorch {torch.__version__} (CUDA {torch.version.cuda}, driver "
            f"{driver_version() or 'unknown'}): {str(error).strip().splitlines()[0]}\n"
            f"For a driver before 580, or a card older than the T4, install the CUDA 12.6 build:\n  {OLDER_BUILD}\n"
            "Or set trainer.accelerator=cpu."
        ) from error


def driver_version() -> str | None:
    if not shutil.which("nvidia-smi"):
        return None
    query = ["nvidia-smi", "--query-gpu=driver_version", "--format=csv,noheader"]
    return subprocess.run(query, capture_output=True, text=True, check=False).stdout.partition("\n")[0] or None


@contextmanager
def cudnn_settings() -> Iterator[None]:
    """Turns off two of cuDNN's defaults while a model of ours runs.

    TF32 would round the products of a float32 LSTM to 10 bits. And cuDNN's attention, which PyTorch prefers on an
    H100, spends about a second on a plan for each new shape, which nearly every padded batch has.
    """
    allowed_tf32 = torch.backends.cudnn.allow_tf32
    allowed_attention = torch.backends.cuda.cudnn_sdp_enabled()
    torch.backends.cudnn.allow_tf32 = False
    torch.backends.cuda.enable_cudnn_sdp(False)
    try:
        yield
    finally:
        torch.backends.cudnn.allow_tf32 = allowed_tf32
        torch.backends.cuda.enable_cudnn_sdp(allowed_attention)


def cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def resolve(config: JobConfig, trains: bool = True) -> JobConfig:
    """On a CPU, `auto` takes half precision only for a job that `trains`."""
    config = config.replace(_devices(config.trainer))
    trainer, batch, changes = config.trainer, config.batch, dict[str, Any]()
    on_gpu, precision = trainer.accelerator == "cuda", str(trainer.precision)
    for index in gpu_indices(trainer):
        require_working_gpu(index)
    if precision == "auto" and on_gpu:
        precision = "bf16-mixed" if all(map(has_flash_attention, gpu_indices(trainer))) else "16-mixed"
    elif precision == "auto":
        precision = "bf16-mixed" if trains and cpu.processor().has_bfloat16 else "32-true"
    if config.backbone.kernels != "default":  # there is a choice only for float32 on a CPU
        wanted = config.backbone.kernels == "onednn" or cpu.processor().prefers_onednn
        changes["backbone.kernels"] = "onednn" if wanted and not on_gpu and precision == "32-true" else "default"
    if batch.evaluation_tokens == "auto":
        # A GPU needs large packs to outrun Python. A CPU is no faster with them, and needs more memory.
        changes["batch.evaluation_tokens"] = 16384 if on_gpu else 1024
    if batch.size is None:
        changes["batch.tokens"] = batch.pack_tokens
    return config.replace({**changes, "trainer.precision": precision})


def _devices(trainer: TrainerConfig) -> dict[str, Any]:
    gpus, devices = gpu_count(), trainer.devices
    on_gpu = trainer.accelerator in {"gpu", "cuda"} or (trainer.accelerator == "auto" and gpus > 0)
    if devices in ("auto", -1):
        devices = max(1, gpus) if on_gpu else 1
    if isinstance(devices, list) and not on_gpu:
        raise InputError(f"trainer.devices={devices} names GPUs, and none is in use. Give a number of processes.")
    needed = max(devices) + 1 if isinstance(devices, list) else int(devices)
    if on_gpu and needed > gpus:
        raise InputError(
            f"trainer.devices={devices} needs {needed} GPU(s), but {gpus} are visible. "
            "Ask for fewer, or set trainer.accelerator=cpu."
        )
    if not on_gpu and needed > (limit := max(cores(), FEWEST_CPU_PROCESSES_ALLOWED)):
        raise InputError(
            f"trainer.devices={devices} is too many: there is no GPU in use, and {cores()} CPU cores "
            f"take at most {limit} processes."
        )
    return {"trainer.accelerator": "cuda" if on_gpu else "cpu", "trainer.devices": devices}


def claim(config: JobConfig, sharing: int) -> None:
    """Takes this process's GPU, and its share of the cores that `sharing` processes use."""
    if sharing > 1 and "OMP_NUM_THREADS" not in os.environ:
        torch.set_num_threads(max(1, cores() // sharing))
    if (device := own_device(config)).type == "cuda":
        torch.cuda.set_device(device)


def uses_flash(trainer: TrainerConfig) -> bool:
    in_half = trainer.accelerator == "cuda" and trainer.precision in HALF_PRECISIONS
    return in_half and all(map(has_flash_attention, gpu_indices(trainer)))


def gpu_indices(trainer: TrainerConfig) -> list[int]:
    return trainer.device_indices if trainer.accelerator == "cuda" else []


def memory_per_process(trainer: TrainerConfig) -> int:
    """In bytes: the smallest card's, or an equal share of the machine's."""
    cards = [torch.cuda.get_device_properties(index).total_memory for index in gpu_indices(trainer)]
    return min(cards) if cards else psutil.virtual_memory().total // len(trainer.device_indices)


def rank_and_count() -> tuple[int, int]:
    """This process's rank among those of its job, which is known before they meet."""
    return int(os.environ.get("RANK", 0)), int(os.environ.get("WORLD_SIZE", 1))


def own_device(config: JobConfig) -> torch.device:
    """The device of this process, from a resolved config."""
    trainer, rank = config.trainer, int(os.environ.get("LOCAL_RANK", 0))
    if trainer.accelerator != "cuda":
        return torch.device("cpu")
    return torch.device("cuda", gpu_indices(trainer)[rank])


def notes(config: JobConfig) -> list[str]:
    """What was chosen for this machine, and why."""
    trainer = config.trainer
    if trainer.accelerator == "cpu":
        return [cpu.explain(trainer.precision, config.backbone.kernels)]
    if not all(map(has_flash_attention, gpu_indices(trainer))):
        return ["A GPU before Ampere has neither bfloat16 nor flash attention, so `auto` takes float16 and padding."]
    return []


def describe(config: JobConfig) -> dict[str, Any]:
    device = own_device(config)
    name = torch.cuda.get_device_name(device) if device.type == "cuda" else f"{cpu.processor().name}, {cores()} cores"
    return {"device": name, "count": len(config.trainer.device_indices) * config.trainer.num_nodes}
