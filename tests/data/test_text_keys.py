"""Texts that differ in a sign, a decimal point or an operator are different texts."""

import pytest

from context_probe.readers.user import read_pairs
from imsl.data.text_keys import text_key
from imsl.diagnosis.findings import find_faults
from imsl.readers.choices import read_choices
from tests.systems import system_of
from tests.tables import write

DIFFERENT = [
    *[("1", "-1"), ("-2", "+2"), ("1.5", "15"), (".5", "5"), ("1, 2", "12"), ("2²", "22"), ("5!", "5"), ("5%", "5")],
    *[("7 - 2", "7 + 2"), ("6 * 3", "6 / 3"), ("x < y", "x > y"), ("x-y", "xy"), ("a != b", "a = b"), ("$5", "€5")],
    *[("(1 + 2) * 3", "1 + 2 * 3"), ("f'(x)", "f(x)"), ("C#", "C"), ("Great 😀", "Great 😡"), ("?", "!")],
    *[("if (!done)", "if (done)"), ("y' = 2x", "y = 2x"), ("n!", "n"), ("a[:n]", "a[n]"), ("x – y", "xy")],
    ("5 – 3", "5 3"),
]
SAME = [
    ("It's well-known, isn't it?", "it’s well known isn’t it"),
    ('He said: "Go — now!"', "HE SAID  “go now”."),
    ("It is −2 in 1990.", "it is -2 in 1990"),
    ("好。", "好"),
]


@pytest.mark.parametrize(("one", "other"), DIFFERENT)
def test_different_texts(one, other):
    assert text_key(one) != text_key(other)


@pytest.mark.parametrize(("one", "other"), SAME)
def test_copies_of_one_text(one, other):
    assert text_key(one) == text_key(other)


def test_sums_have_no_duplicates_conflicts_or_shared_clusters():
    rows = [
        {"question": "What is 8 - 3?", "choices": ["5", "11", "-5"], "label": "A"},
        {"question": "What is 8 + 3?", "choices": ["5", "11", "-5"], "label": "B"},
        {"question": "What is half of 5?", "choices": ["25", "2.5", "3"], "label": "B"},
    ]
    corpus = read_choices(rows, split=False)
    assert find_faults(corpus.cases()) == []
    assert len({row.cluster for row in corpus.evaluation["test"]}) == 3


@pytest.mark.parametrize("division", ["by_lot", "by_size"])
def test_pairs_that_differ_in_a_sign_are_no_conflicts(division):
    rows = [
        {"premise": f"The account is {n} euros overdrawn.", "hypothesis": f"It holds {sign}{n} euros.", "label": label}
        for n in range(1, 41)
        for sign, label in (("-", "yes"), ("+", "no"))
    ]
    assert sum(read_pairs(rows, division=division).counts.values()) == len(rows)


def test_contrast_groups_are_told_apart_by_a_sign(quick, tmp_path):
    def rows(numbers):
        return [
            {
                "text": f"It {verb} {n}.",
                "text2": f"The change is {sign}{n}.",
                "label": "ab"[(verb == "rose") == (sign == "+")],
            }
            for n in numbers
            for verb in ("rose", "fell")
            for sign in "+-"
        ]

    data, contrast = write(tmp_path / "data.csv", rows(range(20))), write(tmp_path / "contrast.csv", rows([77]))
    task = system_of(quick("data=texts", f"data.path={data}", f"data.contrast_path={contrast}"))
    assert len({example.cluster for example in task.data.evaluation["contrast"]}) == 2
