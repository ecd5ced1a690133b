"""What a model is given: sequences packed end to end, and which example each belongs to."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import pad

from imsl.data.examples import Example
from imsl.data.tokens import TokenTable

TEXT = "text"  # the table that the backbone reads; a task may add others with the same rows


class Item(NamedTuple):
    """An example as the model sees it: a row of the token tables, and a target, for each candidate.

    Args:
        rows: One for a classifier, and one for each candidate of a ranker.
        targets: The label, or a grade for each candidate.
        weight: Of its loss, under a repair.
        bias: What a repair adds to its logits in training.
        characters: For a language model, the length of each row's answer.

    >>> targets_and_mask([Item((0, 1), (1.0, 0.0)), Item((2,), (1.0,))])[1].tolist()
    [[True, True], [True, False]]
    """

    rows: tuple[int, ...]
    targets: tuple[float, ...]
    weight: float = 1.0
    bias: tuple[float, ...] = ()
    characters: tuple[int, ...] = ()


class Origin(NamedTuple):
    """Where an evaluation item comes from. Equal inputs are scored once, so an item may have several origins."""

    split: str  # the name of the predictions file
    line: int  # from 0
    example: Example
    details: Mapping[str, Any]


@dataclass(frozen=True)
class Pack:
    """Sequences without padding, described as flash attention's variable-length kernels want them."""

    ids: Tensor  # [tokens]
    positions: Tensor  # [tokens], from 0 in each sequence
    token_type_ids: Tensor  # [tokens]
    sequence_ids: Tensor  # [tokens]
    cu_seqlens: Tensor  # [sequences + 1], int32: where each sequence starts, and the last one ends
    lengths: tuple[int, ...]  # kept on the host, so that reading them never waits for the device
    max_seqlen: int

    @classmethod
    def of(cls, table: TokenTable, rows: Sequence[int]) -> "Pack":
        chosen = table.select(rows)
        lengths = tuple(chosen.lengths.tolist())
        sequence_ids = np.repeat(np.arange(len(lengths)), lengths)
        positions = np.arange(len(chosen.ids)) - chosen.offsets[sequence_ids]
        tokens = chosen.ids, positions, chosen.token_type_ids, sequence_ids
        ids, positions, types, sequences = (torch.from_numpy(array).long() for array in tokens)
        return cls(ids, positions, types, sequences, torch.from_numpy(chosen.offsets).int(), lengths, max(lengths))

    def to(self, device: torch.device) -> "Pack":
        return _with_tensors_on(self, device)

    def select(self, sequences: Sequence[int]) -> "Pack":
        ids, types, offsets = (tensor.cpu().numpy() for tensor in (self.ids, self.token_type_ids, self.cu_seqlens))
        table = TokenTable(ids, types, offsets, np.zeros(len(self.lengths), bool))
        return Pack.of(table, sequences).to(self.ids.device)

    def last_tokens(self) -> "Pack":
        """Only each sequence's last token."""
        last, numbers = self.cu_seqlens[1:] - 1, torch.arange(len(self.cu_seqlens), device=self.ids.device)
        ids, positions, types = self.ids[last], self.positions[last], self.token_type_ids[last]
        return Pack(ids, positions, types, numbers[:-1], numbers.int(), (1,) * len(self.lengths), 1)

    def pad(self, values: Tensor, fill: int = 0) -> Tensor:
        """[tokens, ...] as [sequences, max_seqlen, ...]."""
        padded = values.new_full((len(self.cu_seqlens) - 1, self.max_seqlen, *values.shape[1:]), fill)
        return padded.index_put((self.sequence_ids, self.positions), values)

    def unpad(self, padded: Tensor) -> Tensor:
        return padded[self.sequence_ids, self.positions]

    def sum(self, values: Tensor) -> Tensor:
        """[tokens, ...] summed over each sequence."""
        return values.new_zeros(len(self.cu_seqlens) - 1, *values.shape[1:]).index_add(0, self.sequence_ids, values)

    @property
    def attention_mask(self) -> Tensor:
        """[sequences, max_seqlen], 1 at real tokens."""
        return self.pad(torch.ones_like(self.ids))


@dataclass(frozen=True)
class Batch:
    packs: Mapping[str, Pack]
    sequence_index: Tensor  # [examples, candidates], the sequence of each candidate
    mask: Tensor  # [examples, candidates], False where an example has fewer candidates
    targets: Tensor  # [examples, candidates]
    items: tuple[Item, ...]  # empty in a batch that only keeps a rank in step with the others
    step: Sequence[Sequence[Item]] = ()  # in training: the items of each batch of this optimiser step, on all ranks
    origins: Sequence[Sequence[Origin]] = ()  # in evaluation: those of each item
    weights: Tensor | None = None  # [examples], of their losses, if a repair gives any
    bias: Tensor | None = None  # [examples, classes or candidates], to add to the logits, likewise

    def biased(self, logits: Tensor) -> Tensor:
        return logits if self.bias is None else logits + pad(self.bias, (0, logits.shape[1] - self.bias.shape[1]))

    @property
    def text(self) -> Pack:
        return self.packs[TEXT]

    @property
    def real_tokens(self) -> int:
        return len(self.text.ids) if self.items else 0

    def to(self, device: torch.device, non_blocking: bool = True) -> "Batch":
        return replace(_with_tensors_on(self, device), packs={name: p.to(device) for name, p in self.packs.items()})


def distinct_rows(items: Sequence[Item]) -> list[int]:
    return list(dict.fromkeys(row for item in items for row in item.rows))


def targets_and_mask(items: Sequence[Item]) -> tuple[Tensor, Tensor]:
    width = max(len(item.rows) for item in items)
    targets = torch.tensor([[*item.targets, *[0.0] * (width - len(item.rows))] for item in items], dtype=torch.float32)
    return targets, torch.arange(width) < torch.tensor([len(item.rows) for item in items])[:, None]


def collate(tables: Mapping[str, TokenTable], items: Sequence[Item], **fields: Any) -> Batch:
    """A sequence that several examples share is packed once. Equal lengths lie together, for the attention kernel."""
    shown = items or [Item((0,), (0.0,))]
    lengths = tables[TEXT].lengths
    rows = sorted(distinct_rows(shown), key=lambda row: (-lengths[row], row))
    index_of = {row: index for index, row in enumerate(rows)}
    targets, mask = targets_and_mask(shown)
    index = [[index_of[row] for row in item.rows] + [0] * (mask.shape[1] - len(item.rows)) for item in shown]
    packs = {name: Pack.of(table, rows) for name, table in tables.items()}
    if any(item.weight != 1 for item in items):
        fields["weights"] = torch.tensor([item.weight for item in items], dtype=torch.float32)
    if width := max(len(item.bias) for item in shown):
        fields["bias"] = torch.tensor([[*item.bias, *[0.0] * (width - len(item.bias))] for item in items])
    return Batch(packs, torch.tensor(index), mask, targets, tuple(items), **fields)


def _with_tensors_on(record: Any, device: torch.device) -> Any:
    def send(tensor: Tensor) -> Tensor:
        if device.type == "cuda" and tensor.is_cpu:
            return tensor.pin_memory().to(device, non_blocking=True)
        return tensor.to(device)

    return replace(record, **{name: send(value) for name, value in vars(record).items() if isinstance(value, Tensor)})
