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
    saved = open_model(model, trust_code)
    folder = Path(output).expanduser().resolve()
    _require_free(folder, saved)
    with replacing(folder) as draft:
        launch.call(WRITERS[format], saved, draft, folder.name)
        remove(folder)  # the earlier export, which may have been in the other format
    return folder


def _require_free(folder: Path, saved: SavedModel) -> None:
    """The folder is replaced whole. So it may hold nothing but an earlier export that the user has not edited."""
    has_files = folder.is_dir() and any(folder.iterdir())
    if folder.is_file() or (has_files and not _is_export(folder)):
        raise InputError(f"output: {folder} exists and holds other files than an export. Name a new folder.")
    if folder == saved.folder.resolve() or folder.match(str(MODEL_FOLDER)):
        raise InputError(f"output: {folder} is the model itself, or where a run keeps its own. Name a new folder.")

    # Edits show in the checksums that were kept when it was written. An export that was moved here has none,
    # so its files are taken for ours by their names, and are backed up.
    was_moved_here = not is_known(folder / WEIGHTS)
    require_replaceable(folder.rglob("*"), look_like_ours=was_moved_here, backups_in=folder.parent)


def _is_export(folder: Path) -> bool:
    """Whether the folder holds an export, in either format, and nothing else."""
    names = {child.name for child in folder.iterdir()}
    is_in_own_format = {DESCRIPTION, WEIGHTS} <= names <= EXPORTED
    # Any model of transformers has the same names in its folder. Only our checksums show that we wrote it.
    is_for_transformers = CARD in names and all(map(is_known, folder.iterdir()))
    return is_in_own_format or is_for_transformers


def _write_own(saved: SavedModel, folder: Path, name: str) -> None:
    from imsl.systems.model import restore
    from imsl.training.weights import share_weights

    system, module = restore(saved, saved.exact_config)
    system.save(module, folder, whole=True)
    system.export_extras(folder)
    share_weights(folder)


def _write_for_transformers(saved: SavedModel, folder: Path, name: str) -> None:
    from imsl.report import markdown
    from imsl.report.templating import render
    from imsl.systems.model import restore
    from imsl.training.weights import share_weights

    system, module = restore(saved, saved.exact_config.replace({"execution": "padded"}))
    model = system.to_transformers(module)
    setattr(model.config, RECORDS_ITS_ROWS, True)
    model.save_pretrained(folder)
    system.source.tokenizer.model_max_length = saved.config.backbone.max_length
    system.source.tokenizer.save_pretrained(folder)
    system.trained_rows().write(folder)
    facts = {"name": name, **_card(saved, model.config), **system.usage()._asdict()}
    write_text(folder / CARD, render("model_card.md", text=markdown.text, **facts))
    share_weights(folder, like=CARD)


def _card(saved: SavedModel, model: Any) -> Mapping[str, Any]:
    """The facts for the model card. They name no folder of this machine, as the card is meant for the hub."""
    config = saved.config
    run: Run | None = None
    if saved.folder.match(str(MODEL_FOLDER)):
        run = open_anyway(saved.folder.parents[len(MODEL_FOLDER.parts) - 1])
    record = run.record if run else {}

    base = str(config.backbone.name)
    is_on_hub = any(pin.rpartition("@")[0] == base for pin in config.revisions)
    public_name = base if is_on_hub else Path(base).name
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
        "base": public_name,
        "is_on_hub": is_on_hub,
        "architecture": model.architectures[0],
        "labels": list(model.id2label.values()),
        "data": record.get("data", {}).get("label") or config.data.name,
        "settings": settings,
        "notes": saved.notes() + doubts_of([run] if run else []),
        "metrics": run.metrics if run else {},
        "stand_ins": [sentence.replace(base, public_name) for sentence in record.get("stand_ins", ())],
    }


WRITERS = {"imsl": _write_own, "transformers": _write_for_transformers}
