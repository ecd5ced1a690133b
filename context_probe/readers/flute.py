"""FLUTE's idiom part (Chakrabarty et al. 2022): does a plain sentence entail or contradict one with an idiom?"""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from context_probe.readers import splitting
from context_probe.readers.copies import PublicCorpus
from context_probe.readers.user_examples import LAYOUTS, ExampleReader
from context_probe.spans.overrides import apply_overrides
from context_probe.spans.pairs import locate_named, locate_unnamed
from imsl.config.types import DataSource, FilePath, HeldOutShare, Whole, checked
from imsl.data.cases import Cases, raw_rows_of
from imsl.data.corpus import Corpus, PublicProtocol, TrainingNote
from imsl.data.examples import Example, with_unique_ids
from imsl.data.files import fingerprint
from imsl.data.forms import PAIR_FIELDS
from imsl.data.phrases.finding import Lexicon
from imsl.data.rows import Row, as_text, read_json_lines
from imsl.data.tables.labels import is_missing
from imsl.data.tables.parts import WHOLE
from imsl.data.tables.reader import read_records
from imsl.data.text_keys import letters_key
from imsl.errors import InputError

__all__ = ["read_flute"]

CORPUS = PublicCorpus.named("flute")
LABEL_NAMES = ("contradiction", "entailment")

_PUBLISHED_ROWS, _PUBLISHED_TEST_ROWS = 1_768, 250
_DEMO_TEST_ROWS = 36


@checked("data")
def read_flute(
    path: FilePath = None,
    protocol: PublicProtocol = "corrected",
    source: DataSource = "real",
    span_overrides: FilePath = None,
    validation_share: HeldOutShare = 0.05,
    split_seed: Whole = 0,
    test_path: FilePath = None,
) -> Corpus:
    """Test on the rows of `test_path` or, without it, on as many rows as the paper's test set, held out by idiom.

    Args:
        path: Your own copy. Without it, the one in `IMSL_DATA`, or a download.
        protocol: `paper` keeps the faults of the paper's rules, and `corrected` mends them.
            See docs/reference/corpora.md.
        source: `real`, or `demo` for the embedded sample.
        span_overrides: A file that corrects the spans of single examples.
        validation_share: The share of the training examples that chooses checkpoints.
        split_seed: Decides which examples are held out.
        test_path: A file of test rows.

    >>> from context_probe.readers.flute import read_flute
    >>> read_flute(source="demo").label_names
    ('contradiction', 'entailment')
    """
    copy = CORPUS.find(path, source)
    notes = copy.notes
    training = _read_file(copy.folder / CORPUS.pattern, notes, needs_labels=True)
    copy.check_count("FLUTE rows", len(training), _PUBLISHED_ROWS)
    test = [] if test_path is None else _read_file(Path(str(test_path)).expanduser(), notes, needs_labels=False)

    examples = with_unique_ids([*training, *test])
    lexicon = Lexicon(example.idiom for example in examples if example.idiom)
    unnamed = iter(locate_unnamed([example for example in examples if not example.idiom], lexicon))
    examples = apply_overrides([locate_named(e) if e.idiom else next(unnamed) for e in examples], span_overrides)
    training, test = examples[: len(training)], examples[len(training) :]

    cleaned = splitting.clean(training)
    notes += cleaned.note(CORPUS.pattern, protocol)
    if protocol == "corrected":
        training = cleaned.kept
    if test_path is None:
        size = _DEMO_TEST_ROWS if copy.source == "demo" else min(_PUBLISHED_TEST_ROWS, len(training) // 5 + 1)
        training, test = splitting.hold_out(training, size, split_seed)
        test.sort(key=lambda example: example.id)
        notes.append(f"The test labels are hidden, so {len(test):,} training rows are held out by idiom for testing.")
    apart = splitting.without_sentences_of(test, training)
    if shared := len(training) - len(apart):
        fate = "kept" if protocol == "paper" else "dropped"
        notes.append(TrainingNote(f"{shared:,} training rows share a sentence with a test row. They are {fate}."))
    if protocol == "corrected":
        training = apart
    splits = splitting.training_splits(training, validation_share, split_seed)
    return copy.corpus(protocol, LABEL_NAMES, splits | {"test": tuple(test)}, notes)


@raw_rows_of(read_flute)
def _raw_rows(data: Mapping[str, Any]) -> Cases:
    copy = CORPUS.find(data["path"], data["source"])
    files = {"train": copy.folder / CORPUS.pattern, "test": data["test_path"]}
    records = {name: read_records(LAYOUTS["pair"], data, file)[WHOLE] for name, file in files.items() if file}
    return ExampleReader("pair").cases("FLUTE", copy.source, records)


def _read_file(file: Path, notes: list[str], *, needs_labels: bool) -> list[Example]:
    rows = list(read_json_lines(file))
    # The full FLUTE files also hold sarcasm, similes and metaphors.
    idiom_rows = [row for row in rows if str(row.get("type") or "idiom").strip().casefold() == "idiom"]
    if not idiom_rows:
        raise InputError(f"{file} has no rows with idioms.")
    if others := len(rows) - len(idiom_rows):
        notes.append(f"{others:,} rows of {file.name} have a type other than idiom and are dropped.")
    examples = [
        _example(row, needs_labels or not is_missing(as_text(row.get("label"), row.where, "label")))
        for row in idiom_rows
    ]
    if not needs_labels and len(examples) > 1 and {example.label for example in examples} in ({0}, {1}):
        raise InputError(
            f"data.test_path: every row of {file} has the same label. Placeholders are never scored: "
            "give the real labels, or delete the field."
        )
    return examples


def _example(row: Row, labelled: bool) -> Example:
    texts = row.text("premise"), row.text("hypothesis")
    name = row.text("label").casefold() if labelled else None
    if name is not None and name not in LABEL_NAMES:
        raise InputError(f"{row.where}: the label {name!r} is not known. Write Entailment or Contradiction.")
    return Example(
        id=fingerprint(texts),
        fields=dict(zip(PAIR_FIELDS, texts, strict=True)),
        idiom_side=1,
        idiom=str(row.get("idiom") or "").strip() or None,
        label=None if name is None else LABEL_NAMES.index(name),
        subset=name or "unlabelled",
        cluster=letters_key(texts[1]),
        origin=Path(row.where).name,
    )
