"""The folder of a trained model, in a run or exported from it. Opening one runs no code from it."""

import os
from dataclasses import dataclass
from pathlib import Path

from imsl.config.schema import JobConfig
from imsl.config.targets import TRAINING_ONLY, foreign_targets, require_trust
from imsl.data.files import file_digest
from imsl.data.migrations import migrate_config
from imsl.data.runs import RECORD, REPAIR, STAGES, find_runs, read_versioned
from imsl.errors import InputError

MODEL_FOLDER = Path("checkpoints/model")
WEIGHTS, BACKBONE, DESCRIPTION = "model.safetensors", "backbone", "model.json"


@dataclass(frozen=True)
class SavedModel:
    folder: Path
    config: JobConfig
    base_revision: str | None  # of the pretrained weights that were left out; None if all are here
    base_folder: Path | None = None  # where those were, if not on the hub
    first_label: int | None = None  # the number that its training data gave the first candidate, if that is known

    @classmethod
    def find(cls, path: str | os.PathLike[str], trust_code: bool = False, key: str = "model") -> "SavedModel":
        """As `open`, where a folder of runs stands for its run if it holds only one. `key` is what the user typed."""
        folder = Path(str(path)).expanduser()
        if not ((folder / DESCRIPTION).is_file() or (folder / "config.yaml").is_file()):
            found = find_runs(folder) if folder.is_dir() else []
            runs = [run.path for run in found if run.status == "finished" and run.path.parent.name != STAGES]
            if not runs:
                raise InputError(f"{key}: {folder} is neither a run folder nor an exported model.")
            if len(runs) > 1:
                names = "".join(f"\n  {run}" for run in runs[:10])
                raise InputError(f"{key}: {folder} holds {len(runs)} finished runs. Name one, such as:{names}")
            folder = runs[0]
        return cls.open(folder, trust_code)

    @classmethod
    def open(cls, path: Path, trust_code: bool = False) -> "SavedModel":
        """`path` is a finished run or an exported model."""
        folder = path if (path / DESCRIPTION).is_file() else _model_of(path)
        description = read_versioned(folder / DESCRIPTION)
        if not {"config", "base_revision"} <= description.keys():
            raise InputError(f"{folder / DESCRIPTION} is damaged: it describes no model.")
        stored = migrate_config(description["config"])
        require_trust(path, foreign_targets(stored, skip=TRAINING_ONLY), trust_code)
        if not (folder / WEIGHTS).is_file():
            raise InputError(f"{folder / WEIGHTS} is missing.")
        config = JobConfig.of({**stored, "trust_code": trust_code})  # trust is the reader's to give
        base_folder = description.get("base_folder")
        first_label = description.get("first_label")
        return cls(folder, config, description["base_revision"], base_folder and Path(base_folder), first_label)

    @property
    def exact_config(self) -> JobConfig:
        """Under which the frozen weights too are loaded in float32."""
        return self.config.replace({"trainer.precision": "32-true"})

    @property
    def backbone(self) -> Path:
        """The backbone's config and tokenizer."""
        return self.folder / BACKBONE

    def notes(self) -> list[str]:
        """What a user must know who gives the model intact input."""
        name = self.config.perturbation.name if self.config.perturbation else "none"
        return [] if name == "none" else [f"This model was trained under perturbation={name}, and not on intact input."]

    def digest(self) -> str:
        return file_digest(self.folder / WEIGHTS)[:16]


def _model_of(path: Path) -> Path:
    # Its record alone, since the weights are as good as ever if a predictions file is damaged.
    record = read_versioned(path / RECORD)
    if (status := record.get("status", "unfinished")) != "finished":
        raise InputError(f"The run in {path} is {status}. Type its command again to finish it.")
    if not (path / MODEL_FOLDER / DESCRIPTION).is_file():
        raise InputError(f"The run in {path} has no weights. Train it again with checkpoint.keep=true rerun=true.")
    weights = path / MODEL_FOLDER / WEIGHTS
    if "weights" in record and weights.is_file() and file_digest(weights) != record["weights"]:
        raise InputError(f"{weights} is damaged, or not as the job wrote it. {REPAIR}")
    return path / MODEL_FOLDER
