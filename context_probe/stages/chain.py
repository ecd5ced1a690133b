"""A stage is a job of its own, under OUTPUT/stages, so it runs once however many systems, corpora and seeds need it."""

from pathlib import Path
from typing import Any

from transformers import PreTrainedModel

from context_probe.stages.config import StageConfig
from imsl.config.schema import JobConfig
from imsl.config.targets import TRAINING_ONLY, foreign_targets
from imsl.data.runs import stages_folder
from imsl.models.saved import SavedModel
from imsl.systems.model import restore

# A job with a value for `init` has no earlier stage. But a config without the key would pass for one of release 0.1.0.
INHERITED = ("scale", "execution", "logger", "dry_run", "rerun", "revisions", "init")


def stage_config(config: JobConfig, name: str, stage: StageConfig, **sections: Any) -> dict[str, Any]:
    """The job's model and hardware, with the stage's own data, seed and recipe."""
    job, data = config.to_dict(), stage.data.to_dict()
    if "beside_path" in data:
        data["beside_path"] = job["data"].get("beside_path") or config.data.path
    return {
        **{key: job[key] for key in INHERITED if key in job},
        **sections,
        "study": "stage",
        "system": name,
        "task": stage.task.to_dict(),
        "data": data,
        "seed": stage.seed,
        "output": stages_folder(config.output),
        "backbone": {**job["backbone"], "pooling": "auto", "max_length": stage.max_length},
        "batch": {**job["batch"], "size": stage.batch_size},
        "optimizer": {"lr": stage.lr, "weight_decay": 0.0, "warmup": 0.0, "schedule": "constant"},
        "checkpoint": {**job["checkpoint"], "select": "last", "keep": True},
        "trainer": {**job["trainer"], "max_epochs": stage.epochs},
    }


def stage_model(config: JobConfig) -> PreTrainedModel:
    """The model as the job's earlier stage left it, running plainly. A job's own foreign code is trusted there too."""
    saved = SavedModel.open(Path(str(config.stage_path)), bool(foreign_targets(config.to_dict(), TRAINING_ONLY)))
    here = saved.config.replace({"execution": "padded", "backbone": config.backbone.to_dict()})
    return restore(saved, here)[1].backbone.model
