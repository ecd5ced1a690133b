"""FigurativeNarrativeBenchmark (Chakrabarty et al. 2022): can a sentence follow a narrative with an idiom?"""

from collections.abc import Iterator, Mapping, Sequence
from functools import cache
from pathlib import Path
from typing import Any

from context_probe.readers import splitting
from context_probe.readers.copies import PublicCorpus
from context_probe.readers.user_examples import LAYOUTS, ExampleReader
from context_probe.spans.overrides import apply_overrides
from imsl.config.types import DataSource, FilePath, HeldOutShare, Whole, checked
from imsl.data.cases import Cases, raw_rows_of
from imsl.data.corpus import Corpus, PublicProtocol, TrainingNote
from imsl.data.examples import Example, with_unique_ids
from imsl.data.files import fingerprint
from imsl.data.phrases.tags import read_tags
from imsl.data.rows import Row, column_key, read_json_lines, read_lines
from imsl.data.tables.reader import read_records
from imsl.data.text_keys import letters_key
from imsl.errors import InputError

__all__ = ["read_fnb"]

CORPUS = PublicCorpus.named("fnb")
LABEL_NAMES = ("incorrect", "correct")

_OPTIONS = ("option1", "option2")
_ANSWERS = {"1": 1, "2": 2, "option1": 1, "option2": 2}


@checked("data")
def read_fnb(
    path: FilePath = None,
    protocol: PublicProtocol = "corrected",
    source: DataSource = "real",
    span_overrides: FilePath = None,
    validation_share: HeldOutShare = 0.05,
    split_seed: Whole = 0,
    test_labels: FilePath = None,
) -> Corpus:
    """Each row gives two examples, `ROW-1` and `ROW-2`. The test split has labels only from `test_labels`.

    Args:
        path: Your own copy. Without it, the one in `IMSL_DATA`, or a download.
        protocol: `paper` keeps the faults of the paper's rules, and `corrected` mends them.
            See docs/reference/corpora.md.
        source: `real`, or `demo` for the embedded sample.
        span_overrides: A file that corrects the spans of single examples.
        validation_share: The share of the training examples that chooses checkpoints.
        split_seed: Decides which examples are held out.
        test_labels: A file with an answer for each test row.

    >>> from context_probe.readers.fnb import read_fnb
    >>> read_fnb(source="demo").headline
    'dev'
    """
    copy = CORPUS.find(path, source)
    rows = {name: _rows(copy.folder / f"{name}.jsonl") for name in ("train", "dev")}
    answers: dict[str, Sequence[int | None]] = {
        name: [_answer(row.where, row.text("correctanswer")) for row in part] for name, part in rows.items()
    }
    if test_labels is not None or (copy.folder / "test.jsonl").exists():
        rows["test"] = _rows(copy.folder / "test.jsonl")
        answers["test"] = _test_answers(test_labels, len(rows["test"]))

    examples = with_unique_ids(e for name in rows for e in _examples(rows[name], answers[name]))
    remaining = iter(apply_overrides(examples, span_overrides))
    parts = {name: [next(remaining) for _ in range(2 * len(part))] for name, part in rows.items()}
    training, dev, test = parts["train"], parts["dev"], parts.get("test", [])

    notes = copy.notes
    reused = (len(dev) - len(splitting.without_sentences_of(training, dev))) // 2
    reuse = f"{reused:,} of the {len(rows['dev']):,} dev rows reuse a training narrative"
    cleaned = splitting.clean([*training, *dev])
    notes += cleaned.note("Train and dev", protocol)
    if protocol == "paper":
        copy.check_count("FNB training examples", len(training), 6_408)
        notes += [TrainingNote(f"{reuse}, so dev accuracy is not accuracy on new text.")] if reused else []
    else:
        rest, dev = splitting.hold_out(cleaned.kept, len(dev), split_seed)
        tested = {example.idiom_key for example in test}
        training = [e for e in splitting.without_sentences_of(test, rest) if e.idiom_key not in tested]
        notes.append(f"{reuse}. Train and dev are pooled and split anew, so that they share no narrative or idiom.")
        if dropped := len(rest) - len(training):
            notes.append(TrainingNote(f"{dropped:,} training examples with a narrative or idiom of test are dropped."))
    if test and test_labels is None:
        notes.append("The test labels are withheld, so test is predicted but not scored. Results are on dev.")

    evaluation = {"dev": tuple(dev), **({"test": tuple(test)} if test else {})}
    splits = splitting.training_splits(training, validation_share, split_seed) | evaluation
    return copy.corpus(protocol, LABEL_NAMES, splits, notes)


@raw_rows_of(read_fnb)
def _raw_rows(data: Mapping[str, Any]) -> Cases:
    copy = CORPUS.find(data["path"], data["source"])
    records = read_records(LAYOUTS["narrative"], data, copy.folder)
    return ExampleReader("narrative", first_label=1).cases("FigurativeNarrativeBenchmark", copy.source, records)


def _rows(file: Path) -> list[Row]:
    if rows := list(read_json_lines(file)):
        return rows
    raise InputError(f"{file} has no rows.")


def _examples(rows: Sequence[Row], answers: Sequence[int | None]) -> Iterator[Example]:
    untag = cache(read_tags)  # a narrative has several rows
    for row, answer in zip(rows, answers, strict=True):
        idiom = row.text("idiom")
        narrative, found = untag(row.text("narrative"), idiom)
        options = [untag(row.text(name))[0] if ">" in row.text(name) else row.text(name) for name in _OPTIONS]
        name, cluster = fingerprint([narrative, *options]), letters_key(narrative)
        for number, continuation in enumerate(options, 1):
            label = None if answer is None else int(number == answer)
            yield Example(
                id=f"{name}-{number}",
                fields={"narrative": narrative, "continuation": continuation},
                spans=(found.spans, ()),
                idiom=idiom,
                span_method=found.method,
                label=label,
                subset="unlabelled" if label is None else LABEL_NAMES[label],
                cluster=cluster,
                meaning=str(row.get("meaning") or "").strip() or None,
                origin=Path(row.where).name,
            )


def _answer(where: str, value: str) -> int:
    if (key := column_key(value)) not in _ANSWERS or value.strip().startswith("-"):
        raise InputError(f"{where}: {value!r} is not an answer. Write option1 or option2, or 1 or 2.")
    return _ANSWERS[key]


def _test_answers(path: str | None, count: int) -> Sequence[int | None]:
    if path is None:
        return [None] * count
    file = Path(str(path)).expanduser()
    if file.suffix.lower() == ".jsonl":
        answers = [_answer(row.where, row.text("correctanswer")) for row in read_json_lines(file)]
    else:
        answers = [_answer(where, line) for where, line in read_lines(file)]
    if len(answers) != count:
        raise InputError(f"data.test_labels: {file} has {len(answers):,} answers for {count:,} test rows.")
    if count > 1 and len(set(answers)) == 1:
        raise InputError(
            f"data.test_labels: every answer in {file} is option{answers[0]}. "
            "These are placeholders, which are never scored. Give the real labels, or none."
        )
    return answers
