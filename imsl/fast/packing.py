"""Running a model on a pack without padding, for the families whose layers we know.

A pass can stop after any layer and go on from there, which cached layers and graphs both need.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager, nullcontext
from functools import cached_property, partial
from typing import Any

import torch
from torch import Tensor
from torch.nn.functional import dropout
from transformers import PretrainedConfig, PreTrainedModel

from imsl.errors import InputError
from imsl.fast import deberta
from imsl.fast.attention import PACKED_ATTENTION, attend
from imsl.fast.dropout import BulkDropout
from imsl.models.backbone import Backbone, Execution
from imsl.models.batch import Pack
from imsl.models.packed_heads import HEADS, head_pooling
from imsl.models.padded import first_position, has_token_types, shifted
from imsl.models.tuning import layers_of

States = tuple[Tensor, ...]  # each [1, tokens, hidden]: one tensor, or an encoder's and a decoder's
Layer = Callable[..., Tensor]


class PackedPass(ABC):
    """One forward pass. `layers` stand in for the model's own, as their compiled forms do."""

    uses_attention_interface = True

    def __init__(
        self, model: PreTrainedModel, pack: Pack, target: Pack | None = None, layers: Sequence[Layer] = ()
    ) -> None:
        self.model, self.pack, self.target = model.base_model, pack, target or pack
        self.layers = layers or self.layers_to_call(model)

    @staticmethod
    def layers_to_call(model: PreTrainedModel) -> Sequence[Layer]:
        """What the method `layer` calls for each of the model's layers, and so what is worth compiling."""
        return layers_of(model)

    def run(self, start: int = 0, stop: int | None = None, states: States = ()) -> States:
        """The states after the layers from `start` to before `stop`. Without `states`, they start as embeddings."""
        stop = len(self.layers) if stop is None else stop
        states = states or self.embed()
        for index in range(start, stop):
            states = self.layer(index, states)
        return self.finish(states) if start < stop == len(self.layers) else states

    @abstractmethod
    def embed(self) -> States: ...

    def layer(self, index: int, states: States) -> States:
        return (self.layers[index](states[0], pack=self.pack),)

    def finish(self, states: States) -> States:
        return states


def last_hidden_state(states: States) -> Tensor:
    """[tokens, hidden]"""
    return states[-1][0]


class BertPass(PackedPass):
    def embed(self) -> States:
        model, pack = self.model, self.pack
        types = pack.token_type_ids if has_token_types(model) else torch.zeros_like(pack.ids)
        positions = pack.positions + first_position(model.config)
        states = model.embeddings(input_ids=pack.ids[None], position_ids=positions[None], token_type_ids=types[None])
        return (model.embeddings_project(states) if hasattr(model, "embeddings_project") else states,)


class DebertaPass(BertPass):
    uses_attention_interface = False

    @staticmethod
    def layers_to_call(model: PreTrainedModel) -> Sequence[Layer]:
        return [partial(deberta.run_layer, layer) for layer in layers_of(model)]

    @cached_property
    def _by_distance(self) -> Tensor:
        return deberta.distance_embeddings(self.model.encoder, self.pack)

    def layer(self, index: int, states: States) -> States:
        return (self.layers[index](states[0], self.pack, self._by_distance),)


class Gpt2Pass(PackedPass):
    def embed(self) -> States:
        return (self.model.drop(self.model.wte(self.pack.ids) + self.model.wpe(self.pack.positions))[None],)

    def finish(self, states: States) -> States:
        return (self.model.ln_f(states[0]),)


class RotaryPass(PackedPass, ABC):
    def __init__(
        self, model: PreTrainedModel, pack: Pack, target: Pack | None = None, layers: Sequence[Layer] = ()
    ) -> None:
        super().__init__(model, pack, target, layers)
        self._rotations: dict[tuple[str, ...], tuple[Tensor, Tensor]] = {}

    def layer_type(self, index: int) -> tuple[str, ...]:
        """What `rotary_emb` must know of a layer, if the layers differ in their frequencies."""
        return ()

    def layer(self, index: int, states: States) -> States:
        kind = self.layer_type(index)
        if kind not in self._rotations:
            self._rotations[kind] = self.model.rotary_emb(states[0], self.pack.positions[None], *kind)
        return (self.layers[index](states[0], position_embeddings=self._rotations[kind], pack=self.pack),)


class LlamaPass(RotaryPass):
    def embed(self) -> States:
        return (self.model.embed_tokens(self.pack.ids[None]),)

    def finish(self, states: States) -> States:
        return (self.model.norm(states[0]),)


class ModernBertPass(RotaryPass):
    def embed(self) -> States:
        return (self.model.embeddings(input_ids=self.pack.ids[None]),)

    def layer_type(self, index: int) -> tuple[str, ...]:
        return (self.model.config.layer_types[index],)

    def finish(self, states: States) -> States:
        return (self.model.final_norm(states[0]),)


