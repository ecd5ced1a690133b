import re
from typing import Annotated

import pytest

from imsl.config.types import Mark
from imsl.data.files import shipped
from imsl.errors import InputError
from imsl.jobs.identity import deciding_keys
from imsl.systems.head_ranker import HeadRankerConfig
from tests.systems import job_of, system_of


@pytest.mark.parametrize(
    "file", sorted(shipped("conf").rglob("*.yaml")), ids=lambda file: f"{file.parent.name}/{file.stem}"
)
def test_every_key_has_a_comment(file):
    keys = re.findall(r"^ *\w+: [^#].*", file.read_text(encoding="utf-8"), re.MULTILINE)
    assert [line for line in keys if " # " not in line] == []


def test_a_new_key_counts_in_the_id_only_away_from_its_default(quick):
    class Later(HeadRankerConfig):
        smoothing: float = 0.0
        colour: Annotated[str, Mark.NO_EFFECT] = "red"

    today = system_of(quick()).config
    assert deciding_keys(Later.of({**today.to_dict(), "smoothing": 0, "colour": "blue"})) == deciding_keys(today)
    assert deciding_keys(Later.of({**today.to_dict(), "smoothing": 0.1})) == deciding_keys(today) | {"smoothing": 0.1}
    linear = job_of(quick("head=linear")).id
    assert (
        job_of(quick("head=linear", "+head.bias=true")).id
        == linear
        != job_of(quick("head=linear", "+head.bias=false")).id
    )


@pytest.mark.parametrize("key", ["model_size", "output_layers", "shortest_path", "noisy_labels"])
def test_a_plugin_s_key_counts_however_it_is_spelt(quick, key):
    task = "task._target_=tests.jobs.counting.CountingImslTask"
    assert job_of(quick(task, f"+{key}=1")).id != job_of(quick(task, f"+{key}=2")).id


@pytest.mark.parametrize(
    "override",
    [
        "optimizer=sgd",
        "+optimizer.eps=1e-6",
        "callbacks=lr_monitor",
        "backbone.dropout=0",
        "trainer.check_val_every_n_epoch=null",
    ],
)
def test_what_can_change_a_result_changes_the_id(quick, override):
    assert job_of(quick(override)).id != job_of(quick()).id


@pytest.mark.parametrize(
    ("override", "message"),
    [
        ("seed=true", "seed=True is out of range"),
        ("batch.size=1.5", "batch.size=1.5 is out of range"),
        ("optimizer.lr=nan", "optimizer.lr=nan is out of range"),
        ("optimizer.schedule=cosine", "optimizer.schedule=cosine is not known. Choose one of: linear, constant."),
        ("head.dropout=2", "head.dropout=2 is out of range"),
        ("trainer.max_epochs=-1", "training would never end"),
        ("+optimizer.beta=1", "unexpected keyword argument 'beta'"),
        ("+optimizer.betas=[2,2]", "beta parameter"),
        ("+optimizer.betas=[0.9]", "trainer, optimizer or callbacks"),
        ("evaluate=dev", "evaluate=dev needs square brackets"),
        ("checkpoint=best", "Set one of its keys"),
        ("callbacks=null", "name one file of this group"),
        ("logger=[csv,wandb]", "Only callbacks takes a list"),
        ("callbacks=early_stopping", "data.validation_share=0.1"),
        ("trainer.callbacks=[]", "Use the group `callbacks`"),
    ],
)
def test_a_value_that_does_not_fit_is_named(quick, override, message):
    with pytest.raises(InputError, match=re.escape(message)):
        job_of(quick(override))


def test_one_batch_is_not_all_batches(quick):
    assert job_of(quick("trainer.limit_train_batches=1")).id != job_of(quick("trainer.limit_train_batches=1.0")).id


def test_an_edit_to_a_predictor_that_is_an_object_changes_the_id(tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(tmp_path)

    def id_with(share):
        code = f"from functools import partial\nmodel = partial(lambda p, pairs: [p] * len(pairs), {share})"
        (tmp_path / "constant_predictor.py").write_text(code)
        return job_of(["system=predictor", "predictor._target_=constant_predictor.model", "scale=demo"]).id

    assert id_with(0.1) != id_with(0.9)


def test_null_and_zero_mean_off(quick):
    config = job_of(quick("checkpoint.every_steps=0", "backbone.compile=null")).config
    assert not config.checkpoint.every_steps and config.backbone.compile is False
