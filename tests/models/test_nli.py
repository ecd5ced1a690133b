"""A ranker that starts from an NLI model begins with that model's own scores, as transformers gives them."""

import pytest
import torch
from transformers import AutoModelForSequenceClassification, AutoTokenizer

import imsl as package
from imsl.errors import InputError
from tests.systems import first_batch, gradients, job_of, system_of, tuned_by

KINDS = ["bert-nli", "roberta-nli", "deberta-nli", "distilbert-nli", "modernbert-nli", "bart-mnli"]


@pytest.mark.parametrize("judged", ["hypothesis", "obs2"])
@pytest.mark.parametrize("kind", KINDS)
def test_the_starting_score_is_entailment_less_contradiction(quick, tiny_model, kind, judged):
    task = system_of(quick(f"backbone.name={tiny_model(kind)}", f"nli.hypothesis={judged}", "nli.weight=0.5"))
    _, found = task.build_module().eval().encode(first_batch(task, 3, "dev"))
    model = AutoModelForSequenceClassification.from_pretrained(tiny_model(kind))
    tokenizer = AutoTokenizer.from_pretrained(tiny_model(kind))
    classes = {name.lower(): index for index, name in model.config.id2label.items()}
    for row, scores in zip(task.data.evaluation["dev"], found, strict=False):
        for text, score in zip(row.candidates, scores, strict=True):
            pair = (
                (f"{row.texts[0]} {row.texts[1]}", text)
                if judged == "hypothesis"
                else (f"{row.texts[0]} {text}", row.texts[1])
            )
            inputs = tokenizer(*pair, return_tensors="pt", return_token_type_ids=False)
            if kind == "bert-nli":
                second = inputs.sequence_ids().index(1)
                inputs["token_type_ids"] = (torch.arange(inputs["input_ids"].shape[1]) >= second).long()[None]
            logits = model(**inputs).logits[0]
            expected = 0.5 * (logits[classes["entailment"]] - logits[classes["contradiction"]])
            torch.testing.assert_close(score, expected, atol=1e-4, rtol=1e-3)


@pytest.mark.parametrize("method", ["full", "top", "lora", "head"])
@pytest.mark.parametrize("kind", ["bert-nli", "deberta-nli"])
def test_the_nli_head_is_trained_saved_and_exported(imsl, train, quick, tiny_model, tmp_path, kind, method):
    job = f"backbone.name={tiny_model(kind)}", *tuned_by(method), "optimizer.lr=1e-2"
    task = system_of(quick(*job))
    found = gradients(task.build_module(), first_batch(task))
    assert all(gradient is not None for gradient in found.values())  # as DDP demands
    assert any(".inner.dense." in name and gradient.any() for name, gradient in found.items())
    run, row = train(*job, "trainer.max_steps=2"), task.data.evaluation["dev"][0]
    assert imsl("export", f"model={run.path}", f"output={tmp_path / 'export'}") == 0
    for folder in (run.path, tmp_path / "export"):
        scores = package.load(folder, device="cpu").score(*row.texts, row.candidates)
        assert scores == pytest.approx(run.predictions("dev")[0].scores, abs=1e-4)


def test_it_can_be_switched_off_and_is_refused_where_there_is_no_such_head(quick, tiny_model):
    off = system_of(quick(f"backbone.name={tiny_model('roberta-nli')}", "nli.enabled=false"))
    assert off.build_module().entailment is None
    assert off.source.tokenizer.decode(first_batch(off).text.select([0]).ids).count(".</s>") == 3
    with pytest.raises(InputError, match="classes named entailment and contradiction"):
        job_of(quick("nli.enabled=true"))


def test_a_long_story_is_cut_to_the_length_with_its_frame(quick, tiny_model):
    task = system_of(quick(f"backbone.name={tiny_model('roberta-nli')}", "backbone.max_length=16"))
    pack = first_batch(task).text
    assert set(pack.lengths) == {16} and task.source.tokenizer.decode(pack.ids[:16]).count("</s>") == 3
