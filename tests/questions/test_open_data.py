"""Reading open questions, judging their answers, and substituting them."""

import json
import random

import pandas
import pytest

from imsl.conditions.substitute import Substitute, kind_of
from imsl.data.answer_matching import contains_answer, is_exact_match, word_f1
from imsl.data.open_questions import OpenQuestion
from imsl.errors import InputError
from imsl.readers.open_questions import read_questions
from tests import made_up_models as made_up
from tests.user_files import as_squad

ROWS = made_up.questions(6, 0)
ASKED = {"context": "The Denver Broncos won.", "question": "Who won?"}


def read(rows, **keys):
    return list(read_questions(rows, **keys).splits["test"])


def question(passage, *accepted, asked="How many?"):
    return OpenQuestion(id=passage, fields={"passage": passage, "question": asked}, accepted=accepted)


@pytest.mark.parametrize(
    ("answer", "accepted", "exact", "f1", "contains"),
    [
        ("the  Denver Broncos.", ["Denver Broncos"], True, 1, True),
        ("Broncos", ["Denver Broncos", "the Broncos"], True, 1, True),
        ("It was the Denver Broncos", ["Denver Broncos"], False, 2 / 3, True),
        ("Broncos Denver", ["Denver Broncos"], False, 1, False),
        ("1308", ["1,308"], True, 1, True),
        ("1308", ["308"], False, 0, False),
        ("15", ["1.5"], False, 0, False),
        ("5", ["-5"], False, 0, False),
        ("5", [".5"], False, 0, False),
        ("12", ["1/2"], False, 0, False),
        ("35", ["3,5"], False, 0, False),
        ("“O’Neill”", ["O'Neill"], True, 1, True),
        ("1914–1918。", ["1914-1918"], True, 1, True),
        ("", ["A"], False, 0, False),
        ("a", ["A"], True, 1, True),
    ],
)
def test_what_counts_as_right(answer, accepted, exact, f1, contains):
    assert (is_exact_match(answer, accepted), contains_answer(answer, accepted)) == (exact, contains)
    assert word_f1(answer, accepted) == pytest.approx(f1)


@pytest.mark.parametrize(("indent", "encoding"), [(None, "utf-8"), (2, "utf-8-sig"), (2, "utf-16")])
def test_nested_json_gives_what_a_table_gives(tmp_path, indent, encoding):
    file = tmp_path / "marbles.json"
    file.write_text(json.dumps(as_squad(ROWS), indent=indent), encoding=encoding)
    examples = read(file, encoding=encoding)
    assert examples == read(ROWS) and examples[1].origin == "marbles.json, question 2"


@pytest.mark.parametrize(
    ("answers", "columns"),
    [
        ({"answers": ["Denver Broncos", "Broncos", "Broncos"]}, None),
        ({"answers": {"text": ["Denver Broncos", "Broncos"], "answer_start": [4, 11]}}, None),
        ({"answer": {"value": "Denver Broncos", "aliases": ["Broncos"]}}, None),
        ({"Answers": "['Denver Broncos', 'Broncos']"}, None),
        ({"long": "Denver Broncos", "none": "", "short": "Broncos"}, {"answers": ["long", "none", "short"]}),
    ],
)
def test_accepted_answers_as_their_makers_write_them(answers, columns):
    assert read([ASKED | answers], columns=columns)[0].accepted == ("Denver Broncos", "Broncos")


def test_retrieved_passages_are_joined_and_a_number_stays_whole():
    frame = pandas.DataFrame(
        {"contexts": [["Al has 12.", "Jo has 3."]] * 2, "query": ["Al?", "Bo?"], "gold": [12, None]}
    )
    known, unknown = read(frame)
    assert (known.passage, known.accepted, unknown.label) == ("Al has 12.\n\nJo has 3.", ("12",), None)


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ({"solution": "Broncos"}, "(?s)no column answer or answers.*data.columns.answer=NAME"),
        ({"answers": "['Denver Broncos' 'Broncos']"}, "lost its lists' commas"),
        ({"answers": "{'text': array(['Broncos'], dtype=object)}"}, "lost its lists' commas"),
        ({"answers": {"spans": ["Broncos"]}}, "such as answers.spans"),
        ({"answer": "Broncos", "other_answer": "Panthers"}, "go together"),
        ({"answer": "Broncos", "other_context": "They won.", "other_answer": "the Broncos"}, "the row's own answer"),
    ],
)
def test_rows_that_are_refused(row, message):
    with pytest.raises(InputError, match=message):
        read([ASKED | row])


