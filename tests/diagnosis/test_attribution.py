"""`imsl attribute`, where it is known which sentence an answer rests on."""

import math
import random

import pandas
import pytest
import torch
import transformers

from imsl.conditions.ablation import draw_omissions, sentences_of, without
from imsl.data.examples import Example
from imsl.data.runs import find_runs
from imsl.report.attribution.weights import Attribution, sentence_weights
from tests import made_up_models as made_up


@pytest.fixture
def attribute(imsl, tmp_path, capsys):
    """Returns the rows of attribution.csv, and what was printed on one line."""

    def run(data, rows, *overrides, status=0):
        file = made_up.write(tmp_path / "rows.jsonl", rows)
        lines = [f"data={data}", f"data.path={file}", *overrides, "logger=csv", f"output={tmp_path / 'runs'}"]
        assert imsl("attribute", *lines) == status
        printed = capsys.readouterr()
        if status:
            return None, printed.err
        weights = pandas.read_csv(tmp_path / "runs/reports/attribution/attribution.csv", keep_default_na=False)
        return weights, " ".join(printed.out.split())

    return run


def function(name):
    return "system=predictor", f"predictor._target_=tests.made_up_models.{name}"


def test_a_choice_rests_on_the_sentence_that_names_it(attribute):
    weights, _ = attribute("choices", made_up.choices(30, 0), *function("reader"))
    assert set(weights["field"]) == {"context"} and len(weights) == 30 * 4
    strong = weights.query("weight > 2")
    assert len(strong) > 15 and strong["text"].str.startswith("In box").all() and (strong["rank"] == 1).all()


def test_a_class_rests_on_its_sentence_by_the_change_in_the_log_odds(attribute):
    weights, _ = attribute("texts", made_up.twin_reviews(2), *function("sentiment_reader"))
    expected = [2 * math.log(9) if text == "It was good." else 0 for text in weights["text"]]
    assert weights["weight"].tolist() == pytest.approx(expected) and len(weights) == 12


@pytest.mark.parametrize("fillers", [3, 60])
def test_an_open_answer_rests_on_the_sentence_that_holds_it(attribute, tmp_path, imsl, fillers):
    rows = [*made_up.questions(8, 0, fillers), {"context": "", "question": "How many?", "answer": "5"}]
    weights, printed = attribute("questions", rows, *function("open_reader_with_probabilities"))
    assert (weights["holds_answer"] == (weights["rank"] == 1)).all() and len(weights) == 8 * (fillers + 1)
    assert "has the highest weight in 100.0%" in printed and f"would hold it in {1 / (fillers + 1):.1%}" in printed
    assert (
        "1 of the 9 examples have no sentence of context that could be left out, such as rows.jsonl, line 9" in printed
    )

    (ablations,) = find_runs(tmp_path / "runs/stages")
    assert ablations.record["data"]["counts"] == {"test.ablated": 8 * (1 + min(32, fillers + 1))}
    # That run is no system's result.
    assert imsl("report", f"runs={tmp_path / 'runs'}", f"output={tmp_path / 'report'}") == 0
    assert len(pandas.read_csv(tmp_path / "report/tables/questions-results.csv")) == 1


