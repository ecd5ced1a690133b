"""A language model's scores are the log-likelihoods that transformers gives."""

import pytest
import torch
from transformers import AutoModelForCausalLM, AutoModelForSeq2SeqLM, AutoTokenizer

from imsl.data.runs import find_runs
from imsl.errors import InputError
from imsl.systems.base import build_system
from imsl.training.trials import Trial
from tests.systems import first_batch, job_of, system_of
from tests.tables import write
from tests.user_files import choice_rows, text_rows


@pytest.fixture
def keys(tiny_model, tmp_path):
    def of(kind, data, rows=None):
        rows = rows or (choice_rows(20) if data == "choices" else text_rows(20))
        path = write(tmp_path / "rows.jsonl", rows)
        return [f"model={tiny_model(kind)}", f"data={data}", f"data.path={path}", "logger=csv", "conditions=[]"]

    return of


@pytest.fixture
def asked(imsl, tmp_path, without_pages):
    def run(*keys):
        assert imsl("probe", *keys, f"output={tmp_path / 'runs'}", "trainer.enable_progress_bar=false") == 0
        (found,) = find_runs(tmp_path / "runs")
        assert not found.record["failed_fast_paths"]
        return found

    return run


def likelihood(folder, prompt, answer, separator=" "):
    """Its sum and its mean over the answer's tokens, from the model's own loss."""
    tokenizer = AutoTokenizer.from_pretrained(folder)
    own = tokenizer.encode(separator + answer, add_special_tokens=False)
    if "t5" in folder.name:
        model = AutoModelForSeq2SeqLM.from_pretrained(folder)
        loss = model(**tokenizer(prompt, return_tensors="pt"), labels=torch.tensor([own])).loss
    else:
        start = [0, *tokenizer.encode(prompt, add_special_tokens=False)]
        labels = torch.tensor([[-100] * len(start) + own])
        loss = AutoModelForCausalLM.from_pretrained(folder)(torch.tensor([start + own]), labels=labels).loss
    return -loss.item() * len(own), -loss.item()


@pytest.mark.parametrize(
    ("kind", "more", "deciding"),
    [
        ("llama", [], "character"),
        ("gpt2", ["execution=padded", "normalise=false"], "plain"),
        ("t5", ["normalise=true"], "normalised"),
        ("llama", ["normalise=pmi"], "pmi"),
    ],
)
def test_a_candidate_s_score_is_its_likelihood_after_the_user_s_prompt(asked, keys, tiny_model, kind, more, deciding):
    run = asked(*keys(kind, "choices"), r"prompt.template=Well, $5: {context}\nSo (briefly):", "limit=3", *more)
    assert run.config["system"] == "likelihood" and len(run.predictions("test")) == 3
    for prediction in run.predictions("test"):
        context, *candidates = prediction.details["texts"]
        prompt = f"Well, $5: {context}\nSo (briefly):"
        expected = {"plain": [], "character": [], "normalised": [], "pmi": []}
        for text in candidates:
            total, mean = likelihood(tiny_model(kind), prompt, text)
            expected["plain"].append(total)
            expected["character"].append(total / len(text))
            expected["normalised"].append(mean)
            if deciding == "pmi":
                expected["pmi"].append(total - likelihood(tiny_model(kind), "So (briefly):", text)[0])
        for name in {"plain", "character", "normalised", deciding}:
            assert prediction.details[f"{name}_scores"] == pytest.approx(expected[name], abs=1e-3)
        assert list(prediction.scores) == prediction.details[f"{deciding}_scores"]
    assert run.metrics["test/accuracy"] == run.metrics[f"test/{deciding}_accuracy"]


@pytest.mark.parametrize(
    ("more", "ending", "separator"),
    [
        ([], "", " "),
        (["prompt.cue=Answer:"], "\nAnswer:", " "),
        (["prompt.separator="], "", ""),
        ([r"prompt.separator=\n"], "", "\n"),
        ([r"prompt.template={context}\n"], "\n", ""),
        (["prompt.template={context} So "], " So", " "),
    ],
)
def test_what_joins_a_prompt_and_its_answer(keys, more, ending, separator):
    rows = [{"question": "蜜蜂生产什么？", "A": "蜂蜜", "B": "羊毛", "answer": "A"}]
    job = job_of(["system=likelihood", *keys("gpt2", "choices", rows), "data.split=false", *more])
    assert job.facts["prompt"]["given"] == ["蜜蜂生产什么？" + ending]
    assert job.facts["prompt"]["scored"] == [separator + "蜂蜜", separator + "羊毛"]


def test_a_stored_config_keeps_its_prompt_and_its_score(keys):
    config = job_of(["system=likelihood", *keys("gpt2", "choices")]).config.to_dict()
    config["normalise"] = False
    for key in ("cue", "separator", "chat_options"):
        del config["prompt"][key]
    prompt = job_of(config=config).facts["prompt"]
    assert (prompt["template"], prompt["normalise"]) == ("{context}\nAnswer:", "none")


def test_the_prompt_is_printed_once_and_is_in_the_run_and_on_the_page(imsl, keys, tmp_path, capsys):
    rows = [{"context": "<script>It\x1b fell.", "choices": ["cup", "dog"], "label": "A"}]
    command = "probe", "-m", *keys("llama", "choices", rows), "prompt.cue=So:", "seed=0,1", f"output={tmp_path}"
    assert imsl(*command, "dry_run=true") == 0
    assert capsys.readouterr().out.count(r'given: "<script>It\u001b fell.\nSo:"') == 1
    assert imsl(*command) == 0
    assert capsys.readouterr().out.count(r'fell.\nSo:"') == 1
    assert find_runs(tmp_path)[0].record["prompt"]["given"] == ["<script>It\x1b fell.\nSo:"]
    assert r"&lt;script&gt;It\u001b fell.\nSo:" in (tmp_path / "reports/probe/index.html").read_text()


