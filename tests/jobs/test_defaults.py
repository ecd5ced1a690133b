"""Defaults that must not mislead, and keys that cannot change a result."""

import pytest
import torch
from safetensors.torch import load_file

import imsl as package
from imsl.errors import InputError
from imsl.jobs.worker import ModelRun
from tests.systems import job_of, system_of
from tests.tables import write
from tests.user_files import choice_rows


@pytest.mark.parametrize("pairs_alone", ["stories.max_rows=1", "stories.unit=row", "stories.max_hypotheses=2"])
def test_an_alpha_that_cancels_out_is_refused(quick, pairs_alone):
    assert job_of(quick("loss.alpha=0.45", "dry_run=true")).id
    assert job_of(quick("loss.gamma=3", pairs_alone, "dry_run=true")).id
    with pytest.raises(InputError, match=r"loss.alpha has no effect.*cancels out"):
        job_of(quick("loss.alpha=0.45", pairs_alone))


def test_at_small_scale_alpha_changes_the_loss(quick):
    def loss(alpha):
        task = system_of(quick("scale=small", "data.source=demo", f"loss.alpha={alpha}"))
        batch = next(iter(task.datamodule.train_dataloader()))
        return task.create_module().eval().batch_loss(batch).item()

    assert loss(0.45) != pytest.approx(loss(0.55), rel=1e-3)


def test_the_default_on_choices_ignores_their_order_and_exports(imsl, train, tmp_path):
    path = write(tmp_path / "rows.jsonl", choice_rows())
    run = train("data=choices", f"data.path={path}", "trainer.max_steps=2")
    model, candidates = package.load(run.path), ["It is red.", "It is blue.", "No."]
    backwards = model.score("The car was red.", candidates[::-1])
    assert model.score("The car was red.", candidates) == pytest.approx(backwards[::-1], abs=1e-7)
    assert imsl("export", f"model={run.path}", f"output={tmp_path / 'export'}", "format=transformers") == 0
    assert system_of([f"backbone.name={run.config['backbone']['name']}", "scale=demo"]).config.system == "imsl"


def test_weights_that_are_views_of_one_buffer_are_saved(quick, tmp_path):
    """As those of an LSTM are on a GPU."""
    task = system_of(quick())
    module = task.create_module()
    weights = list(module.head.parameters())
    torch.nn.utils.vector_to_parameters(torch.nn.utils.parameters_to_vector(weights), weights)
    task.save(module, tmp_path / "model")
    stored = load_file(tmp_path / "model/model.safetensors")
    assert all(torch.equal(stored[name], weight) for name, weight in module.named_parameters())


def test_cudnn_s_attention_is_off_while_a_job_runs(train, monkeypatch):
    states, run = [], ModelRun.run

    def watched(self, loggers):
        states.append(torch.backends.cuda.cudnn_sdp_enabled())
        return run(self, loggers)

    monkeypatch.setattr(ModelRun, "run", watched)
    train("trainer.max_steps=1")
    assert states == [False]
    assert torch.backends.cuda.cudnn_sdp_enabled()


def test_a_language_model_is_not_asked_for_numbers_that_nothing_explains(tiny_model, tmp_path):
    path = write(tmp_path / "rows.csv", [{"text": f"Row {n}.", "label": n % 3} for n in range(30)])
    job = ["system=likelihood", f"model={tiny_model('gpt2')}", "data=texts", f"data.path={path}", "dry_run=true"]
    with pytest.raises(InputError, match="bare numbers"):
        job_of(job)
    assert job_of([*job, "prompt.words=[low,middle,high]"]).id
