"""Whatever a release offered is still there. Each `interface-VERSION.json` is `interface()` as of that release."""

import inspect
import json
from pathlib import Path

import pytest
from hydra.utils import get_object

from imsl.core.files import shipped
from imsl.core.runs import flatten
from imsl.entry.cli import VERBS
from imsl.entry.compose import Composer, Invocation

FUNCTIONS = [
    "imsl.load",
    "imsl.JointSoftmaxFocalLoss",
    "imsl.JointSoftmaxFocalLoss.forward",
    "imsl.abductive.inference.StoryModel.score",
    "imsl.abductive.inference.StoryModel.score_many",
    "imsl.abductive.user_stories.read_stories",
    "context_probe.probe",
    "context_probe.inference.PairModel.score",
    "context_probe.inference.PairModel.score_many",
    "context_probe.readers.user.read_pairs",
    "context_probe.readers.user.read_narratives",
    "context_probe.readers.user.examples_from",
]
COMMANDS = [
    *(f"train system={system}" for system in ("imsl", "mhka", "bart_mnli", "bart_iekg", "mistral_lora", "pier")),
    *(f"preview data={data} data.path=x" for data in ("impli", "fnb", "flute", "stories", "pairs", "narratives")),
    "probe model=x",
    "predict model=x input=x output=x",
    "export model=x output=x",
    "audit data=art output=x",
    "reproduce experiment=x",
    "report",
    "dashboard",
]


def keys(command):
    verb, *overrides = command.split()
    config = Composer(Invocation(), verb, lambda: False).config(overrides)
    return " ".join(key for key in flatten(config) if not key.endswith("_target_"))


def interface():
    return {
        "verbs": " ".join(VERBS),
        "choices": {
            group: " ".join(sorted(file.stem for file in (shipped("conf") / group).glob("*.yaml")))
            for group in ("system", "scale", "data", "head", "loss", "recipe", "perturbation", "logger")
        },
        "keys": {command: keys(command) for command in COMMANDS},
        "arguments": {name: " ".join(inspect.signature(get_object(name)).parameters) for name in FUNCTIONS},
    }


@pytest.mark.parametrize("file", sorted(Path(__file__).parent.glob("interface-*.json")), ids=lambda file: file.stem)
def test_nothing_is_gone(file):
    now = flatten(interface())
    for part, released in flatten(json.loads(file.read_text())).items():
        names, present = released.split(), now[part].split()
        assert set(names) <= set(present), part
        if part.startswith("arguments."):  # callers may pass them by position
            assert present[: len(names)] == names, part