class BartPass(PackedPass):
    def embed(self) -> States:
        encoder, decoder = self.model.encoder, self.model.decoder
        ids = self.pack.ids, shifted(self.model, self.target)
        if encoder.embed_tokens.weight is decoder.embed_tokens.weight:  # each lookup costs a gradient of the table
            read, written = encoder.embed_tokens(torch.cat(ids)).split([len(ids[0]), len(ids[1])])
        else:
            read, written = encoder.embed_tokens(ids[0]), decoder.embed_tokens(ids[1])
        return self._placed(encoder, read, self.pack.positions), self._placed(decoder, written, self.target.positions)

    @staticmethod
    def _placed(stack: PreTrainedModel, words: Tensor, positions: Tensor) -> Tensor:
        states = words[None] + stack.embed_positions(positions[None], position_ids=positions)
        return dropout(stack.layernorm_embedding(states), stack.dropout, stack.training)

    def layer(self, index: int, states: States) -> States:
        memory, written = states
        if index < len(self.model.encoder.layers):
            return self.layers[index](memory, None, pack=self.pack), written
        return memory, self.layers[index](written, None, memory, pack=self.target, memory=self.pack)

    def last_states(self) -> Tensor:
        """[sequences, hidden]: each sequence's last state. The last layer needs only the others' keys and values."""
        memory, written = (states[0] for states in self.run(stop=len(self.layers) - 1))
        layer, last = self.model.decoder.layers[-1], self.pack.last_tokens()
        states = written[self.pack.cu_seqlens[1:] - 1]
        for attention, source, norm in (
            (layer.self_attn, written, layer.self_attn_layer_norm),
            (layer.encoder_attn, memory, layer.encoder_attn_layer_norm),
        ):
            projected = attention.q_proj(states), attention.k_proj(source), attention.v_proj(source)
            query, key, value = (part.unflatten(1, (attention.num_heads, -1)) for part in projected)
            read = attend(query, key, value, last, self.pack, dropout=attention.dropout if layer.training else 0.0)
            states = norm(states + dropout(attention.out_proj(read.flatten(1)), layer.dropout, layer.training))
        inner = dropout(layer.activation_fn(layer.fc1(states)), layer.activation_dropout, layer.training)
        return layer.final_layer_norm(states + dropout(layer.fc2(inner), layer.dropout, layer.training))


PACKED: dict[str, type[PackedPass]] = {
    **dict.fromkeys(["bert", "roberta", "xlm-roberta", "camembert", "electra"], BertPass),
    **dict.fromkeys(["llama", "mistral", "qwen2"], LlamaPass),
    "deberta-v2": DebertaPass,
    "modernbert": ModernBertPass,
    "gpt2": Gpt2Pass,
    "bart": BartPass,
}


class Packed(Execution):
    def __init__(self, backbone: Backbone) -> None:
        super().__init__(backbone)
        self.family = PACKED[backbone.model.config.model_type]
        self.attention = PACKED_ATTENTION if self.family.uses_attention_interface else None

    def run(
        self, pack: Pack, target: Pack | None = None, start: int = 0, stop: int | None = None, states: States = ()
    ) -> States:
        with self._dropout(pack):
            return self.family(self.backbone.model, pack, target).run(start, stop, states)

    def states(self, pack: Pack, target: Pack | None = None) -> Tensor:
        return last_hidden_state(self.run(pack, target))

    def pooled(self, pack: Pack) -> Tensor:
        # A GPU would gain nothing: it waits for Python, not for the products that this saves.
        if type(self) is Packed and self.family is BartPass and self.backbone.pooling == "last" and pack.ids.is_cpu:
            with self._dropout(pack):
                return BartPass(self.backbone.model, pack).last_states().float()
        return super().pooled(pack)

    def logits(self, pack: Pack) -> Tensor:
        model = self.backbone.model
        values = self.backbone.pool(self.states(pack), pack, head_pooling(model.config))
        for layer in HEADS[model.config.model_type](model):
            values = layer(values)
        return values.float()

    def _dropout(self, pack: Pack) -> AbstractContextManager[Any]:
        # Checkpointed layers run again in the backward pass, outside this block, and must draw the same masks there.
        in_bulk = self.backbone.training and pack.ids.is_cpu and not self.backbone.gradient_checkpointing
        return BulkDropout() if in_bulk else nullcontext()


def choose_execution(requested: str, config: PretrainedConfig, packed_is_slow: bool = False) -> str:
    is_served = config.model_type in PACKED and (config.model_type != "deberta-v2" or deberta.is_served(config))
    if requested == "auto":
        return "packed" if is_served and not packed_is_slow else "padded"
    if requested == "packed" and not is_served:
        raise InputError(
            f"execution=packed does not serve this {config.model_type} model. Use execution=auto. "
            f"It serves {', '.join(PACKED)} (of which DeBERTa-v3 alone)."
        )
    return requested
