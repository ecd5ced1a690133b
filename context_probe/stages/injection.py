"""IEKG injection (Zeng et al. 2023): BART learns to turn `{event} {relation} [GEN]` into the annotation."""

from collections.abc import Sequence
from functools import cached_property

from torch import Tensor
from transformers import PreTrainedTokenizerBase

from context_probe.stages.base import Stage, StageModule
from context_probe.stages.sources import Graph
from imsl.data.files import fingerprint
from imsl.data.tokens import TokenTable, token_ids
from imsl.inputs.job_data import DataSummary, JobData
from imsl.models.batch import TEXT, Batch, Item
from imsl.training.datamodule import EncodedData
from imsl.training.repairs import TrainingExample

TARGET, GENERATE = "target", "[GEN]"


class InjectionModule(StageModule):
    def batch_loss(self, batch: Batch) -> Tensor:
        target = batch.packs[TARGET]
        return self.generation_loss(self.backbone(batch.text, target), target)[batch.sequence_index[:, 0]].mean()


class InjectionStage(Stage):
    """The stage that trains BART on a knowledge graph of idioms."""

    @cached_property
    def graph(self) -> Graph:
        return self.read(Graph, "a knowledge graph")

    @cached_property
    def tokenizer(self) -> PreTrainedTokenizerBase:
        tokenizer = self.source.tokenizer
        if not self.saved:
            relations = sorted({_token(fact.relation) for fact in self.graph.facts})
            tokenizer.add_tokens([*relations, GENERATE], special_tokens=True)
        return tokenizer

    @cached_property
    def data(self) -> JobData:
        graph = self.graph
        label = "stand-in graph" if graph.is_stand_in else "knowledge graph"
        notes = [f"{graph.empty:,} records have no annotation, and are left out."] if graph.empty else []
        summary = DataSummary(label, graph.source, fingerprint(sorted(graph.facts)), {"train": len(graph.facts)}, notes)
        return JobData(summary)

    def encode(self, training: Sequence[TrainingExample]) -> EncodedData:
        facts = sorted(self.graph.facts)
        ids = token_ids(self.tokenizer, (text for fact in facts for text in (fact.event, fact.annotation)))
        cues = (self.tokenizer.convert_tokens_to_ids([_token(fact.relation), GENERATE]) for fact in facts)
        tables = {
            TEXT: TokenTable.of(self.framed(ids[fact.event], cue) for fact, cue in zip(facts, cues, strict=True)),
            TARGET: TokenTable.of(self.framed(ids[fact.annotation]) for fact in facts),
        }
        return EncodedData(tables, [Item((row,), (0.0,)) for row in range(len(facts))])

    def build_module(self) -> InjectionModule:
        model = self.source.load()
        if len(self.tokenizer) > model.config.vocab_size:
            model.resize_token_embeddings(len(self.tokenizer), mean_resizing=False)
        return InjectionModule(self.wrap(model), self.config)

    def stand_ins(self) -> list[str]:
        sentence = f"A graph of {len(self.graph.facts):,} idioms and their meanings stands in for IEKG."
        return super().stand_ins() + ([sentence] if self.graph.is_stand_in else [])


def _token(relation: str) -> str:
    return f"[{relation}]"  # in brackets, so that a relation named like a word is still a token of its own
