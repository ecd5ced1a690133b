"""Each kind of system on open questions, and the other verbs on them."""

import csv
import json

import pytest
import torch
import transformers

from imsl.data.runs import find_runs
from imsl.systems.generator import AfterFirstLine
from tests import made_up_models as made_up
from tests.chat_server import chat_server, completion

ROWS = made_up.questions(12, 0)
# A question without an answer, an answer that is not in its passage, and a passage that is too long.
FAULTY = [
    *ROWS[:3],
    {"context": "Nothing is known.", "question": "How many?"},
    ROWS[4] | {"answer": "seven"},
    ROWS[5] | {"context": "The room is dark. " * 40 + ROWS[5]["context"]},
]


@pytest.fixture
def probe(imsl, tmp_path, without_pages):
    def run(rows, *overrides, status=0):
        data = ["data=questions", f"data.path={made_up.write(tmp_path / 'rows.jsonl', rows)}"]
        assert imsl("probe", *data, *overrides, "logger=csv", f"output={tmp_path / 'runs'}") == status
        return None if status else find_runs(tmp_path / "runs")[0]

    return run


@pytest.mark.parametrize("kind", ["llama-lively", "bart"])
def test_a_batch_gets_the_answers_that_each_prompt_gets_alone(probe, tiny_model, kind):
    run = probe(ROWS, f"model={tiny_model(kind)}", "max_answer_tokens=6", "conditions=[remove_context]")
    auto = transformers.AutoModelForSeq2SeqLM if kind == "bart" else transformers.AutoModelForCausalLM
    model = auto.from_pretrained(tiny_model(kind))
    tokenizer = transformers.AutoTokenizer.from_pretrained(tiny_model(kind))

    answers = set()
    for prediction in [*run.predictions("test"), *run.predictions("test.remove_context")]:
        prompt = "{}\n\nQuestion: {}\nAnswer:".format(*prediction.details["texts"]).strip()
        ids = tokenizer(prompt, return_tensors="pt")["input_ids"]
        ids = ids if kind == "bart" else ids[:, :-1]  # a decoder's prompt has no end token
        written = model.generate(ids, max_new_tokens=6, do_sample=False, forced_eos_token_id=None)[0]
        text = tokenizer.decode(written[1 if kind == "bart" else ids.shape[1] :], skip_special_tokens=True)
        assert prediction.details["answer"] == text.strip().partition("\n")[0].strip()
        answers.add(prediction.details["answer"])
    assert len(answers) > 1


def test_an_answer_ends_with_its_first_line(tiny_model):
    tokenizer = transformers.AutoTokenizer.from_pretrained(tiny_model())
    written = tokenizer(["\n\n12", "12\nQ", "12 x"], add_special_tokens=False, padding=True, return_tensors="pt")
    assert AfterFirstLine(tokenizer, 0)(written["input_ids"], None).tolist() == [False, True, False]


def test_an_extractive_model_gives_the_span_with_the_best_logits(probe, tiny_model):
    run = probe(ROWS, f"model={tiny_model('bert-qa')}")
    model = transformers.AutoModelForQuestionAnswering.from_pretrained(tiny_model("bert-qa"))
    tokenizer = transformers.AutoTokenizer.from_pretrained(tiny_model("bert-qa"))
    for row, prediction in zip(ROWS, run.predictions("test"), strict=True):
        inputs = tokenizer(row["question"], row["context"], return_tensors="pt")
        with torch.no_grad():
            found = model(**inputs)
        inside = [token for token, side in enumerate(inputs.sequence_ids()) if side == 1]
        spans = [(first, last) for first in inside for last in inside if 0 <= last - first < 30]
        first, last = max(spans, key=lambda span: found.start_logits[0, span[0]] + found.end_logits[0, span[1]])
        expected = row["context"][inputs.token_to_chars(first).start : inputs.token_to_chars(last).end]
        assert prediction.details["answer"] == expected.strip()
    assert {prediction.details["answer"] for prediction in run.predictions("test.remove_context")} == {""}


@pytest.mark.parametrize(("kind", "fate"), [("gpt2", "were cut"), ("bert-qa", "were read in overlapping windows")])
def test_faulty_questions_are_counted_and_named(probe, tiny_model, capsys, kind, fate):
    short = ["max_answer_tokens=2"] if kind == "gpt2" else []
    run = probe(FAULTY, f"model={tiny_model(kind)}", "backbone.max_length=160", *short)
    doubts = [line for line in capsys.readouterr().out.splitlines() if line.startswith("Doubt: 1 of the 6 examples")]
    for what, line in {"have no accepted answer": 4, "not in their passage": 5, fate: 6}.items():
        assert [doubt for doubt in doubts if what in doubt and doubt.endswith(f": rows.jsonl, line {line}.")]
    assert [prediction.label for prediction in run.predictions("test")] == [0, 0, 0, None, 0, 0]


