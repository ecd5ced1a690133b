"""`imsl prune`, a rerun and the cache's own limit delete only files that imsl wrote."""

import shutil
from pathlib import Path

import pytest

from context_probe.readers.copies import PublicCorpus
from context_probe.stages.sources import IEKG
from imsl.abductive.art import ARCHIVE, TRAIN_DEV_ARCHIVE
from imsl.api.storage import prune
from imsl.data.cache import Store, entry
from imsl.data.files import atomic, write_text
from imsl.data.runs import find_runs
from imsl.jobs import folders

STORED = Path(__file__).parents[1] / "compatibility/format-1"
IN_THE_MODEL = {f"checkpoints/model/{name}" for name in ("notes.txt", "backbone/notes.json", "backbone/vocab.txt")}


def names_in(folder):
    return {file.relative_to(folder).as_posix() for file in folder.rglob("*") if file.is_file()}


def write_all(folder, names):
    for name in names:
        write_text(folder / name, "content")


def delete(root, *parts):
    return list(prune(root, parts, older_than_days=0, dry_run=False))


def copy_of(kind, folder):
    (run,) = find_runs(shutil.copytree(STORED / kind, folder))
    return run.path


@pytest.fixture
def cache(tmp_path, monkeypatch):
    monkeypatch.setenv("IMSL_CACHE", str(tmp_path / "cache"))
    return tmp_path / "cache"


def test_the_user_s_files_in_the_cache_stay(cache, tmp_path):
    users = {"benchmark/small-bart/notes.txt", "corpora/art/mine.jsonl"}
    for kind in ("tokens", "states", "knowledge", "benchmark", "answers"):
        users |= {f"{kind}/{name}" for name in ("mine.sqlite", "mine.npz", "project/notes.txt")}
    write_all(cache, users)
    tokens = entry("tokens", "some texts", []).name
    write_all(cache / "tokens", [f"{tokens}.npz", f"{tokens}.npz.lock", f".draft-0a1b2c3d-{tokens}.npz"])
    write_all(cache / "benchmark/small-bart", ["config.json", "model.safetensors", "tokenizer_config.json"])
    for kind in ("states", "knowledge", "answers"):
        assert Store(entry(kind, "some inputs", [])).put({b"key": b"value"})

    delete(tmp_path / "runs", "cache", "answers", "corpora")
    assert names_in(cache) == users


def test_every_file_that_is_downloaded_can_be_pruned(cache, tmp_path):
    remote = {name: PublicCorpus.named(name).files for name in ("impli", "fnb", "flute", "snli-revised")}
    remote |= {"art": [ARCHIVE, TRAIN_DEV_ARCHIVE], "iekg": [IEKG]}
    for corpus, files in remote.items():
        for file in files:
            write_all(cache / "corpora" / corpus, [file.name, f"{file.name}.part", "mine.tsv"])
    delete(tmp_path / "runs", "corpora")
    assert names_in(cache) == {f"corpora/{corpus}/mine.tsv" for corpus in remote}


def test_a_full_store_does_not_make_room_with_the_user_s_database(cache):
    write_text(cache / "states/mine.sqlite", "x" * 300_000)
    assert Store(entry("states", "some inputs", []), limit_bytes=350_000).put({b"key": bytes(100_000)})
    assert (cache / "states/mine.sqlite").exists()


def test_pruning_weights_leaves_the_user_s_files_among_them(tmp_path):
    run = copy_of("stories", tmp_path / "runs")
    write_all(run, [*IN_THE_MODEL, "checkpoints/model/trained_rows.json"])
    delete(tmp_path, "weights")
    assert {name for name in names_in(run) if name.startswith("checkpoints")} == IN_THE_MODEL


def test_a_rerun_leaves_the_user_s_files_among_the_weights(tmp_path):
    run = copy_of("stories", tmp_path / "runs")
    before, users = names_in(run), {*IN_THE_MODEL, ".draft-of-my-paper.md"}
    shutil.copytree(shutil.copytree(run, tmp_path / "new"), run / folders.RERUN)
    write_all(run, users)
    folders.finish_rerun(run)
    folders.remove_drafts(run)
    assert names_in(run) == before | users


def test_saving_a_model_leaves_the_user_s_files_in_its_folder(tmp_path):
    write_all(tmp_path / "model", ["backbone/notes.txt", "model.json"])
    with atomic(tmp_path / "model") as draft:
        write_text(draft / "model.json", "new")
    assert names_in(tmp_path) == {"model/backbone/notes.txt", "model/model.json"}
    assert (tmp_path / "model/model.json").read_text() == "new"


@pytest.mark.parametrize("record", [None, '{"status": "failed"}', "not JSON"])
def test_a_copied_config_does_not_make_a_folder_ours(tmp_path, record):
    project = tmp_path / "project"
    write_all(project, ["metrics.json", "checkpoints/last.ckpt", "predictions/a.csv"])
    shutil.copy(next(STORED.glob("stopped/*/config.yaml")), project)
    if record:
        write_text(project / "run.json", record)
    before = names_in(project)
    assert delete(tmp_path, "unfinished", "failed", "damaged") == []
    assert names_in(project) == before


def test_a_stopped_run_of_an_earlier_release_goes_with_its_drafts(tmp_path):
    run = copy_of("stopped", tmp_path / "runs")
    write_all(run, ["checkpoints/.draft-0a1b2c3d-last.ckpt", "wandb/my-run-notes/a.txt"])
    delete(tmp_path, "unfinished")
    assert names_in(run) == {"predictions/.keep", "wandb/my-run-notes/a.txt"}
