"""No weight is random unless the user asked for a new head."""

import json
import shutil
from unittest.mock import Mock

import pytest
import torch
from huggingface_hub.errors import GatedRepoError
from safetensors.torch import load_file, save_file

from imsl.errors import InputError
from imsl.models import pretrained


def changed(folder, change):
    file = folder / "model.safetensors"
    save_file(change({key: weight.clone() for key, weight in load_file(file).items()}), file, {"format": "pt"})


def prefixed(folder):
    changed(folder, lambda weights: {f"_orig_mod.{key}": weight for key, weight in weights.items()})


def headless(folder):
    changed(folder, lambda weights: {key: weight for key, weight in weights.items() if "classifier" not in key})


def mismatched(folder):
    config = json.loads((folder / "config.json").read_text())
    (folder / "config.json").write_text(json.dumps(config | {"id2label": {0: "no", 1: "entailment"}, "label2id": {}}))


def truncated(folder):
    (folder / "model.safetensors").write_bytes((folder / "model.safetensors").read_bytes()[:5000])


def truncated_pickle(folder):
    torch.save(load_file(folder / "model.safetensors"), folder / "pytorch_model.bin")
    (folder / "model.safetensors").unlink()
    (folder / "pytorch_model.bin").write_bytes((folder / "pytorch_model.bin").read_bytes()[:50000])


@pytest.mark.parametrize(
    ("verb", "damage", "message"),
    [
        ("probe", prefixed, "torch.compile"),
        ("train", prefixed, "lacks the weights"),
        ("probe", headless, "lacks the weights classifier.bias, classifier.weight,"),
        ("probe", mismatched, "has the shape [3], and the config needs [2]"),
        ("train", truncated, "cut off or damaged"),
        ("train", truncated_pickle, "cannot be loaded"),
    ],
)
def test_a_model_that_is_not_whole_is_refused(imsl, quick, tiny_model, tmp_path, capsys, verb, damage, message):
    damage(folder := shutil.copytree(tiny_model("bert-nli"), tmp_path / "model"))
    job = quick(f"backbone.name={folder}") if verb == "train" else [f"model={folder}", "scale=demo", "logger=csv"]
    assert imsl(verb, *job, f"output={tmp_path / 'runs'}") != 0
    assert message in capsys.readouterr().err and not list(tmp_path.rglob("*.jsonl"))


def test_a_bare_encoder_needs_no_pooler(tiny_model, tmp_path):
    folder = shutil.copytree(tiny_model(), tmp_path / "model")
    changed(folder, lambda weights: {key: weight for key, weight in weights.items() if "pooler" not in key})
    assert pretrained.load_model(str(folder)).config.model_type == "bert"


def test_a_gated_model_says_how_to_get_a_token(monkeypatch):
    monkeypatch.setattr(
        "transformers.utils.hub.hf_hub_download", Mock(side_effect=GatedRepoError("401", response=Mock()))
    )
    with pytest.raises(InputError, match=r"It is gated.*HF_TOKEN"):
        pretrained.load_config("org/gated")
