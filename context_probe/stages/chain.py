"""A stage is a job of its own, under OUTPUT/stages, so it runs once however many systems, corpora and seeds need it."""

from pathlib import Path
from typing import Any

from transformers import PreTrainedModel

from imsl.core import weights
from imsl.core.build import Config
from imsl.core.saved import SavedModel

STAGES = "stages"
INHERITED = ("scale", "execution", "logger", "dry_run")


def stage_config(config: Config, name: str, stage: Config, **sections: Config) -> dict[str, Any]:
    """The job's model and hardware, with the stage's own data, seed and recipe."""
    output = config["output"] if config["study"] == "stage" else str(Path(str(config["output"])) / STAGES)
    data = dict(stage["data"])
    if "beside_path" in data:
        data["beside_path"] = config["data"].get("beside_path") or config["data"]["path"]
    return {
        **{key: config[key] for key in INHERITED},
        **sections,
        "study": "stage",
        "system": name,
        "task": stage["task"],
        "data": data,
        "seed": stage["seed"],
        "output": output,
        "rerun": False,
        "backbone": {**config["backbone"], "pooling": "auto", "max_length": stage["max_length"]},
        "batch": {**config["batch"], "size": stage["batch_size"]},
        "optimizer": {"lr": stage["lr"], "weight_decay": 0.0, "warmup": 0.0, "schedule": "constant"},
        "checkpoint": {**config["checkpoint"], "select": "last", "keep": True},
        "trainer": {**config["trainer"], "max_epochs": stage["epochs"]},
    }


def stage_model(config: Config) -> PreTrainedModel:
    """The model as the job's earlier stage left it."""
    saved = SavedModel.open(Path(config["stage_path"]), trust_code=True)  # the job's own config named that code
    here = {"execution": "padded", "backbone": config["backbone"]}  # a plain model, which the job wraps itself
    return weights.restore(saved, {**saved.config, **here})[1].backbone.model
