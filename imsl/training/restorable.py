"""`load_from_checkpoint` for objects that a system builds. Their hyperparameters are the job's config."""

from collections.abc import Mapping
from typing import Any

import torch

from imsl.config.schema import JobConfig
from imsl.config.targets import foreign_targets, require_trust
from imsl.data.files import forget_reads
from imsl.data.migrations import migrate_config
from imsl.data.runs import flatten
from imsl.errors import InputError


def system_from_checkpoint(
    path: Any, key: str, trust_code: bool, changes: Mapping[str, Any]
) -> tuple[Any, dict[str, Any]]:
    """The system whose config the checkpoint holds under `key`, and the checkpoint."""
    forget_reads()
    checkpoint = read_checkpoint(path)
    if "task" not in checkpoint.get(key, {}):
        raise InputError(f"{path} holds no config. Use an object from imsl.build, or load its `state_dict` yourself.")
    stored = migrate_config(checkpoint[key])
    require_trust(path, foreign_targets(stored, skip=("callbacks", "logger")), trust_code)
    if unknown := changes.keys() - flatten(stored).keys():
        raise InputError(f"{min(unknown)} is not a key of the checkpoint's config, as optimizer.lr is.")
    config = JobConfig.of(stored).replace({**changes, "trust_code": trust_code})
    return config.task.create(config), checkpoint


def read_checkpoint(path: Any, remedy: str = "") -> dict[str, Any]:
    """Without running anything in it."""
    try:
        return torch.load(path, map_location="cpu", weights_only=True)
    except FileNotFoundError:
        raise
    except Exception as error:
        cause = type(error).__name__
        raise InputError(f"The checkpoint {path} is damaged or holds more than weights ({cause}). {remedy}") from error
