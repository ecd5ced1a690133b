"""A classifier of how a marked phrase is used: a linear head on the mean of the phrase's token states."""

from collections.abc import Iterator, Mapping, Sequence
from functools import partial

from torch import Tensor, nn
from transformers import PreTrainedTokenizerBase

from imsl.data.examples import Example
from imsl.data.tokens import Encoded, TokenTable
from imsl.errors import InputError
from imsl.models.batch import TEXT, Batch
from imsl.systems.classifier import Classifier, ClassifierModule
from imsl.systems.encoding.items import Inputs
from imsl.systems.encoding.texts import LocatedTokens, TooLongError, encode_all, tokenize, window

PHRASE = "phrase"  # a table beside the text's own, whose ids are 1 on the phrase's tokens and else 0


class PhraseModule(ClassifierModule):
    reads = "tokens"

    def features(self, batch: Batch) -> Tensor:
        pack = batch.text
        is_marked = batch.packs[PHRASE].ids[:, None].float()
        states = self.backbone(pack).float()
        means = pack.sum(states * is_marked) / pack.sum(is_marked)
        return means[batch.sequence_index[:, 0]]


class PhraseClassifier(Classifier):
    """For one text with a marked phrase. An example without one is classified by the mean over its whole text."""

    module_class = PhraseModule
    pools = False
    has_head_dropout = False

    def new_head(self, width: int, outputs: int) -> nn.Module:
        return nn.Linear(width, outputs)

    def tables(self, inputs: Inputs) -> Mapping[str, TokenTable]:
        length = self.config.backbone.most_tokens
        encode = partial(encode_all, partial(_encode, self.source.tokenizer), length, list(inputs.values()))
        table = self.cached_table([length, list(inputs)], encode, __file__)

        # The cache holds the marks as token types. The backbone must not see them, so they move to their own table.
        marks = table.token_type_ids.astype(table.ids.dtype)
        no_types = 0 * table.token_type_ids
        return {
            TEXT: TokenTable(table.ids, no_types, table.offsets, table.truncated),
            PHRASE: TokenTable(marks, no_types, table.offsets, table.truncated),
        }

    def check(self) -> None:
        if len(self.corpus.field_names) > 1 or not self.corpus.has_phrases:
            raise InputError(
                "This model reads one text with a marked phrase, as data=magpie has, or data=texts with a column "
                "idiom. For other data, use system=classifier."
            )
        super().check()


def _encode(tokenizer: PreTrainedTokenizerBase, max_length: int, examples: Sequence[Example]) -> Iterator[Encoded]:
    """Each text's tokens, whose types are 1 on the phrase. A long text keeps the tokens nearest to its phrase."""
    # The special tokens that the tokenizer puts around a text, as a one-word text shows them.
    frame = tokenizer("a")
    word_places = [index for index, side in enumerate(frame.sequence_ids()) if side == 0]
    before = frame["input_ids"][: word_places[0]]
    after = frame["input_ids"][word_places[-1] + 1 :]
    budget = max_length - len(before + after)

    tokens_by_text = tokenize(tokenizer, [example.idiom_text for example in examples])
    for example in examples:
        tokens = tokens_by_text[example.idiom_text]
        if not tokens.ids:  # a mean needs at least one token
            tokens = LocatedTokens([tokenizer.unk_token_id or 0], [(0, 0)])
        size = min(budget, len(tokens.ids))
        marked = set(tokens.covering(example.spans[0]) or range(size))
        needed = range(min(marked), max(marked) + 1)
        if len(needed) > budget:
            what = f"{example.origin or example.id}: the marked words"
            raise TooLongError(what, max_length, max_length + len(needed) - budget)

        kept = window(len(tokens.ids), needed, size)
        marks = [int(index in marked) for index in range(kept.start, kept.stop)]
        token_types = [0] * len(before) + marks + [0] * len(after)
        yield Encoded(before + tokens.ids[kept] + after, token_types, len(tokens.ids) > budget)
