"""Cleaning and dividing examples, in ways that do not depend on the order of the rows."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from scipy.cluster.hierarchy import DisjointSet

from context_probe.spans.overrides import OVERRIDE
from imsl.data.examples import Example
from imsl.data.forms import PAIRS
from imsl.data.phrases.finding import APPROXIMATE
from imsl.data.splits import held_out_groups, shuffled
from imsl.data.text_keys import TextKey, letters_key
from imsl.errors import InputError

IDIOM = "idiom "
_SHORTEST_QUOTED = 25  # letters; a shorter sentence is inside another by chance


class Cleaned(NamedTuple):
    kept: list[Example]
    duplicates: int  # examples that repeat another's texts and label
    conflicts: int  # examples whose texts also occur with the other label

    def note(self, what: str, protocol: str) -> list[str]:
        faults = {"are duplicates": self.duplicates, "have texts that occur with both labels": self.conflicts}
        fate = "kept" if protocol == "paper" else "dropped"
        return [f"{what}: {count:,} examples {fault}. They are {fate}." for fault, count in faults.items() if count]


def clean(examples: Sequence[Example], text_key: TextKey = letters_key) -> Cleaned:
    """Keep one of each set of duplicates, and none of those whose labels conflict."""
    copies = defaultdict(list)
    for example in examples:
        copies[text_key(example.idiom_text), text_key(example.texts[1 - example.idiom_side])].append(example)
    agreed = [group for group in copies.values() if len({example.label for example in group}) == 1]
    kept = [min(group, key=lambda example: (example.span_method != OVERRIDE, example.id)) for group in agreed]
    consistent = sum(map(len, agreed))
    return Cleaned(kept, consistent - len(kept), len(examples) - consistent)


def balance(examples: Sequence[Example], seed: int) -> list[Example]:
    """Sample the larger class down to the size of the smaller."""
    classes = [[example.id for example in examples if example.label == label] for label in (0, 1)]
    size = min(map(len, classes))
    drawn = {name for names in classes for name in shuffled(names, f"{seed} ")[:size]}
    return [example for example in examples if example.id in drawn]


def hold_out(examples: Sequence[Example], size: int, seed: int) -> tuple[list[Example], list[Example]]:
    """The rest, and about `size` examples that share neither an idiom nor a sentence with the rest."""
    if size == 0:
        return list(examples), []
    groups = {min(group): group for group in linked_groups(examples)}
    if len(groups) < 2:
        raise InputError(f"The {len(examples)} training examples hold too few idioms to set some aside. Add rows.")
    sizes = Counter(example.cluster for example in examples)
    counts = {name: sum(sizes[key] for key in group) for name, group in groups.items()}
    held = {key for name in held_out_groups(counts, size, seed) for key in groups[name]}
    return [e for e in examples if e.cluster not in held], [e for e in examples if e.cluster in held]


def linked_groups(examples: Sequence[Example]) -> list[set[str]]:
    """The sets of clusters and idioms that examples link. An idiom's key starts with `IDIOM`."""
    links = DisjointSet(example.cluster for example in examples)
    for example in examples:
        if example.idiom_key:
            links.add(idiom := IDIOM + example.idiom_key)
            links.merge(example.cluster, idiom)
    return links.subsets()


def training_splits(examples: Sequence[Example], share: float, seed: int) -> dict[str, tuple[Example, ...]]:
    """The splits `train` and `validation`, sorted by id so that the files' order, which gives labels away, is gone."""
    size = max(1, round(share * len(examples))) if share else 0
    train, validation = hold_out(sorted(examples, key=lambda example: example.id), size, seed)
    return {"train": tuple(train), "validation": tuple(validation)}


def without_sentences_of(
    evaluation: Iterable[Example], training: Iterable[Example], text_key: TextKey = letters_key
) -> list[Example]:
    """The training examples that share no text with the evaluation examples. Continuations do not count."""

    def keys(example: Example) -> tuple[str, ...]:
        other = example.texts[1 - example.idiom_side]
        return (example.cluster, text_key(other)) if example.form is PAIRS else (example.cluster,)

    taken = {key for example in evaluation for key in keys(example)}
    apart = [example for example in training if taken.isdisjoint(keys(example))]
    # A training text can also hold an evaluation sentence among others.
    by_start = defaultdict(list)
    for key in taken:
        by_start[key[:_SHORTEST_QUOTED]].append(key)

    def quotes_one(text: str) -> bool:
        places = range(len(text) - _SHORTEST_QUOTED + 1)
        return any(
            text.startswith(key, at) for at in places for key in by_start.get(text[at : at + _SHORTEST_QUOTED], ())
        )

    quoting = set(filter(quotes_one, {example.cluster for example in apart}))
    return [example for example in apart if example.cluster not in quoting]


def span_notes(split: str, examples: Sequence[Example]) -> list[str]:
    methods = Counter(example.span_method for example in examples)
    kinds = {
        "have no span, so conditions that need one leave them out": sum(not e.has_span for e in examples),
        "match their idiom only approximately, such as at the start of a longer word": methods[APPROXIMATE],
        "take their span from the overrides file": methods[OVERRIDE],
    }
    return [f"{count:,} of {len(examples):,} {split} examples {what}." for what, count in kinds.items() if count]
