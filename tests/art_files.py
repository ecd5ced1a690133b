"""A few rows in ART's official layout."""

import json
import zipfile
from dataclasses import replace

from imsl.abductive import art
from imsl.errors import InputError
from tests.servers import closed_port

RAIN = {"story_id": "rain", "obs1": "Clouds came.", "obs2": "The street was wet."}
CAKE = {"story_id": "cake", "obs1": "A cake stood on the table.", "obs2": "Only crumbs were left."}
ROWS = [
    (RAIN | {"hyp1": "It rained.", "hyp2": "It snowed."}, 1),
    (RAIN | {"hyp1": "It was dry.", "hyp2": "It snowed."}, 2),
    (CAKE | {"hyp1": "Nobody came.", "hyp2": "The dog ate it."}, 2),
    (CAKE | {"hyp1": "Nobody came.", "hyp2": "Nobody came."}, 1),
]


def write_art(folder, rows=ROWS, held_out=False):
    """Every split has the same rows, unless dev and test are `held_out`, with other endings."""
    folder.mkdir(exist_ok=True)
    for split in ("train", "dev", "test"):
        ending = {"obs2": f"So it ended in {split}."} if held_out else {}
        (folder / f"{split}.jsonl").write_text("".join(json.dumps(row | ending) + "\n" for row, _ in rows))
        (folder / f"{split}-labels.lst").write_text("".join(f"{label}\n" for _, label in rows))
    return folder


def write_archive(folder):
    with zipfile.ZipFile(folder / "anli.zip", "w") as archive:
        for file in write_art(folder / "files").iterdir():
            archive.write(file, f"anli/{file.name}")
    return folder / "anli.zip"


def no_second_source(monkeypatch):
    """Neither the train-dev archive nor the hub answers."""

    def refuse(name):
        raise InputError(f"{name} cannot be reached")

    closed = replace(art.TRAIN_DEV_ARCHIVE, url=f"http://127.0.0.1:{closed_port()}/train-dev.zip")
    monkeypatch.setattr(art, "TRAIN_DEV_ARCHIVE", closed)
    monkeypatch.setattr(art, "from_the_hub", refuse)
