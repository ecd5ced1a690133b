"""Candidates with scores, candidates that are listed twice, and what a ranker reads of a question."""

import json

import pytest

import imsl as package
from context_probe.readers.user import examples_from
from imsl.abductive.user_stories import read_stories
from imsl.errors import InputError
from imsl.readers.choices import read_choices
from tests.systems import system_of
from tests.tables import read, write
from tests.user_files import choice_rows


def read_row(row, **options):
    (choice,) = read_choices([{"question": "Which?", **row}], split=False, **options).evaluation["test"]
    return choice


@pytest.mark.parametrize(
    ("row", "candidates", "answers"),
    [
        ({"targets": {"tin": 0, "oak": 1, "ice": 0}}, ("tin", "oak", "ice"), (1,)),
        ({"targets": json.dumps({"tin": False, "oak": True})}, ("tin", "oak"), (1,)),
        ({"targets": {"tin": 1.0, "fog": None, "oak": 0.2, "ice": 1.0}}, ("tin", "oak", "ice"), (0, 2)),
        ({"targets": {"12": 0, "15": 1}}, ("12", "15"), (1,)),
        ({"targets": {"text": 1, "image": 0}}, ("text", "image"), (0,)),
        ({"targets": {"1": 0, "2": 0, "3": 1}}, ("1", "2", "3"), (2,)),
        ({"targets": {"tin": 0, "oak": 1}, "label": "tin"}, ("tin", "oak"), (0,)),
        ({"targets": {"A": 12, "B": 15}, "label": "B"}, ("12", "15"), (1,)),
        ({"targets": {"option_a": 1, "option_b": 0}, "label": "option_a"}, ("1", "0"), (0,)),
    ],
)
def test_a_mapping_s_keys_are_the_candidates_if_its_values_are_scores(row, candidates, answers):
    choice = read_row(row, columns={"candidates": "targets"})
    assert (choice.candidates, choice.answers) == (candidates, answers)


@pytest.mark.parametrize("mapping", [{"A": 0, "B": 1}, {"first": 3, "second": 5}, {"tin": "n/a", "oak": 0}])
def test_a_mapping_that_could_be_either_is_refused(mapping):
    with pytest.raises(InputError, match=r"row 1: .* could be the keys or the values"):
        read_row({"choices": mapping})


@pytest.mark.parametrize("label", ["A", "C"])
def test_a_right_option_that_is_listed_twice_wins(label):
    choice = read_row({"choices": ["Oslo", "soup", "Oslo"], "label": label})
    story = {"obs1": "Al flew.", "obs2": "He froze.", "hypotheses": ["Oslo", "soup", "Oslo"], "label": label}
    (story,) = read_stories([story], split=False).evaluation["dev"]
    for row in (choice, story):
        assert row.prediction(tuple(float(text == "Oslo") for text in row.candidates)).correct
    narrative = {"narrative": "Al flew.", "options": ["Oslo", "soup", "Oslo"], "label": label}
    assert [example.label for example in examples_from([narrative])] == [1, 0, 1]


def test_copies_stay_where_a_row_needs_them():
    assert read_row({"choices": ["Oslo", "Oslo"], "label": "A"}).prediction((1.0, 1.0)).label is None
    choice = read_row({"choices": ["Oslo", "Oslo", "Rome", "Both B and C"], "label": "B"})
    assert (len(choice.candidates), choice.answers) == (4, (0, 1))


def texts_read(task, triple):
    tokens = task.tables([triple])["text"].ids
    return task.source.tokenizer.decode(tokens).removeprefix("<s>").removesuffix("</s>").split("</s></s>")


def test_a_ranker_reads_the_candidate_in_the_blank_if_it_was_trained_so(quick, tmp_path):
    clean = choice_rows(20)
    with_blanks = [row | {"context": row["context"] + " The _ fell."} for row in clean]
    filling, plain = (
        system_of(quick("data=choices", f"data.path={write(tmp_path / name, rows)}"))
        for name, rows in (("blanks.jsonl", with_blanks), ("clean.jsonl", clean))
    )
    assert texts_read(filling, ("Then the _ fell.", "cup", "")) == ["Then the", "cup fell."]
    assert texts_read(filling, ("Al tripped.", "cup", "The ___ fell.")) == ["Al tripped.", "The cup fell."]
    assert texts_read(filling, ("for _ in range(3)", "loop", "")) == ["for _ in range(3)", "loop"]
    assert texts_read(plain, ("Then the _ fell.", "cup", "")) == ["Then the _ fell.", "cup"]


@pytest.fixture(scope="module")
def trained_on_questions(train, tmp_path_factory):
    rows = [{"question": row.pop("context"), **row} for row in choice_rows(20)]
    path = write(tmp_path_factory.mktemp("questions") / "mine.jsonl", rows)
    return train(
        "data=choices", f"data.path={path}", "system=multiple_choice", "tuning.method=full", "trainer.max_steps=1"
    )


def test_a_lone_question_gets_the_same_scores_in_either_place(imsl, trained_on_questions, tmp_path):
    model, question, candidates = package.load(trained_on_questions.path), "What was red?", ["A car.", "A dog."]
    expected = model.score(question, candidates)
    assert model.score("", candidates, question=question) == expected

    new = write(tmp_path / "new.jsonl", [{"context": "", "question": question, "choices": candidates}])
    assert imsl("predict", f"model={trained_on_questions.path}", f"input={new}", f"output={tmp_path / 'o.jsonl'}") == 0
    (row,) = read(tmp_path / "o.jsonl")
    assert [row["score_1"], row["score_2"]] == expected


def test_predict_names_a_best_candidate_that_is_listed_twice(imsl, trained_on_questions, tmp_path):
    lists = [["A car.", "A dog.", "A car.", "A dog."], ["A car.", "A car."]]
    new = write(tmp_path / "new.jsonl", [{"question": "What was red?", "choices": choices} for choices in lists])
    assert imsl("predict", f"model={trained_on_questions.path}", f"input={new}", f"output={tmp_path / 'o.jsonl'}") == 0
    twice, alike = read(tmp_path / "o.jsonl")
    assert twice["prediction"] == (0 if twice["score_1"] > twice["score_2"] else 1)  # as its training labels count
    assert alike["prediction"] is None
