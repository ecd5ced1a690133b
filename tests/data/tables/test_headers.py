"""Tables without column names, and rows of data that could pass for a header."""

import csv

import openpyxl
import pytest

from context_probe.readers.user import read_narratives, read_pairs
from imsl.abductive.user_stories import read_stories
from imsl.errors import InputError
from imsl.readers.choices import read_choices
from imsl.readers.texts import read_texts

QUIZ = [
    ["Which one, of these, floats?", "cork", "lead", "brick", "A"],
    ["Which vitamin is in lemons?", "A", "B", "C", "C"],
    ['What says "moo"?', "a cat", "a cow; a calf", "a hen", "B"],
]
ANSWERS = [(row[0], tuple(row[1:4]), "ABC".index(row[4])) for row in QUIZ]


def save(path, rows, separator=","):
    path.parent.mkdir(exist_ok=True)
    if path.suffix == ".xlsx":
        book = openpyxl.Workbook()
        for row in rows:
            book.active.append(row)
        book.save(path)
    else:
        with path.open("w", encoding="utf-8", newline="") as stream:
            csv.writer(stream, delimiter=separator).writerows(rows)
    return path


def questions(corpus, split="test"):
    return [(example.texts[-1], example.candidates, example.label) for example in corpus.splits[split]]


@pytest.mark.parametrize(("name", "separator"), [("q.csv", ","), ("q.csv", ";"), ("q.tsv", "\t"), ("q.xlsx", ",")])
def test_a_question_its_options_and_the_answer_need_only_the_key(tmp_path, name, separator):
    corpus = read_choices(save(tmp_path / name, [*QUIZ[:2], [], QUIZ[2]], separator), header=False, split=False)
    assert questions(corpus) == ANSWERS
    assert any("data.columns.candidates=[2,3,4]" in note for note in corpus.notes)


@pytest.mark.parametrize("first", [0, 1])
def test_numbered_answers_prove_the_shape_too(tmp_path, first):
    rows = [[*row[:4], "ABC".index(row[4]) + first] for row in QUIZ]
    assert questions(read_choices(save(tmp_path / "q.csv", rows), header=False, split=False)) == ANSWERS


def test_a_further_column_is_not_guessed_and_can_be_named(tmp_path):
    file = save(tmp_path / "q.csv", [["A passage.", *row] for row in QUIZ])
    with pytest.raises(InputError, match=r"(?s)No label picks the last of 4.*1: 'A passage.'.*data\.columns\.label=6"):
        read_choices(file, header=False)
    for columns in ({"context": 1, "question": 2}, {"context": 1, "question": 2, "candidates": [3, 4, 5], "label": 6}):
        corpus = read_choices(file, columns, header=False, split=False)
        assert questions(corpus) == ANSWERS and corpus.splits["test"][0].fields["context"] == "A passage."


def test_a_folder_of_folders_is_proved_by_all_its_files(tmp_path):
    save(tmp_path / "dev" / "physics_dev.csv", QUIZ[:1])
    save(tmp_path / "val" / "physics_val.csv", QUIZ[2:])
    save(tmp_path / "test" / "biology_test.csv", QUIZ[1:])
    save(tmp_path / "test" / "physics_test.csv", QUIZ[:1])
    corpus = read_choices(tmp_path, header=False, split=False)
    assert (questions(corpus, "dev"), questions(corpus)) == (ANSWERS[2:], [*ANSWERS[1:], ANSWERS[0]])


def test_every_kind_of_data_names_its_columns_by_number(tmp_path):
    file = save(tmp_path / "t.csv", [["It rained.", "It is wet.", "yes"], ["It rained.", "It is dry.", "no"]])
    for read, first, second in ((read_texts, "text", "text2"), (read_pairs, "premise", "hypothesis")):
        examples = read(file, {first: 1, second: 2, "label": 3}, header=False, split=False).splits["test"]
        assert [(example.texts[1], example.label) for example in examples] == [("It is wet.", 1), ("It is dry.", 0)]
    with pytest.raises(InputError, match=r"(?s)1: 'It rained.'.*data\.columns\.text=N"):
        read_texts(file, header=False)

    file = save(tmp_path / "s.csv", [["Clouds came.", "Al hid.", "It rained.", "Al got wet.", "B"]])
    (story,) = read_stories(file, {"obs1": 1, "obs2": 4}, header=False, split=False).splits["dev"]
    assert (story.candidates, story.label) == (("Al hid.", "It rained."), 1)
    narratives = read_narratives(save(tmp_path / "n.csv", QUIZ[1:2]), header=False, split=False).splits["test"]
    assert [example.label for example in narratives] == [0, 0, 1]


@pytest.mark.parametrize(
    ("read", "rows", "columns"),
    [
        (read_choices, QUIZ, None),
        (read_choices, QUIZ[1:], None),
        (read_choices, [["Which is in kale?", "A", "B", "K", "C"], *QUIZ[2:]], None),
        (read_texts, [["I liked it.", "review"], ["Buy now.", "advert"], ["A dull one.", "review"]], None),
        (read_texts, [["Buy now.", "advert"], ["Half price.", "advert"], ["Dull.", "review"], ["Go.", "advert"]], None),
        (read_texts, [["Dull.", "0"], ["Fine.", "1"], ["Bad.", "0"]], {"text": 1}),
    ],
)
@pytest.mark.parametrize("name", ["t.csv", "t.xlsx"])
def test_a_row_of_data_is_never_taken_for_the_header(tmp_path, name, read, rows, columns):
    with pytest.raises(InputError, match=r"(?s)no row of column names.*data\.header=false"):
        read(save(tmp_path / name, rows), columns, split=False)


def test_letters_and_numbers_can_still_be_names(tmp_path):
    file = save(tmp_path / "q.csv", [["Frage", "A", "B", "C", "Antwort"], *QUIZ])
    assert read_choices(file, split=False).splits["test"][0].candidates == ("cork", "lead", "brick")
    file = save(tmp_path / "t.csv", [[0, 1], ["Dull.", 0], ["Fine.", 1]])
    assert read_texts(file, {"text": 0, "label": 1}, split=False).counts == {"test": 2}


def test_a_line_above_the_header_that_could_be_a_row_is_noted(tmp_path):
    file = save(tmp_path / "t.csv", [["Buy now.", "advert"], ["text", "label"], ["Fine.", "a"], ["Dull.", "b"]])
    assert any("Line 2" in note and "data.header=false" in note for note in read_texts(file, split=False).notes)


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ([["question", "A", "B", "C", "answer"], *QUIZ], "line 1 holds column names"),
        ([["My quiz"], *QUIZ], "line 1 has 1 cells, and most rows have 5"),
        ([*QUIZ, ["Which", "of these?", "a", "b", "c", "A"]], "line 4 has 6 cells"),
        ([*QUIZ, ["Which?", "a", "b", "A", ""]], "line 4, column 5 is no letter or number"),
        ([], "is empty"),
    ],
)
def test_refusals_without_a_header_name_their_cause(tmp_path, rows, message):
    with pytest.raises(InputError, match=message):
        read_choices(save(tmp_path / "q.csv", rows), header=False)


def test_the_key_is_refused_for_rows_that_name_their_fields():
    with pytest.raises(InputError, match=r"data\.header=false is for CSV and Excel"):
        read_texts([{"text": "Fine."}], header=False)
