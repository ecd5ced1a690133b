"""IMPLI (Stowe et al. 2022): does a sentence with an idiom entail its rewriting?"""

import csv
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from importlib.metadata import version
from pathlib import Path
from typing import Any

from context_probe import spans
from context_probe.corpus import Corpus
from context_probe.readers import splitting
from context_probe.readers.copies import PublicCorpus
from context_probe.readers.magpie import WITHOUT, MissingMagpieError, magpie_idioms
from context_probe.records import FIELD_NAMES, IdiomPair, PublicProtocol, case_of, with_unique_ids
from context_probe.spans.alignment import trim_shared_words
from context_probe.spans.overrides import apply_overrides
from context_probe.spans.pairs import locate_unnamed
from context_probe.spans.phrases import Lexicon
from imsl.config.types import DataSource, FilePath, HeldOutShare, Whole, checked
from imsl.data.cache import cached_json, entry
from imsl.data.cases import Case, Cases, raw_rows_of
from imsl.data.files import fingerprint
from imsl.data.rows import read_lines
from imsl.data.text_keys import letters_key
from imsl.errors import InputError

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
        protocol: `paper` keeps the faults of the paper's rules, and `corrected` mends them. See docs/corpora.md.
        source: `real`, or `demo` for the embedded sample.
        span_overrides: A file that corrects the spans of single examples.
        validation_share: The share of the training examples that chooses checkpoints.
        split_seed: Decides which examples are held out.
        magpie_path: Your own copy of MAGPIE, whose list of idioms helps to find spans. `none` does without.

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
            raise MissingMagpieError(f"{error} {remedy}") from error
        idioms = set()
        notes.append(f"Idioms have no names and are told apart by their spans. {str(error).splitlines()[0]}")

    files = {file.name: list(read_file(file)) for file in sorted(copy.folder.glob("*.tsv"))}
    if empty := [name for name, pairs in files.items() if not pairs]:
        raise InputError(f"{copy.folder / empty[0]} has no pairs. Copy it again, or delete it.")
    examples = _located(with_unique_ids(pair for pairs in files.values() for pair in pairs), idioms)
    if protocol == "paper":
        examples = [replace(e, spans=trim_shared_words(*e.texts), span_method="shared_ends") for e in examples]
    remaining = iter(apply_overrides(examples, span_overrides))
    files = {name: [next(remaining) for _ in pairs] for name, pairs in files.items()}

    gold = [pair for name, pairs in files.items() if is_gold(name) for pair in pairs]
    silver_files = [pairs for name, pairs in files.items() if not is_gold(name)]
    if not gold or {pair.label for pairs in silver_files for pair in pairs} != {0, 1}:
        raise InputError(f"{copy.folder} needs gold files (manual_*.tsv), and silver files of both labels (_e, _ne).")
    training = _training_pairs(silver_files, gold, protocol, split_seed, notes)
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
    return copy.corpus(protocol, LABEL_NAMES, splits | {"test": tuple(gold)}, "test", notes)


@raw_rows_of(read_impli)
def _raw_rows(data: Mapping[str, Any]) -> Cases:
    copy, splits = CORPUS.find(data["path"], data["source"]), dict[str, list[Case]](train=[], test=[])
    for file in sorted(copy.folder.glob("*.tsv")):
        splits["test" if is_gold(file.name) else "train"] += (case_of([pair]) for pair in read_file(file))
    present = {name: cases for name, cases in splits.items() if cases}
    return Cases("IMPLI", copy.source, FIELD_NAMES["pair"], present, ["train is the silver files, test the gold."])


def is_gold(file_name: str) -> bool:
    return file_name.startswith("manual_")


def read_file(file: Path) -> Iterator[IdiomPair]:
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
        yield IdiomPair(
            id=fingerprint([subset, premise, hypothesis]),
            kind="pair",
            texts=(premise, hypothesis),
            label=label,
            subset=subset,
            cluster=letters_key(premise),
            origin=file.name + where.removeprefix(str(file)),
        )


def _located(pairs: Sequence[IdiomPair], idioms: set[str]) -> list[IdiomPair]:
    """The pairs with their spans and idioms, which are cached by the texts, the idiom list and the rules."""
    libraries = [version(name) for name in ("lemminflect", "rapidfuzz", "simplemma")]
    inputs = [sorted(pair.id for pair in pairs), sorted(idioms), libraries]
    found = cached_json(
        entry("spans", inputs, sorted(Path(spans.__file__).parent.glob("*.py"))),
        lambda: {p.id: (p.spans, p.idiom, p.span_method) for p in locate_unnamed(pairs, Lexicon(idioms))},
    )
    located = []
    for pair in pairs:
        sides, idiom, method = found[pair.id]
        premise, hypothesis = (tuple((start, end) for start, end in side) for side in sides)
        located.append(replace(pair, spans=(premise, hypothesis), idiom=idiom, span_method=method))
    return located


def _training_pairs(
    files: Sequence[Sequence[IdiomPair]], gold: Sequence[IdiomPair], protocol: str, seed: int, notes: list[str]
) -> list[IdiomPair]:
    silver = [pair for pairs in files for pair in pairs]
    if broken := sum(any(sign in text for sign in _MISENCODED for text in pair.texts) for pair in silver):
        notes.append(f"{broken:,} silver pairs have mis-encoded characters at the source. They are left as they are.")
    if protocol == "paper":
        silver = [pair for pairs in files for pair in pairs[1:]]
        notes.append(f"The first pair of each of the {len(files)} silver files is skipped, as the authors did.")
    short = [pair for pair in silver if all(len(text.split()) < _WORD_LIMIT for text in pair.texts)]
    if len(short) < len(silver):
        notes.append(f"{len(silver) - len(short):,} silver pairs of {_WORD_LIMIT} words or more are dropped.")
    cleaned = splitting.clean(short)
    notes += cleaned.note("Silver", protocol)

    usable = short if protocol == "paper" else splitting.without_sentences_of(gold, cleaned.kept)
    training = splitting.balance(usable, seed)
    in_silver, in_training = ({pair.cluster for pair in pairs} for pairs in (silver, training))
    if shared := sum(pair.cluster in in_silver for pair in gold):
        outcome = (
            f"For {sum(pair.cluster in in_training for pair in gold):,} it is still there after balancing."
            if protocol == "paper"
            else f"The {len(cleaned.kept) - len(usable):,} silver pairs that share a sentence with gold are dropped."
        )
        notes.append(f"The premise of {shared:,} of the {len(gold):,} gold pairs also occurs in silver. {outcome}")
    if len(training) < len(usable):
        notes.append(f"{len(usable) - len(training):,} silver pairs of the larger class are dropped for balance.")
    return training


def _clipping_note(gold: Sequence[IdiomPair]) -> str:
    totals = Counter(pair.subset for pair in gold)
    clipped = Counter(pair.subset for pair in gold if len(" ".join(pair.marked(0)).split()) == 1)
    shares = ", ".join(f"{clipped[subset]} of {total} {subset}" for subset, total in sorted(totals.items()))
    return f"The authors' spans clip idioms, which can give the label away: one word is left in {shares} gold pairs."
