"""A model outside any Trainer, as `imsl.load` returns it and `imsl predict` uses it."""

import math
import warnings
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple

import torch

from imsl.config.schema import JobConfig
from imsl.data.examples import Example
from imsl.data.rows import rows_of
from imsl.errors import InputError, require_choice
from imsl.fast.onednn import use_onednn
from imsl.models.batch import TEXT, Item, collate
from imsl.models.saved import SavedModel
from imsl.models.source import HALF_PRECISIONS
from imsl.readers.choices import CHOICE_COLUMNS, choice_for_model
from imsl.readers.marks import trained_rule
from imsl.readers.texts import TEXT_COLUMNS, example_of
from imsl.systems.model import restore
from imsl.systems.ready_made import ready_made_system
from imsl.training import hardware
from imsl.training.plan import fill_packs, size_in

__all__ = ["ChoiceModel", "Ranked", "TextModel"]


class Scored(NamedTuple):
    scores: tuple[float, ...]
    truncated: tuple[bool, ...]  # for each of the example's inputs, whether it was cut to the model's length


class Ranked(NamedTuple):
    """One candidate in the list that a model's `rank` returns.

    Args:
        position: Its index among the candidates as they were given.
        text: The candidate.
        score: What the model's `score` gives it.
    """

    position: int
    text: str
    score: float


def ranked(candidates: Sequence[str], scores: Sequence[float]) -> list[Ranked]:
    """The candidates from the highest score down. Those that tie keep their order."""
    in_order = [Ranked(position, candidates[position], score) for position, score in enumerate(scores)]
    return sorted(in_order, key=lambda candidate: -candidate.score)


def as_candidates(texts: Iterable[str]) -> list[str]:
    """A caller's candidates as a list. One text would pass for a list of its letters."""
    if isinstance(texts, str):
        raise InputError(f"The candidates must be a list, even if there is only one: [{texts[:40]!r}].")
    return list(texts)


class LoadedModel:
    """Scores examples of any form. Its subclasses take plain texts.

    Args:
        model: A trained model's folder, or the config of a ready-made one from `imsl.systems.ready_made`.
        device: `auto`, `cpu`, `cuda` or such as `cuda:1`. Where the model was trained has no say.
        precision: `auto`, `32-true`, `bf16-mixed` or `16-mixed`.
        knowledge_path: For MHKA, a knowledge file that covers the new sentences.
    """

    def __init__(
        self,
        model: SavedModel | JobConfig,
        device: str = "auto",
        precision: str = "auto",
        knowledge_path: str | None = None,
    ) -> None:
        require_choice("precision", precision, ("auto", "32-true", *HALF_PRECISIONS))
        self.device = _device_named(str(device))
        on_this_machine = {
            "trainer.accelerator": self.device.type,
            "trainer.devices": [self.device.index] if self.device.type == "cuda" else 1,
            "trainer.precision": precision,
            "backbone.kernels": "auto",
        }
        if isinstance(model, SavedModel):
            self.config = hardware.resolve(model.config.replace(on_this_machine), trains=False)
            self._system, module = restore(model, self.config)
        else:
            self._system = ready_made_system(hardware.resolve(model.replace(on_this_machine), trains=False))
            self.config = self._system.config
            module = self._system.create_module().eval()
        if knowledge_path is not None:
            self._system.use_knowledge(knowledge_path)
        if self.config.backbone.kernels == "onednn":
            use_onednn(module)
        self._module = module.to(self.device)

    def score_examples(self, examples: Sequence[Example]) -> list[Scored]:
        """For each example, a score for each of its candidates or classes."""
        if not examples:
            return []
        tables, items = self._system.encode_new(examples)
        size = size_in(tables[TEXT])
        in_order = sorted(dict.fromkeys(items), key=lambda item: tables[TEXT].packing_key(item.rows))
        half = HALF_PRECISIONS.get(self.config.trainer.precision)
        autocast = torch.autocast(self.device.type, half, enabled=half is not None)
        scores: dict[Item, tuple[float, ...]] = {}
        with torch.inference_mode(), autocast, hardware.cudnn_settings():
            for pack in fill_packs(in_order, size, int(self.config.batch.evaluation_tokens)):
                outputs = self._module.score(collate(tables, pack).to(self.device))
                for item, output in zip(pack, outputs, strict=True):
                    scores[item] = output["scores"]

        if not all(math.isfinite(score) for row in scores.values() for score in row):
            raise InputError("The model gives scores that are not finite. Set precision=32-true, or train it again.")
        is_cut = tables[TEXT].truncated.tolist()
        return [Scored(scores[item], tuple(is_cut[row] for row in item.rows)) for item in items]

    @property
    def prompt(self) -> Mapping[str, Any] | None:
        """Of a language model, the field `prompt` that a run of it would have."""
        return self._system.shown_prompt()

    def cut_message(self, count: int, total: int) -> str:
        return f"Cut {count:,} of {total:,} inputs to the model's {self.config.backbone.max_length} tokens."

    def _scores_or_warn(self, examples: Sequence[Example]) -> list[tuple[float, ...]]:
        """The examples' scores, with a warning to the caller's caller if any input was cut."""
        results = self.score_examples(examples)
        cut = [is_cut for result in results for is_cut in result.truncated]
        if any(cut):
            warnings.warn(self.cut_message(sum(cut), len(cut)), stacklevel=3)
        return [result.scores for result in results]


