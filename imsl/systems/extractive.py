"""A model for extractive question answering, whose answer is a span of the passage (Devlin et al. 2019)."""

import math
from collections.abc import Iterator, Sequence
from itertools import chain
from typing import NamedTuple

import torch
from torch import Tensor
from transformers import AutoModelForQuestionAnswering

from imsl.data.doubts import IN_WINDOWS
from imsl.data.examples import Example, Output, Span
from imsl.data.open_questions import open_metrics
from imsl.data.tokens import Encoded, TokenTable, forget_settings
from imsl.errors import InputError
from imsl.models.batch import TEXT, Batch, Item
from imsl.models.classes import head_kind
from imsl.systems.model import ModelSystem
from imsl.training.datamodule import EncodedData
from imsl.training.module import SystemModule
from imsl.training.repairs import TrainingExample

# Tables that give each token's first character in the passage, and the one after its last.
STARTS = "starts"
ENDS = "ends"
OUTSIDE = -1  # their value for a token that is not of the passage
LONGEST_ANSWER = 30  # tokens, as in SQuAD's usual scripts
MOST_OVERLAP = 128  # tokens that two windows of a long passage share
IMPOSSIBLE = math.log(1e-9)  # for an answer that the passage does not hold


class Window(NamedTuple):
    """The question with as much of the passage as the model reads at once."""

    tokens: Encoded
    starts: list[int]
    ends: list[int]


class SpanFinder(SystemModule):
    """An item has a sequence for each window of its passage."""

    reads = "logits"
    metrics = staticmethod(open_metrics)

    def forward(self, batch: Batch) -> Tensor:
        """[2, sequences, tokens]: the logits for each token to start the answer, and to end it. Padding has 0."""
        pack = batch.text
        inputs = {"input_ids": pack.pad(pack.ids), "attention_mask": pack.attention_mask}
        if self.backbone.has_token_types:
            inputs["token_type_ids"] = pack.pad(pack.token_type_ids)
        found = self.backbone.model(**inputs)
        return torch.stack([found.start_logits, found.end_logits]).float() * pack.attention_mask

    def batch_loss(self, batch: Batch) -> Tensor:
        raise InputError("An extractive model is only evaluated.")

    def score(self, batch: Batch) -> list[Output]:
        logits = self(batch).cpu()
        starts = batch.text.pad(batch.packs[STARTS].ids, OUTSIDE).cpu()
        ends = batch.text.pad(batch.packs[ENDS].ids, OUTSIDE).cpu()

        outputs = []
        for item, origins, sequences in zip(batch.items, batch.origins, batch.sequence_index.tolist(), strict=True):
            example = origins[0].example
            windows = sequences[: len(item.rows)]
            spans = [_Spans.of(logits[:, window], starts[window], ends[window]) for window in windows]
            output = _probability(example, spans) if example.candidates else _best_answer(example, spans)
            outputs.append(output | {IN_WINDOWS: True} if len(windows) > 1 else output)
        return outputs


class _Spans(NamedTuple):
    """Those that one window allows. Each matrix is [first token, last token], and is -inf for any other span."""

    logits: Tensor
    log_probabilities: Tensor
    starts: Tensor
    ends: Tensor

    @classmethod
    def of(cls, logits: Tensor, starts: Tensor, ends: Tensor) -> "_Spans":
        in_passage = starts != OUTSIDE
        is_allowed = (in_passage[:, None] & in_passage).triu().tril(LONGEST_ANSWER - 1)
        # Such a model points to its first token where a window lacks the answer, so that one has a probability too.
        competes = in_passage.clone()
        competes[0] = True
        of_start, of_end = logits.masked_fill(~competes, -math.inf).log_softmax(1)
        return cls(
            (logits[0][:, None] + logits[1]).masked_fill(~is_allowed, -math.inf),
            (of_start[:, None] + of_end).masked_fill(~is_allowed, -math.inf),
            starts,
            ends,
        )

    def best(self) -> Span:
        """The characters of the span with the highest logits."""
        first, last = divmod(int(self.logits.argmax()), len(self.starts))
        return int(self.starts[first]), int(self.ends[last])

    def log_probabilities_of(self, answer: str, passage: str) -> Iterator[float]:
        """For each span whose text is the answer."""
        last_tokens = {end: token for token, end in enumerate(self.ends.tolist())}
        for first, start in enumerate(self.starts.tolist()):
            if start != OUTSIDE and passage.startswith(answer, start) and start + len(answer) in last_tokens:
                yield float(self.log_probabilities[first, last_tokens[start + len(answer)]])


