"""The files that earlier reports have left in a folder, told apart from those that the user keeps there."""

import re
from pathlib import Path

from imsl.data.outputs import is_known
from imsl.report import figures, page

TABLE_ENDINGS = ("md", "tex", "csv")
FIGURE_ENDINGS = tuple(figures.WITHOUT_DATES)
# The files that some verbs write beside the page, by a table that only their reports have.
BESIDE_THE_PAGE = {
    r"comparison": ("differences.csv", "unmatched.csv"),
    r"audit-splits": ("audit.json", "rows.csv"),
    r"attribution": ("attribution.csv",),
    r"diagnosis": ("diagnosis.csv",),
    r"needs-context": tuple(f"needs-context.{ending}" for ending in ("csv", "tsv", "json", "jsonl", "parquet", "xlsx")),
    r"(diagnosis.*)-accuracy": (r"\1.csv",),
}


def is_report(folder: Path) -> bool:
    file = folder / "index.html"
    return file.is_file() and page.MARK in file.read_bytes()


def table_files(folder: Path, stem: str) -> list[Path]:
    return [folder / "tables" / f"{stem}.{ending}" for ending in TABLE_ENDINGS]


def figure_files(folder: Path, stem: str) -> list[Path]:
    return [folder / "figures" / f"{stem}.{ending}" for ending in FIGURE_ENDINGS]


def earlier_files(folder: Path) -> list[Path]:
    """The tables, figures and data files of all earlier reports in the folder, whether or not they were edited.

    The cache knows them by their paths. In a folder that was moved it does not, and they are told by their looks.
    """
    was_moved = is_report(folder) and not is_known(folder / "index.html")
    if was_moved:
        tables, drawn = _labelled_tables(folder), _figures_on_the_page(folder)
    else:
        # A CSV file alone may be what `imsl predict` wrote.
        tables = _known_stems(folder / "tables", ("md", "tex"))
        drawn = _known_stems(folder / "figures", FIGURE_ENDINGS)

    files = []
    for stem in tables:
        files += table_files(folder, stem)
        files += _files_beside_the_page(folder, stem)
    for stem in drawn:
        files += figure_files(folder, stem)
    return sorted(file for file in files if file.is_file() and (was_moved or is_known(file)))


def _known_stems(folder: Path, endings: tuple[str, ...]) -> set[str]:
    stems = set()
    for ending in endings:
        stems |= {file.stem for file in folder.glob(f"*.{ending}") if is_known(file)}
    return stems


def _labelled_tables(folder: Path) -> set[str]:
    """Each of our LaTeX tables is labelled with its file's name, which a copy under another name is not."""
    stems = set()
    for file in folder.glob("tables/*.tex"):
        source = file.read_text(encoding="utf-8", errors="replace")
        if source.startswith(r"% Needs \usepackage") and rf"\label{{tab:{file.stem}}}" in source:
            stems.add(file.stem)
    return stems


def _figures_on_the_page(folder: Path) -> set[str]:
    html = (folder / "index.html").read_text(encoding="utf-8", errors="replace")
    return {file.stem for file in folder.glob("figures/*") if f'<figure id="figure-{file.stem}"' in html}


def _files_beside_the_page(folder: Path, table: str) -> list[Path]:
    for pattern, names in BESIDE_THE_PAGE.items():
        if match := re.fullmatch(pattern, table):
            return [folder / match.expand(name) for name in names]
    return []
