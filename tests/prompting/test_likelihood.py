"""A language model's scores are the log-likelihoods that transformers gives."""

import pytest
import torch
from transformers import AutoModelForCausalLM, AutoModelForSeq2SeqLM, AutoTokenizer

from imsl.data.runs import find_runs, winner
from imsl.errors import InputError
from imsl.training.task import open_task
from tests.tables import write
from tests.tasks import job_of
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


def likelihood(folder, prompt, answer):
    """Its sum and its mean over the answer's tokens, from the model's own loss."""
    tokenizer = AutoTokenizer.from_pretrained(folder)
    if "t5" in folder.name:
        own = tokenizer(answer, add_special_tokens=False, return_tensors="pt").input_ids
        loss = AutoModelForSeq2SeqLM.from_pretrained(folder)(**tokenizer(prompt, return_tensors="pt"), labels=own).loss
        return -loss.item() * own.shape[1], -loss.item()
    start, own = [0, *tokenizer.encode(prompt, add_special_tokens=False)], tokenizer.encode(f" {answer}")[1:-1]
    labels = torch.tensor([[-100] * len(start) + own])
    loss = AutoModelForCausalLM.from_pretrained(folder)(torch.tensor([start + own]), labels=labels).loss
    return -loss.item() * len(own), -loss.item()


@pytest.mark.parametrize(("kind", "more"), [("llama", []), ("gpt2", ["execution=padded"]), ("t5", ["normalise=true"])])
def test_a_candidate_s_score_is_its_likelihood_after_the_user_s_prompt(asked, keys, tiny_model, kind, more):
    template = r"prompt.template=Well, ${x}: {context}\nSo (briefly):".replace("${x}", "$5")
    run = asked(*keys(kind, "choices"), template, "limit=3", *more)
    assert run.config["system"] == "likelihood" and len(run.predictions("test")) == 3
    for prediction in run.predictions("test"):
        context, *candidates = prediction.details["texts"]
        prompt = f"Well, $5: {context}\nSo (briefly):"
        plain, normalised = zip(*(likelihood(tiny_model(kind), prompt, text) for text in candidates), strict=True)
        assert prediction.details["plain_scores"] == pytest.approx(plain, abs=1e-3)
        assert prediction.details["normalised_scores"] == pytest.approx(normalised, abs=1e-4)
        assert prediction.prediction == winner(normalised if "normalise=true" in more else plain)


def test_a_class_s_probability_is_its_word_s_share_after_the_solved_examples(asked, keys, tiny_model):
    more = "prompt.template={text} {text2}", "prompt.words=[no,yes,maybe]", "prompt.examples=2", "data.split=true"
    run = asked(*keys("llama", "texts"), *more, "evaluate=[test]")
    task = open_task(job_of(["system=likelihood", *keys("llama", "texts"), *more]).config)
    solved = [(*question.fields.values(), question.options[question.label]) for question in task.prompter.solved]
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
        ("llama", "prompt.examples=99", "there are 18"),
        ("llama", "prompt.chat=true", "has none"),
        ("bert", "limit=1", "needs a language model"),
    ],
)
def test_a_prompt_or_model_that_cannot_work_is_refused(keys, kind, key, message):
    with pytest.raises(InputError, match=message):
        job_of(["system=likelihood", *keys(kind, "choices"), key])
