"""MAGPIE (Haagsma et al. 2020): sentences in which an idiom is used figuratively or literally."""

import hashlib
import re
import zlib
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from zipfile import BadZipFile, ZipFile

from context_probe.readers.copies import SAMPLE
from imsl.data import downloads
from imsl.data.cache import locked
from imsl.data.downloads import DownloadError, download, find_corpus
from imsl.data.examples import Spans
from imsl.data.files import cache_folder, write_text
from imsl.data.rows import read_lines
from imsl.errors import InputError

# The copy of Dankers et al. (2022), which has one file for each idiom.
ADDRESS = "https://codeload.github.com/vernadankers/mt_idioms/zip/b7fb4ceec68e9b86726d8b2c8259290834eec6d6"
FILE_COUNT = 1727
CONTENT_SHA256 = "410fb677d653da0bd529fc7b6b30edf35a56eb44c96884e97dc81a4909755e5c"

KEY, WITHOUT = "data.magpie_path", "none"  # what names it beside another corpus, and the value that does without it

_FILE = "sentences.tsv"
_MEMBER = r"/data/magpie/inputs/(\d+)\.tsv$"
_COLUMNS = ("sentence", "mask", "idiom", "usage", "variant")
USAGES = ("figurative", "literal")


class MissingMagpieError(InputError):
    """It could not be downloaded, or the user has asked to do without it."""


@dataclass(frozen=True, slots=True)
class MagpieSentence:
    sentence: str
    spans: Spans  # one span, from the idiom's first marked word to its last
    idiom: str
    usage: str  # "figurative" or "literal"


def read_magpie(
    path: str | None = None, source: str = "real", beside: str | None = None, key: str = KEY
) -> tuple[MagpieSentence, ...]:
    """Read `path`, else a `magpie` folder next to the corpus folder `beside`, else `IMSL_DATA`'s, else a download."""
    return tuple(_sentence(where, *fields) for where, fields in _rows(_find(path, source, beside, key)))


def magpie_idioms(path: str | None = None, source: str = "real", beside: str | None = None) -> set[str]:
    return {fields[2] for _, fields in _rows(_find(path, source, beside))}


def content_digest(lines: Iterable[str]) -> str:
    """A checksum of rows, whatever their order."""
    return hashlib.sha256("\n".join(sorted(lines)).encode()).hexdigest()


def download_magpie(key: str = KEY) -> Path:
    """The cached `sentences.tsv`, first joined from the source's files if need be. It is checked either way."""
    target = cache_folder("corpora") / "magpie" / _FILE
    with suppress(InputError):
        if content_digest([line for _, line in read_lines(target)][1:]) == CONTENT_SHA256:
            return target
    archive = target.with_name("source.zip")
    try:
        # The host makes the archive anew for each request, so only its content has a checksum.
        download(ADDRESS, archive, lambda file: content_digest(_lines_in(file)) == CONTENT_SHA256)
    except DownloadError as error:
        remedy = f"Put a copy of {_FILE} into $IMSL_DATA/magpie, or name its folder in {key}."
        raise MissingMagpieError(f"MAGPIE is missing, and {error}\n{remedy}") from error
    with locked(archive):
        if archive.exists():  # or another job has joined it meanwhile
            write_text(target, "\n".join(["\t".join(_COLUMNS), *_lines_in(archive), ""]))
            archive.unlink()
    return target


def _lines_in(archive: Path) -> list[str]:
    with suppress(BadZipFile, zlib.error), ZipFile(archive) as members:
        names = {int(found[1]): name for name in members.namelist() if (found := re.search(_MEMBER, name))}
        texts = (
            members.read(names[number]).decode(errors="replace") for number in sorted(names) if number < FILE_COUNT
        )
        rows = (line.split("\t")[: len(_COLUMNS)] for text in texts for line in text.split("\n"))
        return ["\t".join(fields) for fields in rows if len(fields) == len(_COLUMNS) and fields[3] in USAGES]
    return []


def _find(path: str | None, source: str, corpus_path: str | None, key: str = KEY) -> Path:
    if path == WITHOUT:
        raise MissingMagpieError(f"MAGPIE is not used, since {key}={WITHOUT}.")
    path, source = path or downloads.beside(corpus_path, f"magpie/{_FILE}"), "real" if corpus_path else source
    found = find_corpus("magpie", path, source, SAMPLE / "magpie", partial(download_magpie, key), key)
    return found / _FILE if found.is_dir() else found


def _rows(file: Path) -> Iterator[tuple[str, list[str]]]:
    lines = read_lines(file)
    _, header = next(lines, ("", ""))
    if header.casefold().split("\t")[:4] != list(_COLUMNS[:4]):
        raise InputError(f"{file} must start with the tab-separated columns {', '.join(_COLUMNS[:4])}.")
    for where, line in lines:
        fields = line.split("\t")[:4]
        if len(fields) < 4 or fields[3] not in USAGES:
            raise InputError(f"{where}: expected a sentence, a mask, an idiom and {' or '.join(USAGES)}, with tabs.")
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
