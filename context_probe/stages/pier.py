"""The two stages of PIER+ (Zeng and Bhat 2023). An idiom's embedding is the mean decoder state over its span."""

from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import Any

import torch
from torch import Tensor
from torch.nn.functional import cosine_similarity
from transformers import PreTrainedModel

from context_probe.readers.magpie import MagpieSentence
from context_probe.stages.adapters import add_adapters, as_teacher, pretrained_weights
from context_probe.stages.base import Stage, StageModule
from context_probe.stages.chain import stage_config, stage_model
from context_probe.stages.config import PierConfig
from context_probe.stages.sources import DefinedSentences
from imsl.config.schema import JobConfig
from imsl.data.files import fingerprint
from imsl.data.tokens import Encoded, TokenTable, token_ids
from imsl.errors import InputError
from imsl.inputs.job_data import DataSummary, JobData
from imsl.models import pretrained
from imsl.models.backbone import Backbone
from imsl.models.batch import TEXT, Batch, Item, Pack
from imsl.models.pretrained import load_model
from imsl.systems.encoding.texts import tokenize, window
from imsl.training.datamodule import EncodedData
from imsl.training.repairs import TrainingExample

# Each cloze task's words before and after its gap.
CLOZES = {"usage": (" The phrase is used in its", " sense."), "definition": (" The phrase means", ".")}


def idiom_embeddings(states: Tensor, pack: Pack) -> Tensor:
    """[sequences, hidden], the sum over the marked tokens: cosines do not tell it from the mean."""
    return pack.sum(states.float() * pack.token_type_ids[:, None])


def adapter_stage(config: JobConfig, pier: PierConfig) -> Mapping[str, Any]:
    """It sees only its own keys, so the classifiers with and without fusion share it."""
    if pier.adapter is None:
        raise InputError("pier.adapter=… is required.")
    own = {"reduction": pier.reduction, "definition_encoder": pier.definition_encoder}
    return stage_config(config, "pier_adapter", pier.adapter, pier=own)


class PierStageConfig(JobConfig):
    pier: PierConfig


class AdapterModule(StageModule):
    """Reconstruction, plus `1 − cos(idiom, definition)`. An item's target is the row of its definition."""

    definitions: Tensor

    def batch_loss(self, batch: Batch) -> Tensor:
        states, index = self.backbone(batch.text), batch.sequence_index[:, 0]
        definitions = self.definitions[batch.targets[:, 0].long()]
        closeness = cosine_similarity(idiom_embeddings(states, batch.text)[index], definitions)
        return (self.generation_loss(states, batch.text)[index] + 1 - closeness).mean()


class FusionModule(StageModule):
    """Copying and both clozes, plus `1 − cos(e, right) + max(0, cos(e, wrong))`. A target of 1 means figurative."""

    def batch_loss(self, batch: Batch) -> Tensor:
        text, index = batch.text, batch.sequence_index[:, 0]
        teachers = []
        for mode in ("adapter", "plain"):
            with as_teacher(self.backbone.model, mode):
                teachers.append(idiom_embeddings(self.backbone(text), text)[index])
        figurative = batch.targets.bool()
        idiomatic, literal = teachers
        right, wrong = torch.where(figurative, idiomatic, literal), torch.where(figurative, literal, idiomatic)
        states = self.backbone(text)
        generation = self.generation_loss(states, text)
        for cloze in CLOZES:
            filled = batch.packs[f"{cloze}_filled"]
            generation = generation + self.generation_loss(self.backbone(batch.packs[cloze], filled), filled)
        idiom = idiom_embeddings(states, text)[index]
        return (generation[index] + 1 - cosine_similarity(idiom, right) + cosine_similarity(idiom, wrong).relu()).mean()


class PierStage(Stage):
    config: PierStageConfig
    usages: tuple[str, ...]

    @cached_property
    def defined(self) -> DefinedSentences:
        return self.read(DefinedSentences, "sentences with idioms")

    @cached_property
    def rows(self) -> list[tuple[MagpieSentence, str]]:
        rows = [(row, meaning) for row, meaning in self.defined.sentences if row.usage in self.usages and row.spans]
        if not rows:
            raise InputError("pier.data: no sentence has an idiom whose definition is known.")
        return sorted(rows, key=repr)

    @cached_property
    def data(self) -> JobData:
        left_out, counts = self.defined.undefined, {"train": len(self.rows)}
        notes = [f"PIER+ leaves out {left_out:,} sentences whose idiom has no definition."]
        content = fingerprint([repr(row) for row in self.rows])
        summary = DataSummary("MAGPIE", self.defined.source, content, counts, notes if left_out else [])
        return JobData(summary)

    def sentences(self, endings: Sequence[list[int]] | None = None) -> TokenTable:
        """Each sentence with its idiom marked, cut around the idiom to leave room for its ending."""
        tokens = tokenize(self.source.tokenizer, [row.sentence for row, _ in self.rows])
        limit, encoded = self.config.backbone.most_tokens - 2, []
        for (row, _), ending in zip(self.rows, endings or [[]] * len(self.rows), strict=True):
            text = tokens[row.sentence]
            marked = text.covering(row.spans) or [0]
            size = min(len(text.ids), max(0, limit - len(ending)))
            kept = window(len(text.ids), range(marked[0], marked[-1] + 1)[:size], size)
            encoded.append(self.framed(text.ids[kept], ending, [index - kept.start for index in marked]))
        return TokenTable.of(encoded)

    def reloadable_weights(self, model: PreTrainedModel) -> set[Tensor]:
        return pretrained_weights(model)

    def stand_ins(self) -> list[str]:
        return [*super().stand_ins(), "PIER+ is trained here, on definitions from FNB and IMPLI."]


