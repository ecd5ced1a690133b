"""Loading and exporting a trained model of either study. Torch is imported only once the folder is found sound."""

import os
from pathlib import Path
from typing import Any

from imsl.core.errors import InputError
from imsl.core.runs import find_runs
from imsl.core.saved import SavedModel


def load(
    path: str | os.PathLike[str],
    *,
    device: str = "auto",
    precision: str = "auto",
    trust_code: bool = False,
    knowledge_path: str | None = None,
) -> Any:
    """The model of a run folder or an export: a `StoryModel` or a `PairModel`, each with `score` and `score_many`."""
    saved = open_model(path, trust_code)
    if saved.config["study"] == "abductive":
        from imsl.abductive.inference import StoryModel

        return StoryModel(saved, device, precision, knowledge_path)
    from context_probe.inference import PairModel

    return PairModel(saved, device, precision)


def open_model(path: str | os.PathLike[str], trust_code: bool) -> SavedModel:
    """A folder of runs stands for its run, if it holds only one."""
    folder = Path(str(path)).expanduser()
    if folder.is_dir() and not SavedModel.lies_in(folder):
        runs = [run for run in find_runs(folder) if run.status == "finished" and run.config.get("study") != "stage"]
        if len(runs) > 1:
            names = "".join(f"\n  {run.path}" for run in runs[:10])
            raise InputError(f"model: {folder} holds {len(runs)} finished runs. Name one, such as:{names}")
        folder = runs[0].path if runs else folder
    saved = SavedModel.open(folder, trust_code)
    if saved.config.get("study") not in ("abductive", "context"):
        raise InputError(f"model: {folder} is a stage of training, and scores nothing. Name the run that builds on it.")
    return saved


def write_export(saved: SavedModel, folder: Path) -> None:
    from imsl.abductive.inference import export_knowledge
    from imsl.core import weights

    exact = {**saved.config, "trainer": {**saved.config["trainer"], "precision": "32-true"}}  # also the frozen weights
    weights.save(*weights.restore(saved, exact), folder, whole=True)
    export_knowledge(saved, folder)
