"""The folder of a trained model, in a run or exported from it. Opening one runs no code from it."""

from dataclasses import dataclass
from pathlib import Path

from imsl.core.build import Config, foreign_targets
from imsl.core.errors import InputError
from imsl.core.files import file_digest
from imsl.core.runs import Run, read_versioned

MODEL_FOLDER = Path("checkpoints/model")
WEIGHTS, BACKBONE, DESCRIPTION = "model.safetensors", "backbone", "model.json"


@dataclass(frozen=True)
class SavedModel:
    folder: Path
    config: Config
    base_revision: str | None  # of the pretrained weights that were left out; None if all are here

    @staticmethod
    def lies_in(path: Path) -> bool:
        return (path / DESCRIPTION).is_file() or (path / "config.yaml").is_file()

    @classmethod
    def open(cls, path: Path, trust_code: bool = False) -> "SavedModel":
        """`path` is a finished run or an exported model."""
        folder = path if (path / DESCRIPTION).is_file() else _model_of(path)
        description = read_versioned(folder / DESCRIPTION)
        foreign = foreign_targets(description["config"])
        if foreign and not trust_code:
            raise InputError(
                f"{path} names code from outside this project: {', '.join(foreign)}. "
                "Pass trust_code=true if you trust it."
            )
        if not (folder / WEIGHTS).is_file():
            raise InputError(f"{folder / WEIGHTS} is missing.")
        return cls(folder, description["config"], description["base_revision"])

    @property
    def backbone(self) -> Path:
        """The backbone's config and tokenizer."""
        return self.folder / BACKBONE

    def digest(self) -> str:
        return file_digest(self.folder / WEIGHTS)[:16]


def _model_of(path: Path) -> Path:
    if not SavedModel.lies_in(path):
        raise InputError(f"model: {path} is neither a run folder nor an exported model.")
    run = Run.open(path)
    if run.status != "finished":
        raise InputError(f"The run in {path} is {run.status}. Type its command again to finish it.")
    if not (path / MODEL_FOLDER / DESCRIPTION).is_file():
        raise InputError(f"The run in {path} has no weights. Train it again with checkpoint.keep=true rerun=true.")
    return path / MODEL_FOLDER
