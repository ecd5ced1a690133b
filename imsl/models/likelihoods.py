"""The log-likelihoods of answers under a language model, in the plain way: each sequence whole, and by itself.

In the packs here, `token_type_ids` are 1 on an answer's tokens, and 0 on those of its prompt.
"""

import inspect
from collections.abc import Iterator, Sequence

import torch
from torch import Tensor
from torch.nn.functional import cross_entropy
from torch.nn.utils.rnn import pad_sequence
from transformers import PreTrainedModel

from imsl.models.batch import Pack

NO_LABEL = -100  # transformers' mark for padding among the labels


def plain_log_likelihoods(model: PreTrainedModel, pack: Pack, budget: int) -> Tensor:
    """[sequences]: the log-likelihood of each answer. At most `budget` tokens, or one sequence, run at a time."""
    totals = torch.zeros(len(pack.lengths), device=pack.ids.device)
    for group in groups_within(pack.lengths, budget):
        part = pack.select(group)
        if model.config.is_encoder_decoder:
            prompts, answers = prompts_and_answers(part)
            ids, mask = padded_prompts(prompts)
            totals[group] = written_log_likelihoods(model, answers, input_ids=ids, attention_mask=mask)
        else:
            totals[group] = _of_decoder(model, part)
    return totals


def groups_within(lengths: Sequence[int], budget: int) -> Iterator[list[int]]:
    """The indices in groups of like length, each of at most `budget` tokens with its padding, or else of one."""
    group: list[int] = []
    for index in sorted(range(len(lengths)), key=lengths.__getitem__):
        if group and (len(group) + 1) * lengths[index] > budget:
            yield group
            group = []
        group.append(index)
    yield group


def prompts_and_answers(pack: Pack) -> tuple[list[Tensor], list[Tensor]]:
    """The tokens of each sequence's prompt, and those of its answer."""
    prompts = []
    answers = []
    answer_lengths = pack.sum(pack.token_type_ids).tolist()
    for ids, answer_length in zip(pack.ids.split(pack.lengths), answer_lengths, strict=True):
        prompts.append(ids[:-answer_length])
        answers.append(ids[-answer_length:])
    return prompts, answers


def padded_prompts(prompts: Sequence[Tensor]) -> tuple[Tensor, Tensor]:
    """An encoder's `input_ids` and `attention_mask`."""
    padded = pad_sequence(list(prompts), batch_first=True, padding_value=-1)
    return padded.clamp(min=0), padded >= 0


def written_log_likelihoods(model: PreTrainedModel, answers: Sequence[Tensor], **encoder_inputs: object) -> Tensor:
    """[answers]: how likely an encoder-decoder is to write each, given its row of the encoder's inputs."""
    labels = pad_sequence(list(answers), batch_first=True, padding_value=NO_LABEL)
    logits = model(labels=labels, **encoder_inputs).logits
    losses = cross_entropy(logits.flatten(0, 1).float(), labels.flatten(), reduction="none")
    return -losses.view(labels.shape).sum(1)


def _of_decoder(model: PreTrainedModel, pack: Pack) -> Tensor:
    is_answer = pack.token_type_ids.bool()
    comes_before = is_answer.roll(-1)  # a decoder predicts each token at the one before it

    inputs = {"input_ids": pack.pad(pack.ids), "attention_mask": pack.attention_mask}
    columns = pack.positions[comes_before]
    if "logits_to_keep" in inspect.signature(model.forward).parameters:  # all of a long prompt's would take gigabytes
        inputs["logits_to_keep"], columns = columns.unique(return_inverse=True)
    logits = model(**inputs).logits[pack.sequence_ids[comes_before], columns]

    losses = cross_entropy(logits.float(), pack.ids[is_answer], reduction="none")
    return -pack.sum(losses.new_zeros(len(pack.ids)).masked_scatter(is_answer, losses))
