"""Replies in words, each with the letter of the option that it gives, or None if it is unreadable."""

from string import ascii_uppercase

import pytest

from imsl.prompting.replies import read_reply

TOOLS = ["saw", "drill", "glue", "tape"]
EVENTS = ["It rained.", "A dog barked.", "He did not sleep."]

NOTHING_BUT_AN_OPTION = {
    "B": "B",
    "b.": "B",
    "(B)": "B",
    "**B**": "B",
    "'B'": "B",
    "Option B": "B",
    "B. drill": "B",
    "b) Drill.": "B",
    "Drill": "B",
    "": None,
    "E": None,
    "A. drill": None,
    "A or B": None,
    "A, B": None,
}
THINKING = {
    "<think>A?</think>\nB": "B",
    "So the answer is C, or is it?\n</think>\n\nB": "B",
    "The answer is C. No.\n</think>\nI pick A.": "A",
    "<think>Answer: A": None,
    "<think>Answer: A</think>": None,
}
ANNOUNCEMENTS = {
    "Answer: B": "B",
    "**Answer:** B": "B",
    "The best answer is b": "B",
    "The answer is probably B.": "B",
    "The correct option is (B), since A cuts.": "B",
    "The answer is A because B makes holes.": "A",
    "The answer is B. Glue is too weak.": "B",
    "A cuts, so I would choose B.": "B",
    r"\boxed{B}": "B",
    r"A cuts, so $\boxed{\text{B}}$": "B",
    r"\[ \boxed{\textbf{(B)}} \]": "B",
    "Not A. <answer>B</answer>": "B",
    '{"reason": "A cuts", "answer": "B"}': "B",
    "A. saw: no\nB. drill: yes\nC. glue: no\n\nAnswer: B": "B",
    "The answer is A. On second thought, the answer is C.": "C",
    "The answer is:\n\nB. drill\n\nA. saw only cuts.": "B",
    "The answer is A. saw.\n\n- B. drill makes holes.\n- C. glue sticks.": "A",
    "Answer: B\nThis answer is based on the text.": "B",
    "Answer: B. If the answer is A, it would cut.": "B",
    "I don't think the answer is A.": None,
    "The answer is not A.": None,
    "The answer is A or B.": None,
    "The answer is A. No, the answer is not A.": None,
    "The answer is A man.": None,
    "Answer:\nA. saw: it cuts\nB. drill: it bores": None,
}
OWN_LINES = {
    "B\n\nA. saw: it only cuts.\nC. glue: too weak.": "B",
    "A. saw: it only cuts.\nB. drill: it bores.\n\n**B**": "B",
    "A. saw\nB. drill": None,
    "A. saw\n\nIt cuts.\n\nB. drill\n\nIt bores.": None,
}
OPENINGS = {
    "B. Option A is unlikely.": "B",
    "B, because a saw does not bore.": "B",
    "B is correct, and A is not.": "B",
    "A is wrong, so B.": None,
    "A. saw: it cuts.\nB. drill: it bores.": None,
    "A. saw: wrong. B. drill: right.": None,
    "Saw, drill and glue would all do.": None,
}
ONE_OPTION_NAMED = {
    "I think B": "B",
    "It's B.": "B",
    "Option A suits it.": "A",
    "You need the drill here.": "B",
    "应该选B。": "B",
    "정답은 B입니다.": "B",
    "Not A.": None,
    "A man came.": None,
    "A suits it better than B.": None,
    "It is 20 °C in the U.S.A. today.": None,
    "Option A is implausible, so B.": None,
}
BY_RULE = NOTHING_BUT_AN_OPTION | THINKING | ANNOUNCEMENTS | OWN_LINES | OPENINGS | ONE_OPTION_NAMED

# Options whose own texts could mislead the reader.
TRICKY_OPTIONS = [
    (EVENTS, {"A dog barked": "B", "I think a dog barked.": "B", "A) It rained": "A", "It rained, I think.": "A"}),
    (EVENTS, {"I think he did not sleep.": "C", "It is not that it rained.": None}),
    (["hepatitis B", "flu", "mumps"], {"The answer is hepatitis B.": "A", "B": "B"}),
    (["0 °C", "10 °C", "30 °C"], {"The answer is 10 °C.": "B", "The answer is -10 °C.": None}),
    (["oak", "elm", "Both A and B"], {"C. Both A and B": "C", "Both A and B": "C", "A and B": None}),
    (["B", "A", "O"], {"A": "A", "A. B": "A", "O": "C"}),
    (["Polish", "polish"], {"polish": "B", "POLISH": None}),
    (["The answer is B", "Nobody knows"], {"The answer is B.": "A"}),
    ([f"tool {number}" for number in range(10)], {"I think B": "B", "I": "I", "The answer is I.": "I"}),
]
UNLETTERED = [
    (["no", "yes"], {"No, it does not.": "A", "Yes.": "B", "The answer is no.": "A", "B": None}),
    (["no", "yes"], {"yes or no": None, "No idea": None, "There is no way to tell.": None}),
    (["entailment", "non entailment"], {"This is non-entailment.": "B", "Entailment": "A", "not entailment": None}),
    (["entailment", "neutral"], {"This is non-entailment.": None, "There is no entailment.": None}),
    (["1", "2", "15"], {"-1": None, "1.5": None, "1/2": None, "The result is 2.5": None, "It is 2.": "B", "15": "C"}),
]


def letter_read(reply, options, lettered=True, **how):
    place = read_reply(reply, options, lettered, **how)
    return None if place is None else ascii_uppercase[place]


@pytest.mark.parametrize(("reply", "letter"), BY_RULE.items())
def test_a_reply_is_read_by_the_first_rule_that_applies(reply, letter):
    assert letter_read(reply, TOOLS) == letter


@pytest.mark.parametrize(("options", "letters"), TRICKY_OPTIONS)
def test_what_stands_in_an_options_text_is_no_letter_doubt_or_announcement(options, letters):
    assert {reply: letter_read(reply, options) for reply in letters} == letters


@pytest.mark.parametrize(("options", "letters"), UNLETTERED)
def test_options_that_are_not_listed_are_read_by_their_text(options, letters):
    assert {reply: letter_read(reply, options, lettered=False) for reply in letters} == letters


def test_a_reply_that_was_cut_off_counts_only_if_it_is_whole():
    letters = {
        "B": "B",
        "<think>A?</think>B": "B",
        "drill": "B",
        "A. saw": None,
        "Let us see.\n\nA. saw: this": None,
        "The answer is B, unless": None,
    }
    assert {reply: letter_read(reply, TOOLS, is_cut_off=True) for reply in letters} == letters
    assert letter_read("1", ["1", "15"], lettered=False, is_cut_off=True) is None
