"""MAGPIE (Haagsma et al. 2020): sentences in which an idiom is used figuratively or literally."""

import hashlib
import re
from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

import requests
from filelock import FileLock

from context_probe.readers.copies import SAMPLE
from context_probe.records import Spans
from imsl.data import downloads
from imsl.data.downloads import CONNECT_SECONDS, READ_SECONDS, find_corpus
from imsl.data.files import cache_folder, write_text
from imsl.data.rows import read_lines
from imsl.errors import InputError

# The copy of Dankers et al. (2022), which has one file for each idiom.
ADDRESS = "https://raw.githubusercontent.com/vernadankers/mt_idioms/b7fb4ceec68e9b86726d8b2c8259290834eec6d6/data/magpie/inputs"
FILE_COUNT = 1727
CONTENT_SHA256 = "410fb677d653da0bd529fc7b6b30edf35a56eb44c96884e97dc81a4909755e5c"

_FILE = "sentences.tsv"
_COLUMNS = ("sentence", "mask", "idiom", "usage", "variant")
_USAGES = ("figurative", "literal")


@dataclass(frozen=True, slots=True)
class MagpieSentence:
    sentence: str
    spans: Spans  # one span, from the idiom's first marked word to its last
    idiom: str
    usage: str  # "figurative" or "literal"


def read_magpie(path: str | None = None, source: str = "real", beside: str | None = None) -> tuple[MagpieSentence, ...]:
    """Read `path`, else a `magpie` folder next to the corpus folder `beside`, else `IMSL_DATA`'s, else a download."""
    return tuple(_sentence(where, *fields) for where, fields in _rows(_find(path, source, beside)))


def magpie_idioms(path: str | None = None, source: str = "real", beside: str | None = None) -> set[str]:
    return {fields[2] for _, fields in _rows(_find(path, source, beside))}


def content_digest(lines: Iterable[str]) -> str:
    """A checksum of rows, whatever their order."""
    return hashlib.sha256("\n".join(sorted(lines)).encode()).hexdigest()


def download_magpie() -> Path:
    """The cached `sentences.tsv`, first joined from the source's files if need be. It is checked either way."""
    target = cache_folder("corpora") / "magpie" / _FILE
    target.parent.mkdir(exist_ok=True)
    remedy = f"Put a copy of {_FILE} into $IMSL_DATA/magpie, or name its folder in data.magpie_path."
    with FileLock(f"{target}.lock"):
        if target.exists() and content_digest([line for _, line in read_lines(target)][1:]) == CONTENT_SHA256:
            return target
        try:
            lines = _download_part(0)  # alone, so that a machine without network learns it at once
            with ThreadPoolExecutor(8) as pool:
                lines += [line for part in pool.map(_download_part, range(1, FILE_COUNT)) for line in part]
        except requests.RequestException as error:
            raise InputError(f"MAGPIE could not be downloaded ({type(error).__name__}).\n{remedy}") from error
        if content_digest(lines) != CONTENT_SHA256:
            raise InputError(f"The download of MAGPIE was cut off or changed: its checksum is wrong.\n{remedy}")
        write_text(target, "\n".join(["\t".join(_COLUMNS), *lines, ""]))
    return target


def _download_part(number: int) -> list[str]:
    response = requests.get(f"{ADDRESS}/{number}.tsv", timeout=(CONNECT_SECONDS, READ_SECONDS))
    response.raise_for_status()
    rows = (line.split("\t")[: len(_COLUMNS)] for line in response.content.decode(errors="replace").split("\n"))
    return ["\t".join(fields) for fields in rows if len(fields) == len(_COLUMNS) and fields[3] in _USAGES]


def _find(path: str | None, source: str, corpus_path: str | None) -> Path:
    path, source = path or downloads.beside(corpus_path, f"magpie/{_FILE}"), "real" if corpus_path else source
    found = find_corpus("magpie", path, source, SAMPLE / "magpie", download_magpie, "data.magpie_path")
    return found / _FILE if found.is_dir() else found


def _rows(file: Path) -> Iterator[tuple[str, list[str]]]:
    lines = read_lines(file)
    _, header = next(lines, ("", ""))
    if header.casefold().split("\t")[:4] != list(_COLUMNS[:4]):
        raise InputError(f"{file} must start with the tab-separated columns {', '.join(_COLUMNS[:4])}.")
    for where, line in lines:
        fields = line.split("\t")[:4]
        if len(fields) < 4 or fields[3] not in _USAGES:
            raise InputError(f"{where}: expected a sentence, a mask, an idiom and {' or '.join(_USAGES)}, with tabs.")
        yield where, fields


def _sentence(where: str, sentence: str, mask: str, idiom: str, usage: str) -> MagpieSentence:
    marks, words = mask.split(), sentence.split()
    if len(marks) != len(words) or "1" not in marks:
        raise InputError(f"{where}: the mask needs a 0 or 1 for each of the {len(words)} words, and at least one 1.")
    sentence = " ".join(words)
    first, stop = marks.index("1"), len(marks) - marks[::-1].index("1")
    end = len(" ".join(words[:stop]))
    marked = " ".join(words[first:stop])
    # A marked word brings its punctuation along.
    core = re.search(r"\w(.*\w)?", marked)
    start, offsets = end - len(marked), core.span() if core else (0, len(marked))
    return MagpieSentence(sentence, ((start + offsets[0], start + offsets[1]),), idiom, usage)
