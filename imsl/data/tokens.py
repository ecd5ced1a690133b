"""Token sequences, made once and kept in a cache keyed by their content."""

from array import array
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from imsl.data.cache import cached, entry

if TYPE_CHECKING:
    from transformers import PreTrainedTokenizerBase

CHUNK = 2048  # inputs
PLAIN_TEXT = {"add_special_tokens": False, "split_special_tokens": True, "verbose": False}
PLAIN_TEXT |= {"return_attention_mask": False, "return_token_type_ids": False}


class Encoded(NamedTuple):
    """One tokenised input.

    Args:
        ids: The tokens.
        token_type_ids: One for each token: its type, or whatever else the task's model reads.
        truncated: Whether the input was cut.

    >>> Encoded([0, 17, 2], [0, 0, 0]).truncated
    False
    """

    ids: list[int]
    token_type_ids: list[int]
    truncated: bool = False


@dataclass(frozen=True)
class TokenTable:
    """Sequences laid end to end; row `i` is `ids[offsets[i]:offsets[i + 1]]`.

    Args:
        ids: Of all the tokens.
        token_type_ids: Likewise.
        offsets: Where each row starts, and the last one ends.
        truncated: For each row.

    >>> TokenTable.of([Encoded([5, 6], [0, 0]), Encoded([7], [0])]).offsets.tolist()
    [0, 2, 3]
    """

    ids: np.ndarray
    token_type_ids: np.ndarray
    offsets: np.ndarray
    truncated: np.ndarray

    @cached_property
    def lengths(self) -> np.ndarray:
        return np.diff(self.offsets)

    def select(self, rows: Sequence[int]) -> "TokenTable":
        """A table of those rows alone."""
        rows = list(rows)
        lengths = self.lengths[rows]
        offsets = np.concatenate([[0], np.cumsum(lengths)])
        source = np.repeat(self.offsets[rows] - offsets[:-1], lengths) + np.arange(offsets[-1])
        return TokenTable(self.ids[source], self.token_type_ids[source], offsets, self.truncated[rows])

    def packing_key(self, rows: Sequence[int]) -> tuple[int, ...]:
        """Sorts examples with those rows so that neighbours run well together, which those of like length do."""
        return sum(int(self.lengths[row]) for row in rows), *rows

    @classmethod
    def of(cls, sequences: Iterable[Encoded]) -> "TokenTable":
        ids, token_type_ids, offsets, truncated = array("i"), array("b"), array("q", [0]), array("b")
        for row in sequences:
            ids.extend(row.ids)
            token_type_ids.extend(row.token_type_ids)
            offsets.append(len(ids))
            truncated.append(row.truncated)
        return cls(
            np.array(ids, np.int32), np.array(token_type_ids, np.int8), np.array(offsets), np.array(truncated, bool)
        )

    @classmethod
    def joined(cls, tables: Sequence["TokenTable"]) -> "TokenTable":
        columns = ((table.ids, table.token_type_ids, table.lengths, table.truncated) for table in tables)
        ids, token_type_ids, lengths, truncated = map(np.concatenate, zip(*columns, strict=True))
        return cls(ids, token_type_ids, np.concatenate([[0], np.cumsum(lengths)]), truncated)

    @classmethod
    def cached(
        cls, inputs: Any, tokenizer: "PreTrainedTokenizerBase", encode: Callable[[], Iterable[Encoded]], code: str
    ) -> "TokenTable":
        """`encode()`, unless this tokenizer has met these `inputs` (the texts and every setting) before."""
        path = entry("tokens", [_describe(tokenizer), inputs], [code, __file__]).with_suffix(".npz")
        return cached(path, lambda draft: np.savez(draft, **vars(cls.of(encode()))), cls._read)

    @classmethod
    def _read(cls, file: Path) -> "TokenTable":
        with file.open("rb") as stream, np.load(stream) as arrays:
            return cls(**arrays)


def in_chunks(encode: Callable[[Sequence[Any]], Iterable[Encoded]], inputs: Sequence[Any]) -> Iterator[Encoded]:
    """A tokenizer's own records of a whole corpus would take gigabytes."""
    for start in range(0, len(inputs), CHUNK):
        yield from encode(inputs[start : start + CHUNK])


def token_ids(tokenizer: "PreTrainedTokenizerBase", texts: Iterable[str]) -> dict[str, list[int]]:
    """Each distinct text's tokens, without special ones: a literal `</s>` stays text."""
    distinct = list(dict.fromkeys(texts))
    if not distinct:
        return {}
    ids = tokenizer(distinct, **PLAIN_TEXT)["input_ids"]
    return dict(zip(distinct, ids, strict=True))


def encode_texts(
    tokenizer: "PreTrainedTokenizerBase", inputs: Sequence[Sequence[str]], max_length: int
) -> list[Encoded]:
    """One text or two for each input, exactly as the tokenizer itself frames and cuts them."""

    def encode(rows: Sequence[Sequence[str]], **options: Any) -> list[Encoded]:
        found = tokenizer(*map(list, zip(*rows, strict=True)), split_special_tokens=True, verbose=False, **options)
        types = found.get("token_type_ids") or [[0] * len(ids) for ids in found["input_ids"]]
        # A tokenizer that adds no special tokens makes nothing of an empty text, and a model needs a token.
        empty = Encoded([tokenizer.eos_token_id or 0], [0])
        return [
            Encoded(*row, bool(options)) if row[0] else empty for row in zip(found["input_ids"], types, strict=True)
        ]

    encoded = encode(inputs)
    if long := [index for index, row in enumerate(encoded) if len(row.ids) > max_length]:
        cut = encode([inputs[index] for index in long], truncation=True, max_length=max_length)
        for index, row in zip(long, cut, strict=True):
            encoded[index] = row
        forget_settings(tokenizer)
    return encoded


def forget_settings(tokenizer: "PreTrainedTokenizerBase") -> None:
    """A tokenizer keeps the truncation and padding of its file or its last call, which would change its cache key."""
    if (backend := getattr(tokenizer, "backend_tokenizer", None)) is not None:
        backend.no_truncation()
        backend.no_padding()


def pair_frame(tokenizer: "PreTrainedTokenizerBase") -> tuple[list[int], list[int], list[int]]:
    """The tokens that the model expects before, between and after two texts."""
    sample = tokenizer("a", "b")
    ids, sides = sample["input_ids"], sample.sequence_ids()
    first, second = ([index for index, side in enumerate(sides) if side == wanted] for wanted in (0, 1))
    return ids[: first[0]], ids[first[-1] + 1 : second[0]], ids[second[-1] + 1 :]


def share_budget(lengths: Sequence[int], budget: int) -> list[int]:
    """How many tokens each part keeps if the longest parts are cut first."""
    kept = list(lengths)
    for done, index in enumerate(sorted(range(len(kept)), key=kept.__getitem__)):
        kept[index] = min(kept[index], budget // (len(kept) - done))
        budget -= kept[index]
    return kept


def _describe(tokenizer: "PreTrainedTokenizerBase") -> list[Any]:
    backend = getattr(tokenizer, "backend_tokenizer", None)
    rules = tokenizer.get_vocab() if backend is None else backend.to_str()
    return [type(tokenizer).__name__, tokenizer.special_tokens_map, rules]
