"""The CPU's own dropout and attention against PyTorch's."""

import numpy as np
import pytest
import torch
from torch.nn.functional import scaled_dot_product_attention

from imsl.data.tokens import Encoded, TokenTable
from imsl.fast import attention
from imsl.fast.dropout import dropout, mask_like
from imsl.models.batch import Pack
from tests.systems import first_batch, gradients, system_of


@pytest.mark.parametrize("rate", [0.001, 0.1, 0.6])
def test_values_are_dropped_at_the_rate_and_independently(rate):
    torch.manual_seed(0)
    first, second = ((dropout(torch.ones(1001, 999), rate) == 0).flatten().numpy() for _ in range(2))
    assert first.mean() == pytest.approx(rate, abs=4 * (rate * (1 - rate) / first.size) ** 0.5)
    for other in (second, np.roll(first, 1), np.roll(first, 4)):
        assert abs(np.corrcoef(first, other)[0, 1]) < 4 / first.size**0.5


@pytest.mark.parametrize("dtype", [torch.float32, torch.bfloat16])
def test_what_is_kept_and_its_gradient_are_scaled_as_by_pytorch(dtype):
    values = (torch.rand(7, 33) + 1).to(dtype).T.requires_grad_()
    found, direction = dropout(values, 0.25), torch.randn(33, 7).to(dtype)
    expected = values * (found != 0) / 0.75
    assert 0 < found.count_nonzero() < found.numel()
    torch.testing.assert_close(found, expected)
    torch.testing.assert_close(*(torch.autograd.grad(result, values, direction) for result in (found, expected)))


def test_the_ends_of_the_range_and_evaluation():
    values = torch.rand(50) + 1
    assert dropout(values, 0.0).equal(values) and dropout(values, 0.5, training=False).equal(values)
    assert not dropout(values, 1.0).any()


@pytest.mark.parametrize("key_heads", [4, 2])
@pytest.mark.parametrize(
    ("causal", "window", "key_lengths"),
    [(False, None, None), (True, None, None), (False, 2, None), (True, 2, None), (False, None, [4, 4, 9, 2])],
)
def test_attention_with_dropout_is_pytorch_s_where_nothing_is_dropped(causal, window, key_lengths, key_heads):
    def pack_of(lengths):
        return Pack.of(TokenTable.of(Encoded([0] * length, [0] * length) for length in lengths), range(len(lengths)))

    torch.manual_seed(0)
    queries, keys = pack_of([7, 7, 5, 1]), pack_of(key_lengths or [7, 7, 5, 1])
    query = torch.randn(len(queries.ids), 4, 8, requires_grad=True)
    key, value = (torch.randn(len(keys.ids), key_heads, 8, requires_grad=True) for _ in range(2))
    expected = []
    for parts in zip(query.split(queries.lengths), key.split(keys.lengths), value.split(keys.lengths), strict=True):
        ahead = torch.arange(len(parts[1])) - torch.arange(len(parts[0]))[:, None]
        mask = (ahead.abs() <= (window or 99)) & (ahead <= (0 if causal else 99))
        by_head = (part.transpose(0, 1) for part in parts)
        expected.append(scaled_dot_product_attention(*by_head, mask, enable_gqa=True).transpose(0, 1))
    found = attention.attend(query, key, value, queries, keys, causal=causal, window=window, dropout=1e-12)
    torch.testing.assert_close(found, torch.cat(expected))
    ours, theirs = (torch.autograd.grad(r.square().sum(), (query, key, value)) for r in (found, torch.cat(expected)))
    torch.testing.assert_close(ours, theirs, atol=1e-4, rtol=1e-4)


@pytest.mark.parametrize("kind", ["bert", "modernbert", "gpt2", "mistral", "bart"])
def test_a_packed_model_drops_at_every_place_where_the_plain_one_does(quick, tiny_model, monkeypatch, kind):
    ours = []
    for place in ("imsl.fast.dropout", "imsl.fast.cpu_attention"):
        monkeypatch.setattr(f"{place}.mask_like", lambda v, rate: ours.append(v.numel()) or mask_like(v, rate))

    def masks(execution):
        task = system_of(quick(f"backbone.name={tiny_model(kind, 0.25)}", f"execution={execution}"))
        backbone, pack = task.build_module().backbone, first_batch(task).text.select([0])
        with torch.profiler.profile(record_shapes=True) as profile:
            backbone(pack)
        return [np.prod(event.input_shapes[0]) for event in profile.events() if event.name == "aten::bernoulli_"]

    plain = masks("padded")
    assert plain and not ours
    assert not masks("packed") and sorted(ours) == sorted(plain)


def test_attention_s_gradient_under_dropout_is_that_of_its_own_mask():
    pack = Pack.of(TokenTable.of(Encoded([0] * length, [0] * length) for length in (5, 3)), range(2))
    parts = [torch.randn(8, 2, 4, requires_grad=True) for _ in range(3)]
    torch.manual_seed(0)
    found = attention.attend(*parts, pack, pack, dropout=0.4)
    torch.manual_seed(0)
    masks, expected = mask_like(torch.empty(2 * 25 + 2 * 9), 0.4).split([50, 18]), []
    for mask, q, k, v in zip(masks, *(part.transpose(0, 1).split([5, 3], 1) for part in parts), strict=True):
        weights = (q @ k.mT / 2).softmax(-1)
        expected.append((weights * mask.view_as(weights) @ v).transpose(0, 1))
    torch.testing.assert_close(found, torch.cat(expected))
    torch.testing.assert_close(*(torch.autograd.grad(r.square().sum(), parts) for r in (found, torch.cat(expected))))


def test_checkpointed_layers_draw_the_same_masks_again(quick, tiny_model, monkeypatch):
    task = system_of(quick(f"backbone.name={tiny_model('bart', 0.25)}", "backbone.gradient_checkpointing=true"))
    module, batch = task.build_module(), first_batch(task)
    torch.manual_seed(0)
    recomputed = gradients(module, batch)
    monkeypatch.setattr("transformers.modeling_layers.GradientCheckpointingLayer.__call__", torch.nn.Module.__call__)
    torch.manual_seed(0)
    torch.testing.assert_close(recomputed, gradients(module, batch))
