"""One rank's part in a job: build the Trainer, fit, and score every evaluation example."""

import inspect
from pathlib import Path

import lightning as L
from lightning.pytorch.plugins.environments import LightningEnvironment
from lightning.pytorch.strategies import DDPStrategy
from lightning.pytorch.utilities.exceptions import MisconfigurationException

from imsl.core import hardware, weights
from imsl.core.build import Config
from imsl.core.callbacks import BestWeights, Progress, ResumePoint, WholeCheckpoints
from imsl.core.errors import InputError, require_choice, require_number
from imsl.core.files import remove
from imsl.core.module import TaskModule
from imsl.core.saved import MODEL_FOLDER, SavedModel
from imsl.core.task import Task
from imsl.fast import graphs
from imsl.fast.accelerate import accelerate
from imsl.models.tuning import is_trained

RESUME_FILE = Path("checkpoints/last.ckpt")
# What the project sets itself, or what would score some examples twice or not at all.
RESERVED = {
    "logger", "callbacks", "plugins", "default_root_dir", "enable_checkpointing", "use_distributed_sampler",
    "limit_predict_batches", "overfit_batches", "fast_dev_run", "barebones",
}  # fmt: skip


def check_trainer(config: Config) -> None:
    settings, checkpoint = config["trainer"], config["checkpoint"]
    known = inspect.signature(L.Trainer.__init__).parameters
    for key in settings:
        if key not in known:
            raise InputError(f"trainer.{key} is not an argument of Lightning's Trainer.")
        if key in RESERVED:
            raise InputError(f"trainer.{key} is set by imsl itself. For a quick trial, use trainer.max_steps=2.")
    require_choice("trainer.strategy", settings["strategy"], ("auto", "ddp"))
    require_number("trainer.max_steps", settings["max_steps"], -1, whole=True)
    if settings["max_epochs"] not in (None, -1) or settings["max_steps"] < 0:
        require_number("trainer.max_epochs", settings["max_epochs"], 0, whole=True)
    require_number("trainer.accumulate_grad_batches", settings["accumulate_grad_batches"], 1, whole=True)
    require_number("trainer.gradient_clip_val", settings["gradient_clip_val"] or 0, 0)
    require_choice("checkpoint.select", checkpoint["select"], ("last", "best"))
    require_number("checkpoint.every_minutes", checkpoint["every_minutes"], 0)
    require_number("checkpoint.every_steps", checkpoint["every_steps"] or 1, 1, whole=True)
    require_number("seed", config["seed"], 0, 2**32 - 1, whole=True)
    try:
        on_one_cpu = {"accelerator": "cpu", "devices": 1, "num_nodes": 1, "strategy": "auto", "precision": 32}
        L.Trainer(**settings | on_one_cpu, logger=False)
    except (MisconfigurationException, TypeError, ValueError) as error:
        raise InputError(f"trainer: {error}") from error


def build_trainer(task: Task, folder: Path) -> L.Trainer:
    settings, checkpoint = dict(task.config["trainer"]), task.config["checkpoint"]
    if settings["strategy"] == "ddp" or hardware.device_count(settings) * settings["num_nodes"] > 1:
        settings["strategy"] = DDPStrategy(gradient_as_bucket_view=True, broadcast_buffers=False)
    callbacks: list[L.Callback] = [
        ResumePoint(folder / RESUME_FILE, checkpoint["every_minutes"], checkpoint["every_steps"])
    ]
    if checkpoint["select"] == "best":
        callbacks.append(BestWeights(f"{task.data.validation_split}/accuracy"))
    if settings["enable_progress_bar"]:
        callbacks.append(Progress())
    return L.Trainer(
        **settings,
        default_root_dir=folder,
        logger=False,
        callbacks=callbacks,
        # The ranks are started for Lightning, so it must not take its bearings from Slurm or start its own.
        plugins=[LightningEnvironment(), WholeCheckpoints()],
        enable_checkpointing=False,
        use_distributed_sampler=False,
    )


def make_ready(task: Task, module: TaskModule, trainer: L.Trainer, folder: Path) -> dict[str, float]:
    """Loads the weights of a job that has them already, and applies the fast paths. Returns their trials' errors."""
    if task.saved or (folder / MODEL_FOLDER).exists():
        weights.load_into(module, task.saved or SavedModel.open(folder / MODEL_FOLDER, trust_code=True))
    plan = task.data.plan(trainer) if _must_train(task, module, trainer, folder) else []
    packs = [pack for epoch in plan for step in epoch for pack in step]
    return accelerate(task, module, packs, trainer.world_size > 1, folder)


def _must_train(task: Task, module: TaskModule, trainer: L.Trainer, folder: Path) -> bool:
    is_done = task.saved or (folder / MODEL_FOLDER).exists()
    return not is_done and 0 not in (trainer.max_epochs, trainer.max_steps) and is_trained(module)


def fit_and_score(task: Task, module: TaskModule, trainer: L.Trainer, folder: Path) -> None:
    """Leaves every evaluation example's output in `module.outputs`. Takes up an interrupted job where it stopped."""
    data, model_folder, resume_file = task.data, folder / MODEL_FOLDER, folder / RESUME_FILE
    if _must_train(task, module, trainer, folder):
        module.validation_metrics = task.validation_metrics
        trainer.fit(module, datamodule=data, ckpt_path=resume_file if resume_file.exists() else None)
        module.zero_grad()
        graphs.release(module.backbone)  # evaluation can use their memory
    if trainer.is_global_zero and task.config["checkpoint"]["keep"] and not model_folder.exists():
        weights.save(task, module, model_folder)
        remove(resume_file)
    if data.unscored(module.outputs):
        trainer.predict(module, datamodule=data, return_predictions=False)
    if trainer.is_global_zero:
        remove(resume_file)
