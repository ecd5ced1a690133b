"""What the stages learn from: a knowledge graph of idioms, and sentences with their idioms' definitions."""

from dataclasses import dataclass
from typing import Final, Literal, NamedTuple

from context_probe.readers.definitions import idiom_definitions
from context_probe.readers.fnb import read_fnb
from context_probe.readers.impli import read_impli
from context_probe.readers.magpie import MagpieSentence, read_magpie
from imsl.config.types import DataSource, FilePath, checked
from imsl.data.downloads import RemoteFile, beside, fetch, local_corpus
from imsl.data.rows import DEFAULT_ENCODING, is_blank, read_json_lines
from imsl.data.text_keys import letters_key
from imsl.errors import InputError

# Definitions come from the published training splits, so that one stage serves the jobs of either protocol.
PROTOCOL: Final = "paper"
IEKG = RemoteFile(
    "iekg_knowledge_tuples_processed.jsonl",
    "https://raw.githubusercontent.com/zzeng13/IEKG/89dad374ab917c22af996607f369f4ce9a4444dc/iekg_data/iekg_knowledge_tuples_processed.jsonl",
    git_blob="fe3744722caf5519405029d939beb0b38b5b1e42",
)


class Fact(NamedTuple):
    event: str
    relation: str
    annotation: str


@dataclass(frozen=True)
class Graph:
    facts: tuple[Fact, ...]
    source: str
    is_stand_in: bool
    empty: int = 0  # records left out for want of an annotation


@dataclass(frozen=True)
class DefinedSentences:
    sentences: tuple[tuple[MagpieSentence, str], ...]  # each with its idiom's definition
    source: str
    undefined: int  # sentences left out for want of one


@checked("injection.data")
def read_graph(
    path: FilePath = None,
    source: DataSource = "real",
    beside_path: FilePath = None,
    encoding: str = DEFAULT_ENCODING,
    graph: Literal["iekg", "stand_in"] = "stand_in",
) -> Graph:
    """IEKG's records (Zeng et al. 2023), or a stand-in: (idiom, DefinedAs, meaning) from FNB's training split.

    Args:
        path: JSON Lines with `idiomatic_event`, `relation_type` and `annotation`.
        source: `real`, or `demo` for the embedded samples.
        beside_path: A corpus, next to which the other corpora are looked for.
        encoding: Of that file.
        graph: Without a `path`, `iekg` takes the published graph from `IMSL_DATA` or by download.

    >>> read_graph(source="demo").facts[0].relation
    'DefinedAs'
    """
    if path is None and graph == "stand_in":
        meanings = idiom_definitions(read_fnb(_beside(beside_path, "fnb", source), PROTOCOL, source))
        return Graph(tuple(Fact(idiom, "DefinedAs", meaning) for idiom, meaning in meanings.items()), source, True)
    found = local_corpus("iekg", path, "injection.data.path")
    found = found or fetch("iekg", IEKG, "injection.data.path, or injection.data.graph=stand_in")
    file = found / IEKG.name if found.is_dir() else found
    rows = list(read_json_lines(file, encoding))
    # Crowd workers wrote the annotations, so an empty one is counted and does not stop the job.
    filled = [row for row in rows if not (row.column("annotation") and is_blank(row.get("annotation")))]
    facts = tuple(Fact(r.text("idiomatic_event"), r.text("relation_type"), r.text("annotation")) for r in filled)
    if not facts:
        raise InputError(f"injection.data.path: {file} has no records.")
    return Graph(facts, "real", False, len(rows) - len(filled))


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
    corpora = read_fnb(fnb, PROTOCOL, source), read_impli(impli, PROTOCOL, source)
    definitions = {letters_key(idiom): meaning for idiom, meaning in idiom_definitions(*corpora).items()}
    sentences = read_magpie(path or _beside(beside_path, "magpie", source), source)
    defined = tuple((row, definitions[key]) for row in sentences if (key := letters_key(row.idiom)) in definitions)
    return DefinedSentences(defined, source, len(sentences) - len(defined))


def _beside(path: str | None, corpus: str, source: str) -> str | None:
    return None if source == "demo" else beside(path, corpus)
