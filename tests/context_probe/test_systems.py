"""Every system, with the real architectures and tiny random weights."""

import json
import re

import pytest
import torch
from safetensors.torch import load_file
from transformers import AutoModelForCausalLM, AutoModelForSequenceClassification, AutoTokenizer

from context_probe.stages.adapters import AdaptedNorm, Fusion
from imsl.data.forms import PAIRS
from imsl.data.runs import find_runs
from imsl.errors import InputError
from imsl.models.batch import collate
from imsl.models.saved import SavedModel
from imsl.systems.base import build_system
from imsl.systems.encoding.texts import PROMPTS
from imsl.systems.model import restore
from tests.systems import accelerated, first_batch, gradients, job_of, system_of

BACKBONES = {
    "bart": "bart",
    "bart_iekg": "bart",
    "bart_mnli": "bart-mnli",
    "bart_mnli_iekg": "bart-mnli",
    "mistral": "mistral",
    "mistral_ft": "mistral",
    "mistral_likelihood": "mistral",
    "mistral_lora": "mistral",
    "pier": "bart",
}


@pytest.fixture(scope="module")
def system(tiny_model):
    def overrides(name, *more):
        encoder = [f"pier.definition_encoder={tiny_model('bert')}"] if name == "pier" else []
        return [f"system={name}", f"backbone.name={tiny_model(BACKBONES[name])}", *encoder, *more]

    return overrides


def stored(run):
    return load_file(run.path / "checkpoints/model/model.safetensors")


@pytest.mark.parametrize("name", BACKBONES)
def test_a_system_is_scored_under_every_condition_and_its_saved_model_agrees(train, system, name):
    run = train(*system(name, "trainer.max_steps=3"))
    conditions = ["test", "test.random", "test.remove", "test.remove_random", "test.shuffle"]
    assert run.prediction_names() == [*conditions, "validation"]
    assert run.record["execution"] == "packed"
    assert {"test.remove/accuracy", "test/antonym_accuracy"} < set(run.metrics)
    task, module = restore(SavedModel.open(run.path))
    with torch.no_grad():
        outputs = module.score(collate(task.datamodule.encoded.tables, task.datamodule.encoded.evaluation["test"]))
    expected = [prediction.scores for prediction in run.predictions("test")]
    torch.testing.assert_close(torch.tensor([output["scores"] for output in outputs]), torch.tensor(expected))


@pytest.mark.parametrize(("data", "split", "conditions"), [("fnb", "dev", 16), ("flute", "test", 5)])
def test_the_other_corpora(train, system, data, split, conditions):
    run = train(*system("bart", f"data={data}", "trainer.max_steps=1"))
    assert len([name for name in run.prediction_names() if name.startswith(split)]) == conditions
    assert json.loads((run.path / "corpus.json").read_text())["headline"] == split


def test_placeholder_labels_are_predicted_but_never_scored(train, system, public_data):
    few = "trainer.max_epochs=0", "conditions=[]", "limit=20", "data.fraction=0.01"
    run = train(*system("bart", "data=fnb", f"data.path={public_data}/fnb", *few))
    assert [prediction.label for prediction in run.predictions("test")] == [None] * 20
    assert "dev/accuracy" in run.metrics and not any(key.startswith("test") for key in run.metrics)


def test_training_under_a_perturbation_changes_only_the_training_data(quick, system):
    intact, removed = (system_of(quick(*system("bart", f"perturbation={name}"))).data for name in ("none", "remove"))
    assert all(len(a.texts[0]) < len(b.texts[0]) for a, b in zip(removed.training, intact.training, strict=True))
    assert removed.evaluation["test"] == intact.evaluation["test"]


def test_a_stage_runs_once_for_all_corpora_and_seeds_and_is_where_they_start(imsl, quick, system, tmp_path):
    sweep = system("bart_iekg", "data=impli,flute", "seed=1,2", "conditions=[]", "optimizer.lr=0", f"output={tmp_path}")
    assert imsl("train", "-m", *quick(*sweep)) == 0
    (stage,) = find_runs(tmp_path / "stages")
    classifiers = [run for run in find_runs(tmp_path) if run.config["study"] == "context"]
    assert len(classifiers) == 4 and "stands in for IEKG" in " ".join(classifiers[0].record["stand_ins"])
    name = "backbone.model.decoder.layers.0.fc1.weight"
    pretrained = system_of(quick(*system("bart"))).build_module().state_dict()[name]
    assert torch.equal(stored(classifiers[0])[name], stored(stage)[name])
    assert not torch.equal(stored(stage)[name], pretrained)


def test_a_stage_of_no_epochs_hands_on_the_pretrained_model(train, quick, system):
    run = train(*system("bart_iekg", "injection.epochs=0", "trainer.max_epochs=0", "conditions=[]"))
    name = "backbone.model.decoder.layers.0.fc1.weight"
    assert torch.equal(stored(run)[name], system_of(quick(*system("bart"))).build_module().state_dict()[name])


