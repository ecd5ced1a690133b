"""MHKA: a ranker with a second input, the inferences about each hypothesis and its observations."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cached_property, partial
from itertools import chain
from pathlib import Path
from typing import Annotated, Any

from torch import Tensor, nn
from transformers import AutoModelForSeq2SeqLM

from imsl.abductive.knowledge.attention import KnowledgeAttentionHead
from imsl.abductive.knowledge.generator import KnowledgeConfig, KnowledgeGenerator
from imsl.abductive.knowledge.relations import RELATIONS, Inference, joined_by_sentence, read_knowledge, write_knowledge
from imsl.config.schema import JobConfig
from imsl.config.types import ReadIf
from imsl.data.files import fingerprint
from imsl.data.outputs import remember, require_replaceable
from imsl.data.tokens import Encoded, TokenTable, in_chunks, share_budget, token_ids
from imsl.errors import InputError
from imsl.models import pretrained
from imsl.models.batch import Batch
from imsl.models.pretrained import load_model
from imsl.models.saved import SavedModel
from imsl.systems.encoding.candidates import Triple
from imsl.systems.encoding.items import Inputs, distinct_inputs
from imsl.systems.head_ranker import HeadRanker, HeadRankerConfig, HypothesisScorer
from imsl.training import hardware
from imsl.training.hardware import own_device, rank_and_count

KNOWLEDGE = "knowledge"
NEEDS_GENERATOR = ReadIf(lambda system: not system.settings.path, "the inferences come from knowledge.path")
EXPORTED_AS = {"path": "knowledge.jsonl", "generator": "generator"}  # an export's own copies, by their key


class MhkaScorer(HypothesisScorer):
    head: KnowledgeAttentionHead

    def refine(self, states: Tensor, batch: Batch) -> Tensor:
        return self.head.reason(states, batch.text, batch.packs[KNOWLEDGE])


class MhkaConfig(HeadRankerConfig):
    knowledge: Annotated[
        KnowledgeConfig,
        replace(NEEDS_GENERATOR, key="generator"),
        replace(NEEDS_GENERATOR, key="prompt"),
        replace(NEEDS_GENERATOR, key="max_new_tokens"),
    ]


class Mhka(HeadRanker):
    """MHKA (Paul and Frank 2020): a ranker that also reads commonsense inferences about each sentence."""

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

    def use_knowledge(self, path: str) -> None:
        self.given = read_knowledge(Path(path).expanduser())

    def inferences(self, sentences: list[str]) -> list[Inference]:
        if self.given is not None:
            return self.given
        return self.generator(sentences, own_device(self.config), *rank_and_count())

    def tables(self, inputs: Inputs) -> Mapping[str, TokenTable]:
        triples = list(inputs)
        sentences = sentences_of(triples)
        if self.saved and not self.config.only_evaluates:
            self._require_knowledge_of(sentences)
        known = joined_by_sentence(self.inferences(sentences), self.settings.relations)
        texts = {sentence: known.get(sentence, "") for sentence in sentences}
        content = [KNOWLEDGE, self.settings.max_tokens, triples, texts]
        encode = partial(in_chunks, partial(self._encode, texts), triples)
        return {**super().tables(inputs), KNOWLEDGE: self.cached_table(content, encode, __file__)}

    def _require_knowledge_of(self, sentences: Sequence[str]) -> None:
        """A loaded model that was trained with a knowledge file would score new sentences without any knowledge."""
        if self.given is None:
            return
        asked = set(sentences) - {""}
        unknown = sorted(asked - {inference.sentence for inference in self.given})
        if len(unknown) > len(asked) / 2:
            raise InputError(
                f"The model's knowledge file lacks most of these sentences, such as {unknown[0]!r}. "
                "Make one for them with `imsl knowledge`, and give it as knowledge_path."
            )

    @cached_property
    def sentences(self) -> list[str]:
        """All those that the job reads."""
        examples = chain(self.data.training, *self.data.evaluation.values())
        return sentences_of(list(distinct_inputs(examples, self.inputs_of)))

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
        sentences = self.sentences
        known = sentences if self.given is None else joined_by_sentence(self.given, self.settings.relations)
        return sorted(set(sentences).difference(known)), len(sentences)

    def notes(self) -> list[str]:
        missing, total = self._missing()
        gaps = [f"{len(missing):,} of {total:,} sentences have no inference in the knowledge file."] if missing else []
        return super().notes() + gaps

    def models(self) -> list[str]:
        return super().models() + ([self.generator.model] if self.given is None else [])

    def other_inputs(self) -> Mapping[str, Any]:
        digest = self.generator.fingerprint() if self.given is None else fingerprint(sorted(self.given))
        return {**super().other_inputs(), KNOWLEDGE: digest}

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
    system = Mhka(hardware.resolve(config))
    output = Path(config.output).expanduser()
    require_replaceable([output])
    inferences = system.inferences(system.sentences)
    write_knowledge(output, inferences)
    remember([output])
    return len(inferences)
