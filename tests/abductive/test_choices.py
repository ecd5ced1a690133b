"""data=choices: reading it, and every ranker on it."""

import json

import pytest

import imsl as package
from imsl.config.schema import DataConfig
from imsl.data.files import shipped
from imsl.data.runs import find_runs
from imsl.errors import InputError
from imsl.jobs.compose import Composer, Invocation
from imsl.readers.choices import read_choices
from tests.systems import first_batch, system_of
from tests.tables import read, write
from tests.user_files import choice_rows, in_columns

ROWS = choice_rows()


def rows_of(source, **options):
    corpus = read_choices(source, split=False, **options)
    return [
        (row.fields.get("context", ""), row.fields.get("question", ""), row.candidates, row.label)
        for row in corpus.evaluation["test"]
    ]


CLEAN = [(row["context"], "", tuple(row["choices"]), row["label"]) for row in ROWS]


@pytest.fixture(scope="module")
def data(tmp_path_factory):
    return ["data=choices", f"data.path={write(tmp_path_factory.mktemp('choices') / 'mine.jsonl', ROWS)}"]


@pytest.mark.parametrize("suffix", [".csv", ".tsv", ".jsonl", ".json", ".parquet", ".xlsx"])
def test_columns_in_any_format_give_the_same_questions(tmp_path, suffix):
    assert rows_of(write(tmp_path / f"mine{suffix}", in_columns(ROWS))) == CLEAN


@pytest.mark.parametrize(
    "change",
    [
        lambda row: row | {"choices": str(row["choices"])},  # as pandas writes a list
        lambda row: row | {"choices": json.dumps(row["choices"])},
        lambda row: row | {"choices": {"text": row["choices"], "label": [*"ABCD"]}, "label": "ABCD"[row["label"]]},
        lambda row: row | {"choices": [{"text": text} for text in row["choices"]]},
        lambda row: row | {"label": row["choices"][row["label"]]},
        lambda row: row | {"label": row["label"] + 1},
        lambda row: row | {"choices": dict(zip("DCBA", row["choices"], strict=False)), "label": "DCBA"[row["label"]]},
        lambda row: {
            "question": {
                "stem": row["context"],
                "choices": [{"text": text, "label": str(9 - n)} for n, text in enumerate(row["choices"])],
            },
            "answerKey": str(9 - row["label"]),
        },
        lambda row: {
            "Question": row["context"],
            **dict(zip("ABCD", row["choices"], strict=False)),
            "Answer": row["label"],
        },
        lambda row: {"goal": row["context"], "endings": row["choices"], "answerKey": "abcd"[row["label"]]},
    ],
)
def test_the_layouts_of_public_corpora_give_the_same_questions(change):
    assert rows_of(list(map(change, ROWS))) == CLEAN


def test_the_whole_file_says_whether_a_label_is_a_place_or_a_text():
    def labels(*rows):
        return [row[-1] for row in rows_of([{"choices": choices, "label": label} for choices, label in rows])]

    assert labels((["2", "0", "7"], 0), (["5", "6", "8"], 2)) == [0, 2]
    assert labels((["2", "1", "7"], "1"), (["5", "6", "8"], "8")) == [1, 2]
    assert labels((["B", "A"], "A"), (["Rome", "Oslo"], "B")) == [0, 1]
    assert labels((["3", "-1"], "-1"), (["5", "8"], "8"), (["5", "8"], "-1")) == [1, 1, None]
    for ambiguous in [(["2", "1"], "1"), (["B", "A"], "A")]:
        with pytest.raises(InputError, match=r"row 1.*both"):
            labels(ambiguous)


def test_listed_columns_are_joined_or_are_the_candidates(quick, tmp_path):
    rows = [{"Part 1": "A pot fell.", "b": "", "c": "It broke.", "x": "Ann swept.", "y": "Ann sang.", "gold": 1}]
    keys = ["data=choices", f"data.path={write(tmp_path / 'a.csv', rows)}", "system=predictor", "data.split=false"]
    keys += ["predictor._target_=builtins.len", "data.first_label=1", "data.columns.candidates=[x,y]", "logger=csv"]
    for joined in ("[Part 1,b,c]", "Part 1,b,c", "['Part 1',b,c]"):
        (job,) = Composer(Invocation([*keys, f"data.columns.context={joined}"]), "train", lambda: False).jobs()
        corpus = DataConfig.of(job.config["data"]).create()
        (row,) = corpus.evaluation["test"]
        assert (row.texts[0], row.candidates, corpus.notes) == (
            "A pot fell. It broke.",
            ("Ann swept.", "Ann sang."),
            [],
        )


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ({"choices": "['Ice.' 'Fire.']", "label": 0}, r"row 41: choices must be a list.*JSON Lines"),
        ({"choices": ["Ice."], "label": 0}, "row 41: a row needs two candidates"),
        ({"choices": ["Ice.", "", "Fire."], "label": 0}, "row 41: item 2 of choices is empty"),
        ({"choices": ["Ice.", "Fire."], "label": 7}, "row 41: the label '7' in label picks none"),
        ({"context": "Hm.", "label": 0}, r"row 41: no column candidates\. Its columns: 'context', 'label'\.\nName"),
    ],
)
def test_a_wrong_row_is_named(row, message):
    with pytest.raises(InputError, match=message):
        rows_of([*ROWS, row])


def test_a_folder_s_only_split_is_divided_and_a_skipped_file_is_named(tmp_path):
    write(tmp_path / "valid.jsonl", [{key: row[key] for key in ("context", "choices")} for row in ROWS])
    write(tmp_path / "tests.jsonl", ROWS)
    (tmp_path / "valid-labels.lst").write_text("".join(f"{row['label']}\n" for row in ROWS[:-1]) + "-1\n")
    corpus = read_choices(tmp_path)
    assert (len(corpus.train), *map(len, corpus.evaluation.values())) == (35, 4, 1)
    assert any("skipped" in note and "tests.jsonl" in note for note in corpus.notes)


