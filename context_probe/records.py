"""The example that every reader builds and every perturbation changes."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from typing import Annotated, Any, Literal, get_args

from imsl.data.cases import Case
from imsl.data.runs import Prediction, winner
from imsl.data.splits import unique_ids
from imsl.data.stored_default import StoredDefault
from imsl.data.text_keys import letters_key

Kind = Literal["pair", "narrative", "text"]
Span = tuple[int, int]
Spans = tuple[Span, ...]

ProtocolName = Literal["paper", "corrected"]

PublicProtocol = Annotated[ProtocolName, StoredDefault("paper")]  # the parameter of a public corpus's reader

PROTOCOLS = get_args(ProtocolName)
FIELD_NAMES = {"pair": ("premise", "hypothesis"), "narrative": ("narrative", "continuation"), "text": ("text", "text2")}
NOT_FOUND = "not_found"


@dataclass(frozen=True, slots=True, kw_only=True)
class IdiomPair:
    """Two texts, one of which holds an idiom: a premise and a hypothesis, or a narrative and a continuation.

    Args:
        id: Names it in the predictions.
        kind: `pair` or `narrative`. Or `text`, which has any number of classes and needs no idiom.
        texts: The two texts. The kind `text` may have one.
        spans: Each text's (start, end) character offsets, in order. On `idiom_side` they mark the idiom. On the other
            side of a pair they mark the words that replace it. A continuation has none.
        idiom_side: The text that holds the idiom, 0 or 1.
        idiom: The citation form, such as "bear in mind".
        span_method: How the spans were found.
        label: 1 for entailed or acceptable, 0 for not, and None if it is unknown or withheld. For the kind `text`, the
            index of its class.
        subset: The class that accuracy is also given for.
        cluster: Shared by examples that are not independent: a key of the text with the idiom.
        meaning: The idiom's definition.
        origin: Such as "manual_e.tsv, line 13".

    >>> pair = IdiomPair(id="1", kind="pair", texts=("Jo hit the hay.", "Jo slept."), spans=(((3, 14),), ((3, 8),)))
    >>> pair.idiom_text, pair.has_span
    ('Jo hit the hay.', True)
    """

    id: str
    kind: Kind
    texts: tuple[str, ...]
    spans: tuple[Spans, ...] = ((), ())
    idiom_side: int = 0
    idiom: str | None = None
    span_method: str = NOT_FOUND
    label: int | None = None
    subset: str = ""
    cluster: str = ""
    meaning: str | None = None
    origin: str = field(default="", compare=False, repr=False)

    def __post_init__(self) -> None:
        for text, spans in zip(self.texts, self.spans, strict=True):
            edges = [0, *(edge for span in spans for edge in span), len(text)]
            if edges != sorted(edges):
                raise ValueError(f"{self.id}: the spans {spans} overlap, are out of order or lie outside the text.")

    @property
    def field_names(self) -> tuple[str, ...]:
        return FIELD_NAMES[self.kind][: len(self.texts)]

    @property
    def case_parts(self) -> tuple[str, str]:
        """What an audit calls the context and the candidate of its case."""
        return (self.field_names[0] if len(self.texts) > 1 else "context"), self.field_names[-1]

    @property
    def cluster_key(self) -> str:
        """An example without a cluster is one by itself."""
        return self.cluster or self.id

    @property
    def answers(self) -> tuple[int, ...]:
        """The label, in the form in which a story gives its right hypotheses."""
        return () if self.label is None else (self.label,)

    @property
    def idiom_text(self) -> str:
        """The whole text that holds the idiom."""
        return self.texts[self.idiom_side]

    @property
    def has_span(self) -> bool:
        return bool(self.spans[self.idiom_side])

    def marked(self, side: int) -> tuple[str, ...]:
        """The words under each span of one text.

        Args:
            side: Which text, 0 or 1.

        >>> pair = IdiomPair(id="1", kind="pair", texts=("Jo hit the hay.", "Jo slept."), spans=(((3, 14),), ()))
        >>> pair.marked(0)
        ('hit the hay',)
        """
        return tuple(self.texts[side][start:end] for start, end in self.spans[side])

    @property
    def phrase(self) -> str:
        """The idiom's citation form or, failing that, its marked words. It may be empty."""
        return self.idiom or next(iter(self.marked(self.idiom_side)), "")

    @property
    def idiom_key(self) -> str | None:
        """What tells idioms apart."""
        return letters_key(self.phrase) or None

    def prediction(self, scores: tuple[float, ...], **details: Any) -> Prediction:
        own = {key: getattr(self, key) for key in ("subset", "cluster", "idiom", "span_method", "texts", "spans")}
        return Prediction(self.id, scores, winner(scores), self.label, own | details)

    def with_text(self, side: int, text: str, spans: Spans) -> "IdiomPair":
        """A copy with another text.

        Args:
            side: Which text, 0 or 1.
            text: What takes its place.
            spans: Its spans.

        >>> pair = IdiomPair(id="1", kind="pair", texts=("Jo hit the hay.", "Jo slept."), spans=(((3, 14),), ()))
        >>> pair.with_text(1, "Jo dozed.", ((3, 8),)).marked(1)
        ('dozed',)
        """
        before, after = slice(side), slice(side + 1, None)
        texts = (*self.texts[before], text, *self.texts[after])
        return replace(self, texts=texts, spans=(*self.spans[before], spans, *self.spans[after]))


def case_of(examples: Sequence[IdiomPair]) -> Case:
    """From the examples of one row."""
    first = examples[0]
    if first.kind == "text":
        is_labelled, name = (None, None) if first.label is None else ((True,), first.subset)
        texts = first.texts[:-1], first.texts[-1:]
        return Case(first.origin or first.id, *texts, is_labelled, first.phrase or None, name, first.cluster)
    correct = None if first.label is None else tuple(bool(example.label) for example in examples)
    return Case(first.origin or first.id, first.texts[:1], tuple(e.texts[1] for e in examples), correct, first.idiom)


def with_unique_ids(examples: Iterable[IdiomPair]) -> list[IdiomPair]:
    examples = list(examples)
    ids = unique_ids([example.id for example in examples])
    return [e if e.id == id else replace(e, id=id) for e, id in zip(examples, ids, strict=True)]
