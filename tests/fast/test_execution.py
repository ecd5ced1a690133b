"""The fast path gives what the plain one gives."""

import pytest
import torch

from imsl.fast import attention
from imsl.fast.packing import Packed
from imsl.models.backbone import Execution
from imsl.models.padded import padded
from tests.systems import first_batch, gradients, job_of, system_of

FAMILIES = ["bert", "roberta", "electra", "deberta-nli", "modernbert", "gpt2", "llama", "mistral", "bart"]


@pytest.fixture
def built(quick, tiny_model):
    def build(kind, *overrides, dropout=0.0):
        task = system_of(quick(f"backbone.name={tiny_model(kind, dropout)}", "head.dropout=0", *overrides))
        torch.manual_seed(0)
        return task, task.build_module()

    return build


@pytest.mark.parametrize("kind", FAMILIES)
def test_packed_equals_padded(built, kind):
    (task, packed), (_, plain) = built(kind), built(kind, "execution=padded")
    assert (type(packed.backbone.execution), type(plain.backbone.execution)) == (Packed, Execution)
    batch = first_batch(task)
    torch.testing.assert_close(packed(batch)[batch.mask], plain(batch)[batch.mask])
    torch.testing.assert_close(gradients(packed, batch), gradients(plain, batch), atol=2e-6, rtol=1e-4)


def test_padded_equals_the_model_on_one_sequence(built):
    task, module = built("roberta", "execution=padded")
    pack = first_batch(task).text
    last = slice(*pack.cu_seqlens[-2:].tolist())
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


@pytest.mark.parametrize("kind", ["bert", "deberta-nli"])
def test_gradient_checkpointing_changes_nothing(built, kind):
    (task, plain), (_, saving) = built(kind), built(kind, "backbone.gradient_checkpointing=true")
    assert saving.backbone.model.is_gradient_checkpointing
    torch.testing.assert_close(gradients(saving, first_batch(task)), gradients(plain, first_batch(task)))


def test_no_attention_spans_the_whole_pack(built):
    task, module = built("bert")
    batch = first_batch(task)
    with torch.profiler.profile(record_shapes=True) as profile:
        module(batch)
    widths = [event.input_shapes[0][-1] for event in profile.events() if event.name == "aten::softmax"]
    assert max(widths) == batch.text.max_seqlen < len(batch.text.ids) / 10


@pytest.mark.parametrize("kind", ["bert", "modernbert", "mistral", "bart"])
def test_long_sequences_take_pytorch_s_kernel_to_the_same_result(built, monkeypatch, kind):
    task, module = built(kind)
    expected = gradients(module, first_batch(task))
    monkeypatch.setattr(attention, "SHORT", 1)
    torch.testing.assert_close(gradients(module, first_batch(task)), expected, atol=2e-6, rtol=1e-4)


def test_bart_s_last_layer_on_the_last_tokens_alone_equals_the_whole_layer(quick, tiny_model):
    results = []
    for execution in ("packed", "padded"):
        job = "system=bart", f"backbone.name={tiny_model('bart')}", "tuning.dropout=0", f"execution={execution}"
        task = system_of(quick(*job))
        torch.manual_seed(0)
        module, rows = task.build_module(), []
        module.backbone.model.decoder.layers[-1].fc1.register_forward_hook(
            lambda _, i, o, r=rows: r.append(o.shape[:-1])
        )
        results.append(gradients(module, first_batch(task, 5)))
        assert (rows == [(5,)]) == (execution == "packed")
    torch.testing.assert_close(*results, atol=1e-5, rtol=1e-4)


def test_a_bart_with_untied_word_tables_has_no_weight_that_ddp_would_wait_for(built, quick, tmp_path):
    task, module = built("bart")
    config = module.backbone.model.config
    config.tie_word_embeddings = False
    type(module.backbone.model)(config).save_pretrained(tmp_path)
    task.source.tokenizer.save_pretrained(tmp_path)
    untied = system_of(quick(f"backbone.name={tmp_path}")).build_module()
    assert untied.backbone.model.shared.weight is not untied.backbone.model.encoder.embed_tokens.weight
    assert all(gradient is not None for gradient in gradients(untied, first_batch(task)).values())


def test_dropout_is_on_in_training(built):
    task, module = built("bert", dropout=0.1)
    batch = first_batch(task)
    assert not torch.equal(module(batch), module(batch))


def test_half_precision_weights_load_as_float32(built, quick, tiny_model, tmp_path):
    task, module = built("bert")
    module.backbone.model.half().save_pretrained(tmp_path)
    task.source.tokenizer.save_pretrained(tmp_path)
    reloaded = system_of(quick(f"backbone.name={tmp_path}")).build_module()
    assert {weight.dtype for weight in reloaded.parameters()} == {torch.float32}


@pytest.mark.parametrize("kind", ["deberta-v2", "openai-gpt", "t5"])
def test_other_backbones_train_padded_and_the_run_says_so(train, quick, tiny_model, kind):
    run = train(f"backbone.name={tiny_model(kind)}", "trainer.max_steps=2")
    assert run.record["execution"] == "padded"
    with pytest.raises(ValueError, match="execution=packed does not serve"):
        job_of(quick(f"backbone.name={tiny_model(kind)}", "execution=packed"))


def test_bart_with_word_tables_of_its_own_for_the_decoder(built):
    task, module = built("bart")
    model, pack = module.backbone.model, first_batch(task).text
    model.decoder.embed_tokens = torch.nn.Embedding(*model.shared.weight.shape)
    packed = module.backbone(pack)
    model.set_attn_implementation("sdpa")
    torch.testing.assert_close(packed, padded(model, pack), atol=1e-4, rtol=1e-4)


def test_the_flash_kernel_is_given_head_widths_that_it_takes(built, monkeypatch):
    def kernel(query, key, value, *_, scale):
        assert query.shape[-1] % 8 == 0
        return [attention._by_length(query, key, value, pack, pack, False, 0.0, scale, None)]

    pack = first_batch(built("bert")[0]).text
    parts = torch.randn(3, len(pack.ids), 2, 26)
    monkeypatch.setattr(torch.ops.aten, "_flash_attention_forward", kernel)
    found = attention._flash(*parts, pack, pack, False, 0.0, None, None)
    torch.testing.assert_close(found, attention.attend(*parts, pack, pack))
