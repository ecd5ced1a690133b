"""What a model is given: sequences packed end to end, and which example each belongs to."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from imsl.core.tokens import TokenTable

TEXT = "text"  # the table that the backbone reads; a task may add others with the same rows


class Item(NamedTuple):
    """An example as the model sees it: a row of the token tables, and a target, for each candidate."""

    rows: tuple[int, ...]
    targets: tuple[float, ...]


@dataclass(frozen=True)
class Pack:
    ids: Tensor  # [tokens]
    positions: Tensor  # [tokens], from 0 in each sequence
    marks: Tensor  # [tokens]
    owners: Tensor  # [tokens], the sequence of each token
    offsets: Tensor  # [sequences + 1], int32
    lengths: tuple[int, ...]  # kept on the host, so that reading them never waits for the device
    longest: int

    @classmethod
    def of(cls, table: TokenTable, rows: Sequence[int]) -> "Pack":
        lengths = table.lengths[list(rows)].tolist()
        offsets = np.concatenate([[0], np.cumsum(lengths)])
        owners = np.repeat(np.arange(len(lengths)), lengths)
        positions = np.arange(offsets[-1]) - offsets[owners]
        source = table.offsets[list(rows)][owners] + positions
        per_token = (table.ids[source], positions, table.marks[source], owners)
        ids, positions_, marks, owners_ = (torch.from_numpy(values.astype(np.int64)) for values in per_token)
        return cls(ids, positions_, marks, owners_, torch.from_numpy(offsets).int(), tuple(lengths), max(lengths))

    @property
    def tensors(self) -> tuple[Tensor, Tensor, Tensor, Tensor, Tensor]:
        return self.ids, self.positions, self.marks, self.owners, self.offsets

    def to(self, device: torch.device) -> "Pack":
        ids, positions, marks, owners, offsets = (_send(tensor, device) for tensor in self.tensors)
        return Pack(ids, positions, marks, owners, offsets, self.lengths, self.longest)

    def select(self, sequences: Sequence[int]) -> "Pack":
        ids, marks, offsets = (tensor.cpu().numpy() for tensor in (self.ids, self.marks, self.offsets))
        return Pack.of(TokenTable(ids, marks, offsets, np.zeros(len(self.lengths), bool)), sequences).to(
            self.ids.device
        )

    def last_tokens(self) -> "Pack":
        """Only each sequence's last token."""
        last, numbers = self.offsets[1:] - 1, torch.arange(len(self.offsets), device=self.ids.device)
        ones = (1,) * len(self.lengths)
        return Pack(self.ids[last], self.positions[last], self.marks[last], numbers[:-1], numbers.int(), ones, 1)

    def pad(self, values: Tensor, fill: int = 0) -> Tensor:
        """[tokens, ...] as [sequences, longest, ...]."""
        padded = values.new_full((len(self.offsets) - 1, self.longest, *values.shape[1:]), fill)
        return padded.index_put((self.owners, self.positions), values)

    def unpad(self, padded: Tensor) -> Tensor:
        return padded[self.owners, self.positions]

    @property
    def padding_mask(self) -> Tensor:
        """[sequences, longest], 1 at real tokens."""
        return self.pad(torch.ones_like(self.ids))


@dataclass(frozen=True)
class Batch:
    packs: Mapping[str, Pack]
    slots: Tensor  # [examples, candidates], the sequence of each candidate
    mask: Tensor  # [examples, candidates], False where an example has fewer candidates
    targets: Tensor  # [examples, candidates]
    items: tuple[Item, ...]  # empty in a batch that only keeps a rank in step with the others
    weight: float  # what this batch's mean loss counts for in its step
    real_tokens: int

    @property
    def text(self) -> Pack:
        return self.packs[TEXT]

    def to(self, device: torch.device, non_blocking: bool = True) -> "Batch":
        return replace(
            self,
            packs={name: pack.to(device) for name, pack in self.packs.items()},
            slots=_send(self.slots, device),
            mask=_send(self.mask, device),
            targets=_send(self.targets, device),
        )


def distinct_rows(items: Sequence[Item]) -> list[int]:
    return list(dict.fromkeys(row for item in items for row in item.rows))


def targets_and_mask(items: Sequence[Item]) -> tuple[Tensor, Tensor]:
    width = max(len(item.rows) for item in items)
    targets = torch.tensor([[*item.targets, *[0.0] * (width - len(item.rows))] for item in items], dtype=torch.float32)
    return targets, torch.arange(width) < torch.tensor([len(item.rows) for item in items])[:, None]


def collate(tables: Mapping[str, TokenTable], items: Sequence[Item], weight: float = 1.0) -> Batch:
    """A sequence that several examples share is packed once. Equal lengths lie together, for the attention kernel."""
    shown = items or [Item((0,), (0.0,))]
    lengths = tables[TEXT].lengths
    rows = sorted(distinct_rows(shown), key=lambda row: (-lengths[row], row))
    slot_of = {row: slot for slot, row in enumerate(rows)}
    targets, mask = targets_and_mask(shown)
    slots = [[slot_of[row] for row in item.rows] + [0] * (mask.shape[1] - len(item.rows)) for item in shown]
    packs = {name: Pack.of(table, rows) for name, table in tables.items()}
    real_tokens = int(lengths[rows].sum()) if items else 0
    return Batch(packs, torch.tensor(slots), mask, targets, tuple(items), weight if items else 0.0, real_tokens)


def _send(tensor: Tensor, device: torch.device) -> Tensor:
    if device.type == "cuda" and tensor.device.type == "cpu":
        return tensor.pin_memory().to(device, non_blocking=True)
    return tensor.to(device)
