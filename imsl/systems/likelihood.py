"""A language model that answers with the option whose text it finds likeliest after the prompt."""

import inspect
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cached_property, partial
from itertools import chain
from typing import Annotated, Any

import torch
from scipy.special import softmax
from torch import Tensor
from torch.nn.functional import cross_entropy
from torch.nn.utils.rnn import pad_sequence
from transformers import PreTrainedModel

from imsl.config.schema import JobConfig
from imsl.config.types import Flag, Location, ReadIf
from imsl.data.examples import Example, Output
from imsl.data.runs import winner
from imsl.data.tokens import TokenTable
from imsl.errors import InputError
from imsl.fast.packing import Packed
from imsl.inputs.job_data import JobData
from imsl.models.backbone import Backbone
from imsl.models.batch import TEXT, Batch, Item, Pack
from imsl.models.classes import head_kind
from imsl.models.logits import keep_logits_in_float32
from imsl.models.pretrained import language_model_class
from imsl.prompting.encoding import PromptEncoder
from imsl.prompting.metrics import language_model_metrics, rotated_back
from imsl.prompting.templates import Prompt, PromptConfig
from imsl.systems.model import ModelSystem
from imsl.systems.prompts import NEEDS_CLASSES, PromptedConfig, Prompts
from imsl.training.datamodule import EncodedData
from imsl.training.module import SystemModule
from imsl.training.repairs import TrainingExample


class LikelihoodConfig(PromptedConfig):
    """conf/system/likelihood.yaml says what each key means."""

    normalise: Flag = False
    init: Annotated[Location, ReadIf(lambda system: False, "a run is no language model")] = None
    prompt: Annotated[
        PromptConfig,
        NEEDS_CLASSES,
        ReadIf(
            lambda system: "{options}" in (system.config.prompt.own_template or ""),
            "the template lists no {options}",
            key="rotate",
        ),
    ]


class LikelihoodScorer(SystemModule):
    """An item has a sequence for each rotation and option, whose `token_type_ids` are 1 on the answer's tokens.

    Its targets are the numbers of those rotations.
    """

    reads = "logits"

    def __init__(self, backbone: Backbone, config: JobConfig, normalise: bool, has_classes: bool) -> None:
        super().__init__(backbone, config)
        self.normalise = normalise
        self.has_classes = has_classes
        self.measure_with(partial(language_model_metrics, has_classes=has_classes))
        # Here, so that the plain path which a trial compares with has it too.
        keep_logits_in_float32(backbone.model, backbone.model.get_output_embeddings())

    def forward(self, batch: Batch) -> Tensor:
        """The log-likelihood of each sequence's answer, [examples, sequences]."""
        parts = _within_budget(batch.text, int(self.config.batch.evaluation_tokens))
        return torch.cat([self._log_likelihoods(part) for part in parts])[batch.sequence_index]

    def _log_likelihoods(self, pack: Pack) -> Tensor:
        is_answer = pack.token_type_ids.bool()
        losses = cross_entropy(self._logits(pack, is_answer).float(), pack.ids[is_answer], reduction="none")
        return -pack.sum(losses.new_zeros(len(pack.ids)).masked_scatter(is_answer, losses))

    def _logits(self, pack: Pack, is_answer: Tensor) -> Tensor:
        """[answer tokens, vocabulary]: what the model expects at each of them."""
        model = self.backbone.model
        comes_before = is_answer.roll(-1)  # a decoder predicts each token at the one before it
        if isinstance(self.backbone.execution, Packed):
            return model.get_output_embeddings()(self.backbone(pack)[comes_before])
        if not model.config.is_encoder_decoder:
            return _padded_logits(model, pack, comes_before)

        # An encoder-decoder reads the prompt, and writes the answer.
        sequences = list(zip(pack.ids.split(pack.lengths), is_answer.split(pack.lengths), strict=True))
        read = pad_sequence([ids[~own] for ids, own in sequences], batch_first=True, padding_value=-1)
        written = pad_sequence([ids[own] for ids, own in sequences], batch_first=True, padding_value=-100)
        return model(input_ids=read.clamp(min=0), attention_mask=read >= 0, labels=written).logits[written >= 0]

    def batch_loss(self, batch: Batch) -> Tensor:
        raise InputError("system=likelihood only evaluates. To train a language model, use system=classifier.")

    def score(self, batch: Batch) -> list[Output]:
        totals = self(batch)
        answer_lengths = batch.text.sum(batch.text.token_type_ids)[batch.sequence_index]
        per_token = totals / answer_lengths

        outputs = []
        for item, plain, normalised in zip(batch.items, totals.tolist(), per_token.tolist(), strict=True):
            options = item.targets.count(0)  # the sequences of rotation 0
            deciding = normalised if self.normalise else plain
            places = [winner(deciding[start : start + options]) for start in range(0, len(item.rows), options)]
            # The answer is that to the first rotation, which has the options in the order of the data.
            scores = softmax(deciding[:options]).tolist() if self.has_classes else deciding[:options]
            both = {"plain_scores": plain[:options], "normalised_scores": normalised[:options]}
            outputs.append({"scores": tuple(scores), **both, **rotated_back(places, options)})
        return outputs


