"""MAGPIE as a task: is this idiom used figuratively or literally here? Its contrast sets defeat the idiom alone."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from typing import Any

from context_probe.readers.copies import SAMPLE_NOTE
from context_probe.readers.magpie import USAGES, MagpieSentence, read_magpie
from imsl.config.types import DataSource, FilePath, Whole, checked
from imsl.data.cases import Cases, case_of, raw_rows_of
from imsl.data.corpus import Corpus
from imsl.data.examples import Example, with_unique_ids
from imsl.data.files import fingerprint
from imsl.data.splits import held_out_groups, shuffled
from imsl.data.tables.parts import WHOLE
from imsl.data.text_keys import letters_key
from imsl.errors import InputError

HELD_OUT_SHARE, FEWEST_HELD_OUT = 0.05, 4  # for test, and again for dev


@checked("data")
def read_usage(path: FilePath = None, source: DataSource = "real", split_seed: Whole = 0) -> Corpus:
    """One sentence of each usage, for every idiom that has both, goes to `contrast_dev` (a third) or `contrast`.

    The other sentences are divided into `train`, `dev` and `test`, which share their idioms.

    Args:
        path: Your own copy. Without it, the one in `IMSL_DATA`, or a download.
        source: `real`, or `demo` for the embedded sample.
        split_seed: Decides which sentences are held out.

    >>> read_usage(source="demo").counts["contrast"]
    22
    """
    examples = with_unique_ids(map(_example, read_magpie(path, source, key="data.path")))
    pairs = _contrast_pairs(examples, split_seed)
    taken = {example.cluster for pair in pairs.values() for example in pair}
    training = [example for example in examples if example.cluster not in taken]
    if len(pairs) < 3 or len({example.cluster for example in training}) <= 2 * FEWEST_HELD_OUT:
        raise InputError(
            f"data.path: {path} has too few sentences, or too few idioms in both usages. Give all of MAGPIE."
        )
    is_sample = path is None and source == "demo"
    notes = [SAMPLE_NOTE] if is_sample else []
    if repeated := len(examples) - len(training) - len(USAGES) * len(pairs):
        notes.append(f"{repeated:,} rows repeat a sentence of the contrast sets, and are left out.")

    size, splits = max(FEWEST_HELD_OUT, round(HELD_OUT_SHARE * len(training))), {}
    for name in ("test", "dev"):
        held = held_out_groups(Counter(example.cluster for example in training), size, split_seed)
        splits[name] = tuple(example for example in training if example.cluster in held)
        training = [example for example in training if example.cluster not in held]
    idioms, third = shuffled(pairs, f"{split_seed} contrast "), round(len(pairs) / 3)
    for name, part in {"contrast_dev": idioms[:third], "contrast": idioms[third:]}.items():
        splits[name] = tuple(example for idiom in sorted(part) for example in pairs[idiom])
    return Corpus(
        name="magpie",
        source="demo" if is_sample else "real",
        label_names=USAGES,
        splits={"train": tuple(training), "validation": splits["dev"], **splits},
        notes=tuple(notes),
    )


@raw_rows_of(read_usage)
def _raw_rows(data: Mapping[str, Any]) -> Cases:
    cases = [case_of([_example(row)]) for row in read_magpie(data["path"], data["source"], key="data.path")]
    return Cases("MAGPIE", "real" if data["path"] else data["source"], ("context", "text"), {WHOLE: cases})


def _example(row: MagpieSentence) -> Example:
    return Example(
        id=fingerprint([row.sentence, row.idiom, row.spans]),
        fields={"text": row.sentence},
        spans=(row.spans,),
        idiom=row.idiom,
        span_method="tags",
        label=USAGES.index(row.usage),
        subset=row.usage,
        cluster=fingerprint(letters_key(row.sentence) or row.sentence),
    )


def _contrast_pairs(examples: Sequence[Example], seed: int) -> dict[str, tuple[Example, ...]]:
    """By idiom. A sentence that no other row repeats is preferred, since its repeats could not be trained on."""
    repeats = Counter(example.cluster for example in examples)
    chosen: dict[str, dict[int | None, Example]] = defaultdict(dict)
    at_random = shuffled(examples, f"{seed} ", lambda example: example.id)
    for example in sorted(at_random, key=lambda example: repeats[example.cluster] > 1):
        chosen[example.phrase].setdefault(example.label, example)
    return {idiom: (usages[0], usages[1]) for idiom, usages in chosen.items() if len(usages) == len(USAGES)}
