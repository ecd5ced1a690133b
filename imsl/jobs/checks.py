"""Checking a job before anything trains, and resolving what its config leaves to the machine."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from imsl.conditions.context import NO_PARTIAL_INPUT
from imsl.config.composition import key_of
from imsl.config.schema import JobConfig
from imsl.data.runs import flatten
from imsl.errors import InputError
from imsl.jobs import pins, stored, torchrun
from imsl.jobs.folders import RERUN
from imsl.jobs.identity import code_of, identify
from imsl.jobs.job import CHOSEN_FOR_SPEED, CheckedJob, Job
from imsl.jobs.key_use import KeyUse, require_read
from imsl.jobs.overrides import job_name
from imsl.jobs.partial import partial_jobs
from imsl.jobs.resources import place
from imsl.jobs.stored import Identified
from imsl.jobs.work import work_of
from imsl.models import pretrained
from imsl.models.saved import MODEL_FOLDER
from imsl.systems.base import System, build_system
from imsl.systems.model import ModelSystem
from imsl.training import hardware
from imsl.training.loggers import logger_settings
from imsl.training.trainer import check_trainer


def check_typed(jobs: Sequence[Job]) -> None:
    """Refuses a typed key that none of a command's jobs reads. It needs neither their data nor their hardware."""
    require_read([(job.typed, _key_use(job)) for job in jobs])

    named = set()
    for job in jobs:
        named |= {value for value in flatten(job.config).values() if isinstance(value, str)}
    for job in jobs:
        typed_pins = JobConfig.of(job.config).revisions if "revisions" in job.typed else []
        for pin in typed_pins:
            if pin.rpartition("@")[0] not in named:
                raise InputError(f"revisions: {pin} has no effect. Write NAME@COMMIT, for a model that a job uses.")


def check(job: Job) -> CheckedJob:
    """The job with its id and its resolved config. Raises InputError for whatever is wrong with its input."""
    checked, system = stored.as_stored(_identified(job), _identified)

    # A run that is stored already must stay within its command's reach.
    if not checked.find_folder().exists():
        for key, reason in system.idle_keys().items():
            if key in job.typed:
                raise InputError(f"{key} has no effect: {reason}.")

    if isinstance(system, ModelSystem) and checked.is_due and not checked.config.dry_run:
        return _ready_to_run(checked, system)
    return checked


def keeps_stored_splits(job: Job) -> bool:
    """Whether the job will divide its data by size, because the runs in its output folder did."""
    if not any(stored.stored_jobs(job.output)):
        return False
    own = _identified(job)
    return not own.job.find_folder().exists() and stored.with_stored_division(own, _identified) is not own


def _key_use(job: Job) -> KeyUse | None:
    try:
        return KeyUse.of(build_system(JobConfig.of(job.config)))
    except InputError:  # `check` reports it
        return None


def _identified(job: Job) -> Identified:
    """Checks the job's input, and computes its id."""
    given = JobConfig.of(job.config)
    automatic = {key: "auto" for key in CHOSEN_FOR_SPEED if flatten(job.config).get(key) == "auto"}

    # What the machine decides: the devices, the precision, the logger's mode, and the commits of the models.
    config = given.replace({**torchrun.trainer_settings(), "revisions": given.revisions + pins.of_folder(job.output)})
    config = hardware.resolve(config, trains=not config.only_evaluates)
    config, environments = place(config)
    config = config.replace(logger_settings(config.logger, "logger.mode" in job.typed))

    # The system reads the data, and checks it and its own keys.
    system = build_system(config)
    system.check()
    use = KeyUse.of(system)
    must_select = "checkpoint.select" in job.typed and not use.reason("checkpoint.select")
    check_trainer(system.config, system.data, must_select)

    # The jobs that must finish before this one are checked in the same way.
    stage = _stage_of(job, system, automatic)
    partials = _partial_model_of(job, system)

    config = _config_to_store(job, system, use, stage, partials)
    facts = _facts(config, system, use, stage)
    processes = len(config.trainer.device_indices) if system.has_model else 1
    ranks = processes * config.trainer.num_nodes if system.has_model else 1
    other_inputs = {**system.data.other_inputs, **system.other_inputs()}
    inputs = [facts["model"]["revision"], other_inputs, *(fold.id for fold in partials)]
    identity = identify(config.replace(automatic), use, system.data, ranks, inputs, stage.id if stage else None)

    checked = CheckedJob(
        name=_name_without_unread_keys(job, use),
        # As a plain JobConfig, which the command can unpickle without importing the system, and so torch.
        config=JobConfig.of(config),
        id=identity.id,
        variant=identity.variant,
        processes=processes,
        facts=facts,
        environments=environments,
        stage=stage,
        automatic=automatic,
        source=job,
        # A revision that the user named holds for this job alone, and not for the others in its folder.
        pins=[] if given.backbone.revision or given.revisions else config.revisions,
        partials=partials,
    )
    return Identified(checked, system)


