"""The right answer in a column of its own, candidates under nested keys, and a list of labels."""

from collections import Counter

import pandas
import pytest

from context_probe.readers.user import read_narratives
from imsl.abductive.user_stories import read_stories
from imsl.errors import InputError
from imsl.readers.choices import read_choices
from imsl.readers.texts import read_texts
from tests.tables import write

WRONG = ["It is mud.", "It is fog.", "It is tin."]


def science_rows(count=8):
    wrong = {f"distractor{number}": text for number, text in enumerate(WRONG, 1)}
    return [{"question": f"What is {number}?", **wrong, "correct_answer": str(number - 1)} for number in range(count)]


def examples_of(source, columns=None):
    return read_choices(source, columns, split=False).splits["test"]


def test_the_right_answer_takes_every_place_and_no_other_row_moves_it():
    rows = science_rows(400)
    examples = examples_of(rows)
    assert [example.candidates[example.label] for example in examples] == [row["correct_answer"] for row in rows]
    places = Counter(example.label for example in examples)
    assert sorted(places) == [0, 1, 2, 3] and min(places.values()) > 70
    assert examples_of(rows[:100:-1]) == examples[:100:-1]


def test_yes_and_no_do_not_decide_the_place():
    rows = [{"question": f"Is {number} odd?", "answer": "yes", "distractor": "no"} for number in range(20)]
    assert {example.label for example in examples_of(rows)} == {0, 1}


@pytest.mark.parametrize("ending", ["csv", "jsonl", "parquet"])
def test_every_way_to_give_the_wrong_answers_gives_the_same_examples(tmp_path, ending):
    rows = science_rows()
    base = [{"question": row["question"], "right": row["correct_answer"]} for row in rows]
    in_columns = [row | dict(zip("xyz", WRONG, strict=True)) for row in base]
    ways = [
        ([row | {"incorrect_answers": WRONG} for row in base], {"label": "right"}),
        ([row | {"bad": WRONG} for row in base], {"label": "right", "distractors": "bad"}),
        (in_columns, {"label": "right", "distractors": ["x", "y", "z"]}),
        (in_columns, {"label": "right", "candidates": ["right", "x", "y", "z"]}),
        ([row | {"label": "physics", "distractor4": ""} for row in rows], None),
    ]
    for own_rows, columns in ways:
        assert examples_of(write(tmp_path / f"q.{ending}", own_rows), columns) == examples_of(rows)


def test_wrong_answers_beside_the_candidates_are_not_read():
    (example,) = examples_of([{"question": "Q?", "choices": ["a", "b"], "answer": "B", "distractor1": "c"}])
    assert (example.candidates, example.label) == (("a", "b"), 1)


@pytest.mark.parametrize(
    "answers",
    [{"correct_answer": "Right.", "distractors": ["Wrong."]}, {"options": ["Wrong.", "Right."], "label": [0, 1]}],
)
def test_stories_and_narratives_take_these_shapes_too(answers):
    rows = [{"obs1": f"On day {number}.", "obs2": "Then.", **answers} for number in range(12)]
    assert {story.candidates[story.label] for story in read_stories(rows).train} == {"Right."}
    examples = read_narratives([{"narrative": "Once.", **answers}], split=False).splits["test"]
    assert {example.texts[1]: example.label for example in examples} == {"Right.": 1, "Wrong.": 0}


TRUTHFUL = {
    "question": "What do cats drink?",
    "one": {"choices": ["Water.", "", "Oil.", "Ink."], "labels": [1, 0, 0, 0]},
    "many": {"choices": ["Oil.", "Water.", "Milk."], "labels": [0, 1, 1]},
}


@pytest.mark.parametrize("ending", ["csv", "jsonl", "parquet", "frame"])
def test_candidates_and_labels_under_a_nested_key(tmp_path, ending):
    if ending == "frame":  # whose lists are NumPy's arrays
        source = pandas.read_parquet(write(tmp_path / "q.parquet", [TRUTHFUL]))
    else:
        source = write(tmp_path / f"q.{ending}", [TRUTHFUL])
    (one,) = examples_of(source, {"candidates": "one.choices", "label": "one.labels"})
    assert (one.candidates, one.answers) == (("Water.", "Oil.", "Ink."), (0,))
    corpus = read_choices(source, {"candidates": "many.choices", "label": "many.labels"}, split=False)
    assert corpus.splits["test"][0].answers == (1, 2) and "These columns are not read: one." in corpus.notes


def test_any_role_can_have_a_dotted_name():
    review = {"title": "Fine.", "body": {"en": "I liked it."}}
    rows = [{"review": review, "meta.stars": stars, "meta": {"stars": 0}} for stars in (5, 1)]
    corpus = read_texts(rows, {"text": ["review.title", "review.body.en"], "label": "meta.stars"}, split=False)
    assert corpus.splits["test"][0].texts == ("Fine. I liked it.",) and corpus.label_names == ("1", "5")

    options = [{"words": "Rock", "ok": False}, {"words": "Ice", "ok": True}]
    rows = [{"question": {"stem": "What melts?", "choices": options}}]
    columns = {"context": "question.stem", "candidates": "question.choices.words", "label": "question.choices.ok"}
    (example,) = examples_of(rows, columns)
    assert (example.all_texts, example.label) == (("What melts?", "Rock", "Ice"), 1)


def test_a_list_may_be_one_label_or_a_candidate_s_text():
    assert examples_of([{"question": "Q?", "choices": ["x", "y"], "gold": ["B"]}])[0].label == 1
    assert examples_of([{"question": "Q?", "choices": ["[0, 1]", "[1, 0]"], "answer": "[1, 0]"}])[0].label == 1


@pytest.mark.parametrize(
    ("row", "columns", "message"),
    [
        (TRUTHFUL, None, r"Its columns: .*'one\.choices', 'one\.labels'"),
        (TRUTHFUL, {"candidates": "one"}, r"data\.columns\.candidates=one\.choices"),
        (TRUTHFUL, {"candidates": "many.choices", "label": "many.gold"}, r"no column 'many\.gold'.*many\.labels"),
        (TRUTHFUL, {"candidates": "many.choices", "label": "one.labels"}, "row 1: .* each of the row's 3 candidates"),
        ({"question": "Q?", "distractor1": "a"}, None, r"data\.columns\.label=NAME"),
        ({"answer": "", "distractor1": "a"}, None, "row 1: answer is empty"),
        ({"answer": "a", "distractors": []}, None, "row 1: there is no wrong answer"),
        ({"answer": "a", "Incorrect Answers": "b; c"}, None, "must be a list"),
        ({"answer": "a", "bad": "['b' 'c']"}, {"distractors": "bad"}, "must be a list"),
        ({"answer": "a", "x": "b"}, {"distractors": ["x", "y"]}, r"data\.columns\.distractors: .* no column 'y'"),
        (TRUTHFUL, {"distractors": "one", "candidates": "many"}, "both the candidates and the distractors"),
    ],
)
def test_refusals_name_their_cause(row, columns, message):
    with pytest.raises(InputError, match=message):
        examples_of([row], columns)
