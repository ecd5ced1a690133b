"""The jobs of a partial model: one for each fold, so that no training example is predicted by a model that saw it."""

from dataclasses import replace

from imsl.conditions.context import PARTIAL
from imsl.config.schema import JobConfig
from imsl.config.targets import CONTEXT_CHANGE
from imsl.data.runs import stages_folder
from imsl.jobs import pins
from imsl.jobs.job import Job
from imsl.models.saved import SavedModel


def partial_jobs(job: Job) -> list[Job]:
    """The job's own system and recipe, without all that its seeds, its repairs and its diagnosis differ in."""
    config = JobConfig.of(job.config)
    changes = {
        "perturbation": {"name": PARTIAL, "_target_": CONTEXT_CHANGE, "change": PARTIAL},
        "seed": config.partial.seed,
        "output": stages_folder(config.output),
        "revisions": config.revisions + pins.of_folder(job.output),
        "checkpoint.keep": False,
        **{"repair": None, "partial.paths": [], "data_map": {}, "objective": None},
        **{"conditions": [], "perturbations": {}, "evaluate": None, "limit": None},
        **{"data.contrast_path": None, "data.contrast_dev_path": None, "context.default_class": None},
    }
    if config.init:  # whose weights may have been trained on every fold
        start = SavedModel.find(config.init, config.trust_code, key="init")
        changes |= {"init": None, "backbone.name": start.config.backbone.name}
    # As if typed, so that the folds divide the data as this job does, whatever their own folder holds.
    settled = {"data.division"} if "division" in config.data.to_dict() else set()
    return [
        replace(
            job,
            name=f"partial model of {config.system} on {config.data.name}, fold {fold}",
            config=config.replace({**changes, "partial.fold": fold}).to_dict(),
            overrides=(),
            typed=job.typed & {"logger.mode", "partial.folds", "partial.seed"} | settled,
        )
        for fold in range(config.partial.folds)
    ]