def _stage_of(job: Job, system: System, automatic: dict[str, str]) -> CheckedJob | None:
    """The job whose weights this one starts from, if it has one."""
    if not isinstance(system, ModelSystem) or system.source.saved:
        return None
    stage = system.earlier_stage()
    if stage is None:
        return None
    config = JobConfig.of(stage).replace(automatic).to_dict()
    return check(replace(job, name=stage["system"], config=config, typed=job.typed & {"logger.mode"}))


def _config_to_store(
    job: Job, system: System, use: KeyUse, stage: CheckedJob | None, partials: Sequence[CheckedJob]
) -> JobConfig:
    """The system's config, with all that the checks have settled."""
    changes = system.keys_to_store(job.typed)
    changes["revisions"] = []
    changes["backbone.revision"] = None  # it is among the revisions now
    if isinstance(system, ModelSystem):
        changes["revisions"] = list(filter(None, map(pretrained.pin, system.models())))
        trainer = system.config.trainer
        lacks_flash_attention = trainer.accelerator == "cuda" and not hardware.uses_flash(trainer)
        changes["execution"] = system.execution(packed_is_slow=lacks_flash_attention)
    if stage:
        changes["stage_path"] = str(stage.find_folder().absolute())
    if partials:
        changes["partial.paths"] = [str(fold.find_folder().absolute()) for fold in partials]

    # A sweep's `loss` reaches a system that has none, too. Stored, a report would take it for the one in use.
    values = system.config.to_dict()
    for key in system.config.model_extra or ():
        if key in job.typed and use.reason(key):
            del values[key]
    values.pop("keeps_stored_id", None)  # only a stored run in the job's own folder can say so
    return system.config.of(values).replace(changes)


def _facts(config: JobConfig, system: System, use: KeyUse, stage: CheckedJob | None) -> dict[str, Any]:
    """What run.json says of the job before it has run."""
    summary = system.data.summary
    stand_ins = system.stand_ins() + (stage.facts["stand_ins"] if stage else [])
    revision = system.source.revision if isinstance(system, ModelSystem) else None
    return {
        "scale": config.scale,
        "code": code_of(config, use, is_choice=not summary.classes),
        "execution": config.execution if system.has_model else None,
        "data": {**vars(summary), "notes": system.notes(), "doubts": system.doubts()},
        "model": {"name": config.backbone.name, "revision": revision},
        "prompt": system.shown_prompt(),
        "hardware_notes": hardware.notes(config) if system.has_model else [],
        "stand_ins": list(dict.fromkeys(stand_ins)),
    }


def _partial_model_of(job: Job, system: System) -> list[CheckedJob]:
    """The jobs that train it, if the job's repair needs one."""
    if not system.needs_partial_model:
        return []
    data = system.data.summary
    if not data.partial_input:
        raise InputError(
            f"This repair learns a shortcut from the input without its context, but {data.label} {NO_PARTIAL_INPUT} "
            "On single texts, only repair=class_weights can be used."
        )
    return [check(fold) for fold in partial_jobs(job)]


def _name_without_unread_keys(job: Job, use: KeyUse) -> str:
    read = [line for line in job.overrides if not (key_of(line) in job.typed and use.reason(key_of(line)))]
    if len(read) == len(job.overrides):
        return job.name
    return job_name(read) or use.system


def _ready_to_run(checked: CheckedJob, system: ModelSystem) -> CheckedJob:
    """The slow checks, which only a job that is about to run gets, and the time and the disk that it will need."""
    _require_memory(system)
    if checked.partials:  # they have yet to run, so the repair cannot be applied
        build_system(checked.config.replace({"repair": None})).check_tokens()
    else:
        system.check_tokens()

    folder = checked.find_folder() / RERUN if checked.is_finished else checked.find_folder()
    kept_bytes = 0
    if checked.config.checkpoint.keep and not (folder / MODEL_FOLDER).exists():
        count = system.source.weight_count
        kept_bytes = 4 * (count.trained + (count.frozen if system.stores_frozen_weights else 0))
    return replace(checked, work=work_of(system), kept_bytes=kept_bytes)


def _require_memory(system: ModelSystem) -> None:
    """From the model's config alone, so that a model that cannot fit is not downloaded first."""
    trainer = system.config.trainer
    trains = not system.saved and trainer.takes_steps
    needed = system.source.memory_bytes(trains)
    available = hardware.memory_per_process(trainer)
    if needed <= available:
        return

    what = "weights, gradients and optimiser" if trains and system.source.weight_count.trained else "weights"
    holder = "GPU" if trainer.accelerator == "cuda" else "process"
    lighter = "tuning.method=lora or head, or " if trains and system.config.tuning.method in ("full", "top") else ""
    raise InputError(
        f"The {what} of {system.source.name} need {needed / 1e9:,.1f} GB, and each {holder} has "
        f"{available / 1e9:,.1f} GB. Choose {lighter}a smaller backbone.name."
    )
