"""The fast path gives what the plain one gives."""

import pytest
import torch
from transformers.modeling_layers import GradientCheckpointingLayer

from imsl.core import attention, execution, graphs
from imsl.core.batch import TEXT, Capacity, Pack
from imsl.core.plan import capacities_for
from tests.tasks import first_batch, gradients, job_of, task_of

FAMILIES = ["bert", "roberta", "electra", "modernbert", "gpt2", "llama", "mistral", "bart"]


@pytest.fixture
def built(quick, tiny_model):
    def build(kind, *overrides, dropout=0.0):
        task = task_of(quick(f"backbone.name={tiny_model(kind, dropout)}", "head.dropout=0", *overrides))
        torch.manual_seed(0)
        return task, task.build_module()

    return build


def capacity(task):
    return capacities_for([[[task.data.encoded.train[:6]]]], task.data.encoded.tables[TEXT].lengths)[0]


@pytest.mark.parametrize("kind", FAMILIES)
def test_packed_equals_padded(built, kind):
    (task, packed), (_, padded) = built(kind), built(kind, "execution=padded")
    assert (packed.backbone.execution, padded.backbone.execution) == ("packed", "padded")
    batch = first_batch(task)
    torch.testing.assert_close(packed(batch)[batch.mask], padded(batch)[batch.mask])
    torch.testing.assert_close(gradients(packed, batch), gradients(padded, batch), atol=2e-6, rtol=1e-4)


def test_padded_equals_the_model_on_one_sequence(built):
    task, module = built("roberta", "execution=padded")
    pack = first_batch(task).text
    last = slice(*pack.offsets[-2:].tolist())
    alone = module.backbone.model(input_ids=pack.ids[None, last]).last_hidden_state[0]
    torch.testing.assert_close(module.backbone(pack)[last], alone)


@pytest.mark.parametrize("pooling", ["mean", "sum", "first", "last"])
def test_pooling(built, pooling):
    task, module = built("bert", f"backbone.pooling={pooling}")
    pack = first_batch(task).text
    states = module.backbone(pack)
    reduce = {"mean": lambda s: s.mean(0), "sum": lambda s: s.sum(0), "first": lambda s: s[0], "last": lambda s: s[-1]}
    expected = torch.stack([reduce[pooling](sequence) for sequence in states.split(pack.lengths)])
    torch.testing.assert_close(module.backbone.pool(states, pack), expected)


@pytest.mark.parametrize("kind", ["roberta", "gpt2"])
def test_filler_up_to_a_fixed_shape_changes_nothing(built, kind):
    task, module = built(kind)
    shape = capacity(task)
    plain, filled = first_batch(task), first_batch(task, capacities=[shape])
    assert (len(filled.text.ids), len(filled.text.offsets)) == (shape.tokens, shape.sequences + 1)
    assert filled.text.offsets[-1] == shape.tokens > len(plain.text.ids)
    torch.testing.assert_close(gradients(module, filled), gradients(module, plain))


def test_gradient_checkpointing_changes_nothing(built):
    (task, plain), (_, saving) = built("bert"), built("bert", "backbone.gradient_checkpointing=true")
    assert saving.backbone.model.is_gradient_checkpointing
    torch.testing.assert_close(gradients(saving, first_batch(task)), gradients(plain, first_batch(task)))


def test_no_attention_spans_the_whole_pack(built, monkeypatch):
    task, module = built("bert")
    batch, widths, original = first_batch(task), [], attention.scaled_dot_product_attention

    def recording(query, key, *arguments, **options):
        widths.append(key.shape[2])
        return original(query, key, *arguments, **options)

    monkeypatch.setattr(attention, "scaled_dot_product_attention", recording)
    module(batch)
    assert max(widths) == batch.text.longest < len(batch.text.ids) / 10


