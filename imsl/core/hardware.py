"""Turning `auto` into the devices, precision and execution that this machine gives a job."""

import os
import platform
from pathlib import Path
from typing import Any

import torch

from imsl.core.attention import has_flash_attention
from imsl.core.build import Config
from imsl.core.errors import InputError, require_choice, require_number

HALF_PRECISIONS = {"bf16-mixed": torch.bfloat16, "16-mixed": torch.float16}
FEWEST_CPU_PROCESSES_ALLOWED = 8  # more processes than cores is slow, but it is how DDP is tried out


def gpu_count() -> int:
    return torch.cuda.device_count()


def start_cuda() -> None:
    """Raises if there is a GPU that this process cannot use."""
    if gpu_count():
        torch.cuda.init()


def cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def resolve_trainer(trainer: Config) -> dict[str, Any]:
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
    if precision == "auto":
        precision = "32-true" if not on_gpu else "bf16-mixed" if has_flash_attention() else "16-mixed"
    return {**trainer, "accelerator": "cuda" if on_gpu else "cpu", "devices": devices, "precision": precision}


def resolve_batch(batch: Config, trainer: Config) -> dict[str, Any]:
    """A GPU needs large packs to outrun Python. A CPU is no faster with them, and needs more memory."""
    tokens = batch["evaluation_tokens"]
    if tokens == "auto":
        tokens = 16384 if trainer["accelerator"] == "cuda" else 1024
    return {**batch, "evaluation_tokens": tokens}


def uses_flash(trainer: Config) -> bool:
    return trainer["accelerator"] == "cuda" and trainer["precision"] in HALF_PRECISIONS and has_flash_attention()


def device_count(trainer: Config) -> int:
    return len(trainer["devices"]) if isinstance(trainer["devices"], list) else trainer["devices"]


def own_device(config: Config) -> torch.device:
    """The device of this process, from a resolved config."""
    trainer, rank = config["trainer"], int(os.environ.get("LOCAL_RANK", 0))
    if trainer["accelerator"] != "cuda":
        return torch.device("cpu")
    return torch.device("cuda", trainer["devices"][rank] if isinstance(trainer["devices"], list) else rank)


def describe(config: Config) -> dict[str, Any]:
    device = own_device(config)
    name = torch.cuda.get_device_name(device) if device.type == "cuda" else f"{_processor()}, {cores()} cores"
    return {"device": name, "count": device_count(config["trainer"]) * config["trainer"]["num_nodes"]}


def _processor() -> str:
    info = Path("/proc/cpuinfo")
    lines = info.read_text().splitlines() if info.exists() else []
    return next((line.partition(":")[2].strip() for line in lines if line.startswith("model name")), platform.machine())
