"""A language model that answers an open question by writing, always with its likeliest next token."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Annotated, Any

import torch
from torch import Tensor
from torch.nn.utils.rnn import pad_sequence
from transformers import GenerationConfig, PreTrainedTokenizerBase, StoppingCriteria, StoppingCriteriaList

from imsl.config.types import Count, Location, ReadIf
from imsl.data.doubts import ANSWER_CUT_OFF
from imsl.data.examples import Example, Output
from imsl.data.open_questions import open_metrics
from imsl.data.tokens import Encoded, TokenTable
from imsl.errors import InputError
from imsl.models.backbone import Backbone
from imsl.models.batch import TEXT, Batch
from imsl.models.pretrained import language_model_class
from imsl.prompting.prompt import Prompt
from imsl.prompting.templates import PromptConfig
from imsl.systems.encoding.items import Inputs
from imsl.systems.language_model import LocalLanguageModel
from imsl.systems.prompts import NO_OPTIONS, ONLY_IN_CHAT, PromptedConfig
from imsl.training.module import SystemModule


class GeneratorConfig(PromptedConfig):
    """conf/system/generator.yaml says what each key means."""

    max_answer_tokens: Count = 32
    init: Annotated[Location, ReadIf(lambda system: False, "a run is no language model")] = None
    prompt: Annotated[PromptConfig, *NO_OPTIONS, ONLY_IN_CHAT]


class AfterFirstLine(StoppingCriteria):
    """Ends each answer once it has a line. A plain language model would go on to invent the next question.

    Args:
        tokenizer: The model's.
        start: The number of tokens that stand before the answers.
    """

    def __init__(self, tokenizer: PreTrainedTokenizerBase, start: int) -> None:
        self.tokenizer = tokenizer
        self.start = start

    def __call__(self, input_ids: Any, scores: Any, **_: Any) -> Any:
        return torch.tensor(["\n" in text for text in self.texts(input_ids)], device=input_ids.device)

    def texts(self, sequences: Tensor) -> list[str]:
        """What the model has written in each, without the white space that it began with."""
        written = self.tokenizer.batch_decode(sequences[:, self.start :], skip_special_tokens=True)
        return [text.lstrip() for text in written]


class AnswerWriter(SystemModule):
    """An item has one sequence, which is its prompt."""

    reads = "logits"
    metrics = staticmethod(open_metrics)

    def __init__(self, backbone: Backbone, config: GeneratorConfig, tokenizer: PreTrainedTokenizerBase) -> None:
        super().__init__(backbone, config)
        self.tokenizer = tokenizer
        self.max_answer_tokens = config.max_answer_tokens

        # A model's own settings may sample, search by beams or forbid repeats. Only its special tokens are kept.
        own = backbone.model.generation_config
        ends = own.eos_token_id if isinstance(own.eos_token_id, list) else [own.eos_token_id]
        self.end_tokens = [token for token in dict.fromkeys([*ends, tokenizer.eos_token_id]) if token is not None]
        self.padding = next(iter(self.end_tokens), 0)
        backbone.model.generation_config = GenerationConfig(
            do_sample=False,
            use_cache=True,
            eos_token_id=self.end_tokens or None,
            pad_token_id=self.padding,
            decoder_start_token_id=own.decoder_start_token_id,
            forced_bos_token_id=own.forced_bos_token_id,
        )

    def forward(self, batch: Batch) -> Tensor:
        """The logits of each answer's first token, [sequences, vocabulary]. The trial of a fast path compares them."""
        options = {"max_new_tokens": 1, "output_logits": True, "return_dict_in_generate": True}
        return self.backbone.model.generate(**self._padded(batch), **options).logits[0]

    def batch_loss(self, batch: Batch) -> Tensor:
        raise InputError("system=generator only evaluates.")

    def score(self, batch: Batch) -> list[Output]:
        model = self.backbone.model
        inputs = self._padded(batch)
        # A decoder's answer follows its prompt, and an encoder-decoder's follows one start token.
        start = 1 if model.config.is_encoder_decoder else inputs["input_ids"].shape[1]
        first_line = AfterFirstLine(self.tokenizer, start)
        stopping = StoppingCriteriaList([first_line])
        sequences = model.generate(**inputs, max_new_tokens=self.max_answer_tokens, stopping_criteria=stopping)

        outputs = []
        for text, tokens in zip(first_line.texts(sequences), sequences[:, start:].tolist(), strict=True):
            answer, line_break, _ = text.partition("\n")
            output: Output = {"answer": answer.strip()}
            if not line_break and set(tokens).isdisjoint(self.end_tokens):
                output[ANSWER_CUT_OFF] = True
            outputs.append(output)
        return [outputs[sequence] for sequence in batch.sequence_index[:, 0].tolist()]

    def _padded(self, batch: Batch) -> dict[str, Tensor]:
        """A decoder goes on from its last token, so its padding must stand first."""
        side = "right" if self.backbone.model.config.is_encoder_decoder else "left"
        prompts = list(batch.text.ids.split(batch.text.lengths))
        ids = pad_sequence(prompts, batch_first=True, padding_value=-1, padding_side=side)
        is_real = ids >= 0
        return {"input_ids": ids.where(is_real, self.padding), "attention_mask": is_real.long()}


class Generator(LocalLanguageModel):
    """`system=generator`: a language model that is not trained, and whose answer is the first line that it writes."""

    config: GeneratorConfig
    shapes = ("open",)

    @property
    def longest_sequence(self) -> int:
        """A decoder needs room for its answer after the prompt. The encoder counts one token for that itself."""
        room = 0 if self.source.config.is_encoder_decoder else self.config.max_answer_tokens
        return self.config.backbone.most_tokens - room + 1

    def inputs_of(self, example: Example) -> Sequence[Prompt]:
        return self.prompts.rotations_of(example)

    def tables(self, inputs: Inputs) -> Mapping[str, TokenTable]:
        return {TEXT: TokenTable.of(self._prompts_alone(inputs))}

    def _prompts_alone(self, inputs: Inputs) -> Iterator[Encoded]:
        for sequence in self.encoder(inputs):
            length = sequence.token_type_ids.index(1)
            yield Encoded(sequence.ids[:length], [0] * length, sequence.truncated)

    def build_module(self) -> AnswerWriter:
        model = self.source.load(auto_class=language_model_class(self.source.config))
        return AnswerWriter(self.wrap(model), self.config, self.source.tokenizer)

    def execution(self, packed_is_slow: bool) -> str:
        return "padded"

    def check_model(self) -> None:
        super().check_model()
        if self.longest_sequence < self.config.backbone.most_tokens / 4:
            raise InputError(
                f"max_answer_tokens={self.config.max_answer_tokens} leaves too little room for a prompt in "
                f"backbone.max_length={self.config.backbone.max_length}. Lower the first, or raise the second."
            )

    def shown_prompt(self) -> Mapping[str, Any]:
        (continuation,) = self.encoder.continuations(self.prompts.first_prompt(self.data))
        return self.prompts.shown({"given": [continuation.given]})