@pytest.mark.parametrize(
    ("text", "message"), [('{"data": [{"paragraphs": [', "not whole"), ('{"paragraphs": 1}', "'data'")]
)
def test_nested_json_that_is_damaged(tmp_path, text, message):
    (tmp_path / "cut.json").write_text(text)
    with pytest.raises(InputError, match=f"cut.json.*{message}"):
        read(tmp_path / "cut.json")


def test_an_edited_answer_is_other_data():
    edited = [ROWS[0] | {"answer": "7"}, *ROWS[1:]]
    assert (
        read_questions(edited).fingerprint != read_questions(ROWS).fingerprint == read_questions(ROWS[::-1]).fingerprint
    )


@pytest.mark.parametrize(
    ("passage", "accepted", "other", "changed"),
    [
        ("Of 1,308 and 308.5, 308 is least: 308.", ["308"], "24", "Of 1,308 and 308.5, 24 is least: 24."),
        ("Four came, and four left. Fourteen saw.", ["four"], "six", "six came, and six left. Fourteen saw."),
        ("The Denver Broncos won. Go Broncos!", ["Denver Broncos", "Broncos"], "Jets", "The Jets won. Go Jets!"),
        ("The US told us.", ["US"], "Peru", "The Peru told us."),
        ("他有12只猫。", ["12"], "30", "他有30只猫。"),
        ("It took 17 seconds.", ["17 seconds"], "40 seconds", "It took 40 seconds."),
        # Nothing fits: another kind, a phrase without a kind, one that is there already, and an answer that is not.
        ("It was in 1990.", ["1990"], "24", None),
        ("It took 17 seconds.", ["17 seconds"], "3 miles", None),
        ("It is made of soft clay.", ["soft clay"], "hard wood", None),
        ("Al has 3 and Jo has 5.", ["3"], "5", None),
        ("Al has some.", ["3"], "5", None),
    ],
)
def test_substitution(passage, accepted, other, changed):
    after, _ = Substitute().apply_all([question(passage, *accepted), question(f"See {other}.", other)], seed=0)
    assert (after and (after.passage, after.accepted, after.replaced)) == (
        changed and (changed, (other,), tuple(accepted))
    )


def test_a_person_does_not_take_the_place_of_a_city():
    asked = ("Who won?", "To whom was it sold?", "Which city won?", "In what city was it?")
    kinds = [kind_of(question("Paris won.", "Paris", asked=text)) for text in asked]
    assert kinds[0] == kinds[1] != kinds[2] == kinds[3]


def test_a_user_s_own_passage_goes_before_the_rule():
    own = {"answer": "Broncos", "other_context": "They lost to the Jets.", "other_answer": "Jets"}
    (after,) = Substitute().apply_all(read([ASKED | own]), seed=0)
    assert after.passage == "They lost to the Jets."
    assert [after.prediction(answer=text).details["keeps_answer"] for text in ("Jets", "Broncos")] == [False, True]


def test_on_xquad_the_old_answer_is_gone_whatever_the_order(public_data):
    examples = read(public_data / "xquad/xquad.en.json")
    changed = {after.id: after for after in Substitute().apply_all(examples, 0) if after}
    assert len(examples) == 1190 and len(changed) > 400
    assert all(after.accepted[0] in after.passage for after in changed.values())
    again = [question(after.passage, *after.replaced) for after in changed.values()]
    assert not any(example.is_in_passage for example in read(as_rows(again)))
    random.Random(0).shuffle(examples)
    assert {after.id: after for after in Substitute().apply_all(examples, 0) if after} == changed


def as_rows(examples):
    return [{"context": one.passage, "question": one.question, "answers": list(one.accepted)} for one in examples]
