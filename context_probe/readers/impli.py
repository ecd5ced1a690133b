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
from context_probe.readers.copies import PublicCorpus, github_files
from context_probe.readers.magpie import magpie_idioms
from context_probe.records import FIELD_NAMES, IdiomPair, ProtocolName, case_of, with_unique_ids
from context_probe.spans.alignment import trim_shared_words
from context_probe.spans.overrides import apply_overrides
from context_probe.spans.pairs import locate_unnamed
from context_probe.spans.phrases import Lexicon
from imsl.config.types import DataSource, FilePath, HeldOutShare, Whole, checked
from imsl.data.cache import cached_json, entry
from imsl.data.cases import Case, Cases, raw_rows_of
from imsl.data.files import fingerprint
from imsl.data.rows import read_lines, text_key
from imsl.errors import InputError

_CHECKSUMS = {
    "adversarial_definition_ne_magpie.tsv": "fa7eb74d21b097573120b19dd4fb46b95a6a2ce0e8e8d6ec9d24a7fff68d044d",
    "adversarial_definition_ne_pie.tsv": "98e77b48e05034986afaa147a2f399b6e5005ac1eab266906d856252740ca2d4",
    "adversarial_definition_ne_semeval.tsv": "67b1dfcb79416bd99675e3e727ca97d29b46a757abcf0527eda599db663e15af",
    "fig_context_magpie_e.tsv": "d6e9b2de5b1c906e328ca21e74659d13a1ba48233f7419da42695933225c54f7",
    "fig_context_pie_e.tsv": "87d9aed4269843f6c693c4fe9b295ec4d3db6855dd309ab75f7ee88f02235a7b",
    "fig_context_semeval_e.tsv": "d3b02396681f0eed41d856d94b17a185c926ae7de9d674a0d76f91b0bd2b84ab",
    "lit_context_magpie_ne.tsv": "ac99995992baa58f1e27155c0267ae23bda7bf47d936a6fe2b42e24f3110ea22",
    "lit_context_pie_ne.tsv": "43bc4e8ccb80b65a3d67b0549c7fa732220f7e14384926736e7bc30c4fab8592",
    "lit_context_semeval_ne.tsv": "c0eade4bd5fbe81acbc16a6e37b1ecb872cb67e16f65aa278eef701f0d16a3d0",
    "manual_antonyms_ne.tsv": "f7803d1cdcc6f7af00a9c9a7e2bcc7fd96206f7f888ab8b98950a78247de3ce2",
    "manual_e.tsv": "542c23cfba5cd40d043777927ab44f44515f7766a21676f254ea85109c298dc5",
    "manual_ne.tsv": "cfc0104a897631d77747df1f98ed37c2bb619a89a60bbf03f649462ee0a92214",
}
FILES = github_files("UKPLab/acl2022-impli", "d43c272c895c773b311018d51ab65f592c6699bb", "idioms", _CHECKSUMS)
CORPUS = PublicCorpus("impli", FILES, pattern="*.tsv", inner="idioms")
LABEL_NAMES = ("non_entailment", "entailment")

_WORD_LIMIT = 64
_MISENCODED = ("í‰", "í€")


@checked("data")
def read_impli(
    path: FilePath = None,
    protocol: ProtocolName = "paper",
    source: DataSource = "real",
    span_overrides: FilePath = None,
    validation_share: HeldOutShare = 0.05,
    split_seed: Whole = 0,
    magpie_path: FilePath = None,
) -> Corpus:
    """Train on the balanced silver pairs, and test on the gold pairs.

    Args:
        path: Your own copy. Without it, the one in `IMSL_DATA`, or a download.
        protocol: `paper` does as the authors did, and `corrected` mends their faults. See docs/corpora.md.
        source: `real`, or `demo` for the embedded sample.
        span_overrides: A file that corrects the spans of single examples.
        validation_share: The share of the training examples that chooses checkpoints.
        split_seed: Decides which examples are held out.
        magpie_path: Your own copy of MAGPIE, whose list of idioms helps to find spans.

    >>> list(read_impli(source="demo").splits)
    ['train', 'validation', 'test']
    """
    copy = CORPUS.find(path, source)
    notes = copy.notes
    try:
        idioms = magpie_idioms(magpie_path, source, beside=path)
    except InputError as error:
        # The paper's spans do not need the list, which there only names the idioms.
        if protocol != "paper" or magpie_path is not None:
            raise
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
        raise InputError(
            f"{copy.folder} needs gold files (manual_*.tsv), and silver files of both labels (_e and _ne)."
        )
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
    return Corpus(
        name="impli",
        protocol=protocol,
        source=copy.source,
        label_names=LABEL_NAMES,
        splits={**splitting.training_splits(training, validation_share, split_seed), "test": tuple(gold)},
        headline="test",
        notes=(*notes, *splitting.span_notes("training", training), *splitting.span_notes("test", gold)),
    )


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
            cluster=text_key(premise),
            origin=file.name + where.removeprefix(str(file)),
        )


def _located(pairs: Sequence[IdiomPair], idioms: set[str]) -> list[IdiomPair]:
    """The pairs with their spans and idioms, which are cached by the texts, the idiom list and the rules."""
    inputs = [
        sorted(pair.id for pair in pairs),
        sorted(idioms),
        [version(name) for name in ("lemminflect", "rapidfuzz", "simplemma")],
    ]
    found = cached_json(
        entry("spans", inputs, sorted(Path(spans.__file__).parent.glob("*.py"))),
        lambda: {
            pair.id: (pair.spans, pair.idiom, pair.span_method) for pair in locate_unnamed(pairs, Lexicon(idioms))
        },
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