def test_a_language_model_s_weights_are_those_of_its_own_answer(attribute, tiny_model, tmp_path):
    rows = made_up.questions(4, 0)
    weights, _ = attribute("questions", rows, f"model={tiny_model('llama-lively')}", "max_answer_tokens=2")
    model = transformers.AutoModelForCausalLM.from_pretrained(tiny_model("llama-lively"))
    tokenizer = transformers.AutoTokenizer.from_pretrained(tiny_model("llama-lively"))

    def log_odds(sentences, question, answer):
        prompt = tokenizer(f"{' '.join(sentences)}\n\nQuestion: {question}\nAnswer:")["input_ids"][:-1]
        written = tokenizer(f" {answer}", add_special_tokens=False)["input_ids"]
        with torch.no_grad():
            logs = model(torch.tensor([prompt + written])).logits[0, len(prompt) - 1 : -1].log_softmax(1)
        total = float(logs[range(len(written)), written].sum())
        return total - math.log1p(-math.exp(total))

    answers, ablations = sorted(find_runs(tmp_path / "runs"), key=lambda run: "attribution" in run.config)
    assert "shared prefixes" in ablations.record["fast_paths"]
    for row, prediction in zip(rows, answers.predictions("test"), strict=True):
        own = weights[weights["id"] == row["id"]]
        sentences, asked = own["text"].tolist(), (row["question"], prediction.details["answer"])
        whole = log_odds(sentences, *asked)
        expected = [whole - log_odds(sentences[:at] + sentences[at + 1 :], *asked) for at in range(4)]
        assert own["weight"].tolist() == pytest.approx(expected, abs=1e-2)


def test_an_extractive_answer_cannot_do_without_its_words(attribute, tiny_model):
    rows = [{"context": f"Ox{n} ran. Yak{n} sat.", "question": "Who?", "answer": "Ox"} for n in range(6)]
    weights, _ = attribute("questions", rows, f"model={tiny_model('bert-qa')}")
    is_only_here = [
        answer in text and rows[0]["context"].count(answer) <= 1 and len(answer) > 2
        for answer, text in zip(weights["answer"].astype(str), weights["text"], strict=True)
    ]
    assert any(is_only_here) and (weights["weight"][is_only_here] > 10).all()


def test_a_trained_run_is_attributed_on_its_own_held_out_rows(imsl, train, tmp_path):
    run = train("trainer.max_steps=1")
    assert imsl("attribute", f"model={run.path}", "limit=5", "logger=csv", f"output={tmp_path}") == 0
    weights = pandas.read_csv(tmp_path / "reports/attribution/attribution.csv")
    assert weights["field"].tolist() == ["obs1", "obs2"] * 5 and weights["weight"].abs().min() > 0


def test_the_sentence_with_the_marked_phrase_stays_and_keeps_its_span():
    example = Example(id="1", fields={"text": "It got late.\nJo hit the hay. She slept."}, spans=(((16, 27),),))
    first, last = sentences_of(example, [0])
    assert without(example, []) == example and without(example, [last]).texts == ("It got late.\nJo hit the hay.",)
    assert without(example, [first, last]).marked(0) == ("hit the hay",)


def test_random_halves_find_the_few_sentences_that_matter():
    found = 0
    for seed in range(20):
        generator = random.Random(seed)
        truth = dict(zip(generator.sample(range(100), 2), (5, 3), strict=True))
        omissions = draw_omissions(100, 32, str(seed))
        log_odds = [generator.gauss(0, 0.2) - sum(truth.get(index, 0) for index in own) for own in omissions]
        weights = sentence_weights(100, omissions, log_odds)
        found += sorted(range(100), key=weights.__getitem__, reverse=True)[:2] == list(truth)
    assert found >= 19


@pytest.mark.parametrize(
    ("overrides", "status", "message"),
    [
        (["system=server", "server.url=http://localhost:1/v1", "model=big"], 2, "needs probabilities"),
        (function("open_reader"), 1, "Return a dict from answers to their probabilities"),
        ([*function("open_reader"), "conditions=[substitute]"], 2, "conditions has no effect"),
    ],
)
def test_refusals(attribute, overrides, status, message):
    assert message in attribute("questions", made_up.questions(3, 0), *overrides, status=status)[1]


@pytest.mark.parametrize(("weights", "rests_on_one"), [([-0.076, -0.074, 0.007], False), ([2.0, -0.5, 0.4], True)])
def test_a_sentence_outweighs_the_others_only_if_it_outweighs_those_against_the_answer_too(weights, rests_on_one):
    assert Attribution(None, (), weights).rests_on_one == rests_on_one
