"""The modules and data modules under a Trainer that knows nothing of this project."""

import subprocess
import sys

import lightning
import pytest
import torch
from lightning.pytorch.callbacks import EarlyStopping, ModelCheckpoint

import imsl as package
from imsl.errors import InputError
from imsl.training import hardware
from imsl.training.evaluation import gather_predictions
from tests.jobs.plugins import PLUGINS
from tests.systems import tuned_by

STUDIES = {"imsl": ("bert", "dev"), "bart": ("bart", "validation")}


def trainer(folder, **settings):
    return lightning.Trainer(accelerator="cpu", default_root_dir=folder, enable_progress_bar=False, **settings)


@pytest.mark.parametrize("tuning", ["full", "top"])
@pytest.mark.parametrize("system", STUDIES)
def test_a_bare_trainer_and_its_checkpoint_give_the_command_s_predictions(
    quick, train, tiny_model, tmp_path, system, tuning
):
    kind, split = STUDIES[system]
    job = f"system={system}", f"backbone.name={tiny_model(kind, 0.1)}", *tuned_by(tuning)
    job += "trainer.max_epochs=2", "checkpoint.select=last", "optimizer.lr=1e-3"
    job += ("backbone.cache_gb=0",)  # on cached layers, BART draws its dropout masks in another order
    job += ("backbone.kernels=default",)  # as under a bare Trainer. AdamW magnifies other kernels' rounding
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


def test_a_file_that_has_changed_is_read_again(quick, tmp_path):
    def training_rows(count):
        rows = (f"Start {n}.,End {n}.,Yes.,No.,1\n" for n in range(count))
        (tmp_path / "s.csv").write_text("obs1,obs2,hyp1,hyp2,label\n" + "".join(rows))
        _, data = package.build(*quick("data=stories", f"data.path={tmp_path / 's.csv'}", "data.first_label=1"))
        return data.data.summary.counts["available_train_rows"]

    assert (training_rows(10), training_rows(20)) == (7, 14)


def test_building_leaves_the_gpus_alone(quick, monkeypatch):
    monkeypatch.setattr(hardware, "gpu_count", lambda: 4)
    monkeypatch.setattr(hardware, "require_working_gpu", lambda index: pytest.fail("CUDA was started"))
    module, _ = package.build(*(line for line in quick() if not line.startswith("trainer.accelerator")))
    assert (module.config.execution, module.config.dry_run) == ("packed", False)


def test_what_would_have_no_effect_is_refused(quick, tmp_path):
    with pytest.raises(InputError, match="your own Trainer"):
        package.build(*quick("callbacks=lr_monitor"))
    module, data = package.build(*quick())
    (bare := trainer(tmp_path, max_steps=1)).fit(module, datamodule=data)
    path, base = bare.checkpoint_callback.best_model_path, type(module)
    with pytest.raises(InputError, match="lr is not a key"):
        base.load_from_checkpoint(path, lr=1.0)
    with pytest.raises(InputError, match="not a Mine"):
        type("Mine", (base,), {}).load_from_checkpoint(path)
    assert base.load_from_checkpoint(path, **{"optimizer.lr": 1.0}).config.optimizer.lr == 1.0


def test_a_job_s_checkpoint_without_its_frozen_weights_serves_as_ckpt_path(quick, train, tmp_path):
    job = "tuning.method=top", "tuning.layers=1", "checkpoint.select=last"
    run, (module, data) = train(*job, "callbacks=model_checkpoint"), package.build(*quick(*job))
    (path,) = (run.path / "checkpoints/model_checkpoint").iterdir()
    (tested,) = trainer(tmp_path).test(module, data, ckpt_path=path)
    assert tested["test/auc"] == pytest.approx(run.metrics["test/auc"], abs=1e-3)


UNDER_TORCHRUN = """
import sys, lightning, imsl
module, data = imsl.build(*sys.argv[1:])
bare = dict(accelerator="cpu", logger=False, enable_checkpointing=False, enable_progress_bar=False)
(trainer := lightning.Trainer(devices=2, max_steps=1, **bare)).fit(module, datamodule=data)
if trainer.is_global_zero:
    alone = lightning.Trainer(devices=1, **bare, plugins=lightning.pytorch.plugins.environments.LightningEnvironment())
    print("tested:", *alone.test(module, data, verbose=False)[0])
trainer.strategy.barrier()
"""


def test_a_script_under_torchrun_trains_its_stage_and_then_tests_on_one_rank(quick, tiny_model, tmp_path):
    (tmp_path / "script.py").write_text(UNDER_TORCHRUN)
    job = quick("system=bart_iekg", f"backbone.name={tiny_model('bart')}", "conditions=[]", f"output={tmp_path}")
    command = [sys.executable, "-m", "torch.distributed.run", "--standalone", "--nproc-per-node=2", "script.py", *job]
    assert "tested: test/accuracy" in subprocess.check_output(command, cwd=tmp_path, text=True, timeout=300)
    assert len(list(tmp_path.glob("stages/*/run.json"))) == 1
