"""Digests of a corpus's examples.

Runs store their data's digest. It counts in their id, and decides which of them meet in a table. So the way in which
each function here spells an example is part of the stored format, and must never change.
"""

from collections.abc import Mapping, Sequence

from imsl.data.examples import Example
from imsl.data.files import fingerprint

Splits = Mapping[str, Sequence[Example]]


def of_choices(splits: Splits) -> str:
    """Covers the ids, texts and grades of examples with candidates, in the order of each split."""
    spelt: dict[str, list[list[object]]] = {"train": []}
    for name, examples in splits.items():
        spelt[name] = []
        for example in examples:
            row: list[object] = [example.id, *example.texts, example.candidates, example.candidate_grades]
            if example.cluster:
                row.append(example.cluster)
            if example.group:
                row.append(example.fingerprint_ending)
            spelt[name].append(row)
    return fingerprint(spelt)


def of_classified(splits: Splits) -> str:
    """Covers the texts, spans and labels of examples to classify, whatever their order."""
    spelt = {}
    for name, examples in splits.items():
        spelt[name] = sorted(repr((one.texts, one.spans, one.label)) + one.fingerprint_ending for one in examples)
    return fingerprint(spelt)


def of_details(splits: Splits) -> str:
    """Covers what `of_classified` leaves out of pairs and narratives, such as their ids and clusters."""
    spelt = []
    for examples in splits.values():
        for example in examples:
            kind = example.form.name.removesuffix("s")
            details = example.id, example.label, kind, example.idiom_side, example.idiom, example.subset
            spelt.append(repr((*details, example.cluster)))
    return fingerprint(sorted(spelt))


def of_tables(tables: Splits, division: Sequence[object]) -> str:
    """Covers undivided tables, whatever the order of their rows, and the settings that say which rows are scored."""
    spelt = {}
    for name, examples in tables.items():
        spelt[name] = sorted(_as_record(example) + example.fingerprint_ending for example in examples)
    return fingerprint([spelt, division])


def _as_record(example: Example) -> str:
    if example.candidates:
        context, question = (*example.texts, "", "")[:2]
        return (
            f"Choice(id={example.id!r}, obs1={context!r}, obs2={question!r}, hypotheses={example.candidates!r}, "
            f"grades={example.candidate_grades!r}, group={example.cluster!r})"
        )
    return (
        f"IdiomPair(id={example.id!r}, kind='text', texts={example.texts!r}, spans={example.spans!r}, "
        f"idiom_side={example.idiom_side!r}, idiom={example.idiom!r}, span_method={example.span_method!r}, "
        f"label={example.label!r}, subset={example.subset!r}, cluster={example.cluster!r}, meaning={example.meaning!r})"
    )
