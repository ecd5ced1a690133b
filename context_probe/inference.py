"""A model that was trained on pairs or narratives, as `imsl.load` returns it."""

from collections.abc import Iterable

from context_probe.readers.user_examples import FIELD_NAMES, LAYOUTS, ExampleReader, Kind
from imsl.data.forms import NARRATIVE_FIELDS
from imsl.data.rows import rows_of
from imsl.errors import require_choice
from imsl.readers.marks import trained_rule
from imsl.systems.loaded import LoadedModel, Ranked, as_candidates, ranked

__all__ = ["PairModel"]


class PairModel(LoadedModel):
    """A model that says no or yes about two texts."""

    def score(self, first: str, second: str, *, kind: Kind | None = None) -> float:
        """The probability that `first` entails `second` or, for a narrative, that `second` can follow it.

        Args:
            first: The premise or the narrative.
            second: The hypothesis or the continuation.
            kind: `pair` or `narrative`. By default, what the model was trained on.
        """
        return self.score_many([(first, second)], kind=kind)[0]

    def rank(self, first: str, candidates: Iterable[str], *, kind: Kind | None = None) -> list[Ranked]:
        """The candidates for the second text with what `score` gives each, the likeliest first."""
        texts = as_candidates(candidates)
        return ranked(texts, self.score_many([(first, second) for second in texts], kind=kind))

    def score_many(self, pairs: Iterable[tuple[str, str]], *, kind: Kind | None = None) -> list[float]:
        """`score` for each pair of texts, in batches."""
        if kind is None:
            kind = "narrative" if self.config.trained_fields == list(NARRATIVE_FIELDS) else "pair"
        require_choice("kind", kind, LAYOUTS)

        named = (dict(zip(FIELD_NAMES[kind], texts, strict=True)) for texts in pairs)
        reader = ExampleReader(kind, marks=trained_rule(self.config.data))
        examples = []
        for row in rows_of("the texts", named):
            # Each row by itself, so that its spans do not depend on what else is scored.
            examples += reader.located(reader.of(LAYOUTS[kind].record(row)))
        return [yes for _, yes in self._scores_or_warn(examples)]
