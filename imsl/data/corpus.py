"""The one record of a corpus: what every reader returns."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Annotated, Any, Literal

from imsl.data import fingerprints
from imsl.data.cases import Cases, case_of, parts_of
from imsl.data.examples import Example
from imsl.data.forms import Form, Shape, form_of
from imsl.data.stored_default import StoredDefault
from imsl.errors import InputError

# `paper` keeps the faults of a paper's own splits and spans, and `corrected` mends them.
ProtocolName = Literal["paper", "corrected"]
PublicProtocol = Annotated[ProtocolName, StoredDefault("paper")]  # the parameter of a public corpus's reader


class TrainingNote(str):
    """A note that is only about a corpus's training rows. A job whose model has never met those leaves it out."""


@dataclass(frozen=True, kw_only=True)
class Corpus:
    """Examples by split. All have the same fields.

    Args:
        name: Its name in reports.
        splits: `train` is trained on, and `validation` chooses checkpoints. Any other is scored, and there must be a
            `dev` or a `test`.
        label_names: The names of the classes, in the order of their labels. A corpus of choices has none.
        source: `real`, or `demo` for a sample that stands in for a corpus.
        protocol: `paper` or `corrected`. The conditions on its phrases follow it.
        notes: How the files were read, and their faults, for the user.
        stand_ins: How its training rows fall short of the published corpus, a sentence each.
        conditions: The names of the conditions that a job scores unless it is given others.
        digest: Its fingerprint, if that is not computed from these very splits.
        has_merged_copies: Whether a row listed a candidate twice, and now has it once.
        first_label: The number that its files give the first candidate. A model's predictions then count from it too.
        describe: Given the corpus and a job's config, returns facts that the run stores as `corpus.json`.

    >>> from imsl import Corpus, Example
    >>> reviews = [Example(id="1", fields={"text": "A fine film."}, label=1)]
    >>> Corpus(name="mine", splits={"test": reviews}, label_names=("bad", "good")).shape
    'classification'
    """

    name: str
    splits: Mapping[str, Sequence[Example]]
    label_names: tuple[str, ...] = ()
    source: str = "real"
    protocol: str = "corrected"
    notes: Sequence[str] = ()
    stand_ins: Sequence[str] = ()
    conditions: Sequence[str] = ()
    digest: str = ""
    has_merged_copies: bool = False
    first_label: int = 1
    describe: Callable[["Corpus", Any], Mapping[str, Any]] | None = field(default=None, compare=False)

    @property
    def train(self) -> Sequence[Example]:
        return self.splits.get("train", ())

    @property
    def evaluation(self) -> dict[str, Sequence[Example]]:
        """Every split but `train`."""
        return {name: examples for name, examples in self.splits.items() if name != "train"}

    @property
    def counts(self) -> dict[str, int]:
        return {name: len(examples) for name, examples in self.splits.items()}

    @cached_property
    def headline(self) -> str:
        """The split that tables report: `test`, unless only `dev` has labels."""
        present = [name for name in ("test", "dev") if self.splits.get(name)]
        if not present:
            raise InputError(f"{self.name} has no examples to score. It needs a split named dev or test.")
        for name in present:
            if any(example.label is not None for example in self.splits[name]):
                return name
        return present[0]

    @property
    def field_names(self) -> tuple[str, ...]:
        return self.splits[self.headline][0].field_names

    @property
    def form(self) -> Form:
        return form_of(self.field_names)

    @property
    def shape(self) -> Shape:
        return self.form.shape

    @property
    def has_phrases(self) -> bool:
        """Whether any example of the headline split has marked words."""
        return any(example.has_span for example in self.splits[self.headline])

    @cached_property
    def fingerprint(self) -> str:
        """A digest of its content, which counts in a job's id."""
        if self.digest:
            return self.digest
        if self.shape == "choice":
            return fingerprints.of_choices(self.splits)
        return fingerprints.of_classified(self.splits)

    def check(self) -> None:
        """Refuses a corpus whose examples do not fit together, as one from a new reader may not."""
        field_names = self.field_names
        is_choice = self.shape == "choice"
        has_classes = self.shape == "classification"
        if self.label_names and not has_classes:
            raise InputError(f"{self.name} has label_names, so its fields must be text, and then perhaps text2.")
        if has_classes and not self.label_names:
            raise InputError(f"{self.name} has texts to classify, so it needs label_names.")
        if self.form.is_yes_or_no and len(self.label_names) != 2:
            raise InputError(f"{self.name} has more classes than no and yes. Name its fields text and text2.")

        for examples in self.splits.values():
            for example in examples:
                if example.field_names != field_names or bool(example.candidates) != is_choice:
                    wanted = [*field_names, "candidates" if is_choice else "no candidates"]
                    raise InputError(f"{self.name}: the example {example.id} must have {', '.join(wanted)}.")

    def cases(self) -> Cases:
        """The examples as `imsl audit` sees them."""
        splits = {}
        # An audit takes its first split for the one to train on.
        for name, examples in {"train": self.train, **self.splits}.items():
            cases = []
            for number, example in enumerate(examples, 1):
                place = example.origin or f"{name}, row {number}"
                cases.append(case_of([example], place, self.label_names))
            if cases:
                splits[name] = cases
        return Cases(self.name, self.source, parts_of(self.field_names), splits, self.notes)
