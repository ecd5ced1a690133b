"""A trained ranker, for use from Python and by `imsl predict`."""

from collections.abc import Hashable, Iterable, Sequence
from typing import Any

from imsl.abductive.choices import CHOICES
from imsl.abductive.knowledge.mhka import MhkaTask
from imsl.abductive.questions import triples_of
from imsl.data.rows import as_text, rows_of
from imsl.data.tables.columns import check_count
from imsl.errors import InputError
from imsl.models.saved import SavedModel
from imsl.training.inference import Scored, TrainedModel


class Ranker(TrainedModel):
    def __init__(
        self, saved: SavedModel, device: str = "auto", precision: str = "auto", knowledge: str | None = None
    ) -> None:
        super().__init__(saved, device, precision)
        given = None
        if isinstance(self._task, MhkaTask):
            given = self._task.use_knowledge(knowledge) if knowledge else self._task.given
        elif knowledge is not None:
            raise InputError("Only a model of system=mhka reads a knowledge file.")
        self._known = None if given is None else {inference.sentence for inference in given}

    def score_groups(self, groups: Sequence[Sequence[Hashable]]) -> list[Scored]:
        if self._known is not None:
            sentences = {text for group in groups for triple in group for text in triple} - {""}  # type: ignore[attr-defined]
            unknown = sorted(sentences - self._known)
            if len(unknown) > len(sentences) / 2:
                raise InputError(
                    f"The model's knowledge file lacks most of these sentences, such as {unknown[0]!r}. "
                    "Make one for them with `imsl knowledge`, and give it as knowledge_path."
                )
        return super().score_groups(groups)


class StoryModel(Ranker):
    def score(self, obs1: str, obs2: str, hypotheses: Sequence[str]) -> list[float]:
        """One score for each hypothesis, in the order given. The highest explains the observations best.

        Args:
            obs1: The first observation.
            obs2: The second.
            hypotheses: What may have happened between them.

        >>> len(imsl.load(runs).score("It grew dark.", "Tom got wet.", ["It rained.", "He slept."]))
        2
        """
        return self.score_many([(obs1, obs2, hypotheses)])[0]

    def score_many(self, stories: Iterable[tuple[str, str, Sequence[str]]]) -> list[list[float]]:
        """`score` for each `(obs1, obs2, hypotheses)`, in batches.

        Args:
            stories: Any number of them.

        >>> [len(scores) for scores in imsl.load(runs).score_many([("A.", "B.", ["C.", "D.", "E."])])]
        [3]
        """
        groups = [_triples(f"story {number}", *story) for number, story in enumerate(stories, 1)]
        return [list(result.scores) for result in self.score_and_warn(groups)]


class ChoiceModel(Ranker):
    def score(self, context: str, candidates: Sequence[str], question: str = "") -> list[float]:
        """One score for each candidate, in the order given. The highest is the model's answer.

        Args:
            context: What the candidates answer or continue. It may be empty.
            candidates: Two or more.
            question: What is asked about the context. A model that was trained on one text takes that in either place.
        """
        return self.score_many([(context, candidates, question)])[0]

    def score_many(self, questions: Iterable[Sequence[Any]]) -> list[list[float]]:
        """`score` for each `(context, candidates)` or `(context, candidates, question)`, in batches.

        Args:
            questions: Any number of them.
        """
        rows = (dict(zip(("context", "candidates", "question"), parts, strict=False)) for parts in questions)
        trained_fields = self.config.trained_fields or ()
        groups = [triples_of(CHOICES.record(row), trained_fields) for row in rows_of("the questions", rows)]
        return [list(result.scores) for result in self.score_and_warn(groups)]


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
