"""A trained ranker, for use from Python and by `imsl predict`."""

import warnings
from collections.abc import Hashable, Iterable, Sequence
from dataclasses import replace
from pathlib import Path

from transformers import AutoModelForSeq2SeqLM

from imsl.abductive.knowledge.relations import read_knowledge, write_knowledge
from imsl.core import pretrained
from imsl.core.backbone import load_model
from imsl.core.errors import InputError
from imsl.core.inference import Scored, TrainedModel, cut_message
from imsl.core.rows import as_text
from imsl.core.saved import SavedModel
from imsl.core.tabular.candidates import check_count

# Where an exported MHKA keeps what it reads besides its weights.
KNOWLEDGE_FILE, GENERATOR = "knowledge.jsonl", "generator"


class StoryModel(TrainedModel):
    def __init__(
        self, saved: SavedModel, device: str = "auto", precision: str = "auto", knowledge: str | None = None
    ) -> None:
        if knowledge is not None and "knowledge" not in saved.config:
            raise InputError("Only a model of system=mhka reads a knowledge file.")
        super().__init__(with_knowledge(saved, knowledge), device, precision)
        given = getattr(self._task, "given", None)
        self._known = None if given is None else {inference.sentence for inference in given}

    def score(self, obs1: str, obs2: str, hypotheses: Sequence[str]) -> list[float]:
        """One score for each hypothesis, in the order given. The highest explains the observations best."""
        return self.score_many([(obs1, obs2, hypotheses)])[0]

    def score_many(self, stories: Iterable[tuple[str, str, Sequence[str]]]) -> list[list[float]]:
        """`score` for each `(obs1, obs2, hypotheses)`, in batches."""
        groups = [_triples(f"story {number}", *story) for number, story in enumerate(stories, 1)]
        results = self.score_groups(groups)
        if cut := sum(sum(result.truncated) for result in results):
            warnings.warn(cut_message(cut, sum(map(len, groups)), self.config), stacklevel=2)
        return [list(result.scores) for result in results]

    def score_groups(self, groups: Sequence[Sequence[Hashable]]) -> list[Scored]:
        if self._known is not None:
            sentences = {text for group in groups for triple in group for text in triple}  # type: ignore[attr-defined]
            unknown = sorted(sentences - self._known)
            if len(unknown) > len(sentences) / 2:
                raise InputError(
                    f"The model's knowledge file lacks most of these sentences, such as {unknown[0]!r}. "
                    "Make one for them with `imsl knowledge`, and give it as knowledge_path."
                )
        return super().score_groups(groups)


def with_knowledge(saved: SavedModel, path: str | None = None) -> SavedModel:
    """MHKA's knowledge comes from `path`, else from an export's own copy, else from where training found it."""
    if "knowledge" not in saved.config:
        return saved
    own = {"path": saved.folder / KNOWLEDGE_FILE, "generator": saved.folder / GENERATOR}
    found = {key: str(place) for key, place in own.items() if place.exists()} | ({"path": path} if path else {})
    return replace(saved, config={**saved.config, "knowledge": {**saved.config["knowledge"], **found}})


def export_knowledge(saved: SavedModel, folder: Path) -> None:
    settings = with_knowledge(saved).config.get("knowledge")
    if settings and settings["path"]:
        write_knowledge(folder / KNOWLEDGE_FILE, read_knowledge(Path(str(settings["path"])).expanduser()))
    elif settings:
        load_model(settings["generator"], auto_class=AutoModelForSeq2SeqLM).save_pretrained(folder / GENERATOR)
        pretrained.load_tokenizer(settings["generator"]).save_pretrained(folder / GENERATOR)


def _triples(where: str, obs1: str, obs2: str, hypotheses: Sequence[str]) -> list[tuple[str, str, str]]:
    if isinstance(hypotheses, str) or len(hypotheses) == 0:
        raise InputError(f"{where}: hypotheses must be a list of one text or more.")
    check_count(where, len(hypotheses))
    named = {"obs1": obs1, "obs2": obs2, **{f"hypothesis {n}": text for n, text in enumerate(hypotheses, 1)}}
    texts = {name: as_text(value, where, name) for name, value in named.items()}
    if empty := [name for name, text in texts.items() if not text]:
        raise InputError(f"{where}: {empty[0]} is empty.")
    first, second, *candidates = texts.values()
    return [(first, hypothesis, second) for hypothesis in candidates]
