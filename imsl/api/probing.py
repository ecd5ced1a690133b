"""The jobs of `imsl probe`: a model as it is, on the data and under the conditions that the command names."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from imsl.aliases import STUDIES
from imsl.api.models import open_model
from imsl.config.composition import key_of
from imsl.config.schema import JobConfig
from imsl.config.targets import deferred
from imsl.errors import InputError
from imsl.jobs import launch
from imsl.jobs.compose import Composer
from imsl.jobs.job import Job
from imsl.jobs.overrides import merged
from imsl.study import find_study

is_language_model = deferred("imsl.models.pretrained.is_language_model")
# What the command decides. The rest of a trained model's config says how to rebuild it, and stays.
FROM_COMMAND = (
    "system", "model", "trust_code", "perturbation", "perturbations", "idiom", "conditions", "rule", "evaluate",
    "frequency_path", "seed", "execution", "placement", "batch", "checkpoint", "trainer", "optimizer", "callbacks",
    "logger", "init", "objective", "limit", "output", "report", "rerun", "dry_run", "repair", "partial", "data_map",
)  # fmt: skip

ADJUSTABLE = ("data", "backbone", "context", "scale")  # the trained model's own, unless a key is typed


def probe_job(composer: Composer, overrides: Sequence[str]) -> Job:
    keys = set(map(key_of, overrides))
    naming = [line for line in overrides if key_of(line) in {"model", "trust_code"}]
    own = composer.config(naming) if "model" in keys else {}
    path = Path(str(own.get("model"))).expanduser()
    is_ready_made = not path.is_dir() or any((path / name).is_file() for name in ("config.json", "adapter_config.json"))
    if not own or is_ready_made:
        if own and "system" not in keys and launch.call(is_language_model, own["model"]):
            overrides = merged([f"data={own['data']['name']}"], overrides, ["system=likelihood"])
        job = composer.job(overrides)
        changes = {"data": unsplit(job.config["data"], overrides), "study": _probed_as(job.config["study"])}
        return replace(job, config={**job.config, **changes})
    saved, _ = open_model(path, own["trust_code"])
    trained = {key: value for key, value in saved.config.to_dict().items() if key not in FROM_COMMAND}
    has_new_data = bool(keys & {"data", "data.path"})
    # The run's own data needs no path, and no config group if it came from a plugin.
    group = [f"data={trained['data']['name']}"] if any(key.startswith("data.") for key in keys) else []
    job = composer.job(merged(group, overrides), complete=has_new_data)
    if has_new_data:
        _require_same_shape(saved.config, job.config["study"])
    # A model of several classes is told which means yes when it meets pairs.
    from_command = (*FROM_COMMAND, *({"positive_label"} & keys if trained.get("trained_classes") else ()))
    fixed = {key for key in job.typed if key.partition(".")[0] not in (*from_command, *ADJUSTABLE)}
    # A model that was saved without its frozen weights looks for them under backbone.name, and checks them.
    of_the_backbone = {"backbone.revision"} if saved.base_revision else {"backbone.revision", "backbone.name"}
    fixed |= job.typed & of_the_backbone
    if fixed:
        raise InputError(
            f"{min(fixed)} has no effect: a trained model keeps its own. `imsl probe --help` has examples."
        )
    data = trained["data"] | _typed(job, "data", keys)  # the run's own held-out data, unless other data is named
    context = trained.get("context", {}) | _typed(job, "context", keys)
    if has_new_data:
        data, context = unsplit(job.config["data"], overrides), job.config["context"]
    # The kernels are this machine's, not those that training had.
    backbone = trained["backbone"] | _typed(job, "backbone", {*keys, "backbone.kernels"})
    if has_new_data and job.config["backbone"]["max_length"] == "auto":  # the trained length suited other data
        backbone["max_length"] = "auto"
    config = trained | {key: value for key, value in job.config.items() if key in from_command}
    config |= {"data": data, "context": context, "backbone": backbone, "model_path": str(saved.folder.absolute())}
    if not has_new_data and "protocol" in (config["perturbation"] or {}) and "perturbation.protocol" not in keys:
        config["perturbation"] = _under_own_protocol(config, is_typed=bool(group))
    # The report follows the data, unless the model is of a user's own study.
    study = job.config["study"] if has_new_data and saved.config.study in STUDIES else saved.config.study
    return replace(job, config=config | {"study": _probed_as(study)})


def _under_own_protocol(config: Mapping[str, Any], is_typed: bool) -> dict[str, Any]:
    """The perturbation, under the protocol of the model's own data. `is_typed` says if a key of `data` is."""
    perturbation = {**config["perturbation"], "protocol": config["data"].get("protocol", "corrected")}
    if perturbation["name"] == "none" and config["idiom"] == "kept" and not is_typed:
        del perturbation["protocol"]  # nothing reads it, and stored probes do not count it in their id
    return perturbation


def _require_same_shape(trained: JobConfig, study: str) -> None:
    if len({STUDIES[name].partition(".study.")[0] for name in (trained.study, study) if name in STUDIES}) > 1:
        raise InputError(
            f"This model was trained on data={trained.data.name}. A ranker takes stories and choices, and a classifier "
            "pairs, narratives and texts."
        )


def _probed_as(study: str) -> str:
    return find_study(study).probed_as or study


def unsplit(data: Mapping[str, Any], overrides: Sequence[str]) -> dict[str, Any]:
    """Where nothing is trained, every row of a user's file is an evaluation example."""
    asked = "data.split" in map(key_of, overrides)
    return {**data, "split": False} if "split" in data and not asked else dict(data)


def _typed(job: Job, section: str, keys: set[str]) -> dict[str, Any]:
    names = {key.split(".")[1] for key in keys if key.startswith(f"{section}.")}
    return {name: job.config[section][name] for name in names}
