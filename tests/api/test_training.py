"""`imsl.train`, `imsl.results` and `init`."""

import hydra
import pytest
import torch

import imsl as package
from imsl.data.runs import find_runs
from tests.jobs.plugins import PLUGINS
from tests.systems import job_of, tuned_by


def test_the_library_and_its_real_launcher_give_the_command_s_run(quick, train, tiny_model, tmp_path):
    job = f"backbone.name={tiny_model('bert', 0.1)}", "trainer.max_steps=3"
    run, expected = package.train(*quick(*job, f"output={tmp_path}")), train(*job)
    assert (run.record["id"], run.predictions("dev")) == (expected.record["id"], expected.predictions("dev"))
    frame = run.to_frame("dev")
    assert frame["correct"].mean() == run.metrics["dev/accuracy"] and frame["id"][0] == "dev-001"

    with pytest.raises(package.JobError, match="a bug in the loss"):
        package.train(*quick(f"loss._target_={PLUGINS}.FaultyLoss", "+loss.fault=raise", f"output={tmp_path}"))
    rows = package.results(tmp_path).set_index("status")
    assert rows["dev/accuracy"]["finished"] == run.metrics["dev/accuracy"] and rows["loss.fault"]["failed"] == "raise"


@pytest.mark.parametrize("override", ["loss.gama=1", "loss.gamma=-1", "loss.gamma=1,2"])
def test_a_mistake_is_an_input_error(quick, override):
    with pytest.raises(package.InputError, match=r"loss\.gam"):
        package.build(*quick(override))


def test_it_works_inside_another_hydra_application(quick, tmp_path):
    (tmp_path / "own.yaml").write_text("answer: 42")
    with hydra.initialize_config_dir(str(tmp_path), version_base="1.3"):
        assert package.build(*quick("loss.gamma=3"))[0].loss.gamma == 3
        assert hydra.compose("own").answer == 42


def scores(run, name):
    return torch.tensor([prediction.scores for prediction in run.predictions(name)])


@pytest.mark.parametrize(
    ("system", "kind", "first", "second"),
    [
        ("imsl", "bert", "full", "full"),
        ("imsl", "roberta-nli", "top", "lora"),
        ("imsl", "bert", "lora", "lora"),
        ("bart", "bart", "full", "head"),
        ("bart_iekg", "bart", "full", "top"),
        ("mistral_ft", "mistral", "head", "full"),
    ],
)
def test_init_starts_from_a_run_and_the_new_run_stands_alone(train, tiny_model, system, kind, first, second):
    job, rate = (f"system={system}", "evaluate=[test]"), "head_lr" if first == "head" else "lr"
    steps = f"optimizer.{rate}=1e-2", "trainer.max_steps=3"
    trained = train(*job, f"backbone.name={tiny_model(kind)}", *tuned_by(first), *steps)
    started = train(*job, f"init={trained.path}", *tuned_by(second), "trainer.max_epochs=0", "seed=5")
    torch.testing.assert_close(scores(started, "test"), scores(trained, "test"), atol=1e-4, rtol=0)
    assert started.config["backbone"]["name"] == str(tiny_model(kind)) and len(find_runs(started.path.parent)) == 1
    trained.path.rename(trained.path.with_name("moved"))
    texts = ("A.", "B.", ["C.", "D."]) if system == "imsl" else ("A.", "B.")
    found, expected = (package.load(path).score(*texts) for path in (started.path, trained.path.with_name("moved")))
    assert found == pytest.approx(expected, abs=1e-4)


def test_init_counts_by_its_weights_and_says_what_it_cannot_take(train, quick, imsl, tmp_path, capsys):
    one, other, lora = (train("trainer.max_steps=1", key) for key in ("seed=0", "seed=1", "tuning.method=lora"))
    assert imsl("export", f"model={one.path}", f"output={tmp_path / 'export'}") == 0
    ids = [job_of(quick(f"init={path}")).id for path in (one.path, tmp_path / "export", other.path, "null")]
    assert ids[0] == ids[1] and len(set(ids)) == 3
    package.build(*quick(f"init={one.path}", "head=linear"))
    assert "head starts untrained" in capsys.readouterr().out
    with pytest.raises(package.InputError, match=r"init does not fit.*lora"):
        package.build(*quick(f"init={lora.path}"))
    with pytest.raises(package.InputError, match=r"init: .* is neither"):
        package.build(*quick(f"init={tmp_path / 'nothing'}"))