def test_injection_reads_a_user_s_graph_and_makes_its_relations_tokens(quick, system, tmp_path):
    record = {"idiomatic_event": "PersonX hits the hay [GEN]", "relation_type": "xWant", "annotation": "to sleep"}
    (tmp_path / "graph.jsonl").write_text(json.dumps(record))
    stage = job_of(quick(*system("bart_iekg", f"injection.data.path={tmp_path / 'graph.jsonl'}"))).stage
    task = build_system(stage.config)
    batch = first_batch(task)
    tokens = task.source.tokenizer.convert_ids_to_tokens(batch.text.ids.tolist())
    assert tokens[-3:] == ["[xWant]", "[GEN]", "</s>"] and tokens.count("[GEN]") == 1
    assert task.source.tokenizer.decode(batch.packs["target"].ids) == "<s>to sleep</s>"
    assert not any("IEKG" in sentence for sentence in stage.facts["stand_ins"])


def test_the_injection_loss_is_bart_s_own_packed_or_padded(quick, system):
    from transformers import BartForConditionalGeneration

    results = []
    for execution in ("packed", "padded"):
        task = build_system(job_of(quick(*system("bart_iekg", f"execution={execution}"))).stage.config)
        torch.manual_seed(0)
        module = task.build_module()
        results.append(gradients(module, first_batch(task, 6)))
    torch.testing.assert_close(*results, atol=1e-5, rtol=1e-4)
    reference, one = BartForConditionalGeneration(module.backbone.model.config), first_batch(task, 1)
    reference.model.load_state_dict(module.backbone.model.state_dict())
    expected = reference(input_ids=one.text.ids[None], labels=one.packs["target"].ids[None]).loss
    torch.testing.assert_close(module.batch_loss(one), expected)


def test_each_pier_stage_trains_only_its_own_part(train, system):
    run = train(
        *system("pier", "pier.use_fusion=true", "pier.train_adapter=false", "trainer.max_steps=2", "conditions=[]")
    )
    adapter, fusion = (stored(stage) for stage in find_runs(run.path.parent / "stages"))
    assert adapter and all(".adapter." in name for name in adapter)
    assert all(weight.any() for weight in adapter.values())  # the biases started at zero
    assert all(torch.equal(fusion[name], weight) for name, weight in adapter.items())
    values = [weight for name, weight in fusion.items() if name.endswith("fusion.value.weight")]
    assert len(values) == 3 and all(0 < (weight.diagonal() - 1).abs().max() < 1e-3 for weight in values)
    assert all(torch.equal(stored(run)[name], weight) for name, weight in fusion.items())
    assert all(name.startswith("head.") for name in stored(run).keys() - fusion.keys())


def test_by_default_pier_s_adapter_is_trained_with_the_head_and_has_no_fusion(train, system):
    run = train(*system("pier", "trainer.max_steps=2", "conditions=[]"))
    (adapter,), final = map(stored, find_runs(run.path.parent / "stages")), stored(run)
    assert adapter and not any(torch.equal(final[name], weight) for name, weight in adapter.items())
    assert all(name.startswith("head.") for name in final.keys() - adapter.keys())


def test_pier_with_and_without_fusion_share_the_adapter(quick, system):
    fused, plain = (job_of(quick(*system("pier", f"pier.use_fusion={choice}"))) for choice in ("true", "false"))
    assert fused.stage.stage.id == plain.stage.id and plain.stage.stage is None


def test_the_adapter_and_fusion_follow_their_formulas():
    torch.manual_seed(0)
    norm, x = AdaptedNorm(torch.nn.LayerNorm(8), reduction=2), torch.randn(3, 8)
    h = norm.norm(x)
    a = norm.adapter[2](norm.adapter[0](h).relu())
    torch.testing.assert_close(norm(x), norm.norm(a + x))
    norm.fusion, norm.mode = Fusion(8), "fusion"
    query, key, value = norm.fusion.query, norm.fusion.key, norm.fusion.value
    share = torch.sigmoid((query(h) * (key(h) - key(a))).sum(1, keepdim=True))
    torch.testing.assert_close(norm(x), norm.norm(share * value(h) + (1 - share) * value(a) + x))


def test_what_the_decoders_train(train, quick, system):
    untrained, head, lora = (
        train(*system(name, "conditions=[]")) for name in ("mistral", "mistral_ft", "mistral_lora")
    )
    assert list(stored(head)) == ["head.weight"]
    torch.manual_seed(42)
    fresh = system_of(quick(*system("mistral")))
    torch.manual_seed(42)
    assert torch.equal(stored(untrained)["head.weight"], fresh.build_module().head.weight)
    assert not torch.equal(stored(untrained)["head.weight"], stored(head)["head.weight"])
    updates = [weight for name, weight in stored(lora).items() if "lora_B" in name]
    assert len(updates) == 14 and all(weight.any() for weight in updates)


