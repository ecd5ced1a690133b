"""Two texts as one token sequence. Cutting takes context only: never the idiom, never a continuation."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from transformers import PreTrainedTokenizerBase

from imsl.data.examples import Example, Spans
from imsl.data.forms import NARRATIVES, PAIRS, Form
from imsl.data.phrases.words import touching
from imsl.data.tokens import PLAIN_TEXT, Encoded, encode_texts, in_chunks, pair_frame, share_budget, token_ids
from imsl.errors import InputError

# What a decoder reads before, between and after the two texts.
PROMPTS: dict[Form, tuple[str, str, str]] = {
    PAIRS: ("Premise:", "\nHypothesis:", "\nDoes the premise entail the hypothesis?\nAnswer:"),
    NARRATIVES: ("Story:", "\nNext sentence:", "\nDoes the next sentence fit the story?\nAnswer:"),
}


class TooLongError(InputError):
    """The words that must never be cut are more than fit. `needed` is the length at which they would."""

    def __init__(self, what: str, max_length: int, needed: int) -> None:
        super().__init__(what, max_length, needed)
        self.what = what
        self.max_length = max_length
        self.needed = needed

    def __str__(self) -> str:
        return f"{self.what} do not fit in backbone.max_length={self.max_length} tokens. Raise it to {self.needed}."


def encode_all(
    encode: Callable[[int, Sequence[Example]], Iterable[Encoded]], max_length: int, examples: Sequence[Example]
) -> Iterator[Encoded]:
    """`encode` takes a limit and examples. A refusal names the longest of them, so that its advice is enough."""
    longest: TooLongError | None = None

    def encode_chunk(chunk: Sequence[Example]) -> list[Encoded]:
        nonlocal longest
        while True:
            try:
                return list(encode(longest.needed if longest else max_length, chunk))
            except TooLongError as error:
                longest = error

    yield from in_chunks(encode_chunk, examples)
    if longest:
        raise TooLongError(longest.what, max_length, longest.needed)


class LocatedTokens(NamedTuple):
    ids: list[int]
    offsets: list[tuple[int, int]]

    def covering(self, spans: Spans) -> list[int]:
        """The indices of the tokens that overlap any of `spans`."""
        return [i for i, (start, end) in enumerate(self.offsets) if touching(spans, (start, end))]


def tokenize(tokenizer: PreTrainedTokenizerBase, texts: Sequence[str], lead: str = "") -> dict[str, LocatedTokens]:
    """Each distinct text's tokens and their characters, as if `lead` stood before it. A literal `</s>` stays text."""
    distinct = list(dict.fromkeys(texts))
    found = tokenizer([lead + text for text in distinct], **PLAIN_TEXT, return_offsets_mapping=True)
    return {
        text: LocatedTokens(ids, [(start - len(lead), end - len(lead)) for start, end in offsets])
        for text, ids, offsets in zip(distinct, found["input_ids"], found["offset_mapping"], strict=True)
    }


def window(length: int, needed: range, size: int) -> slice:
    """`size` of `length` tokens around the `needed` ones, as evenly as the text's ends allow."""
    start = min(max(0, needed.start - (size - len(needed) + 1) // 2), length - size)
    return slice(start, start + size)


@dataclass(frozen=True)
class PairEncoder:
    """Two texts in the tokenizer's frame for a pair or, for a `decoder`, inside a question."""

    max_length: int
    decoder: bool

    def __call__(self, tokenizer: PreTrainedTokenizerBase, examples: Sequence[Example]) -> list[Encoded]:
        lead = " " if self.decoder else ""
        ids = token_ids(tokenizer, (lead + text for example in examples for text in example.texts))
        frames = {form: self._frame(tokenizer, form) for form in {example.form for example in examples}}
        encoded = []
        for example in examples:
            before, between, after = frames[example.form]
            first, second = (ids[lead + text] for text in example.texts)
            budget = self.max_length - len(before + between + after)
            is_cut = len(first) + len(second) > budget
            if is_cut:
                first, second = (part.ids for part in self._cut(tokenizer, example, budget, lead))
            head = before + first + between
            tail = second + after
            encoded.append(Encoded(head + tail, [0] * len(head) + [1] * len(tail), is_cut))
        return encoded

    def _frame(self, tokenizer: PreTrainedTokenizerBase, form: Form) -> tuple[list[int], ...]:
        if self.decoder:
            before, between, after = (tokenizer.encode(part, add_special_tokens=False) for part in PROMPTS[form])
            start = [] if tokenizer.bos_token_id is None else [tokenizer.bos_token_id]
            return start + before, between, after
        return pair_frame(tokenizer)

    def _cut(
        self, tokenizer: PreTrainedTokenizerBase, example: Example, budget: int, lead: str = ""
    ) -> list[LocatedTokens]:
        """What is left of each text within `budget` tokens: the words that must stay, and some on either side."""
        tokens = tokenize(tokenizer, example.texts, lead)  # only a cut needs to know the tokens' characters
        texts = [tokens[text] for text in example.texts]
        needed = [_needed(example, side, text) for side, text in enumerate(texts)]
        spare = budget - sum(map(len, needed))
        if spare < 0:
            what = "the marked words and the continuation" if example.form is NARRATIVES else "the marked words"
            raise TooLongError(f"{example.origin or example.id}: {what}", self.max_length, self.max_length - spare)

        context_lengths = [len(text.ids) - len(core) for text, core in zip(texts, needed, strict=True)]
        kept = []
        for text, core, extra in zip(texts, needed, share_budget(context_lengths, spare), strict=True):
            part = window(len(text.ids), core, len(core) + extra)
            kept.append(LocatedTokens(text.ids[part], text.offsets[part]))
        return kept


@dataclass(frozen=True)
class OwnEncoder(PairEncoder):
    """As the tokenizer itself frames one text or two. Only a cut that would take the phrase is made in our way."""

    own: bool = True  # tells its tokens from a PairEncoder's in the cache

    def __call__(self, tokenizer: PreTrainedTokenizerBase, examples: Sequence[Example]) -> list[Encoded]:
        encoded = encode_texts(tokenizer, [example.texts for example in examples], self.max_length)
        if not tokenizer.is_fast:  # it cannot say which tokens are the phrase
            return encoded
        for index, example in enumerate(examples):
            if encoded[index].truncated and (example.has_span or example.form is NARRATIVES):
                (shortened,) = encode_texts(tokenizer, [self._shortened(tokenizer, example)], self.max_length)
                encoded[index] = shortened._replace(truncated=True)
        return encoded

    def _shortened(self, tokenizer: PreTrainedTokenizerBase, example: Example) -> list[str]:
        """The example's texts, cut down to the characters of the tokens that are kept."""
        budget = self.max_length - tokenizer.num_special_tokens_to_add(pair=len(example.texts) == 2)
        texts = []
        for text, kept in zip(example.texts, self._cut(tokenizer, example, budget), strict=True):
            texts.append(text[kept.offsets[0][0] : kept.offsets[-1][1]] if kept.ids else "")
        return texts


def _needed(example: Example, side: int, text: LocatedTokens) -> range:
    """The tokens of the field with the index `side` that must not be cut."""
    length = len(text.ids)
    is_narrative = example.form is NARRATIVES
    if is_narrative and side == 1:  # the continuation is what is judged
        return range(length)
    marked = text.covering(example.spans[side])
    if marked:
        return range(marked[0], marked[-1] + 1)
    # An empty range still says which end is kept. A story's end leads on to its continuation.
    return range(length, length) if is_narrative else range(0)
