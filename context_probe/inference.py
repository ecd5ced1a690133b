"""A trained classifier of pairs, narratives or texts, for use from Python and by `imsl predict`."""

from collections.abc import Iterable

from context_probe.readers.marks import trained_rule
from context_probe.readers.texts import TEXTS, example_of
from context_probe.readers.user_examples import LAYOUTS, Examples
from context_probe.records import FIELD_NAMES, Kind
from imsl.data.rows import rows_of
from imsl.errors import InputError, require_choice
from imsl.training.inference import TrainedModel


class PairModel(TrainedModel):
    def score(self, first: str, second: str, *, kind: Kind | None = None) -> float:
        """The probability that `first` entails `second` or, for a narrative, that `second` can follow it.

        Args:
            first: The premise or the narrative.
            second: The hypothesis or the continuation.
            kind: `pair` or `narrative`. By default, what the model was trained on.

        >>> 0 <= imsl.load(classifier).score("He kicked the bucket.", "He died.") <= 1
        True
        """
        return self.score_many([(first, second)], kind=kind)[0]

    def score_many(self, pairs: Iterable[tuple[str, str]], *, kind: Kind | None = None) -> list[float]:
        """`score` for each pair of texts, in batches.

        Args:
            pairs: Any number of them.
            kind: `pair` or `narrative`. By default, what the model was trained on.

        >>> len(imsl.load(classifier).score_many([("She got [[cold feet]].", "She left.")], kind="narrative"))
        1
        """
        kind = kind or ("narrative" if self.config.data.name in ("fnb", "narratives") else "pair")
        require_choice("kind", kind, LAYOUTS)
        rows = rows_of("the texts", (dict(zip(FIELD_NAMES[kind], texts, strict=True)) for texts in pairs))
        reader = Examples(kind, marks=trained_rule(self.config.data))
        results = self.score_and_warn([reader.located(reader.of(LAYOUTS[kind].record(row))) for row in rows])
        return [result.scores[1] for result in results]


class TextModel(TrainedModel):
    def score(self, text: str, text2: str | None = None) -> dict[str, float]:
        """The probability of each class, by its name.

        Args:
            text: The first text.
            text2: The second, for a model that was trained on two.
        """
        return self.score_many([text if text2 is None else (text, text2)])[0]

    def score_many(self, inputs: Iterable[str | tuple[str, str]]) -> list[dict[str, float]]:
        """`score` for each text or pair of texts, in batches.

        Args:
            inputs: Any number of them.
        """
        fields, classes = self.config.trained_fields or (), self.config["trained_classes"]
        rows = [[texts] if isinstance(texts, str) else list(texts) for texts in inputs]
        if any(len(row) != len(fields) for row in rows):
            raise InputError(f"This model reads {' and '.join(fields)}. Give {len(fields)} for each input.")
        records = map(TEXTS.record, rows_of("the texts", (dict(zip(fields, row, strict=True)) for row in rows)))
        marks = trained_rule(self.config.data)
        results = self.score_and_warn([[example_of(record, "en", marks)] for record in records])
        return [dict(zip(classes, result.scores, strict=True)) for result in results]
