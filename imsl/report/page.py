"""A report as one HTML file that needs no other file and no network."""

import base64
import hashlib
from collections.abc import Mapping
from importlib.resources import files
from pathlib import Path
from typing import NamedTuple
from urllib.parse import urlencode

from imsl.report.glossary import Glossary
from imsl.report.outline import Outline
from imsl.report.packing import pack
from imsl.report.page_table import PageTable
from imsl.report.prose import Prose
from imsl.report.templating import render
from imsl.report.variants import STAND_IN

MARK = b"""content="default-src 'none'; img-src data:; style-src 'unsafe-inline'; script-src 'sha256-"""
SCRIPTS = (
    "elements.js",
    "unpack.js",
    "search.js",
    "changes.js",
    "conditions.js",
    "rows.js",
    "shading.js",
    "explorer.js",
    "files.js",
    "tables.js",
    "page.js",
)
MEDIA_TYPES = {"csv": "text/csv", "tex": "application/x-tex", "svg": "image/svg+xml", "pdf": "application/pdf"}


class PackedFile(NamedTuple):
    """One of the exhibits' further files, as the page holds it."""

    name: str
    size: int  # in bytes, once it is unpacked
    content: str


def page_file(outline: Outline, folder: Path, pictures: Mapping[str, bytes]) -> str:
    """`folder` has all the report's other files, and `pictures` the SVG that the page shows of each figure."""

    def download(name: str) -> str:
        return _data_url((folder / name).read_bytes(), name.rpartition(".")[2])

    # The page's policy lets this one script run, by its digest, and nothing else.
    script = "\n".join((files("imsl.report") / "templates" / name).read_text(encoding="utf-8") for name in SCRIPTS)
    prose = Prose(outline)
    return render(
        "page.html",
        outline=outline,
        pictures={stem: _data_url(svg, "svg") for stem, svg in pictures.items()},
        download=download,
        packed_files=[_packed_file(folder / name) for name in outline.files],
        prose=prose,
        glossary=Glossary(prose),
        script=script,
        digest=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
        PageTable=PageTable,
        urlencode=urlencode,
        STAND_IN=STAND_IN,
    )


def _packed_file(file: Path) -> PackedFile:
    with file.open("rb") as stream:
        return PackedFile(file.name, file.stat().st_size, pack(stream))


def _data_url(content: bytes, ending: str) -> str:
    return f"data:{MEDIA_TYPES[ending]};base64,{base64.b64encode(content).decode()}"
