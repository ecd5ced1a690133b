import pytest

from context_probe.readers.copies import SAMPLE
from context_probe.readers.user import examples_from, read_narratives, read_pairs
from imsl.errors import InputError
from tests.tables import ODD_TEXTS, write

PAIR = {"premise": "Tom kicked the bucket today.", "hypothesis": "Tom died today."}
FLUTE = str(SAMPLE / "flute" / "idiom_train.jsonl")


@pytest.mark.parametrize(
    "row, side, marked",
    [
        (PAIR, 0, ("kicked the bucket", "died")),
        (PAIR | {"idiom": "kick the bucket"}, 0, ("kicked the bucket", "died")),
        (PAIR | {"phrase": "died"}, 1, ("kicked the bucket", "died")),
        (PAIR | {"premise": "[[Tom kicked the bucket]] today."}, 0, ("Tom kicked the bucket", "Tom died")),
        ({"premise": "a <b>b</b> c d", "hypothesis": "a e c <B>f</B>"}, 0, ("b", "f")),
        ({"premise": "他画蛇添足了", "hypothesis": "他多此一举了", "idiom": "画蛇添足"}, 0, ("画蛇添足", "多此一举")),
        ({"premise": "Он [[бил баклуши]] днём", "hypothesis": "Он ленился днём"}, 0, ("бил баклуши", "ленился")),
    ],
)
def test_a_phrase_is_marked_named_or_aligned(row, side, marked):
    (example,) = examples_from([row])
    assert (example.idiom_side, (*example.marked(0), *example.marked(1))) == (side, marked)


def test_several_marks_and_a_phrase_that_is_not_there():
    marked, absent = examples_from(
        [{"narrative": "[[a b]] c [[d]]", "continuation": "e"}, {"narrative": "f", "continuation": "g", "idiom": "zz"}]
    )
    assert (marked.field_names[0], marked.texts[0], marked.marked(0)) == ("narrative", "a b c d", ("a b", "d"))
    assert not absent.has_span


def test_odd_texts_stay_text():
    texts = [*ODD_TEXTS, "if a <b and b> c", "one<br>two"]
    assert [e.texts[0] for e in examples_from([PAIR | {"premise": text} for text in texts])] == texts


def test_labels():
    def labels(given, **options):
        return [example.label for example in examples_from([PAIR | {"label": label} for label in given], **options)]

    assert labels(["Entailment", "not entailment", "neutral", True, 0, None]) == [1, 0, 0, 1, 0, None]
    assert labels([0, 1, 2], positive_label=0) == [1, 0, 0]
    with pytest.raises(InputError, match=r"row 3.*data\.positive_label"):
        labels([0, 1, 2])
    with pytest.raises(InputError, match="no row has that label"):
        labels(["ja", "nein"], positive_label="jo")
    assert "1 is read as entailment" in read_pairs([PAIR | {"label": 1}], split=False).notes[0]


def test_options_become_examples_and_ids_stay_distinct():
    row = {"id": "a", "narrative": "N.", "option1": "x", "option2": "y", "option3": "z", "answer": "option3"}
    assert [(e.id, e.texts[1], e.label) for e in examples_from([row])] == [
        ("a-1", "x", 0),
        ("a-2", "y", 0),
        ("a-3", "z", 1),
    ]
    assert [e.id for e in examples_from([PAIR | {"id": name} for name in ("a", "a", "a.2")])] == ["a", "a.3", "a.2"]


def test_without_a_split_every_row_is_tested_in_order(tmp_path):
    rows = [PAIR | {"hypothesis": f"Tom left on day {n % 3}."} for n in range(5, 0, -1)]
    corpus = read_pairs(write(tmp_path / "p.xlsx", rows), split=False)
    assert (corpus.headline, corpus.counts) == ("test", {"train": 0, "validation": 0, "test": 5})
    assert [example.texts[1] for example in corpus.splits["test"]] == [row["hypothesis"] for row in rows]


def test_one_file_is_divided_by_idiom():
    corpus = read_pairs(FLUTE)
    idioms = [{example.idiom for example in part} for part in corpus.splits.values()]
    assert all(idioms) and sum(map(len, idioms)) == len(set().union(*idioms))
    assert sum(corpus.counts.values()) == 96


def test_a_file_about_one_idiom_is_divided_by_text():
    rows = [
        {"narrative": f"On day {n} she got <b>cold feet</b>.", "continuation": f"End {label}.", "label": label}
        for n in range(20)
        for label in (0, 1)
    ]
    corpus = read_narratives(rows, division="by_size")
    assert corpus.counts == {"train": 32, "validation": 4, "test": 4}
    assert sum(len({example.cluster for example in part}) for part in corpus.splits.values()) == 20


def test_checkpoints_are_never_chosen_on_the_reported_split():
    def rows(name, **extra):
        return [{"premise": f"{name} {n} p", "hypothesis": f"{name} {n} h", "label": n % 2} | extra for n in range(10)]

    whole = read_pairs({"train": rows("a"), "validation": rows("b"), "test": rows("c")})
    assert (whole.headline, whole.counts) == ("test", {"train": 10, "validation": 10, "test": 10})
    blind = read_pairs({"train": rows("a"), "validation": rows("b"), "test": rows("c", label=None)})
    assert (blind.headline, blind.counts) == ("dev", {"train": 8, "validation": 2, "dev": 10, "test": 10})
    leaky = {"train": rows("a") + rows("c")[:4], "dev": rows("b"), "test": rows("c")}
    assert [read_pairs(leaky, protocol=name).counts["train"] for name in ("corrected", "paper")] == [10, 14]
