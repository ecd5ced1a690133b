"""What the stages learn from: a knowledge graph of idioms, and sentences with their idioms' definitions."""

from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from context_probe.readers.definitions import idiom_definitions
from context_probe.readers.fnb import read_fnb
from context_probe.readers.impli import read_impli
from context_probe.readers.magpie import MagpieSentence, read_magpie
from imsl.config.types import DataSource, FilePath
from imsl.data.downloads import beside
from imsl.data.rows import DEFAULT_ENCODING, read_json_lines, text_key
from imsl.errors import InputError


class Fact(NamedTuple):
    event: str
    relation: str
    annotation: str


@dataclass(frozen=True)
class Graph:
    facts: tuple[Fact, ...]
    source: str
    is_stand_in: bool


@dataclass(frozen=True)
class DefinedSentences:
    sentences: tuple[tuple[MagpieSentence, str], ...]  # each with its idiom's definition
    source: str
    undefined: int  # sentences left out for want of one


def read_graph(
    path: FilePath = None, source: DataSource = "real", beside_path: FilePath = None, encoding: str = DEFAULT_ENCODING
) -> Graph:
    """IEKG's records from `path`. Without it, a stand-in: (idiom, DefinedAs, meaning) from FNB's training split.

    Args:
        path: JSON Lines with `idiomatic_event`, `relation_type` and `annotation`.
        source: `real`, or `demo` for the embedded samples.
        beside_path: A corpus, next to which the other corpora are looked for.
        encoding: Of that file.

    >>> read_graph(source="demo").facts[0].relation
    'DefinedAs'
    """
    if path is None:
        meanings = idiom_definitions(read_fnb(_beside(beside_path, "fnb", source), source=source))
        return Graph(tuple(Fact(idiom, "DefinedAs", meaning) for idiom, meaning in meanings.items()), source, True)
    rows = read_json_lines(Path(str(path)).expanduser(), encoding)
    facts = tuple(Fact(row.text("idiomatic_event"), row.text("relation_type"), row.text("annotation")) for row in rows)
    if not facts:
        raise InputError(f"injection.data.path: {path} has no records.")
    return Graph(facts, "real", False)


def read_defined_sentences(
    path: FilePath = None, source: DataSource = "real", beside_path: FilePath = None
) -> DefinedSentences:
    """MAGPIE, or the folder `path`, with definitions from FNB's training split and IMPLI's silver paraphrases.

    Args:
        path: Your own copy of MAGPIE.
        source: `real`, or `demo` for the embedded samples.
        beside_path: A corpus, next to which the other corpora are looked for.

    >>> sentence, definition = read_defined_sentences(source="demo").sentences[0]
    >>> sentence.usage in ("figurative", "literal"), type(definition)
    (True, <class 'str'>)
    """
    fnb, impli = (_beside(beside_path, name, source) for name in ("fnb", "impli"))
    corpora = read_fnb(fnb, source=source), read_impli(impli, source=source)
    definitions = {text_key(idiom): meaning for idiom, meaning in idiom_definitions(*corpora).items()}
    sentences = read_magpie(path or _beside(beside_path, "magpie", source), source)
    defined = tuple((row, definitions[key]) for row in sentences if (key := text_key(row.idiom)) in definitions)
    return DefinedSentences(defined, source, len(sentences) - len(defined))


def _beside(path: str | None, corpus: str, source: str) -> str | None:
    return None if source == "demo" else beside(path, corpus)
