"""Training on rows in memory, loading the run, and ranking with it."""

from pathlib import Path

import datasets
import pandas
import pyarrow
import pytest

import imsl as package
from imsl.data.folds import PooledRun
from imsl.data.tables.storing import store
from imsl.readers.choices import read_choices
from imsl.readers.texts import read_texts
from tests.systems import job_of
from tests.tables import write
from tests.user_files import choice_rows, text_rows

BRIEF = "trainer.max_steps=1"
CANDIDATES = ["It is red.", "It is a dog.", "Blue."]


@pytest.fixture(scope="module")
def job(quick, tmp_path_factory):
    return quick("data=choices", BRIEF, f"output={tmp_path_factory.mktemp('runs')}")


@pytest.fixture(scope="module")
def run(job):
    return package.train(*job, data=pandas.DataFrame(choice_rows()))


def test_a_frame_is_the_job_of_its_file_and_is_reused(run, job, tmp_path):
    assert job_of([*job, f"data.path={write(tmp_path / 'q.jsonl', choice_rows())}"]).id == run.record["id"]
    again = package.train(*job, data=choice_rows())
    assert (again.path, again.record) == (run.path, run.record)
    # What resuming and probing start from
    assert job_of(config=run.config).id == run.record["id"]
    assert Path(run.config["data"]["path"]).parent == run.path.parent / "tables"


def with_class_labels(rows):
    return datasets.Dataset.from_list(rows).class_encode_column("label")


def as_columns(rows):
    return pandas.DataFrame(rows).to_dict("list")


@pytest.mark.parametrize("make", [iter, pandas.DataFrame, pyarrow.Table.from_pylist, with_class_labels, as_columns])
def test_any_table_is_stored_as_it_would_be_read(tmp_path, make):
    rows = [*text_rows(), {"premise": "NaN", "hypothesis": "${x}", "label": None}]
    assert read_texts(store(make(rows), {}, tmp_path)["path"]).splits == read_texts(rows).splits


def test_other_rows_do_not_replace_those_of_an_earlier_run(tmp_path):
    arrays = pandas.read_parquet(write(tmp_path / "q.parquet", choice_rows()))
    first, second = (store(rows, {}, tmp_path)["path"] for rows in (arrays, choice_rows(seed=1)))
    assert first != second and read_choices(first).splits == read_choices(choice_rows()).splits


def test_build_takes_splits_in_memory(quick):
    rows = text_rows()
    parts = {"train": rows[:30], "validation_matched": rows[30:39], "validation_mismatched": rows[39:]}
    _, data = package.build(*quick("data=texts"), data=parts)
    assert len(data.encoded.evaluation["dev"]) == 9


@pytest.mark.parametrize(
    ("overrides", "data", "message"),
    [
        ([], text_rows(), "Say which kind"),
        (["data=texts", "data.path=a.csv"], text_rows(), "both give the rows"),
        (["data=texts"], "a.csv", "data.path=a.csv"),
        (["data=texts"], [], "has no rows"),
        (["data=texts"], {"../train": text_rows()}, "cannot be named"),
    ],
)
def test_mistakes_about_rows_in_memory(quick, overrides, data, message):
    with pytest.raises(package.InputError, match=message):
        package.build(*quick(*overrides), data=data)


def assert_ranks(ranking, scores):
    assert [candidate.score for candidate in ranking] == pytest.approx(sorted(scores, reverse=True), abs=1e-5)
    for position, text, score in ranking:
        assert text == CANDIDATES[position] and score == pytest.approx(scores[position], abs=1e-5)


def test_a_run_is_loaded_and_ranks_and_scores_one_candidate(run):
    model = package.load(run)
    alone = [model.score("The car was red.", [candidate])[0] for candidate in CANDIDATES]
    assert len(set(alone)) == 3
    assert_ranks(model.rank("The car was red.", pandas.Series(CANDIDATES, index=[7, 8, 9])), alone)
    with pytest.raises(package.InputError, match="must be a list"):
        model.rank("The car was red.", "It is red.")
    with pytest.raises(package.InputError, match="needs a candidate"):
        model.rank("The car was red.", [])
    with pytest.raises(package.InputError, match=r"run\.folds\[0\]"):
        package.load(PooledRun(run.path, run.config, run.record, run.metrics, (run, run)))


def test_the_other_models_rank_too(train, tmp_path):
    stories = package.load(train(BRIEF, "evaluate=[dev]"))
    assert_ranks(stories.rank("First.", "Then.", CANDIDATES), stories.score("First.", "Then.", CANDIDATES))

    path = f"data.path={write(tmp_path / 'nli.csv', text_rows())}"
    pairs = package.load(train("data=pairs", path, BRIEF))
    assert_ranks(pairs.rank("A car.", CANDIDATES), [pairs.score("A car.", text) for text in CANDIDATES])
    texts = package.load(train("data=texts", path, BRIEF))
    assert_ranks(
        texts.rank("A car.", CANDIDATES, "neutral"), [texts.score("A car.", text)["neutral"] for text in CANDIDATES]
    )


@pytest.mark.parametrize("system", ["multiple_choice", "ranker"])
def test_a_head_takes_the_place_of_transformers_own(quick, system):
    module, _ = package.build(*quick("data=choices", f"system={system}", "head=set_attention"), data=choice_rows())
    assert (type(module.head).__name__, type(module.loss).__name__) == ("SetAttentionHead", "CrossEntropyLoss")
