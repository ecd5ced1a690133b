"""Loading a trained model. Torch is imported only once the folder is found sound."""

import os
from typing import Any

from imsl.data.files import forget_reads
from imsl.errors import InputError
from imsl.models.saved import SavedModel
from imsl.study import Study, find_study


def load(
    path: str | os.PathLike[str],
    *,
    device: str = "auto",
    precision: str = "auto",
    trust_code: bool = False,
    knowledge_path: str | None = None,
) -> Any:
    """A trained model: a `StoryModel`, `ChoiceModel`, `PairModel` or `TextModel`, each with `score` and `score_many`.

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
