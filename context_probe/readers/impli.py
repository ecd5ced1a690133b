"""IMPLI (Stowe et al. 2022): does a sentence with an idiom entail its rewriting?"""

import csv
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from importlib.metadata import version
from itertools import chain, islice
from pathlib import Path
from typing import Any

from context_probe import spans
from context_probe.readers import splitting
from context_probe.readers.copies import PublicCorpus
from context_probe.readers.magpie import WITHOUT, MissingMagpieError, magpie_idioms
from context_probe.spans.alignment import trim_shared_words
from context_probe.spans.overrides import apply_overrides
from context_probe.spans.pairs import locate_unnamed
from imsl.config.types import DataSource, FilePath, HeldOutShare, Whole, checked
from imsl.data import phrases
from imsl.data.cache import cached_json, entry
from imsl.data.cases import Case, Cases, case_of, raw_rows_of
from imsl.data.corpus import Corpus, PublicProtocol, TrainingNote
from imsl.data.examples import Example, with_unique_ids
from imsl.data.files import fingerprint
from imsl.data.forms import PAIR_FIELDS
from imsl.data.phrases.finding import Lexicon
from imsl.data.rows import read_lines
from imsl.data.text_keys import letters_key
from imsl.errors import InputError, TrainingInputError

__all__ = ["read_impli"]

CORPUS = PublicCorpus.named("impli")
LABEL_NAMES = ("non_entailment", "entailment")

_WORD_LIMIT = 64
_MISENCODED = ("í‰", "í€")


@checked("data")
def read_impli(
    path: FilePath = None,
    protocol: PublicProtocol = "corrected",
    source: DataSource = "real",
    span_overrides: FilePath = None,
    validation_share: HeldOutShare = 0.05,
    split_seed: Whole = 0,
    magpie_path: FilePath = None,
) -> Corpus:
    """Train on the balanced silver pairs, and test on the gold pairs.

    Args:
        path: Your own copy. Without it, the one in `IMSL_DATA`, or a download.
        protocol: `paper` keeps the faults of the paper's rules, and `corrected` mends them.
            See docs/reference/corpora.md.
        source: `real`, or `demo` for the embedded sample.
        span_overrides: A file that corrects the spans of single examples.
        validation_share: The share of the training examples that chooses checkpoints.
        split_seed: Decides which examples are held out.
        magpie_path: Your own copy of MAGPIE, whose list of idioms helps to find spans. `none` does without.

    >>> from context_probe.readers.impli import read_impli
    >>> list(read_impli(source="demo").splits)
    ['train', 'validation', 'test']
    """
    copy = CORPUS.find(path, source)
    notes = copy.notes
    try:
        idioms = magpie_idioms(magpie_path, source, beside=path)
    except MissingMagpieError as error:
        # The paper's spans do not need the list. But it names the idioms, by which the validation split is drawn.
        if protocol != "paper":
            remedy = "data.protocol=corrected finds the idioms by its list, and data.protocol=paper does not."
            raise MissingMagpieError(f"{error} {remedy}") from error
        if magpie_path != WITHOUT:
            remedy = f"data.magpie_path={WITHOUT} does without it, and gives another validation split."
            raise TrainingInputError(f"{error} {remedy}", {"magpie_path": WITHOUT}) from error
        idioms = set()
        notes.append(f"Idioms have no names and are told apart by their spans. {str(error).splitlines()[0]}")

    files = _pairs_by_file(copy.folder, idioms, protocol, span_overrides)
    gold: list[Example] = []
    silver_files = []
    for name, pairs in files.items():
        if is_gold(name):
            gold += pairs
        else:
            silver_files.append(pairs)
    silver_labels = {pair.label for pair in chain(*silver_files)}
    if not gold or silver_labels != {0, 1}:
        raise InputError(f"{copy.folder} needs gold files (manual_*.tsv), and silver files of both labels (_e, _ne).")

    on_silver: list[str] = []
    training = _training_pairs(silver_files, gold, protocol, split_seed, on_silver)
    notes += map(TrainingNote, on_silver)
    cleaned = splitting.clean(gold)
    notes += cleaned.note("Gold", protocol)
    if protocol == "paper":
        copy.check_count("IMPLI training pairs", len(training), 13_650)
        subsets = {"entailment": 528, "non_entailment": 254, "antonym": 375}
        copy.check_count("IMPLI gold pairs", Counter(pair.subset for pair in gold), subsets)
        notes.append(_clipping_note(gold))
    else:
        gold = cleaned.kept
    splits = splitting.training_splits(training, validation_share, split_seed)
    return copy.corpus(protocol, LABEL_NAMES, splits | {"test": tuple(gold)}, notes)


@raw_rows_of(read_impli)
def _raw_rows(data: Mapping[str, Any]) -> Cases:
    """The pairs as the files have them, for `imsl audit`."""
    copy = CORPUS.find(data["path"], data["source"])
    splits: dict[str, list[Case]] = {"train": [], "test": []}
    for file in sorted(copy.folder.glob("*.tsv")):
        split = "test" if is_gold(file.name) else "train"
        splits[split] += [case_of([pair]) for pair in read_file(file)]
    present = {name: cases for name, cases in splits.items() if cases}
    return Cases("IMPLI", copy.source, PAIR_FIELDS, present, ["train is the silver files, test the gold."])


def is_gold(file_name: str) -> bool:
    return file_name.startswith("manual_")


