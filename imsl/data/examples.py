"""The one record of an example, whatever its corpus. Readers build it, conditions change it, and systems score it."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any

from imsl.data.files import fingerprint
from imsl.data.forms import Form, form_of
from imsl.data.rows import column_key
from imsl.data.runs import Prediction, winner
from imsl.data.splits import unique_ids
from imsl.data.text_keys import letters_key

Span = tuple[int, int]  # the offsets of its first character, and of the one after its last
Spans = tuple[Span, ...]
Output = dict[str, Any]  # what a system says of one example: its "scores", and any other field of its prediction

NOT_FOUND = "not_found"  # the `span_method` of an example without a span
CORRECT_ABOVE = 0.5  # a candidate with a higher grade counts as correct

# By the number of fields. Large corpora share these, in place of holding a copy in each example.
_NO_SPANS: dict[int, tuple[Spans, ...]] = {0: (), 1: ((),), 2: ((), ())}


@dataclass(frozen=True, slots=True, kw_only=True)
class Example:
    """A question with candidates to choose from, or one text or two to classify.

    Args:
        id: Names it in the predictions.
        fields: Its texts by name. A choice has a `context`, and perhaps a `question`. An example to classify has a
            `text`, and perhaps a `text2`.
        candidates: The answers to choose from. An example to classify has none.
        label: The index of the right candidate or class, or None if that is not known.
        grades: For candidates that are right to a degree, a number from 0 to 1 for each. The best is the label.
        cluster: Shared by examples that are not independent. They stay in one split, and count once in an interval.
        group: Shared by the examples of one group of a contrast set, such as a review and its edited twin.
        spans: For each field in turn, the (start, end) offsets of its marked words.
        idiom_side: The index of the field that holds the marked phrase.
        idiom: The phrase's citation form, such as "bear in mind".
        span_method: How the spans were found.
        meaning: The phrase's definition.
        subset: A group that accuracy is also given for. By default it is the example's class.
        origin: Where it stands in its file, such as "train.csv, line 13".

    >>> from imsl import Example
    >>> example = Example(id="1", fields={"context": "What melts?"}, candidates=("Rock", "Ice"), label=1)
    >>> example.prediction((0.2, 0.9)).correct
    True
    """

    id: str
    fields: Mapping[str, str] = field(hash=False)
    candidates: tuple[str, ...] = ()
    label: int | None = None
    grades: tuple[float, ...] | None = None
    cluster: str = ""
    group: str = ""
    spans: tuple[Spans, ...] = ()
    idiom_side: int = 0
    idiom: str | None = None
    span_method: str = NOT_FOUND
    meaning: str | None = None
    subset: str = ""
    origin: str = field(default="", compare=False, repr=False)

    def __post_init__(self) -> None:
        # The record is frozen, so its defaults are filled in through `object`.
        if self.grades:
            object.__setattr__(self, "label", self.grades.index(max(self.grades)))
        if any(self.spans):
            self._check_spans()
        else:
            object.__setattr__(self, "spans", _NO_SPANS.get(len(self.fields), ()))

    def _check_spans(self) -> None:
        for text, spans in zip(self.texts, self.spans, strict=True):
            edges = [0]
            for span in spans:
                edges += span
            edges.append(len(text))
            if edges != sorted(edges):
                raise ValueError(f"{self.id}: the spans {spans} overlap, are out of order or lie outside the text.")

    @property
    def texts(self) -> tuple[str, ...]:
        """The texts of its fields, in their order."""
        return tuple(self.fields.values())

    @property
    def all_texts(self) -> tuple[str, ...]:
        """The texts of its fields, and then its candidates."""
        return (*self.fields.values(), *self.candidates)

    @property
    def field_names(self) -> tuple[str, ...]:
        return tuple(self.fields)

    @property
    def form(self) -> Form:
        return form_of(self.field_names)

    @property
    def cluster_key(self) -> str:
        """Its `cluster`. Without one, choices with the same fields belong together, and any other example is alone."""
        if self.cluster:
            return self.cluster
        if self.candidates:
            return fingerprint(" ".join(map(column_key, self.texts)))
        return self.id

    @property
    def candidate_grades(self) -> tuple[float, ...] | None:
        """Its `grades`, or else 1 for the right candidate and 0 for the others. None if it has no label."""
        if self.grades or self.label is None:
            return self.grades
        return one_hot(self.label, len(self.candidates))

    @property
    def answers(self) -> tuple[int, ...]:
        """The indices of the right candidates, or that of the class. An example without any is not scored."""
        if self.label is None:
            return ()
        if not self.candidates:
            return (self.label,)
        grades = self.candidate_grades or ()
        right = tuple(index for index, grade in enumerate(grades) if grade > CORRECT_ABOVE)
        # Where every candidate is right, no answer could be wrong.
        return right if len(right) < len(self.candidates) else ()

    @property
    def idiom_text(self) -> str:
        """The whole text of the field that holds the marked phrase."""
        return self.texts[self.idiom_side]

    @property
    def has_span(self) -> bool:
        return bool(self.spans and self.spans[self.idiom_side])

    @property
    def phrase(self) -> str:
        """The phrase's citation form, or else its marked words. It is empty if the example has no phrase."""
        if self.idiom:
            return self.idiom
        return self.marked(self.idiom_side)[0] if self.has_span else ""

    @property
    def idiom_key(self) -> str | None:
        """Equal for two examples with the same phrase, whatever its case and punctuation."""
        return letters_key(self.phrase) or None

    @property
    def fingerprint_ending(self) -> str:
        """What a fingerprint covers of it besides its texts and its label. Stored runs depend on this text."""
        return f" in {self.group!r}" if self.group else ""

    def marked(self, side: int) -> tuple[str, ...]:
        """The words under each span of the field with the index `side`."""
        text = self.texts[side]
        return tuple(text[start:end] for start, end in self.spans[side])

    def with_text(self, side: int, text: str, spans: Spans = ()) -> "Example":
        """A copy in which the field with the index `side` has that text, and those spans."""
        fields = {**self.fields, self.field_names[side]: text}
        all_spans = list(self.spans)
        all_spans[side] = spans
        return replace(self, fields=fields, spans=tuple(all_spans))

    def prediction(self, scores: tuple[float, ...], **details: Any) -> Prediction:
        """Its line in a predictions file, given a score for each candidate or class, and any further fields."""
        own: dict[str, Any] = {"cluster": self.cluster_key, "texts": self.all_texts}
        if not self.candidates:
            own |= {"subset": self.subset, "idiom": self.idiom, "span_method": self.span_method, "spans": self.spans}

        # Of several right candidates, the one that scored best stands as the label.
        answers = self.answers
        label = max(answers, key=scores.__getitem__, default=None)
        if len(answers) > 1:
            own["answers"] = answers
        return Prediction(self.id, scores, winner(scores), label, own | details)

    def for_probability_of(self, prediction: Prediction) -> "Example | None":
        """A copy without a label, whose scores give the probability of that prediction's answer, if it has one."""
        return None if prediction.prediction is None else replace(self, label=None, grades=None)


def one_hot(index: int, size: int) -> tuple[float, ...]:
    """`size` numbers, of which the one at `index` is 1 and the others are 0."""
    return tuple(float(other == index) for other in range(size))


def with_unique_ids(examples: Iterable[Example]) -> list[Example]:
    """The examples, with a number after each id that an earlier one has too."""
    examples = list(examples)
    ids = unique_ids([example.id for example in examples])
    result = []
    for example, id in zip(examples, ids, strict=True):
        result.append(example if example.id == id else replace(example, id=id))
    return result
