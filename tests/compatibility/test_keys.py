"""The keys of the commands and choices that came after 0.1.0. Each `keys-VERSION.json` is `keys_by_command()` then."""

import json
from pathlib import Path

import pytest

from tests.compatibility.test_interface import keys

COMMANDS = [
    *("compare", "diagnose", "list", "prune remove=[failed]"),
    *(f"train data={data} data.path=x" for data in ("choices", "texts", "magpie", "snli_revised")),
    *(f"train repair={name}" for name in ("class_weights", "experts", "filter", "resample", "reweight", "swap")),
    *(f"train callbacks={name}" for name in ("early_stopping", "model_checkpoint", "lr_monitor")),
    *("train repair=custom repair._target_=x", "train optimizer=sgd", "train logger=tensorboard"),
    *("train system=multiple_choice", "probe system=likelihood model=x", "probe system=server model=x server.url=x"),
]
# With the step that docs/upgrading.md gives.
UPGRADED = {"train data=choices data.path=x": "train data=choices data.path=x system=imsl"}


def keys_by_command():
    return {command: keys(command) for command in COMMANDS}


@pytest.mark.parametrize("file", sorted(Path(__file__).parent.glob("keys-*.json")), ids=lambda file: file.stem)
def test_no_key_is_gone(file):
    for command, released in json.loads(file.read_text()).items():
        assert set(released.split()) <= set(keys(UPGRADED.get(command, command)).split()), command
