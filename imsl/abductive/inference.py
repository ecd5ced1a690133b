"""A model that was trained on stories, as `imsl.load` returns it."""

from collections.abc import Iterable, Sequence

from imsl.abductive.stories import story
from imsl.data.examples import Example
from imsl.data.rows import as_text
from imsl.data.tables.candidates import check_count
from imsl.errors import InputError
from imsl.systems.loaded import LoadedModel, Ranked, as_candidates, ranked

__all__ = ["StoryModel"]


class StoryModel(LoadedModel):
    """A model that was trained on ART or other stories."""

    def score(self, obs1: str, obs2: str, hypotheses: Sequence[str]) -> list[float]:
        """One score for each hypothesis, in the order given. The highest explains the observations best.

        Args:
            obs1: The first observation.
            obs2: The second.
            hypotheses: What may have happened between them.
        """
        return self.score_many([(obs1, obs2, hypotheses)])[0]

    def rank(self, obs1: str, obs2: str, hypotheses: Iterable[str]) -> list[Ranked]:
        """The hypotheses with their scores, the best first. It takes the arguments of `score`."""
        texts = as_candidates(hypotheses)
        return ranked(texts, self.score(obs1, obs2, texts))

    def score_many(self, stories: Iterable[tuple[str, str, Sequence[str]]]) -> list[list[float]]:
        """`score` for each `(obs1, obs2, hypotheses)`, in batches."""
        examples = [_checked_story(f"story {number}", *parts) for number, parts in enumerate(stories, 1)]
        return [list(scores) for scores in self._scores_or_warn(examples)]


def _checked_story(where: str, obs1: str, obs2: str, hypotheses: Sequence[str]) -> Example:
    if isinstance(hypotheses, str) or len(hypotheses) == 0:
        raise InputError(f"{where}: hypotheses must be a list of one text or more.")
    check_count(where, len(hypotheses))

    def text_of(name: str, value: str) -> str:
        text = as_text(value, where, name)
        if not text:
            raise InputError(f"{where}: {name} is empty.")
        return text

    first = text_of("obs1", obs1)
    second = text_of("obs2", obs2)
    candidates = [text_of(f"hypothesis {number}", text) for number, text in enumerate(hypotheses, 1)]
    return story(where, first, second, candidates)
