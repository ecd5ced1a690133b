"""The jobs of `imsl probe`: a model as it is, on the data and under the conditions that the command names."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from typing import Any

from imsl.api.models import form_of_model, is_trained_here, open_model
from imsl.config.composition import key_of
from imsl.config.schema import JobConfig
from imsl.config.targets import deferred, foreign_targets
from imsl.config.types import Mark
from imsl.errors import InputError
from imsl.jobs import launch
from imsl.jobs.compose import Composer
from imsl.jobs.job import Job
from imsl.jobs.overrides import merged
from imsl.models.saved import SavedModel
from imsl.study import STUDIES, find_study

is_language_model = deferred("imsl.models.pretrained.is_language_model")

# The keys that the command decides. All others say how to rebuild a trained model, so they come from its own config.
OF_THE_COMMAND = set(JobConfig.model_fields) - JobConfig.marked(Mark.OF_MODEL)
# These are the model's own too, but a single key of them may be typed.
ADJUSTABLE = ("data", "backbone", "context", "scale", "shape")


def probe_job(composer: Composer, overrides: Sequence[str]) -> Job:
    """The job that evaluates the `model` that the overrides name, or else their `system`."""
    keys = set(map(key_of, overrides))
    if "model" not in keys:
        return _of_ready_made(composer, overrides)

    naming = composer.config([line for line in overrides if key_of(line) in ("model", "trust_code")])
    if is_trained_here(str(naming["model"])):
        return _of_trained(composer, overrides, open_model(str(naming["model"]), naming["trust_code"]))

    if "system" not in keys and launch.call(is_language_model, naming["model"]):
        system = "generator" if shape_of(composer, overrides) == "open" else "likelihood"
        # Those systems have other default data than this verb, which must keep its own.
        overrides = merged([f"data={naming['data']['name']}"], overrides, [f"system={system}"])
    return _of_ready_made(composer, overrides)


def shape_of(composer: Composer, overrides: Sequence[str]) -> str:
    """That of the data which the overrides name."""
    naming = [line for line in overrides if key_of(line) in ("data", "shape")]
    return str(composer.job(naming, complete=False).config["shape"])


def unsplit(data: Mapping[str, Any], overrides: Sequence[str]) -> dict[str, Any]:
    """The section `data` for a job that trains nothing, where every row of a user's file is scored."""
    is_typed = "data.split" in map(key_of, overrides)
    return {**data, "split": False} if "split" in data and not is_typed else dict(data)


def _of_ready_made(composer: Composer, overrides: Sequence[str]) -> Job:
    job = composer.job(overrides)
    changes = {"data": unsplit(job.config["data"], overrides), "study": _probed_as(job.config["study"])}
    return replace(job, config={**job.config, **changes})


def _of_trained(composer: Composer, overrides: Sequence[str], saved: SavedModel) -> Job:
    """The job that evaluates a run's model or an export, on its own held-out data unless other data is named."""
    keys = set(map(key_of, overrides))
    has_new_data = bool(keys & {"data", "data.path"})
    has_data_keys = any(key.startswith("data.") for key in keys)

    # Hydra knows the keys of `data` only from its file. Without any, the run's data may come from a plugin.
    own_data = [f"data={saved.config.data.name}"] if has_data_keys else []
    job = composer.job(merged(own_data, overrides), complete=has_new_data)
    command = job.config

    # A model of several classes is told which of them means yes when it meets pairs.
    from_command = OF_THE_COMMAND | ({"positive_label"} & keys if saved.config.trained_classes else set())
    _refuse_keys_of_the_model(job.typed, from_command, saved)

    config = {key: value for key, value in saved.config.to_dict().items() if key not in OF_THE_COMMAND}
    config |= {key: value for key, value in command.items() if key in from_command}
    config["model_path"] = str(saved.folder.absolute())
    # The kernels are this machine's, and not those that training had.
    config["backbone"] |= _typed_in("backbone", command, {*keys, "backbone.kernels"})

    if has_new_data:
        _require_same_shape(saved.config, command)
        config["data"] = unsplit(command["data"], overrides)
        config["context"] = command["context"]
        if command["backbone"]["max_length"] == "auto":  # the trained length suited other data
            config["backbone"]["max_length"] = "auto"
        if saved.config.study in STUDIES:  # the report follows the data, unless the model is of a user's own study
            config["study"] = command["study"]
    else:
        config["data"] |= _typed_in("data", command, keys)
        config["context"] = config.get("context", {}) | _typed_in("context", command, keys)
        if "protocol" in (config["perturbation"] or {}) and "perturbation.protocol" not in keys:
            config["perturbation"] = _under_own_protocol(config, has_data_keys)

    config["study"] = _probed_as(config["study"])
    return replace(job, config=config)


def _refuse_keys_of_the_model(typed: Collection[str], free_sections: Collection[str], saved: SavedModel) -> None:
    """Refuses a typed key whose value the trained model dictates. The keys in `free_sections` are the user's to set."""
    fixed = {key for key in typed if key.partition(".")[0] not in (*free_sections, *ADJUSTABLE)}
    fixed |= {"backbone.revision"}.intersection(typed)
    # backbone.name may be given only to tell a model that was saved without its frozen weights where they are now.
    has_all_its_weights = not saved.base_revision
    if has_all_its_weights:
        fixed |= {"backbone.name"}.intersection(typed)
    if fixed:
        raise InputError(
            f"{min(fixed)} has no effect: a trained model keeps its own. `imsl probe --help` has examples."
        )


def _require_same_shape(trained: JobConfig, command: Mapping[str, Any]) -> None:
    # A plugin's file may not say its shape. Its examples then show it, once they are read.
    is_built_in = not foreign_targets(command["data"])
    if is_built_in and form_of_model(trained).shape != command["shape"]:
        raise InputError(
            f"This model was trained on data={trained.data.name}. A ranker takes stories and choices, and a classifier "
            "pairs, narratives and texts. Open questions need a language model or an extractive one."
        )


def _under_own_protocol(config: Mapping[str, Any], has_data_keys: bool) -> dict[str, Any]:
    """The perturbation, under the protocol of the model's own data in place of that of the verb's default data."""
    perturbation = {**config["perturbation"], "protocol": config["data"].get("protocol", "corrected")}
    is_intact = perturbation["name"] == "none" and config["idiom"] == "kept"
    if is_intact and not has_data_keys:
        del perturbation["protocol"]  # nothing reads it, and stored probes do not count it in their id
    return perturbation


def _probed_as(study: str) -> str:
    return find_study(study).probed_as or study


def _typed_in(section: str, command: Mapping[str, Any], keys: Collection[str]) -> dict[str, Any]:
    """Those entries of a section of the command's config that are among the typed `keys`."""
    names = {key.split(".")[1] for key in keys if key.startswith(f"{section}.")}
    return {name: command[section][name] for name in names}
