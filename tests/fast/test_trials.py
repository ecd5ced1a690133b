"""A trial in half precision tells a fault from a text on which rounding changes much of the gradient."""

import math

import pytest
import torch

from imsl.errors import FastPathError
from imsl.fast import attention
from imsl.training.accelerate import accelerate
from tests.systems import system_of


@pytest.fixture
def try_paths(quick, tmp_path):
    """`try_paths(*factors)`: the trials' errors, where bfloat16 scales the loss of each training pack by its factor."""

    def errors(*factors):
        system = system_of(quick("trainer.precision=bf16", "execution=packed"))
        module = system.create_module()
        items = system.datamodule.encoded.train[: len(factors)]
        factor_of = {id(item): factor for item, factor in zip(items, factors, strict=True)}
        exact_loss = module.batch_loss

        def unsteady_loss(batch):
            factor = factor_of[id(batch.items[0])] if torch.is_autocast_enabled("cpu") else 1
            return factor * exact_loss(batch)

        module.batch_loss = unsteady_loss
        return accelerate(system, module, [[item] for item in items], ddp=False, folder=tmp_path)

    return errors


@pytest.mark.parametrize("factors", [(2, 1), (math.nan, 2, 1), (1, 2)])
def test_an_unsteady_text_costs_no_fast_path(try_paths, factors):
    errors = try_paths(*factors)
    assert list(errors) == ["bfloat16", "packed"]
    assert max(errors.values()) < 0.1


def test_without_a_steady_text_the_trial_takes_the_steadiest(try_paths):
    assert try_paths(2, 1.2, 3)["bfloat16"] == pytest.approx(0.2, abs=0.05)


def test_half_precision_fails_where_it_is_far_off_on_every_text(try_paths):
    with pytest.raises(FastPathError) as failure:
        try_paths(2, 2, 2)
    assert failure.value.paths == ["bfloat16"]


def test_a_fault_is_still_found_after_an_unsteady_text(try_paths, monkeypatch):
    attend = attention.attend
    monkeypatch.setattr(attention, "attend", lambda *arguments, **options: 10 * attend(*arguments, **options))
    with pytest.raises(FastPathError) as failure:
        try_paths(2, 1)
    assert failure.value.paths == ["packed"]
