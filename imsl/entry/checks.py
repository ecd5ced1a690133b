"""Checking every job of a sweep before any trains, and giving each the identity of its result."""

import inspect
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from imsl.core import hardware, pretrained
from imsl.core.build import Config, foreign_targets, target_of, with_value
from imsl.core.errors import InputError
from imsl.core.files import file_digest, fingerprint
from imsl.core.keys import NO_EFFECT
from imsl.core.runs import flatten
from imsl.core.task import Task
from imsl.core.training import check_trainer
from imsl.core.wandb_mode import resolve_mode
from imsl.core.weights import open_task
from imsl.entry import torchrun
from imsl.entry.jobs import CHOSEN_FOR_SPEED, CheckedJob, Job, Refusal, with_auto
from imsl.entry.placement import place

# These count through what they lead to: the files' and models' content, the values of a recipe, the number of ranks.
COUNTED_OTHERWISE = (
    "model", "backbone.name", "data.source", "data.encoding", "recipe", "knowledge.batch_size",
    "trainer.strategy", "trainer.devices", "trainer.num_nodes",
)  # fmt: skip
FILE_ENDINGS = ("path", "_overrides", "_labels")


def check_all(jobs: Sequence[Job]) -> list[CheckedJob | Refusal]:
    results: list[CheckedJob | Refusal] = []
    for job in jobs:
        try:
            results.append(check(job))
        except InputError as error:
            results.append(Refusal(job.name, str(error)))
    return results


def check(job: Job) -> CheckedJob:
    given = flatten(job.config)
    automatic = [key for key in CHOSEN_FOR_SPEED if given.get(key) == "auto"]
    trains = job.config["system"] != "probe"
    resolved = hardware.resolve_trainer({**job.config["trainer"], **torchrun.trainer_settings()}, trains)
    trainer, places = place(job.config.get("placement", "ddp"), resolved)
    config = {**job.config, "trainer": trainer, "batch": hardware.resolve_batch(job.config["batch"], trainer)}
    if "backbone.kernels" in given:
        config = with_value(config, "backbone.kernels", hardware.resolve_kernels(given["backbone.kernels"], trainer))
    check_trainer(config)
    if config["logger"]["name"] == "wandb":
        config["logger"] = {**config["logger"], "mode": resolve_mode(config["logger"]["mode"])}
    task = open_task(config)
    summary = task.data.summary
    task.check()
    model = config["backbone"]["name"]
    if model is not None:
        without_flash = trainer["accelerator"] == "cuda" and not hardware.uses_flash(trainer)
        config["execution"] = task.execution(without_flash)
    stage = None
    if not task.saved and (stage_config := task.earlier_stage()):
        stage = check(Job(stage_config["system"], with_auto(stage_config, automatic)))
        config["stage_path"] = str(stage.find_folder().absolute())
    processes = 1 if model is None else hardware.device_count(trainer)
    facts: dict[str, Any] = {
        "scale": config["scale"],
        "execution": model and config["execution"],
        "data": {**vars(summary), "notes": task.notes()},
        "model": {
            "name": model,
            "revision": task.saved.digest() if task.saved else model and pretrained.revision(model),
        },
        "hardware_notes": [] if model is None else hardware.notes(config),
        "stand_ins": list(dict.fromkeys(task.stand_ins() + (stage.facts["stand_ins"] if stage else []))),
    }
    content = [summary.fingerprint, facts["model"]["revision"], task.other_inputs(), _foreign_code(config)]
    content += [stage.id] if stage else []
    ranks = 1 if model is None else processes * trainer["num_nodes"]
    variant = fingerprint([_deciding_keys(with_auto(config, automatic)), ranks, content])[:10]
    identity = fingerprint([variant, config["seed"]])[:10]
    checked = CheckedJob(job.name, config, identity, variant, processes, facts, places, stage, automatic=automatic)
    if config["dry_run"] or not checked.is_due:
        return checked
    if model is not None:
        require_memory(task)
    task.check_tokens()
    keeps = model is not None and config["checkpoint"]["keep"] and not checked.is_finished
    return replace(checked, kept_bytes=task.stored_bytes() if keeps else 0)


def require_memory(task: Task) -> None:
    """From the model's config alone, so that a model that cannot fit is not downloaded first."""
    trainer = task.config["trainer"]
    trains = not task.saved and 0 not in (trainer["max_epochs"], trainer["max_steps"])
    needed, available = task.weight_count.memory_bytes(task.weights_dtype, trains), hardware.memory_per_process(trainer)
    if needed > available:
        what = "weights, gradients and optimiser" if trains and task.weight_count.trained else "weights"
        lighter = "tuning.method=lora or head, or " if trains and task.tuning.method in {"full", "top"} else ""
        raise InputError(
            f"The {what} of {task.config['backbone']['name']} need {needed / 1e9:,.1f} GB, and each "
            f"{'GPU' if trainer['accelerator'] == 'cuda' else 'process'} has {available / 1e9:,.1f} GB. "
            f"Choose {lighter}a smaller backbone.name."
        )


def _deciding_keys(config: Config) -> dict[str, Any]:
    return {
        key: float(value) if type(value) is int else value  # gamma=2 and gamma=2.0 are one job
        for key, value in flatten(config).items()
        if key != "seed" and not key.startswith(NO_EFFECT + COUNTED_OTHERWISE) and not key.endswith(FILE_ENDINGS)
    }


def _foreign_code(config: Config) -> list[str]:
    """A user who edits their own loss or head must not be handed its old result."""
    modules = (inspect.getmodule(target_of({"_target_": target})) for target in foreign_targets(config))
    return [file_digest(Path(file)) for module in modules if (file := getattr(module, "__file__", None))]
