from pathlib import Path

from imsl.core.errors import InputError
from imsl.core.files import atomic
from imsl.core.saved import BACKBONE, DESCRIPTION, MODEL_FOLDER, WEIGHTS
from imsl.entry import launch
from imsl.entry.compose import Composer
from imsl.entry.models import open_model

CONFIG = "export"
EXPORTED = {BACKBONE, DESCRIPTION, WEIGHTS, "generator", "knowledge.jsonl"}


def run(composer: Composer) -> int:
    config = composer.single()
    saved = open_model(config["model"], config["trust_code"])
    output = Path(str(config["output"])).expanduser().resolve()
    present = {child.name for child in output.iterdir()} if output.is_dir() else set()
    # The folder is replaced whole, so it may hold nothing but an earlier export.
    if output.is_file() or (present and not {DESCRIPTION, WEIGHTS} <= present <= EXPORTED):
        raise InputError(f"output: {output} exists and holds other files than an export. Name a new folder.")
    if output == saved.folder.resolve() or output.match(str(MODEL_FOLDER)):
        raise InputError(f"output: {output} is the model itself, or where a run keeps its own. Name a new folder.")
    with atomic(output) as draft:
        launch.call("imsl.entry.models:write_export", saved, draft)
    size = sum(file.stat().st_size for file in output.rglob("*") if file.is_file())
    print(f"Exported {size / 1e6:,.1f} MB to {output}. Use it with `imsl predict model=…` or imsl.load(…).")
    return 0
