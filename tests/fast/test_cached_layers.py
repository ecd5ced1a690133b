"""Frozen layers read an input once, and the result is that of running them every time."""

import os

import pytest
import torch

from imsl.data.cache import Store
from imsl.fast.packing import Packed
from tests.systems import accelerated, first_batch, gradients, system_of

TOP = ("tuning.method=top", "tuning.layers=1", "head.dropout=0")


@pytest.fixture(autouse=True)
def empty_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("IMSL_CACHE", str(tmp_path / "cache"))


@pytest.fixture
def read(monkeypatch):
    """The sequences that go through the lowest layers from here on."""
    sequences, run = [], Packed.run

    def recording(self, pack, target=None, start=0, stop=None, states=()):
        sequences.extend([] if start else (tuple(ids.tolist()) for ids in pack.ids.split(pack.lengths)))
        return run(self, pack, target, start, stop, states)

    monkeypatch.setattr(Packed, "run", recording)
    return sequences


@pytest.mark.parametrize(
    ("kind", "overrides"),
    [
        *((kind, []) for kind in ["bert", "electra", "deberta-nli", "modernbert", "gpt2", "mistral", "bart"]),
        ("bart", ["tuning.layers=2"]),  # the whole encoder is frozen, and the whole decoder is not
        ("bert", ["tuning.method=head"]),
        ("t5", ["tuning.method=head"]),
        ("bart", ["system=bart", "tuning.dropout=0"]),
        ("mistral", ["system=mistral_ft", "tuning.method=head"]),
    ],
)
def test_cached_states_give_the_plain_gradients(quick, tiny_model, tmp_path, kind, overrides):
    settings = [line for line in TOP if "head." not in line or not any("system" in o for o in overrides)]
    task = system_of(quick(f"backbone.name={tiny_model(kind)}", *settings, *overrides))
    module, batch = task.build_module(), first_batch(task, 6)
    expected = gradients(module, batch)
    assert "cached layers" in accelerated(task, module, tmp_path)
    for _ in ("computed in part", "all read"):
        torch.testing.assert_close(gradients(module, batch), expected, atol=1e-5, rtol=1e-4)


def test_epochs_seeds_and_systems_share_the_states(train, read):
    job = (*TOP, "stories.max_stories=30", "stories.max_rows=1", "trainer.max_epochs=2")
    tried = 2 * 4  # each job's trial runs its first step through all layers
    first = train(*job)
    assert len(read) - tried <= len(set(read)) == 2 * (30 + 60 + 60)
    for other in (
        ["seed=1"],
        ["system=l2r2", "seed=2", "stories.truncate=longest"],
        ["system=roberta", "batch.size=4"],
    ):
        read.clear()
        train(*job, *other)
        assert len(read) <= tried
    uncached = train(*job, "backbone.cache_gb=0")
    assert len(read) > 300 and "cached layers" not in uncached.record["fast_paths"]
    torch.testing.assert_close(*(torch.tensor([p.scores for p in r.predictions("dev")]) for r in (first, uncached)))


@pytest.mark.parametrize("change", ["tuning.method=head", "trainer.precision=bf16", "another model"])
def test_other_states_are_never_taken_for_these(train, tiny_model, tmp_path, change):
    train(*TOP, "trainer.max_steps=1")
    other = f"backbone.name={tiny_model('roberta')}" if change == "another model" else change
    run = train(*([] if "tuning" in change else TOP), "trainer.max_steps=1", other)
    assert len(list((tmp_path / "cache/states").iterdir())) == 2 and not run.record["failed_fast_paths"]


def test_a_full_cache_changes_no_result_and_says_so(train, tmp_path, capsys):
    limited = train(*TOP, "backbone.cache_gb=0.0005")
    assert capsys.readouterr().out.count("is at backbone.cache_gb") == 1
    (file,) = (tmp_path / "cache/states").iterdir()
    assert 200_000 < file.stat().st_size < 550_000
    assert limited.metrics == pytest.approx(train(*TOP, "backbone.cache_gb=0").metrics, abs=1e-3)


def test_a_damaged_cache_costs_only_speed(train, tmp_path):
    first = train(*TOP)
    (file,) = (tmp_path / "cache/states").iterdir()
    file.write_bytes(b"not a database" * 100)
    second = train(*TOP)
    assert not second.record["failed_fast_paths"] and file.read_bytes().startswith(b"SQLite")  # it has started again
    assert second.metrics == pytest.approx(first.metrics, abs=1e-3)


def test_the_file_used_longest_ago_makes_room(tmp_path):
    value, caches = bytes(100_000), [Store(tmp_path / (name * 16), 350_000) for name in "abcd"]
    for cache, used in zip(caches, (200, 100, 300), strict=False):
        assert cache.put({b"key": value})
        os.utime(cache.path, (used, used))
    assert caches[3].put({b"key": value})
    assert [cache.get([b"key", b"other"]) for cache in caches] == [
        {b"key": value},
        {},
        {b"key": value},
        {b"key": value},
    ]
    assert not caches[3].put({b"large": bytes(300_000)}) and caches[0].get([b"key"])
