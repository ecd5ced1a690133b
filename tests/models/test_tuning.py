"""Every system takes every tuning method, trains just what it says, and gets its model back."""

import shutil

import pytest
import torch
from safetensors.torch import load_file

import imsl as package
from imsl.abductive.art import read_art
from imsl.errors import InputError
from imsl.models import pretrained
from imsl.models.saved import SavedModel
from imsl.models.tuning import layers_of
from imsl.systems.base import build_system
from imsl.systems.model import restore
from imsl.training import hardware
from tests.systems import first_batch, gradients, job_of, system_of, tuned_by

SYSTEMS = {
    **dict.fromkeys(["imsl", "bert", "roberta", "l2r2"], "bert"),
    **dict.fromkeys(["bart", "bart_iekg", "pier"], "bart"),
    "gpt": "openai-gpt",
    "mhka": "roberta",
    "bart_mnli": "bert-nli",
    "mistral_ft": "mistral",
}


@pytest.mark.parametrize("method", ["top", "lora", "head"])
@pytest.mark.parametrize("system", SYSTEMS)
def test_a_system_trains_and_its_saved_model_scores_as_the_run_did(train, tiny_model, system, method):
    extras = {
        "mhka": [
            f"knowledge.generator={tiny_model('t5')}",
            "knowledge.relations=[xWant]",
            "knowledge.max_new_tokens=2",
        ],
        "pier": [f"pier.definition_encoder={tiny_model('bert')}", "pier.use_fusion=false"],
    }
    model, tuning = f"backbone.name={tiny_model(SYSTEMS[system])}", tuned_by(method)
    run = train(f"system={system}", model, *tuning, *extras.get(system, ()), "trainer.max_steps=2", "evaluate=[test]")
    assert "train_seconds" in run.record["time"] and not run.record["failed_fast_paths"]
    task, module = restore(SavedModel.open(run.path))
    with torch.no_grad():
        found = [output["scores"] for output in module.score(first_batch(task, 5, "test"))]
    expected = [prediction.scores for prediction in run.predictions("test")[:5]]
    torch.testing.assert_close(torch.tensor(found), torch.tensor(expected), atol=1e-4, rtol=1e-4)


@pytest.mark.parametrize(
    ("kind", "layers", "trained"),
    [
        ("bert", 1, {"encoder.layer.1"}),
        ("bert", 9, {"encoder.layer.0", "encoder.layer.1"}),
        ("gpt2", 1, {"h.1"}),
        ("xlm", 1, {"attentions.1", "layer_norm1.1", "ffns.1", "layer_norm2.1"}),
        ("t5", 1, {"encoder.block.0"}),
        ("bart", 2, {"decoder.layers.0", "decoder.layers.1"}),
        ("bart", 3, {"encoder.layers.0", "decoder.layers.0", "decoder.layers.1"}),
    ],
)
def test_top_tunes_the_last_layers_and_nothing_else(quick, tiny_model, kind, layers, trained):
    task = system_of(quick(f"backbone.name={tiny_model(kind)}", "tuning.method=top", f"tuning.layers={layers}"))
    module = task.build_module()
    model, found = module.backbone.model, gradients(module, first_batch(task))
    expected = {f"{layer}.{name}" for layer in trained for name, _ in model.get_submodule(layer).named_parameters()}
    assert {name.removeprefix("backbone.model.") for name in found if name.startswith("backbone.")} == expected
    assert all(gradient is not None for gradient in found.values())


def test_only_tuned_layers_have_dropout_and_the_key_sets_its_rate(quick, tiny_model):
    job = f"backbone.name={tiny_model('bert', 0.1)}", "tuning.method=top", "tuning.layers=1"
    model = system_of(quick(*job, "backbone.dropout=0.3")).build_module().train().backbone.model
    assert [part.training for part in (model.embeddings, *layers_of(model))] == [False, False, True]
    assert {part.p for part in model.modules() if isinstance(part, torch.nn.Dropout)} == {0.3}


def test_a_top_tuned_run_outlives_its_model_folder(train, tiny_model, tmp_path):
    folder = shutil.copytree(tiny_model(), tmp_path / "model")
    run = train(f"backbone.name={folder}", "tuning.method=top", "tuning.layers=1", "trainer.max_steps=1")
    shutil.rmtree(folder)
    row = read_art(source="demo").evaluation["dev"][0]
    found = package.load(run.path, device="cpu").score(*row.texts, row.candidates)
    assert found == pytest.approx(run.predictions("dev")[0].scores, abs=1e-5)


def test_a_run_on_a_hub_model_stores_what_it_trained_and_loads_the_commit_that_it_had(train, monkeypatch):
    name = "google/bert_uncased_L-2_H-128_A-2"
    run = train(f"backbone.name={name}", "tuning.method=top", "tuning.layers=1", "trainer.max_steps=1")
    stored = load_file(run.path / "checkpoints/model/model.safetensors")
    assert all(key.startswith(("head.", "backbone.model.encoder.layer.1.")) for key in stored)
    asked, load = [], pretrained.load_model
    monkeypatch.setattr(pretrained, "revision", lambda _: "a later commit")
    monkeypatch.setattr("imsl.models.source.load_model", lambda name, **o: asked.append(name) or load(name, **o))
    package.load(run.path, device="cpu")
    assert asked == [f"{name}@{run.record['model']['revision']}"]


@pytest.mark.parametrize(
    ("overrides", "gigabytes", "refusal"),
    [
        (["tuning.method=full"], 80, "need 113.8 GB, and each process has 80.0 GB. Choose tuning.method=lora or head"),
        (["tuning.method=lora"], 80, None),
        (["tuning.method=head"], 16, "weights of .* need 28.4 GB"),
    ],
)
def test_a_model_that_cannot_fit_is_refused_before_its_weights_are_fetched(
    quick, tiny_model, tmp_path, monkeypatch, overrides, gigabytes, refusal
):
    folder = shutil.copytree(tiny_model("mistral"), tmp_path / "7b", ignore=shutil.ignore_patterns("*.safetensors"))
    type(pretrained.load_config(str(tiny_model("mistral"))))().save_pretrained(folder)  # Mistral-7B's sizes
    monkeypatch.setattr(hardware, "memory_per_process", lambda _: gigabytes * 10**9)
    job = quick("system=mistral_ft", f"backbone.name={folder}", *overrides)
    if refusal:
        with pytest.raises(InputError, match=refusal):
            job_of(job)
    else:
        assert job_of(job).kept_bytes < 10**8


@pytest.mark.parametrize(
    ("method", "precision", "dtype"),
    [
        ("head", "16-mixed", torch.float16),
        ("lora", "bf16-mixed", torch.bfloat16),
        ("head", "32-true", torch.float32),
        ("top", "bf16-mixed", torch.float32),  # its file is in float32
        ("full", "bf16-mixed", torch.float32),
    ],
)
def test_frozen_weights_load_in_half_precision_on_a_gpu_also_from_a_run(train, tiny_model, method, precision, dtype):
    run = train(
        "system=mistral_ft",
        f"backbone.name={tiny_model('mistral')}",
        f"tuning.method={method}",
        "trainer.max_steps=1",
        "conditions=[]",
    )
    saved = SavedModel.open(run.path)
    on_gpu = saved.config.replace({"trainer.accelerator": "cuda", "trainer.precision": precision})
    for module in (build_system(on_gpu).build_module(), restore(saved, on_gpu)[1]):
        assert module.backbone.model.embed_tokens.weight.dtype == dtype
        assert {weight.dtype for weight in module.parameters() if weight.requires_grad} == {torch.float32}
