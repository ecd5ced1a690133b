"""A report as one HTML file that needs no other file and no network."""

import base64
import hashlib
from collections.abc import Mapping
from importlib.resources import files
from pathlib import Path
from urllib.parse import urlencode

from imsl.report.outline import Outline
from imsl.report.page_table import PageTable
from imsl.report.templating import render
from imsl.report.variants import STAND_IN

MARK = b"""content="default-src 'none'; img-src data:; style-src 'unsafe-inline'; script-src 'sha256-"""
SCRIPTS = ("elements.js", "conditions.js", "rows.js", "shading.js", "explorer.js", "tables.js", "page.js")
MEDIA_TYPES = {"csv": "text/csv", "tex": "application/x-tex", "svg": "image/svg+xml", "pdf": "application/pdf"}


def page_file(outline: Outline, folder: Path, pictures: Mapping[str, bytes]) -> str:
    """`folder` has the files of the tables and figures, and `pictures` the SVG that the page shows of each figure."""

    def download(name: str) -> str:
        return _data_url((folder / name).read_bytes(), name.rpartition(".")[2])

    # The page's policy lets this one script run, by its digest, and nothing else.
    script = "\n".join((files("imsl.report") / "templates" / name).read_text(encoding="utf-8") for name in SCRIPTS)
    return render(
        "page.html",
        outline=outline,
        pictures={stem: _data_url(svg, "svg") for stem, svg in pictures.items()},
        download=download,
        script=script,
        digest=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
        PageTable=PageTable,
        urlencode=urlencode,
        STAND_IN=STAND_IN,
    )


def _data_url(content: bytes, ending: str) -> str:
    return f"data:{MEDIA_TYPES[ending]};base64,{base64.b64encode(content).decode()}"
