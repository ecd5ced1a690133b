"""A language model that answers with the option whose text it finds likeliest after the prompt."""

from collections.abc import Iterator, Sequence
from functools import partial

from scipy.special import softmax
from torch import Tensor
from torch.nn.functional import cross_entropy
from torch.nn.utils.rnn import pad_sequence
from transformers import PreTrainedTokenizerBase

from imsl.config.schema import JobConfig
from imsl.config.types import Flag
from imsl.data.runs import winner
from imsl.data.tokens import Encoded, TokenTable, in_chunks
from imsl.errors import InputError
from imsl.fast.packing import Packed
from imsl.models.backbone import Backbone
from imsl.models.batch import TEXT, Batch, Item, Pack
from imsl.models.classes import head_kind
from imsl.models.pretrained import language_model_class
from imsl.prompting.metrics import rotated_back
from imsl.prompting.task import PromptedConfig, PromptedTask
from imsl.prompting.templates import Prompt
from imsl.training.datamodule import EncodedData
from imsl.training.module import Output, TaskModule
from imsl.training.task import AnyData, ModelTask


class LikelihoodConfig(PromptedConfig):
    normalise: Flag = False


class LikelihoodScorer(TaskModule):
    """An item has a sequence for each rotation and option, whose `token_type_ids` are 1 on the answer's tokens.

    Its targets are the numbers of those rotations.
    """

    reads = "logits"

    def __init__(self, backbone: Backbone, config: JobConfig, normalise: bool, has_classes: bool) -> None:
        super().__init__(backbone, config)
        self.normalise, self.has_classes = normalise, has_classes

    def forward(self, batch: Batch) -> Tensor:
        """The log-likelihood of each sequence's answer, [examples, sequences]."""
        pack = batch.text
        is_answer = pack.token_type_ids.bool()
        losses = cross_entropy(self._logits(pack, is_answer).float(), pack.ids[is_answer], reduction="none")
        return -pack.sum(losses.new_zeros(len(pack.ids)).masked_scatter(is_answer, losses))[batch.sequence_index]

    def _logits(self, pack: Pack, is_answer: Tensor) -> Tensor:
        """[answer tokens, vocabulary]: what the model expects at each of them."""
        model, comes_before = self.backbone.model, is_answer.roll(-1)
        if isinstance(self.backbone.execution, Packed):
            return model.get_output_embeddings()(self.backbone(pack)[comes_before])
        if not model.config.is_encoder_decoder:
            logits = model(input_ids=pack.pad(pack.ids), attention_mask=pack.attention_mask).logits
            return logits[pack.sequence_ids[comes_before], pack.positions[comes_before]]
        sequences = list(zip(pack.ids.split(pack.lengths), is_answer.split(pack.lengths), strict=True))
        read = pad_sequence([ids[~own] for ids, own in sequences], batch_first=True, padding_value=-1)
        written = pad_sequence([ids[own] for ids, own in sequences], batch_first=True, padding_value=-100)
        return model(input_ids=read.clamp(min=0), attention_mask=read >= 0, labels=written).logits[written >= 0]

    def batch_loss(self, batch: Batch) -> Tensor:
        raise InputError("system=likelihood only evaluates. To train a language model, use system=classifier.")

    def score(self, batch: Batch) -> list[Output]:
        totals, lengths = self(batch), batch.text.sum(batch.text.token_type_ids)[batch.sequence_index]
        outputs = []
        for item, plain, normalised in zip(batch.items, totals.tolist(), (totals / lengths).tolist(), strict=True):
            count, deciding = item.targets.count(0), normalised if self.normalise else plain
            places = [winner(deciding[start : start + count]) for start in range(0, len(item.rows), count)]
            scores = softmax(deciding[:count]).tolist() if self.has_classes else deciding[:count]
            both = {"plain_scores": plain[:count], "normalised_scores": normalised[:count]}
            outputs.append({"scores": tuple(scores), **both, **rotated_back(places, count)})
        return outputs