@pytest.mark.parametrize("kind", FAMILIES)
def test_the_captured_pass_reads_nothing_back_from_its_device(built, kind, monkeypatch):
    """Meta tensors have shapes and no values, so the CUDA path's calls can be checked without a GPU."""
    task, module = built(kind)
    pack = first_batch(task, capacities=[capacity(task)]).text.to(torch.device("meta"))
    monkeypatch.setattr(attention, "_by_length", attention._flash)
    monkeypatch.setattr(torch, "autocast", lambda *_, **__: torch.enable_grad())
    states = graphs.FixedShapePass(module.backbone.to("meta"), pack, torch.bfloat16)(*pack.tensors)
    states.sum().backward()
    assert states.shape == (len(pack.ids), module.backbone.hidden_size)


def test_dropout_is_on_in_training(built):
    task, module = built("bert", dropout=0.1)
    batch = first_batch(task)
    assert not torch.equal(module(batch), module(batch))


def test_half_precision_weights_load_as_float32(built, quick, tiny_model, tmp_path):
    task, module = built("bert")
    module.backbone.model.half().save_pretrained(tmp_path)
    task.tokenizer.save_pretrained(tmp_path)
    reloaded = task_of(quick(f"backbone.name={tmp_path}")).build_module()
    assert {weight.dtype for weight in reloaded.parameters()} == {torch.float32}


@pytest.mark.parametrize("kind", ["deberta-v2", "openai-gpt", "t5"])
def test_other_backbones_train_padded_and_the_run_says_so(train, quick, tiny_model, kind):
    run = train(f"backbone.name={tiny_model(kind)}", "trainer.max_steps=2")
    assert run.record["execution"] == run.config["execution"] == "padded"
    with pytest.raises(ValueError, match="execution=packed does not serve"):
        job_of(quick(f"backbone.name={tiny_model(kind)}", "execution=packed"))


def test_bart_with_word_tables_of_its_own_for_the_decoder(built):
    task, module = built("bart")
    model, pack = module.backbone.model, first_batch(task).text
    model.decoder.embed_tokens = torch.nn.Embedding(*model.shared.weight.shape)
    packed = module.backbone(pack)
    model.set_attn_implementation("sdpa")
    torch.testing.assert_close(packed, execution.padded(model, pack), atol=1e-4, rtol=1e-4)


def test_the_flash_kernel_is_given_head_widths_that_it_takes(built, monkeypatch):
    def kernel(query, key, value, *_, scale):
        assert query.shape[-1] % 8 == 0
        return [attention._by_length(query, key, value, pack, pack, False, 0.0, scale, None)]

    pack = first_batch(built("bert")[0]).text
    parts = torch.randn(3, len(pack.ids), 2, 26)
    monkeypatch.setattr(torch.ops.aten, "_flash_attention_forward", kernel)
    found = attention._flash(*parts, pack, pack, False, 0.0, None, None)
    torch.testing.assert_close(found, attention.attend(*parts, pack, pack))


@pytest.mark.parametrize("kind", ["roberta", "bart", "mistral"])
def test_layers_compile_whole_and_once_for_each_shape(built, kind, monkeypatch):
    """A break in a layer's graph, or compiling each layer anew, would cost the speed and go unnoticed."""
    task, module = built(kind, dropout=0.1)
    backbone, table, traced = module.backbone.to("meta"), task.data.encoded.tables[TEXT], []
    monkeypatch.setattr(attention, "_by_length", attention._flash)
    monkeypatch.setattr(torch, "autocast", lambda *_, **__: torch.enable_grad())
    torch.compiler.reset()
    layers = [layer for layer in backbone.modules() if isinstance(layer, GradientCheckpointingLayer)]

    def recording(graph, _):
        traced.append(graph)
        return graph

    for layer in layers:
        layer.compile(dynamic=False, fullgraph=True, backend=recording)
    for tokens in (512, 1024, 512):
        pack = Pack.of(table, [], Capacity(tokens, 32, int(table.lengths.max()))).to(torch.device("meta"))
        graphs.FixedShapePass(backbone, pack, torch.bfloat16)(*pack.tensors)
    assert len(traced) == 2 * len(set(map(type, layers))) < 2 * len(layers)
