"""A candidate and the two fields of its example as one token sequence."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import chain

from transformers import PreTrainedTokenizerBase

from imsl.data.examples import Example
from imsl.data.tokens import Encoded, encode_texts, pair_frame, share_budget, token_ids

Triple = tuple[str, str, str]  # the context or first observation, a candidate, and the question or second observation


def two_texts(example: Example) -> tuple[str, str]:
    """The two fields of a choice. One that it lacks is empty."""
    first, second = (*example.texts, "", "")[:2]
    return first, second


@dataclass(frozen=True)
class TripleEncoder:
    """`[CLS] O1 [SEP] H [SEP] O2 [SEP]`. A decoder gets the three texts joined by spaces."""

    max_length: int
    truncate: str  # "longest" cuts the longest texts first; "hypothesis" spares the observations while it can
    decoder: bool

    def __call__(self, tokenizer: PreTrainedTokenizerBase, triples: Sequence[Triple]) -> list[Encoded]:
        if self.decoder:
            triples = [(obs1, f" {hypothesis}", f" {obs2}") for obs1, hypothesis, obs2 in triples]
            start = _present(tokenizer.bos_token_id)
            separator = []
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
            token_type_ids = [0] * len(start + obs1) + [1] * len(hypothesis) + [0] * len(obs2)
            encoded.append(Encoded(start + obs1 + hypothesis + obs2, token_type_ids, kept != lengths))
        return encoded

    def _kept(self, lengths: list[int], budget: int) -> list[int]:
        """How many tokens each of the three texts keeps."""
        if sum(lengths) <= budget:
            return lengths
        room = budget - lengths[0] - lengths[2]
        if self.truncate == "hypothesis" and room > 0:
            return [lengths[0], room, lengths[2]]
        return share_budget(lengths, budget)


@dataclass(frozen=True)
class NliEncoder(TripleEncoder):
    """A premise of two texts and a hypothesis of the third, in the tokenizer's own frame for a pair."""

    hypothesis: str  # the text that the NLI model is asked about: `hypothesis`, or `obs2`

    def __call__(self, tokenizer: PreTrainedTokenizerBase, triples: Sequence[Triple]) -> list[Encoded]:
        before, between, after = pair_frame(tokenizer)
        budget = self.max_length - len(before + between + after)
        # A triple is (obs1, candidate, obs2). The premise is obs1, continued by whichever text is not judged.
        judges_candidate = self.hypothesis == "hypothesis"
        if judges_candidate:
            triples = [(obs1, candidate, f" {obs2}") for obs1, candidate, obs2 in triples]
        else:
            triples = [(obs1, f" {candidate}", obs2) for obs1, candidate, obs2 in triples]
        ids_of_text = token_ids(tokenizer, chain(*triples))

        encoded = []
        for triple in triples:
            whole = [ids_of_text[text] for text in triple]
            lengths = [len(ids) for ids in whole]
            kept = self._kept(lengths, budget)
            obs1, candidate, obs2 = (ids[:count] for ids, count in zip(whole, kept, strict=True))

            if judges_candidate:
                premise = before + obs1 + obs2 + between
                hypothesis = candidate + after
            else:
                premise = before + obs1 + candidate + between
                hypothesis = obs2 + after
            token_types = [0] * len(premise) + [1] * len(hypothesis)
            encoded.append(Encoded(premise + hypothesis, token_types, truncated=kept != lengths))
        return encoded


@dataclass(frozen=True)
class CandidateEncoder(TripleEncoder):
    """The tokenizer's own pair: the first text, and the other two joined in the order in which they are read."""

    encoding: str  # in a `story` the hypothesis comes before obs2, and a `question` comes before its candidate

    def __call__(self, tokenizer: PreTrainedTokenizerBase, triples: Sequence[Triple]) -> list[Encoded]:
        encoded = encode_texts(tokenizer, [self._pair(*triple) for triple in triples], self.max_length)
        for index, triple in enumerate(triples):
            if encoded[index].truncated and self._needs_own_cut(tokenizer, triple):
                encoded[index] = self._with_whole_candidate(tokenizer, triple)
        return encoded

    def cuts_any(self, tokenizer: PreTrainedTokenizerBase, triples: Iterable[Triple]) -> bool:
        """Whether any input is too long, and is cut otherwise than the tokenizer would cut it."""
        room = self._room(tokenizer)
        for triple in triples:
            may_be_too_long = len(" ".join(triple).encode()) > room  # a token has at least one byte
            if may_be_too_long and self._needs_own_cut(tokenizer, triple):
                (encoded,) = encode_texts(tokenizer, [self._pair(*triple)], self.max_length)
                if encoded.truncated:
                    return True
        return False

    def _is_lone_question(self, triple: Triple) -> bool:
        """Whether the candidate directly follows the first text."""
        return self.encoding == "question" and not triple[2]

    def _pair(self, first: str, candidate: str, other: str) -> tuple[str, str]:
        parts = (candidate, other) if self.encoding == "story" else (other, candidate)
        lead = " " if self.decoder else ""
        return first, lead + " ".join(part for part in parts if part)

    def _room(self, tokenizer: PreTrainedTokenizerBase) -> int:
        return self.max_length - tokenizer.num_special_tokens_to_add(pair=True)

    def _needs_own_cut(self, tokenizer: PreTrainedTokenizerBase, triple: Triple) -> bool:
        """The tokenizer cuts the end of the longer text, so each is sure of only half the room."""
        if self._is_lone_question(triple):
            return True
        up_to_its_end = triple[1] if self.encoding == "story" else self._pair(*triple)[1]
        return len(token_ids(tokenizer, [up_to_its_end])[up_to_its_end]) >= self._room(tokenizer) // 2

    def _with_whole_candidate(self, tokenizer: PreTrainedTokenizerBase, triple: Triple) -> Encoded:
        """Cuts the other two texts. A candidate is cut only if it would leave them less than a quarter of the room."""
        ids = token_ids(tokenizer, triple)
        first, candidate, other = (ids[text] for text in triple)
        # Joined again, the texts may have a token or two more than their parts.
        for room in range(self._room(tokenizer), -1, -1):
            for_candidate = min(len(candidate), room - min(len(first) + len(other), room // 4))
            for_first, for_other = share_budget([len(first), len(other)], room - for_candidate)
            start = 0 if self.encoding == "story" else len(other) - for_other  # a question asks at its end
            skipped = len(first) - for_first if self._is_lone_question(triple) else 0
            kept = first[skipped : skipped + for_first], candidate[:for_candidate], other[start : start + for_other]
            texts = []
            for text, part in zip(triple, kept, strict=True):
                texts.append(text if part == ids[text] else str(tokenizer.decode(part)))
            (encoded,) = encode_texts(tokenizer, [self._pair(*texts)], self.max_length)
            if not encoded.truncated:
                break
        return encoded._replace(truncated=True)


def _present(token: int | None) -> list[int]:
    """A list of the special token, or an empty one if the tokenizer lacks it."""
    return [] if token is None else [token]
