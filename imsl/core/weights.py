"""A trained model on disk: safetensors, with the config and tokenizer that rebuild it. No pickle."""

from pathlib import Path

from safetensors import SafetensorError
from safetensors.torch import load_model, save_model

from imsl.core.build import Config, foreign_targets, target_of
from imsl.core.errors import InputError
from imsl.core.files import atomic, write_json
from imsl.core.module import TaskModule
from imsl.core.runs import FORMAT_VERSION, Run, read_versioned
from imsl.core.task import Task

MODEL_FOLDER = Path("checkpoints/model")
WEIGHTS, BACKBONE, DESCRIPTION = "model.safetensors", "backbone", "model.json"


def save(task: Task, module: TaskModule, folder: Path) -> None:
    with atomic(folder) as draft:
        module.backbone.model.config.save_pretrained(draft / BACKBONE)
        task.tokenizer.save_pretrained(draft / BACKBONE)
        save_model(module, str(draft / WEIGHTS))
        write_json(draft / DESCRIPTION, {"format_version": FORMAT_VERSION, "config": task.config})


def find_model(path: Path) -> Path:
    """The model folder of a finished run, or `path` itself if it is one."""
    if (path / DESCRIPTION).is_file():
        return path
    run = Run.open(path)
    if run.status != "finished":
        raise InputError(f"The run in {path} is {run.status}. Type its command again to finish it.")
    if not (path / MODEL_FOLDER / DESCRIPTION).is_file():
        raise InputError(f"The run in {path} kept no weights. Train it again with checkpoint.keep=true rerun=true.")
    return path / MODEL_FOLDER


def read_config(folder: Path, trust_code: bool = False) -> Config:
    config = read_versioned(folder / DESCRIPTION)["config"]
    foreign = foreign_targets(config)
    if foreign and not trust_code:
        raise InputError(
            f"{folder} names code from outside this project: {', '.join(foreign)}. "
            "Pass trust_code=true if you trust it."
        )
    return config


def restore(folder: Path, config: Config) -> tuple[Task, TaskModule]:
    task = target_of(config["task"])(config, str(folder / BACKBONE))
    module = task.build_module()
    load_into(module, folder)
    return task, module.eval()


def load_into(module: TaskModule, folder: Path) -> None:
    try:
        load_model(module, folder / WEIGHTS)
    except (SafetensorError, OSError) as error:
        raise InputError(f"{folder / WEIGHTS} is missing or damaged: {error}") from error
