"""How common and how figurative the idioms of a corpus are, by MAGPIE, by COCA or by the user's own counts."""

from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from pathlib import Path
from statistics import fmean
from typing import Any

from context_probe.analysis.frequencies import read_frequencies
from context_probe.readers.magpie import WITHOUT, read_magpie
from imsl.data import cache
from imsl.data.corpus import Corpus
from imsl.data.downloads import local_corpus
from imsl.data.examples import Example
from imsl.data.files import read_published
from imsl.data.phrases import finding
from imsl.data.phrases.words import words
from imsl.data.text_keys import letters_key
from imsl.errors import InputError

COCA = "COCA"  # the counts that Cheng and Bhat (2024) took from that corpus
PUBLIC_CORPORA = ("impli", "fnb", "flute")
# Dictionaries differ on whether an idiom's name includes these.
_DISPENSABLE = frozenset(
    {"a", "an", "the", "to", "be", "one", "'s", "someone", "somebody", "something", "oneself", "your", "their"}
)


def of_idioms(
    corpus: Corpus, examples: Sequence[Example], path: str | None, magpie_path: str | None, frequency_path: str | None
) -> dict[str, dict[str, Any]]:
    """`frequency` and `idiomaticity`. One that cannot be had holds only `missing`, the reason."""
    names = {e.id: e.phrase for e in examples if e.idiom_key}
    found: dict[str, dict[str, Any]] = {}
    try:
        if corpus.name not in PUBLIC_CORPORA and local_corpus("magpie", magpie_path, "data.magpie_path") is None:
            raise InputError("MAGPIE is not downloaded for your own data. Name its folder in data.magpie_path.")
        sentences = read_magpie(magpie_path, corpus.source, beside=path)
    except InputError as error:
        if magpie_path not in (None, WITHOUT):
            raise
        found["frequency"] = found["idiomaticity"] = {"missing": str(error).splitlines()[0]}
    else:
        uses = Counter(sentence.idiom for sentence in sentences)
        figurative = Counter(sentence.idiom for sentence in sentences if sentence.usage == "figurative")
        is_sample = corpus.source == "demo" and magpie_path is None and path is None
        title = "the embedded stand-in for MAGPIE" if is_sample else "MAGPIE"
        entries = _entries(names, uses)
        shares = {entry: figurative[entry] / uses[entry] for entry in entries.values()}
        matched = {letters_key(names[id]): shares[entry] for id, entry in entries.items()}
        found["frequency"] = _frequency(title, entries, uses)
        found["idiomaticity"] = {
            "source": title,
            "idioms": len(set(map(letters_key, names.values()))),
            "matched_idioms": len(matched),
            "matched_examples": len(entries),
            "mean_over_idioms": fmean(matched.values()) if matched else None,
            "mean_over_examples": fmean(shares[entry] for entry in entries.values()) if matched else None,
        }
    if corpus.name == "impli" and corpus.source == "real":
        counts = {row["idiom"]: int(row["count"]) for row in read_published("impli_coca_counts.csv")}
        found["frequency"] = _frequency(COCA, _entries(names, counts), counts)
    if frequency_path is not None:
        counts = read_frequencies(Path(frequency_path).expanduser())
        found["frequency"] = _frequency(Path(frequency_path).name, _entries(names, counts), counts)
    return found


def _frequency(title: str, entries: Mapping[str, str], counts: Mapping[str, float]) -> dict[str, Any]:
    return {"source": title, "idiom_of": entries, "counts": {entry: counts[entry] for entry in entries.values()}}


def _entries(names: Mapping[str, str], listed: Collection[str]) -> dict[str, str]:
    """By example, the entry of `listed` that is its idiom, where there is one."""
    by_key = {letters_key(entry): entry for entry in sorted(listed)}
    respelled = _respelled(sorted({name for name in names.values() if letters_key(name) not in by_key}), listed)
    return {id: entry for id, name in names.items() if (entry := by_key.get(letters_key(name)) or respelled.get(name))}


def _respelled(names: Sequence[str], listed: Collection[str]) -> dict[str, str]:
    """Entries that differ from a name in inflection or dispensable words alone. Cached, as lemmas load slowly."""
    if not names:
        return {}

    def find() -> dict[str, str]:
        lexicon, found = finding.Lexicon(listed), {}
        for name in names:
            keys = words(name).keys
            whole = [m for m in lexicon.matches(keys) if {*keys[: m.first], *keys[m.stop :]} <= _DISPENSABLE]
            if whole:
                found[name] = min(whole, key=lambda match: (match.cost, -match.size, match.phrase)).phrase
        return found

    return cache.cached_json(cache.entry("idioms", [names, sorted(listed)], [__file__, finding.__file__]), find)
