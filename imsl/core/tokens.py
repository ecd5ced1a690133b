"""Token sequences, made once and kept in a cache keyed by their content."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import datasets
import numpy as np
from filelock import FileLock
from transformers import PreTrainedTokenizerBase

from imsl.core.files import atomic, cache_folder, fingerprint

CACHE_VERSION = 1  # raise it when an encoder's output changes for the same input


class Encoded(NamedTuple):
    ids: list[int]
    marks: list[int]  # one a token: the token type, or whatever else the task's model reads
    truncated: bool = False


@dataclass(frozen=True)
class TokenTable:
    """Sequences laid end to end; row `i` is `ids[offsets[i]:offsets[i + 1]]`."""

    ids: np.ndarray
    marks: np.ndarray
    offsets: np.ndarray
    truncated: np.ndarray

    @cached_property
    def lengths(self) -> np.ndarray:
        return np.diff(self.offsets)

    @classmethod
    def of(cls, sequences: Iterable[Encoded]) -> "TokenTable":
        return cls._from_dataset(_to_dataset(sequences))

    @classmethod
    def joined(cls, tables: Sequence["TokenTable"]) -> "TokenTable":
        columns = ((table.ids, table.marks, table.lengths, table.truncated) for table in tables)
        ids, marks, lengths, truncated = map(np.concatenate, zip(*columns, strict=True))
        return cls(ids, marks, np.concatenate([[0], np.cumsum(lengths)]), truncated)

    @classmethod
    def cached(
        cls, content: Any, tokenizer: PreTrainedTokenizerBase, encode: Callable[[], Iterable[Encoded]]
    ) -> "TokenTable":
        """`encode()`, unless this tokenizer has met this `content` (the texts and every setting) before."""
        folder = cache_folder("tokens") / fingerprint([CACHE_VERSION, _describe(tokenizer), content])
        with FileLock(f"{folder}.lock"):
            if not folder.exists():
                with atomic(folder) as draft:
                    _to_dataset(encode()).save_to_disk(str(draft))
        return cls._from_dataset(datasets.load_from_disk(str(folder)))

    @classmethod
    def _from_dataset(cls, dataset: datasets.Dataset) -> "TokenTable":
        ids, marks, truncated = (dataset.data.column(name).combine_chunks() for name in Encoded._fields)
        offsets = np.concatenate([[0], np.cumsum(ids.value_lengths().to_numpy())])
        return cls(ids.flatten().to_numpy(), marks.flatten().to_numpy(), offsets, truncated.to_numpy(False))


def token_ids(tokenizer: PreTrainedTokenizerBase, texts: Iterable[str]) -> dict[str, list[int]]:
    """Each distinct text's tokens, without special ones: a literal `</s>` stays text."""
    distinct = list(dict.fromkeys(texts))
    if not distinct:
        return {}
    ids = tokenizer(distinct, add_special_tokens=False, split_special_tokens=True, verbose=False)["input_ids"]
    return dict(zip(distinct, ids, strict=True))


def pair_frame(tokenizer: PreTrainedTokenizerBase) -> tuple[list[int], list[int], list[int]]:
    """The tokens that the model expects before, between and after two texts."""
    sample = tokenizer("a", "b")
    ids, sides = sample["input_ids"], sample.sequence_ids()
    first, second = ([place for place, side in enumerate(sides) if side == wanted] for wanted in (0, 1))
    return ids[: first[0]], ids[first[-1] + 1 : second[0]], ids[second[-1] + 1 :]


def share_budget(lengths: Sequence[int], budget: int) -> list[int]:
    """How many tokens each part keeps if the longest parts are cut first."""
    kept = list(lengths)
    for done, index in enumerate(sorted(range(len(kept)), key=kept.__getitem__)):
        kept[index] = min(kept[index], budget // (len(kept) - done))
        budget -= kept[index]
    return kept


def _to_dataset(sequences: Iterable[Encoded]) -> datasets.Dataset:
    rows = list(sequences)
    features = datasets.Features(
        ids=datasets.List(datasets.Value("int32")),
        marks=datasets.List(datasets.Value("int8")),
        truncated=datasets.Value("bool"),
    )
    return datasets.Dataset.from_dict({name: [getattr(row, name) for row in rows] for name in features}, features)


def _describe(tokenizer: PreTrainedTokenizerBase) -> list[Any]:
    backend = getattr(tokenizer, "backend_tokenizer", None)
    rules = tokenizer.get_vocab() if backend is None else backend.to_str()
    return [type(tokenizer).__name__, tokenizer.special_tokens_map, rules]
