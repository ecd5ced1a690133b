"""What `imsl predict` makes of a model that was not trained here: a probe's config, for the form that the input has."""

import re
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import NamedTuple

from imsl.api.inputs import PredictConfig, open_table
from imsl.api.models import is_trained_here
from imsl.api.probing import probe_job
from imsl.config.composition import key_of
from imsl.config.schema import JobConfig
from imsl.config.targets import deferred, import_target
from imsl.data.forms import STORIES, STORY_FIELDS, TEXT_FIELDS
from imsl.data.tables.reader import first_fit
from imsl.errors import InputError
from imsl.jobs import launch
from imsl.jobs.compose import Composer
from imsl.jobs.overrides import quoted
from imsl.readers.choices import CHOICE_COLUMNS
from imsl.readers.texts import TEXT_COLUMNS

# The keys of a probe that say how its model answers. All others are about its data set or its run.
MODEL_KEYS = ("prompt", "normalise", "positive_label", "classes", "backbone", "batch", "execution", "revisions")
_HUB_ID = re.compile(r"\w[\w.-]*/\w[\w.-]*", re.ASCII)


class Found(NamedTuple):
    data: str  # the value of `data` that would read the input
    fields: Sequence[str]


def is_ready_made(model: str) -> bool:
    """Whether `model` is a folder of transformers' or a hub id. A path into a folder that is here is no hub id."""
    path = Path(model).expanduser()
    if path.exists():
        return path.is_dir() and not is_trained_here(model)
    return bool(_HUB_ID.fullmatch(model)) and not path.parent.exists()


def is_model_key(override: str) -> bool:
    return key_of(override).partition(".")[0] in MODEL_KEYS


def config_for(request: PredictConfig, overrides: Sequence[str], composer: Composer) -> JobConfig:
    """The config of the request's model. `overrides` are the command's that have one of the `MODEL_KEYS`."""
    readings = {"stories": _as_stories, "choices": _as_choices, "texts": _as_texts}
    found = first_fit({name: partial(read, request) for name, read in readings.items()})
    if "prompt.examples" in map(key_of, overrides):
        raise InputError("prompt.examples needs training rows. Write the examples into prompt.template.")

    probing = Composer(composer.invocation, "probe", composer.has_gpu)
    about_input = [f"data={found.data}", f"data.path={quoted(request.input)}", "conditions=[]"]
    (of_model,) = probing.expand(overrides, multirun=False)
    job = probe_job(probing, [f"model={quoted(request.model)}", *about_input, *of_model])
    launch.call(deferred("imsl.jobs.checks.check_typed"), [job])
    return launch.call(deferred("imsl.systems.ready_made.described"), JobConfig.of(job.config), found.fields)


def _as_stories(request: PredictConfig) -> Found:
    open_table(request, import_target(STORIES.layout), request.data.named_columns)
    return Found("stories", STORY_FIELDS)


def _as_choices(request: PredictConfig) -> Found:
    roles = open_table(request, CHOICE_COLUMNS, request.data.named_columns).first_record.columns
    count = sum(role in roles for role in ("context", "question"))
    return Found("choices", ("context", "question")[:count])  # a lone question is read as the context


def _as_texts(request: PredictConfig) -> Found:
    roles = open_table(request, TEXT_COLUMNS, request.data.named_columns).first_record.columns
    return Found("texts", [name for name in TEXT_FIELDS if name in roles])
