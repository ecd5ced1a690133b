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

from imsl.core.attention import has_flash_attention
from imsl.core.build import Config
from imsl.core.errors import InputError, require_choice, require_number
from imsl.core.plan import Batching
from imsl.fast import cpu

HALF_PRECISIONS = {"bf16-mixed": torch.bfloat16, "16-mixed": torch.float16}
OLDER_BUILD = "pip install --force-reinstall torch==2.13.0 --index-url https://download.pytorch.org/whl/cu126"
FEWEST_CPU_PROCESSES_ALLOWED = 8  # more processes than cores is slow, but it is how DDP is tried out


def gpu_count() -> int:
    return torch.cuda.device_count()


def start_cuda() -> None:
    """Raises if there is a GPU that this process cannot start, as a fork cannot after its parent has."""
    if gpu_count():
        torch.cuda.init()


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
def exact_float32() -> Iterator[None]:
    """By default cuDNN rounds a float32 LSTM's products to 10 bits (TF32)."""
    allowed, torch.backends.cudnn.allow_tf32 = torch.backends.cudnn.allow_tf32, False
    try:
        yield
    finally:
        torch.backends.cudnn.allow_tf32 = allowed


def cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def resolve_trainer(trainer: Config, trains: bool = False) -> dict[str, Any]:
    """On a CPU, `auto` takes half precision only for a job that `trains`."""
    require_choice("trainer.accelerator", trainer["accelerator"], ("auto", "cpu", "gpu", "cuda"))
    gpus = gpu_count()
    on_gpu = trainer["accelerator"] in {"gpu", "cuda"} or (trainer["accelerator"] == "auto" and gpus > 0)
    devices = trainer["devices"]
    if devices in ("auto", -1):
        devices = max(1, gpus) if on_gpu else 1
    if on_gpu and isinstance(devices, list) and devices:
        for index in devices:
            require_number("trainer.devices", index, 0, whole=True)
        needed = max(devices) + 1
    else:
        require_number("trainer.devices", devices, 1, whole=True)
        needed = devices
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
    precision = {"32": "32-true", "16": "16-mixed", "bf16": "bf16-mixed"}.get(
        str(trainer["precision"]), trainer["precision"]
    )
    require_choice("trainer.precision", precision, ("auto", "32-true", *HALF_PRECISIONS))
    resolved = {**trainer, "accelerator": "cuda" if on_gpu else "cpu", "devices": devices}
    for index in gpu_indices(resolved):
        require_working_gpu(index)
    if precision == "auto" and on_gpu:
        precision = "bf16-mixed" if all(map(has_flash_attention, gpu_indices(resolved))) else "16-mixed"
    elif precision == "auto":
        precision = "bf16-mixed" if trains and cpu.processor().has_bfloat16 else "32-true"
    return {**resolved, "precision": precision}


def resolve_kernels(kernels: str, trainer: Config) -> str:
    """There is a choice only for float32 on a CPU. Elsewhere the key is passed over."""
    require_choice("backbone.kernels", kernels, ("auto", "default", "onednn"))
    wanted = cpu.processor().prefers_onednn if kernels == "auto" else kernels == "onednn"
    return "onednn" if wanted and trainer["accelerator"] == "cpu" and trainer["precision"] == "32-true" else "default"


def resolve_batch(batch: Config, trainer: Config) -> dict[str, Any]:
    """A GPU needs large packs to outrun Python. A CPU is no faster with them, and needs more memory."""
    tokens = batch["evaluation_tokens"]
    if tokens == "auto":
        tokens = 16384 if trainer["accelerator"] == "cuda" else 1024
    by_default = {"tokens": Batching.tokens} if batch["size"] is None and batch["tokens"] is None else {}
    return {**batch, **by_default, "evaluation_tokens": tokens}


def uses_flash(trainer: Config) -> bool:
    in_half = trainer["accelerator"] == "cuda" and trainer["precision"] in HALF_PRECISIONS
    return in_half and all(map(has_flash_attention, gpu_indices(trainer)))


def gpu_indices(trainer: Config) -> list[int]:
    if trainer["accelerator"] != "cuda":
        return []
    return trainer["devices"] if isinstance(trainer["devices"], list) else list(range(trainer["devices"]))


def memory_per_process(trainer: Config) -> int:
    """In bytes: the smallest card's, or an equal share of the machine's."""
    cards = [torch.cuda.get_device_properties(index).total_memory for index in gpu_indices(trainer)]
    return min(cards) if cards else psutil.virtual_memory().total // device_count(trainer)


def device_count(trainer: Config) -> int:
    return len(trainer["devices"]) if isinstance(trainer["devices"], list) else trainer["devices"]


def rank_and_count() -> tuple[int, int]:
    """This process's rank among those of its job, which is known before they meet."""
    return int(os.environ.get("RANK", 0)), int(os.environ.get("WORLD_SIZE", 1))


def own_device(config: Config) -> torch.device:
    """The device of this process, from a resolved config."""
    trainer, rank = config["trainer"], int(os.environ.get("LOCAL_RANK", 0))
    if trainer["accelerator"] != "cuda":
        return torch.device("cpu")
    return torch.device("cuda", gpu_indices(trainer)[rank])


def notes(config: Config) -> list[str]:
    """What was chosen for this machine, and why."""
    trainer = config["trainer"]
    if trainer["accelerator"] == "cpu":
        return [cpu.explain(trainer["precision"], config["backbone"].get("kernels", "default"))]
    if not all(map(has_flash_attention, gpu_indices(trainer))):
        return ["A GPU before Ampere has neither bfloat16 nor flash attention, so `auto` takes float16 and padding."]
    return []


def describe(config: Config) -> dict[str, Any]:
    device = own_device(config)
    name = torch.cuda.get_device_name(device) if device.type == "cuda" else f"{cpu.processor().name}, {cores()} cores"
    return {"device": name, "count": device_count(config["trainer"]) * config["trainer"]["num_nodes"]}
