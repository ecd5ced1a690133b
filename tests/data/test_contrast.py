"""Contrast sets: their metrics, users' files, and those of MAGPIE and revised SNLI."""

import re
from collections import Counter

import pytest

from context_probe.readers.snli import read_revised_snli
from context_probe.readers.usage import read_usage
from imsl.conditions.condition import Condition
from imsl.data.contrast import contrast_metrics
from imsl.data.examples import Example
from imsl.data.runs import Prediction, winner
from imsl.data.text_keys import text_key
from imsl.report.threshold import best_offsets, shifted
from tests import known_truth
from tests.systems import system_of


def predictions(*groups):
    """Each group is a list of (label, scores, further fields)."""
    return [
        Prediction(f"{number}-{index}", scores, winner(scores), label, {"cluster": str(number), **dict(*more)})
        for number, group in enumerate(groups)
        for index, (label, scores, *more) in enumerate(group)
    ]


RIGHT = [(0, (0.8, 0.2)), (1, (0.3, 0.7))]
ORDERED = [(0, (0.99, 0.01)), (1, (0.9, 0.1))]
REVERSED = [(0, (0.6, 0.4)), (1, (0.7, 0.3))]
TIED = [(0, (0.6, 0.4)), (1, (0.6, 0.4))]


def test_each_group_with_two_labels_counts_once():
    found = contrast_metrics(predictions(RIGHT, ORDERED, REVERSED, TIED, RIGHT[:1], RIGHT[:1] * 2))
    assert found == {"pair_accuracy": 1 / 4, "ordered_share": 2 / 4}


def test_a_group_of_three_has_three_pairs():
    group = [(0, (0.6, 0.2, 0.2)), (1, (0.2, 0.3, 0.5)), (2, (0.2, 0.5, 0.3))]
    assert contrast_metrics(predictions(group)) == {"pair_accuracy": 0, "ordered_share": pytest.approx(2 / 3)}


def test_candidates_are_matched_by_their_text_and_not_their_place():
    group = [(0, (5.0, 1.0), {"candidates": ["a", "b"]}), (0, (0.0, 1.0), {"candidates": ["b", "a"]})]
    assert contrast_metrics(predictions(group)) == {"pair_accuracy": 0, "ordered_share": 1}


def test_moving_the_threshold_wins_ordered_pairs_and_no_others():
    found = predictions(ORDERED, ORDERED, REVERSED, TIED)
    assert contrast_metrics(shifted(found, best_offsets(found))) == {"pair_accuracy": 0.5, "ordered_share": 0.5}


def test_a_swap_keeps_the_phrase_and_takes_another_s_context():
    examples = [
        Example(id="a", fields={"text": "She Broke the ice today."}, spans=(((4, 17),),), idiom="break the ice"),
        Example(id="b", fields={"text": "We got cold feet!"}, spans=(((7, 16),),)),
    ]
    swapped = Condition.parse("swap_1").apply_all(examples, 0)
    assert [e.texts[0] for e in swapped] == ["We got Broke the ice!", "She cold feet today."]
    assert [e.marked(0) for e in swapped] == [("Broke the ice",), ("cold feet",)]
    assert [e.texts[0] for e in Condition.parse("partial").apply_all(examples, 0)] == ["break the ice", "cold feet"]


@pytest.mark.parametrize("shape", ["texts", "choices"])
def test_a_model_of_the_partial_input_gets_half_of_a_user_s_contrast_file(train, tmp_path, shape):
    lines = known_truth.corpus(tmp_path, 1, 1, shape, size=40)
    own = ["system=imsl", "head=linear"] if shape == "choices" else []
    run = train(*lines, *own, "conditions=[partial]", "trainer.max_steps=1", "evaluate=[contrast]", "limit=21")
    assert len(run.predictions("contrast")) == 20  # whole groups
    figures = [run.metrics[f"contrast.partial/{name}"] for name in ("accuracy", "pair_accuracy", "ordered_share")]
    assert figures == [0.5, 0, 0] and run.metrics["contrast/ordered_share"] > 0


@pytest.fixture
def with_contrast(quick, tmp_path):
    def lines(rows):
        path = known_truth.write(tmp_path / "own.csv", rows)
        return quick(*known_truth.corpus(tmp_path, 1, 1, contrast=False, size=40), f"data.contrast_path={path}")

    return lines


def test_a_contrast_file_s_classes_are_the_data_s_and_its_faults_are_noted(with_contrast):
    rows = [row | {"label": row["label"].upper()} for row in known_truth.contrast_rows(3)][1:]
    data = system_of(with_contrast([*rows, *(row | {"idiom": ""} for row in known_truth.rows(2, 1, 1, 0))])).data
    assert [example.label for example in data.evaluation["contrast"]][:5] == [1, 0, 1, 0, 1]
    assert "of 7 contrast examples share their partial input with none" in " ".join(data.summary.notes)
    assert len(data.left_out["contrast"]) == 2


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda rows: rows[::2], "No two contrast examples have the same partial input and different labels"),
        (lambda rows: [row | {"label": "tepid"} for row in rows], "own.csv, .*'tepid' is none of cold, warm"),
        (lambda rows: [row | {"text2": "More."} for row in rows], "has text and text2, and the data has text"),
        (lambda rows: [{"words": "None."}], "data.contrast_path: .*own.csv"),
    ],
)
def test_a_file_that_is_no_contrast_set_is_refused(imsl, with_contrast, capsys, change, message):
    assert imsl("train", *with_contrast(change(known_truth.contrast_rows(3))), "dry_run=true") == 2
    assert re.search(message, capsys.readouterr().err)


def test_magpie_s_contrast_sets_have_both_usages_of_each_idiom_and_no_sentence_leaks(public_data):
    corpus = read_usage(str(public_data / "magpie"))
    splits = {name: examples for name, examples in corpus.splits.items() if name != "validation"}
    assert [len(examples) for examples in splits.values()] == [39_069, 2_170, 2_170, 344, 690]
    contrast = [*splits["contrast_dev"], *splits["contrast"]]
    assert len({(example.idiom, example.label) for example in contrast}) == len(contrast) == 2 * 517
    assert not {e.idiom for e in splits["contrast_dev"]} & {e.idiom for e in splits["contrast"]}
    parts = splits["train"], splits["dev"], splits["test"], contrast
    assert max(Counter(key for part in parts for key in {text_key(e.texts[0]) for e in part}).values()) == 1


def test_revised_snli_s_contrast_set_has_each_test_pair_and_its_two_revisions(public_data):
    corpus = read_revised_snli(str(public_data / "snli-revised"))
    assert corpus.counts == {
        "train": 1666,
        "dev": 200,
        "test": 400,
        "validation": 200,
        "contrast_dev": 600,
        "contrast": 1200,
    }
    assert Counter(example.label for example in corpus.splits["contrast"]) == {0: 400, 1: 400, 2: 400}
