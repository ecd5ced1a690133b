"""Loading a trained model. Torch is imported only once the folder is found sound."""

import os
from pathlib import Path
from typing import Any

from imsl.config.schema import JobConfig
from imsl.config.targets import import_target
from imsl.data.files import forget_reads
from imsl.data.folds import PooledRun
from imsl.data.forms import Form, form_of
from imsl.data.runs import Run
from imsl.errors import InputError
from imsl.models.saved import SavedModel
from imsl.study import find_study


def load(
    path: str | os.PathLike[str] | Run,
    *,
    device: str = "auto",
    precision: str = "auto",
    trust_code: bool = False,
    knowledge_path: str | None = None,
) -> Any:
    """A trained `StoryModel`, `ChoiceModel`, `PairModel` or `TextModel`, with `score`, `score_many` and `rank`.

    Args:
        path: A run as `imsl.train` returns it, a run folder, a folder with one finished run, or an export.
        device: `auto`, `cpu`, `cuda` or such as `cuda:1`.
        precision: `auto`, `32-true`, `bf16-mixed` or `16-mixed`. On a CPU, `auto` is float32.
        trust_code: Allow a model whose config names code from outside this project.
        knowledge_path: For MHKA, a knowledge file that covers the new sentences.
    """
    forget_reads()
    saved = open_model(_folder_of(path) if isinstance(path, Run) else path, trust_code)
    model_class = import_target(form_of_model(saved.config).model)
    return model_class(saved, device, precision, knowledge_path)


def _folder_of(run: Run) -> Path:
    if isinstance(run, PooledRun):
        raise InputError(
            f"This run is a cross-validation, and each of its {len(run.folds)} folds has a model of its own. "
            "Load one, as imsl.load(run.folds[0]), or train without data.folds."
        )
    return run.path


def is_trained_here(model: str) -> bool:
    """Whether `model` is a folder of runs or an export of ours, and not a hub id or a folder of transformers'."""
    path = Path(model).expanduser()
    is_of_transformers = (path / "config.json").is_file() or (path / "adapter_config.json").is_file()
    return path.is_dir() and not is_of_transformers


def open_model(path: str | os.PathLike[str], trust_code: bool) -> SavedModel:
    """The saved model at `path`, which must be one that scores examples."""
    saved = SavedModel.find(path, trust_code)
    find_study(saved.config.study, trust_code)  # a user's own is code too, which a report of a probe would import
    if saved.config.trained_fields is None:
        raise InputError(f"model: {path} scores nothing. If it is a stage of training, name the run that builds on it.")
    return saved


def form_of_model(trained: JobConfig) -> Form:
    """The form of the examples that a model was trained on."""
    return form_of(tuple(trained.trained_fields or ()))
