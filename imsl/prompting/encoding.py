"""A prompt and each of its answers as the tokens that a language model scores, cut to the model's length."""

from bisect import bisect_left
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import takewhile
from operator import eq
from typing import NamedTuple

from transformers import PreTrainedTokenizerBase

from imsl.data.tokens import Encoded
from imsl.errors import InputError
from imsl.prompting.templates import Prompt

CHUNK_CHARACTERS = 500_000  # tokenised in one call; a tokenizer's records take some hundred bytes a token


class Tokens(NamedTuple):
    """One option's sequence."""

    prompt: list[int]
    answer: list[int]


class Frame(NamedTuple):
    """How many tokens stand before and after the text of any prompt: the start token, and a chat template's own."""

    opening: int
    closing: int


@dataclass(frozen=True)
class PromptEncoder:
    """Gives a sequence for each answer of a prompt. Its `token_type_ids` are 1 on the answer's tokens.

    A prompt that is too long loses its first solved examples, and then the start of its question. The frame and the
    answers stay whole, and all the answers follow the same cut, so that their likelihoods can be compared.
    """

    tokenizer: PreTrainedTokenizerBase
    max_length: int
    is_chat: bool
    is_encoder_decoder: bool

    def __call__(self, prompts: Iterable[Prompt]) -> Iterator[Encoded]:
        for chunk in _in_chunks(prompts):
            for prompt, options in zip(chunk, self._tokenised(chunk), strict=True):
                is_too_long = self._excess(options) > 0
                for read, answer in self._cut(prompt) if is_too_long else options:
                    yield Encoded(read + answer, [0] * len(read) + [1] * len(answer), is_too_long)

    def _cut(self, prompt: Prompt) -> list[Tokens]:
        def fits_without(count: int) -> bool:
            return self._excess(self._tokenised([prompt.without_solved(count)])[0]) <= 0

        dropped = bisect_left(range(prompt.solved_count), True, key=fits_without)
        (options,) = self._tokenised([prompt.without_solved(dropped)])
        opening, closing = self._frame
        resume_at = opening + max(0, self._excess(options))
        if any(resume_at >= len(option.prompt) - closing for option in options):
            text, longest = max(zip(prompt.answers, options, strict=True), key=lambda pair: len(pair[1].answer))
            raise InputError(
                f"The answer {text[:60]!r} has {len(longest.answer):,} tokens, which leaves no room for its prompt in "
                f"backbone.max_length={self.max_length}. Raise that, or take a model that reads more."
            )
        return [Tokens(read[:opening] + read[resume_at:], answer) for read, answer in options]

    def _excess(self, options: Sequence[Tokens]) -> int:
        """By how many tokens the longest sequence is too long."""
        return max(len(option.prompt) + len(option.answer) for option in options) - self.max_length

    @cached_property
    def _frame(self) -> Frame:
        """It is what two prompts with different texts have in common."""
        samples = self._tokenised([Prompt((text,), ("a",)) for text in ("a", "I")])
        one, other = (options[0].prompt for options in samples)
        return Frame(_common_start(one, other), _common_start(one[::-1], other[::-1]))

    def _tokenised(self, prompts: Sequence[Prompt]) -> list[list[Tokens]]:
        """For each prompt, the whole sequence of each of its answers."""
        pairs = []
        for prompt in prompts:
            pairs += [(self._text(prompt.for_option(index)), answer) for index, answer in enumerate(prompt.answers)]
        sequences = self._sequences(pairs)
        return [[next(sequences) for _ in prompt.answers] for prompt in prompts]

    def _sequences(self, pairs: Sequence[tuple[str, str]]) -> Iterator[Tokens]:
        ids_of = self._ids([text for text, _ in pairs], add_special_tokens=self.is_encoder_decoder)
        # A tokenizer may treat the start of a text, and the space before a word, in its own way. So an answer that
        # goes on from plain text is tokenised together with it.
        endings = [f"{text} {answer}".lstrip() if self._is_plain else answer for text, answer in pairs]
        ending_ids = self._ids(endings)
        for (text, answer), ending in zip(pairs, endings, strict=True):
            read = ids_of[text]
            answer_ids = ending_ids[ending][len(read) if self._is_plain else 0 :]
            if not answer_ids:
                raise InputError(f"The model's tokenizer makes no token of the answer {answer[:60]!r}. Reword it.")
            # A first token is needed to predict from.
            start = [self._start_token] if self._needs_start_token or not read else []
            yield Tokens(start + read, answer_ids)

    def _text(self, prompt: Prompt) -> str:
        if not self.is_chat:
            return prompt.text
        return str(self.tokenizer.apply_chat_template(prompt.messages, tokenize=False, add_generation_prompt=True))

    def _ids(self, texts: Sequence[str], add_special_tokens: bool = False) -> dict[str, list[int]]:
        """The tokens of each distinct text. Only a chat template's text may spell a special token."""
        distinct = list(dict.fromkeys(texts))
        found = self.tokenizer(
            distinct, add_special_tokens=add_special_tokens, split_special_tokens=not self.is_chat, verbose=False
        )
        return dict(zip(distinct, found["input_ids"], strict=True))

    @property
    def _is_plain(self) -> bool:
        """Whether the prompt and its answer are one running text."""
        return not (self.is_chat or self.is_encoder_decoder)

    @cached_property
    def _needs_start_token(self) -> bool:
        """Whether the model was trained with one that neither a chat template nor the tokenizer has put there."""
        return self._is_plain and self._ids(["a"], add_special_tokens=True)["a"][0] == self.tokenizer.bos_token_id

    @cached_property
    def _start_token(self) -> int:
        tokenizer = self.tokenizer
        return tokenizer.eos_token_id if tokenizer.bos_token_id is None else tokenizer.bos_token_id


def _in_chunks(prompts: Iterable[Prompt]) -> Iterator[list[Prompt]]:
    """By characters and not by rows, since one prompt may be as long as a book."""
    chunk, characters = list[Prompt](), 0
    for prompt in prompts:
        chunk.append(prompt)
        characters += sum(len(prompt.text) + len(answer) for answer in prompt.answers)
        if characters >= CHUNK_CHARACTERS:
            yield chunk
            chunk, characters = [], 0
    if chunk:
        yield chunk


def _common_start(one: Sequence[int], other: Sequence[int]) -> int:
    """The number of tokens before the first that differs."""
    return len(list(takewhile(bool, map(eq, one, other))))
