"""Writing a trained model as a folder that needs no run: in our own format, or in that of transformers."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from imsl.api.models import open_model
from imsl.data.doubts import doubts_of
from imsl.data.files import remove, write_text
from imsl.data.outputs import is_known, replacing, require_replaceable
from imsl.data.runs import Run, open_anyway
from imsl.data.trained_rows import RECORDS_ITS_ROWS, TRAINED_ROWS
from imsl.errors import InputError, require_choice
from imsl.jobs import launch
from imsl.models.saved import BACKBONE, DESCRIPTION, MODEL_FOLDER, WEIGHTS, SavedModel

EXPORTED = {BACKBONE, DESCRIPTION, WEIGHTS, TRAINED_ROWS, "generator", "knowledge.jsonl"}
CARD = "README.md"


def export(model: str, output: str, trust_code: bool = False, format: str = "imsl") -> Path:
    """Writes the model, and returns its folder."""
    require_choice("format", format, WRITERS)
    saved, folder = open_model(model, trust_code)[0], Path(output).expanduser().resolve()
    present = {child.name for child in folder.iterdir()} if folder.is_dir() else set()
    # The folder is replaced whole, so it may hold nothing but an earlier export.
    is_export = {DESCRIPTION, WEIGHTS} <= present <= EXPORTED or (
        CARD in present and all(map(is_known, folder.iterdir()))
    )
    if folder.is_file() or (present and not is_export):
        raise InputError(f"output: {folder} exists and holds other files than an export. Name a new folder.")
    if folder == saved.folder.resolve() or folder.match(str(MODEL_FOLDER)):
        raise InputError(f"output: {folder} is the model itself, or where a run keeps its own. Name a new folder.")
    require_replaceable(folder.rglob("*"), look_like_ours=not is_known(folder / WEIGHTS), backups_in=folder.parent)
    with replacing(folder) as draft:
        launch.call(WRITERS[format], saved, draft, folder.name)
        remove(folder)  # the earlier export, which may have been in the other format
    return folder


def _write_own(saved: SavedModel, folder: Path, name: str) -> None:
    from imsl.training.task import restore
    from imsl.training.weights import share_weights

    task, module = restore(saved, saved.exact_config)
    task.save(module, folder, whole=True)
    task.export_extras(folder)
    share_weights(folder)


def _write_for_transformers(saved: SavedModel, folder: Path, name: str) -> None:
    from imsl.report import markdown
    from imsl.report.templating import render
    from imsl.training.task import restore
    from imsl.training.weights import share_weights

    task, module = restore(saved, saved.exact_config.replace({"execution": "padded"}))
    model = task.to_transformers(module)
    setattr(model.config, RECORDS_ITS_ROWS, True)
    model.save_pretrained(folder)
    task.source.tokenizer.model_max_length = saved.config.backbone.max_length
    task.source.tokenizer.save_pretrained(folder)
    task.trained_rows().write(folder)
    facts = {"name": name, **_card(saved, model.config), **task.usage()}
    write_text(folder / CARD, render("model_card.md", text=markdown.text, **facts))
    share_weights(folder, like=CARD)


def _card(saved: SavedModel, model: Any) -> Mapping[str, Any]:
    """It names no folder of this machine, as it is meant for the hub."""
    config, parent = saved.config, saved.folder.parents[len(MODEL_FOLDER.parts) - 1]
    run: Run | None = open_anyway(parent) if saved.folder.match(str(MODEL_FOLDER)) else None
    base, record = str(config.backbone.name), run.record if run else {}
    is_on_hub = any(pin.rpartition("@")[0] == base for pin in config.revisions)
    settings = {
        "system": config.system,
        "tuning.method": config.tuning.method,
        "optimizer.lr": config.optimizer.lr,
        "batch.size": config.batch.size,
        "trainer.max_epochs": config.trainer.max_epochs,
        "backbone.max_length": config.backbone.max_length,
        "perturbation": config.perturbation.name if config.perturbation else "none",
        "seed": config.seed,
    }
    return {
        "base": base if is_on_hub else Path(base).name,
        "is_on_hub": is_on_hub,
        "architecture": model.architectures[0],
        "labels": list(model.id2label.values()),
        "data": record.get("data", {}).get("label") or config.data.name,
        "settings": settings,
        "notes": saved.notes() + doubts_of([run] if run else []),
        "metrics": run.metrics if run else {},
        "stand_ins": [
            sentence.replace(base, base if is_on_hub else Path(base).name) for sentence in record.get("stand_ins", ())
        ],
    }


WRITERS = {"imsl": _write_own, "transformers": _write_for_transformers}
