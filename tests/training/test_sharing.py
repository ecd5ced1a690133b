"""Work that is shared gives what doing it twice gives, and is in fact done once."""

import shutil

import pytest
import torch
from transformers import AutoTokenizer

from imsl.fast.packing import Packed
from imsl.models.batch import TEXT, collate
from imsl.systems.base import build_system
from imsl.systems.encoding.texts import PairEncoder
from tests.systems import gradients, system_of


@pytest.fixture
def tokenised(monkeypatch, tmp_path):
    """The examples that are tokenised from here on, starting from an empty cache."""
    monkeypatch.setenv("IMSL_CACHE", str(tmp_path / "cache"))
    examples, encode = [], PairEncoder.__call__

    def recording(self, tokenizer, given):
        examples.extend(given)
        return encode(self, tokenizer, given)

    monkeypatch.setattr(PairEncoder, "__call__", recording)
    return examples


def test_cached_tokens_are_those_of_each_example_alone(quick):
    task = system_of(quick("system=bart", "backbone.max_length=40"))
    data, table = task.data, task.datamodule.encoded.tables[TEXT]
    assert 0 < table.truncated.sum() < len(table.truncated)
    for name, examples in data.evaluation.items():
        expected = PairEncoder(40, decoder=False)(task.source.tokenizer, examples)
        for (row,), alone in zip(
            (item.rows for item in task.datamodule.encoded.evaluation[name]), expected, strict=True
        ):
            span = slice(table.offsets[row], table.offsets[row + 1])
            assert (table.ids[span].tolist(), table.token_type_ids[span].tolist(), table.truncated[row]) == alone


def test_a_new_seed_tokenises_no_training_example_again(quick, tiny_model, tmp_path, tokenised):
    folder = shutil.copytree(tiny_model(), tmp_path / "model")
    tokenizer = AutoTokenizer.from_pretrained(folder)
    tokenizer.backend_tokenizer.enable_truncation(128)  # as in the files of sentence-transformers' models
    tokenizer.save_pretrained(folder)
    first = system_of(quick("system=bart", f"backbone.name={folder}", "seed=1"))
    training, count = set(first.data.training), len(tokenised)
    assert training <= set(tokenised)
    _ = build_system(first.config).datamodule.encoded  # as the job's own process does, after the check
    assert len(tokenised) == count
    _ = build_system(first.config.replace({"seed": 2})).datamodule.encoded
    assert tokenised[count:] and not training & set(tokenised[count:])


def test_a_finished_job_and_a_dry_run_tokenise_nothing(imsl, quick, tmp_path, tokenised):
    job = quick("system=bart", "trainer.max_steps=1", f"output={tmp_path / 'runs'}")
    assert imsl("train", *job, "dry_run=true") == 0 and not tokenised
    assert imsl("train", *job) == 0 and tokenised
    shutil.rmtree(tmp_path / "cache")
    tokenised.clear()
    assert imsl("train", *job) == 0 and not tokenised


def test_an_input_that_stands_twice_in_a_step_is_encoded_once(quick):
    task = system_of(quick("head.dropout=0"))
    module, tables, (first, second, *_) = (
        task.build_module(),
        task.datamodule.encoded.tables,
        task.datamodule.encoded.train,
    )
    repeated = collate(tables, [first, second, first])
    assert len(repeated.text.ids) == len(collate(tables, [first, second]).text.ids)
    one, other = (gradients(module, collate(tables, [item])) for item in (first, second))
    torch.testing.assert_close(gradients(module, repeated), {name: (2 * one[name] + other[name]) / 3 for name in one})


def test_an_evaluation_encodes_each_distinct_input_once_and_scores_as_one_by_one(train, monkeypatch):
    encoded, run_pack = [], Packed.states

    def recording(self, pack, target=None):
        encoded.extend([] if torch.is_grad_enabled() else (tuple(ids.tolist()) for ids in pack.ids.split(pack.lengths)))
        return run_pack(self, pack, target)

    monkeypatch.setattr(Packed, "states", recording)
    job = "system=bart", "trainer.max_epochs=1", "data=fnb", "conditions=[remove,keep_100]"
    run = train(*job)
    predictions = [prediction for name in run.prediction_names() for prediction in run.predictions(name)]
    assert len(encoded) == len(set(encoded)) < len(predictions)
    alone = train(*job, "batch.evaluation_tokens=1")
    for name in run.prediction_names():
        torch.testing.assert_close(*(torch.tensor([p.scores for p in r.predictions(name)]) for r in (run, alone)))
