"""Which files of a folder, and which splits of a hub data set, are read."""

import datasets
import pytest

from imsl.errors import InputError
from imsl.readers.choices import read_choices
from imsl.readers.texts import read_texts
from tests.tables import write
from tests.user_files import choice_rows, in_columns


def parts_named(*names):
    """Each part has two rows, whose ids name it."""
    parts = {}
    for name in names:
        parts[name] = [{"id": f"{name} {label}", "text": f"{name} is {label}.", "label": label} for label in "ab"]
    return parts


def origins(corpus):
    return {split: [row.id.split()[0] for row in rows[::2]] for split, rows in corpus.splits.items()}


ROUNDS = [f"{split}_r{number}" for number in (1, 2) for split in ("train", "dev", "test")]
USUAL = [
    (["train", "test", "unsupervised"], {"train": ["train"], "test": ["test"]}, "skipped: unsupervised"),
    (
        ["train", "validation_mismatched", "validation_matched"],
        {"train": ["train"], "dev": ["validation_matched"]},
        "data.splits.dev=validation_mismatched",
    ),
    (ROUNDS, {split: [f"{split}_r1", f"{split}_r2"] for split in ("train", "dev", "test")}, "dev is dev_r1, dev_r2"),
    (
        ["test", "dev", "validation", "auxiliary_train"],
        {"train": ["auxiliary_train"], "dev": ["validation"], "test": ["test"]},
        "skipped: dev",
    ),
]


@pytest.mark.parametrize(("names", "expected", "note"), USUAL)
def test_the_usual_further_splits_need_no_key(names, expected, note):
    corpus = read_texts(parts_named(*names), split=False)
    assert origins(corpus) == expected and note in " ".join(corpus.notes)


def test_a_hub_data_set_is_pinned_and_its_parts_are_chosen(monkeypatch, tmp_path):
    parts = {name: datasets.Dataset.from_list(rows) for name, rows in parts_named(*ROUNDS).items()}
    hub = {("team/nli", None, "v2"): datasets.DatasetDict(parts)}
    monkeypatch.setattr(datasets, "load_dataset", lambda *name, revision: hub[*name, revision])
    hub["team/nli", None, "v2"].save_to_disk(tmp_path)

    splits = {"train": ["train_r2", "dev_r*"], "dev": [], "test": "test_r1"}
    expected = {"train": ["train_r2", "dev_r1", "dev_r2"], "test": ["test_r1"]}
    assert origins(read_texts("team/nli", revision="v2", splits=splits, split=False)) == expected
    assert origins(read_texts(tmp_path, splits=splits, split=False)) == expected
    with pytest.raises(InputError, match=r"from the hub at data\.revision=v3"):
        read_texts("team/nli", revision="v3")
    with pytest.raises(InputError, match=r"data\.revision has no effect"):
        read_texts(tmp_path, revision="v2")


@pytest.mark.parametrize(
    ("names", "splits", "message"),
    [
        (["train_s", "train_xl", "dev"], None, r"train_s, train_xl could each be train.*data\.splits\.train=train_s"),
        (["train", "test"], {"test": "tset"}, r"data\.splits\.test: .* no part tset\. It has: train, test"),
        (["train", "test"], {"train": "test", "dev": "test"}, "gives test to two splits"),
        (["train", "test"], {"validation": "test"}, "The splits are train, dev, test"),
        (["easy", "hard"], None, r"has the parts easy, hard.*data\.splits\.test=NAME"),
        (["dev", "test"], None, r"no train split.*data\.splits\.train=NAME"),
    ],
)
def test_refusals_name_the_key(names, splits, message):
    with pytest.raises(InputError, match=message):
        read_texts(parts_named(*names), splits=splits)


def test_a_file_has_no_parts(tmp_path):
    with pytest.raises(InputError, match=r"data\.splits\.test has no effect"):
        read_choices(write(tmp_path / "q.jsonl", choice_rows()), splits={"test": "q"})


def test_files_with_longer_names_are_splits_only_where_none_has_a_plain_name(tmp_path):
    for name, rows in parts_named("train_complete", "test_complete").items():
        write(tmp_path / f"{name}.jsonl", rows)
    assert origins(read_texts(tmp_path, split=False)) == {"train": ["train_complete"], "test": ["test_complete"]}

    write(tmp_path / "train.csv", parts_named("train")["train"])
    corpus = read_texts(tmp_path, split=False)
    assert origins(corpus) == {"test": ["train"]}
    assert "skipped: test_complete.jsonl, train_complete.jsonl" in " ".join(corpus.notes)
    chosen = read_texts(tmp_path, splits={"test": "test_complete"}, split=False)
    assert origins(chosen) == {"train": ["train"], "test": ["test_complete"]}


def run_together(rows):
    """As OpenBookQA's TSV files have them: all options in one text."""
    return [row | {"choices": " ".join(row["choices"])} for row in rows]


@pytest.mark.parametrize("twin", [in_columns, run_together])
def test_one_split_in_two_formats_is_read_once(tmp_path, twin):
    rows = choice_rows()
    write(tmp_path / "train.jsonl", rows)
    alone = read_choices(tmp_path)
    write(tmp_path / "train.tsv", twin(rows))
    corpus = read_choices(tmp_path)
    assert (corpus.splits, corpus.fingerprint) == (alone.splits, alone.fingerprint)
    assert "train.jsonl is read. train.tsv holds the same rows." in corpus.notes


@pytest.mark.parametrize(
    ("change", "reason"),
    [
        (lambda rows: rows[:-1], "the first has more rows"),
        (lambda rows: [*rows, rows[0]], "the second has more rows"),
        (lambda rows: [*rows[:-1], rows[-1] | {"label": 1 - min(1, rows[-1]["label"])}], "line 40 and .*line 41"),
        (lambda rows: [rows[0] | {"choices": ["It is.", "It is not."]}, *rows[1:]], "their rows differ"),
    ],
)
def test_files_with_different_rows_are_never_picked_between(tmp_path, change, reason):
    rows = choice_rows()
    write(tmp_path / "train.jsonl", rows)
    write(tmp_path / "train.tsv", in_columns(change(rows)))
    with pytest.raises(InputError, match=rf"(?s){reason}.*data\.splits\.train=train\.jsonl"):
        read_choices(tmp_path)
    assert read_choices(tmp_path, splits={"train": "train.tsv"}, split=False).counts == {"test": len(change(rows))}
