"""What graphs capture, checked without a GPU. Meta tensors have shapes and no values, so they show a read-back."""

import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st

from imsl.data.tokens import Encoded, TokenTable
from imsl.fast import attention, graphs
from imsl.models.batch import Pack, collate
from tests.fast.faults import imitate_graphs
from tests.systems import first_batch, gradients, system_of

FAMILIES = ["bert", "roberta", "electra", "modernbert", "gpt2", "llama", "mistral", "bart", "deberta-nli"]
CAPACITY = graphs.Capacity(1024, 48, 128)


@pytest.fixture
def built(quick, tiny_model):
    def build(kind, *overrides, dropout=0.0):
        task = system_of(quick(f"backbone.name={tiny_model(kind, dropout)}", "head.dropout=0", *overrides))
        return task, task.build_module()

    return build


@settings(derandomize=True, deadline=None, max_examples=60)
@given(st.lists(st.lists(st.integers(1, 300), min_size=1, max_size=20), min_size=1, max_size=6))
def test_a_pack_that_fits_is_filled_to_the_one_shape(packs):
    capacity = graphs.capacity_for(packs)
    assert sum(packs[0]) <= capacity.tokens
    for lengths in (lengths for lengths in packs if sum(lengths) <= capacity.tokens):
        pack = Pack.of(TokenTable.of(Encoded([5] * n, [1] * n) for n in lengths), range(len(lengths)))
        ids, positions, token_type_ids, cu_seqlens = graphs.filled(pack, capacity)
        assert (
            len(ids) == len(token_type_ids) == cu_seqlens[-1] == capacity.tokens
            and len(cu_seqlens) == capacity.sequences + 1
        )
        found = cu_seqlens.diff().tolist()
        assert found[: len(lengths)] == lengths and max(found) <= capacity.max_seqlen
        assert positions.tolist() == [place for length in found for place in range(length)]


def test_a_few_large_packs_do_not_set_the_shape_of_all():
    assert graphs.capacity_for([[100, 120]] * 200 + [[400, 500]]).tokens == 256


@pytest.mark.parametrize("method", ["full", "top", "lora"])
@pytest.mark.parametrize("kind", ["roberta", "modernbert", "gpt2", "mistral", "bart", "deberta-nli"])
def test_segments_with_filler_give_the_plain_gradients(built, monkeypatch, kind, method):
    task, module = built(kind, f"tuning.method={method}", "tuning.layers=2")
    batch = collate(task.datamodule.encoded.tables, task.datamodule.encoded.train[5:8])
    expected, events = gradients(module, batch), imitate_graphs(monkeypatch)
    graphs.capture(module.backbone, first_batch(task).text, CAPACITY, None, compiled=False, ddp=True)
    torch.testing.assert_close(gradients(module, batch), expected, atol=1e-5, rtol=1e-4)
    assert events.count("replay") >= 2


def test_under_ddp_the_top_layers_gradients_are_ready_before_the_lower_graph_runs(built, monkeypatch):
    """DDP starts to reduce a gradient from this hook, so its all-reduce overlaps with what follows."""
    task, module = built("roberta")
    batch, events = first_batch(task), imitate_graphs(monkeypatch)
    graphs.capture(module.backbone, batch.text, CAPACITY, None, compiled=False, ddp=True)
    for number, layer in enumerate(module.backbone.model.encoder.layer):
        layer.output.dense.weight.register_post_accumulate_grad_hook(lambda _, n=number: events.append(f"layer {n}"))
    gradients(module, batch)
    assert events == ["replay", "replay", "backward", "layer 1", "backward", "layer 0"]


@pytest.fixture
def on_meta(built, monkeypatch):
    def run(kind, compiled=False, dropout=0.0):
        task, module = built(kind, dropout=dropout)
        monkeypatch.setattr(attention, "_by_length", attention._flash)
        monkeypatch.setattr(torch, "autocast", lambda *_, **__: torch.enable_grad())
        inputs = graphs.filled(first_batch(task).text.to(torch.device("meta")), CAPACITY)
        segments = graphs.segments_of(module.backbone.to("meta"), 4, CAPACITY.max_seqlen, None, compiled)
        return module, graphs._warm_up(segments, inputs)

    return run


@pytest.mark.parametrize("kind", FAMILIES)
def test_the_captured_pass_reads_nothing_back_from_its_device(on_meta, kind):
    module, arguments = on_meta(kind)
    assert arguments[-1][-1].shape == (1, CAPACITY.tokens, module.backbone.hidden_size)


@pytest.mark.parametrize(("kind", "kinds_of_layer"), [("roberta", 1), ("bart", 2), ("mistral", 1), ("deberta-nli", 1)])
def test_layers_compile_whole_and_once(on_meta, monkeypatch, kind, kinds_of_layer):
    """A break in a layer's graph, or compiling each layer anew, would cost the speed and go unnoticed."""
    traced, compile_ = [], torch.compile

    def recording(graph, _):
        traced.append(graph)
        return graph

    monkeypatch.setattr(torch, "compile", lambda layer, **o: compile_(layer, **o, fullgraph=True, backend=recording))
    on_meta(kind, compiled=True, dropout=0.1)
    assert len(traced) == kinds_of_layer


def test_deberta_makes_no_tensor_on_the_host_once_it_is_warm(on_meta, monkeypatch):
    """The library finds the buckets of its distances with tensors from the host, which a capture forbids."""
    on_meta("deberta-nli")
    monkeypatch.delattr("imsl.fast.deberta.make_log_bucket_position")
    module, arguments = on_meta("deberta-nli")
    assert arguments[-1][-1].shape == (1, CAPACITY.tokens, module.backbone.hidden_size)
