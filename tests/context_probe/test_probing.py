import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas
import pytest
import torch
from transformers import AutoModelForSequenceClassification, AutoTokenizer

import context_probe
from context_probe.probing import probe
from context_probe.readers.impli import read_impli
from imsl.data.examples import Example
from imsl.data.runs import find_runs
from imsl.errors import InputError
from tests.manual.pages import blocks_of

ROOT = Path(__file__).parents[2]
# The label lies in the context alone. The last example has no span.
EXAMPLES = [
    Example(
        id=str(n),
        fields={"premise": f"at sea {word} {n}", "hypothesis": f"lost {word} {n}"},
        spans=spans,
        label=int(word == "yes"),
    )
    for n, (word, spans) in enumerate([*[(w, (((0, 6),), ((0, 4),))) for w in ("yes", "no") * 10], ("yes", ((), ()))])
]


def reads_context(pairs):
    return [0.9 if "yes" in premise else 0.2 for premise, _ in pairs]


def test_the_documented_example_runs_without_torch(tmp_path):
    [code] = [block.code for block in blocks_of(ROOT / "docs/build-on-it.md") if "context_probe" in block.code]
    checks = "\nimport sys; assert 'torch' not in sys.modules; assert len(result['remove'].flipped) == 3"
    done = subprocess.run(
        [sys.executable, "-c", code + checks], cwd=tmp_path, capture_output=True, text=True, check=False
    )
    assert done.returncode == 0, done.stderr
    assert 'class="explorer"' in (tmp_path / "probe-report/index.html").read_text(encoding="utf-8")


def test_gains_are_paired_and_each_input_is_asked_once():
    batches = []
    result = context_probe.probe(
        lambda pairs: batches.append(pairs) or reads_context(pairs), EXAMPLES, conditions=["remove"], batch_size=8
    )
    assert list(map(len, batches)) == [8, 8, 6]  # 21 intact inputs, and one that removal leaves of 20
    assert list(result) == ["none", "remove"]
    assert (result["none"].accuracy, result["none"].gain) == (1, None)
    removed = result["remove"]
    assert (removed.accuracy, removed.gain, removed.flips) == (0.5, -0.5, 0.5)
    assert removed.interval[1] < 0
    assert removed.flipped == tuple(map(str, range(0, 20, 2)))
    assert "one class only; 1 left out" in str(result)


@pytest.mark.parametrize("form", [np.array, lambda ps: [(1 - p, p) for p in ps], lambda ps: (p > 0.5 for p in ps)])
def test_probabilities_may_come_in_any_form(form):
    assert context_probe.probe(lambda pairs: form(reads_context(pairs)), EXAMPLES)["shuffle"].accuracy == 1


@pytest.mark.parametrize(
    ("returned", "message"),
    [
        (None, "not a list of numbers"),
        (["0.5", "0.5"], "not a list of numbers"),
        ([{"score": 0.5}] * 2, "not a list of numbers"),
        ([[0.5], [0.5, 0.5]], "not a list of numbers"),
        ([0.5], r"shape \(1,\) for 2 inputs"),
        ([[0.2, 0.3, 0.5]] * 2, "Give positive_class"),
        ([0.5, 2.3], "softmax"),
        ([0.5, float("nan")], "nan"),
        ([[0.1, 0.3]] * 2, "add up"),
    ],
)
def test_what_is_not_a_probability_is_refused(returned, message):
    with pytest.raises(InputError, match=message):
        context_probe.probe(lambda _: returned, EXAMPLES, batch_size=2)


def test_a_frame_without_labels_gives_flips():
    frame = pandas.DataFrame(
        {"narrative": ["He said yes. He was at sea."], "continuation": ["Oh."], "idiom": ["at sea"]}
    )
    result = context_probe.probe(reads_context, frame, conditions="sentence")
    assert (result["sentence"].accuracy, result["sentence"].gain, result["sentence"].flips) == (None, None, 1)


def test_no_examples_are_refused():
    with pytest.raises(InputError, match="no rows"):
        context_probe.probe(reads_context, [])


@pytest.mark.parametrize("protocol", ["paper", "corrected"])
def test_the_verb_and_the_function_agree_under_each_rule(imsl, tiny_model, tmp_path, protocol):
    folder, examples = tiny_model("bart-mnli"), read_impli(source="demo", protocol=protocol).splits["test"]
    model, tokenizer = AutoModelForSequenceClassification.from_pretrained(folder), AutoTokenizer.from_pretrained(folder)
    with torch.no_grad():  # so that entailment is often the likeliest class without having half of the probability
        logits = model(**tokenizer(*examples[0].texts, return_tensors="pt")).logits[0]
        model.classification_head.out_proj.bias += torch.tensor([0, 0, 0.3]) - logits
    for part in (model, tokenizer):
        part.save_pretrained(tmp_path / "model")

    def predict(pairs):
        return [model(**tokenizer(*pair, return_tensors="pt")).logits[0].softmax(0) for pair in pairs]

    answers = {}
    for rule in ("argmax", "threshold"):
        keys = f"model={tmp_path / 'model'}", f"rule={rule}", f"data.protocol={protocol}", f"output={tmp_path / rule}"
        assert imsl("probe", "scale=demo", "logger=csv", *keys) == 0
        (run,) = find_runs(tmp_path / rule)
        result = context_probe.probe(predict, examples, protocol=protocol, positive_class=2, rule=rule)
        assert len(result) == len(run.prediction_names())
        for condition, found in result.items():
            name = f"test.{condition}".removesuffix(".none")
            expected = run.predictions(name)
            assert [p.scores[0] for p in found.predictions] == pytest.approx([p.scores[0] for p in expected], abs=1e-4)
            assert found.accuracy == pytest.approx(run.metrics[f"{name}/accuracy"])
        answers[rule] = [p.prediction for found in result.values() for p in found.predictions]
    assert answers["argmax"] != answers["threshold"]


def test_a_removal_that_leaves_most_of_the_text_is_shown_with_a_warning():
    def probed(premise, hypothesis):
        rows = [{"premise": premise, "hypothesis": hypothesis, "label": "entailment"}]
        return probe(lambda pairs: [1.0] * len(pairs), rows, conditions=["remove"])

    reworded = probed("A goat stands on a shed.", "Some animal is up high.")
    assert reworded["remove"].removed == 0 and "Warning: much of the context" in " ".join(repr(reworded).split())
    idiom = probed("Late last night he kicked the bucket at home.", "Late last night he died at home.")
    assert idiom["remove"].removed == 12 / 16 and "Warning" not in repr(idiom)