class ChoiceModel(LoadedModel):
    """A model that was trained on choices."""

    def score(self, context: str, candidates: Sequence[str], question: str = "") -> list[float]:
        """One score for each candidate, in the order given. The highest is the model's answer.

        Args:
            context: What the candidates answer or continue. It may be empty.
            candidates: One or more.
            question: What is asked about the context. A model that was trained on one text takes that in either place.
        """
        return self.score_many([(context, candidates, question)])[0]

    def rank(self, context: str, candidates: Iterable[str], question: str = "") -> list[Ranked]:
        """The candidates with their scores, the best first. It takes the arguments of `score`."""
        texts = as_candidates(candidates)
        return ranked(texts, self.score(context, texts, question))

    def score_many(self, questions: Iterable[Sequence[Any]]) -> list[list[float]]:
        """`score` for each `(context, candidates)` or `(context, candidates, question)`, in batches."""
        named = (dict(zip(("context", "candidates", "question"), parts, strict=False)) for parts in questions)
        examples = []
        for row in rows_of("the questions", named):
            examples.append(choice_for_model(CHOICE_COLUMNS.record(row), self.config.trained_fields or ()))
        return [list(scores) for scores in self._scores_or_warn(examples)]


class TextModel(LoadedModel):
    """A model that was trained on texts."""

    def score(self, text: str, text2: str | None = None) -> dict[str, float]:
        """The probability of each class, by its name. `text2` is for a model that was trained on two texts."""
        return self.score_many([text if text2 is None else (text, text2)])[0]

    def rank(self, text: str, candidates: Iterable[str], label: str) -> list[Ranked]:
        """For a model of two texts: the candidates for the second, by the probability that they give a class.

        Args:
            text: The first text, such as a premise or a query.
            candidates: One or more second texts.
            label: The name of the class, such as `entailment`.
        """
        require_choice("label", label, self.config.trained_classes or ())
        texts = as_candidates(candidates)
        by_class = self.score_many([(text, candidate) for candidate in texts])
        return ranked(texts, [probabilities[label] for probabilities in by_class])

    def score_many(self, inputs: Iterable[str | tuple[str, str]]) -> list[dict[str, float]]:
        """`score` for each text or pair of texts, in batches."""
        fields = self.config.trained_fields or ()
        named = []
        for given in inputs:
            texts = [given] if isinstance(given, str) else list(given)
            if len(texts) != len(fields):
                raise InputError(f"This model reads {' and '.join(fields)}. Give {len(fields)} for each input.")
            named.append(dict(zip(fields, texts, strict=True)))

        marks = trained_rule(self.config.data)
        examples = [example_of(TEXT_COLUMNS.record(row), "en", marks) for row in rows_of("the texts", named)]
        classes = self.config.trained_classes or ()
        return [dict(zip(classes, scores, strict=True)) for scores in self._scores_or_warn(examples)]


def _device_named(name: str) -> torch.device:
    kind, _, number = name.partition(":")
    require_choice("device", kind if number.isdigit() else name, ("auto", "cpu", "cuda"))
    index = int(number or 0)
    if kind == "cuda" and index >= hardware.gpu_count():
        raise InputError(f"device={name}, but {hardware.gpu_count()} GPUs are visible. Use device=auto.")
    if kind == "cpu" or hardware.gpu_count() == 0:
        return torch.device("cpu")
    return torch.device("cuda", index)
