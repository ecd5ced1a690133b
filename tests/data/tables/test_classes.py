"""No row becomes a class, and no class loses its rows, without a word."""

import pytest

from imsl.errors import InputError
from imsl.readers.texts import read_texts


def rows_with(labels):
    return [{"text": f"Note {number}", "label": label} for number, label in enumerate(labels)]


def labels_read(rows, **options):
    corpus = read_texts(rows, split=False, **options)
    return [None if example.label is None else corpus.label_names[example.label] for example in corpus.splits["test"]]


@pytest.mark.parametrize("classes", [("spam", "ham"), (0, 1), (1, 2, 3, 4, 5)])
@pytest.mark.parametrize("footer", [[("Total", 40)], [("合計", "40")], [("Summe", 17), ("Zeilen", 40)]])
def test_a_row_of_totals_is_named_and_becomes_no_class(classes, footer):
    rows = rows_with(classes * 8) + [{"text": text, "label": label} for text, label in footer]
    with pytest.raises(InputError, match=f"row {len(rows)} looks like a row of totals"):
        read_texts(rows)


def test_each_split_may_have_the_same_total():
    rows = [*rows_with([0, 1] * 5), {"text": "Total", "label": 10}]
    with pytest.raises(InputError, match="row 11 looks like a row of totals"):
        read_texts({"train": rows, "test": rows})


@pytest.mark.parametrize(("text", "label"), [("Total", 1), ("Total", 2), ("It came to forty.", 40)])
def test_a_last_row_that_could_be_an_example_is_one(text, label):
    assert labels_read([*rows_with([0, 1] * 5), {"text": text, "label": label}])[-1] == str(label)


@pytest.mark.parametrize(
    "classes", [("EU", "NA"), ("Cl", "Na"), ("yue", "nan"), ("visible", "hidden"), ("syntax", "null"), ("+", "-")]
)
def test_a_mark_that_could_be_a_class_is_asked_about(classes):
    rows = rows_with(classes)
    with pytest.raises(InputError, match=r"row 2: the label .* could be a class.* data\.unlabelled=\[\]"):
        labels_read(rows)
    assert labels_read(rows, unlabelled=[]) == labels_read(rows, label_names=list(classes)) == list(classes)
    assert labels_read(rows, unlabelled=[classes[1]]) == [classes[0], None]


def test_hydra_s_null_names_the_label_null():
    assert labels_read(rows_with(["spam", "null"]), unlabelled=[None]) == ["spam", None]


def test_a_mark_that_can_be_no_class_means_that_a_row_has_no_label():
    assert labels_read(rows_with(["positive", "negative", "NA"])) == ["positive", "negative", None]
    assert labels_read(rows_with(["spam", "ham", "-"])) == ["spam", "ham", None]
    assert labels_read({"dev": rows_with(["spam", "ham"]), "test": rows_with(["hidden"])}) == [None]