def test_a_frozen_backbone_reads_an_input_once_for_all_seeds(quick, system, tmp_path, monkeypatch):
    monkeypatch.setenv("IMSL_CACHE", str(tmp_path))
    read = []
    for seed, size in [(1, 4), (2, 4), (2, 7)]:
        task = system_of(quick(*system("mistral_ft", f"seed={seed}")))
        module, batch = task.build_module(), first_batch(task, size)
        expected = module.features(batch)
        accelerated(task, module, tmp_path)  # its trial reads the first two examples
        module.backbone.model.norm.register_forward_pre_hook(lambda _, inputs: read.append(inputs[0].shape[1]))
        torch.testing.assert_close(module.features(batch), expected)
    tokens = [first_batch(task, size).real_tokens for size in (2, 4, 7)]
    assert read == [tokens[1] - tokens[0], tokens[2] - tokens[1]]
    assert sum(file.stat().st_size for file in tmp_path.glob("states/*")) < 20_000  # a vector each, not one a token


def test_likelihood_is_the_language_model_s_own(train, system, tiny_model):
    prediction = train(*system("mistral_likelihood", "conditions=[]")).predictions("test")[0]
    model, tokenizer = (auto.from_pretrained(tiny_model("mistral")) for auto in (AutoModelForCausalLM, AutoTokenizer))
    (before, between, after), (premise, hypothesis) = PROMPTS[PAIRS], prediction.details["texts"]
    ids = tokenizer.encode(f"<s>{before} {premise}{between} {hypothesis}{after}", add_special_tokens=False)
    answers = tokenizer.encode(" no yes", add_special_tokens=False)
    expected = model(torch.tensor([ids])).logits[0, -1, answers].softmax(0)
    assert prediction.scores == pytest.approx(expected.tolist(), abs=1e-5)


@pytest.mark.parametrize(("kind", "entailment"), [("bart-mnli", 2), ("bert-nli", 0)])
def test_a_ready_made_classifier_is_probed_as_transformers_runs_it(imsl, tiny_model, tmp_path, kind, entailment):
    assert imsl("probe", f"model={tiny_model(kind)}", "scale=demo", "logger=csv", f"output={tmp_path}") == 0
    (run,) = find_runs(tmp_path)
    model = AutoModelForSequenceClassification.from_pretrained(tiny_model(kind))
    tokenizer = AutoTokenizer.from_pretrained(tiny_model(kind))
    for prediction in run.predictions("test.remove")[:8]:
        inputs = tokenizer(*prediction.details["texts"], return_tensors="pt")
        expected = model(**inputs).logits[0].softmax(0)
        assert prediction.scores[1] == pytest.approx(expected[entailment].item(), abs=1e-5)
        assert prediction.prediction == (expected.argmax() == entailment)
    assert (run.path / "report/index.html").is_file() and not (run.path / "checkpoints").exists()


def test_probing_a_run_gives_the_run_s_own_grid(imsl, train, system, tmp_path):
    run = train(*system("bart_iekg", "data=flute", "trainer.max_steps=2"))
    assert imsl("probe", f"model={run.path}", "logger=csv", f"output={tmp_path}") == 0
    (probed,) = find_runs(tmp_path)
    assert probed.metrics == {key: value for key, value in run.metrics.items() if key.startswith("test")}


@pytest.mark.parametrize(
    ("overrides", "message"),
    [
        (["system=bart", "data=art"], "cannot use data=art"),
        (["system=imsl", "data=impli"], "cannot use data=impli"),
        (["system=bart_mnli"], "no trained classification head"),
        (["system=bart_iekg"], "needs a BART"),
        (["system=mistral_likelihood"], "needs a decoder"),
        (["system=bart", "conditions=[sentence]"], "narrative"),
        (["system=bart", "backbone.max_length=9"], "do not fit in backbone.max_length=9"),
    ],
)
def test_what_cannot_work_is_refused(quick, overrides, message):
    with pytest.raises(InputError, match=message):
        job_of(quick(*overrides))


@pytest.mark.parametrize(("name", "data"), [("bart", "fnb"), ("classifier", "fnb"), ("phrase", "magpie")])
def test_a_length_that_is_too_short_is_refused_with_the_shortest_that_works(quick, monkeypatch, name, data):
    monkeypatch.setattr("imsl.data.tokens.CHUNK", 16)

    def job(length):
        return job_of(quick(f"system={name}", f"data={data}", f"backbone.max_length={length}"))

    def advice(length):
        with pytest.raises(InputError, match=f"do not fit in backbone.max_length={length} ") as refusal:
            job(length)
        return int(re.search(r"Raise it to (\d+)", str(refusal.value))[1])

    needed = advice(8)
    assert advice(needed - 1) == job(needed).config.backbone.max_length == needed > 9
