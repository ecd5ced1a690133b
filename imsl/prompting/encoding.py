"""A prompt and each of its answers as the tokens that a language model scores, cut to the model's length.

The tokens are those of lm-evaluation-harness, except where docs/reference/language-models.md says otherwise.
"""

import re
from bisect import bisect_left
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NamedTuple

from jinja2 import TemplateError
from transformers import PreTrainedTokenizerBase

from imsl.data.prefix_table import common_start
from imsl.data.tokens import Encoded
from imsl.errors import InputError
from imsl.prompting.prompt import Continuation, Prompt

CHUNK_CHARACTERS = 200_000  # tokenised in one call; a tokenizer's records take some hundred bytes a token
_OPEN_THOUGHT = re.compile(r"<(think|thinking|reasoning)>\s*$")


class Tokens(NamedTuple):
    """One option's sequence."""

    prompt: list[int]
    answer: list[int]


class Frame(NamedTuple):
    """How many tokens stand before and after a question: a start token, an instruction, a chat template's."""

    opening: int
    closing: int


@dataclass(frozen=True)
class PromptEncoder:
    """Gives a sequence for each answer of a prompt. Its `token_type_ids` are 1 on the answer's tokens.

    A prompt that is too long loses its first solved examples, and then the start of its question. The frame and the
    answers stay whole, and all the answers follow the same cut, so that their likelihoods can be compared.

    Args:
        tokenizer: The model's.
        max_length: The most tokens of a prompt and one answer together.
        is_chat: Whether the prompt is wrapped in the tokenizer's chat template.
        is_encoder_decoder: Whether an encoder reads the prompt, and a decoder writes the answer.
        chat_options: Variables of the chat template, such as `enable_thinking`.
    """

    tokenizer: PreTrainedTokenizerBase
    max_length: int
    is_chat: bool
    is_encoder_decoder: bool
    chat_options: Mapping[str, Any] = field(default_factory=dict)

    def __call__(self, prompts: Iterable[Prompt]) -> Iterator[Encoded]:
        for chunk in _in_chunks(prompts):
            for prompt, options in zip(chunk, self._tokenised(chunk), strict=True):
                is_too_long = self._excess(options) > 0
                for read, answer in self._cut(prompt) if is_too_long else options:
                    yield Encoded(read + answer, [0] * len(read) + [1] * len(answer), is_too_long)

    def continuations(self, prompt: Prompt) -> list[Continuation]:
        """For each answer, the text that the model is given and the text that is scored."""
        places = range(len(prompt.answers))
        if not self.is_chat:
            return [prompt.continuation(place) for place in places]

        # A template ends where the answer begins, unless the model was given the first words of that.
        separator = prompt.joints.separator if prompt.answer_start[-1:].strip() else ""
        shared_text = "" if prompt.filled_turns else self._chat_text(prompt)
        continuations = []
        for place in places:
            text = shared_text or self._chat_text(prompt.for_option(place))
            continuations.append(Continuation(text, separator + prompt.answers[place]).with_ending_scored(None))
        return continuations

    def _chat_text(self, prompt: Prompt) -> str:
        has_begun = bool(prompt.answer_start)
        try:
            text = self.tokenizer.apply_chat_template(
                prompt.messages,
                tokenize=False,
                add_generation_prompt=not has_begun,
                continue_final_message=has_begun,
                **self.chat_options,
            )
        except TemplateError as error:
            if prompt.instruction:  # some templates take no system message, and the harness then leaves it out too
                return self._chat_text(prompt._replace(instruction=""))
            raise InputError(f"prompt.chat=true: the model's chat template refuses the prompt: {error}") from error
        # Some templates always open a block for the model's thoughts. An answer belongs after it.
        thought = _OPEN_THOUGHT.search(text)
        return f"{text.rstrip()}\n\n</{thought[1]}>\n\n" if thought else str(text)

    def _cut(self, prompt: Prompt) -> list[Tokens]:
        def fits_without(count: int) -> bool:
            return self._excess(self._tokenised([prompt.without_solved(count)])[0]) <= 0

        dropped = bisect_left(range(prompt.solved_count), True, key=fits_without)
        (options,) = self._tokenised([prompt.without_solved(dropped)])
        # The tokens between the end of the opening and `resume_at` are dropped, from every option alike.
        opening, closing = self._frame(prompt)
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

    def _frame(self, prompt: Prompt) -> Frame:
        """It is what the prompt's tokens have in common under two different questions."""
        questions = [prompt._replace(turns=(text,), answers=("a",), filled_turns=()) for text in ("a", "I")]
        samples = self._tokenised(questions)
        one, other = (options[0].prompt for options in samples)
        return Frame(common_start(one, other), common_start(one[::-1], other[::-1]))

    def _tokenised(self, prompts: Sequence[Prompt]) -> list[list[Tokens]]:
        """For each prompt, the whole sequence of each of its answers."""
        continuations = []
        for prompt in prompts:
            continuations += self.continuations(prompt)
        sequences = self._sequences(continuations)
        return [[next(sequences) for _ in prompt.answers] for prompt in prompts]

    def _sequences(self, continuations: Sequence[Continuation]) -> Iterator[Tokens]:
        given_ids = self._ids([given for given, _ in continuations], add_special_tokens=self.is_encoder_decoder)
        # A tokenizer may treat the start of a text in its own way. So a decoder's answer is tokenised together with
        # its prompt, and an encoder-decoder's, which does start a text, by itself.
        endings = [scored if self.is_encoder_decoder else given + scored for given, scored in continuations]
        ending_ids = self._ids(endings)

        for (given, scored), ending in zip(continuations, endings, strict=True):
            read = given_ids[given]
            whole = ending_ids[ending]
            if self.is_encoder_decoder:
                answer = whole
            elif whole[: len(read)] == read:
                answer = whole[len(read) :]
            else:  # a token spans both texts, and part of the answer would go unscored
                answer = self._ids([scored])[scored]
            if not answer:
                raise InputError(f"The model's tokenizer makes no token of the answer {scored[:60]!r}. Reword it.")
            yield Tokens(self._with_start_token(read), answer)

    def _ids(self, texts: Sequence[str], add_special_tokens: bool = False) -> dict[str, list[int]]:
        """The tokens of each distinct text. Only a chat template's text may spell a special token."""
        distinct = list(dict.fromkeys(texts))
        found = self.tokenizer(
            distinct,
            add_special_tokens=add_special_tokens,
            split_special_tokens=not self.is_chat,
            return_attention_mask=False,
            verbose=False,
        )
        return dict(zip(distinct, found["input_ids"], strict=True))

    def _with_start_token(self, read: list[int]) -> list[int]:
        """A model that was trained with one gets it once. Any model needs a first token to predict from."""
        tokenizer = self.tokenizer
        start = tokenizer.eos_token_id if tokenizer.bos_token_id is None else tokenizer.bos_token_id
        lacks_it = self._is_trained_with_start_token and read[:1] != [start]
        return [start, *read] if lacks_it or not read else read

    @cached_property
    def _is_trained_with_start_token(self) -> bool:
        if self.is_encoder_decoder:  # whose prompts get all their special tokens from the tokenizer
            return False
        return bool(self._ids(["a"], add_special_tokens=True)["a"][0] == self.tokenizer.bos_token_id)


def _in_chunks(prompts: Iterable[Prompt]) -> Iterator[list[Prompt]]:
    """By characters and not by rows, since one prompt may be as long as a book."""
    chunk: list[Prompt] = []
    characters = 0
    for prompt in prompts:
        chunk.append(prompt)
        characters += len(prompt.text) * len(prompt.answers) + sum(map(len, prompt.answers))
        if characters >= CHUNK_CHARACTERS:
            yield chunk
            chunk = []
            characters = 0
    if chunk:
        yield chunk
