"""What `auto` chooses on each kind of CPU, and that oneDNN's kernels give PyTorch's own results."""

import pytest
import torch

import imsl as package
from imsl.fast import cpu
from imsl.fast.onednn import use_onednn
from tests.systems import first_batch, gradients, job_of, system_of

AUTO = ("trainer.precision=auto", "backbone.kernels=auto")
PROCESSORS = {
    "AVX2": cpu.Processor("AVX2", "AuthenticAMD", frozenset({"avx2"})),
    "Intel": cpu.Processor("Intel", "GenuineIntel", frozenset({"avx2", "avx512f"})),
    "Zen 4": cpu.Processor("Zen 4", "AuthenticAMD", frozenset({"avx2", "avx512f", "avx512_bf16"})),
    "Arm": cpu.Processor("aarch64", "", frozenset()),
}


@pytest.fixture
def on(monkeypatch):
    return lambda name: monkeypatch.setattr(cpu, "processor", lambda: PROCESSORS[name])


@pytest.mark.parametrize(
    ("name", "overrides", "chosen"),
    [
        ("AVX2", [], ("32-true", "default")),
        ("Intel", [], ("32-true", "default")),
        ("Arm", [], ("32-true", "default")),
        ("Zen 4", [], ("bf16-mixed", "default")),
        ("Zen 4", ["trainer.precision=32"], ("32-true", "onednn")),
        ("Zen 4", ["trainer.precision=32", "backbone.kernels=default"], ("32-true", "default")),
    ],
)
def test_auto_goes_by_the_instruction_set(quick, on, name, overrides, chosen):
    on(name)
    config = job_of(quick(*AUTO, *overrides)).config
    assert (config.trainer.precision, config.backbone.kernels) == chosen


def test_the_choice_is_said_and_recorded_and_is_no_part_of_the_job(train, quick, on, capsys):
    on("Zen 4")
    run = train(*AUTO, "trainer.max_steps=1")
    assert "Computing in bfloat16" in capsys.readouterr().out
    assert (run.record["precision"], run.config["trainer"]["precision"]) == ("bf16-mixed", "auto")
    assert package.load(run.path, device="cpu").config.trainer.precision == "32-true"
    on("AVX2")
    assert job_of(quick(*AUTO, "trainer.max_steps=1")).id == run.record["id"]
    assert job_of(quick(*AUTO, "trainer.max_steps=1", "trainer.precision=32")).id != run.record["id"]


def test_a_job_with_a_stage_has_one_id_on_every_machine(quick, tiny_model, on):
    ids = set()
    for name in PROCESSORS:
        on(name)
        ids.add(job_of(quick(*AUTO, "system=bart_iekg", f"backbone.name={tiny_model('bart')}")).id)
    assert len(ids) == 1


def test_a_probe_stays_in_float32(quick, tiny_model, on):
    on("Zen 4")
    model = tiny_model("bart-mnli")
    job = job_of(quick(*AUTO, "system=probe", f"model={model}", f"backbone.name={model}"))
    assert (job.config.trainer.precision, job.config.backbone.kernels) == ("32-true", "onednn")


@pytest.mark.parametrize(
    ("kind", "method"), [("bert", "full"), ("mistral", "lora"), ("deberta-nli", "top"), ("t5", "full")]
)
def test_onednn_gives_the_default_kernels_gradients(quick, tiny_model, kind, method):
    task = system_of(quick(f"backbone.name={tiny_model(kind)}", f"tuning.method={method}", "head.dropout=0"))
    module, batch = task.build_module(), first_batch(task)
    expected = gradients(module, batch)
    use_onednn(module)
    with torch.profiler.profile() as profile:
        torch.testing.assert_close(gradients(module, batch), expected, atol=1e-5, rtol=1e-4)
    assert "mkldnn::_linear_pointwise" in {event.name for event in profile.events()}