def test_a_class_s_probability_is_its_word_s_share_after_the_solved_examples(asked, keys, tiny_model):
    more = "prompt.template={text} {text2}", "prompt.words=[no,yes,maybe]", "prompt.examples=2", "data.split=true"
    run = asked(*keys("llama", "texts"), *more, "evaluate=[test]")
    task = build_system(job_of(["system=likelihood", *keys("llama", "texts"), *more]).config)
    solved = [
        (*question.fields.values(), question.options[question.label]) for question in task.prompts.prompter.solved
    ]
    first = run.predictions("test")[0]
    assert len(solved) == 2 and not {tuple(p.details["texts"]) for p in run.predictions("test")} & {
        s[:2] for s in solved
    }
    prompt = "\n\n".join(" ".join(parts) for parts in [*solved, first.details["texts"]])
    plain = torch.tensor([likelihood(tiny_model("llama"), prompt, word)[0] for word in ("no", "yes", "maybe")])
    assert first.scores == pytest.approx(plain.softmax(0).tolist(), abs=1e-4)
    assert "test/macro_f1" in run.metrics


def test_listed_options_are_rotated_and_a_text_s_braces_stay_text(asked, keys):
    rows = [row | {"context": row["context"] + " {options} {x}"} for row in choice_rows(12)]
    run = asked(*keys("llama", "choices", rows), r"prompt.template={context}\n{options}\nAnswer:")
    predictions = run.predictions("test")
    assert all(len(p.details["rotated_predictions"]) == len(p.scores) for p in predictions)
    assert all(p.details["rotated_predictions"][0] == p.prediction for p in predictions)
    assert sum(run.metrics[f"test/place_{place}_rate"] for place in range(1, 5)) == pytest.approx(1)


@pytest.mark.parametrize(
    ("kind", "key", "message"),
    [
        ("llama", "prompt.template={goal}", r"\{goal\} is not known here. It may hold: \{context\}"),
        ("llama", "prompt.answer=Yes", "must hold"),
        ("llama", "prompt.examples=99", "there are 17"),
        ("llama", "prompt.chat=true", "has none"),
        ("bert", "limit=1", "needs a language model"),
    ],
)
def test_a_prompt_or_model_that_cannot_work_is_refused(keys, kind, key, message):
    with pytest.raises(InputError, match=message):
        job_of(["system=likelihood", *keys(kind, "choices"), key])


def test_a_blank_is_scored_by_the_words_after_it(asked, keys, tiny_model):
    rows = [{"sentence": "Then the _ fell over.", "choices": ["cup", "old dog"], "label": "A"}]
    (prediction,) = asked(*keys("llama", "choices", rows)).predictions("test")
    expected = [likelihood(tiny_model("llama"), f"Then the {text}", "fell over.")[0] for text in ("cup", "old dog")]
    assert prediction.details["plain_scores"] == pytest.approx(expected, abs=1e-3)


@pytest.mark.parametrize("execution", ["packed", "padded"])
def test_a_long_example_goes_through_the_model_in_parts(keys, tiny_model, execution):
    context, options = "So" + " yes" * 300, ["cup", "old dog", "car"]
    own = keys("llama", "choices", [{"context": context, "choices": options, "label": "A"}])
    more = "data.split=false", "prompt.template={context}", "batch.evaluation_tokens=128", f"execution={execution}"
    task = system_of(["system=likelihood", *own, *more])
    module, read, written = task.create_module().eval(), [], []
    model = module.backbone.model
    model.get_input_embeddings().register_forward_hook(lambda _, ids, __: read.append(ids[0].numel()))
    model.get_output_embeddings().register_forward_hook(lambda _, __, out: written.append(out.shape[:-1].numel()))
    batch = first_batch(task, split="test")
    expected = [likelihood(tiny_model("llama"), context, option)[0] for option in options]
    assert module(batch)[0].tolist() == pytest.approx(expected, abs=1e-3)
    assert max(read) <= (128 if execution == "packed" else max(batch.text.lengths))
    assert sum(written) <= batch.text.token_type_ids.sum()


ON_GPU = [pytest.mark.cuda, pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a GPU")]


@pytest.mark.parametrize("device", ["cpu", pytest.param("cuda", marks=ON_GPU)])
@pytest.mark.parametrize(("kind", "execution"), [("gpt2", "packed"), ("gpt2", "padded"), ("t5", "packed")])
def test_the_output_layer_is_float32_in_a_half_precision_job_and_in_its_trial(keys, kind, execution, device):
    task = system_of(["system=likelihood", *keys(kind, "choices"), f"execution={execution}"])
    module = task.create_module().eval().to(device, torch.bfloat16)
    batch = first_batch(task, split="test").to(torch.device(device))
    layer, calls = module.backbone.model.get_output_embeddings(), []
    layer.register_forward_hook(lambda _, states, logits: calls.append((states[0], logits)))
    assert Trial(module, [batch], torch.bfloat16, trains=False).compare() < 1e-3
    assert len(calls) == 2  # for the result to compare with, and for the job's own
    for states, logits in calls:
        torch.testing.assert_close(logits, states.float() @ layer.weight.float().T)
