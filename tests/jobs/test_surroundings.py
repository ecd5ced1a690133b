"""A job in an odd place: a closed pipe, a long TMPDIR, a damaged or read-only cache, another working directory."""

import os
import shutil
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import pytest

import imsl as package
from context_probe.readers.impli import read_impli
from imsl.data.files import write_text
from imsl.data.runs import find_runs
from tests.art_files import write_art
from tests.systems import job_of


def test_a_closed_pipe_fails_no_job(quick, tmp_path):
    job = quick("trainer.max_steps=2", "trainer.enable_progress_bar=true", f"output={tmp_path / 'runs'}")
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "-m", "imsl", "train", *job], **pipes) as command:
        command.stdout.readline()
        command.stdout.close()
        assert (command.stderr.read(), command.wait()) == (b"", 0)
    assert [run.status for run in find_runs(tmp_path / "runs")] == ["finished"]


@pytest.mark.parametrize("fault", ["cut", "read-only", "absent"])
def test_a_job_does_without_a_cache_that_it_cannot_use(train, tmp_path, monkeypatch, fault):
    job = "system=bart", "tuning.method=top", "tuning.layers=1", "conditions=[]", "trainer.max_steps=2"
    monkeypatch.setenv("IMSL_CACHE", str(cache := tmp_path / "cache"))
    expected = train(*job).predictions("test")
    files = [file for file in cache.rglob("*") if file.is_file() and file.suffix != ".lock"]
    assert {".npz", ".sqlite"} <= {file.suffix for file in files}
    if fault == "cut":
        for file in files:
            file.write_bytes(file.read_bytes()[: file.stat().st_size // 2])
    elif fault == "absent":
        monkeypatch.setenv("IMSL_CACHE", str(files[0] / "under a file"))
    else:  # permissions do not bind root, so the answer is what is changed
        for lock in cache.rglob("*.lock"):
            lock.unlink()
        monkeypatch.setattr(
            os, "access", lambda path, mode, access=os.access: cache not in Path(path).parents and access(path, mode)
        )
    before = sorted(cache.rglob("*"))
    found = train(*job, "seed=42")
    assert [p.scores for p in found.predictions("test")] == [pytest.approx(p.scores, abs=1e-5) for p in expected]
    assert not found.record["failed_fast_paths"] and (fault == "cut" or sorted(cache.rglob("*")) == before)


@pytest.mark.parametrize("content", ["", "seed: 1", "a: [b"])
def test_a_config_that_is_not_whole_is_named(imsl, tmp_path, capsys, content):
    write_text(tmp_path / "config.yaml", content)
    assert imsl("train", "--config-path", tmp_path, "--config-name", "config") == 2
    assert "config.yaml" in capsys.readouterr().err


def test_a_run_on_a_user_s_stories_is_probed_on_them(imsl, train, tmp_path):
    run = train("data=stories", f"data.path={write_art(tmp_path / 'mine', held_out=True)}")
    assert imsl("probe", f"model={run.path}", "conditions=[remove_both]", "logger=csv", f"output={tmp_path / 'p'}") == 0
    assert find_runs(tmp_path / "p")[0].metrics["dev/accuracy"] == run.metrics["dev/accuracy"]


@pytest.mark.parametrize("output", ["runs", "../elsewhere"])
def test_a_frozen_backbone_given_by_a_relative_path_loads_from_anywhere(
    imsl, quick, tiny_model, tmp_path, monkeypatch, output
):
    shutil.copytree(tiny_model(), tmp_path / "project/model")
    monkeypatch.chdir(tmp_path / "project")
    assert (
        imsl("train", *quick("backbone.name=model", "tuning.method=head", "trainer.max_steps=1", f"output={output}"))
        == 0
    )
    folder, story = Path(output).resolve(), ("It grew dark.", "Tom got wet.", ["It rained.", "He slept."])
    expected = package.load(output).score(*story)
    monkeypatch.chdir(tmp_path)
    assert package.load(folder).score(*story) == expected


def test_weights_are_as_readable_as_other_files_and_count_once_against_the_disk(imsl, quick, tmp_path):
    job = quick("trainer.max_steps=1", f"output={tmp_path}")
    assert job_of(job).kept_bytes > 0 and imsl("train", *job) == 0
    (run,) = find_runs(tmp_path)
    assert (run.path / "checkpoints/model/model.safetensors").stat().st_mode == (run.path / "run.json").stat().st_mode
    (run.path / "run.json").unlink()  # the disk filled up after the weights were written
    assert job_of(job).kept_bytes == 0


def read_without_clusters():
    corpus = read_impli(source="demo")
    return replace(
        corpus, splits={name: tuple(replace(e, cluster="") for e in rows) for name, rows in corpus.splits.items()}
    )


def test_a_corpus_plugin_needs_neither_a_path_nor_clusters(imsl, quick, tmp_path):
    write_text(tmp_path / "data/mine.yaml", f"_target_: {__name__}.read_without_clusters\nfraction: 1.0")
    job = quick("system=bart", "data=mine", "data.fraction=0.1", "conditions=[]", f"output={tmp_path / 'runs'}")
    assert imsl("train", f"--config-dir={tmp_path}", *job) == 0
    counts = find_runs(tmp_path / "runs")[0].record["data"]["counts"]
    assert counts["train"] == round(0.1 * counts["available_train"])
