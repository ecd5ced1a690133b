import zipfile
from dataclasses import replace

import pytest

from imsl.abductive.art import read_art
from imsl.abductive.user_stories import read_stories
from imsl.data.metrics import accuracy, auc
from imsl.errors import InputError
from tests.tables import long_rows, story_rows, write

STORY = {"obs1": "Before.", "obs2": "After.", "hyp1": "One.", "hyp2": "Two.", "hyp3": "Three."}


def stories(rows, **options):
    return read_stories(rows, split=False, **options).evaluation["dev"]


def labels(given, **options):
    return [story.label for story in stories([STORY | {"label": label} for label in given], **options)]


@pytest.mark.parametrize(
    "given", [(0, 2), (1, 3), ("1.0", "3,0"), ("a", "C"), ("hyp1", "Hypothesis 3"), ("One.", "Three."), ("１", "３")]
)
def test_labels_as_numbers_or_names(given):
    assert labels(given) == [0, 2]


def test_where_labels_start_is_proved_or_given():
    with pytest.raises(InputError, match=r"data\.first_label=0"):
        labels([1, 2])
    assert (labels([1, 2], first_label=0), labels([1, 2], first_label=1)) == ([1, 2], [0, 1])
    with pytest.raises(InputError, match="both 0 and 1"):
        labels([0, 3])
    with pytest.raises(InputError, match=r"row 2: the label '4'"):
        labels([3, 4])
    with pytest.raises(InputError, match="both a number and one of the candidates"):
        stories([STORY | {"hyp1": "3", "label": 3}])
    assert read_stories(story_rows(), split=False).notes == ["Labels count from 1: the data, row 2 has the label 2."]


def test_minus_one_and_a_dash_mean_unlabelled():
    assert labels([-1, -1]) == [None, None]
    assert labels([-1, 3, "-"]) == [None, 2, None]


def test_any_number_of_candidates():
    many = {f"hyp{n}": f"H{n}" for n in range(12, 0, -1)}
    rows = [STORY | {"hyp3": ""}, STORY | many, {"obs1": "a", "obs2": "b", "choices": '["x", "y"]'}]
    assert [s.candidates for s in stories(rows)] == [("One.", "Two."), tuple(f"H{n}" for n in range(1, 13)), ("x", "y")]
    with pytest.raises(InputError, match="hyp2 is empty"):
        stories([STORY | {"hyp2": ""}])
    for rows in (
        [{"obs1": "a", "obs2": "b", "hyps": ["x"] * 1001}],
        [{"obs1": "a", "obs2": "b", "hypothesis": "x"}] * 1001,
    ):
        with pytest.raises(InputError, match="limit of 1,000"):
            stories(rows)


def test_scattered_rows_of_the_long_layout_make_the_same_stories():
    rows = [row | {"id": number} for number, row in enumerate(long_rows(story_rows()))]
    assert [replace(story, grades=None) for story in stories(rows)] == stories(story_rows())


def test_any_correct_hypothesis_solves_a_story():
    marks = {"a": ("yes", "no", "yes"), "b": ("no", "no", "no"), "c": ("yes", "yes", "yes")}
    rows = [
        {"obs1": story, "obs2": "o", "hypothesis": f"h{n}", "label": mark}
        for story, own in marks.items()
        for n, mark in enumerate(own)
    ]
    corpus = read_stories(rows, split=False)
    several, none, every = corpus.evaluation["dev"]
    right, wrong = several.prediction((1.0, 0.0, 2.0)), several.prediction((0.0, 1.0, 0.5))
    assert (accuracy([right]), accuracy([wrong])) == (1, 0)
    assert (auc([right]), auc([several.prediction((0.0, 1.0, 2.0))])) == (1, 0.5)
    assert none.prediction((1.0, 0.0, 0.0)).label is every.prediction((1.0, 0.0, 0.0)).label is None
    assert "2 of 3 dev rows have no label, or no right or no wrong candidate" in corpus.notes[-1]


def test_one_file_is_divided_by_story_whatever_its_order():
    rows = story_rows(40)
    rows += [row | {"obs1": row["obs1"].upper(), "hyp2": "Other."} for row in rows]

    def homes(rows, **options):
        corpus = read_stories(rows, **options)
        return [{s.texts[0].lower() for s in part} for part in (corpus.train, *corpus.evaluation.values())]

    train, dev, test = homes(rows)
    assert (len(train), len(dev), len(test), len(train | dev | test)) == (32, 4, 4, 40)
    assert homes(rows[::-1]) == homes(rows) != homes(rows, split_seed=1)
    with pytest.raises(InputError, match="too few"):
        read_stories(rows[:2])


def test_a_folder_keeps_its_splits(tmp_path):
    rows = story_rows(12)
    write(tmp_path / "Train.xlsx", rows[:10])
    write(tmp_path / "test.csv", [{k: v for k, v in row.items() if k != "label"} for row in rows[10:]])
    corpus = read_stories(str(tmp_path))
    assert (len(corpus.train), len(corpus.evaluation["dev"])) == (9, 1)
    assert [story.label for story in corpus.evaluation["test"]] == [None, None]
    write(tmp_path / "train.csv", rows)
    with pytest.raises(InputError, match=r"(?s)could each be the same split.*data\.splits\.train=train\.csv"):
        read_stories(str(tmp_path))


def test_art_from_its_official_files_an_archive_or_the_hubs_layout(tmp_path):
    rows, official, hub = story_rows(), tmp_path / "official", tmp_path / "hub" / "anli"
    official.mkdir()
    hub.mkdir(parents=True)
    for split, hub_name in (("train", "train"), ("dev", "validation")):
        write(official / f"{split}.jsonl", [{k: v for k, v in row.items() if k != "label"} for row in rows])
        (official / f"{split}-labels.lst").write_bytes(b"\xef\xbb\xbf" + b"1\r\n2\r\n" * 3 + b"\r\n")
        renamed = [
            {k.replace("obs", "observation_").replace("hyp", "hypothesis_"): v for k, v in r.items()} for r in rows
        ]
        write(hub / f"{hub_name}-00000-of-00001.parquet", renamed)
    with zipfile.ZipFile(tmp_path / "art.zip", "w") as archive:
        for file in official.iterdir():
            archive.write(file, f"anli/{file.name}")
    for path in (official, hub.parent, tmp_path / "art.zip"):
        assert read_art(str(path)).evaluation == {"dev": stories(rows)}
    (official / "dev-labels.lst").write_text("1\n2\n")
    with pytest.raises(InputError, match="2 labels for 6 rows"):
        read_art(str(official))
    (official / "dev-labels.lst").write_text("0\n1\n" * 3)
    with pytest.raises(InputError, match=r"'0' in dev-labels\.lst"):
        read_art(str(official))