def test_a_server_s_reply_is_its_answer(probe):
    def reply(received):
        if "marbles." not in received.prompt:
            return completion("I cannot", "length") if "b0x1?" in received.prompt else "No idea."
        return f"<think>It is not 5.</think> {made_up.number_in(received.prompt, '')}."

    with chat_server(reply) as server:
        run = probe(ROWS, "system=server", f"server.url={server.url}", "model=big")
    figures = (
        "test/exact_match",
        "test.remove_context/f1",
        "test.substitute/follows_context",
        "test.substitute/keeps_answer",
    )
    assert [run.metrics[name] for name in figures] == [1, 0, 1, 0]
    assert run.record["doubts"] == {"test.remove_context": {"examples": 12, "answer_cut_off": 1}}
    assert server.requests[0].prompt.endswith("in as few words as possible.")


def test_solved_examples_come_from_other_passages(probe, tiny_model):
    run = probe(ROWS, f"model={tiny_model('gpt2')}", "data.split=true", "data.test_share=0.4", "prompt.examples=1")
    solved, _, _ = run.record["prompt"]["given"][0].partition("\nAnswer: ")
    (row,) = [row for row in ROWS if solved == f"{row['context']}\n\nQuestion: {row['question']}"]
    assert f"Answer: {row['answer']}\n\n" in run.record["prompt"]["given"][0]
    assert row["id"] not in [prediction.id for prediction in run.predictions("test")]


@pytest.mark.parametrize(
    ("overrides", "message"),
    [
        (["model=bert-nli"], "cannot answer in words"),
        (["model=gpt2", "system=likelihood"], "cannot use data=questions"),
        (["model=gpt2", "prompt.words=[a,b]"], "has no options"),
        (["model=gpt2", "backbone.max_length=32"], "too little room"),
        (["model=gpt2", "conditions=[remove]"], "remove_FIELD"),
    ],
)
def test_refusals(probe, tiny_model, capsys, overrides, message):
    lines = [f"model={tiny_model(line[6:])}" if line.startswith("model=") else line for line in overrides]
    probe(ROWS, *lines, status=2)
    assert message in capsys.readouterr().err


def test_a_function_that_returns_no_texts_fails_with_the_remedy(probe, capsys):
    probe(ROWS, "system=predictor", "predictor._target_=copy.copy", status=1)
    assert "return the answer as a text" in capsys.readouterr().err


def test_runs_are_compared_with_each_other_and_with_a_table(imsl, probe, tmp_path):
    for name in ("open_reader", "open_guesser"):
        probe(ROWS, "system=predictor", f"predictor._target_=tests.made_up_models.{name}")
    runs = {run.config["predictor"]["_target_"].split(".")[-1]: run for run in find_runs(tmp_path / "runs")}
    theirs = made_up.write(tmp_path / "theirs.jsonl", [{"id": row["id"], "correct": True} for row in ROWS])

    for metric, title, more in (("f1", "F1", []), ("exact_match", "Exact match", [theirs])):
        assert imsl("compare", tmp_path / "runs", *more, f"metric={metric}", f"output={tmp_path / metric}") == 0
        with (tmp_path / metric / "tables/comparison.csv").open() as stream:
            figures = {row["System"]: float(row[f"{title}, measured"]) for row in csv.DictReader(stream)}
        expected = {name: 100 * run.metrics[f"test/{metric}"] for name, run in runs.items()}
        assert figures == pytest.approx(expected | ({"theirs": 100} if more else {}), abs=1e-3)

    assert imsl("report", f"runs={tmp_path / 'runs'}", f"output={tmp_path / 'report'}") == 0
    assert "answer from the passage, or from memory?" in (tmp_path / "report/report.md").read_text()


def test_the_audit_and_the_preview(imsl, tmp_path, capsys):
    twins = [ROWS[0] | {"id": "twin", "answer": "9"}, {"context": "Al is 5.", "question": "Is Al 5?", "answer": "5"}]
    data = ["data=questions", f"data.path={made_up.write(tmp_path / 'rows.jsonl', [*FAULTY, *twins])}"]
    assert imsl("audit", *data, f"output={tmp_path / 'audit'}") == 0
    findings = json.loads((tmp_path / "audit/audit.json").read_text())["findings"]
    counts = {"missing_labels": 1, "answers_not_in_passage": 2, "answers_in_question": 1}
    assert {found["check"]: found["count"] for found in findings} == counts | {"duplicates": 1, "conflicting_labels": 1}

    capsys.readouterr()
    assert imsl("preview", *data, "perturbation=substitute", "format=jsonl") == 0
    shown = [json.loads(line) for line in capsys.readouterr().out.splitlines()]
    assert [row["skipped"] for row in shown[:6]] == [False, False, False, True, True, False]
    assert shown[0]["answer"] != ROWS[0]["answer"] and f"are {shown[0]['answer']} marbles" in shown[0]["passage"]


def test_the_audit_finds_questions_that_give_their_answer_away(imsl, tmp_path):
    rows = [
        {"context": f"Town {number} has {number % 5 + 2} gates.", "question": f"Gates of kind k{number % 5}?"}
        | {"answer": number % 5 + 2}
        for number in range(200)
    ]
    data = ["data=questions", f"data.path={made_up.write(tmp_path / 'rows.jsonl', rows)}"]
    assert imsl("audit", *data, f"output={tmp_path / 'audit'}") == 0
    shortcuts = json.loads((tmp_path / "audit/audit.json").read_text())["shortcuts"]
    assert {own["baseline"]: own["beats_constant"] for own in shortcuts} == {"majority": False, "question only": True}
