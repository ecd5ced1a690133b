"""Checking a job before anything trains, and resolving what its config leaves to the machine."""

from dataclasses import replace

from imsl.config.schema import JobConfig
from imsl.data.runs import flatten
from imsl.errors import InputError
from imsl.jobs import torchrun
from imsl.jobs.identity import identify
from imsl.jobs.job import CHOSEN_FOR_SPEED, CheckedJob, Job
from imsl.jobs.resources import place
from imsl.training import hardware
from imsl.training.loggers import logger_settings
from imsl.training.task import ModelTask, open_task
from imsl.training.trainer import check_trainer


def check(job: Job) -> CheckedJob:
    config = JobConfig.of(job.config)
    automatic = {key: "auto" for key in CHOSEN_FOR_SPEED if flatten(job.config).get(key) == "auto"}
    config = config.replace(torchrun.trainer_settings())
    config, environments = place(hardware.resolve(config, trains=not config.is_probe))
    task = open_task(config.replace(logger_settings(config.logger)))
    task.check()
    config, has_model, stage = task.config, isinstance(task, ModelTask), None
    check_trainer(config, task.data)
    if has_model:
        without_flash = config.trainer.accelerator == "cuda" and not hardware.uses_flash(config.trainer)
        config = config.replace({"execution": task.execution(packed_is_slow=without_flash)})
        if not task.source.saved and (earlier := task.earlier_stage()):
            stage = check(Job(earlier["system"], JobConfig.of(earlier).replace(automatic).to_dict()))
            config = config.replace({"stage_path": str(stage.find_folder().absolute())})

    processes = len(config.trainer.device_indices) if has_model else 1
    ranks = processes * config.trainer.num_nodes if has_model else 1
    revision = task.source.revision if has_model else None
    facts = {
        "scale": config.scale,
        "execution": config.execution if has_model else None,
        "data": {**vars(task.data.summary), "notes": task.notes()},
        "model": {"name": config.backbone.name, "revision": revision},
        "hardware_notes": hardware.notes(config) if has_model else [],
        "stand_ins": list(dict.fromkeys(task.stand_ins() + (stage.facts["stand_ins"] if stage else []))),
    }
    inputs = [task.data.summary.fingerprint, revision, task.other_inputs()]
    ids = identify(config.replace(automatic), ranks, inputs, stage.id if stage else None)
    # As a plain JobConfig, which the command can unpickle without importing the study and so torch.
    checked = CheckedJob(job.name, JobConfig.of(config), *ids, processes, facts, environments, stage, automatic)
    if config.dry_run or not checked.is_due or not has_model:
        return checked
    _require_memory(task)
    task.check_tokens()
    if not config.checkpoint.keep or checked.is_finished:
        return checked
    count = task.source.weight_count
    return replace(checked, kept_bytes=4 * (count.trained + (count.frozen if task.stores_frozen_weights else 0)))


def _require_memory(task: ModelTask) -> None:
    """From the model's config alone, so that a model that cannot fit is not downloaded first."""
    trainer = task.config.trainer
    trains = not task.saved and trainer.takes_steps
    needed, available = task.source.memory_bytes(trains), hardware.memory_per_process(trainer)
    if needed > available:
        what = "weights, gradients and optimiser" if trains and task.source.weight_count.trained else "weights"
        lighter = "tuning.method=lora or head, or " if trains and task.config.tuning.method in {"full", "top"} else ""
        raise InputError(
            f"The {what} of {task.source.name} need {needed / 1e9:,.1f} GB, and each "
            f"{'GPU' if trainer.accelerator == 'cuda' else 'process'} has {available / 1e9:,.1f} GB. "
            f"Choose {lighter}a smaller backbone.name."
        )
