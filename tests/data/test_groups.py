"""Contrast sets whose rows a column links."""

import pytest

from context_probe.readers.user import read_narratives, read_pairs
from imsl.abductive.user_stories import read_stories
from imsl.config.schema import ContextKeys, DataConfig
from imsl.data.contrast import contrast_metrics
from imsl.data.forms import TEXTS
from imsl.data.runs import Prediction
from imsl.errors import InputError
from imsl.inputs.context import Context
from imsl.inputs.loading import load_corpus
from imsl.readers.choices import read_choices
from imsl.readers.texts import read_texts
from tests.systems import system_of
from tests.tables import write

BY_BATCH = {"group": "batch"}
SHAPES = {
    read_texts: lambda text, label: {"text": text, "label": label},
    read_choices: lambda text, label: {"context": text, "choices": ["Bad.", "Good."], "label": label},
    read_stories: lambda text, label: {"obs1": text, "obs2": "Then.", "hyps": ["Bad.", "Good."], "label": label},
    read_pairs: lambda text, label: {"premise": text, "hypothesis": f"So {text[::-1]}", "label": label},
    read_narratives: lambda text, label: {"narrative": text, "continuation": "She smiled.", "label": label},
}


def twins(numbers, read=read_texts):
    rows = []
    for number in numbers:
        for label, word in enumerate(["dull", "fine"]):
            rows.append(SHAPES[read](f"Film {number} was {word}.", label) | {"batch": number})
    return rows


@pytest.mark.parametrize("read", SHAPES)
@pytest.mark.parametrize("keys", [{}, {"division": "by_size"}, {"folds": 3, "fold": 1}])
def test_a_group_stays_in_one_split(read, keys):
    corpus = read(twins(range(60), read), BY_BATCH, validation_share=0.2, **keys)
    groups = [{example.group for example in examples} for examples in corpus.splits.values()]
    assert sum(map(len, groups)) == 60 and len(groups) >= 3 and all(groups)


@pytest.mark.parametrize("read", SHAPES)
def test_the_groups_count_in_the_fingerprint_and_only_when_they_are_named(read):
    rows = twins(range(30), read)
    renamed = [row | {"batch": f"b{row['batch']}"} for row in rows]
    assert read(rows, BY_BATCH).fingerprint != read(renamed, BY_BATCH).fingerprint
    assert read([row | {"group": row["batch"]} for row in rows]).fingerprint == read(rows).fingerprint


def test_groups_that_share_a_text_are_one_cluster():
    rows = [*twins([1, 2, 3]), {"text": "Film 1 was dull.", "label": 0, "batch": 2.0}]
    clusters = [example.cluster for example in read_texts(rows, BY_BATCH, split=False).splits["test"]]
    assert len(set(clusters)) == 2 and clusters[0] == clusters[3] != clusters[4]


def test_the_held_out_groups_of_the_main_file_get_contrast_figures(train, tmp_path):
    file = write(tmp_path / "reviews.csv", twins(range(40)))
    run = train("data=texts", f"data.path={file}", "data.columns.group=batch", "trainer.max_steps=1")
    right_by_film = {}
    for prediction in run.predictions("test"):
        right_by_film.setdefault(prediction.details["texts"][0].split()[1], []).append(prediction.correct)
    assert {len(rights) for rights in right_by_film.values()} == {2}
    assert run.metrics["contrast/pair_accuracy"] == sum(map(all, right_by_film.values())) / len(right_by_film)
    assert len({prediction.cluster for prediction in run.predictions("contrast")}) == len(right_by_film)


