"""MHKA: the ranking task with a second input, the inferences about each hypothesis and its observations."""

from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property, partial
from pathlib import Path
from typing import Any

from torch import Tensor, nn
from transformers import AutoModelForSeq2SeqLM

from imsl.abductive.config import RankingConfig
from imsl.abductive.encoding import Triple
from imsl.abductive.heads.knowledge_attention import KnowledgeAttentionHead
from imsl.abductive.knowledge.generator import KnowledgeConfig, KnowledgeGenerator
from imsl.abductive.knowledge.relations import RELATIONS, Inference, joined_by_sentence, read_knowledge, write_knowledge
from imsl.abductive.module import HypothesisScorer
from imsl.abductive.task import RankingTask
from imsl.config.schema import JobConfig
from imsl.data.files import fingerprint
from imsl.data.outputs import remember, require_replaceable
from imsl.data.tokens import Encoded, TokenTable, in_chunks, share_budget, token_ids
from imsl.errors import InputError
from imsl.models import pretrained
from imsl.models.batch import Batch
from imsl.models.pretrained import load_model
from imsl.models.saved import SavedModel
from imsl.training import hardware
from imsl.training.hardware import own_device, rank_and_count

KNOWLEDGE = "knowledge"
EXPORTED_AS = {"path": "knowledge.jsonl", "generator": "generator"}  # an export's own copies, by their key


class MhkaScorer(HypothesisScorer):
    head: KnowledgeAttentionHead

    def refine(self, states: Tensor, batch: Batch) -> Tensor:
        return self.head.reason(states, batch.text, batch.packs[KNOWLEDGE])


class MhkaConfig(RankingConfig):
    knowledge: KnowledgeConfig


class MhkaTask(RankingTask):
    """MHKA (Paul and Frank 2020): a ranker that also reads inferences about each sentence, from a file or a generator.

    Args:
        config: The job's config.
        saved: A trained model to rebuild, in place of a new one.

    >>> task = task_of(*quick, "system=mhka", f"knowledge.generator={tiny('t5')}", "dry_run=true")
    >>> len(task.settings.relations), task.given
    (9, None)
    """

    config: MhkaConfig
    module_class = MhkaScorer

    def __init__(self, config: JobConfig | Mapping[str, Any], saved: SavedModel | None = None) -> None:
        super().__init__(config, saved)
        own = {key: saved.folder / name for key, name in EXPORTED_AS.items()} if saved else {}
        self.settings = self.config.knowledge.replace({key: str(path) for key, path in own.items() if path.exists()})
        self.generator = KnowledgeGenerator(self.settings, self.config.pinned(self.settings.generator))

    def export_extras(self, folder: Path) -> None:
        if self.given is not None:
            write_knowledge(folder / EXPORTED_AS["path"], self.given)
        else:
            model = load_model(self.generator.model, auto_class=AutoModelForSeq2SeqLM)
            for part in (model, pretrained.load_tokenizer(self.generator.model)):
                part.save_pretrained(folder / EXPORTED_AS["generator"])

    @cached_property
    def given(self) -> list[Inference] | None:
        path = self.settings.path
        return None if path is None else read_knowledge(Path(path).expanduser())

    def use_knowledge(self, path: str) -> list[Inference]:
        """Reads that file, in place of the model's own knowledge."""
        self.given = read_knowledge(Path(path).expanduser())
        return self.given

    def inferences(self, sentences: list[str]) -> list[Inference]:
        if self.given is not None:
            return self.given
        return self.generator(sentences, own_device(self.config), *rank_and_count())

    def tables(self, inputs: Sequence[Triple]) -> Mapping[str, TokenTable]:
        sentences = sentences_of(inputs)
        known = joined_by_sentence(self.inferences(sentences), self.settings.relations)
        texts = {sentence: known.get(sentence, "") for sentence in sentences}
        content = [KNOWLEDGE, self.settings.max_tokens, inputs, texts]
        encode = partial(in_chunks, partial(self._encode, texts), inputs)
        return {**super().tables(inputs), KNOWLEDGE: self.table(content, encode, __file__)}

    def _encode(self, texts: Mapping[str, str], triples: Sequence[Triple]) -> Iterator[Encoded]:
        """The inferences about O1, H and O2, each closed by a separator, so that no sequence is empty."""
        ids = token_ids(self.source.tokenizer, (texts[sentence] for triple in triples for sentence in triple))
        separator = self.source.tokenizer.sep_token_id or self.source.tokenizer.eos_token_id or 0
        for triple in triples:
            parts = [ids[texts[sentence]] for sentence in triple]
            kept = share_budget([len(part) for part in parts], self.settings.max_tokens - 3)
            tokens = [token for part, count in zip(parts, kept, strict=True) for token in (*part[:count], separator)]
            yield Encoded(tokens, [0] * len(tokens), len(tokens) - 3 < sum(map(len, parts)))

    def build_head(self) -> nn.Module:
        config = self.source.config
        sizes = {"vocabulary_size": config.vocab_size, "max_tokens": self.settings.max_tokens}
        return self.config.head.create(hidden_size=config.hidden_size, **sizes)

    def check(self) -> None:
        if not hasattr(self.config.head.load(), "reason"):
            raise InputError("system=mhka needs head=knowledge_attention: no other head reads the knowledge.")
        super().check()
        missing, total = self._missing()
        if len(missing) > total / 2:
            raise InputError(
                f"{self.settings.path} has no inference for {len(missing):,} of {total:,} sentences, "
                f"such as {missing[0]!r}. Make a file for this data with `imsl knowledge`."
            )

    def _missing(self) -> tuple[list[str], int]:
        sentences = sentences_of(self.data.triples)
        known = sentences if self.given is None else joined_by_sentence(self.given, self.settings.relations)
        return sorted(set(sentences).difference(known)), len(sentences)

    def notes(self) -> list[str]:
        missing, total = self._missing()
        gaps = [f"{len(missing):,} of {total:,} sentences have no inference in the knowledge file."] if missing else []
        return super().notes() + gaps

    def unused_keys(self) -> dict[str, str]:
        keys = ("knowledge.generator", "knowledge.prompt", "knowledge.max_new_tokens") if self.settings.path else ()
        return super().unused_keys() | dict.fromkeys(keys, "the inferences come from knowledge.path")

    def models(self) -> list[str]:
        return super().models() + ([self.generator.model] if self.given is None else [])

    def other_inputs(self) -> Mapping[str, Any]:
        return {KNOWLEDGE: self.generator.fingerprint() if self.given is None else fingerprint(sorted(self.given))}

    def stand_ins(self) -> list[str]:
        sentences = super().stand_ins()
        if self.given is None and self.settings.prompt != "comet":
            sentences.append(f"Knowledge from {self.settings.generator} stands in for COMET's.")
        if len(self.settings.relations) < len(RELATIONS):
            sentences.append(f"The knowledge covers {len(self.settings.relations)} of {len(RELATIONS)} relations.")
        return sentences


def sentences_of(triples: Sequence[Triple]) -> list[str]:
    return sorted({sentence for triple in triples for sentence in triple})


def write_knowledge_file(config: JobConfig) -> int:
    """Generate inferences for every sentence of the config's data into the file `output`."""
    task, output = MhkaTask(hardware.resolve(config)), Path(config.output).expanduser()
    require_replaceable([output])
    inferences = task.inferences(sentences_of(task.data.triples))
    write_knowledge(output, inferences)
    remember([output])
    return len(inferences)
