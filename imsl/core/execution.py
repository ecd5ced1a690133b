"""Running a Hugging Face model on a pack: padded, as any model allows, or packed, for the families we know.

Each function returns the last hidden states, [tokens, hidden]. An encoder-decoder returns its decoder's states,
where the decoder reads `target`, or else the input itself, shifted right.
"""

from collections.abc import Callable

import torch
from torch import Tensor
from torch.nn.functional import dropout
from transformers import PreTrainedModel

from imsl.core.batch import Pack

Forward = Callable[[PreTrainedModel, Pack, Pack | None], Tensor]


def padded_inputs(model: PreTrainedModel, pack: Pack) -> dict[str, Tensor]:
    filler = getattr(model.config, "pad_token_id", None) or 0
    inputs = {"input_ids": pack.pad(pack.ids, filler), "attention_mask": pack.padding_mask}
    return inputs | {"token_type_ids": pack.pad(pack.marks)} if _has_token_types(model) else inputs


def padded(model: PreTrainedModel, pack: Pack, target: Pack | None = None) -> Tensor:
    inputs = padded_inputs(model, pack)
    if model.config.is_encoder_decoder:
        pack = target or pack
        inputs["decoder_input_ids"] = pack.pad(_shifted(model, pack))  # causal, so the filler is never read
    return pack.unpad(model(**inputs).last_hidden_state)


def _bert(model: PreTrainedModel, pack: Pack, target: Pack | None = None) -> Tensor:
    types = pack.marks if _has_token_types(model) else torch.zeros_like(pack.ids)
    positions = pack.positions + first_position(model.config)
    states = model.embeddings(input_ids=pack.ids[None], position_ids=positions[None], token_type_ids=types[None])
    if hasattr(model, "embeddings_project"):
        states = model.embeddings_project(states)
    for layer in model.encoder.layer:
        states = layer(states, pack=pack)
    return states[0]


def _positioned(model: PreTrainedModel, pack: Pack, target: Pack | None = None) -> Tensor:
    """For models whose own forward pass takes positions and hands other arguments on to the attention."""
    ids = pack.ids[None]
    # The mask goes unread. Without one, GPT-2 searches the ids for padding, and a graph cannot wait for the answer.
    inputs = {"input_ids": ids, "position_ids": pack.positions[None], "attention_mask": torch.ones_like(ids)}
    return model(**inputs, pack=pack).last_hidden_state[0]


def _bart(model: PreTrainedModel, pack: Pack, target: Pack | None = None) -> Tensor:
    def embed(stack: PreTrainedModel, words: Tensor, positions: Tensor) -> Tensor:
        states = words[None] + stack.embed_positions(positions[None], position_ids=positions)
        return dropout(stack.layernorm_embedding(states), stack.dropout, stack.training)

    target = target or pack
    ids, words = [pack.ids, _shifted(model, target)], [model.encoder.embed_tokens, model.decoder.embed_tokens]
    if words[0].weight is words[1].weight:  # each lookup costs a gradient the size of the whole table
        read, written = words[0](torch.cat(ids)).split([len(pack.ids), len(target.ids)])
    else:
        read, written = words[0](ids[0]), words[1](ids[1])
    memory = embed(model.encoder, read, pack.positions)
    for layer in model.encoder.layers:
        memory = layer(memory, None, pack=pack)
    states = embed(model.decoder, written, target.positions)
    for layer in model.decoder.layers:
        states = layer(states, None, memory, pack=target, memory=pack)
    return states[0]


PACKED: dict[str, Forward] = {
    **dict.fromkeys(["bert", "roberta", "xlm-roberta", "camembert", "electra"], _bert),
    **dict.fromkeys(["modernbert", "gpt2", "llama", "mistral", "qwen2"], _positioned),
    "bart": _bart,
}


def first_position(config: object) -> int:
    """RoBERTa's positions start after its padding index."""
    counts_from_padding = getattr(config, "model_type", "") in {"roberta", "xlm-roberta", "camembert", "mpnet"}
    return getattr(config, "pad_token_id", 1) + 1 if counts_from_padding else 0


def _has_token_types(model: PreTrainedModel) -> bool:
    return getattr(model.config, "type_vocab_size", 0) > 1


def _shifted(model: PreTrainedModel, pack: Pack) -> Tensor:
    return torch.where(pack.positions == 0, model.config.decoder_start_token_id, pack.ids.roll(1))