def test_only_the_contrast_file_needs_the_column(quick, tmp_path):
    main = write(tmp_path / "reviews.csv", [{"text": row["text"], "label": row["label"]} for row in twins(range(40))])
    rows = twins([77, 78])
    contrast = write(tmp_path / "twins.tsv", [*rows, {"text": "Alone.", "label": 0, "batch": ""}])
    keys = ["data=texts", f"data.path={main}", f"data.contrast_path={contrast}"]

    data = system_of(quick(*keys, "data.columns.group=batch")).data
    first, second, third, fourth, alone = (example.cluster for example in data.evaluation["contrast"])
    assert first == second and third == fourth and len({first, third, alone}) == 3
    with pytest.raises(InputError, match=r"Name the column that links them as data\.columns\.group"):
        system_of(quick(*keys))
    with pytest.raises(InputError, match=r"twins\.tsv has no column 'pair'"):
        system_of(quick(*keys, "data.columns.group=pair"))
    write(tmp_path / "alike.csv", [row | {"batch": row["label"]} for row in rows])
    with pytest.raises(InputError, match="No two contrast examples have the same group and different labels"):
        system_of(quick(*keys[:2], f"data.contrast_path={tmp_path / 'alike.csv'}", "data.columns.group=batch"))


def test_rows_with_other_candidates_are_in_order_only_if_both_are_right():
    def group(scores):
        candidates = [["a", "b"], ["c", "d"]]
        return [
            Prediction(str(index), own, own.index(max(own)), 0, {"cluster": "1", "candidates": candidates[index]})
            for index, own in enumerate([(2.0, 1.0), scores])
        ]

    assert contrast_metrics(group((2.0, 1.0))) == {"pair_accuracy": 1, "ordered_share": 1}
    assert contrast_metrics(group((1.0, 2.0))) == {"pair_accuracy": 0, "ordered_share": 0}


def test_revised_imdb_is_a_contrast_set(public_data):
    keys = {"path": str(public_data / "imdb-revised"), "columns": {"group": "batch_id"}, "split": False}
    corpus = load_corpus(DataConfig.of({"_target_": TEXTS.reader, **keys}))
    assert corpus.counts == {"test": 490, "contrast": 490}
    assert len({example.group for example in corpus.splits["contrast"]}) == 245


def test_a_repair_on_single_texts_is_refused_with_the_one_that_can_be_used(imsl, quick, tmp_path, capsys):
    keys = "data=texts", f"data.path={write(tmp_path / 'reviews.csv', twins(range(40)))}", "data.columns.group=batch"
    assert imsl("train", *quick(*keys, "repair=resample", f"output={tmp_path / 'runs'}")) == 2
    message = capsys.readouterr().err
    assert "only repair=class_weights" in message and "data.columns.group" not in message


def test_the_partial_model_needs_no_groups_in_the_main_file(imsl, quick, tmp_path):
    def pairs(rows):
        return [row | {"text2": "So it goes."} for row in rows]

    originals = [twins([number])[number % 2] for number in range(40)]
    main, contrast = write(tmp_path / "main.csv", pairs(originals)), write(tmp_path / "twins.csv", pairs(twins([77])))
    keys = "data=texts", f"data.path={main}", f"data.contrast_path={contrast}", "data.columns.group=batch"
    assert imsl("train", *quick(*keys, "repair=resample", "dry_run=true", f"output={tmp_path / 'runs'}")) == 0


def test_a_report_on_few_groups_says_so_beside_its_figures(imsl, train, tmp_path):
    file = write(tmp_path / "reviews.csv", twins(range(40)))
    run = train("data=texts", f"data.path={file}", "data.columns.group=batch", "trainer.max_steps=1")
    count = len(run.predictions("contrast")) // 2
    assert imsl("report", f"runs={run.path}", "exhibits=[repairs]", f"output={tmp_path / 'report'}") == 0
    assert f"Of {count} contrast groups," in (tmp_path / "report/report.md").read_text()
    assert f"only {count} groups, which is too few" in (tmp_path / "report/tables/repairs.tex").read_text()


@pytest.mark.parametrize(
    ("texts", "partial_input"),
    [
        ({"text": "Jo [[hit the hay]]."}, "the phrase"),
        ({"text": "Jo slept.", "text2": "Jo [[hit the hay]]."}, "the phrase and the other text"),
        ({"text": "Jo [[slept]].", "text2": "Jo [[hit the hay]]."}, "the phrase"),
    ],
)
def test_the_partial_input_is_named_by_all_that_it_keeps(texts, partial_input):
    corpus = read_texts([texts | {"label": label} for label in "ab"], split=False)
    assert Context.of(corpus, ContextKeys()).partial_input == partial_input