def _best_answer(example: Example, windows: Sequence[_Spans]) -> Output:
    best_window = max(windows, key=lambda spans: float(spans.logits.max()))
    if best_window.logits.max() == -math.inf:  # there is no passage
        return {"answer": ""}
    start, end = best_window.best()
    return {"answer": example.fields["passage"][start:end].strip()}


def _probability(example: Example, windows: Sequence[_Spans]) -> Output:
    """For an attribution, the log-probability of the likeliest span that has the text of the one candidate."""
    found = [IMPOSSIBLE]
    for spans in windows:
        found += spans.log_probabilities_of(example.candidates[0], example.fields["passage"])
    return {"scores": (max(found),)}


class Extractive(ModelSystem):
    """What `imsl probe` makes of a model with transformers' head for question answering."""

    shapes = ("open",)
    pools = False

    def encode(self, training: Sequence[TrainingExample]) -> EncodedData:
        windows: list[Window] = []
        items: dict[tuple[str, ...], Item] = {}
        for example in chain(*self.data.evaluation.values()):
            if example.all_texts not in items:
                own = self._windows(example)
                items[example.all_texts] = Item(tuple(range(len(windows), len(windows) + len(own))), (0.0,) * len(own))
                windows += own
        forget_settings(self.source.tokenizer)

        tables = {
            TEXT: TokenTable.of(window.tokens for window in windows),
            STARTS: TokenTable.of(window.tokens._replace(ids=window.starts) for window in windows),
            ENDS: TokenTable.of(window.tokens._replace(ids=window.ends) for window in windows),
        }
        evaluation = {}
        for name, examples in self.data.evaluation.items():
            evaluation[name] = [items[example.all_texts] for example in examples]
        return EncodedData(tables, [], evaluation)

    def _windows(self, example: Example) -> list[Window]:
        """A passage that is too long is read in several, which overlap so that no answer is cut in two."""
        passage, question = example.texts
        tokenizer = self.source.tokenizer
        max_length = self.config.backbone.most_tokens
        asked = tokenizer(question, add_special_tokens=False, split_special_tokens=True, verbose=False)["input_ids"]
        room = max_length - len(asked) - tokenizer.num_special_tokens_to_add(pair=True)
        if room < max_length / 4:
            raise InputError(
                f"{example.origin or example.id}: the question has {len(asked):,} tokens, which leaves too little "
                f"room for its passage in backbone.max_length={max_length}. Shorten it."
            )

        found = tokenizer(
            [question],
            [passage],
            truncation="only_second",
            max_length=max_length,
            stride=min(MOST_OVERLAP, room // 2),
            return_overflowing_tokens=True,
            return_offsets_mapping=True,
            return_token_type_ids=True,
            split_special_tokens=True,
        )
        windows = []
        for number, ids in enumerate(found["input_ids"]):
            starts = []
            ends = []
            for (start, end), side in zip(found["offset_mapping"][number], found.sequence_ids(number), strict=True):
                # Some tokenizers count the space before a word as part of its first token.
                starts.append(end - len(passage[start:end].lstrip()) if side == 1 else OUTSIDE)
                ends.append(end if side == 1 else OUTSIDE)
            windows.append(Window(Encoded(ids, found["token_type_ids"][number]), starts, ends))
        return windows

    def build_module(self) -> SpanFinder:
        model = self.source.load(auto_class=AutoModelForQuestionAnswering)
        backbone = self.wrap(model.requires_grad_(False), tune=False)
        backbone.has_token_types = "token_type_ids" in self.source.tokenizer.model_input_names
        return SpanFinder(backbone, self.config)

    def execution(self, packed_is_slow: bool) -> str:
        return "padded"

    def check(self) -> None:
        if head_kind(self.source.config) != "extractive":
            raise InputError(
                f"{self.source.name} cannot answer in words. Open questions need a language model, or a model for "
                "extractive question answering, such as distilbert/distilbert-base-cased-distilled-squad."
            )
        super().check()