def _within_budget(pack: Pack, budget: int) -> Iterator[Pack]:
    """Its sequences in order, in parts of at most `budget` tokens. A longer sequence is a part by itself.

    A pack holds whole examples, and one example repeats its prompt for every option and rotation.
    """
    if len(pack.ids) <= budget:
        yield pack
        return
    first = 0
    tokens = 0
    for index, length in enumerate(pack.lengths):
        if tokens and tokens + length > budget:
            yield pack.select(range(first, index))
            first = index
            tokens = 0
        tokens += length
    yield pack.select(range(first, len(pack.lengths)))


def _padded_logits(model: PreTrainedModel, pack: Pack, is_wanted: Tensor) -> Tensor:
    """A decoder's logits at some of the tokens. Those of a whole long prompt would take gigabytes."""
    inputs = {"input_ids": pack.pad(pack.ids), "attention_mask": pack.attention_mask}
    columns = pack.positions[is_wanted]
    if "logits_to_keep" in inspect.signature(model.forward).parameters:
        inputs["logits_to_keep"], columns = columns.unique(return_inverse=True)
    return model(**inputs).logits[pack.sequence_ids[is_wanted], columns]


def _table_rows(prompts: Iterable[Prompt]) -> dict[Prompt, list[int]]:
    """For each distinct prompt, the rows of its answers in a table that has them all in this order."""
    rows_of: dict[Prompt, list[int]] = {}
    first_row = 0
    for prompt in dict.fromkeys(prompts):
        # Equal options share a row, or rounding would break their tie.
        row_of: dict[Prompt, int] = {}
        places = range(len(prompt.answers))
        rows_of[prompt] = [row_of.setdefault(prompt.for_option(place), first_row + place) for place in places]
        first_row += len(places)
    return rows_of


def _item(rotations: Sequence[Prompt], rows_of: Mapping[Prompt, Sequence[int]]) -> Item:
    """An example's item, whose targets say which rotation each of its sequences belongs to."""
    rows: list[int] = []
    numbers: list[int] = []
    for number, prompt in enumerate(rotations):
        rows += rows_of[prompt]
        numbers += [number] * len(prompt.answers)
    return Item(tuple(rows), tuple(numbers))


class Likelihood(ModelSystem):
    """`system=likelihood`: a language model that is not trained, and whose answer is its likeliest option."""

    config: LikelihoodConfig
    pools = False
    # 2: the output layer is float32, options fill a blank, a cut prompt keeps its frame, and options that depend on
    # their order are not rotated.
    results_version = 2

    @cached_property
    def prompts(self) -> Prompts:
        return Prompts(self.config, self.corpus, replies=False)

    def rotations_of(self, example: Example) -> list[Prompt]:
        """The example's prompt for each order of its options."""
        return self.prompts.prompter.prompts(self.prompts.question(example))

    def encode(self, training: Sequence[TrainingExample]) -> EncodedData:
        rotations = {}
        for name, examples in self.data.evaluation.items():
            rotations[name] = [self.rotations_of(example) for example in examples]
        of_all_examples = chain(*rotations.values())
        rows_of = _table_rows(chain.from_iterable(of_all_examples))

        evaluation = {}
        for name, by_example in rotations.items():
            evaluation[name] = [_item(prompts, rows_of) for prompts in by_example]
        encoder = PromptEncoder(
            self.source.tokenizer,
            self.config.backbone.most_tokens,
            is_chat=self.config.prompt.chat,
            is_encoder_decoder=self.source.config.is_encoder_decoder,
        )
        return EncodedData({TEXT: TokenTable.of(encoder(rows_of))}, [], evaluation)

    def build_module(self) -> LikelihoodScorer:
        model = self.source.load(auto_class=language_model_class(self.source.config))
        return LikelihoodScorer(self.wrap(model), self.config, self.config.normalise, bool(self.classes))

    def execution(self, packed_is_slow: bool) -> str:
        return "padded" if self.source.config.is_encoder_decoder else super().execution(packed_is_slow)

    def seen_rows(self, data: JobData) -> frozenset[str]:
        return super().seen_rows(data) | self.prompts.seen_rows(data)

    def check(self) -> None:
        if head_kind(self.source.config) != "language_model":
            raise InputError(f"system=likelihood needs a language model, and {self.source.name} is none.")
        if self.config.prompt.chat and not self.source.tokenizer.chat_template:
            raise InputError(f"prompt.chat=true needs a chat template, and {self.source.name} has none.")
        super().check()
        self.prompts.check(self.data)

    def other_inputs(self) -> Mapping[str, Any]:
        return {"template": self.prompts.prompter.template}

    def notes(self) -> list[str]:
        return super().notes() + self.prompts.notes(self.data)