class LikelihoodTask(PromptedTask, ModelTask):
    config: LikelihoodConfig

    def prepared(self, data: AnyData) -> AnyData:
        data.encode_with(self._encoded)
        return super().prepared(data)

    def unused_keys(self) -> dict[str, str]:
        unused = {"backbone.pooling": "it has no head", "init": "a run is no language model"}
        if "{options}" not in (self.config.prompt.own_template or ""):
            unused["prompt.rotate"] = "the template lists no {options}"
        return super().unused_keys() | unused

    def execution(self, packed_is_slow: bool) -> str:
        return "padded" if self.source.config.is_encoder_decoder else super().execution(packed_is_slow)

    def check(self) -> None:
        if head_kind(self.source.config) != "language_model":
            raise InputError(f"system=likelihood needs a language model, and {self.source.name} is none.")
        if self.config.prompt.chat and not self.source.tokenizer.chat_template:
            raise InputError(f"prompt.chat=true needs a chat template, and {self.source.name} has none.")
        super().check()

    def build_module(self) -> LikelihoodScorer:
        backbone = self.wrap(self.source.load(auto_class=language_model_class(self.source.config)))
        module = LikelihoodScorer(backbone, self.config, self.config.normalise, bool(self.data.summary.classes))
        module.measure_with(self.figures)
        return module

    def _encoded(self) -> EncodedData:
        row_of: dict[tuple[str, str], int] = {}

        def item(prompts: Sequence[Prompt]) -> Item:
            asked = [(n, self._text(prompt), prompt.answers) for n, prompt in enumerate(prompts)]
            pairs = [(n, (text, answer)) for n, text, answers in asked for answer in answers]
            return Item(tuple(row_of.setdefault(p, len(row_of)) for _, p in pairs), tuple(n for n, _ in pairs))

        evaluation = {name: list(map(item, prompts)) for name, prompts in self.prompts.items()}
        encode = partial(_encode, self.source.tokenizer, self._layout, self.config.backbone.most_tokens)
        return EncodedData({TEXT: TokenTable.of(in_chunks(encode, list(row_of)))}, [], evaluation)

    @property
    def _layout(self) -> str:
        return "apart" if self.source.config.is_encoder_decoder else "chat" if self.config.prompt.chat else "text"

    def _text(self, prompt: Prompt) -> str:
        if not self.config.prompt.chat:
            return prompt.text
        return self.source.tokenizer.apply_chat_template(prompt.messages, tokenize=False, add_generation_prompt=True)


def _encode(
    tokenizer: PreTrainedTokenizerBase, layout: str, max_length: int, pairs: Sequence[tuple[str, str]]
) -> Iterator[Encoded]:
    """A prompt that is too long loses its start, where the solved examples are."""

    def tokens(texts: Sequence[str], special: bool = False) -> list[list[int]]:
        options = {"add_special_tokens": special, "split_special_tokens": layout != "chat", "verbose": False}
        return tokenizer(list(texts), **options)["input_ids"]

    prompts = tokens([prompt for prompt, _ in pairs], special=layout == "apart")
    if layout == "text":
        # Together, since a tokenizer may treat the start of a text, and the space before a word, in its own way.
        wholes = tokens([f"{prompt} {answer}".lstrip() for prompt, answer in pairs])
        answers = [whole[len(prompt) :] for prompt, whole in zip(prompts, wholes, strict=True)]
    else:
        answers = tokens([answer for _, answer in pairs])
    # A first token is needed to predict from, and most models are trained with one.
    first = tokenizer.eos_token_id if tokenizer.bos_token_id is None else tokenizer.bos_token_id
    always = layout == "text" and tokens(["a"], special=True)[0][0] == tokenizer.bos_token_id
    for prompt, answer, (_, text) in zip(prompts, answers, pairs, strict=True):
        start = [first] if always or not prompt else []
        if not answer or (room := max_length - len(start) - len(answer)) < 1:
            raise InputError(
                f"The answer {text[:60]!r} has {len(answer)} tokens, and backbone.max_length is {max_length}."
            )
        read = start + prompt[-room:]
        yield Encoded(read + answer, [0] * len(read) + [1] * len(answer), len(prompt) > room)
