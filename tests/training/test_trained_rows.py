"""No figure counts a row that its model was trained on."""

import random
from statistics import fmean

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from imsl.api.probing import probe_job
from imsl.data.folds import pool_folds
from imsl.data.runs import find_runs
from imsl.data.trained_rows import UNKNOWN
from imsl.jobs.compose import Composer, Invocation
from imsl.jobs.experiments import Experiment
from imsl.report.changes import ConditionPredictions
from imsl.report.variants import Variant
from imsl.study import exhibits_of
from tests.systems import system_of
from tests.tables import write
from tests.user_files import choice_rows, text_rows

ROWS = {"texts": text_rows(60), "choices": choice_rows(60)}
PROBE = ("logger=csv", "trainer.accelerator=cpu", "trainer.enable_progress_bar=false")


def first_text(row):
    return row.get("premise") or row["context"]


@pytest.fixture(scope="module", params=ROWS)
def trained(request, train, tmp_path_factory):
    """A kind of data, a run on all its rows, and the first texts of those that the run trained on."""
    kind = request.param
    path = write(tmp_path_factory.mktemp("data") / "rows.jsonl", ROWS[kind])
    run = train(f"data={kind}", f"data.path={path}", "trainer.max_steps=1", "data.test_share=0.3")
    held_out = {p.details["texts"][0] for name in run.prediction_names() for p in run.predictions(name)}
    return kind, run, set(map(first_text, ROWS[kind])) - held_out


@pytest.fixture
def probe(imsl, without_pages, tmp_path_factory):
    def run(model, kind, rows, *more):
        folder = tmp_path_factory.mktemp("probe")
        data = f"data={kind}", f"data.path={write(folder / 'rows.jsonl', rows)}"
        assert imsl("probe", f"model={model}", *data, *PROBE, f"output={folder}", *more) == 0
        return find_runs(folder)[0]

    return run


def counted(run, name="test"):
    return [p for p in run.predictions(name) if p.label is not None]


