"""Likelihoods from a completions server, and letters' probabilities from a chat server. Both are mocks on loopback."""

import math
import re

import pytest
import torch
from transformers import AutoModelForCausalLM, AutoTokenizer

from imsl.data.runs import find_runs
from tests.chat_server import Response, chat_server, completion, error
from tests.tables import write
from tests.user_files import choice_rows

ROWS = choice_rows(9)


@pytest.fixture
def ask(imsl, tmp_path, monkeypatch):
    monkeypatch.setenv("IMSL_CACHE", str(tmp_path / "cache"))
    data = "data=choices", f"data.path={write(tmp_path / 'rows.jsonl', ROWS)}", "data.split=false"

    def run(name, *keys):
        status = imsl("train", *keys, *data, "logger=csv", f"output={tmp_path / name}")
        return status, next(iter(find_runs(tmp_path / name)))

    return run


def echoing(folder):
    """Answers as vLLM does: the start token has no probability, and a written token follows the prompt's."""
    tokenizer = AutoTokenizer.from_pretrained(folder)
    model = AutoModelForCausalLM.from_pretrained(folder)

    def answer(request):
        assert request.body["echo"] and request.body["max_tokens"] == 1
        ids = torch.tensor([0, *tokenizer.encode(request.prompt, add_special_tokens=False), 9])
        with torch.no_grad():
            values = model(ids[None]).logits[0, :-1].log_softmax(-1).gather(1, ids[1:, None])[:, 0].tolist()
        logprobs = {"tokens": tokenizer.batch_decode(ids[:, None]), "token_logprobs": [None, *values]}
        return Response(200, {"choices": [{"logprobs": logprobs}], "usage": {"completion_tokens": 1}})

    return answer


def test_a_server_s_likelihoods_are_the_local_ones_and_are_cached(ask, tiny_model, capsys):
    keys = f"model={tiny_model('llama')}", "prompt.cue=So:", "normalise=pmi", "conditions=[remove_context]"
    _, local = ask("local", "system=likelihood", *keys)
    with chat_server(echoing(tiny_model("llama"))) as server:
        keys += "system=server_likelihood", f"server.url={server.url}"
        _, served = ask("served", *keys)
        assert f"needs {len(server.requests)} requests" in capsys.readouterr().out
        _, again = ask("again", *keys)
        assert f"{len(server.requests)} are cached" in capsys.readouterr().out

    assert served.metrics == local.metrics == again.metrics
    for ours, theirs in zip(local.predictions("test"), served.predictions("test"), strict=True):
        for name in ("plain", "character", "normalised", "pmi"):
            assert theirs.details[f"{name}_scores"] == pytest.approx(ours.details[f"{name}_scores"], abs=1e-3)


def echoed(logprobs, written=""):
    return lambda request: Response(200, {"choices": [{"text": request.prompt + written, "logprobs": logprobs}]})


@pytest.mark.parametrize(
    ("answer", "reason"),
    [
        (echoed(None), "does not give the log-probabilities of a prompt"),
        (echoed({"tokens": ["a"], "token_logprobs": [-0.5]}), "does not give the log-probabilities of a prompt"),
        (lambda _: error(500, "Only no echo is supported"), "does not give the log-probabilities of a prompt"),
        (echoed({"tokens": ["It", " fell"], "token_logprobs": [None, -0.5]}, " down"), "out of step"),
    ],
)
def test_a_server_that_does_not_echo_rightly_gives_no_figure(ask, answer, reason):
    with chat_server(answer) as server:
        status, run = ask("runs", "system=server_likelihood", "model=any", f"server.url={server.url}")
    assert status != 0 and len(server.requests) == 1 and reason in run.record["error"]


def first_tokens(probabilities):
    listed = [{"token": token, "logprob": math.log(share)} for token, share in probabilities.items()]
    response = completion(listed[0]["token"], "length")
    response.body["choices"][0]["logprobs"] = {"content": [{**listed[0], "top_logprobs": listed}]}
    return response


def test_a_letter_s_probability_is_that_of_all_its_spellings(ask):
    def answer(request):
        assert (request.body["max_tokens"], request.body["top_logprobs"]) == (1, 20)
        colour = re.search(r"was (\w+)", request.prompt)[1]
        right = re.search(rf"(\w)\. It is {colour}", request.prompt)[1]
        wrong = "A" if right == "B" else "B"
        return first_tokens({"The": 0.4, wrong: 0.2, right: 0.15, f" {right}": 0.1, f"({right}": 0.05, "a": 0.1})

    with chat_server(answer) as server:
        _, run = ask("runs", "system=server", "model=any", f"server.url={server.url}", "server.first_token=true")
    assert [p.scores[p.label] for p in run.predictions("test")] == pytest.approx([0.6] * len(ROWS))
    assert run.metrics["test/accuracy"] == 1 and run.metrics["test/flip_rate"] == 0
    assert run.metrics["test/letter_share"] == pytest.approx(0.5)


def test_a_start_without_any_letter_is_unreadable_and_a_server_without_probabilities_is_refused(ask):
    keys = "system=server", "model=any", "server.first_token=true"
    with chat_server(lambda _: first_tokens({"The": 0.9})) as server:
        _, run = ask("words", *keys, f"server.url={server.url}")
    assert run.metrics["test/unparsable_rate"] == 1 and run.record["doubts"]["test"]["unreadable"] == len(ROWS)
    with chat_server(lambda _: completion("A", "length")) as server:
        status, run = ask("none", *keys, f"server.url={server.url}")
    assert status != 0 and "gives no log-probabilities" in run.record["error"]
