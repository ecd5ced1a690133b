"""`[CLS] O1 [SEP] H [SEP] O2 [SEP]` as tokens. A decoder gets the three texts joined by spaces."""

from collections.abc import Sequence
from dataclasses import dataclass

from transformers import PreTrainedTokenizerBase

from imsl.core.errors import require_choice
from imsl.core.tokens import Encoded, share_budget, token_ids

Triple = tuple[str, str, str]  # first observation, hypothesis, second observation


@dataclass(frozen=True)
class TripleEncoder:
    max_length: int
    truncate: str  # "longest" cuts the longest texts first; "hypothesis" spares the observations while it can
    decoder: bool

    def __post_init__(self) -> None:
        require_choice("stories.truncate", self.truncate, ("longest", "hypothesis"))

    def __call__(self, tokenizer: PreTrainedTokenizerBase, triples: Sequence[Triple]) -> list[Encoded]:
        if self.decoder:
            triples = [(obs1, f" {hypothesis}", f" {obs2}") for obs1, hypothesis, obs2 in triples]
            start, separator = _present(tokenizer.bos_token_id), []
        else:
            start = _present(tokenizer.cls_token_id)
            separator = _present(tokenizer.sep_token_id) or _present(tokenizer.eos_token_id)
        ids = token_ids(tokenizer, (text for triple in triples for text in triple))
        budget = self.max_length - len(start) - 3 * len(separator)
        encoded = []
        for triple in triples:
            lengths = [len(ids[text]) for text in triple]
            kept = self._kept(lengths, budget)
            obs1, hypothesis, obs2 = (ids[text][:count] + separator for text, count in zip(triple, kept, strict=True))
            marks = [0] * len(start + obs1) + [1] * len(hypothesis) + [0] * len(obs2)
            encoded.append(Encoded(start + obs1 + hypothesis + obs2, marks, kept != lengths))
        return encoded

    def _kept(self, lengths: list[int], budget: int) -> list[int]:
        if sum(lengths) <= budget:
            return lengths
        room = budget - lengths[0] - lengths[2]
        if self.truncate == "hypothesis" and room > 0:
            return [lengths[0], room, lengths[2]]
        return share_budget(lengths, budget)


def _present(token: int | None) -> list[int]:
    return [] if token is None else [token]
