"""A language model that answers with the option whose text it finds likeliest after the prompt."""

import inspect
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain

import torch
from scipy.special import softmax
from torch import Tensor
from torch.nn.functional import cross_entropy
from torch.nn.utils.rnn import pad_sequence
from transformers import PreTrainedModel

from imsl.config.schema import JobConfig
from imsl.config.types import Flag
from imsl.data.runs import winner
from imsl.data.tokens import TokenTable
from imsl.errors import InputError
from imsl.fast.packing import Packed
from imsl.models.backbone import Backbone
from imsl.models.batch import TEXT, Batch, Item, Pack
from imsl.models.classes import head_kind
from imsl.models.logits import keep_logits_in_float32
from imsl.models.pretrained import language_model_class
from imsl.prompting.encoding import PromptEncoder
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
        model, comes_before = self.backbone.model, is_answer.roll(-1)
        if isinstance(self.backbone.execution, Packed):
            return model.get_output_embeddings()(self.backbone(pack)[comes_before])
        if not model.config.is_encoder_decoder:
            return _padded_logits(model, pack, comes_before)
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


def _within_budget(pack: Pack, budget: int) -> Iterator[Pack]:
    """Its sequences in order, in parts of at most `budget` tokens. A longer sequence is a part by itself.

    A pack holds whole examples, and one example repeats its prompt for every option and rotation.
    """
    if len(pack.ids) <= budget:
        yield pack
        return
    first, tokens = 0, 0
    for index, length in enumerate(pack.lengths):
        if tokens and tokens + length > budget:
            yield pack.select(range(first, index))
            first, tokens = index, 0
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


class LikelihoodTask(PromptedTask, ModelTask):
    config: LikelihoodConfig
    # 2: the output layer is float32, options fill a blank, a cut prompt keeps its frame, and options that depend on
    # their order are not rotated.
    results_version = 2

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
        rows_of = _table_rows(chain.from_iterable(chain.from_iterable(self.prompts.values())))

        def item(rotations: Sequence[Prompt]) -> Item:
            rows, numbers = list[int](), list[int]()
            for number, prompt in enumerate(rotations):
                rows += rows_of[prompt]
                numbers += [number] * len(prompt.answers)
            return Item(tuple(rows), tuple(numbers))

        evaluation = {name: list(map(item, prompts)) for name, prompts in self.prompts.items()}
        encoder = PromptEncoder(
            self.source.tokenizer,
            self.config.backbone.most_tokens,
            is_chat=self.config.prompt.chat,
            is_encoder_decoder=self.source.config.is_encoder_decoder,
        )
        return EncodedData({TEXT: TokenTable.of(encoder(rows_of))}, [], evaluation)
