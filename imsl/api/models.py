"""Loading and exporting a trained model. Torch is imported only once the folder is found sound."""

import os
from pathlib import Path
from typing import Any

from imsl.data.files import atomic, forget_reads
from imsl.data.outputs import is_known, remember, require_replaceable
from imsl.errors import InputError
from imsl.jobs import launch
from imsl.models.saved import BACKBONE, DESCRIPTION, MODEL_FOLDER, WEIGHTS, SavedModel
from imsl.study import Study, find_study

EXPORTED = {BACKBONE, DESCRIPTION, WEIGHTS, "generator", "knowledge.jsonl"}


def load(
    path: str | os.PathLike[str],
    *,
    device: str = "auto",
    precision: str = "auto",
    trust_code: bool = False,
    knowledge_path: str | None = None,
) -> Any:
    """A trained model: a `StoryModel` or a `PairModel`, each with `score` and `score_many`.

    Args:
        path: A run folder, a folder with one finished run, or an export.
        device: `auto`, `cpu`, `cuda` or such as `cuda:1`.
        precision: `auto`, `32-true`, `bf16-mixed` or `16-mixed`. On a CPU, `auto` is float32.
        trust_code: Allow a model whose config names code from outside this project.
        knowledge_path: For MHKA, a knowledge file that covers the new sentences.

    >>> len(load(runs, device="cpu").score("It grew dark.", "Tom got wet.", ["It rained.", "He slept."]))
    2
    """
    forget_reads()
    saved, study = open_model(path, trust_code)
    return study.load and study.load(saved, device, precision, knowledge_path)


def open_model(path: str | os.PathLike[str], trust_code: bool) -> tuple[SavedModel, Study]:
    saved = SavedModel.find(path, trust_code)
    study = find_study(saved.config.study, trust_code)
    if study.load is None:
        raise InputError(f"model: {path} scores nothing. If it is a stage of training, name the run that builds on it.")
    return saved, study


def export(model: str, output: str, trust_code: bool = False) -> Path:
    """Writes the model as a folder that needs no run and no network, and returns that folder."""
    saved, folder = open_model(model, trust_code)[0], Path(output).expanduser().resolve()
    present = {child.name for child in folder.iterdir()} if folder.is_dir() else set()
    # The folder is replaced whole, so it may hold nothing but an earlier export.
    if folder.is_file() or (present and not {DESCRIPTION, WEIGHTS} <= present <= EXPORTED):
        raise InputError(f"output: {folder} exists and holds other files than an export. Name a new folder.")
    if folder == saved.folder.resolve() or folder.match(str(MODEL_FOLDER)):
        raise InputError(f"output: {folder} is the model itself, or where a run keeps its own. Name a new folder.")
    require_replaceable(folder.rglob("*"), look_like_ours=not is_known(folder / WEIGHTS), backups_in=folder.parent)
    with atomic(folder) as draft:
        launch.call(_write_export, saved, draft)
    remember(folder.rglob("*"))
    return folder


def _write_export(saved: SavedModel, folder: Path) -> None:
    from imsl.training.task import restore
    from imsl.training.weights import share_weights

    task, module = restore(saved, saved.exact_config)
    task.save(module, folder, whole=True)
    task.export_extras(folder)
    share_weights(folder)
