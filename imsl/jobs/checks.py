"""Checking a job before anything trains, and resolving what its config leaves to the machine."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace

from imsl.config.composition import key_of
from imsl.config.schema import JobConfig
from imsl.data.runs import flatten
from imsl.errors import InputError
from imsl.jobs import earlier, pins, torchrun
from imsl.jobs.folders import RERUN
from imsl.jobs.identity import code_of, identify, needs_new_id
from imsl.jobs.job import CHOSEN_FOR_SPEED, CheckedJob, Job
from imsl.jobs.overrides import job_name
from imsl.jobs.partial import partial_jobs
from imsl.jobs.resources import place
from imsl.jobs.typed_keys import KeyUse, require_read
from imsl.jobs.work import work_of
from imsl.models import pretrained
from imsl.models.saved import MODEL_FOLDER
from imsl.training import hardware
from imsl.training.loggers import logger_settings
from imsl.training.task import ModelTask, Task, open_task
from imsl.training.trainer import check_trainer


def check_typed(jobs: Sequence[Job]) -> None:
    """Refuses a typed key that none of a command's jobs reads. It needs neither their data nor their hardware."""

    def use_of(job: Job) -> KeyUse | None:
        with suppress(InputError):  # `check` reports it
            return KeyUse.of(open_task(JobConfig.of(job.config)))
        return None

    require_read([(job.typed, use_of(job)) for job in jobs])
    named = {value for job in jobs for value in flatten(job.config).values() if isinstance(value, str)}
    for pin in (pin for job in jobs if "revisions" in job.typed for pin in JobConfig.of(job.config).revisions):
        if pin.rpartition("@")[0] not in named:
            raise InputError(f"revisions: {pin} has no effect. Write NAME@COMMIT, for a model that a job uses.")


def check(job: Job) -> CheckedJob:
    """The job with its id and its resolved config. Raises InputError for whatever is wrong with its input."""
    checked, task = _identified(job)
    if not checked.find_folder().exists():
        checked, task = _with_the_folders_splits(checked, task)
    if not checked.find_folder().exists():
        checked, task = _as_stored_earlier(checked, task)
    if not checked.find_folder().exists():  # a run that is stored already must stay within its command's reach
        for key, reason in task.idle_keys().items():
            if key in job.typed:
                raise InputError(f"{key} has no effect: {reason}.")
    if checked.config.dry_run or not isinstance(task, ModelTask) or not checked.is_due:
        return checked
    return _ready_to_run(checked, task)


def keeps_stored_splits(job: Job) -> bool:
    """Whether the job will divide its data by size, because the runs in its output folder did."""
    if not any(earlier.stored_jobs(job.output)):
        return False
    checked, task = _identified(job)
    return not checked.find_folder().exists() and _with_the_folders_splits(checked, task)[0] is not checked


def _with_the_folders_splits(job: CheckedJob, task: Task) -> tuple[CheckedJob, Task]:
    """The job under `data.division=by_size`, if its output folder holds runs that divided its data in that way."""
    if stored_jobs := earlier.divided_by_size(job):
        config = JobConfig.of(job.source.config).replace({"data.division": "by_size"})
        with suppress(InputError):
            by_size, its_task = _identified(replace(job.source, config=config.to_dict()))
            if any(stored.has_data_of(by_size) for stored in stored_jobs):
                return by_size, its_task
    return job, task


def _as_stored_earlier(job: CheckedJob, task: Task) -> tuple[CheckedJob, Task]:
    """The job as an earlier release stored it in the output folder, for any seed. If none did, the job as it is."""
    for stored in earlier.with_same_settings(job, task):
        candidate = stored.as_job(job, task)
        with suppress(InputError):  # the stored job cannot run on this data, so it is another job
            again, its_task = _identified(candidate)
            if again.id != stored.id or _inputs(again) != _inputs(job):
                continue
            has_same_length = again.config.backbone.max_length == job.config.backbone.max_length
            if has_same_length or not stored.cuts_inputs(its_task):
                return _identified(earlier.with_seed_and_fold(candidate, job))
    return job, task


def _inputs(job: CheckedJob) -> tuple[str, str | None]:
    return job.facts["data"]["fingerprint"], job.facts["model"]["revision"]


