"""Print exhibits and write them out as files and one page."""

import shutil
from collections.abc import Iterator, Sequence
from pathlib import Path

from rich.console import Console

from imsl.data.files import write_text
from imsl.data.outputs import remember, require_replaceable
from imsl.errors import InputError
from imsl.report import figures, latex, markdown, page, tables, terminal
from imsl.report.exhibit import Exhibit
from imsl.report.outline import Outline

PIPED_WIDTH = 120


def publish(exhibits: Sequence[Exhibit], output: str | Path, title: str) -> Path:
    """Write `exhibits` under `output`, print their summary, and return the page.

    It replaces the files of an earlier report, and refuses to replace any that are the user's or have been edited.
    Other files in `output` are left alone.

    Args:
        exhibits: In the order of the page.
        output: A folder.
        title: Of the page.

    >>> publish([Exhibit("mine", "My exhibit", "Two runs.")], "report", "My runs").name
    <BLANKLINE>
    My exhibit
    Two runs.
    'index.html'
    """
    file = write_report(exhibits, Path(output).expanduser(), title)
    terminal.show(exhibits, Console(width=shutil.get_terminal_size((PIPED_WIDTH, 24)).columns))
    return file


def write_report(exhibits: Sequence[Exhibit], output: Path, title: str) -> Path:
    """`publish`, without the printing."""
    outline = Outline(title, exhibits)
    paths = [output / name for name in ("report.md", "index.html", *_names(outline))]
    require_replaceable(paths, is_report(output), backups_in=output)
    try:
        for exhibit in exhibits:
            _write_tables(exhibit, output / "tables")
        pictures = {
            stem: figures.save(figure, exhibit.small_print, output / "figures", stem)
            for stem, (figure, exhibit) in outline.figures.items()
        }
        write_text(output / "report.md", markdown.report_file(outline))
        write_text(output / "index.html", page.page_file(outline, output, pictures))
    except OSError as error:
        raise InputError(f"output: cannot write to {output} ({error.strerror}). Choose another folder.") from error
    finally:
        remember(paths)
    return output / "index.html"


def is_report(folder: Path) -> bool:
    file = folder / "index.html"
    return file.is_file() and page.MARK in file.read_bytes()


def _names(outline: Outline) -> Iterator[str]:
    for exhibit in outline.exhibits:
        yield from (f"tables/{exhibit.stem(t)}.{ending}" for t in exhibit.all_tables for ending in ("md", "tex", "csv"))
    yield from (f"figures/{stem}.{ending}" for stem in outline.figures for ending in figures.WITHOUT_DATES)


def _write_tables(exhibit: Exhibit, folder: Path) -> None:
    for table in exhibit.all_tables:
        stem = exhibit.stem(table)
        write_text(folder / f"{stem}.md", markdown.table_file(table, exhibit))
        write_text(folder / f"{stem}.tex", latex.table_file(table, exhibit))
        write_text(folder / f"{stem}.csv", tables.to_csv(table, exhibit.small_print))
