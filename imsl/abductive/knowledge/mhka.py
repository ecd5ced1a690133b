"""MHKA: the ranking task with a second input, the inferences about each hypothesis and its observations."""

from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any

from torch import Tensor, nn

from imsl.abductive.encoding import Triple
from imsl.abductive.heads.knowledge_attention import KnowledgeAttentionHead
from imsl.abductive.knowledge.generator import KnowledgeGenerator
from imsl.abductive.knowledge.relations import RELATIONS, Inference, as_text, read_knowledge, write_knowledge
from imsl.abductive.module import HypothesisScorer
from imsl.abductive.task import RankingTask
from imsl.core.batch import Batch
from imsl.core.build import Config, build, target_of
from imsl.core.errors import InputError, require_number
from imsl.core.files import fingerprint
from imsl.core.hardware import own_device, rank_and_count, resolve_trainer
from imsl.core.tokens import Encoded, TokenTable, share_budget, token_ids

KNOWLEDGE = "knowledge"


class MhkaScorer(HypothesisScorer):
    head: KnowledgeAttentionHead

    def refine(self, states: Tensor, batch: Batch) -> Tensor:
        return self.head.reason(states, batch.text, batch.packs[KNOWLEDGE])


class MhkaTask(RankingTask):
    module_class = MhkaScorer

    @property
    def settings(self) -> Mapping[str, Any]:
        return self.config["knowledge"]

    @cached_property
    def generator(self) -> KnowledgeGenerator:
        keys = ("generator", "prompt", "relations", "max_new_tokens", "batch_size")
        return KnowledgeGenerator(*(self.settings[key] for key in keys))

    @cached_property
    def given(self) -> list[Inference] | None:
        path = self.settings["path"]
        return None if path is None else read_knowledge(Path(str(path)).expanduser())

    def inferences(self, sentences: list[str]) -> list[Inference]:
        if self.given is not None:
            return self.given
        return self.generator(sentences, own_device(self.config), *rank_and_count())

    def tables(self, triples: Sequence[Triple]) -> Mapping[str, TokenTable]:
        sentences = sentences_of(triples)
        known = as_text(self.inferences(sentences), self.generator.relations)
        texts = {sentence: known.get(sentence, "") for sentence in sentences}
        table = self.table(
            [KNOWLEDGE, self.settings["max_tokens"], triples, texts], lambda: self._encode(triples, texts)
        )
        return {**super().tables(triples), KNOWLEDGE: table}

    def _encode(self, triples: Sequence[Triple], texts: Mapping[str, str]) -> Iterator[Encoded]:
        """The inferences about O1, H and O2, each closed by a separator, so that no sequence is empty."""
        ids = token_ids(self.tokenizer, texts.values())
        separator = self.tokenizer.sep_token_id or self.tokenizer.eos_token_id or 0
        for triple in triples:
            parts = [ids[texts[sentence]] for sentence in triple]
            kept = share_budget([len(part) for part in parts], self.settings["max_tokens"] - 3)
            tokens = [token for part, count in zip(parts, kept, strict=True) for token in (*part[:count], separator)]
            yield Encoded(tokens, [0] * len(tokens), len(tokens) - 3 < sum(map(len, parts)))

    def build_head(self) -> nn.Module:
        config = self.backbone_config
        sizes = {"vocabulary_size": config.vocab_size, "max_tokens": self.settings["max_tokens"]}
        return build(self.config["head"], hidden_size=config.hidden_size, **sizes)

    def check(self) -> None:
        require_number("knowledge.max_tokens", self.settings["max_tokens"], 4, 8192, whole=True)
        if not hasattr(target_of(self.config["head"]), "reason"):
            raise InputError("system=mhka needs head=knowledge_attention: no other head reads the knowledge.")
        super().check()
        missing, total = self._missing()
        if len(missing) > total / 2:
            raise InputError(
                f"{self.settings['path']} has no inference for {len(missing):,} of {total:,} sentences, "
                f"such as {missing[0]!r}. Make a file for this data with `imsl knowledge`."
            )

    def _missing(self) -> tuple[list[str], int]:
        sentences = sentences_of(self.data.triples)
        known = sentences if self.given is None else as_text(self.given, self.generator.relations)
        return sorted(set(sentences).difference(known)), len(sentences)

    def notes(self) -> list[str]:
        missing, total = self._missing()
        gaps = [f"{len(missing):,} of {total:,} sentences have no inference in the knowledge file."] if missing else []
        return super().notes() + gaps

    def models(self) -> list[str]:
        return super().models() + [self.generator.model] * (self.given is None)

    def other_inputs(self) -> Mapping[str, Any]:
        return {KNOWLEDGE: self.generator.fingerprint() if self.given is None else fingerprint(sorted(self.given))}

    def stand_ins(self) -> list[str]:
        sentences = super().stand_ins()
        if self.given is None and self.generator.prompt != "comet":
            sentences.append(f"Knowledge from {self.generator.model} stands in for COMET's.")
        if len(self.generator.relations) < len(RELATIONS):
            sentences.append(f"The knowledge covers {len(self.generator.relations)} of {len(RELATIONS)} relations.")
        return sentences


def sentences_of(triples: Sequence[Triple]) -> list[str]:
    return sorted({sentence for triple in triples for sentence in triple})


def write_knowledge_file(config: Config) -> int:
    """Generate inferences for every sentence of the config's data into the file `output`."""
    task = MhkaTask({**config, "trainer": resolve_trainer(config["trainer"])})
    inferences = task.inferences(sentences_of(task.data.triples))
    write_knowledge(Path(str(config["output"])).expanduser(), inferences)
    return len(inferences)
