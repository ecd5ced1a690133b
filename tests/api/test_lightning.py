"""The modules and data modules under a Trainer that knows nothing of this project."""

import lightning
import pytest
import torch
from lightning.pytorch.callbacks import EarlyStopping, ModelCheckpoint

import imsl as package
from imsl.errors import InputError
from imsl.training.evaluation import gather_predictions
from tests.jobs.plugins import PLUGINS

STUDIES = {"imsl": ("bert", "dev"), "bart": ("bart", "validation")}


def trainer(folder, **settings):
    return lightning.Trainer(accelerator="cpu", default_root_dir=folder, enable_progress_bar=False, **settings)


@pytest.mark.parametrize("tuning", ["full", "top"])
@pytest.mark.parametrize("system", STUDIES)
def test_a_bare_trainer_and_its_checkpoint_give_the_command_s_predictions(
    quick, train, tiny_model, tmp_path, system, tuning
):
    kind, split = STUDIES[system]
    job = f"system={system}", f"backbone.name={tiny_model(kind, 0.1)}", f"tuning.method={tuning}", "tuning.layers=1"
    job += "trainer.max_epochs=2", "checkpoint.select=last", "optimizer.lr=1e-3"
    job += ("backbone.cache_gb=0",)  # on cached layers, BART draws its dropout masks in another order
    run, (module, data) = train(*job), package.build(*quick(*job))
    stopping, saving = EarlyStopping(f"{split}/accuracy", mode="max"), ModelCheckpoint()
    trainer(tmp_path, max_epochs=2, callbacks=[stopping, saving]).fit(module, datamodule=data)

    reloaded = type(module).load_from_checkpoint(saving.best_model_path)
    data = type(data).load_from_checkpoint(saving.best_model_path)
    found = gather_predictions(trainer(tmp_path).predict(reloaded, datamodule=data))
    assert sorted(found) == run.prediction_names()
    for name, predictions in found.items():
        expected = run.predictions(name)
        assert [(p.id, p.label) for p in predictions] == [(p.id, p.label) for p in expected]
        torch.testing.assert_close(
            *(torch.tensor([p.scores for p in ps]) for ps in (predictions, expected)), atol=1e-4, rtol=0
        )
    (validated,), (tested,) = trainer(tmp_path).validate(reloaded, data), trainer(tmp_path).test(reloaded, data)
    assert all(key.startswith(f"{split}/") for key in validated)
    assert validated | tested == pytest.approx(run.metrics, abs=1e-3)
    assert reloaded.hparams == module.hparams and module.hparams.system == system


@pytest.mark.parametrize("system", STUDIES)
def test_a_trainer_with_no_end_is_stopped_by_the_training_loss(quick, tiny_model, tmp_path, system):
    module, data = package.build(*quick(f"system={system}", f"backbone.name={tiny_model(STUDIES[system][0])}"))
    bare = trainer(tmp_path, callbacks=[EarlyStopping("train/loss", min_delta=1e9, patience=1)])
    bare.fit(module, datamodule=data)
    assert bare.current_epoch == 2 and bare.callback_metrics["train/loss"] > 0


def test_a_second_trainer_gets_its_own_steps(quick, tmp_path):
    module, data = package.build(*quick())
    first, second = trainer(tmp_path, max_epochs=1), trainer(tmp_path, max_epochs=2, accumulate_grad_batches=2)
    for each in (first, second):
        each.fit(module, datamodule=data)
    assert (first.global_step, first.num_training_batches, second.global_step, second.num_training_batches) == (
        25,
        25,
        50,
        50,
    )


def test_a_loader_works_with_no_trainer_and_each_pass_is_an_epoch(quick):
    loader = package.build(*quick())[1].train_dataloader()
    first, second = ([tuple(sorted(item.rows)) for batch in loader for item in batch.items] for _ in range(2))
    assert first != second and sorted(first) == sorted(second) and len(first) == 100


def test_a_checkpoint_that_names_foreign_code_needs_trust_whatever_it_says_itself(quick, tmp_path):
    loss = f"loss._target_={PLUGINS}.FaultyLoss", "+loss.fault=none"
    module, data = package.build(*quick(*loss, "trust_code=true"))
    (bare := trainer(tmp_path, max_steps=1)).fit(module, datamodule=data)
    path = bare.checkpoint_callback.best_model_path
    with pytest.raises(InputError, match="FaultyLoss"):
        type(module).load_from_checkpoint(path)
    assert type(module).load_from_checkpoint(path, trust_code=True).loss.fault == "none"
