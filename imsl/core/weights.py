"""Writing a trained model as safetensors, and bringing it back. No pickle."""

from pathlib import Path

from safetensors import SafetensorError
from safetensors.torch import load_model, save_file, save_model

from imsl.core import pretrained
from imsl.core.build import Config, target_of
from imsl.core.errors import InputError
from imsl.core.files import atomic, write_json
from imsl.core.module import TaskModule
from imsl.core.runs import FORMAT_VERSION
from imsl.core.saved import BACKBONE, DESCRIPTION, WEIGHTS, SavedModel
from imsl.core.task import Task


def open_task(config: Config) -> Task:
    """The task of a job. `model_path` names a saved model that it evaluates, in place of training one."""
    path = config.get("model_path")
    return target_of(config["task"])(config, SavedModel.open(Path(path), config["trust_code"]) if path else None)


def save(task: Task, module: TaskModule, folder: Path, whole: bool = False) -> None:
    """Frozen pretrained weights are left out unless `whole`: a head on a 7B model takes kilobytes."""
    with atomic(folder) as draft:
        module.backbone.model.config.save_pretrained(draft / BACKBONE)
        task.tokenizer.save_pretrained(draft / BACKBONE)
        if whole or not module.untouched:
            base_revision = None
            save_model(module, str(draft / WEIGHTS))
        else:
            base_revision = pretrained.revision(task.config["backbone"]["name"])
            own = {name: w.detach() for name, w in module.named_parameters() if w not in module.untouched}
            save_file(own, draft / WEIGHTS)
        description = {"format_version": FORMAT_VERSION, "base_revision": base_revision, "config": task.config}
        write_json(draft / DESCRIPTION, description)


def restore(saved: SavedModel, config: Config | None = None) -> tuple[Task, TaskModule]:
    """On the CPU, in evaluation mode. `config` is the saved one with changes that leave the weights' shapes alone."""
    config = config or saved.config
    task = target_of(config["task"])(config, saved)
    module = task.build_module()
    load_into(module, saved)
    return task, module.eval()


def load_into(module: TaskModule, saved: SavedModel) -> None:
    file = saved.folder / WEIGHTS
    try:
        missing, unexpected = load_model(module, file, strict=False)
    except (SafetensorError, OSError, RuntimeError) as error:
        raise InputError(f"{file} is damaged: {str(error).splitlines()[0]}") from error
    if saved.base_revision is not None:
        own = {name for name, weight in module.named_parameters() if weight not in module.untouched}
        missing = [name for name in missing if name in own]
    if strays := [*missing, *unexpected]:
        raise InputError(f"{file} does not fit the model that its config describes; see the weight {strays[0]}.")
