"""What the composed `hydra` keys say about the launcher and the sweeper, whether they were typed or are in a config."""

import re

from hydra.types import RunMode
from omegaconf import DictConfig

EXTRAS = "Slurm's launcher comes with the extra `slurm`, and Optuna's sweeper with `optuna`."


def has_launcher(hydra: DictConfig) -> bool:
    return not str(hydra.launcher.get("_target_")).endswith(".BasicLauncher")


def has_sweeper(hydra: DictConfig) -> bool:
    """One that chooses its own trials."""
    return not str(hydra.sweeper.get("_target_")).endswith(".BasicSweeper")


def is_multirun(hydra: DictConfig) -> bool:
    return hydra.mode == RunMode.MULTIRUN


def swept_overrides(hydra: DictConfig) -> list[str]:
    return [f"{key}={value}" for key, value in (hydra.sweeper.get("params") or {}).items()]


def asks_for_gpu(hydra: DictConfig) -> bool | None:
    """Whether the launcher's jobs get a GPU, or None if it does not say."""
    keys = (key for key in hydra.launcher if re.fullmatch("gpus.*|gres|partition", str(key)))
    settings = {key: hydra.launcher[key] for key in keys} | dict(hydra.launcher.get("additional_parameters") or {})
    given = {str(key): str(value) for key, value in settings.items() if value is not None}
    requests = [value for key, value in given.items() if key.startswith("gpus") or (key == "gres" and "gpu" in value)]
    if requests:
        return any(request.rpartition(":")[2] != "0" for request in requests)
    return "gpu" in given.get("partition", "") or None
