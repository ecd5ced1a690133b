"""The plain way to run a Hugging Face model on a pack: padded, through its own forward pass."""

import torch
from torch import Tensor
from transformers import PreTrainedModel

from imsl.models.batch import Pack


def padded_inputs(model: PreTrainedModel, pack: Pack) -> dict[str, Tensor]:
    filler = getattr(model.config, "pad_token_id", None) or 0
    inputs = {"input_ids": pack.pad(pack.ids, filler), "attention_mask": pack.attention_mask}
    return inputs | {"token_type_ids": pack.pad(pack.token_type_ids)} if has_token_types(model) else inputs


def padded(model: PreTrainedModel, pack: Pack, target: Pack | None = None) -> Tensor:
    """The last hidden states, [tokens, hidden].

    An encoder-decoder gives its decoder's, where the decoder reads `target`, or else the input, shifted right.
    """
    inputs = padded_inputs(model, pack)
    if model.config.is_encoder_decoder:
        pack = target or pack
        inputs["decoder_input_ids"] = pack.pad(shifted(model, pack))  # causal, so the filler is never read
    return pack.unpad(model(**inputs).last_hidden_state)


def first_position(config: object) -> int:
    """RoBERTa's positions start after its padding index."""
    counts_from_padding = getattr(config, "model_type", "") in {"roberta", "xlm-roberta", "camembert", "mpnet"}
    return getattr(config, "pad_token_id", 1) + 1 if counts_from_padding else 0


def has_token_types(model: PreTrainedModel) -> bool:
    return getattr(model.config, "type_vocab_size", 0) > 1


def shifted(model: PreTrainedModel, pack: Pack) -> Tensor:
    return torch.where(pack.positions == 0, model.config.decoder_start_token_id, pack.ids.roll(1))
