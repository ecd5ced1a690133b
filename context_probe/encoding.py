"""Two texts as one token sequence. Cutting takes context only: never the idiom, never a continuation."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from transformers import PreTrainedTokenizerBase

from context_probe.records import IdiomPair, Kind, Spans
from context_probe.spans.words import touching
from imsl.data.tokens import PLAIN_TEXT, Encoded, encode_texts, in_chunks, pair_frame, share_budget, token_ids
from imsl.errors import InputError

# What a decoder reads before, between and after the two texts.
PROMPTS: dict[Kind, tuple[str, str, str]] = {
    "pair": ("Premise:", "\nHypothesis:", "\nDoes the premise entail the hypothesis?\nAnswer:"),
    "narrative": ("Story:", "\nNext sentence:", "\nDoes the next sentence fit the story?\nAnswer:"),
}


class TooLongError(InputError):
    def __init__(self, what: str, max_length: int, needed: int) -> None:
        super().__init__(what, max_length, needed)
        self.what, self.max_length, self.needed = what, max_length, needed

    def __str__(self) -> str:
        return f"{self.what} do not fit in backbone.max_length={self.max_length} tokens. Raise it to {self.needed}."


def encode_all(
    encode: Callable[[int, Sequence[IdiomPair]], Iterable[Encoded]], max_length: int, examples: Sequence[IdiomPair]
) -> Iterator[Encoded]:
    """`encode` takes a limit and examples. A refusal names the longest of them, so that its advice is enough."""
    longest: TooLongError | None = None

    def encode_chunk(chunk: Sequence[IdiomPair]) -> list[Encoded]:
        nonlocal longest
        while True:
            try:
                return list(encode(longest.needed if longest else max_length, chunk))
            except TooLongError as error:
                longest = error

    yield from in_chunks(encode_chunk, examples)
    if longest:
        raise TooLongError(longest.what, max_length, longest.needed)


class Tokens(NamedTuple):
    ids: list[int]
    offsets: list[tuple[int, int]]

    def covering(self, spans: Spans) -> list[int]:
        """The indices of the tokens that overlap any of `spans`."""
        return [i for i, (start, end) in enumerate(self.offsets) if touching(spans, (start, end))]


def tokenize(tokenizer: PreTrainedTokenizerBase, texts: Sequence[str], lead: str = "") -> dict[str, Tokens]:
    """Each distinct text's tokens and their characters, as if `lead` stood before it. A literal `</s>` stays text."""
    distinct = list(dict.fromkeys(texts))
    found = tokenizer([lead + text for text in distinct], **PLAIN_TEXT, return_offsets_mapping=True)
    return {
        text: Tokens(ids, [(start - len(lead), end - len(lead)) for start, end in offsets])
        for text, ids, offsets in zip(distinct, found["input_ids"], found["offset_mapping"], strict=True)
    }


def window(length: int, needed: range, size: int) -> slice:
    """`size` of `length` tokens around the `needed` ones, as evenly as the text's ends allow."""
    start = min(max(0, needed.start - (size - len(needed) + 1) // 2), length - size)
    return slice(start, start + size)


@dataclass(frozen=True)
class PairEncoder:
    max_length: int
    decoder: bool

    def __call__(self, tokenizer: PreTrainedTokenizerBase, examples: Sequence[IdiomPair]) -> list[Encoded]:
        lead = " " if self.decoder else ""
        ids = token_ids(tokenizer, (lead + text for example in examples for text in example.texts))
        frames = {kind: self._frame(tokenizer, kind) for kind in {example.kind for example in examples}}
        encoded = []
        for example in examples:
            before, between, after = frames[example.kind]
            first, second = (ids[lead + text] for text in example.texts)
            budget = self.max_length - len(before + between + after)
            if is_cut := len(first) + len(second) > budget:
                first, second = (part.ids for part in self._cut(tokenizer, example, budget, lead))
            head, tail = before + first + between, second + after
            encoded.append(Encoded(head + tail, [0] * len(head) + [1] * len(tail), is_cut))
        return encoded

    def _frame(self, tokenizer: PreTrainedTokenizerBase, kind: Kind) -> tuple[list[int], ...]:
        if self.decoder:
            before, between, after = (tokenizer.encode(part, add_special_tokens=False) for part in PROMPTS[kind])
            start = [] if tokenizer.bos_token_id is None else [tokenizer.bos_token_id]
            return start + before, between, after
        return pair_frame(tokenizer)

    def _cut(self, tokenizer: PreTrainedTokenizerBase, example: IdiomPair, budget: int, lead: str = "") -> list[Tokens]:
        tokens = tokenize(tokenizer, example.texts, lead)  # only a cut needs the tokens' characters
        texts = [tokens[text] for text in example.texts]
        lengths = [len(text.ids) for text in texts]
        needed = [_needed(example, side, text) for side, text in enumerate(texts)]
        spare = budget - sum(map(len, needed))
        if spare < 0:
            kept = "the marked words and the continuation" if example.kind == "narrative" else "the marked words"
            raise TooLongError(f"{example.origin or example.id}: {kept}", self.max_length, self.max_length - spare)
        extras = share_budget([length - len(core) for length, core in zip(lengths, needed, strict=True)], spare)
        parts = (window(n, core, len(core) + extra) for n, core, extra in zip(lengths, needed, extras, strict=True))
        return [Tokens(text.ids[part], text.offsets[part]) for text, part in zip(texts, parts, strict=True)]


@dataclass(frozen=True)
class OwnEncoder(PairEncoder):
    """As the tokenizer itself frames one text or two. Only a cut that would take the phrase is made in our way."""

    own: bool = True  # tells its tokens from a PairEncoder's in the cache

    def __call__(self, tokenizer: PreTrainedTokenizerBase, examples: Sequence[IdiomPair]) -> list[Encoded]:
        encoded = encode_texts(tokenizer, [example.texts for example in examples], self.max_length)
        for index, example in enumerate(examples if tokenizer.is_fast else ()):
            if encoded[index].truncated and (example.has_span or example.kind == "narrative"):
                budget = self.max_length - tokenizer.num_special_tokens_to_add(pair=len(example.texts) == 2)
                parts = zip(example.texts, self._cut(tokenizer, example, budget), strict=True)
                texts = [text[kept.offsets[0][0] : kept.offsets[-1][1]] if kept.ids else "" for text, kept in parts]
                encoded[index] = encode_texts(tokenizer, [texts], self.max_length)[0]._replace(truncated=True)
        return encoded


def _needed(example: IdiomPair, side: int, text: Tokens) -> range:
    length = len(text.ids)
    if example.kind == "narrative" and side == 1:
        return range(length)
    if marked := text.covering(example.spans[side]):
        return range(marked[0], marked[-1] + 1)
    return range(length, length) if example.kind == "narrative" else range(0)  # a story's end leads on to the next