def read_file(file: Path) -> Iterator[Example]:
    marks = set(file.stem.split("_")) & {"e", "ne"}
    if len(marks) != 1:
        raise InputError(f"{file}: the name must hold _e or _ne, which gives the label. Rename or move it.")
    label = int("e" in marks)
    subset = "antonym" if "antonym" in file.stem else LABEL_NAMES[label]
    for where, line in read_lines(file):
        try:
            fields = [field.strip() for field in next(csv.reader([line], delimiter="\t"))]
        except csv.Error as error:
            raise InputError(f"{where}: {error}.") from error
        if len(fields) < 2 or not all(fields[:2]):
            raise InputError(f"{where}: expected a premise and a hypothesis with a tab between them.")
        premise, hypothesis = fields[:2]
        if (premise.casefold(), hypothesis.casefold()) == ("premise", "hypothesis"):
            continue
        yield Example(
            id=fingerprint([subset, premise, hypothesis]),
            fields={"premise": premise, "hypothesis": hypothesis},
            label=label,
            subset=subset,
            cluster=letters_key(premise),
            origin=file.name + where.removeprefix(str(file)),
        )


def _pairs_by_file(
    folder: Path, idioms: set[str], protocol: str, span_overrides: str | None
) -> dict[str, list[Example]]:
    """The pairs of each file, by its name, with their spans."""
    files = {}
    for file in sorted(folder.glob("*.tsv")):
        files[file.name] = list(read_file(file))
        if not files[file.name]:
            raise InputError(f"{file} has no pairs. Copy it again, or delete it.")

    # The spans are found in all the files at once, and then the pairs go back to their files.
    pairs = _located(with_unique_ids(chain(*files.values())), idioms)
    if protocol == "paper":
        pairs = [replace(pair, spans=trim_shared_words(*pair.texts), span_method="shared_ends") for pair in pairs]
    remaining = iter(apply_overrides(pairs, span_overrides))
    return {name: list(islice(remaining, len(own))) for name, own in files.items()}


def _located(pairs: Sequence[Example], idioms: set[str]) -> list[Example]:
    """The pairs with their spans and idioms, which are cached by the texts, the idiom list and the rules."""
    libraries = [version(name) for name in ("lemminflect", "rapidfuzz", "simplemma")]
    inputs = [sorted(pair.id for pair in pairs), sorted(idioms), libraries]
    rules: list[Path] = []
    for package in (spans, phrases):
        rules += sorted(Path(str(package.__file__)).parent.glob("*.py"))

    def locate() -> dict[str, Any]:
        return {pair.id: (pair.spans, pair.idiom, pair.span_method) for pair in locate_unnamed(pairs, Lexicon(idioms))}

    found = cached_json(entry("spans", inputs, rules), locate)
    located = []
    for pair in pairs:
        sides, idiom, method = found[pair.id]
        as_tuples = tuple(tuple(map(tuple, side)) for side in sides)  # JSON has made lists of them
        located.append(replace(pair, spans=as_tuples, idiom=idiom, span_method=method))
    return located


def _training_pairs(
    files: Sequence[Sequence[Example]], gold: Sequence[Example], protocol: str, seed: int, notes: list[str]
) -> list[Example]:
    """The silver pairs that are trained on, with as many of each class. What is dropped is added to `notes`."""
    silver = list(chain(*files))
    broken = sum(map(_is_misencoded, silver))
    if broken:
        notes.append(f"{broken:,} silver pairs have mis-encoded characters at the source. They are left as they are.")
    if protocol == "paper":
        silver = list(chain.from_iterable(pairs[1:] for pairs in files))
        notes.append(f"The first pair of each of the {len(files)} silver files is skipped, as the authors did.")

    short = list(filter(_is_short, silver))
    if len(short) < len(silver):
        notes.append(f"{len(silver) - len(short):,} silver pairs of {_WORD_LIMIT} words or more are dropped.")
    cleaned = splitting.clean(short)
    notes += cleaned.note("Silver", protocol)

    usable = short if protocol == "paper" else splitting.without_sentences_of(gold, cleaned.kept)
    training = splitting.balance(usable, seed)
    shared = _premises_among(gold, silver)
    if shared:
        if protocol == "paper":
            outcome = f"For {_premises_among(gold, training):,} it is still there after balancing."
        else:
            dropped = len(cleaned.kept) - len(usable)
            outcome = f"The {dropped:,} silver pairs that share a sentence with gold are dropped."
        notes.append(f"The premise of {shared:,} of the {len(gold):,} gold pairs also occurs in silver. {outcome}")
    if len(training) < len(usable):
        notes.append(f"{len(usable) - len(training):,} silver pairs of the larger class are dropped for balance.")
    return training


def _is_misencoded(pair: Example) -> bool:
    text = " ".join(pair.texts)
    return any(sign in text for sign in _MISENCODED)


def _is_short(pair: Example) -> bool:
    return all(len(text.split()) < _WORD_LIMIT for text in pair.texts)


def _premises_among(gold: Sequence[Example], others: Sequence[Example]) -> int:
    """How many gold pairs have the premise of one of the `others`."""
    premises = {pair.cluster for pair in others}
    return sum(pair.cluster in premises for pair in gold)


def _clipping_note(gold: Sequence[Example]) -> str:
    totals = Counter(pair.subset for pair in gold)
    clipped = Counter(pair.subset for pair in gold if len(" ".join(pair.marked(0)).split()) == 1)
    shares = ", ".join(f"{clipped[subset]} of {total} {subset}" for subset, total in sorted(totals.items()))
    return f"The authors' spans clip idioms, which can give the label away: one word is left in {shares} gold pairs."