def test_piqa_is_read_as_it_comes(public_data):
    corpus = read_choices(public_data / "piqa", split=False)
    assert corpus.field_names == ("context",) and len(corpus.evaluation["test"]) == 1838
    assert not any("not read" in note for note in corpus.notes)


RANKERS = [
    *([f"loss={file.stem}"] for file in sorted(shipped("conf").glob("loss/*.yaml"))),
    *([f"system={name}"] for name in ("roberta", "l2r2", "multiple_choice")),
    ["head=set_attention"],
]


@pytest.mark.parametrize("keys", RANKERS, ids=lambda keys: keys[0])
def test_every_ranker_and_loss_takes_a_varying_number_of_candidates(quick, data, keys):
    task = system_of(quick(*data, *keys))
    module, batch = task.create_module(), first_batch(task, 6)
    assert not batch.mask.all()
    module.batch_loss(batch).backward()
    gradient = module.backbone.model.get_input_embeddings().weight.grad
    assert gradient.isfinite().all() and gradient.any()
    assert [len(output["scores"]) for output in module.score(batch)] == batch.mask.sum(1).tolist()


@pytest.mark.parametrize(("system", "kind"), [("mhka", "bert"), ("gpt", "gpt2"), ("imsl", "roberta-nli")])
def test_the_systems_with_inputs_of_their_own_train_on_it(train, data, tiny_model, system, kind):
    own = [f"knowledge.generator={tiny_model('t5')}", "knowledge.relations=[xWant]"] if system == "mhka" else []
    run = train(*data, f"system={system}", f"backbone.name={tiny_model(kind)}", "trainer.max_steps=2", *own)
    assert len(run.predictions("test")) == 4


def test_a_candidates_only_baseline_never_sees_a_context(quick, data):
    task = system_of(quick(*data, "perturbation=remove_context", "data.validation_share=0.2"))
    encoded = task.datamodule.encoded
    table = encoded.tables["text"]

    def seen(items):
        rows = (row for item in items for row in item.rows)
        return task.source.tokenizer.decode(
            [t for row in rows for t in table.ids[table.offsets[row] : table.offsets[row + 1]]]
        )

    assert list(encoded.evaluation) == ["validation", "test", "test.remove_context"]
    assert "day" in seen(encoded.evaluation["test"])
    for items in (encoded.train, encoded.evaluation["validation"], encoded.evaluation["test.remove_context"]):
        assert "It is" in seen(items) and "day" not in seen(items)


@pytest.mark.parametrize(
    ("key", "message"),
    [
        ("perturbation=remove_goal", "no field goal.*It has: context"),
        ("conditions=[remove_obs2]", "no field obs2"),
        ("data.test_share=0.9", "out of range"),
        ("conditions=[mask]", "mask is not a condition"),
        ("perturbation=remove", "such as perturbation=remove_context"),
        ("data.fold=1", "needs data.folds"),
        ("system=classifier", "cannot use data=choices"),
    ],
)
def test_a_key_that_does_not_fit_is_refused(quick, data, key, message):
    with pytest.raises(InputError, match=message):
        system_of(quick(*data, key))


def test_a_trained_ranker_is_probed_and_predicts(imsl, train, data, tmp_path, capsys):
    run = train(*data, "trainer.max_steps=2")
    assert imsl("probe", f"model={run.path}", "logger=csv", f"output={tmp_path / 'probe'}") == 0
    (probe,) = find_runs(tmp_path / "probe")
    assert probe.prediction_names() == ["test", *(f"test.{c}_context" for c in ("remove", "shuffle", "swap"))]
    assert "Removed" in capsys.readouterr().out

    new = write(tmp_path / "new.csv", in_columns(ROWS))
    assert imsl("predict", f"model={run.path}", f"input={new}", f"output={tmp_path / 'out.jsonl'}") == 0
    scored, model = {row["context"]: row for row in read(tmp_path / "out.jsonl")}, package.load(run.path)
    for prediction in run.predictions("test"):
        context, *candidates = prediction.details["texts"]
        assert scored[context]["predicted_text"] == candidates[prediction.prediction]
        assert model.score(context, candidates) == pytest.approx(prediction.scores, abs=1e-5)
    bare = write(tmp_path / "bare.csv", [{"Setting": "Hm.", "option1": "Yes.", "option2": "No."}])
    assert imsl("predict", f"model={run.path}", f"input={bare}", f"output={tmp_path / 'bare.jsonl'}") == 2
    assert "no column context" in capsys.readouterr().err


def test_preview_names_the_right_candidate_and_shows_intact_input_once(imsl, data, capsys):
    assert imsl("preview", *data, "limit=1") == 0
    printed = capsys.readouterr().out
    assert f"candidate {ROWS[0]['label'] + 1} is right" in printed and "after" not in printed


def test_preview_shows_the_swapped_field_and_how_much_goes(imsl, data, capsys):
    assert imsl("preview", *data, "perturbation=swap_context", "format=jsonl") == 0
    shown = list(map(json.loads, capsys.readouterr().out.splitlines()))
    contexts = [row["context"] for row in ROWS]
    assert all(new["context"] in set(contexts) - {old} for new, old in zip(shown, contexts, strict=True))
    assert imsl("preview", *data, "perturbation=remove_context") == 0
    candidates = sum(3 * len(row["choices"]) for row in ROWS)
    assert f"It removes {7 * 40 / (7 * 40 + candidates):.1%} of the words" in capsys.readouterr().out
