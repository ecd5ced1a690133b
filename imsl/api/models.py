"""Loading a trained model. Torch is imported only once the folder is found sound."""

import os
from typing import Any

from imsl.config.schema import JobConfig
from imsl.config.targets import import_target
from imsl.data.files import forget_reads
from imsl.data.forms import Form, form_of
from imsl.errors import InputError
from imsl.models.saved import SavedModel
from imsl.study import find_study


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
    """
    forget_reads()
    saved = open_model(path, trust_code)
    model_class = import_target(form_of_model(saved.config).model)
    return model_class(saved, device, precision, knowledge_path)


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