def _identified(job: Job) -> tuple[CheckedJob, Task]:
    config = JobConfig.of(job.config)
    automatic = {key: "auto" for key in CHOSEN_FOR_SPEED if flatten(job.config).get(key) == "auto"}
    config = config.replace({**torchrun.trainer_settings(), "revisions": config.revisions + pins.of_folder(job.output)})
    config, environments = place(hardware.resolve(config, trains=not config.is_probe))
    task = open_task(config.replace(logger_settings(config.logger, "logger.mode" in job.typed)))
    if needs_new_id(task.config, job.typed):
        task = open_task(task.config.replace({"init": None}))
    task.check()
    use, has_model, stage = KeyUse.of(task), isinstance(task, ModelTask), None
    # A section that nothing reads is not stored, or a report would take a `loss` for the one that was trained with.
    strays = {key for key in task.config.model_extra or () if key in job.typed and use.reason(key)}
    config = task.config.of({key: value for key, value in task.config.to_dict().items() if key not in strays})
    config = config.replace(task.settled_keys() | task.implied_keys(job.typed))
    check_trainer(
        config, task.data, must_select="checkpoint.select" in job.typed and not use.reason("checkpoint.select")
    )
    revisions = [pin for model in task.models() if (pin := pretrained.pin(model))] if has_model else []
    if has_model:
        without_flash = config.trainer.accelerator == "cuda" and not hardware.uses_flash(config.trainer)
        config = config.replace({"execution": task.execution(packed_is_slow=without_flash)})
        if not task.source.saved and (earlier := task.earlier_stage()):
            values = JobConfig.of(earlier).replace(automatic).to_dict()
            stage = check(replace(job, name=earlier["system"], config=values, typed=job.typed & {"logger.mode"}))
            config = config.replace({"stage_path": str(stage.find_folder().absolute())})
    partials = [check(fold) for fold in partial_jobs(job)] if has_model and task.needs_partial_model else []
    if partials:
        config = config.replace({"partial.paths": [str(fold.find_folder().absolute()) for fold in partials]})
    # A revision that the user named holds for this job alone.
    new_pins = [] if config.backbone.revision or JobConfig.of(job.config).revisions else revisions
    config = config.replace({"revisions": revisions, "backbone.revision": None})

    processes = len(config.trainer.device_indices) if has_model else 1
    ranks = processes * config.trainer.num_nodes if has_model else 1
    revision = task.source.revision if has_model else None
    facts = {
        "scale": config.scale,
        "code": code_of(config, use),
        "execution": config.execution if has_model else None,
        "data": {**vars(task.data.summary), "notes": task.notes(), "doubts": task.doubts()},
        "model": {"name": config.backbone.name, "revision": revision},
        "hardware_notes": hardware.notes(config) if has_model else [],
        "stand_ins": list(dict.fromkeys(task.stand_ins() + (stage.facts["stand_ins"] if stage else []))),
    }
    inputs = [task.data.summary.fingerprint, revision, task.other_inputs(), *(fold.id for fold in partials)]
    ids = identify(config.replace(automatic), use, ranks, inputs, stage.id if stage else None, task.data.left_out)
    read = [line for line in job.overrides if not (key_of(line) in job.typed and use.reason(key_of(line)))]
    name = job.name if len(read) == len(job.overrides) else job_name(read) or config.system
    # As a plain JobConfig, which the command can unpickle without importing the study and so torch.
    checked = CheckedJob(
        name, JobConfig.of(config), *ids, processes, facts, environments, stage, automatic, job, new_pins, partials
    )
    return checked, task


def _ready_to_run(checked: CheckedJob, task: ModelTask) -> CheckedJob:
    """The slow checks, which only a job that is about to run gets, and the time and the disk that it will need."""
    config = checked.config
    _require_memory(task)
    if checked.partials:  # they have yet to run, so the repair cannot be applied
        open_task(config.replace({"repair": None})).check_tokens()
    else:
        task.check_tokens()
    checked, folder = replace(checked, work=work_of(task)), checked.find_folder()
    if not config.checkpoint.keep or ((folder / RERUN if checked.is_finished else folder) / MODEL_FOLDER).exists():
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
