import re
from typing import Annotated

import pytest

from imsl.abductive.config import RankingConfig
from imsl.config.types import Mark
from imsl.data.files import shipped
from imsl.errors import InputError
from imsl.jobs.identity import deciding_keys
from tests.tasks import job_of, task_of


@pytest.mark.parametrize(
    "file", sorted(shipped("conf").rglob("*.yaml")), ids=lambda file: f"{file.parent.name}/{file.stem}"
)
def test_every_key_has_a_comment(file):
    keys = re.findall(r"^ *\w+: [^#].*", file.read_text(encoding="utf-8"), re.MULTILINE)
    assert [line for line in keys if " # " not in line] == []


def test_a_new_key_counts_in_the_id_only_away_from_its_default(quick):
    class Later(RankingConfig):
        smoothing: float = 0.0
        colour: Annotated[str, Mark.NO_EFFECT] = "red"

    today = task_of(quick()).config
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
    assert job_of(quick(f"+{key}=1")).id != job_of(quick(f"+{key}=2")).id


@pytest.mark.parametrize(
    "override", ["optimizer=sgd", "+optimizer.eps=1e-6", "callbacks=lr_monitor", "backbone.dropout=0"]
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
        ("callbacks=early_stopping", "data.validation_share=0.1"),
        ("trainer.callbacks=[]", "Use the group `callbacks`"),
    ],
)
def test_a_value_that_does_not_fit_is_named(quick, override, message):
    with pytest.raises(InputError, match=re.escape(message)):
        job_of(quick(override))
