"""A classifier of how a marked phrase is used: a linear head on the mean of the phrase's token states."""

from collections.abc import Iterator, Mapping, Sequence
from functools import partial

from torch import Tensor, nn
from transformers import PreTrainedTokenizerBase

from context_probe.encoding import Tokens, TooLongError, encode_all, tokenize, window
from context_probe.module import PairClassifier
from context_probe.records import IdiomPair
from context_probe.task import ContextTask
from imsl.data.tokens import Encoded, TokenTable
from imsl.errors import InputError
from imsl.models.batch import TEXT, Batch

PHRASE = "phrase"  # a table whose ids are 1 on the phrase's tokens


class PhraseClassifier(PairClassifier):
    reads = "tokens"

    def features(self, batch: Batch) -> Tensor:
        pack, is_marked = batch.text, batch.packs[PHRASE].ids[:, None].float()
        return (pack.sum(self.backbone(pack).float() * is_marked) / pack.sum(is_marked))[batch.sequence_index[:, 0]]


class PhraseTask(ContextTask):
    """For one text with a marked phrase. An example without one is classified by the mean over its whole text.

    Args:
        config: The job's config.
        saved: A trained model to rebuild, in place of a new one.

    >>> task_of(*quick, "data=magpie", "system=phrase").create_module().head.out_features
    2
    """

    module_class = PhraseClassifier

    def tables(self, inputs: Sequence[IdiomPair]) -> Mapping[str, TokenTable]:
        length = self.config.backbone.most_tokens
        encode = partial(encode_all, partial(_encode, self.source.tokenizer), length, inputs)
        marked = self.table([length, [(example.texts, example.spans) for example in inputs]], encode, __file__)
        marks, zeros = marked.token_type_ids, 0 * marked.token_type_ids
        tables = {TEXT: marked.ids, PHRASE: marks.astype(marked.ids.dtype)}
        return {name: TokenTable(ids, zeros, marked.offsets, marked.truncated) for name, ids in tables.items()}

    def new_head(self) -> nn.Module:
        return nn.Linear(self.source.config.hidden_size, len(self.output_names))

    def unused_keys(self) -> dict[str, str]:
        keys = ("backbone.pooling", "tuning.dropout")
        return super().unused_keys() | dict.fromkeys(keys, "its head is one linear layer on the phrase's mean state")

    def check(self) -> None:
        examples = self.corpus.splits[self.corpus.headline]
        if len(self.corpus.field_names) > 1 or not any(example.has_span for example in examples):
            raise InputError(
                "This model reads one text with a marked phrase, as data=magpie has, or data=texts with a column "
                "idiom. For other data, use system=classifier."
            )
        super().check()


def _encode(tokenizer: PreTrainedTokenizerBase, max_length: int, examples: Sequence[IdiomPair]) -> Iterator[Encoded]:
    """`token_type_ids` mark the phrase. A long text keeps the tokens nearest to it."""
    frame = tokenizer("a")
    own = [index for index, side in enumerate(frame.sequence_ids()) if side == 0]
    before, after = frame["input_ids"][: own[0]], frame["input_ids"][own[-1] + 1 :]
    budget, tokens = max_length - len(before + after), tokenize(tokenizer, [e.idiom_text for e in examples])
    for example in examples:
        text = tokens[example.idiom_text]
        text = text if text.ids else Tokens([tokenizer.unk_token_id or 0], [(0, 0)])
        marked = set(text.covering(example.spans[0]) or range(min(budget, len(text.ids))))
        if len(needed := range(min(marked), max(marked) + 1)) > budget:
            what = f"{example.origin or example.id}: the marked words"
            raise TooLongError(what, max_length, max_length + len(needed) - budget)
        kept = window(len(text.ids), needed, min(budget, len(text.ids)))
        marks = [int(index in marked) for index in range(kept.start, kept.stop)]
        yield Encoded(
            before + text.ids[kept] + after, [0] * len(before) + marks + [0] * len(after), len(text.ids) > budget
        )
