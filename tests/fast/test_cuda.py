"""`make test-cuda`: the GPU's paths against the plain one. A job that stepped down has failed its test."""

import pytest
import torch

from imsl.cli.main import main
from imsl.data.runs import find_runs
from imsl.fast import graphs
from imsl.fast.attention import attend, has_flash_attention
from imsl.models.batch import collate
from tests.jobs.plugins import PLUGINS
from tests.systems import first_batch, gradients, margins, system_of

pytestmark = [pytest.mark.cuda, pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a GPU")]
needs_flash = pytest.mark.skipif(not has_flash_attention(0), reason="needs a GPU with flash attention")
needs_two = pytest.mark.skipif(torch.cuda.device_count() < 2, reason="needs two GPUs")
GPU = torch.device("cuda")
ON_GPU = ("trainer.accelerator=gpu", "trainer.devices=1", "trainer.precision=auto", "head.dropout=0")
ONLY_THE_BACKBONE = ("optimizer.lr=1e-3", "optimizer.head_lr=0")


def flat(tensors):
    return torch.cat([tensor.flatten() for tensor in tensors.values()])


@pytest.fixture
def job(quick, tmp_path_factory):
    def run(*overrides, rates=ONLY_THE_BACKBONE):
        folder = tmp_path_factory.mktemp("gpu")
        assert main(["train", *quick(*ON_GPU, *rates, f"output={folder}", *overrides)]) == 0
        (found,) = find_runs(folder)
        assert not found.record["failed_fast_paths"]
        return found

    return run


@pytest.fixture
def assert_same_training(job):
    """The two runs differ by little, beside what training changed."""

    def check(found, expected, *overrides):
        of_the_model = [line for line in overrides if not line.startswith(("optimizer.", "trainer.accumulate"))]
        untrained = margins(job(*of_the_model, "trainer.max_epochs=0", "trainer.precision=32", rates=()))
        assert (margins(found) - margins(expected)).norm() < 0.1 * (margins(expected) - untrained).norm()

    return check


@pytest.fixture
def captured(quick, tiny_model):
    def build(kind, dropout=0.0, execution="packed", ddp=False):
        task = system_of(
            quick(f"backbone.name={tiny_model(kind, dropout)}", "head.dropout=0", f"execution={execution}")
        )
        torch.manual_seed(0)
        module, sample = task.build_module().to(GPU), first_batch(task).text
        if execution == "packed":
            capacity = graphs.Capacity(1024, 64, int(task.datamodule.encoded.tables["text"].lengths.max()))
            graphs.capture(module.backbone, sample.to(GPU), capacity, torch.bfloat16, compiled=True, ddp=ddp)
        return task.datamodule.encoded, module

    return build


@needs_flash
@pytest.mark.parametrize("ddp", [False, True])
@pytest.mark.parametrize("kind", ["bert", "roberta", "modernbert", "deberta-nli", "gpt2", "mistral", "bart"])
def test_replay_gives_the_plain_gradients_on_new_batches(captured, kind, ddp):
    (data, fast), (_, plain) = captured(kind, ddp=ddp), captured(kind, execution="padded")
    for pack in (data.train[:2], data.train[2:14], data.train[14:17]):  # the second is too large for the graph
        found, expected = (flat(gradients(m, collate(data.tables, pack).to(GPU))) for m in (fast, plain))
        assert (found - expected).norm() < 0.05 * expected.norm()


@needs_flash
def test_dropout_under_replay_follows_the_seed(captured):
    data, module = captured("roberta", dropout=0.3)
    batch, results = collate(data.tables, data.train[:3]).to(GPU), []
    for seed in (1, 2, 1):
        torch.cuda.manual_seed(seed)
        results.append(module.backbone(batch.text).detach().clone())
    assert torch.equal(results[0], results[2]) and not torch.equal(results[0], results[1])


@pytest.mark.parametrize(
    "extra",
    [
        "trainer.strategy=auto",
        "trainer.strategy=ddp",
        "trainer.accumulate_grad_batches=2",
        "tuning.method=lora",
        "tuning.method=top tuning.layers=1",
        "tuning.method=head optimizer.head_lr=1e-2",
        pytest.param("trainer.devices=2", marks=needs_two),
    ],
)
def test_training_gives_the_cpu_s_scores(job, assert_same_training, extra):
    on_gpu = job(*extra.split())
    on_cpu = job(*extra.split(), "trainer.accelerator=cpu", "trainer.precision=32", "execution=padded")
    assert ("compiled graph" in on_gpu.record["fast_paths"]) == (has_flash_attention(0) and "head" not in extra)
    assert_same_training(on_gpu, on_cpu, *extra.split())


def test_mhka_generates_its_knowledge_and_replays_its_backbone(job, tiny_model):
    run = job("system=mhka", f"knowledge.generator={tiny_model('t5')}", "knowledge.relations=[xWant]")
    assert ("compiled graph" in run.record["fast_paths"]) == has_flash_attention(0)


def test_a_job_stopped_by_sigterm_resumes_to_the_same_scores(job, assert_same_training, quick, tiny_model, tmp_path):
    signal = [f"task._target_={PLUGINS}.InterruptedRanker", f"+signal_path={tmp_path / 'signal'}"]
    settings = [f"backbone.name={tiny_model('bert', 0.1)}", "trainer.max_epochs=2", *signal]
    expected = job(*settings)
    (tmp_path / "signal").write_text("SIGTERM step 12")
    assert [
        main(["train", *quick(*ON_GPU, *ONLY_THE_BACKBONE, *settings, f"output={tmp_path}")]) for _ in range(2)
    ] == [143, 0]
    assert_same_training(find_runs(tmp_path)[0], expected, *settings)


def test_a_small_card_s_settings_give_the_same_scores(job, assert_same_training):
    small_card = ["trainer.precision=16-mixed", "execution=padded", "backbone.gradient_checkpointing=true"]
    run = job("trainer.accumulate_grad_batches=2", *small_card)
    assert run.record["hardware"]["device"] == torch.cuda.get_device_name(0)
    assert_same_training(run, job("trainer.precision=32"))


@pytest.mark.parametrize("width", [26, 64, 512])
def test_attention_in_half_precision_at_any_head_width(quick, width):
    pack = first_batch(system_of(quick())).text
    parts = torch.randn(3, len(pack.ids), 2, width, generator=torch.Generator().manual_seed(0))
    found = attend(*parts.to(GPU, torch.float16), pack.to(GPU), pack.to(GPU))
    torch.testing.assert_close(found.float().cpu(), attend(*parts, pack, pack), atol=0.05, rtol=0.05)


def test_an_untrained_bilstm_is_saved_from_the_gpu(job):
    assert (job("trainer.max_epochs=0", rates=()).path / "checkpoints/model/model.safetensors").is_file()


@needs_flash
def test_a_graphed_job_prints_no_warning_about_streams(job, capfd):
    assert "graph" in job().record["fast_paths"]
    assert "AccumulateGrad" not in capfd.readouterr().err


def test_the_doctor_finds_nothing_wrong(capfd):
    assert main(["doctor"]) == 0
    assert capfd.readouterr().out.endswith("Training works.\n")