@settings(derandomize=True, max_examples=4, deadline=None, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(seed=st.integers(0, 1000), divides=st.booleans())
def test_a_probe_counts_exactly_the_rows_that_are_new_to_the_model(trained, probe, seed, divides):
    kind, run, seen = trained
    chance = random.Random(seed)
    new = (text_rows if kind == "texts" else choice_rows)(80)[60:]
    rows = [dict(row) for row in chance.sample([*ROWS[kind], *new], 60)]
    for row in rows:
        if kind == "choices":
            row["choices"] = row["choices"][::-1]
        else:
            row["hypothesis"] = row["hypothesis"].upper()
    division = ["data.split=true", "data.test_share=0.5", f"data.split_seed={seed}"] if divides else []
    condition = "remove_text" if kind == "texts" else "remove_context"
    found = probe(run.path, kind, rows, f"conditions=[{condition}]", *division)

    scored = found.predictions("test")
    wanted = [p for p in scored if p.details["texts"][0] not in seen]
    assert 0 < len(wanted) < len(scored)
    assert counted(found) == wanted
    assert [p.id for p in counted(found, f"test.{condition}")] == [p.id for p in wanted]
    assert found.metrics["test/accuracy"] == sum(p.correct for p in wanted) / len(wanted)
    assert found.record["doubts"]["test"] == {"examples": len(scored), "trained_on": len(scored) - len(wanted)}


@pytest.mark.parametrize("format", ["imsl", "transformers"])
def test_an_export_knows_the_rows_too(imsl, trained, probe, tmp_path, format):
    kind, run, seen = trained
    assert imsl("export", f"model={run.path}", f"output={tmp_path / 'export'}", f"format={format}") == 0
    found = probe(tmp_path / "export", kind, ROWS[kind], "conditions=[]")
    assert len(counted(found)) == len(ROWS[kind]) - len(seen)


def test_so_does_a_model_that_started_from_the_run(train, trained, probe, tmp_path):
    kind, run, seen = trained
    others = (text_rows if kind == "texts" else choice_rows)(100)[60:]
    path = write(tmp_path / "others.jsonl", others)
    second = train(f"data={kind}", f"data.path={path}", f"init={run.path}", "trainer.max_steps=1")
    assert len(counted(probe(second.path, kind, ROWS[kind], "conditions=[]"))) == len(ROWS[kind]) - len(seen)


@pytest.mark.parametrize("system", ["data=texts", "data=choices", "data=choices system=majority"])
def test_test_rows_that_are_in_the_training_file_are_left_out(train, tmp_path, system):
    rows = ROWS["texts" if "texts" in system else "choices"]
    write(tmp_path / "train.jsonl", rows[:40])
    write(tmp_path / "test.jsonl", rows[25:])
    run = train(*system.split(), f"data.path={tmp_path}", "data.validation_share=0", "trainer.max_steps=1")
    assert [p.details["texts"][0] for p in counted(run)] == list(map(first_text, rows[40:]))


def test_with_no_row_left_there_is_no_figure_and_the_cause_is_named(imsl, train, tmp_path, capsys):
    (data := tmp_path / "data").mkdir()
    write(data / "train.jsonl", ROWS["texts"])
    write(data / "test.jsonl", ROWS["texts"][:20])
    run = train("data=texts", f"data.path={data}", "data.validation_share=0", "trainer.max_steps=1")
    cause = "20 of the 20 examples of test are in the training data"
    assert run.metrics == {}
    assert cause in capsys.readouterr().out
    assert imsl("report", f"runs={run.path}", f"output={tmp_path / 'report'}") == 0
    printed = " ".join(capsys.readouterr().out.split())
    assert cause in printed and "%" not in printed
    other = train("data=texts", f"data.path={data}", "data.validation_share=0", "trainer.max_steps=2")
    assert imsl("compare", run.path, other.path, f"output={tmp_path / 'comparison'}") == 2
    assert cause in capsys.readouterr().err


@pytest.mark.parametrize("data", ["impli", "fnb", "flute"])
def test_the_public_corpora_are_corrected_by_default(quick, data):
    task = system_of(quick(f"data={data}"))
    assert (task.corpus.protocol, task.config.perturbation.protocol) == ("corrected", "corrected")


def test_only_reproduce_keeps_the_paper_s_protocol(imsl, monkeypatch):
    started = []
    monkeypatch.setattr("imsl.cli.reproduce.run_sweep", lambda jobs, *_: started.extend(jobs) or [])
    monkeypatch.setattr("imsl.cli.reproduce.show", lambda _: 0)
    assert imsl("reproduce", "experiment=context-table10", "scale=demo", "dry_run=true") == 0
    assert [job.config["data"]["protocol"] for job in started] == ["paper"]

    composer = Composer(Invocation(), "train", lambda: False)
    diagnosed = Experiment.load("diagnosis").jobs(composer, ["data=impli"])
    assert [job.config["data"]["protocol"] for job in diagnosed] == ["corrected"]


def test_the_first_figure_is_for_the_input_that_the_model_was_trained_on(train, tmp_path, capsys):
    path = write(tmp_path / "rows.csv", ROWS["texts"])
    run = train("data=texts", f"data.path={path}", "perturbation=remove_text", "trainer.max_steps=1")
    printed = capsys.readouterr().out
    assert next(iter(run.metrics)) == "test.remove_text/accuracy"
    assert printed.index("test.remove_text/accuracy") < printed.index("test/accuracy")


@pytest.mark.parametrize("protocol", ["paper", "corrected"])
def test_a_probe_changes_the_input_by_the_protocol_of_its_run(train, protocol):
    run = train("system=classifier", "data=flute", f"data.protocol={protocol}", "trainer.max_steps=1", "conditions=[]")
    job = probe_job(Composer(Invocation(), "probe", lambda: False), [f"model={run.path}", "perturbation=shuffle"])
    assert job.config["perturbation"]["protocol"] == protocol


def test_an_export_without_its_record_gets_a_doubt(imsl, trained, probe, tmp_path):
    kind, run, _ = trained
    assert imsl("export", f"model={run.path}", "format=transformers", f"output={tmp_path / 'export'}") == 0
    (tmp_path / "export/trained_rows.json").unlink()
    assert UNKNOWN in probe(tmp_path / "export", kind, ROWS[kind], "conditions=[]").record["data"]["doubts"]


def test_changed_answers_are_counted_on_new_rows_alone(trained, probe):
    kind, run, _ = trained
    probed = probe(run.path, kind, ROWS[kind], "conditions=[partial]")
    answers = ConditionPredictions.of(Variant("", (probed,)), "test")
    assert len(answers.pairs("partial")) == len(counted(probed)) < len(ROWS[kind])


def test_folds_that_leave_out_different_rows_are_still_pooled(imsl, quick, tmp_path):
    rows = [row | {"cluster": number} for number, row in enumerate([*ROWS["texts"], *[ROWS["texts"][0]] * 4])]
    data = "data=texts", f"data.path={write(tmp_path / 'rows.jsonl', rows)}", "data.folds=3"
    assert imsl("train", *quick(*data, "trainer.max_steps=1", f"output={tmp_path / 'runs'}")) == 0
    (pooled,) = pool_folds(find_runs(tmp_path / "runs"))
    assert pooled.record["doubts"]["test"]["trained_on"] == 5
    assert pooled.metrics["test/accuracy"] == pytest.approx(fmean(p.correct for p in counted(pooled)))
    for exhibit in exhibits_of(find_runs(tmp_path / "runs")):
        assert any(note.startswith("Doubt: 5 of") for note in exhibit.notes), exhibit.name


def test_an_unlabelled_row_is_not_called_trained_on(quick, tmp_path):
    rows = [*ROWS["texts"], *(row | {"label": ""} for row in ROWS["texts"])]
    assert system_of(quick("data=texts", f"data.path={write(tmp_path / 'rows.jsonl', rows)}")).data.left_out == {}
