"""What a language model is asked: blanks, options with letters of their own, and rotations."""

import pytest

from imsl.data.runs import Prediction
from imsl.prompting.metrics import language_model_metrics
from imsl.systems.base import build_system
from tests.systems import job_of
from tests.tables import write

LISTING = r"prompt.template={context}\n{options}"


@pytest.fixture
def prompts_of(tiny_model, tmp_path):
    def of(rows, *keys):
        path = write(tmp_path / "rows.jsonl", [{"label": "A", **row} for row in rows])
        data = "data=choices", f"data.path={path}", "data.split=false"
        job = job_of(["system=likelihood", f"model={tiny_model('gpt2')}", *data, "logger=csv", *keys])
        system = build_system(job.config)
        return [system.prompts.rotations_of(example) for example in system.data.evaluation["test"]]

    return of


def test_an_option_fills_a_blank_and_what_follows_is_scored(prompts_of):
    expected = {
        "Then the _ fell over.": ("Then the cup", "fell over."),
        "___ fell over.": ("cup", "fell over."),
        "The _'s rim broke.": ("The cup's", "rim broke."),
        'He said "____".': ("He said", '"cup".'),
        "他打破了___。": ("", "他打破了cup。"),
        "A _ and a _ fell.": ("A _ and a _ fell.", "cup"),
        "Name my_file.": ("Name my_file.", "cup"),
        "What does _ mean?": ("What does _ mean?", "cup"),
    }
    prompts = prompts_of([{"context": text, "choices": ["cup", "dog"]} for text in expected])
    firsts = [prompt.for_option(0) for (prompt,) in prompts]
    assert [(prompt.text, *prompt.answers) for prompt in firsts] == list(expected.values())


@pytest.mark.parametrize(
    ("template", "text"),
    [("Story: {context}", "Story: The cup"), ("{context} It is the", "The _ fell. It is the")],
)
def test_a_template_s_blank_is_filled_only_at_its_end(prompts_of, template, text):
    ((prompt,),) = prompts_of([{"context": "The _ fell.", "choices": ["cup", "dog"]}], f"prompt.template={template}")
    assert prompt.for_option(0).text == text


def test_options_lose_their_own_letters_in_a_list(prompts_of):
    lettered = [["(A)tin", "(B)oak"], ["A. tin", "B. oak"], ["a) tin", "b) oak"], ["1. tin", "2. oak"]]
    rows = [{"context": "Which?", "choices": options} for options in [*lettered, ["1.5", "2.5"]]]
    *stripped, numbers = ([prompt.text for prompt in rotations] for rotations in prompts_of(rows, LISTING))
    assert stripped == [["Which?\nA. tin\nB. oak", "Which?\nA. oak\nB. tin"]] * len(lettered)
    assert numbers == ["Which?\nA. 1.5\nB. 2.5", "Which?\nA. 2.5\nB. 1.5"]


def test_options_that_depend_on_their_order_are_not_rotated(prompts_of):
    referring = ["All of the above", "none of these", "Both A and B", "(a) or (b)", "Neither A nor B", "As option 1"]
    rows = [{"context": "Which?", "choices": ["tin", "oak", last]} for last in referring]
    rows.append({"context": "Which? (A) tin (B) oak", "choices": ["tin", "oak"]})
    rows.append({"context": "Which?", "choices": ["(B) tin", "(A) oak"]})
    free = [{"context": "Which?", "choices": ["tin", "oak", last]} for last in ("A cat and a dog", "Above the door")]
    assert list(map(len, prompts_of(rows + free, LISTING))) == [1] * len(rows) + [3, 3]


def test_the_position_bias_is_that_of_the_rotated_examples():
    scores = {"plain_scores": (1, 0), "normalised_scores": (1, 0)}
    fixed = Prediction("fixed", (1, 0), 0, 0, scores)
    rotated = Prediction("rotated", (1, 0), 0, 0, scores | {"rotated_predictions": [0, 0]})
    for predictions in ([fixed, rotated], [rotated, fixed]):
        figures = language_model_metrics(predictions, has_classes=False)
        assert (figures["place_bias"], figures["flip_rate"]) == (0, 0)
