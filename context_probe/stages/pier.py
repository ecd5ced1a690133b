"""The two stages of PIER+ (Zeng and Bhat 2023). An idiom's embedding is the mean decoder state over its span."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from functools import cached_property
from typing import Any

import torch
from torch import Tensor
from torch.nn.functional import cosine_similarity

from context_probe.encoding import tokenize, window
from context_probe.readers.magpie import MagpieSentence
from context_probe.stages.adapters import add_adapters, as_teacher, pretrained_weights
from context_probe.stages.base import StageData, StageModule, StageTask
from context_probe.stages.chain import stage_config, stage_model
from context_probe.stages.sources import DefinedSentences
from imsl.core import pretrained
from imsl.core.backbone import Backbone, load_model
from imsl.core.batch import TEXT, Batch, Item, Pack
from imsl.core.build import Config
from imsl.core.datamodule import DataSummary, EncodedData
from imsl.core.errors import InputError
from imsl.core.files import fingerprint
from imsl.core.module import Optimization
from imsl.core.tokens import Encoded, TokenTable, token_ids

# Each cloze task's words before and after its gap.
CLOZES = {"usage": (" The phrase is used in its", " sense."), "definition": (" The phrase means", ".")}


def idiom_embeddings(states: Tensor, pack: Pack) -> Tensor:
    """[sequences, hidden], the sum over the marked tokens: cosines do not tell it from the mean."""
    marked = states.float() * pack.marks[:, None]
    return marked.new_zeros(len(pack.lengths), marked.shape[1]).index_add(0, pack.owners, marked)


def adapter_stage(config: Config) -> Config:
    """It sees only its own keys, so the classifiers with and without fusion share it."""
    own = {key: config["pier"][key] for key in ("reduction", "definition_encoder")}
    return stage_config(config, "pier_adapter", config["pier"]["adapter"], pier=own)


class AdapterModule(StageModule):
    """Reconstruction, plus `1 − cos(idiom, definition)`. An item's target is the row of its definition."""

    definitions: Tensor

    def batch_loss(self, batch: Batch) -> Tensor:
        states, slots = self.backbone(batch.text), batch.slots[:, 0]
        closeness = cosine_similarity(
            idiom_embeddings(states, batch.text)[slots], self.definitions[batch.targets[:, 0].long()]
        )
        return (self.writing_loss(states, batch.text)[slots] + 1 - closeness).mean()


class FusionModule(StageModule):
    """Copying and both clozes, plus `1 − cos(e, right) + max(0, cos(e, wrong))`. A target of 1 means figurative."""

    def batch_loss(self, batch: Batch) -> Tensor:
        text, slots = batch.text, batch.slots[:, 0]
        teachers = []
        for mode in ("adapter", "plain"):
            with as_teacher(self.backbone.model, mode):
                teachers.append(idiom_embeddings(self.backbone(text), text)[slots])
        figurative = batch.targets.bool()
        idiomatic, literal = teachers
        right, wrong = torch.where(figurative, idiomatic, literal), torch.where(figurative, literal, idiomatic)
        states = self.backbone(text)
        writing = self.writing_loss(states, text)
        for cloze in CLOZES:
            filled = batch.packs[f"{cloze}_filled"]
            writing = writing + self.writing_loss(self.backbone(batch.packs[cloze], filled), filled)
        idiom = idiom_embeddings(states, text)[slots]
        return (writing[slots] + 1 - cosine_similarity(idiom, right) + cosine_similarity(idiom, wrong).relu()).mean()


