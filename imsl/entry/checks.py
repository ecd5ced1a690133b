"""Checking every job of a sweep before any trains, and giving each the identity of its result."""

import inspect
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from imsl.core import hardware, pretrained
from imsl.core.build import Config, foreign_targets, target_of
from imsl.core.errors import InputError
from imsl.core.files import file_digest, fingerprint
from imsl.core.keys import NO_EFFECT
from imsl.core.runs import flatten
from imsl.core.training import check_trainer
from imsl.core.wandb_mode import resolve_mode
from imsl.core.weights import open_task
from imsl.entry import torchrun
from imsl.entry.jobs import CheckedJob, Job, Refusal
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
    resolved = hardware.resolve_trainer({**job.config["trainer"], **torchrun.trainer_settings()})
    trainer, places = place(job.config.get("placement", "ddp"), resolved)
    config = {**job.config, "trainer": trainer, "batch": hardware.resolve_batch(job.config["batch"], trainer)}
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
        stage = check(Job(stage_config["system"], stage_config))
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
        "stand_ins": list(dict.fromkeys(task.stand_ins() + (stage.facts["stand_ins"] if stage else []))),
    }
    content = [summary.fingerprint, facts["model"]["revision"], task.other_inputs(), _foreign_code(config)]
    content += [stage.id] if stage else []
    ranks = 1 if model is None else processes * trainer["num_nodes"]
    variant = fingerprint([_deciding_keys(config), ranks, content])[:10]
    checked = CheckedJob(
        job.name, config, fingerprint([variant, config["seed"]])[:10], variant, processes, facts, places, stage
    )
    if config["dry_run"] or not checked.is_due:
        return checked
    task.check_tokens()
    keeps = model is not None and config["checkpoint"]["keep"] and not checked.is_finished
    return replace(checked, kept_bytes=task.stored_bytes() if keeps else 0)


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