class AdapterStage(PierStage):
    """The stage that trains adapters to embed an idiom near its definition."""

    usages = ("figurative",)

    @property
    def encoder_name(self) -> str:
        return self.config.pinned(self.config.pier.definition_encoder)

    @cached_property
    def definitions(self) -> list[str]:
        return sorted({definition for _, definition in self.rows})

    def check(self) -> None:
        super().check()
        if (width := pretrained.load_config(self.encoder_name).hidden_size) != self.source.config.hidden_size:
            raise InputError(
                f"pier.definition_encoder={self.encoder_name} is {width} wide and the backbone "
                f"{self.source.config.hidden_size}. Their embeddings are compared, so choose one of equal width."
            )

    def models(self) -> list[str]:
        return [*super().models(), self.encoder_name]

    def other_inputs(self) -> dict[str, str]:
        return {"definition_encoder": pretrained.revision(self.encoder_name)}

    def encode(self, training: Sequence[TrainingExample]) -> EncodedData:
        index = {definition: float(row) for row, definition in enumerate(self.definitions)}
        items = [Item((row,), (index[definition],)) for row, (_, definition) in enumerate(self.rows)]
        return EncodedData({TEXT: self.sentences()}, items)

    def build_module(self) -> AdapterModule:
        model = add_adapters(self.source.load(), self.config.pier.reduction, fusion=False)
        module = AdapterModule(self.wrap(model, tune=False), self.config)
        if not self.saved:
            module.register_buffer("definitions", self._embed_definitions(), persistent=False)
        return module

    @torch.no_grad()
    def _embed_definitions(self) -> Tensor:
        encoder = Backbone(load_model(self.encoder_name), pooling="mean").eval()
        tokenizer = pretrained.load_tokenizer(self.encoder_name)
        ids = tokenizer(self.definitions, split_special_tokens=True, truncation=True, max_length=128)["input_ids"]
        table, rows = TokenTable.of(Encoded(row, [0] * len(row)) for row in ids), range(len(ids))
        packs = (Pack.of(table, rows[start : start + 64]) for start in rows[::64])
        return torch.cat([encoder.pool(encoder(pack), pack) for pack in packs])


class FusionStage(PierStage):
    """The stage that learns when to take the adapter's states, and when BART's own."""

    usages = ("figurative", "literal")

    def earlier_stage(self) -> Mapping[str, Any]:
        return adapter_stage(self.config, self.config.pier)

    def encode(self, training: Sequence[TrainingExample]) -> EncodedData:
        # Used literally, a phrase means what it says.
        meanings = [f" {text.rstrip('.') if row.usage == 'figurative' else row.idiom}" for row, text in self.rows]
        answers = {"usage": [f" {row.usage}" for row, _ in self.rows], "definition": meanings}
        longest_answer = self.config.backbone.most_tokens // 4
        tables = {TEXT: self.sentences()}
        for cloze, frame in CLOZES.items():
            ids = token_ids(self.source.tokenizer, [*frame, *answers[cloze]])
            before, after = ids[frame[0]], ids[frame[1]]
            tables[cloze] = self.sentences([[*before, self.source.tokenizer.mask_token_id, *after]] * len(self.rows))
            filled = [before + ids[answer][:longest_answer] + after for answer in answers[cloze]]
            tables[f"{cloze}_filled"] = self.sentences(filled)
        items = [Item((row,), (float(sentence.usage == "figurative"),)) for row, (sentence, _) in enumerate(self.rows)]
        return EncodedData(tables, items)

    def build_module(self) -> FusionModule:
        model = self.source.load() if self.source.saved else stage_model(self.config)
        add_adapters(model, self.config.pier.reduction, fusion=True)
        return FusionModule(self.wrap(model, tune=False), self.config)