class PierStage(StageTask, ABC):
    usages: tuple[str, ...]

    @cached_property
    def source(self) -> DefinedSentences:
        return self.read_corpus(DefinedSentences, "sentences with idioms")

    @cached_property
    def rows(self) -> list[tuple[MagpieSentence, str]]:
        rows = [
            (row, definition) for row, definition in self.source.sentences if row.usage in self.usages and row.spans
        ]
        if not rows:
            raise InputError("pier.data: no sentence has an idiom whose definition is known.")
        return sorted(rows, key=repr)

    @cached_property
    def data(self) -> StageData:
        notes = [f"PIER+ leaves out {self.source.undefined:,} sentences whose idiom has no definition."]
        content = fingerprint([repr(row) for row in self.rows])
        summary = DataSummary(
            "MAGPIE", self.source.source, content, {"train": len(self.rows)}, notes * bool(self.source.undefined)
        )
        return StageData(summary, self.encode, self.batching, self.config["seed"])

    @abstractmethod
    def encode(self) -> EncodedData: ...

    def sentences(self, endings: Sequence[list[int]] | None = None) -> TokenTable:
        """Each sentence with its idiom marked, cut around the idiom to leave room for its ending."""
        tokens = tokenize(self.tokenizer, [row.sentence for row, _ in self.rows])
        limit, encoded = self.config["backbone"]["max_length"] - 2, []
        for (row, _), ending in zip(self.rows, endings or [[]] * len(self.rows), strict=True):
            text = tokens[row.sentence]
            marked = text.covering(row.spans) or [0]
            size = min(len(text.ids), max(0, limit - len(ending)))
            kept = window(len(text.ids), range(marked[0], marked[-1] + 1)[:size], size)
            encoded.append(self.framed(text.ids[kept], ending, [place - kept.start for place in marked]))
        return TokenTable.of(encoded)

    def module_of(self, kind: type[StageModule], model: Any) -> Any:
        module = kind(self.wrap(model), Optimization(**self.config["optimizer"]), self.config["seed"])
        module.untouched = pretrained_weights(model)
        return module

    def stand_ins(self) -> list[str]:
        return [*super().stand_ins(), "PIER+ is trained here, on definitions from FNB and IMPLI."]


class AdapterTask(PierStage):
    usages = ("figurative",)

    @property
    def encoder_name(self) -> str:
        return self.config["pier"]["definition_encoder"]

    @cached_property
    def definitions(self) -> list[str]:
        return sorted({definition for _, definition in self.rows})

    def check(self) -> None:
        super().check()
        if (width := pretrained.load_config(self.encoder_name).hidden_size) != self.backbone_config.hidden_size:
            raise InputError(
                f"pier.definition_encoder={self.encoder_name} is {width} wide and the backbone "
                f"{self.backbone_config.hidden_size}. Their embeddings are compared, so choose one of equal width."
            )

    def models(self) -> list[str]:
        return [*super().models(), self.encoder_name]

    def other_inputs(self) -> dict[str, str]:
        return {"definition_encoder": pretrained.revision(self.encoder_name)}

    def encode(self) -> EncodedData:
        place = {definition: float(row) for row, definition in enumerate(self.definitions)}
        items = [Item((row,), (place[definition],)) for row, (_, definition) in enumerate(self.rows)]
        return EncodedData({TEXT: self.sentences()}, items)

    def build_module(self) -> AdapterModule:
        model = add_adapters(self.load_model(), self.config["pier"]["reduction"], fusion=False)
        module = self.module_of(AdapterModule, model)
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


class FusionTask(PierStage):
    usages = ("figurative", "literal")

    def earlier_stage(self) -> Config:
        return adapter_stage(self.config)

    def encode(self) -> EncodedData:
        answers = {
            "usage": [f" {row.usage}" for row, _ in self.rows],
            # Used literally, a phrase means what it says.
            "definition": [
                f" {text.rstrip('.') if row.usage == 'figurative' else row.idiom}" for row, text in self.rows
            ],
        }
        longest_answer = self.config["backbone"]["max_length"] // 4
        tables = {TEXT: self.sentences()}
        for cloze, frame in CLOZES.items():
            ids = token_ids(self.tokenizer, [*frame, *answers[cloze]])
            before, after = ids[frame[0]], ids[frame[1]]
            tables[cloze] = self.sentences([[*before, self.tokenizer.mask_token_id, *after]] * len(self.rows))
            tables[f"{cloze}_filled"] = self.sentences(
                [before + ids[a][:longest_answer] + after for a in answers[cloze]]
            )
        items = [Item((row,), (float(sentence.usage == "figurative"),)) for row, (sentence, _) in enumerate(self.rows)]
        return EncodedData(tables, items)

    def build_module(self) -> FusionModule:
        model = self.load_model() if self.saved else stage_model(self.config)
        return self.module_of(FusionModule, add_adapters(model, self.config["pier"]["reduction"], fusion=True))
